// A structural causal model's graph, and one student's actual values against the counterfactual ones.

import { CausalError } from "../../core/error.ts";
import { lookUp } from "../../core/names.ts";
import { formatInterval, formatNumber, withoutResidue } from "../../core/number-format.ts";
import { isRecord } from "../../core/schema.ts";
import { extent } from "../../numeric/summary.ts";
import {
  createFigure,
  drawAtWidths,
  drawFootnote,
  drawLegend,
  drawLevel,
  drawLine,
  type Figure,
  MARGIN,
  swatchLegend,
  type VegaLiteSpec,
} from "../../view/charts/figure.ts";
import { drawGraph, type PlotGraphOptions } from "../../view/charts/graph.ts";
import { BLUE, drawLabel, GRID, INK, MUTED, oneLine, wrapLabel } from "../../view/charts/labels.ts";
import { drawRowChart } from "../../view/charts/row-chart.ts";
import { kindOf, readingResult, refuseInput, withKind } from "../../view/input.ts";
import { element } from "../../view/markup.ts";
import type { CounterfactualDistribution, Distributions } from "./counterfactual.ts";
import type { Scm } from "./scm.ts";
import type { Shortfall } from "./shortfall.ts";
import { meansOf, namedContributions, rareLevels } from "./words.ts";

/** A recommendation, a study's advice for one student, or a row beside the result of `counterfactual`. */
export interface BeforeAndAfter {
  readonly before: Readonly<Record<string, unknown>>;
  readonly after: Readonly<Record<string, unknown>>;
}

interface Pair {
  readonly variable: string;
  readonly actual: number;
  readonly counterfactual: number;
  readonly interval: readonly [number, number] | null;
}

const WIDTH = 600;
const MOST_PAIRS = 60;
const ROW_HEIGHT = 19;
const TITLE = "Actual against counterfactual";

const isNumber = (value: unknown): value is number => Number.isFinite(value);

function pairsOf({ before, after }: BeforeAndAfter, draws?: Distributions): Pair[] {
  return Object.entries(after).flatMap(([variable, counterfactual]) => {
    const cell = lookUp(before, variable);
    const actual = typeof cell === "boolean" ? Number(cell) : cell;
    const range = lookUp(draws?.numbers, variable)?.interval;
    const interval = range && range[0] < range[1] ? range : null;
    return isNumber(actual) && isNumber(counterfactual)
      ? [{ variable, actual, counterfactual, interval }]
      : [];
  });
}

/** Two bars from zero, on the variable's own scale, with their values at the right. */
function drawBars(
  { actual, counterfactual, interval }: Pair,
  left: number,
  width: number,
  middle: number,
): string {
  const right = width - (width < WIDTH ? 84 : 110);
  const [low, high] = extent([0, actual, counterfactual, ...(interval ?? [])]);
  const xOf = (value: number) => left + ((value - low) / (high - low || 1)) * (right - left);
  const bar = (value: number, y: number, fill: string) =>
    element("rect", {
      x: xOf(Math.min(0, value)),
      y: y - 6,
      width: Math.max(1, Math.abs(xOf(value) - xOf(0))),
      height: 12,
      fill,
      stroke: MUTED,
      "stroke-width": 0.5,
    }) + drawLabel(oneLine(formatNumber(value)), width - MARGIN, y, "end");
  const zero = drawLine(
    [-1, 1].map((side) => ({ x: xOf(0), y: middle + side * (ROW_HEIGHT + 1) })),
    INK,
  );
  const lower = middle + ROW_HEIGHT / 2;
  const whisker = drawLevel((interval ?? []).map(xOf), lower, INK, { "stroke-width": 2 });
  return bar(actual, middle - ROW_HEIGHT / 2, GRID) + bar(counterfactual, lower, BLUE) + whisker + zero;
}

function specOf(pairs: readonly Pair[]): VegaLiteSpec {
  const worlds = ["actual", "counterfactual"] as const;
  return {
    title: TITLE,
    data: {
      values: pairs.flatMap((pair) =>
        worlds.map((world) => ({ variable: pair.variable, world, value: pair[world] })),
      ),
    },
    mark: { type: "bar", tooltip: true },
    encoding: {
      row: {
        field: "variable",
        type: "nominal",
        sort: null,
        title: null,
        header: { labelAngle: 0, labelAlign: "left" },
      },
      y: { field: "world", type: "nominal", axis: null },
      x: { field: "value", type: "quantitative", title: null },
      color: { field: "world", type: "nominal", title: null, scale: { range: [GRID, BLUE] } },
    },
    resolve: { scale: { x: "independent" } },
  };
}

function describePair({ variable, actual, counterfactual, interval }: Pair): string {
  if (actual === counterfactual) return `${variable} stays at ${formatNumber(actual)}.`;
  return `${variable} goes from ${formatNumber(actual)} to ${formatNumber(counterfactual)}${interval ? ` (${formatInterval(interval)})` : ""}.`;
}

