/** How much of its weight an answer keeps after each later one: short, medium and long memory. */
const DECAYS = [0.5, 0.8, 0.95] as const;
/** Pulls the rates of a short history toward zero, as if this many unsurprising answers came first. */
const PRIOR_ANSWERS = 2;

// The slots of one tally. After them come, per decay, a weight, a balance of right over wrong, and a surprise.
const ATTEMPTS = 0;
const SUCCESSES = 1;
const STREAK = 2;
const FIRST_DECAYED = 3;
const TALLY_SIZE = FIRST_DECAYED + 3 * DECAYS.length;

/** The names of what `Tallies.describe` writes, in its order. */
export function historyTerms(): string[] {
  const counts = [
    "logAttempts",
    "logSuccesses",
    "logFailures",
    "isFirst",
    "logRightStreak",
    "logWrongStreak",
  ];
  return [...counts, "surprise", ...DECAYS.flatMap((decay) => [`balance ${decay}`, `surprise ${decay}`])];
}

/** What one student has done so far, in each of several scopes such as skills. */
export class Tallies {
  private readonly values: Float64Array;
  private readonly surprises: Float64Array;

  constructor(scopes: number) {
    this.values = new Float64Array(scopes * TALLY_SIZE);
    this.surprises = new Float64Array(scopes);
  }

  attempts(scope: number): number {
    return this.values[scope * TALLY_SIZE + ATTEMPTS];
  }

  successes(scope: number): number {
    return this.values[scope * TALLY_SIZE + SUCCESSES];
  }

  clear(scope: number): void {
    if (this.attempts(scope) > 0) this.values.fill(0, scope * TALLY_SIZE, (scope + 1) * TALLY_SIZE);
    this.surprises[scope] = 0;
  }

  /** @param expected - The chance that a typical student gets this item right. */
  record(scope: number, correct: number, expected: number): void {
    const { values } = this;
    const at = scope * TALLY_SIZE;
    const sign = 2 * correct - 1;
    values[at + ATTEMPTS]++;
    values[at + SUCCESSES] += correct;
    values[at + STREAK] = values[at + STREAK] * sign > 0 ? values[at + STREAK] + sign : sign;
    this.surprises[scope] += correct - expected;
    for (let d = 0, slot = at + FIRST_DECAYED; d < DECAYS.length; d++, slot += 3) {
      values[slot] = DECAYS[d] * values[slot] + 1;
      values[slot + 1] = DECAYS[d] * values[slot + 1] + sign;
      values[slot + 2] = DECAYS[d] * values[slot + 2] + correct - expected;
    }
  }

  /** Adds `share` of each of `historyTerms` to `out`, from position `from`. */
  describe(scope: number, share: number, out: Float64Array, from: number): void {
    const { values } = this;
    const at = scope * TALLY_SIZE;
    const attempts = values[at + ATTEMPTS];
    const streak = values[at + STREAK];
    out[from] += share * Math.log(1 + attempts);
    out[from + 1] += share * Math.log(1 + values[at + SUCCESSES]);
    out[from + 2] += share * Math.log(1 + attempts - values[at + SUCCESSES]);
    out[from + 3] += attempts === 0 ? share : 0;
    out[from + (streak > 0 ? 4 : 5)] += share * Math.log(1 + Math.abs(streak));
    out[from + 6] += (share * this.surprises[scope]) / (attempts + PRIOR_ANSWERS);
    for (let d = 0, slot = at + FIRST_DECAYED; d < DECAYS.length; d++, slot += 3) {
      out[from + 7 + 2 * d] += (share * values[slot + 1]) / (values[slot] + PRIOR_ANSWERS);
      out[from + 8 + 2 * d] += (share * values[slot + 2]) / (values[slot] + PRIOR_ANSWERS);
    }
  }
}
