// What a model says of behavior: of each answer in hindsight, and summed up for each student.

import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import {
  aNumber,
  anInput,
  oneOf,
  optional,
  type Parsed,
  parseOptions,
  satisfying,
} from "../../core/schema.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { withAnswerColumns } from "../../data/responses/per-answer.ts";
import type { Responses } from "../../data/responses/types.ts";
import { makeTable, numberColumn, takeCells, withColumns } from "../../data/table/build.ts";
import { keyColumns, keyName, readIds } from "../../data/table/keys.ts";
import { keepComplete } from "../../data/table/missing.ts";
import { columnNames, readColumn } from "../../data/table/read.ts";
import type { AnswerTable, Cell, Data, Key, Table } from "../../data/table/types.ts";
import {
  isMastered,
  isStuck,
  type MasteryOptions,
  type MasteryRule,
  ruleFields,
} from "../../model/mastery.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { mean, quantile } from "../../numeric/summary.ts";
import { type BktDetector, detectAnswers } from "./contextual/detector.ts";
import { durationsBySkill } from "./contextual/fit.ts";
import { walkWithHindsight } from "./contextual/hindsight.ts";
import { aThreshold } from "./options.ts";
import {
  type ActionLog,
  type BktLogOptions,
  bktLogFields,
  notePooled,
  predictAnswers,
  readForModel,
  withNotes,
} from "./predict.ts";
import type { BktTrack } from "./tracer.ts";
import type { AnyBktModel } from "./types.ts";

export interface BktBehaviorOptions extends BktLogOptions, MasteryOptions {
  /** A hint asked for with P(known) at least this was not needed. Default 0.8. */
  readonly confident?: number;
  /** A shorter `duration` is too quick for thought. Default: a fifth of the skill's median in this log. */
  readonly rapidBelow?: number;
  /** A longer `duration` is an idle spell. Default: ten times the skill's median in this log. */
  readonly idleAbove?: number;
}

const behaviorFields = () => ({
  ...bktLogFields(),
  ...ruleFields(),
  confident: optional(aThreshold(), 0.8),
  rapidBelow: optional(aNumber({ above: 0 })),
  idleAbove: optional(aNumber({ above: 0 })),
});

type BehaviorSettings = Parsed<BktBehaviorOptions, ReturnType<typeof behaviorFields>>;

const RAPID_SHARE = 0.2;
const IDLE_MULTIPLE = 10;
/** A quick answer is a guess only if the skill was more likely unknown than known. */
const UNSURE = 0.5;

/** For each answer, the median duration of its slowest skill. */
function usualDurations(actions: ActionLog): Float64Array {
  const { count, skillStart, skill } = actions.responses;
  const medians = durationsBySkill(actions).map((list) => (list.length > 0 ? quantile(list, 0.5) : 0));
  return new Float64Array(count).map((_, answer) =>
    skill
      .subarray(skillStart[answer], skillStart[answer + 1])
      .reduce((most, own) => Math.max(most, medians[own]), 0),
  );
}

/** Each behavior as 1 or 0 per answer; NaN where it cannot be judged. Those that the log cannot show are left out. */
function flagBehavior(actions: ActionLog, known: Float64Array, options: BehaviorSettings) {
  const { rapidBelow, idleAbove, confident } = options;
  const { durations, hints } = actions;
  if (!durations && (rapidBelow ?? idleAbove) !== undefined) {
    const name = rapidBelow === undefined ? "idleAbove" : "rapidBelow";
    throw new CausalError("invalid-option", `${name} needs the option duration, a column of response times.`);
  }
  const { rows } = actions.responses;
  const judge = (recorded: Float64Array, holds: (answer: number, row: number) => boolean) =>
    known.map((value, answer) => {
      const isJudged = !Number.isNaN(value) && recorded[rows[answer]] >= 0;
      return isJudged ? Number(holds(answer, rows[answer])) : Number.NaN;
    });
  const flags: Record<string, Float64Array> = {};
  if (hints) flags.needlessHelp = judge(hints, (answer, row) => hints[row] > 0 && known[answer] >= confident);
  if (!durations) return flags;
  const usual = usualDurations(actions);
  flags.rapidGuess = judge(durations, (answer, row) => {
    const isRapid = durations[row] < (rapidBelow ?? RAPID_SHARE * usual[answer]);
    return isRapid && known[answer] < UNSURE && !(hints && hints[row] > 0);
  });
  flags.idle = judge(
    durations,
    (answer, row) => durations[row] > (idleAbove ?? (IDLE_MULTIPLE * usual[answer] || Infinity)),
  );
  return flags;
}

