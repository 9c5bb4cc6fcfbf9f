import { expect, it } from "vitest";
import { drawDiagram } from "../../src/view/charts/diagram.ts";
import { phoneVersion } from "../../src/view/charts/figure.ts";
import { drawRowChart } from "../../src/view/charts/row-chart.ts";
import { drawXyChart } from "../../src/view/charts/xy-chart.ts";
import { table } from "../../src/view/document.ts";
import { renderArticle } from "../../src/view/html.ts";
import { findFaults, textBoxes } from "../plot/geometry.ts";

const names = Array.from({ length: 9 }, (_, at) => `the mean number of words in each post of week ${at}`);
const points = [0, 500, 1000].map((x) => ({ x, y: x / 7 }));
const FIGURES = {
  rows: drawRowChart({
    title: names[0],
    axis: { title: names[1] },
    rows: names.map((label, at) => ({ label, value: 1000 * at, interval: [-500, 9000] })),
    names: { value: "estimate" },
  }),
  panels: drawXyChart({
    title: names[0],
    x: { title: "Opportunity" },
    y: { title: "Right answers" },
    panels: names.map((title) => ({
      title,
      series: [{ name: "found", points, color: "#000", line: "solid" }],
    })),
    description: "",
  }),
  diagram: drawDiagram({
    title: "Graph",
    nodes: names.map((name) => ({ name })),
    edges: names
      .slice(1)
      .map((from, at) => ({ from, to: names[at < 4 ? 0 : at - 3], type: "-->", label: "0.25" })),
    legend: [],
  }),
};

it.each(Object.entries(FIGURES))(
  "draws %s for a phone, with text of 11 pixels or more and none lost",
  (_, figure) => {
    const phone = phoneVersion(figure);
    expect((13 * 358) / phone.width).toBeGreaterThanOrEqual(11);
    expect(findFaults(phone)).toEqual([]);
    const text = textBoxes(phone.svg)
      .map((box) => box.text)
      .join(" ");
    for (const name of names) expect(text).toContain(name);
  },
);

it("stacks only a table that is too wide, under headings that stay text", () => {
  const article = (heading) =>
    renderArticle({
      title: "",
      content: table(
        [1],
        [
          [heading, () => 1],
          ["b", () => 2],
        ],
      ),
    });
  expect(article("a")).toContain("<table>");
  expect(article(`${"w".repeat(50)}');x:y`)).toContain("w\\27 \\29 \\3b x\\3a y&#39;;--h1:&#39;b&#39;");
});
