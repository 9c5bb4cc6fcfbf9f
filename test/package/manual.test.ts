import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  FIGURES,
  findBrokenLinks,
  findExamples,
  findExcerpt,
  findFigures,
  linksOf,
  listPages,
  refreshOutput,
} from "../../scripts/manual.mjs";

const read = (path) => readFileSync(path, "utf8");

describe("the manual", () => {
  it.each([...listPages(), "CHANGELOG.md", "CONTRIBUTING.md", "examples/playground/README.md"])(
    "has no broken link in %s",
    (page) => {
      expect(findBrokenLinks(page)).toEqual([]);
    },
  );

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
