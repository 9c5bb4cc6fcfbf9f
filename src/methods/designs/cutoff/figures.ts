// A discontinuity: the outcome by score, the number of rows by score, and the estimate by bandwidth.

import { formatNumber } from "../../../core/number-format.ts";
import type { Figure } from "../../../view/charts/figure.ts";
import { BLUE, RED } from "../../../view/charts/labels.ts";
import { drawRowChart } from "../../../view/charts/row-chart.ts";
import { drawXyChart, type Series } from "../../../view/charts/xy-chart.ts";
import { inReadersUnits, unitSuffix } from "../conclusion.ts";
import type { Discontinuity, ScoreBin } from "./types.ts";

const STYLES = [
  { side: "below", color: RED, shape: 1 },
  { side: "above", color: BLUE, shape: 0 },
];

function binSeries({ sides }: Discontinuity, heightOf: (bin: ScoreBin) => number): Series[] {
  return STYLES.map(({ side, ...style }, index) => ({
    ...style,
    name: `${side} the cutoff`,
    symbols: true,
    points: sides[index].bins.map((bin) => ({ x: bin.score, y: heightOf(bin) })),
  }));
}

export function drawJump(result: Discontinuity): Figure {
  const { sides, outcome, running, cutoff, balance, firstStage } = result;
  const lines = STYLES.map(
    ({ side, color }, index): Series => ({
      name: `line ${side}`,
      color,
      line: "solid",
      points: sides[index].line.map((end) => ({ x: end.score, y: inReadersUnits(end.outcome, outcome) })),
    }),
  );
  const limits = lines.flatMap(({ name, points }) =>
    points.slice(0, 1).map(({ y }) => `The ${name} meets the cutoff at ${formatNumber(y)}.`),
  );
  return drawXyChart({
    title: `The mean of ${outcome.label} on each side of the cutoff`,
    x: { title: running },
    y: {
      title: `${outcome.label}${outcome.passFail ? " (%)" : ""}${balance.length > 0 ? ", adjusted" : ""}`,
    },
    panels: [{ series: [...binSeries(result, (bin) => inReadersUnits(bin.outcome, outcome)), ...lines] }],
    rules: { x: cutoff },
    description: limits.join(" "),
    footnote: `Each point is the mean of rows with like scores. The lines span the bandwidth.${firstStage ? " The effect is this jump, divided by that in taking part." : ""}`,
  });
}

export function drawBunching(result: Discontinuity): Figure {
  const series = binSeries(result, ({ rows, width }) => rows / width);
  const nearest = series.flatMap(({ name, points }) =>
    points.slice(0, 1).map(({ y }) => `Just ${name}: ${formatNumber(y)}.`),
  );
  return drawXyChart({
    title: "How many rows have each score",
    x: { title: result.running },
    y: { title: `Rows per unit of ${result.running}` },
    panels: [{ series }],
    rules: { x: result.cutoff, y: 0 },
    description: nearest.join(" "),
  });
}

export function drawBandwidths({ byBandwidth, bandwidth, outcome }: Discontinuity): Figure {
  const scaled = (value: number) => inReadersUnits(value, outcome);
  return drawRowChart({
    title: "The estimate at other bandwidths",
    axis: { title: `Difference in ${outcome.label}${unitSuffix(outcome)}, with its 95% interval` },
    rows: byBandwidth.map(({ h, estimate, interval }) => ({
      label: `Within ${formatNumber(h, 2)}`,
      value: scaled(estimate),
      interval: [scaled(interval[0]), scaled(interval[1])],
      weak: h !== bandwidth.h,
    })),
    names: { value: "as reported", weak: "half or twice as wide" },
    reference: 0,
  });
}
