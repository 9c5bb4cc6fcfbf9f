// What a numeric outcome's own values say about its scale: its floor, its ceiling and its steps.
import { type Bound, readBound } from "../methods/counterfactual/plans/actions.ts";
import { extent } from "../numeric/summary.ts";

/** Values repeat when there are at most this many different ones per student. */
const REPEATING = 0.5;
/** A highest value is a ceiling if this many students, and this share of them, have it. */
const FEWEST_AT_CEILING = 5;
const SHARE_AT_CEILING = 0.02;

/** The user's bounds or else: zero under a mark that was never negative, and a top value at which students pile up. */
export function limitsOf(name: string, outcomes: Float64Array, given: Bound | undefined): Bound {
  const [lowest, highest] = extent(outcomes);
  const [min, max] = readBound(name, given ?? [null, null]);
  const atTop = outcomes.filter((value) => value === highest).length;
  const isPiled = atTop >= Math.max(FEWEST_AT_CEILING, SHARE_AT_CEILING * outcomes.length);
  // A bound that past students broke limits plans, but is no limit of the scale.
  const floor = Number.isFinite(min) && min <= lowest ? min : null;
  const ceiling = Number.isFinite(max) && max >= highest ? max : null;
  return [floor ?? (lowest >= 0 ? 0 : null), ceiling ?? (isPiled ? highest : null)];
}

/** Where outcomes come in steps, the goal is decided halfway between the steps on either side of it. */
export function thresholdOf(outcomes: Float64Array, goal: number): number {
  const steps = [...new Set(outcomes)];
  const [, below] = extent(steps.filter((value) => value < goal));
  const [above] = extent(steps.filter((value) => value >= goal));
  if (steps.length <= REPEATING * outcomes.length && Number.isFinite(below + above))
    return (below + above) / 2;
  return steps.every(Number.isInteger) ? Math.ceil(goal) - 0.5 : goal;
}
