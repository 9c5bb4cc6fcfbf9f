import { readdirSync, readFileSync } from "node:fs";
import ts from "typescript";
import { describe, expect, it } from "vitest";
import { entries, rootSource, subpaths } from "../../scripts/manifest.mjs";
import * as root from "../../src/index.ts";

const read = (path) => readFileSync(path, "utf8");
const sources = readdirSync("src", { recursive: true })
  .map((path) => `src/${path.replaceAll("\\", "/")}`)
  .filter((path) => path.endsWith(".ts"));

describe("the package", () => {
  it("has the root that modules.json gives, which npm run build writes", () => {
    expect(read("src/index.ts")).toBe(rootSource());
  });

  it("has a subpath for each index, and no other", () => {
    const indexes = sources.filter((path) => path.endsWith("/index.ts"));
    expect(indexes.sort()).toEqual(entries.map(({ source }) => source).sort());
    expect(new Set(entries.map(({ name }) => name)).size).toBe(entries.length);
  });

  it.each(subpaths)("exports all of $name from the root", async ({ source }) => {
    const exported = Object.entries(await import(/* @vite-ignore */ `../../${source}`));
    expect(exported.length).toBeGreaterThan(0);
    expect(Object.entries(root)).toEqual(expect.arrayContaining(exported));
  });

  it("keeps every released name, types included, in its subpath and in the root", () => {
    const options = { noLib: true, types: [], moduleResolution: ts.ModuleResolutionKind.Bundler };
    const program = ts.createProgram(["src/index.ts"], options);
    const checker = program.getTypeChecker();
    const namesOf = (entry) => {
      const file = program.getSourceFile(entries.find(({ name }) => name === entry).source);
      return checker.getExportsOfModule(checker.getSymbolAtLocation(file)).map(({ name }) => name);
    };
    const released = Object.entries(JSON.parse(read("test/package/released-names.json")));
    const lost = released.flatMap(([subpath, { values, types }]) =>
      [".", `./${subpath}`].flatMap((entry) => {
        const present = namesOf(entry);
        return [...values, ...types]
          .filter((name) => !present.includes(name))
          .map((name) => `${entry}: ${name}`);
      }),
    );
    expect(lost).toEqual([]);
  });

  it("declares the packages that the source imports, and imports each in one file", () => {
    const imported = sources.flatMap((path) => [
      ...new Set(read(path).match(/(?<=^(?:import|export|}).* from ")(?:@[^/"]+\/)?[^./"][^/"]*/gm) ?? []),
    ]);
    expect(imported.sort()).toEqual(Object.keys(JSON.parse(read("package.json")).dependencies).sort());
  });

  it("locks no package to a registry's address", () => {
    expect(read("package-lock.json")).not.toContain('"resolved"');
  });

  it("documents each error code, and no other", () => {
    const declared = read("src/core/error.ts").match(/(?<=^ {2}\| ")[a-z-]+/gm);
    const documented = read("docs/errors.md").match(/(?<=^\| `)[a-z-]+(?=`)/gm);
    expect(documented.sort()).toEqual(declared.sort());
  });
});
