// Columns are three per skill (intercept, successes, failures), then the terms that all skills share.
// Items are the groups. A row is written before its own answer is recorded, so it sees only the past.
import type { SparseRows } from "../numeric/sparse-rows.ts";
import type { Responses } from "../responses/types.ts";
import { historyTerms, Tallies } from "./tracing-history.ts";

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
