// Turns TypeDoc's reference into the manual's site: its pages, addresses, menu, links and search.
import {
  Converter,
  DefaultTheme,
  IndexEvent,
  JSX,
  KindRouter,
  PageEvent,
  ReflectionKind,
  RendererEvent,
} from "typedoc";
import { addIndex, expandOptions, findGaps, leadWithExamples, listTasks } from "./functions.mjs";
import { addPages } from "./pages.mjs";
import { writeSearchIndex } from "./search-index.mjs";

/** A page has the address of its file. */
class Router extends KindRouter {
  getIdealBaseName(target) {
    return target.path?.replace(/\.md$/, "") ?? super.getIdealBaseName(target);
  }
}

function arrange(app, { project, programs }) {
  const { guides, extras } = addPages(app.converter, project);
  const pages = guides.flatMap(({ pages }) => pages);
  const tasks = listTasks(project, programs[0], pages);
  const members = [...new Set(tasks.flatMap(({ members }) => members))];
  for (const gap of findGaps(members)) app.logger.error(gap);
  const index = addIndex(project, tasks);
  leadWithExamples(members, tasks, pages);
  expandOptions(project);
  project.groups = project.groups.filter(({ title }) => title !== "Documents");
  return { project, guides, extras, pages, tasks, members, index };
}

function buildMenu(router, { project, guides, extras, tasks, index }) {
  const item = (target, text = target.name) => ({ text, path: router.getFullUrl(target) });
  const folder = (text, targets) => ({ text, children: targets.map((target) => item(target)) });
  const section = ({ title, pages }) => folder(title, pages);
  const byTask = tasks.map(({ title, members }) => folder(title, members));
  return [
    { text: "Home", path: "index.html" },
    ...guides.map(section),
    { ...item(index), children: [...byTask, item(project, "Every function and type")] },
    ...extras.map(section),
  ];
}

function linkNeighbors(context, pages) {
  const at = pages.indexOf(context.model);
  const link = (page, label) =>
    page && JSX.createElement("a", { href: context.urlTo(page) }, `${label}: ${page.name}`);
  const links = [link(pages[at - 1], "Previous"), link(pages[at + 1], "Next")];
  return at < 0 ? null : JSX.createElement("nav", { class: "neighbors" }, links);
}

/** Where a function's name stands as code, it links to its page. A name that is also a field's must be called. */
function linkFunctions(markdown, { project, members }, urlTo) {
  const functions = new Map(members.map((member) => [member.name, member]));
  const fields = new Set(project.getReflectionsByKind(ReflectionKind.Property).map(({ name }) => name));
  const renderCode = markdown.renderer.rules.code_inline;
  markdown.renderer.rules.code_inline = (tokens, at, ...rest) => {
    const code = renderCode(tokens, at, ...rest);
    const [, name, call] = tokens[at].content.match(/^(\w+)(\(.*)?$/) ?? [];
    const isInLink = tokens.slice(0, at).findLast(({ tag }) => tag === "a")?.nesting === 1;
    const url = functions.has(name) && (call || !fields.has(name)) && !isInLink && urlTo(functions.get(name));
    return url ? `<a href="${url}">${code}</a>` : code;
  };
}

/** TypeDoc leaves a heading's code out of its anchor, where other viewers of Markdown keep it. */
function keepCodeInAnchors(markdown) {
  markdown.core.ruler.push("code-in-headings", ({ tokens }) => {
    const headings = tokens.filter((_, at) => tokens[at - 1]?.type === "heading_open");
    for (const token of headings.flatMap(({ children }) => children))
      if (token.type === "code_inline") token.type = "text";
  });
}

export function load(app) {
  const { converter, renderer } = app;
  let site;
  let current;
  converter.on(Converter.EVENT_END, (context) => {
    site = arrange(app, context);
  });
  renderer.on(PageEvent.BEGIN, ({ model }) => {
    current = model;
  });
  renderer.defineRouter("manual", Router);
  renderer.defineTheme(
    "manual",
    class extends DefaultTheme {
      buildNavigation() {
        return buildMenu(this.router, site);
      }
    },
  );
  renderer.on(IndexEvent.PREPARE_INDEX, (event) => {
    event.searchResults = [];
  });
  renderer.on(RendererEvent.END, ({ outputDirectory }) =>
    writeSearchIndex(outputDirectory, renderer.router, site),
  );
  renderer.hooks.on("content.end", (context) => linkNeighbors(context, site.pages));
  app.on("bootstrapEnd", () =>
    app.options.setValue("markdownItLoader", (markdown) => {
      keepCodeInAnchors(markdown);
      linkFunctions(markdown, site, (target) => renderer.router.relativeUrl(current, target));
    }),
  );
}
