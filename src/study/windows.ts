// The days that variables measure.
import { splitFilter } from "../data/formula/functions.ts";
import { aggregatesOf, type DayWindow, windowOf } from "../data/formula/inspect.ts";
import { parseFormula } from "../data/formula/parse.ts";
import { isCall } from "../data/formula/tree.ts";
import type { MeasuredVariable } from "./measure.ts";

/** The narrowest window that holds every event that a formula reads. */
export function daysRead(formula: string): DayWindow {
  const windows = aggregatesOf(parseFormula(formula)).map((aggregate) =>
    windowOf(splitFilter(aggregate).filter),
  );
  return {
    from: Math.min(...windows.map(({ from }) => from)),
    to: Math.max(...windows.map(({ to }) => to)),
  };
}

/** Whether a formula is the share of events that came before a day, which says nothing of the days after it. */
export function isEarlyShare(formula: string, day: number): boolean {
  return aggregatesOf(parseFormula(formula)).some(
    (aggregate) => isCall(aggregate, "share") && windowOf(aggregate.args[0]).to <= day,
  );
}

/**
 * The decision day of someone who wrote the windows by hand: the first day on which an actionable formula starts,
 * if every formula lies on one side of it. The variables get the roles that they have on that day.
 */
export function findImpliedDecision(
  variables: readonly MeasuredVariable[],
  actionable: readonly string[],
  lastDay: number,
): { day: number; variables: MeasuredVariable[] } | null {
  const starts = variables.flatMap(({ name, plain }) =>
    plain !== null && actionable.includes(name) ? [daysRead(plain).from] : [],
  );
  const day = Math.min(...starts.filter((start) => start > 0));
  if (day >= lastDay) return null;
  const placed: MeasuredVariable[] = [];
  for (const variable of variables) {
    const { plain, role } = variable;
    const window = plain === null || role === "laterMark" ? null : daysRead(plain);
    if (!window) placed.push(variable);
    else if (window.to <= day) placed.push({ ...variable, role: role === "behavior" ? "history" : role });
    else if (window.from >= day) placed.push({ ...variable, role: role === "behavior" ? role : "laterMark" });
    else return null;
  }
  return { day, variables: placed };
}
