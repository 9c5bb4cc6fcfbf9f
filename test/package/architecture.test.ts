import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { describe, expect, it } from "vitest";

const modules = JSON.parse(readFileSync("modules.json", "utf8"));
const files = readdirSync("src", { recursive: true })
  .map((path) => path.replaceAll("\\", "/"))
  .filter((path) => path.endsWith(".ts"));
const importsOf = new Map(
  files.map((file) => [
    file,
    Array.from(readFileSync(`src/${file}`, "utf8").matchAll(/ from "(\.[^"]+)"/g), ([, path]) =>
      posix.join(file, "..", path),
    ),
  ]),
);
const isFace = (file) => posix.basename(file) === "index.ts";
const rankOf = (file) => modules.findLastIndex(({ folder }) => file.startsWith(`${folder}/`));
const imports = files
  .filter((file) => !isFace(file))
  .flatMap((file) => importsOf.get(file).map((imported) => ({ file, imported })));

describe("the source", () => {
  it("lies in the folders of modules.json", () => {
    expect(files.filter((file) => rankOf(file) < 0)).toEqual(["index.ts"]);
  });

  it("imports only from folders listed earlier", () => {
    const isBarred = ({ file, imported }) =>
      rankOf(imported) > rankOf(file) ||
      modules[rankOf(file)].without?.some((folder) => imported.startsWith(`${folder}/`));
    expect(imports.filter(isBarred)).toEqual([]);
  });

  it("imports engines, and never a public index", () => {
    expect(imports.filter(({ imported }) => isFace(imported))).toEqual([]);
  });

  it("has no import circle, type imports included", () => {
    const isInCircle = (file) => {
      const reached = new Set(importsOf.get(file));
      for (const next of reached) for (const imported of importsOf.get(next)) reached.add(imported);
      return reached.has(file);
    };
    expect(files.filter(isInCircle)).toEqual([]);
  });
});
