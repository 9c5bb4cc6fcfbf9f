import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import { checkChoice, checkOptions } from "../../core/options.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import type { Responses } from "../../data/responses/types.ts";
import { makeTable, numberColumn, takeCells, withColumns } from "../../data/table/build.ts";
import { keepComplete } from "../../data/table/missing.ts";
import { columnNames, readColumn, readLabels } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { mean } from "../../numeric/summary.ts";
import { BEHAVIOR_KEYS, type BktBehaviorOptions, judgeAnswers } from "./contextual/behavior.ts";
import { type BktDetector, detectAnswers } from "./contextual/detector.ts";
import type { AnyBktModel } from "./contextual/types.ts";
import { readMastery } from "./mastery.ts";
import { type ActionLog, walk } from "./walk.ts";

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

/** Over the skills that each student practiced: their number, the mean final P(known), and how many are mastered. */
function finalKnowledge(model: AnyBktModel, actions: ActionLog, unknown: "error" | "skip", mastery: number) {
  const finals = actions.responses.students.map(() => new Map<string, number>());
  walk(model, actions, unknown, ({ student, skill, step }) =>
    finals[student].set(skill.skill, step.knownAfter),
  );
  const known = finals.map((final) => [...final.values()]);
  return {
    skillsPracticed: known.map((values) => values.length),
    skillsMastered: known.map((values) => values.filter((value) => value >= mastery).length),
    meanKnown: known.map((values) => (values.length > 0 ? mean(values) : Number.NaN)),
  };
}

const COUNT_COLUMNS = ["answers", "skillsPracticed", "skillsMastered"];

/** The position in `ids` of each roster row's student, or -1. */
function matchRoster(roster: Data, name: string, ids: readonly string[], allowsStrangers: boolean): number[] {
  const { codes, levels } = readLabels(keepComplete(roster, [name], "error").table, name);
  const listed = Array.from(codes, (code) => levels[code]);
  checkDistinct(listed, "the roster");
  const onRoster = new Set(listed);
  const strangers = ids.filter((id) => !onRoster.has(id));
  if (strangers.length === ids.length || (strangers.length > 0 && !allowsStrangers)) {
    throw new CausalError(
      "unmatched-ids",
      `The roster's column ${quote(name)} lacks ${counted(strangers.length, "student")} of the log: ${quoteAll(strangers, 3)}. Spell ids the same way in both; to leave out a few, pass { unknownStudents: "skip" }.`,
    );
  }
  const positions = new Map(ids.map((id, position) => [id, position]));
  return listed.map((id) => positions.get(id) ?? -1);
}

function readDetectors(detectors: unknown = []): readonly BktDetector[] {
  if (Array.isArray(detectors)) return detectors;
  throw new CausalError(
    "invalid-option",
    `detectors must be an array of models from fitBktDetector, got ${quote(detectors)}.`,
  );
}

/**
 * One row per student, ready for `analyze`: `answers`, `shareCorrect`, `skillsPracticed`, `skillsMastered`, `meanKnown`,
 * `guessRate`, `slipRate`, and the share of answers with each flag of `explainBkt`, such as `rapidGuessRate`.
 * A student on the roster who has no answers gets counts of 0 and null for the rest.
 */
export function summarizeBktStudents(model: AnyBktModel, log: Data, options: BktStudentsOptions = {}): Table {
  checkOptions("summarizeBktStudents", options, [...BEHAVIOR_KEYS, "roster", "unknownStudents", "detectors"]);
  const strangers = checkChoice("unknownStudents", options.unknownStudents ?? "error", ["error", "skip"]);
  const { actions, unknown, columns, luck, flags } = judgeAnswers(model, log, options);
  const { responses } = actions;
  const { students, studentStart, rows } = responses;
  const rates = Object.entries({ guess: luck.pGuess, slip: luck.pSlip, ...flags });
  const summaries = [
    ...Object.entries({
      answers: students.map((_, student) => studentStart[student + 1] - studentStart[student]),
      shareCorrect: meanByStudent(responses, responses.correct),
      ...finalKnowledge(model, actions, unknown, readMastery(options.mastery)),
    }),
    ...rates.map(([name, values]) => [`${name}Rate`, meanByStudent(responses, values)] as const),
    ...readDetectors(options.detectors).map((detector) => {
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
    const ids = takeCells(
      readColumn(log, id),
      students.map((_, student) => rows[studentStart[student]]),
    );
    return makeTable([id, ...names], [ids, ...summaries.map(([, values]) => numberColumn(values))]);
  }
  checkDistinct(
    [...columnNames(roster), ...names],
    "the roster's columns and the summaries; rename the roster's",
  );
  const positions = matchRoster(roster, id, students, strangers === "skip");
  const joined = summaries.map(([name, values]) =>
    numberColumn(
      positions.map((student) => values[student] ?? (COUNT_COLUMNS.includes(name) ? 0 : Number.NaN)),
    ),
  );
  return withColumns(roster, names, joined);
}
