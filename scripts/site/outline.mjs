// The order in which the manual is read.
import { basename, dirname } from "node:path";
import { listPages } from "../manual.mjs";

/** A page that is not named here comes last in its folder's section. */
const SECTIONS = [
  { title: "Start here", folder: "docs", pages: ["which-method", "trust", "glossary"] },
  { title: "Tutorials", folder: "docs/tutorials", pages: ["course-study", "weekly-list", "live-tutor"] },
  {
    title: "Studies of a course",
    folder: "docs/studies",
    pages: ["study", "next-term", "simulated-courses", "command-line"],
  },
  { title: "Data", folder: "docs/data", pages: ["tables", "formats", "variables", "variable-search", "sql"] },
  {
    title: "Causes and effects",
    folder: "docs/causes",
    pages: ["search", "graphs", "sem", "effects", "counterfactuals"],
  },
  {
    title: "Students and groups",
    folder: "docs/students",
    pages: ["regression", "mixed-models", "dropout", "groups"],
  },
  { title: "Judging a program", folder: "docs/programs", pages: ["trials", "designs"] },
  {
    title: "Learning",
    folder: "docs/learning",
    pages: ["knowledge-tracing", "tutor", "afm", "skill-maps", "items", "clustering"],
  },
  { title: "In your app", folder: "docs/apps", pages: ["figures", "notebooks", "browser", "workers"] },
  { title: "Coming from another tool", folder: "docs/coming-from", pages: [] },
  { title: "Reference", folder: "docs", pages: ["errors", "speed"] },
];

const nameOf = (page) => basename(page, ".md");

function sectionOf(page) {
  const sections = SECTIONS.filter(({ folder }) => folder === dirname(page));
  if (sections.length === 0) throw new Error(`Give ${dirname(page)} a section in scripts/site/outline.mjs.`);
  return sections.find(({ pages }) => pages.includes(nameOf(page))) ?? sections.at(-1);
}

/** The sections, each with the paths of its pages. The README is the home page, and in none. */
export function outline(paths = listPages().filter((path) => path !== "README.md")) {
  return SECTIONS.map((section) => {
    const { title, pages } = section;
    const place = (path) => (pages.includes(nameOf(path)) ? pages.indexOf(nameOf(path)) : pages.length);
    const own = paths.filter((path) => sectionOf(path) === section);
    return { title, paths: own.sort((a, b) => place(a) - place(b)) };
  });
}
