// What a saved model gives: predictions for a log, and a table of abilities.

import { CausalError } from "../../core/error.ts";
import {
  aCount,
  aNumber,
  andThen,
  anObject,
  aProbability,
  arrayOf,
  aText,
  aTotal,
  checkSaved,
  type Fields,
  objectWith,
  orNothing,
  orNull,
  parseOptions,
  type SavedForm,
  type Schema,
  satisfying,
} from "../../core/schema.ts";
import { studentOfAnswers, withAnswerColumns } from "../../data/responses/per-answer.ts";
import { readResponses, requiredColumn } from "../../data/responses/read.ts";
import { type TutorLogOptions, tutorLogFields } from "../../data/responses/types.ts";
import { makeTable, numberColumn, withColumns } from "../../data/table/build.ts";
import { hasColumn, rowCount } from "../../data/table/read.ts";
import type { AnswerTable, Data, Table } from "../../data/table/types.ts";
import { logit, sigmoid } from "../../numeric/distributions/logit.ts";
import { quantile } from "../../numeric/summary.ts";
import { countColumns, predictChances, TYPICAL_CEILING } from "./design.ts";
import type { Rasch } from "./rasch.ts";
import { aSavedReading, mergeReading, readSkillResponses, type SkillLog, toSkillLog } from "./read.ts";
import { assignSkills } from "./skill-model.ts";
import type { Afm, SkillLogOptions } from "./types.ts";

/** `parts`, and the students, whose answers must add up: one who was lost would pass for a new student. */
function withAbilities(parts: Fields): Schema {
  const students = arrayOf(
    objectWith({ student: aText(), ability: aNumber(), se: orNull(aNumber()), answers: aNumber() }),
  );
  return andThen<Afm | Rasch>(objectWith({ students, ...parts }), (model) =>
    model.version === 1
      ? objectWith({ rows: aTotal(countAnswers(model.students), "the answers of its students") })
      : objectWith({
          students: satisfying("empty in format version 2", () => model.students.length === 0),
          rows: aCount(),
          removedStudents: aCount(),
        }),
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
  return { kind: "afm", version: 2, madeBy: "fitAfm", schema };
}

function raschForm(): SavedForm {
  const items = arrayOf(
    objectWith({ item: aText(), difficulty: aNumber(), se: orNull(aNumber()), answers: aNumber() }),
  );
  const schema = () =>
    andThen<Rasch>(
      withAbilities({ items, newStudentAbility: orNothing(aNumber()), reading: orNothing(anObject()) }),
      (model) => objectWith({ rows: aTotal(countAnswers(model.items), "the answers on its items") }),
    );
  return { kind: "rasch", version: 2, madeBy: "fitRasch", schema };
}

/** The median of the estimates that are finite, failing which of all. */
function pool<T>(
  parts: readonly T[],
  estimateOf: (part: T) => number | null,
  errorOf: (part: T) => number | null,
) {
  const finite = parts.filter((part) => errorOf(part) !== null);
  const values = (finite.length > 0 ? finite : parts).map((part) => estimateOf(part) ?? 0);
  return values.length > 0 ? quantile(values, 0.5) : 0;
}

/** The estimates for each skill of a log. One added since the fit is taken as typical. */
function findEstimates({ skills }: Afm, names: readonly string[]) {
  const fitted = new Map(skills.map((skill) => [skill.skill, skill]));
  const pooled = {
    intercept: pool(
      skills,
      ({ intercept }) => intercept,
      ({ interceptSe }) => interceptSe,
    ),
    slope: pool(
      skills,
      ({ slope }) => slope,
      ({ slopeSe }) => slopeSe,
    ),
    slip: pool(
      skills,
      ({ slip }) => slip,
      ({ interceptSe }) => interceptSe,
    ),
  };
  return names.map((name) => fitted.get(name) ?? pooled);
}

function predictSkillLog(model: Afm, { answers, skillNames, practices }: SkillLog): Float64Array {
  const skills = findEstimates(model, skillNames);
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
 * Predicts every answer of a log from an additive factors model: its rows in order, with `pCorrect`; it is
 * missing for retries and for rows with no skill. Opportunities are counted within this log. A new student gets
 * `model.newStudentAbility`, and a new skill the median curve. A step that the model's `skillModel` does not list
 * keeps the log's skill, or else counts as new.
 *
 * @param options - Column names, where they differ from those of the fit.
 * @example
 * ```ts
 * column(predictAfm(fitAfm(log), log), "pCorrect");
 * ```
 */
export function predictAfm<Log extends Data>(
  model: Afm,
  log: Log,
  options: SkillLogOptions = {},
): AnswerTable<Log, "pCorrect"> {
  checkSaved(model, afmForm());
  const reading = mergeReading("predictAfm", model.reading, options);
  const [answered, how] = withSomeAnswers(log, reading);
  const { skillModel } = how;
  const responses =
    skillModel !== undefined && options.skillModel === undefined
      ? readResponses(answered, how, { skills: assignSkills(answered, skillModel, how, true) })
      : readSkillResponses(answered, how);
  return withAnswerColumns(log, responses, { pCorrect: predictSkillLog(model, toSkillLog(responses)) });
}

/**
 * Predicts every answer of a log from a Rasch model: its rows in order, with `pCorrect`; it is missing for
 * retries. A new student gets `model.newStudentAbility`, and a new item the median difficulty.
 *
 * @param options - Column names, where they differ from those of the fit.
 * @example
 * ```ts
 * predictRasch(fitRasch(log), [{ student: "new", item: "q1" }]);
 * ```
 */
export function predictRasch<Log extends Data>(
  model: Rasch,
  log: Log,
  options: Omit<TutorLogOptions, "skill"> = {},
): AnswerTable<Log, "pCorrect"> {
  checkSaved(model, raschForm());
  const { skill: _skill, ...fields } = tutorLogFields();
  parseOptions("predictRasch", options, fields);
  const reading = mergeReading("predictRasch", model.reading ?? {}, options);
  const responses = readResponses(...withSomeAnswers(log, reading), { skills: false, items: true });
  const typicalItem = pool(
    model.items,
    ({ difficulty }) => difficulty,
    ({ se }) => se,
  );
  const typicalStudent =
    model.newStudentAbility ??
    pool(
      model.students,
      ({ ability }) => ability,
      ({ se }) => se,
    );
  const difficultyOf = new Map(model.items.map(({ item, difficulty }) => [item, difficulty]));
  const abilityOf = new Map(model.students.map(({ student, ability }) => [student, ability]));
  const difficulties = responses.items.map((item) => difficultyOf.get(item) ?? typicalItem);
  const abilities = responses.students.map((student) => abilityOf.get(student) ?? typicalStudent);
  const pCorrect = Float64Array.from(studentOfAnswers(responses), (student, answer) =>
    sigmoid(abilities[student] - difficulties[responses.item[answer]]),
  );
  return withAnswerColumns(log, responses, { pCorrect });
}

/**
 * Lists the students' fitted abilities, a row each, with `student` and `ability`: a roster for `analyze` or
 * `constructVariables`. An ability with no finite estimate is missing.
 *
 * @example
 * ```ts
 * joinTables(students, studentAbilities(fitAfm(log)), { on: "student" });
 * ```
 */
export function studentAbilities(model: Afm | Rasch): Table<{ student: string; ability: number | null }> {
  checkSaved(model, afmForm(), raschForm());
  if (model.version === 2)
    throw new CausalError(
      "invalid-model",
      "This model was saved without its students. Use the model as fitted.",
    );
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
