// What a tutor passes to any learner model, and the state that it stores.

import type { MasteryOptions, PracticeRecord } from "../../model/mastery.ts";
import type { BktAnswer, BktCandidate } from "../bkt/row.ts";
import type { BktState } from "../bkt/state.ts";
import type { AnyBktModel } from "../bkt/types.ts";
import type { FirstAnswers } from "../irt/ability.ts";
import type { IrtModel } from "../irt/types.ts";
import type { TracingLearner } from "../tracing/live.ts";
import type { LogisticTracing } from "../tracing/model.ts";

/** A model from `fitBkt`, `createBkt`, `fitContextualBkt`, `fitLogisticTracing` or `fitIrt`. */
export type LearnerModel = AnyBktModel | LogisticTracing | IrtModel;

/** A row of the log, under the column names that the model was fitted with. */
type LogRow = Readonly<Record<string, unknown>>;

/** A question that may come next. An IRT model needs its `item`, and the others its `skill`. */
export type LearnerCandidate = Partial<BktCandidate> | LogRow;

/** One answer. Under an IRT model, `correct` may be a score. What the model does not use is ignored. */
export type LearnerAnswer = (Partial<BktAnswer> & Pick<BktAnswer, "correct">) | LogRow;

export interface SkillRecord extends PracticeRecord {
  readonly skill: string;
}

export interface TracingMemory {
  readonly history: TracingLearner;
  readonly skills: readonly SkillRecord[];
}

export interface IrtMemory extends FirstAnswers {
  /** Of each of `items`. */
  readonly itemSkills: readonly (readonly string[])[];
  readonly skills: readonly SkillRecord[];
}

/** One student's past, as plain JSON. It names skills and items and holds no parameter, so it outlasts a refit. */
export interface LearnerState {
  readonly kind: "learner";
  readonly version: 1;
  /** The models that can read it. "bkt" stands for both the standard and the contextual kind. */
  readonly family: "bkt" | "logisticTracing" | "irt";
  /** The answers that counted. */
  readonly answers: number;
  /** The last 30 distinct items, the latest first. */
  readonly lastItems: readonly string[];
  readonly memory: BktState | TracingMemory | IrtMemory;
}

export interface StartLearnerOptions {
  /**
   * The result of a placement test, such as a row of `scoreIrt`. An IRT model takes both figures on its own scale, as
   * the prior. The others take `ability` in standard deviations above the mean, and make no use of `se`.
   */
  readonly placement?: { readonly ability: number | null; readonly se?: number | null };
  /** Under BKT, P(known) for single skills. */
  readonly known?: Readonly<Record<string, number>>;
  /** Under BKT, the student's level of the model's `priorBy`. */
  readonly group?: string | number;
}

export interface StandingOptions extends Pick<MasteryOptions, "inARow"> {
  /** The present, as in the fitted log. By default each skill is as it was at its last answer. */
  readonly time?: number | string | Date;
  /** The `known` from which a right answer earns mastery. By default 0.95 under BKT, and otherwise set for each skill. */
  readonly mastery?: number;
  /** A mastered skill is due once P(right) is below this share of its usual value. Default 0.9. */
  readonly review?: number;
}

/** Where one student stands on one skill. */
export interface SkillStanding {
  readonly skill: string;
  readonly answers: number;
  /**
   * What mastery is judged by. Under BKT it is P(known). The other models have no such state, and give the chance of
   * getting a typical new item right, as the skill's last answer left it.
   */
  readonly known: number;
  /** The `mastery` that applied. */
  readonly threshold: number;
  /** On a typical item, at `time`. */
  readonly pCorrect: number;
  /** A right answer left `known` at the threshold or above, it has stayed there, and the last ten answers hold `inARow` right ones in a row. */
  readonly mastered: boolean;
  /** Not mastered, and of the last ten answers at most five, never three running, were right. */
  readonly stuck: boolean;
  /** Mastered at its last answer, and in need of review by `time`. */
  readonly due: boolean;
  /** When it falls due, in the log's unit or in milliseconds since 1970. Null if it is not mastered, or outlasts the fitted gaps. */
  readonly dueAt: number | null;
}

/** Each practiced skill has one of these. A mastered skill that is due counts as due. */
export type SkillStatus = "mastered" | "due" | "learning" | "stuck";

export const statusOf = ({ stuck, due, mastered }: SkillStanding): SkillStatus =>
  stuck ? "stuck" : due ? "due" : mastered ? "mastered" : "learning";
