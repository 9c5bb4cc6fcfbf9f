import { readdirSync, readFileSync } from "node:fs";
import { posix, resolve } from "node:path";
import type { Plugin } from "esbuild";
import { defineConfig } from "tsup";

const sources = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((path) => path.endsWith(".ts") && !/\.(d|as)\.ts$/.test(path))
  .map((path) => `src/${path.replaceAll("\\", "/")}`);

const read = (path: string) => readFileSync(path, "utf8");
const importsOf = (path: string) =>
  read(path).match(/(?<=^(?:import (?!type ).*|export .*|} )from ")[^"]+/gm) ?? [];
const isAdapter = (path: string) => importsOf(path).some((name) => !name.startsWith("."));

function needsAdapter(path: string): boolean {
  const reached = new Set([path]);
  for (const file of reached) {
    if (isAdapter(file)) return true;
    for (const name of importsOf(file)) reached.add(posix.join(file, "..", name));
  }
  return false;
}

// Bundlers cannot shake a dependency's start-up code out of a chunk, so each adapter is an entry, which gives it
// a chunk of its own. With every file an entry, Node would open over a thousand files to import the root.
const entries = sources.filter((path) => path.endsWith("/index.ts") || isAdapter(path));

// esbuild makes a chunk for each set of entries that share a file, which would cut the lowest layers into dozens.
// Each file costs Node about a millisecond, so every entry is made to reach them all, and they form one chunk.
const foundation = sources.filter(
  (path) =>
    /^src\/(core|numeric|data\/(table|csv|time|responses))\//.test(path) &&
    !entries.includes(path) &&
    !needsAdapter(path),
);
const foundationImports = foundation.map((path) => `import ${JSON.stringify(resolve(path))};`).join("");
const joinFoundation: Plugin = {
  name: "join-foundation",
  setup(build) {
    build.onLoad({ filter: /\.ts$/ }, ({ path }) =>
      entries.some((entry) => resolve(entry) === path)
        ? { contents: read(path) + foundationImports, loader: "ts" }
        : null,
    );
  },
};

export default defineConfig({
  entry: entries,
  esbuildPlugins: [joinFoundation],
  format: ["esm", "cjs"],
  target: "es2022",
  platform: "browser",
  splitting: true,
  // Has Rollup write the CommonJS chunks. Sucrase, the default, turns each `??` and `?.` into a call with a closure.
  treeshake: true,
  // Inlines numeric constants, which would otherwise be mutable variables inside hot loops.
  minifySyntax: true,
  metafile: true,
  clean: true,
  silent: true,
  // Dependencies are bundled: finding and scanning their CommonJS files nearly doubles the cost of an import.
  noExternal: [/./],
  plugins: [
    {
      // esbuild imports chunks just for their side effects. Ours have none, and users' bundlers warn about each.
      name: "drop-bare-imports",
      renderChunk: (code) => ({ code: code.replace(/^import "\.[^"]+";\n/gm, "") }),
    },
  ],
  esbuildOptions(options) {
    options.chunkNames = "chunks/[hash]";
    // Its published entry is one CommonJS file, from which nothing can be dropped.
    options.alias = { "ml-matrix": "./node_modules/ml-matrix/src/index.js" };
  },
});
