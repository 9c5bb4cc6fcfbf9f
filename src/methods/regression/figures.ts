// Coefficients and differences, with their intervals.

import type { Estimate } from "../../model/inference.ts";
import type { Figure } from "../../view/charts/figure.ts";
import type { ChartRow } from "../../view/charts/row-chart.ts";
import { drawRowChart } from "../../view/charts/row-chart.ts";
import type { RegressionEffect } from "./predict.ts";
import { comparisonWords, SCALES, type WithCoefficients, withoutRare } from "./words.ts";

const NAMES = { value: "estimate and 95% interval", weak: "interval includes 0" };

function rowOf(label: string, { estimate, interval }: Estimate): ChartRow {
  return { label, value: estimate, interval, weak: interval[0] <= 0 && interval[1] >= 0 };
}

export function drawCoefficients(fit: WithCoefficients): Figure {
  const { coefficients, family, outcome } = withoutRare(fit);
  // The intercept is on another scale, and would squeeze the others.
  const slopes = coefficients.filter(({ term }) => term !== "(Intercept)" || coefficients.length === 1);
  return drawRowChart({
    title: `Coefficients for ${outcome}`,
    axis: { title: `In ${SCALES[family]} ${outcome}` },
    rows: slopes.map((coefficient) => rowOf(coefficient.term, coefficient)),
    names: NAMES,
    reference: 0,
  });
}

export function drawRegressionEffect(effect: RegressionEffect): Figure {
  return drawRowChart({
    title: `The difference that ${effect.variable} makes`,
    axis: { title: `Difference in the mean of ${effect.outcome}` },
    rows: [rowOf(comparisonWords(effect), effect)],
    names: NAMES,
    reference: 0,
  });
}
