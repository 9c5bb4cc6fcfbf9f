// Makes a page of each guide, program and notebook, and of any other file or folder that a page links to.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { extname, relative, resolve } from "node:path";
import { MinimalSourceFile, normalizePath } from "typedoc";
import { listNotebooks } from "../notebooks.mjs";
import { outline } from "./outline.mjs";

const IMAGES = [".svg", ".png"];
const LANGUAGES = { ".ts": "ts", ".mjs": "js", ".json": "json", ".sh": "sh" };

const fenced = (language, code) => `\`\`\`\`${language}\n${code.trimEnd()}\n\`\`\`\``;

function outputToMarkdown({ text, data }) {
  const markup = data?.["image/svg+xml"] ?? data?.["text/html"];
  if (!markup) return fenced("text", (text ?? data["text/plain"]).join(""));
  // A blank line would end the block of HTML.
  return `<div class="cell-output">${markup.join("").replace(/\n\s*\n/g, "\n")}</div>`;
}

function notebookToMarkdown({ cells }) {
  const blocks = cells.flatMap(({ source, outputs }) =>
    outputs ? [fenced("ts", source.join("")), ...outputs.map(outputToMarkdown)] : source.join(""),
  );
  return blocks.join("\n\n");
}

function toMarkdown(path) {
  if (statSync(path).isDirectory()) return `# ${path}\n\n${fenced("text", readdirSync(path).join("\n"))}`;
  const text = readFileSync(path, "utf8");
  if (path.endsWith(".md")) return text;
  if (path.endsWith(".ipynb")) return notebookToMarkdown(JSON.parse(text));
  return `# ${path}\n\n${fenced(LANGUAGES[extname(path)] ?? "text", text)}`;
}

const pathFromRoot = (path) => normalizePath(relative(".", path));

/** Returns the sections of the menu, each with its pages. */
export function addPages(converter, project) {
  function addPage(path) {
    const markdown = toMarkdown(path);
    const title = markdown.match(/^# (.*)/m)?.[1].replaceAll("`", "") ?? path;
    converter.addDocument(project, new MinimalSourceFile(markdown, normalizePath(resolve(path))), title);
    return Object.assign(project.documents.at(-1), { path });
  }
  const addSection = ({ title, paths }) => ({ title, pages: paths.map(addPage) });
  const programs = readdirSync("examples").filter((file) => file.endsWith(".ts"));
  const guides = outline().map(addSection);
  const extras = [
    { title: "Notebooks", paths: listNotebooks() },
    { title: "Programs", paths: programs.map((file) => `examples/${file}`) },
    { title: "The project", paths: ["CHANGELOG.md", "CONTRIBUTING.md"] },
  ].map(addSection);

  // TypeDoc would copy these, and a browser download them. It reports those that do not exist.
  const findLinked = () =>
    project.files.getMediaPaths().find((path) => existsSync(path) && !IMAGES.includes(extname(path)));
  for (let path = findLinked(); path; path = findLinked()) addPage(pathFromRoot(path));
  return { guides, extras };
}