/** The predictions; per answer, 1 if all of its skills were already mastered; and each student's last standing on each skill. */
function traceMastery(model: AnyBktModel, actions: ActionLog, rule: MasteryRule) {
  const afterMastery = new Float64Array(actions.responses.count).fill(Number.NaN);
  const finals = actions.responses.students.map(() => new Map<string, BktTrack>());
  const traced = predictAnswers(model, actions, ({ answer, student, before, step, track }) => {
    afterMastery[answer] = Number(afterMastery[answer] !== 0 && isMastered(before, step.knownBefore, rule));
    finals[student].set(track.skill, track);
  });
  return { traced, afterMastery, finals: finals.map((final) => [...final.values()]) };
}

/** In hindsight, per answer: P(some skill was unknown) if it was right, P(all were known) if it was wrong. */
function judgeLuck(model: AnyBktModel, actions: ActionLog) {
  const { count, correct } = actions.responses;
  const known = new Float64Array(count).fill(Number.NaN);
  walkWithHindsight(model, actions, ({ answer }, { withOwn }) => {
    known[answer] = Number.isNaN(known[answer]) ? withOwn : Math.min(known[answer], withOwn);
  });
  return {
    pGuess: known.map((value, answer) => correct[answer] * (1 - value)),
    pSlip: known.map((value, answer) => (1 - correct[answer]) * value),
  };
}

/** Everything that the model says about each answer of a log. */
function judgeAnswers(model: AnyBktModel, log: Data, options: BehaviorSettings) {
  const { actions, columns } = readForModel(model, log, options);
  const { traced, afterMastery, finals } = traceMastery(model, actions, options);
  const flags = { afterMastery, ...flagBehavior(actions, traced.knownBefore, options) };
  const notes = notePooled(model, actions);
  return { actions, columns, traced, luck: judgeLuck(model, actions), flags, finals, notes };
}

type BehaviorColumn =
  | "pCorrect"
  | "knownBefore"
  | "knownAfter"
  | "pGuess"
  | "pSlip"
  | "afterMastery"
  | "needlessHelp"
  | "rapidGuess"
  | "idle";

/**
 * Marks the likely guesses, slips and wasted actions of a log. It gives the columns of `predictBkt`,
 * then `pGuess` and `pSlip`, the probability that the action was a guess or a slip. These two use its own answer and
 * up to two later ones, so they are no predictions. Then come flags of 0 or 1: `afterMastery`; with `hints`,
 * `needlessHelp`; with `duration`, `rapidGuess` and `idle`.
 *
 * @remarks
 * A flag is null where the time or the count of hints is missing.
 *
 * | Flag | Rule |
 * |---|---|
 * | `afterMastery` | Every skill of the step was already mastered |
 * | `needlessHelp` | A hint, with `knownBefore` at least `confident` |
 * | `rapidGuess` | No hint, `knownBefore` below 0.5, and a time below `rapidBelow` |
 * | `idle` | A time above `idleAbove` |
 *
 * @example
 * ```ts
 * toRows(explainBkt(fitBkt(log), log, { duration: "duration" })).filter(({ rapidGuess }) => rapidGuess);
 * ```
 */
export function explainBkt<Log extends Data>(
  model: AnyBktModel,
  log: Log,
  options: BktBehaviorOptions = {},
): AnswerTable<Log, BehaviorColumn> {
  const settings = parseOptions("explainBkt", options, behaviorFields());
  const { actions, traced, luck, flags, notes } = judgeAnswers(model, log, settings);
  return withNotes(withAnswerColumns(log, actions.responses, { ...traced, ...luck, ...flags }), notes);
}

export interface BktStudentsOptions extends BktBehaviorOptions {
  /** One row per student. The result then has its rows, in order, and keeps its columns. Ids are compared as text. */
  readonly roster?: Data;
  /** A student of the log who is not on the roster is an error by default; "skip" leaves them out. */
  readonly unknownStudents?: "error" | "skip";
  /** Each adds a column named after its label, such as `gamingRate`. */
  readonly detectors?: readonly BktDetector[];
}

/** Each student's mean over the answers that have a value. */
function meanByStudent({ students, studentStart }: Responses, values: Float64Array | Uint8Array): number[] {
  return students.map((_, student) => {
    const own = values
      .subarray(studentStart[student], studentStart[student + 1])
      .filter((value) => !Number.isNaN(value));
    return own.length > 0 ? mean(own) : Number.NaN;
  });
}

/** Over the skills that each student practiced, as they stood at the last answer on each. */
function finalKnowledge(finals: readonly BktTrack[][], rule: MasteryRule) {
  const knownOn = ({ logOdds }: BktTrack) => sigmoid(logOdds);
  const count = (holds: (track: BktTrack) => boolean) => finals.map((tracks) => tracks.filter(holds).length);
  return {
    skillsPracticed: finals.map((tracks) => tracks.length),
    skillsMastered: count((track) => isMastered(track, knownOn(track), rule)),
    skillsStuck: count((track) => isStuck(track, rule)),
    meanKnown: finals.map((tracks) => (tracks.length > 0 ? mean(tracks.map(knownOn)) : Number.NaN)),
  };
}

