import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import * as root from "../../src/index.ts";

const read = (path) => readFileSync(path, "utf8");
const faces = JSON.parse(read("modules.json")).filter(({ subpath }) => subpath);

describe("the package", () => {
  it("has a subpath for each public folder, and no other", () => {
    const subpaths = Object.keys(JSON.parse(read("package.json")).exports);
    expect(subpaths.sort()).toEqual(
      [".", "./package.json", ...faces.map(({ subpath }) => `./${subpath}`)].sort(),
    );
  });

  it.each(faces)("exports all of $subpath from the root", async ({ folder }) => {
    const exported = Object.entries(await import(/* @vite-ignore */ `../../src/${folder}/index.ts`));
    expect(exported.length).toBeGreaterThan(0);
    expect(Object.entries(root)).toEqual(expect.arrayContaining(exported));
  });

  it("locks no package to a registry's address", () => {
    expect(read("package-lock.json")).not.toContain('"resolved"');
  });

  it("documents each error code, and no other", () => {
    const declared = read("src/core/error.ts").match(/(?<=^ {2}\| ")[a-z-]+/gm);
    const documented = read("docs/errors.md").match(/(?<=^\| `)[a-z-]+(?=`)/gm);
    expect(documented.sort()).toEqual(declared.sort());
  });

  it.each(readdirSync("examples/notebooks"))("keeps %s without outputs", (notebook) => {
    const { cells } = JSON.parse(read(`examples/notebooks/${notebook}`));
    expect(cells.flatMap((cell) => cell.outputs ?? [])).toEqual([]);
  });
});
