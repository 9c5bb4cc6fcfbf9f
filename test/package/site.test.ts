import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { subpaths } from "../../scripts/manifest.mjs";
import { listPages } from "../../scripts/manual.mjs";
import { listNotebooks, withOutputs } from "../../scripts/notebooks.mjs";
import { outline } from "../../scripts/site/outline.mjs";

describe("the site's outline", () => {
  it("holds each guide once", () => {
    const paths = outline().flatMap(({ paths }) => paths);
    expect(["README.md", ...paths.sort()]).toEqual(listPages());
  });

  it("puts a page that it does not name last in its folder, and refuses an unknown folder", () => {
    const sections = outline(["docs/data/a-new-page.md", "docs/data/sql.md", "docs/data/tables.md"]);
    expect(sections.flatMap(({ paths }) => paths)).toEqual([
      "docs/data/tables.md",
      "docs/data/sql.md",
      "docs/data/a-new-page.md",
    ]);
    expect(() => outline(["docs/elsewhere/page.md"])).toThrow(/docs\/elsewhere/);
  });

  it.each(subpaths)("has a task and a guide for $name", ({ task, guide }) => {
    expect(task).toBeTruthy();
    expect(listPages()).toContain(`docs/${guide}.md`);
  });
});

describe("a notebook", () => {
  it.each(listNotebooks())("is saved small, with a figure and no path of a machine: %s", (path) => {
    const text = readFileSync(path, "utf8");
    expect(text).toContain('"image/svg+xml"');
    expect(text).not.toMatch(/\/(tmp|home|Users|var)\//);
    expect(text.length).toBeLessThan(120_000);
  });

  it("gets each code cell's results, and loses what Jupyter adds", () => {
    const code = { cell_type: "code", id: "9f3a", metadata: { execution: "10:15" }, outputs: ["stale"] };
    const notebook = { cells: [{ cell_type: "markdown" }, code, code], metadata: { version: "5.9" } };
    const results = [
      { printed: "", data: null },
      { printed: "a\nb\n", data: { "text/plain": "c" } },
    ];
    const text = withOutputs(notebook, results);
    expect(text).not.toMatch(/9f3a|10:15|stale|5\.9/);
    expect(JSON.parse(text).cells).toMatchObject([
      { id: "cell-1" },
      { execution_count: 1, outputs: [] },
      { execution_count: 2, outputs: [{ text: ["a\n", "b\n"] }, { data: { "text/plain": ["c"] } }] },
    ]);
  });
});
