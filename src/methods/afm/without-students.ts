// A learner model that can be shared, because it says nothing of any one student.

import { CausalError } from "../../core/error.ts";
import { isRecord } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { mayShow } from "../../view/privacy.ts";

const KINDS = [
  ...["afm", "rasch", "bkt", "contextualBkt", "logisticTracing", "irt"],
  ...["lfa", "skillComparison", "itemClustering", "mapComparison"],
];
/** These are about students alone, and in early models name them in their messages. */
const NOTES_ON_STUDENTS = ["reference-student", "students-separated"];

/** The copy of one model, without the terms that it has for each student. */
function dropStudents(model: Record<string, unknown>): Record<string, unknown> {
  const { kind, version, students, studentShifts, parameters } = model;
  if (kind === "mapComparison") return { ...model, proficiency: [] };
  if (kind === "itemClustering") return { ...model, students: [] };
  if (isRecord(studentShifts)) {
    const left = typeof parameters === "number" && {
      parameters: parameters - Object.keys(studentShifts).length,
    };
    return { ...model, ...left, studentShifts: {} };
  }
  if (!Array.isArray(students) || version !== 1) return model;
  const removed = { ...model, students: [], removedStudents: students.length };
  if (kind === "afm") return { ...removed, kind: "afm", version: 2 };
  return kind === "rasch" ? { ...removed, kind: "rasch", version: 2 } : model;
}

function strip(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(strip);
  if (!isRecord(value)) return value;
  const { notes, curve } = value;
  const copy = Object.fromEntries(Object.entries(value).map(([key, part]) => [key, strip(part)]));
  if (Array.isArray(curve)) copy.curve = curve.filter(({ answers }) => mayShow(answers));
  if (Array.isArray(notes)) {
    const kept = notes.filter(({ code }) => !NOTES_ON_STUDENTS.includes(code));
    copy.notes = kept.map(({ code, message }) => ({ code, message }));
  }
  return dropStudents(copy);
}

/** A BKT model whose levels or features are the students would not be the same model without them. */
function refuseStudentLevels({ columns }: Record<string, unknown>): void {
  if (!isRecord(columns)) return;
  const ids = [columns.student ?? "student"].flat();
  const option = ["guessSlipBy", "learnBy", "features"].find((key) =>
    ids.every((id) => [columns[key]].flat().includes(id)),
  );
  if (option)
    throw new CausalError(
      "unsupported",
      `The model's ${option} is the student column, so it cannot go without its students. Fit it without that.`,
    );
}

/**
 * A copy of a learner model with no student's id or ability, and no point of a learning curve that rests on fewer
 * than five. It predicts as before, but takes every student as new. It also takes the results of `lfa`,
 * `compareSkillModels`, `clusterItems` and `compareWithMap`.
 *
 * @remarks
 * Ids are held by the results of `fitAfm`, `fitRasch`, those four searches, and BKT with a prior per student. The
 * copy keeps the estimates of every skill and item, however few students met it. Summaries and reports leave out
 * those with fewer than 5, unless a report is given `individuals: true`.
 *
 * @throws CausalError `invalid-model` for anything else.
 * @example
 * ```ts
 * const text = JSON.stringify(withoutStudents(fitAfm(log)));
 * ```
 */
export function withoutStudents<Model extends { readonly kind: string }>(model: Model): Model {
  const kind = isRecord(model) ? model.kind : undefined;
  if (typeof kind === "string" && KINDS.includes(kind)) {
    refuseStudentLevels(model);
    return strip(model) as Model;
  }
  const got = typeof kind === "string" ? `a result of kind ${quote(kind)}` : quote(model);
  throw new CausalError(
    "invalid-model",
    `withoutStudents takes a learner model, as from fitAfm or fitBkt, got ${got}.`,
  );
}
