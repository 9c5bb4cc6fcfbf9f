import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "tsup";

const sources = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((path) => path.endsWith(".ts") && !/\.(d|as)\.ts$/.test(path))
  .map((path) => `src/${path.replaceAll("\\", "/")}`);

const isPublic = (path: string) => path.endsWith("/index.ts");
const isAdapter = (path: string) => /^(import|export|}) .*from "[^.]/m.test(readFileSync(path, "utf8"));

export default defineConfig({
  // Bundlers cannot shake a dependency's start-up code out of a chunk, so each adapter is an entry, which gives it
  // a chunk of its own. With every file an entry, Node would open over a thousand files to import the root.
  entry: sources.filter((path) => isPublic(path) || isAdapter(path)),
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
