// For the teacher: where each student stands on each skill.

import { CausalError } from "../../core/error.ts";
import { compareText } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { reportProgress } from "../../core/progress.ts";
import { isRecord, parseOptions } from "../../core/schema.ts";
import { tutorLogFields } from "../../data/responses/types.ts";
import type { Data } from "../../data/table/types.ts";
import type { BktState } from "../bkt/state.ts";
import { readJudging, standingFields } from "./live.ts";
import { type RebuildOptions, rebuildFields, replayLog } from "./rebuild.ts";
import { engineOf, openLearner } from "./state.ts";
import type { LearnerModel, LearnerState, SkillStanding, SkillStatus, StandingOptions } from "./types.ts";
import { statusOf } from "./types.ts";

export interface SkillCell extends SkillStanding {
  readonly student: string;
  readonly status: SkillStatus;
}

export interface SkillTable {
  readonly kind: "skillTable";
  /** Sorted. */
  readonly students: readonly string[];
  /** Those that somebody has practiced, by name, with the number of students in each status. */
  readonly skills: readonly ({ readonly skill: string } & Readonly<
    Record<SkillStatus | "notStarted", number>
  >)[];
  /** A row for each student and each skill that they have practiced. */
  readonly cells: readonly SkillCell[];
  readonly notes: readonly Note[];
}

/** `time` is the present here, so a log's column of times must be the fit's. */
export interface SkillTableOptions extends StandingOptions, Omit<RebuildOptions, "time"> {}

type States = Readonly<Record<string, LearnerState | BktState>>;
type Source = Data | States | ReadonlyMap<string, LearnerState | BktState>;

/** Data has arrays or plain values under its keys, never objects with a `kind`. `{}` is a class with nobody in it yet. */
const isStates = (source: unknown): source is States =>
  isRecord(source) &&
  (Object.values(source).some((value) => isRecord(value) && "kind" in value) ||
    (Object.getPrototypeOf(source) === Object.prototype && Object.keys(source).length === 0));

function readStates(model: LearnerModel, given: Source, options: RebuildOptions) {
  const source = given instanceof Map ? Object.fromEntries(given) : given;
  if (!isStates(source)) return replayLog(model, source, options);
  const idle = Object.keys(tutorLogFields()).find(
    (name) => options[name as keyof RebuildOptions] !== undefined,
  );
  if (idle)
    throw new CausalError(
      "invalid-option",
      `The option ${idle} says how to read a log, and states were given. Leave it out.`,
    );
  return { states: new Map(Object.entries(source)), notes: [] };
}

/** Puts "unit 2" before "unit 10". */
function sortNames(names: Iterable<string>): string[] {
  return Array.from(names, (name) => ({ name, key: name.replace(/\d+/g, (run) => run.padStart(20, "0")) }))
    .sort((a, b) => compareText(a.key, b.key) || compareText(a.name, b.name))
    .map(({ name }) => name);
}

function countStatuses(cells: readonly SkillCell[], students: number): SkillTable["skills"] {
  const counts = new Map<string, { skill: string } & Record<SkillStatus | "notStarted", number>>();
  for (const { skill, status } of cells) {
    const own = counts.get(skill) ?? {
      skill,
      mastered: 0,
      due: 0,
      learning: 0,
      stuck: 0,
      notStarted: students,
    };
    own[status]++;
    own.notStarted--;
    counts.set(skill, own);
  }
  return sortNames(counts.keys()).flatMap((skill) => counts.get(skill) ?? []);
}

/**
 * Each student's standing on each skill that they have practiced, by the rules of `assessLearner`.
 * `plotSkillTable` draws it.
 *
 * @remarks
 * Pass the present as `time` to see what is due: the summary has that column only if something is. A dash there is a
 * withheld count, which may be a large one that would give a small one away. `renderReport` with `individuals: true`
 * also lists who is stuck on what.
 *
 * @param source - A log, or states by student id in an object or a Map.
 * @example
 * ```ts
 * const { cells } = tabulateSkills(fitBkt(log), log);
 * cells.filter(({ stuck }) => stuck); // who needs help, and with what
 * ```
 */
export function tabulateSkills(
  model: LearnerModel,
  source: Source,
  options: SkillTableOptions = {},
): SkillTable {
  const engine = engineOf(model);
  const settings = parseOptions("tabulateSkills", options, { ...rebuildFields(), ...standingFields() });
  const judging = readJudging(engine, settings);
  const { states, notes } = readStates(model, source, { ...settings, time: undefined });
  const sorted = [...states].sort(([a], [b]) => compareText(a, b));
  const cells = sorted.flatMap(([student, state], done) => {
    const view = engine.view(openLearner(model, state).memory);
    reportProgress(options, "skills", done + 1, sorted.length);
    return view.skills
      .toSorted(compareText)
      .map((skill) => view.judge(skill, judging).standing)
      .filter(({ answers }) => answers > 0)
      .map((standing) => ({ student, ...standing, status: statusOf(standing) }));
  });
  if (
    cells.length === 0 &&
    sorted.some(([, state]) => state.kind === "learner" && state.family === "irt" && state.answers > 0)
  )
    throw new CausalError(
      "missing-value",
      "The answers name no skill. Give each row one, or use scoreIrt for abilities alone.",
    );
  const asOfLastAnswers =
    "Each skill is shown as it was at its last answer. Give the present as time to see what is due for review.";
  const neverDue =
    "The model has no forgetting by elapsed time, so time changes nothing and no skill is due.";
  return {
    kind: "skillTable",
    students: sorted.map(([student]) => student),
    skills: countStatuses(cells, sorted.length),
    cells,
    notes: [
      ...notes,
      ...noteIf(engine.forgets && judging.time === null, "not-recorded", asOfLastAnswers),
      ...noteIf(!engine.forgets && options.time !== undefined, "not-recorded", neverDue),
    ],
  };
}
