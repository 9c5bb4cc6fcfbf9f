// The outcome at each position of the slider, and its sentence.
import type { Lever, WhatIf } from "./what-if.ts";

export const formatValue = (value: number) =>
  value.toLocaleString(
    "en",
    Math.abs(value) < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );

/** No study shows that anything is certain. */
const formatChance = (chance: number) =>
  chance > 0.99 ? "over 99%" : chance < 0.01 ? "under 1%" : `${Math.round(100 * chance)}%`;

/**
 * A student's outcome with the behavior at `value`, and the ends of its 95% interval. A mark keeps the student's own
 * noise. A chance moves in log-odds, at the study's slope where it starts, so it never passes 0 or 1.
 *
 * @param student - 0 for the average student, and from 1 for those of `whatIf.students`.
 */
export function findCounterfactual(whatIf: WhatIf, lever: Lever, student: number, value: number) {
  const [actual, from] = [whatIf.outcomes[student], lever.values[student] ?? value];
  const { offset } = lever;
  const step = offset === null ? value - from : Math.log((offset + value) / (offset + from));
  const [least, most] = whatIf.outcomeRange;
  const reach = (slope: number) =>
    whatIf.passFail
      ? 1 / (1 + ((1 - actual) / actual) * Math.exp((-slope * step) / (actual * (1 - actual))))
      : Math.max(Math.min(least, actual), Math.min(Math.max(most, actual), actual + slope * step));
  const [low, high] = lever.interval.map(reach).sort((a, b) => a - b);
  return { actual, estimate: reach(lever.slope), low, high };
}

export function describeCounterfactual(whatIf: WhatIf, lever: Lever, student: number, value: number): string {
  const from = lever.values[student];
  if (from === null) return `This student has no value of ${lever.label}.`;
  const { actual, estimate, low, high } = findCounterfactual(whatIf, lever, student, value);
  const format = whatIf.passFail ? formatChance : formatValue;
  if (formatValue(value) === formatValue(from))
    return `With ${lever.label} at ${formatValue(from)}, ${whatIf.outcome} was ${format(actual)}. Move the slider to change it.`;
  return (
    `With ${lever.label} at ${formatValue(value)} instead of ${formatValue(from)}, ${whatIf.outcome} would have been ` +
    `${format(estimate)} instead of ${format(actual)} (95% interval ${format(low)} to ${format(high)}).`
  );
}
