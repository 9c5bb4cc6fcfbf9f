// What follows from modules.json. It lists the folders of src in import order, each as
//   folder   its path under src. It may import only from folders listed before it
//   subpath  optional: its index.ts is public, from the root and as @ilp/causal/SUBPATH
//   task     with a subpath: the heading of its functions in the reference
//   guide    with a subpath: its page under docs, less .md
//   without  optional: earlier folders that it may not import either
import { readFileSync } from "node:fs";

export const modules = JSON.parse(readFileSync("modules.json", "utf8"));

/** `output` is where the wildcard in package.json's exports looks. */
export const subpaths = modules
  .filter(({ subpath }) => subpath)
  .map(({ folder, subpath, task, guide }) => ({
    name: `./${subpath}`,
    source: `src/${folder}/index.ts`,
    output: `subpaths/${subpath}`,
    task,
    guide,
  }));

export const entries = [{ name: ".", source: "src/index.ts", output: "." }, ...subpaths];

/** The text of src/index.ts. */
export function rootSource() {
  const lines = subpaths.map(({ source }) => `export * from "${source.replace("src", ".")}";\n`);
  return `// Written from modules.json by \`npm run build\`. Do not edit.\n${lines.sort().join("")}`;
}
