// Compiles each src/numeric/kernels/NAME.as.ts to the bytes in NAME.generated.ts beside it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import asc from "assemblyscript/asc";

const OPTIONS = {
  optimizeLevel: 3,
  shrinkLevel: 0,
  runtime: "stub",
  enable: ["simd"],
  noAssert: true,
  importMemory: true,
  noExportMemory: true,
};

for (const file of readdirSync("src/numeric/kernels").filter((name) => name.endsWith(".as.ts"))) {
  const source = readFileSync(`src/numeric/kernels/${file}`, "utf8");
  const { error, stderr, binary } = await asc.compileString(source, OPTIONS);
  if (error) throw new Error(`${file} does not compile:\n${stderr}`);
  const name = file.replace(".as.ts", "");
  writeFileSync(
    `src/numeric/kernels/${name}.generated.ts`,
    `// Compiled from kernels/${file} by scripts/compile-kernels.mjs. Do not edit.\n` +
      `export const KERNEL_BYTES: readonly number[] = [${binary.join(",")}];\n`,
  );
}