/** A row of `summarizeBktStudents`. The columns of a roster are there too. */
export type BktStudentRow = { student?: Cell } & Record<
  "answers" | "skillsPracticed" | "skillsMastered" | "skillsStuck",
  number
> &
  Record<"shareCorrect" | "meanKnown" | `${string}Rate`, number | null>;

const COUNT_COLUMNS = ["answers", "skillsPracticed", "skillsMastered", "skillsStuck"];

/** The position in `ids` of each roster row's student, or -1. */
function matchRoster(roster: Data, key: Key, ids: readonly string[], allowsStrangers: boolean): number[] {
  const { codes, levels } = readIds(keepComplete(roster, keyColumns(key), "error").table, key);
  const listed = Array.from(codes, (code) => levels[code]);
  checkDistinct(listed, "the roster");
  const onRoster = new Set(listed);
  const strangers = ids.filter((id) => !onRoster.has(id));
  if (strangers.length === ids.length || (strangers.length > 0 && !allowsStrangers)) {
    throw new CausalError(
      "unmatched-ids",
      `The roster's column ${quote(keyName(key))} lacks ${counted(strangers.length, "student")} of the log: ${quoteAll(strangers, 3)}. Spell ids the same way in both; to leave out a few, pass { unknownStudents: "skip" }.`,
    );
  }
  const positions = new Map(ids.map((id, position) => [id, position]));
  return listed.map((id) => positions.get(id) ?? -1);
}

/**
 * Sums up each student's knowledge and habits in one row, ready for `analyze`: `answers`, `shareCorrect`,
 * `skillsPracticed`, `skillsMastered`, `skillsStuck`, `meanKnown`, `guessRate`, `slipRate`, and the share of answers
 * with each flag of `explainBkt`, such as `rapidGuessRate`. A student on the roster who has no answers gets counts
 * of 0 and null for the rest.
 *
 * @example
 * ```ts
 * const roster = summarizeBktStudents(fitBkt(log), log, { roster: students, duration: "duration" });
 * ```
 */
export function summarizeBktStudents(
  model: AnyBktModel,
  log: Data,
  options: BktStudentsOptions = {},
): Table<BktStudentRow> {
  const settings = parseOptions("summarizeBktStudents", options, {
    ...behaviorFields(),
    roster: optional(anInput()),
    unknownStudents: optional(oneOf("error", "skip"), "error"),
    detectors: optional(satisfying("an array of models from fitBktDetector", Array.isArray), []),
  });
  const { actions, columns, luck, flags, finals, notes } = judgeAnswers(model, log, settings);
  const { responses } = actions;
  const { students, studentStart, rows } = responses;
  const rates = Object.entries({ guess: luck.pGuess, slip: luck.pSlip, ...flags });
  const summaries = [
    ...Object.entries({
      answers: students.map((_, student) => studentStart[student + 1] - studentStart[student]),
      shareCorrect: meanByStudent(responses, responses.correct),
      ...finalKnowledge(finals, settings),
    }),
    ...rates.map(([name, values]) => [`${name}Rate`, meanByStudent(responses, values)] as const),
    ...settings.detectors.map((detector) => {
      const found = detectAnswers(detector, log, options);
      const means = meanByStudent(found.responses, found.chances);
      const meanOf = new Map(found.responses.students.map((id, student) => [id, means[student]]));
      return [`${detector.label}Rate`, students.map((id) => meanOf.get(id) ?? Number.NaN)] as const;
    }),
  ];
  const names = summaries.map(([name]) => name);
  const id = columns.student ?? "student";
  const { roster } = options;
  if (roster === undefined) {
    const firsts = students.map((_, student) => rows[studentStart[student]]);
    const ids = keyColumns(id).map((name) => takeCells(readColumn(log, name), firsts));
    const table = makeTable<BktStudentRow>(
      [...keyColumns(id), ...names],
      [...ids, ...summaries.map(([, values]) => numberColumn(values))],
    );
    return withNotes(table, notes);
  }
  checkDistinct(
    [...columnNames(roster), ...names],
    "the roster's columns and the summaries; rename the roster's",
  );
  const positions = matchRoster(roster, id, students, settings.unknownStudents === "skip");
  const joined = summaries.map(([name, values]) =>
    numberColumn(
      positions.map((student) => values[student] ?? (COUNT_COLUMNS.includes(name) ? 0 : Number.NaN)),
    ),
  );
  return withNotes(withColumns(roster, names, joined), notes);
}
