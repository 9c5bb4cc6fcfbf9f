// Reads a page of the manual: its links, its code, the outputs that it shows, and its figures.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

export const FIGURES = "docs/figures";
/** A line of a shown output that stands for any number of lines. */
const GAP = "...";

export const listPages = () => [
  "README.md",
  ...readdirSync("docs", { recursive: true })
    .filter((file) => file.endsWith(".md"))
    .map((file) => join("docs", file))
    .sort(),
];

const proseOf = (page) => readFileSync(page, "utf8").replace(/^```.*?^```/gms, "");

const anchorsOf = (page) =>
  (proseOf(page).match(/(?<=^#+ ).*/gm) ?? []).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\d -]/gu, "")
      .replaceAll(" ", "-"),
  );

export const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
    path: file ? join(dirname(page), file) : page,
    anchor,
  }));

/** The links and images of a page that lead to no file, or to no heading in it. */
export const findBrokenLinks = (page) =>
  linksOf(page).filter(
    ({ path, anchor }) => !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor)),
  );

/** The ```ts blocks, each with the ```text block that directly follows it. Places are the lines of the fences. */
export function findExamples(lines) {
  const fences = lines.flatMap((line, at) => (line.startsWith("```") ? [at] : []));
  const blocks = fences.flatMap((open, at) =>
    at % 2 === 0 ? [{ language: lines[open].slice(3), open, close: fences[at + 1] }] : [],
  );
  return blocks.flatMap((code, at) => {
    const next = blocks[at + 1];
    const isOutput = next?.language === "text" && next.open === code.close + 2;
    return code.language === "ts" ? [{ code, output: isOutput ? next : undefined }] : [];
  });
}

/** An image named PAGE-VARIABLE.svg is the figure in that variable of the page's code; a .png pictures its HTML. */
export function findFigures(page, text) {
  const prefix = `${basename(page, ".md").toLowerCase()}-`;
  return [...text.matchAll(/!\[[^\]]*\]\(([^)]+)\)/g)].map(([, link]) => {
    const path = join(dirname(page), link);
    const [, variable, format] = basename(path).match(RegExp(`^${prefix}(\\w+)\\.(svg|png)$`)) ?? [];
    if (!variable || dirname(path) !== FIGURES)
      throw new Error(`Name ${link} as ${FIGURES}/${prefix}VARIABLE.svg.`);
    return { path, variable, format };
  });
}

/** The lines of `printed` that `shown` quotes, with its gaps, or undefined if it is no excerpt. */
export function findExcerpt(shown, printed, normalize = (line) => line) {
  const matchFrom = (at, line) => {
    if (at === shown.length) return line === printed.length ? [] : undefined;
    if (shown[at] !== GAP) {
      const isSame = line < printed.length && normalize(shown[at]) === normalize(printed[line]);
      const rest = isSame ? matchFrom(at + 1, line + 1) : undefined;
      return rest && [printed[line], ...rest];
    }
    for (let next = line + 1; next <= printed.length; next++) {
      const rest = matchFrom(at + 1, next);
      if (rest) return [GAP, ...rest];
    }
  };
  return matchFrom(0, 0);
}

/** What a page should show: the same excerpt where only its numbers have moved, and otherwise everything. */
export const refreshOutput = (shown, printed) =>
  findExcerpt(shown, printed) ??
  findExcerpt(shown, printed, (line) => line.replace(/[-+\d.,\s]+/g, "")) ??
  printed;
