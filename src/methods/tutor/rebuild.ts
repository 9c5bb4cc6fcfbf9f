// Every student's state from a whole log, read as the model's batch predictions read it.

import type { Note } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import { copyOptions, parseOptions } from "../../core/schema.ts";
import { splitSkills } from "../../data/responses/cells.ts";
import { readResponses } from "../../data/responses/read.ts";
import { type Responses, type TutorLogOptions, tutorLogFields } from "../../data/responses/types.ts";
import { hasColumn, readLabels, rowCount } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { levelAt } from "../bkt/fitting/levels.ts";
import { notePooled, readForModel, walk } from "../bkt/predict.ts";
import type { BktState } from "../bkt/state.ts";
import type { BktTrack } from "../bkt/tracer.ts";
import type { AnyBktModel } from "../bkt/types.ts";
import { openBank } from "../irt/ability.ts";
import { readForBank } from "../irt/score.ts";
import type { IrtModel } from "../irt/types.ts";
import { stepAt } from "../tracing/design.ts";
import type { LogisticTracing } from "../tracing/model.ts";
import { noteTracingLog, readForTracing } from "../tracing/predict.ts";
import { rebuildIrtMemory } from "./engines/irt.ts";
import { rebuildTracingMemory, tabulateProofs } from "./engines/tracing.ts";
import { createState, engineOf, listLastItems } from "./state.ts";
import type { LearnerModel, LearnerState } from "./types.ts";

/** Column names, where they differ from those of the fit. */
export interface RebuildOptions extends TutorLogOptions, ProgressOptions {}

/** Is given a student's memory, with the input rows that made it, in their order. */
type Keep = (
  student: string,
  memory: LearnerState["memory"],
  rows: ArrayLike<number>,
  students: number,
) => void;

/** The cells of a column that the caller named, or else of the usual one if the log has it. */
function readCells(log: Data, named: string | undefined, usual: string): (row: number) => string | undefined {
  const labels = named !== undefined || hasColumn(log, usual) ? readLabels(log, named ?? usual) : undefined;
  return (row) => levelAt(labels, row);
}

const rowsOf = ({ rows, studentStart }: Responses, student: number) =>
  rows.subarray(studentStart[student], studentStart[student + 1]);

function replayBkt(model: AnyBktModel, log: Data, columns: TutorLogOptions, keep: Keep): Note[] {
  const { actions } = readForModel(model, log, columns);
  const { responses } = actions;
  const fitted = new Set(engineOf(model).skills);
  const tracks = new Map<string, BktTrack>();
  walk(
    model,
    actions,
    ({ track }) => tracks.set(track.skill, track),
    (student, habits) => {
      const rows = rowsOf(responses, student);
      const group = levelAt(actions.group, rows[rows.length - 1]);
      const memory: BktState = {
        kind: "bktState",
        version: 2,
        ...(group !== undefined && { group }),
        skills: Array.from(tracks.values(), (track) =>
          fitted.has(track.skill) ? track : { ...track, pooled: true },
        ),
        ...(model.kind === "contextualBkt" && { habits }),
      };
      tracks.clear();
      keep(responses.students[student], memory, rows, responses.students.length);
    },
  );
  return [...responses.notes, ...notePooled(model, actions)];
}

function replayTracing(model: LogisticTracing, log: Data, columns: TutorLogOptions, keep: Keep): Note[] {
  const responses = readForTracing("rebuildLearners", model, log, columns);
  const { students, studentStart, skills, items, correct } = responses;
  const proven = tabulateProofs(model);
  for (const [student, id] of students.entries()) {
    const answers = [];
    for (let answer = studentStart[student]; answer < studentStart[student + 1]; answer++) {
      const { skills: codes, item, time } = stepAt(responses, answer);
      const step = {
        skills: codes.map((code) => skills[code]),
        item: item === null ? null : items[item],
        time,
      };
      answers.push({ step, isRight: correct[answer] === 1 });
    }
    keep(id, rebuildTracingMemory(model, answers, proven), rowsOf(responses, student), students.length);
  }
  return [...responses.notes, ...noteTracingLog(model, responses)];
}

function replayIrt(
  model: IrtModel,
  log: Data,
  { skill, correct, ...columns }: TutorLogOptions,
  keep: Keep,
): Note[] {
  const bank = openBank(model);
  const { scores, resolved, notes } = readForBank(bank, log, { ...columns, score: correct });
  const { students, studentStart, rows, items, item, score } = scores;
  // A table with a row per student has no order among its answers, and no skill for each.
  const isLong = resolved.items === undefined;
  const skillAt = isLong ? readCells(log, skill, "skill") : () => undefined;
  const ranks = new Int32Array(isLong ? rowCount(log) : 0);
  if (isLong) {
    const needs = {
      skills: false,
      items: true,
      allowsCopies: true,
      answers: new Int8Array(ranks.length),
    } as const;
    const { rows: inOrder } = readResponses(log, { ...resolved, correct: resolved.item }, needs);
    for (const [rank, row] of inOrder.entries()) ranks[row] = rank;
  }
  for (const [student, id] of students.entries()) {
    const first = studentStart[student];
    const answers = Array.from({ length: studentStart[student + 1] - first }, (_, at) => first + at);
    if (isLong) answers.sort((a, b) => ranks[rows[a]] - ranks[rows[b]]);
    const memory = rebuildIrtMemory(bank, {
      items: answers.map((answer) => items[item[answer]]),
      scores: answers.map((answer) => score[answer]),
      itemSkills: answers.map((answer) => splitSkills(skillAt(rows[answer]) ?? "")),
    });
    keep(
      id,
      memory,
      answers.map((answer) => rows[answer]),
      students.length,
    );
  }
  return notes;
}

export const rebuildFields = () => ({ ...tutorLogFields(), ...progressFields() });

/** The caller parses the options. */
export function replayLog(model: LearnerModel, log: Data, options: RebuildOptions) {
  const { family, itemColumn } = engineOf(model);
  const columns = copyOptions<TutorLogOptions>(options, tutorLogFields());
  const itemAt = readCells(log, columns.item, itemColumn ?? "item");
  const states = new Map<string, LearnerState>();
  const keep: Keep = (student, memory, rows, students) => {
    const lastItems = listLastItems(rows, itemAt);
    states.set(student, createState(family, memory, rows.length, lastItems));
    reportProgress(options, "students", states.size, students);
  };
  const notes =
    model.kind === "irt"
      ? replayIrt(model, log, columns, keep)
      : model.kind === "logisticTracing"
        ? replayTracing(model, log, columns, keep)
        : replayBkt(model, log, columns, keep);
  return { states, notes };
}

/**
 * Each student's state at the end of a log, by id: what `updateLearner` would have made of their rows, in order.
 * Use it to bring in a past term, or to change to another family of models.
 *
 * @example
 * ```ts
 * const model = fitBkt(log);
 * const state = rebuildLearners(model, log).ada ?? startLearner(model);
 * ```
 */
export function rebuildLearners(
  model: LearnerModel,
  log: Data,
  options: RebuildOptions = {},
): Record<string, LearnerState> {
  return Object.fromEntries(
    replayLog(model, log, parseOptions("rebuildLearners", options, rebuildFields())).states,
  );
}
