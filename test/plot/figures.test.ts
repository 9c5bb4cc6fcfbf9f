import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { formatNumber, formatPercent } from "../../src/core/number-format.ts";
import { createGraph } from "../../src/graph/index.ts";
import { randomDag, randomData } from "../../src/io/simulate/index.ts";
import { fitSem } from "../../src/methods/sem/index.ts";
import {
  plot,
  plotCounterfactual,
  plotEffects,
  plotGraph,
  plotMastery,
  plotPathDiagram,
} from "../../src/report/plot/index.ts";
import { textWidth, wrapLabel } from "../../src/view/charts/labels.ts";
import { LONG, NAMINGS } from "../report/results.ts";
import { edgesOf, findFaults, nodeBoxes, overlap, textBoxes } from "./geometry.ts";

const refusal = (code) => expect.objectContaining({ name: "CausalError", code });
const effectOf = (estimate, width) => ({
  kind: "effect",
  treatment: "a",
  outcome: "b",
  estimate,
  interval: [estimate - width, estimate + width],
  unadjusted: estimate,
});

describe("graphs", () => {
  const sizes = [3, 40].flatMap((size) => Object.keys(NAMINGS).map((naming) => [size, naming]));
  it.each(sizes)("keeps %i nodes with %s names apart, whole and in their tiers", (size, naming) => {
    const names = Array.from({ length: size }, (_, index) => NAMINGS[naming](`v${index}`));
    const tiers = [0, 1, 2].map((tier) => names.filter((_, index) => index % 3 === tier));
    const graph = randomDag(names, { degree: 2 });
    const figure = plotGraph(graph, {
      tiers,
      coefficients: graph.edges.map(({ from, to }) => ({ from, to, value: -0.25 })),
    });
    expect(findFaults(figure)).toEqual([]);
    const boxes = nodeBoxes(figure.svg);
    expect(boxes.map(({ text }) => text).sort()).toEqual(names.toSorted());
    const inTier = tiers.map((tier) => boxes.filter(({ text }) => tier.includes(text)));
    const isOrdered = (end, start) =>
      [0, 1].every((tier) => inTier[tier].every((a) => inTier[tier + 1].every((b) => a[end] < b[start])));
    expect(isOrdered("bottom", "top") || isOrdered("right", "left")).toBe(true);
  });

  it("draws any mixed or cyclic graph with each edge between its own boxes and through none", () => {
    const edge = fc
      .tuple(fc.nat(7), fc.constantFrom("-->", "---", "<->", "o->", "o-o"), fc.nat(7))
      .filter(([a, , b]) => a !== b);
    const edges = fc.uniqueArray(edge, {
      minLength: 1,
      maxLength: 16,
      selector: ([a, , b]) => `${[a, b].sort()}`,
    });
    const distance = ([x, y], box) =>
      Math.hypot(Math.max(box.left - x, 0, x - box.right), Math.max(box.top - y, 0, y - box.bottom));
    const check = (drawn) => {
      const graph = createGraph({ edges: drawn.map((parts) => parts.join(" ")) });
      const figure = plot(graph);
      const [boxes, routes] = [nodeBoxes(figure.svg), edgesOf(figure.svg)];
      expect(findFaults(figure)).toEqual([]);
      expect(boxes.some((a, index) => boxes.slice(0, index).some((b) => overlap(a, b)))).toBe(false);
      for (const { from, type, to } of graph.edges) {
        const { points } = routes.get(`${from} ${type} ${to}`);
        const [start, end] = [from, to].map((name) => boxes.find(({ text }) => text === name));
        expect(Math.max(distance(points[0], start), distance(points.at(-1), end))).toBeLessThan(9.5);
        expect(points.slice(1, -1).every((point) => boxes.every((box) => distance(point, box) > 0))).toBe(
          true,
        );
      }
    };
    fc.assert(fc.property(edges, check), { seed: 1, numRuns: 40 });
  });

  it.each([
    ["-->", 1, 0],
    ["---", 0, 0],
    ["<->", 2, 0],
    ["o->", 1, 1],
    ["o-o", 0, 2],
  ])("marks %s with %i arrowheads and %i circles", (type, heads, circles) => {
    const { markup } = edgesOf(plot(createGraph({ edges: [`a ${type} b`] })).svg).get(`a ${type} b`);
    expect([/L[^"]*z"/g, /a4 4[^"]*"/g].map((mark) => markup.match(mark)?.length ?? 0)).toEqual([
      heads,
      circles,
    ]);
  });

  it("takes names such as __proto__ and root, and a graph with nothing in it", () => {
    const figure = plot(
      createGraph({
        edges: [
          ["__proto__", "root"],
          ["constructor", "root"],
        ],
      }),
    );
    expect(
      nodeBoxes(figure.svg)
        .map(({ text }) => text)
        .sort(),
    ).toEqual(["__proto__", "constructor", "root"]);
    expect(plot(createGraph({ edges: [] })).alt).toContain("0 variables");
  });

  it("draws latent variables as ellipses, and parallel paths side by side", () => {
    const truth = createGraph({ latent: ["F"], edges: ["F --> a", "F --> b", "F --> c", "F --> d"] });
    const fit = fitSem(randomData(truth, { rows: 500 }).data, "F =~ a + b + c + d");
    const { svg, alt } = plotPathDiagram(fit);
    expect(svg.match(/<ellipse/g)).toHaveLength(1);
    expect(alt).toContain(
      `F --> b (${fit.parameters.find(({ rhs }) => rhs === "b").standardized.toFixed(2)})`,
    );
    const extra = [
      ["~", "a", "b"],
      ["~", "b", "a"],
      ["~~", "a", "b"],
    ].map(([op, lhs, rhs]) => ({ ...fit.parameters[1], op, lhs, rhs }));
    expect(findFaults(plot({ ...fit, parameters: [...fit.parameters, ...extra] }))).toEqual([]);
  });
});

describe("charts", () => {
  it("puts an estimate where the axis says, in any units", () => {
    const { svg } = plotEffects(effectOf(4, 2));
    const tick = textBoxes(svg).find(({ text }) => text === "4");
    expect(Number(svg.match(/d="M([\d.]+) [\d.]+m-4 0/)[1])).toBeCloseTo((tick.left + tick.right) / 2, 0);
    for (let power = -12; power <= 12; power++)
      for (const width of [0, 1e-7, 0.3, 5]) {
        const figure = plotEffects(effectOf(-1.234 * 10 ** power, width * 10 ** power));
        expect(findFaults(figure)).toEqual([]);
        expect(figure.svg).not.toMatch(/NaN|Infinity/);
      }
  });

  it("gives Vega-Lite the same numbers", () => {
    expect(plotEffects(effectOf(4, 2)).vegaLite.data.values).toMatchObject([{ value: 4, low: 2, high: 6 }]);
    const known = plotMastery({ area: [0.2, 0.7] }).vegaLite.data.values.filter(({ symbol }) => symbol);
    expect(known).toMatchObject([
      { x: 1, y: 0.2 },
      { x: 2, y: 0.7 },
    ]);
  });

  it("draws only what a counterfactual changes", () => {
    const { alt } = plotCounterfactual({
      before: { gpa: 3, posts: 2, exam: 50 },
      after: { gpa: 3, posts: 7, exam: 61.5 },
    });
    expect(alt).toBe("Actual against counterfactual. posts goes from 2 to 7. exam goes from 50 to 61.5.");
  });

  it("shows itself in a notebook, and survives JSON", () => {
    const figure = plotEffects(effectOf(4, 2));
    expect(figure[Symbol.for("Jupyter.display")]()["image/svg+xml"]).toBe(figure.svg);
    expect(JSON.parse(JSON.stringify(figure))).toEqual(figure);
  });
});

describe("labels", () => {
  it("wraps any text within the width", () => {
    const fits = (text) => wrapLabel(text, 130).width <= 130;
    fc.assert(fc.property(fc.string({ unit: "grapheme-composite", maxLength: 200 }), fits), { seed: 1 });
    expect(textWidth("学習時間")).toBeGreaterThanOrEqual(4 * 13);
  });

  it("keeps the end of a name that is too long", () => {
    expect(wrapLabel(`${LONG} (week -1)`, 130).lines.at(-1)).toMatch(/^….*\(week -1\)$/);
  });

  it("never rounds a chance to certainty", () => {
    expect([0, 0.001, 0.5, 0.999, 1].map(formatPercent)).toEqual(["0%", "<1%", "50%", ">99%", "100%"]);
    expect([-1234567.8, 0.012345, 2e-9, -0].map((value) => formatNumber(value))).toEqual([
      "-1,234,568",
      "0.0123",
      "2e-9",
      "0",
    ]);
  });
});

it("refuses what it cannot draw, naming the cause", () => {
  const graph = createGraph({ edges: ["a --> b"] });
  for (const input of [null, 3, "a", {}, [], { kind: "moments" }])
    expect(() => plot(input)).toThrow(refusal("invalid-option"));
  expect(() => plot({ kind: "afm" })).toThrow(refusal("invalid-model"));
  expect(() => plotGraph(graph, { tier: [] })).toThrow(refusal("unknown-option"));
  expect(() => plotGraph(graph, { tiers: [["c"]] })).toThrow(refusal("unknown-name"));
  expect(() => plotGraph(graph, { stability: [{ from: "a", to: "b", value: 80 }] })).toThrow(
    refusal("invalid-option"),
  );
  expect(() => plotMastery({ area: [Number.NaN] })).toThrow(refusal("invalid-option"));
  expect(() => plot(randomDag(151))).toThrow(refusal("limit-exceeded"));
});
