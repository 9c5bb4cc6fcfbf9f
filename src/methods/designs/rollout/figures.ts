import { formatInterval, formatNumber } from "../../../core/number-format.ts";
import type { Figure } from "../../../view/charts/figure.ts";
import { BLUE, MUTED } from "../../../view/charts/labels.ts";
import { drawXyChart } from "../../../view/charts/xy-chart.ts";
import { inReadersUnits, unitSuffix } from "../conclusion.ts";
import type { DifferenceInDifferences } from "./types.ts";

/** The event study. */
export function drawTimeSince({ byTimeSince, outcome, basePeriod }: DifferenceInDifferences): Figure {
  const scaled = (value: number) => inReadersUnits(value, outcome);
  const points = byTimeSince.by
    .filter(({ shown }) => shown)
    .map(({ at, estimate, interval: [low, high] }) => {
      const interval = [scaled(low), scaled(high)] as const;
      const name = `${at}: ${formatNumber(scaled(estimate))} (${formatInterval(interval)}).`;
      return { x: at, y: scaled(estimate), interval, name };
    });
  const series = [
    {
      name: "before the start",
      color: MUTED,
      hollow: true,
      symbols: true,
      points: points.filter(({ x }) => x < 0),
    },
    { name: "with the program", color: BLUE, symbols: true, points: points.filter(({ x }) => x >= 0) },
  ];
  const earlier = basePeriod === "varying" ? "; before the start, since the period before" : "";
  return drawXyChart({
    title: "The treated against their controls, with 95% intervals",
    x: { title: "Time since the start", whole: points.every(({ x }) => Number.isInteger(x)) },
    y: { title: `Difference in ${outcome.label}${unitSuffix(outcome)}` },
    panels: [{ series }],
    rules: { y: 0 },
    description: points.map(({ name }) => name).join(" "),
    footnote: `Each point compares the change since the last period without the program${earlier}. Those before the start should lie near zero.`,
  });
}
