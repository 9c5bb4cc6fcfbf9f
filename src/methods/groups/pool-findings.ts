// A pooled effect's sentences. These are worked out here to keep `summary` small.

import { formatSigned } from "../../core/number-format.ts";
import type { PooledEffect } from "./pool.ts";
import { formatChange } from "./words.ts";

const holdsZero = ([low, high]: readonly [number, number]) => low <= 0 && high >= 0;

export function wordPooled(
  pooled: Omit<PooledEffect, "kind" | "effects" | "findings">,
  count: number,
): string[] {
  const { interval, prediction, q, coefficients } = pooled;
  const isModerated = coefficients.length > 1;
  const doubt = !holdsZero(interval) && holdsZero(prediction) ? ", so it may not hold there" : "";
  return [
    `The mean of ${count} effects is ${formatChange(pooled, false, true)}${holdsZero(interval) ? ", which could be chance" : ""}.`,
    `${isModerated ? "Beyond the moderators, they" : "They"} differ by ${q.pValue < 0.05 ? "" : "no "}more than chance explains. In a new course${isModerated ? " with average moderators" : ""}, expect ${prediction.map((end) => formatSigned(end)).join(" to ")}${doubt}.`,
  ];
}
