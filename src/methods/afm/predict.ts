// What a saved model gives: predictions for a log, and a table of abilities.

import {
  aNumber,
  andThen,
  aProbability,
  arrayOf,
  aText,
  aTotal,
  checkSaved,
  type Fields,
  objectWith,
  orNull,
  type SavedForm,
  type Schema,
  satisfying,
} from "../../core/schema.ts";
import { withAnswerColumns } from "../../data/responses/per-answer.ts";
import { requiredColumn } from "../../data/responses/read.ts";
import { makeTable, numberColumn, withColumns } from "../../data/table/build.ts";
import { hasColumn, rowCount } from "../../data/table/read.ts";
import type { AnswerTable, Data, Table } from "../../data/table/types.ts";
import { logit } from "../../numeric/distributions/logit.ts";
import { countColumns, predictChances, TYPICAL_CEILING } from "./design.ts";
import type { Rasch } from "./rasch.ts";
import {
  aSavedReading,
  matchSkills,
  mergeReading,
  readSkillResponses,
  type SkillLog,
  toSkillLog,
} from "./read.ts";
import type { Afm, SkillLogOptions } from "./types.ts";

/** `parts`, and the students, whose answers must add up: one who was lost would pass for a new student. */
function withAbilities(parts: Fields): Schema {
  const students = arrayOf(
    objectWith({ student: aText(), ability: aNumber(), se: orNull(aNumber()), answers: aNumber() }),
  );
  return andThen<Afm | Rasch>(objectWith({ students, ...parts }), (model) =>
    objectWith({ rows: aTotal(countAnswers(model.students), "the answers of its students") }),
  );
}

const countAnswers = (parts: readonly { answers: number }[]) =>
  parts.reduce((sum, { answers }) => sum + answers, 0);

function afmForm(): SavedForm {
  const estimate = orNull(aNumber());
  const skill = {
    skill: aText(),
    intercept: estimate,
    slope: estimate,
    slip: aProbability(),
    answers: aNumber(),
  };
  const parts = {
    skills: arrayOf(objectWith(skill)),
    newStudentAbility: aNumber(),
    reading: aSavedReading(),
  };
  const schema = () =>
    andThen<Afm>(withAbilities(parts), ({ skills, rows }) =>
      objectWith({ skills: satisfying("the skills of all its answers", () => countAnswers(skills) >= rows) }),
    );
  return { kind: "afm", version: 1, madeBy: "fitAfm", schema };
}

function predictSkillLog(model: Afm, { answers, skillNames, practices }: SkillLog): Float64Array {
  const skills = matchSkills(model.skills, skillNames);
  const canSlip = skills.some(({ slip }) => slip > 0);
  const columns = countColumns(skills.length, canSlip);
  const coefficients = new Float64Array(columns + answers.studentNames.length);
  for (const [k, { intercept, slope, slip }] of skills.entries()) {
    coefficients.set([intercept ?? 0, slope ?? 0], 2 * k);
    if (canSlip) coefficients[2 * skills.length + k] = -logit(slip) - TYPICAL_CEILING;
  }
  const abilities = new Map(model.students.map(({ student, ability }) => [student, ability]));
  coefficients.set(
    answers.studentNames.map((name) => abilities.get(name) ?? model.newStudentAbility),
    columns,
  );
  return predictChances(answers, practices, coefficients, canSlip);
}

/** The model never looks at the answers, so a log of steps still to come may have none. */
function withSomeAnswers(log: Data, reading: SkillLogOptions): [Data, SkillLogOptions] {
  const correct = requiredColumn(reading, "correct");
  if (hasColumn(log, correct)) return [log, reading];
  const zeros = numberColumn(new Float64Array(rowCount(log)));
  return [withColumns(log, [correct], [zeros]), { ...reading, answerCodes: undefined }];
}

/**
 * The log's rows in order, with `pCorrect`; it is missing for retries and for rows with no skill.
 * Opportunities are counted within this log, and a new student gets `model.newStudentAbility`.
 *
 * @param options - Column names, where they differ from those of the fit.
 * @throws CausalError `unknown-name` for a skill that the model has not seen.
 */
export function predictAfm<Log extends Data>(
  model: Afm,
  log: Log,
  options: SkillLogOptions = {},
): AnswerTable<Log, "pCorrect"> {
  checkSaved(model, afmForm());
  const reading = mergeReading("predictAfm", model.reading, options);
  const responses = readSkillResponses(...withSomeAnswers(log, reading));
  return withAnswerColumns(log, responses, { pCorrect: predictSkillLog(model, toSkillLog(responses)) });
}

/**
 * One row per student, with `student` and `ability`: a roster for `analyze` or `constructVariables`.
 * An ability with no finite estimate is missing.
 */
export function studentAbilities(model: Afm | Rasch): Table<{ student: string; ability: number | null }> {
  const schema = () => withAbilities({});
  checkSaved(model, afmForm(), { kind: "rasch", version: 1, madeBy: "fitRasch", schema });
  const { students } = model;
  const codes = Int32Array.from(students.keys());
  return makeTable(
    ["student", "ability"],
    [
      { type: "text", codes, levels: students.map(({ student }) => student) },
      numberColumn(students.map(({ ability, se }) => (se === null ? Number.NaN : ability))),
    ],
  );
}
