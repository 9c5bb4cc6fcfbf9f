// Columns are three per skill (intercept, successes, failures), then the terms that all skills share.
// Items are the groups. A row is written before its own answer is recorded, so it sees only the past.

import type { Responses } from "../../data/responses/types.ts";
import type { SparseRows } from "../../numeric/sparse/rows.ts";

/** How much of its weight an answer keeps after each later one: short, medium and long memory. */
const DECAYS = [0.5, 0.8, 0.95] as const;
/** Shrinks the rates of a short history toward zero, as if this many unsurprising answers came first. */
const PRIOR_ANSWERS = 2;

// The slots of one tally. After them come, per decay, a weight, a balance of right over wrong, and a surprise.
const ATTEMPTS = 0;
const SUCCESSES = 1;
const STREAK = 2;
const FIRST_DECAYED = 3;
const TALLY_SIZE = FIRST_DECAYED + 3 * DECAYS.length;

/** The names of what `Tallies.describe` writes, in its order. */
function historyTerms(): string[] {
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
class Tallies {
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

export type TracingPreset = "pfa" | "best";

export const SKILL_COLUMNS = 3;

/** The names of the shared columns, in order. */
export function sharedTerms(preset: TracingPreset): string[] {
  if (preset === "pfa") return [];
  const history = ["skill", "overall"].flatMap((scope) => historyTerms().map((term) => `${scope} ${term}`));
  return [
    "intercept",
    "item logAttempts",
    "item logSuccesses",
    "same skill after right",
    "same skill after wrong",
    ...history,
  ];
}

const FIRST_HISTORY_TERM = 5;

/** One student's past, which `clear` forgets before the next student. */
class History {
  readonly bySkill: Tallies;
  private readonly byItem: Tallies;
  private readonly overall = new Tallies(1);
  private readonly responses: Responses;
  private readonly termsPerScope = historyTerms().length;

  constructor(responses: Responses) {
    this.responses = responses;
    this.bySkill = new Tallies(responses.skills.length);
    this.byItem = new Tallies(responses.items.length);
  }

  record(answer: number, expected: number): void {
    const { skillStart, skill, item, correct } = this.responses;
    for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++) {
      this.bySkill.record(skill[entry], correct[answer], expected);
    }
    if (item.length > 0) this.byItem.record(item[answer], correct[answer], expected);
    this.overall.record(0, correct[answer], expected);
  }

  clear(from: number, to: number): void {
    const { skillStart, skill, item } = this.responses;
    for (let entry = skillStart[from]; entry < skillStart[to]; entry++) this.bySkill.clear(skill[entry]);
    for (let answer = from; answer < to && item.length > 0; answer++) this.byItem.clear(item[answer]);
    this.overall.clear(0);
  }

  private continuesSkill(answer: number): boolean {
    if (this.overall.attempts(0) === 0) return false;
    const { skillStart, skill } = this.responses;
    for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++) {
      for (let last = skillStart[answer - 1]; last < skillStart[answer]; last++)
        if (skill[last] === skill[entry]) return true;
    }
    return false;
  }

  /** Writes `sharedTerms` to `out`. An answer with several skills gets the mean of their histories. */
  describe(answer: number, out: Float64Array): void {
    const { skillStart, skill, item, correct } = this.responses;
    out.fill(0);
    out[0] = 1;
    if (item.length > 0) {
      out[1] = Math.log(1 + this.byItem.attempts(item[answer]));
      out[2] = Math.log(1 + this.byItem.successes(item[answer]));
    }
    if (this.continuesSkill(answer)) out[correct[answer - 1] ? 3 : 4] = 1;
    const share = 1 / (skillStart[answer + 1] - skillStart[answer]);
    for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++) {
      this.bySkill.describe(skill[entry], share, out, FIRST_HISTORY_TERM);
    }
    this.overall.describe(0, 1, out, FIRST_HISTORY_TERM + this.termsPerScope);
  }
}