function drawPairs(all: readonly Pair[], remarks: readonly string[], width: number): Figure {
  const isChanged = ({ actual, counterfactual }: Pair) =>
    Math.abs(counterfactual - actual) > 1e-9 * Math.abs(actual);
  const pairs = (all.some(isChanged) ? all.filter(isChanged) : all).slice(0, MOST_PAIRS);
  const labels = pairs.map(({ variable }) => wrapLabel(variable, width / 3));
  const labelEnd = MARGIN + Math.max(...labels.map((label) => label.width));
  let [body, top] = [drawLabel(oneLine(TITLE), MARGIN, MARGIN + 9), MARGIN + 26];
  for (const [index, pair] of pairs.entries()) {
    const height = Math.max(2 * ROW_HEIGHT, labels[index].height) + 12;
    body +=
      drawLabel(labels[index], labelEnd, top + height / 2, "end") +
      drawBars(pair, labelEnd + 12, width, top + height / 2);
    top += height;
  }
  const legend = drawLegend(
    [swatchLegend("actual", 12, { fill: GRID }), swatchLegend("counterfactual", 12, { fill: BLUE })],
    top + 4,
    width,
  );
  const words = [
    "Each variable has its own scale, from the line at zero.",
    pairs.some(({ interval }) => interval) ? "A whisker holds 95% of the draws." : [],
    !all.some(isChanged)
      ? "No number changes."
      : all.length > pairs.length
        ? `Not drawn: ${all.length - pairs.length} more${pairs.length < MOST_PAIRS ? ", unchanged" : ""}.`
        : [],
    remarks,
  ]
    .flat()
    .join(" ");
  const footnote = drawFootnote(words, legend.bottom, width);
  const alt = [`${TITLE}.`, ...pairs.map(describePair), ...remarks].join(" ");
  return createFigure({
    body: body + legend.body + footnote.body,
    alt,
    width,
    height: footnote.bottom + MARGIN,
    vegaLite: specOf(pairs),
  });
}

function remarksOn(source: BeforeAndAfter): string[] {
  const switches = Object.entries(source.after).flatMap(([name, level]) => {
    const actual = lookUp(source.before, name);
    return typeof level === "string" && typeof actual === "string" && actual !== level
      ? [`${name} goes from ${actual} to ${level}.`]
      : [];
  });
  return "feasible" in source && source.feasible === false
    ? ["No allowed change is sure enough to reach the goal; this is the closest.", ...switches]
    : switches;
}

/**
 * Draws one student's actual values against the counterfactual ones, for the variables that change.
 *
 * @example
 * plotCounterfactual({ before: row, after: counterfactual(scm, row, { shift: { posts: 5 } }) });
 */
export function plotCounterfactual(source: BeforeAndAfter | CounterfactualDistribution): Figure {
  if (!isRecord(source?.before) || !isRecord(source.after))
    refuseInput(
      "plotCounterfactual",
      "a recommendation, or any { before, after } of one student's values",
      source,
    );
  return readingResult("plotCounterfactual", source, () => {
    const draws =
      kindOf(source) === "counterfactualDistribution" ? (source as CounterfactualDistribution) : null;
    const values = draws
      ? { before: meansOf(draws.before), after: meansOf(draws.after) }
      : (source as BeforeAndAfter);
    const pairs = pairsOf(values, draws?.after);
    if (pairs.length === 0)
      throw new CausalError(
        "invalid-option",
        "plotCounterfactual needs a variable that is a number in both before and after.",
      );
    return drawAtWidths(WIDTH, (width) => drawPairs(pairs, remarksOn(values), width));
  });
}

/**
 * Draws what each cause adds to the gap between one student's outcome and the typical one.
 *
 * @example
 * ```ts
 * plotShortfall(explainShortfall(scm, student, { outcome: "exam" })).svg;
 * ```
 */
export function plotShortfall(shortfall: Shortfall): Figure {
  return withKind("plotShortfall", shortfall, ["shortfall"], "a student's shortfall", () => {
    const { outcome, observed, typical } = shortfall;
    return drawRowChart({
      title: `Why ${outcome} is ${formatNumber(observed)}, not the typical ${formatNumber(withoutResidue(typical, observed))}`,
      axis: { title: `Added to ${outcome}` },
      rows: namedContributions(shortfall),
      names: { value: "contribution" },
      bars: true,
      reference: 0,
    });
  });
}

/** An edge shows its coefficient only where that is the whole effect. */
export function drawScm(scm: Scm, options?: PlotGraphOptions): Figure {
  const { graph, equations } = scm;
  const coefficients = graph.edges.flatMap(({ from, to }) => {
    const equation = lookUp(equations, to);
    const isNonlinear =
      lookUp(equation?.curves, from) || equation?.products?.some(({ variables }) => variables.includes(from));
    const value = lookUp(equation?.coefficients, from);
    return value === undefined || isNonlinear || rareLevels(scm, from).length > 0
      ? []
      : [{ from, to, value }];
  });
  return drawGraph(graph, options, { coefficients });
}
