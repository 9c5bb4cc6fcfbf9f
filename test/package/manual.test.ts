import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  FIGURES,
  findExamples,
  findExcerpt,
  findFigures,
  listPages,
  refreshOutput,
} from "../../scripts/manual.mjs";

const read = (path) => readFileSync(path, "utf8");
const proseOf = (page) => read(page).replace(/^```.*?^```/gms, "");

const anchorsOf = (page) =>
  (proseOf(page).match(/(?<=^#+ ).*/gm) ?? []).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\d -]/gu, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
    path: file ? join(dirname(page), file) : page,
    anchor,
  }));

describe("the manual", () => {
  it.each([...listPages(), "CHANGELOG.md", "CONTRIBUTING.md"])("has no broken link in %s", (page) => {
    const isBroken = ({ path, anchor }) => !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
    expect(linksOf(page).filter(isBroken)).toEqual([]);
  });

  it("leads to every page from the README, or from a page that it names", () => {
    const named = linksOf("README.md").map(({ path }) => path);
    const reached = named.filter((path) => path.endsWith(".md")).flatMap(linksOf);
    const paths = new Set(["README.md", ...named, ...reached.map(({ path }) => path)]);
    expect(listPages().filter((page) => !paths.has(page))).toEqual([]);
  });

  it("keeps no figure that no page shows", () => {
    const shown = listPages().flatMap((page) => findFigures(page, read(page)).map(({ path }) => path));
    const kept = readdirSync(FIGURES).map((file) => join(FIGURES, file.replace(".sha256", "")));
    expect(new Set(kept)).toEqual(new Set(shown));
  });
});

describe("a shown output", () => {
  const printed = ["Title", "rate 0.51", "count 12", "End"];

  it("is the text block that directly follows the code", () => {
    const page = [
      "```ts",
      "a",
      "```",
      "",
      "```text",
      "1",
      "```",
      "```ts",
      "b",
      "```",
      "",
      "Prose",
      "```text",
      "```",
    ];
    expect(findExamples(page).map(({ output }) => output?.open)).toEqual([4, undefined]);
  });

  it("may leave out lines only where it says so", () => {
    expect(findExcerpt(["...", "rate 0.51", "..."], printed)).toEqual(["...", "rate 0.51", "..."]);
    expect(findExcerpt(["Title", "rate 0.51"], printed)).toBeUndefined();
    expect(findExcerpt(["...", "rate 0.52", "..."], printed)).toBeUndefined();
    expect(findExcerpt(["...", "count 12", "...", "rate 0.51", "..."], printed)).toBeUndefined();
    expect(findExcerpt([], printed)).toBeUndefined();
  });

  it("keeps its gaps when only numbers have moved", () => {
    expect(refreshOutput(["...", "rate 0.4", "..."], printed)).toEqual(["...", "rate 0.51", "..."]);
    expect(refreshOutput(["...", "share 0.4", "..."], printed)).toEqual(printed);
  });
});
