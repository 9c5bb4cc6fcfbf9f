// Writes what search.js looks through: each section of a page, each function with its options, and each type.
import { writeFileSync } from "node:fs";
import { Comment, Slugger } from "typedoc";

const WEIGHTS = { guide: 1, member: 1, extra: 0.4, type: 0.15 };

const toPlainText = (markdown) =>
  markdown
    .replace(/\]\([^)]*\)|^<div class="cell-output">.*?^$|^`{3,}\w*|\*\*|[`[]/gms, "")
    .replace(/\{@link\w* ([^}]*)\}/g, "$1")
    .replace(/-{3,}|[\s|]+/g, " ")
    .trim();

/** The comments on a declaration and on all that it holds, with those of the options that it takes. */
function describe(reflection, seen = new Set()) {
  if (seen.has(reflection)) return "";
  seen.add(reflection);
  const { comment, type } = reflection;
  const parts = comment ? [comment.summary, ...comment.blockTags.map(({ content }) => content)] : [];
  const texts = parts.map((part) => Comment.combineDisplayParts(part));
  reflection.traverse((child) => {
    texts.push(child.isDeclaration() ? `${child.name}:` : "", describe(child, seen));
  });
  for (const { reflection: named } of type?.types ?? (type ? [type] : []))
    if (named?.comment?.hasModifier("@expand")) texts.push(describe(named, seen));
  return texts.join("\n");
}

/** Cuts Markdown at its headings, but for those in code. */
function splitSections(markdown) {
  const slugger = new Slugger({ lowercase: true });
  const sections = [];
  let isCode = false;
  for (const line of markdown.split("\n")) {
    if (line.startsWith("```")) isCode = !isCode;
    const heading = !isCode && line.match(/^#+ (.*)/)?.[1].replaceAll("`", "");
    if (heading) sections.push({ heading, anchor: slugger.slug(heading), text: "" });
    else if (sections.length > 0) sections.at(-1).text += `${line}\n`;
  }
  return sections;
}

export function writeSearchIndex(folder, router, { project, pages, extras, members }) {
  const sectionsOf = (page, weight) =>
    splitSections(Comment.combineDisplayParts(page.content)).map(({ heading, anchor, text }, at) => ({
      page: at === 0 ? undefined : page.name,
      title: heading,
      url: `${router.getFullUrl(page)}#${anchor}`,
      text: toPlainText(text),
      weight,
    }));
  const entries = [
    ...pages.flatMap((page) => sectionsOf(page, WEIGHTS.guide)),
    ...extras.flatMap(({ pages }) => pages).flatMap((page) => sectionsOf(page, WEIGHTS.extra)),
    ...project.children.map((child) => ({
      title: child.name,
      url: router.getFullUrl(child),
      text: toPlainText(describe(child)),
      weight: members.includes(child) ? WEIGHTS.member : WEIGHTS.type,
    })),
  ];
  // A script, since a page opened as a file may not fetch.
  writeFileSync(`${folder}/assets/entries.js`, `window.searchEntries = ${JSON.stringify(entries)};`);
}
