// The checks that trials and cutoffs share.

import { formatNumber } from "../../core/number-format.ts";
import type { Estimate } from "../../model/inference.ts";
import { holmAdjust } from "../../numeric/distributions/tails.ts";
import { type DesignCheck, WEAK_F } from "./conclusion.ts";

/** One sound design in a hundred fails at this level, so a difference must also be of a size that matters. */
export const CHECK_LEVEL = 0.01;
const LEAST_IMBALANCE = 0.1;

interface Gap {
  readonly label: string;
  readonly standardized: number;
  readonly pValue: number;
}

/** `word` gets the largest gap that is both large and beyond chance, or if there is none, the largest of all. */
export function checkGaps(
  balance: readonly Gap[],
  word: (passed: boolean, size: string, label: string) => string,
): DesignCheck[] {
  if (balance.length === 0) return [];
  const corrected = holmAdjust(balance.map(({ pValue }) => pValue));
  const unlikely = balance.filter(
    ({ standardized }, j) => corrected[j] < CHECK_LEVEL && Math.abs(standardized) > LEAST_IMBALANCE,
  );
  const passed = unlikely.length === 0;
  const { label, standardized } = (passed ? balance : unlikely).reduce((a, b) =>
    Math.abs(b.standardized) > Math.abs(a.standardized) ? b : a,
  );
  const size = `${formatNumber(Math.abs(standardized), 2)} standard deviations`;
  return [{ name: "balance", passed, decisive: true, finding: word(passed, size, label) }];
}

/** Whether `cause`, such as "The offer", moved `uptake` enough. `after` ends the sentence of a failure. */
export function checkFirstStage(
  { estimate, se }: Pick<Estimate, "estimate" | "se">,
  { cause, uptake, after, decisive }: Record<"cause" | "uptake" | "after", string> & { decisive: boolean },
): DesignCheck {
  const passed = estimate ** 2 >= WEAK_F * se ** 2;
  const finding = passed
    ? `${cause} clearly changed ${uptake}.`
    : `${cause} changed too little of ${uptake} (first-stage F of ${formatNumber((estimate / se) ** 2, 2)})${after}`;
  return { name: "uptake", passed, decisive, finding };
}
