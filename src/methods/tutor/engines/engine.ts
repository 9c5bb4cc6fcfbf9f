// What a tutor needs of a learner model. Each family of models fills this in, and nothing else here knows one from another.

import { CausalError } from "../../../core/error.ts";
import type { PracticeRecord } from "../../../model/mastery.ts";
import type { LearnerState, SkillStanding, StartLearnerOptions } from "../types.ts";

/** `StandingOptions`, read. */
export interface Judging {
  readonly time: number | null;
  readonly mastery?: number;
  readonly inARow: number;
  readonly review: number;
}

export interface Verdict {
  readonly standing: SkillStanding;
  readonly record: PracticeRecord;
  /** Ten right answers running have not mastered the skill, and more of them are not expected to. */
  readonly isOutOfReach: boolean;
  /** What one more answer on the skill stands to add. Only its order among one student's skills has meaning. */
  readonly gain: number;
}

/** A candidate, if it came next. */
export interface Forecast {
  /** None if their cell is empty. */
  readonly skills: readonly string[];
  readonly time: number | null;
  readonly pCorrect: number;
  /** What its answer would tell of the student, on a scale of the model's own. */
  readonly information: number;
  /** How far it would take the student toward proven mastery, under a model that can tell. */
  readonly progress?: number;
}

/** One student through one model. It lives for one call, and may keep what it works out. */
export interface View {
  /** @param now - For a row that has no time. */
  forecast(row: object, now: number | null): Forecast;
  judge(skill: string, judging: Judging): Verdict;
  /** Those that the student has answered, or been placed on. */
  readonly skills: readonly string[];
  /** Under a model that has one, with the items whose further answers it would not count. */
  readonly trait?: {
    readonly ability: number;
    readonly se: number;
    readonly sd: number;
    readonly asked: readonly string[];
  };
}

/** A checked model. Its functions check the memories that they are given. */
export interface Engine<Memory = LearnerState["memory"]> {
  readonly family: LearnerState["family"];
  /** Those that it was fitted to. */
  readonly skills: readonly string[];
  readonly itemColumn: string | undefined;
  /** Whether skills fade with elapsed time. */
  readonly forgets: boolean;
  readTime(cell: unknown): number | null;
  start(options: StartLearnerOptions): Memory;
  /** Null for a row that does not count. */
  update(memory: Memory, row: object): Memory | null;
  view(memory: Memory): View;
}

/** Stands for the skill of a candidate that has none, which then gets pooled values. No real skill has this name. */
export const NO_SKILL: readonly string[] = [""];

export function refuseBktOptions(options: StartLearnerOptions): void {
  const idle = (["known", "group"] as const).find((name) => options[name] !== undefined);
  if (idle)
    throw new CausalError(
      "invalid-option",
      `Only BKT models take ${idle}. Give placement: { ability } instead.`,
    );
}
