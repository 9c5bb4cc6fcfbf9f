import { readdirSync } from "node:fs";
import { defineConfig } from "tsup";

const sources = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((path) => path.endsWith(".ts") && !/\.(d|as)\.ts$/.test(path))
  .map((path) => `src/${path.replaceAll("\\", "/")}`);

export default defineConfig({
  // One entry per file keeps a CommonJS dependency out of the chunks that do not use it.
  entry: sources,
  format: ["esm", "cjs"],
  target: "es2022",
  platform: "neutral",
  splitting: true,
  clean: true,
  silent: true,
  noExternal: [/^mathjs/],
  esbuildOptions(options) {
    options.mainFields = ["module", "main"];
  },
  dts: {
    entry: sources.filter((path) => path.endsWith("/index.ts")),
    compilerOptions: { ignoreDeprecations: "6.0" },
  },
});
