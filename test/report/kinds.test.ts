import { readdirSync, readFileSync } from "node:fs";
import { beforeAll, expect, it } from "vitest";
import { createTable } from "../../src/data/index.ts";
import { display, renderReport, summary } from "../../src/report/index.ts";
import { plot } from "../../src/report/plot/index.ts";
import { FIGURES, WORDS } from "../../src/report/registry.ts";
import { findFaults, unescapeMarkup } from "../plot/geometry.ts";
import { buildResults, MARKUP, NAMINGS, PUPIL } from "./results.ts";

const TAGS =
  "html head meta title style body article h1 h2 p ul li div table thead tbody tr th td pre figure svg g rect ellipse path text".split(
    " ",
  );
const KINDS = Object.keys(WORDS);
// The sample's search for variables only predicts, so it has no graph.
const DRAWN = KINDS.filter((kind) => kind !== "variableSearch" && kind in FIGURES);
const refusal = (code) => expect.objectContaining({ name: "CausalError", code });

let results = new Map();
beforeAll(() => {
  results = buildResults((name) => NAMINGS.markup(NAMINGS.scripts(name)));
}, 120_000);

it("has a description for every kind of result in the source", () => {
  const source = new URL("../../src/", import.meta.url);
  const declared = readdirSync(source, { recursive: true })
    .filter((path) => path.endsWith(".ts"))
    .flatMap((path) =>
      [...readFileSync(new URL(path, source), "utf8").matchAll(/^ {2}readonly kind: "(\w+)";/gm)].map(
        (match) => match[1],
      ),
    );
  expect([...new Set([...declared, "graph"])].sort()).toEqual(KINDS.toSorted());
});

it.each(KINDS)("describes %s with names as text, and names no student", (kind) => {
  const result = results.get(kind);
  const [text, page, named] = [
    summary(result),
    renderReport(result),
    renderReport(result, { individuals: true }),
  ];
  expect(text + page).not.toContain(PUPIL);
  expect(text).not.toMatch(/(?<![\w.,])\d{4,} (of|[a-z]+s)\b|-0\.0+\b/);
  expect(text + named).not.toMatch(/NaN|Infinity|\[object|undefined(?! for)/);
  expect(
    [...named.matchAll(/<\/?(\w+)/g)].map((match) => match[1]).filter((tag) => !TAGS.includes(tag)),
  ).toEqual([]);
  expect(named).not.toMatch(/<[^>]* (id|href|src)="|url\(|@import/);
  expect(named.match(/<\/svg>/g)?.length).toBe(named.match(/<svg /g)?.length);
  // Tables are not plain JSON.
  if (![result, ...Object.values(result)].some((part) => part?.kind === "table"))
    expect(summary(JSON.parse(JSON.stringify(result)))).toBe(text);
});

it.each(DRAWN)("draws %s with no label clipped or overlapping", (kind) => {
  const figure = plot(results.get(kind));
  expect(findFaults(figure)).toEqual([]);
  expect(unescapeMarkup(figure.svg)).toContain(`aria-label="${figure.alt}"`);
  const fields = JSON.stringify(figure.vegaLite).match(/"field":"[^"]*"/g) ?? [];
  expect(fields.filter((field) => !/^"field":"[a-z]+"$/.test(field))).toEqual([]);
});

it.each(["study", "studyForecast", "afm", "rasch", "mapComparison", "table", "dataShopValues"])(
  "names the students of %s when asked",
  (kind) => {
    expect(renderReport(results.get(kind), { individuals: true })).toContain(PUPIL);
  },
);

it("names a note's students only when asked", () => {
  const notes = [{ code: "any", message: "Two are odd.", students: ["ann", "bo"] }];
  const result = { ...results.get("silhouette"), notes };
  expect(summary(result)).toMatch(/- Two are odd\.$/);
  expect(display(result, { individuals: true }).text).toContain('Two are odd. Students: "ann" and "bo".');
});

it("withholds the ids that an older saved model has in its messages", () => {
  const message = `Abilities are measured from student "${PUPIL}1", fixed at zero.`;
  const saved = { ...results.get("afm"), notes: [{ code: "reference-student", message }] };
  expect(summary(saved) + renderReport(saved)).not.toContain(PUPIL);
  expect(summary(saved)).toContain("reference-student");
  expect(display(saved, { individuals: true }).text).toContain(message);
});

it("displays a table's cells as text, and leaves the table plain", () => {
  const table = createTable({ [MARKUP]: Array.from({ length: 30 }, (_, row) => `${row}${MARKUP}`) });
  const bundle = display(table)[Symbol.for("Jupyter.display")]();
  expect(bundle["text/html"]).not.toContain(MARKUP);
  expect(unescapeMarkup(bundle["text/html"])).toContain(`<td>19${MARKUP}</td>`);
  expect(bundle["text/plain"]).toContain("The first 20 rows are shown.");
  expect(Symbol.for("Jupyter.display") in table).toBe(false);
  expect(display([{ year: 2024, note: "two\nlines" }]).text).toContain("2024  two lines");
});

it("puts a preface under the title, as text", () => {
  const [rows, preface] = [[{ mark: 1 }], "Maths <1> & more"];
  for (const html of [renderReport(rows, { preface }), display(rows, { preface }).html])
    expect(html).toMatch(/<\/h1>\n<p>Maths &lt;1&gt; &amp; more<\/p>/);
});

it("refuses what is no result, and unknown options", () => {
  for (const input of [null, "text", {}, { kind: "constructor" }])
    expect(() => summary(input)).toThrow(refusal("invalid-option"));
  expect(() => plot(results.get("variableSearch"))).toThrow(refusal("invalid-option"));
  expect(() => renderReport({ kind: "study" })).toThrow(refusal("invalid-model"));
  expect(() => renderReport(results.get("study"), { individual: true })).toThrow(refusal("unknown-option"));
  expect(() => renderReport(results.get("study"), { individuals: "no" })).toThrow(refusal("invalid-option"));
});