/** An item's share is shrunk toward its skills' as if by this many answers. */
const ITEM_PRIOR_ANSWERS = 5;

export function shareRightBySkill({ skills, skill, skillStart, correct, count }: Responses): Float64Array {
  const rights = new Float64Array(skills.length).fill(1);
  const answers = new Float64Array(skills.length).fill(2);
  for (let answer = 0; answer < count; answer++) {
    for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++) {
      rights[skill[entry]] += correct[answer];
      answers[skill[entry]]++;
    }
  }
  return rights.map((right, k) => right / answers[k]);
}

function meanOverSkills({ skill, skillStart }: Responses, answer: number, skillShares: Float64Array): number {
  let total = 0;
  for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++)
    total += skillShares[skill[entry]];
  return total / (skillStart[answer + 1] - skillStart[answer]);
}

export function shareRightByItem(responses: Responses, skillShares: Float64Array): Float64Array {
  const { items, item, correct } = responses;
  const [rights, answers, priors] = [0, 0, 0].map(() => new Float64Array(items.length));
  for (let answer = 0; answer < item.length; answer++) {
    rights[item[answer]] += correct[answer];
    answers[item[answer]]++;
    priors[item[answer]] += meanOverSkills(responses, answer, skillShares);
  }
  return rights.map(
    (right, i) => (right + (ITEM_PRIOR_ANSWERS * priors[i]) / answers[i]) / (answers[i] + ITEM_PRIOR_ANSWERS),
  );
}

/** Each answer's chance for a typical student, from which surprise is measured: its item's share right, or else its skills'. */
export function expectAnswers(
  responses: Responses,
  skillShares: Float64Array,
  itemShares: Float64Array,
): Float64Array {
  return new Float64Array(responses.count).map((_, answer) => {
    const share = itemShares.length > 0 ? itemShares[responses.item[answer]] : Number.NaN;
    return Number.isNaN(share) ? meanOverSkills(responses, answer, skillShares) : share;
  });
}

/** @param expected - For each answer, the chance that a typical student gets it right. */
export function tracingDesign(
  responses: Responses,
  preset: TracingPreset,
  expected: Float64Array,
): SparseRows {
  const { count, studentStart, skillStart, skill, items } = responses;
  const shared = new Float64Array(sharedTerms(preset).length);
  const firstShared = SKILL_COLUMNS * responses.skills.length;
  const starts = new Int32Array(count + 1);
  const entryColumns = new Int32Array(SKILL_COLUMNS * skill.length + shared.length * count);
  const entryValues = new Float64Array(entryColumns.length);
  const history = new History(responses);
  const scale = preset === "pfa" ? Number : Math.log1p;
  let end = 0;
  const write = (column: number, value: number) => {
    entryColumns[end] = column;
    entryValues[end] = value;
    if (value !== 0) end++;
  };
  for (let student = 0; student + 1 < studentStart.length; student++) {
    for (let answer = studentStart[student]; answer < studentStart[student + 1]; answer++) {
      for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++) {
        const successes = history.bySkill.successes(skill[entry]);
        write(SKILL_COLUMNS * skill[entry], 1);
        write(SKILL_COLUMNS * skill[entry] + 1, scale(successes));
        write(SKILL_COLUMNS * skill[entry] + 2, scale(history.bySkill.attempts(skill[entry]) - successes));
      }
      if (shared.length > 0) history.describe(answer, shared);
      for (let term = 0; term < shared.length; term++) write(firstShared + term, shared[term]);
      starts[answer + 1] = end;
      history.record(answer, expected[answer]);
    }
    history.clear(studentStart[student], studentStart[student + 1]);
  }
  return {
    columns: firstShared + shared.length,
    groups: items.length,
    group: items.length > 0 ? responses.item : new Int32Array(count).fill(-1),
    starts,
    entryColumns: entryColumns.subarray(0, end),
    entryValues: entryValues.subarray(0, end),
    ceiling: null,
  };
}
