// A pooled effect's sentences. These are worked out here to keep `summary` small.

import { formatChange, formatSigned } from "../../core/number-format.ts";
import type { Estimate } from "../../model/inference.ts";

interface Pooled extends Estimate {
  readonly prediction: readonly [number, number];
  readonly i2: number;
  readonly q: { readonly pValue: number };
  readonly coefficients: readonly (Estimate & { readonly term: string })[];
}

const holdsZero = ([low, high]: readonly [number, number]) => low <= 0 && high >= 0;

export function wordPooled(pooled: Pooled, count: number): string[] {
  const { interval, prediction, q, coefficients } = pooled;
  const isModerated = coefficients.length > 1;
  const doubt = !holdsZero(interval) && holdsZero(prediction) ? ", so it may not hold there" : "";
  return [
    `The mean of ${count} effects is ${formatChange(pooled, false, true)}${holdsZero(interval) ? ", which could be chance" : ""}.`,
    `${isModerated ? "Beyond the moderators, they" : "They"} differ by ${q.pValue < 0.05 ? "" : "no "}more than chance explains. In a new course${isModerated ? " with average moderators" : ""}, expect ${prediction.map((end) => formatSigned(end)).join(" to ")}${doubt}.`,
  ];
}
