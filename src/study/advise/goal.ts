// Which way an outcome is good. Effects and forecasts keep its own sign; gains and gaps count toward the goal.

export type Better = "higher" | "lower";

/** What turns a change of the outcome into a gain. */
export const signOf = (better: Better): number => (better === "lower" ? -1 : 1);

export const missesGoal = (outcome: number, goal: number, better: Better): boolean =>
  signOf(better) * (goal - outcome) > 0;

/** The goal as given or, for an outcome of 0 and 1, the good one of the two. */
export function goalOf(
  { goal, better }: { goal?: number; better: Better },
  passFail: boolean,
): number | null {
  return goal ?? (passFail ? Number(better === "higher") : null);
}
