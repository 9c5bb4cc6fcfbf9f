// A learner model that can be shared, because it says nothing of any one student.

import { CausalError } from "../../core/error.ts";
import { isRecord } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { mayShow } from "../../view/privacy.ts";

/** Results that hold their students, or hold models that do. */
const HOLDERS = ["afm", "rasch", "lfa", "skillComparison", "itemClustering", "mapComparison"];
/** Models with no term for any student. Only their notes can name one. */
const OTHERS = ["bkt", "contextualBkt", "logisticTracing", "irt"];

function strip(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(strip);
  if (!isRecord(value)) return value;
  const { kind, students, notes, curve } = value;
  const copy = Object.fromEntries(Object.entries(value).map(([key, part]) => [key, strip(part)]));
  if (Array.isArray(curve)) copy.curve = curve.filter(({ answers }) => mayShow(answers));
  if (Array.isArray(notes)) copy.notes = notes.map(({ code, message }) => ({ code, message }));
  if (kind === "mapComparison") return { ...copy, proficiency: [] };
  if (kind === "itemClustering") return { ...copy, students: [] };
  if (!Array.isArray(students) || value.version !== 1) return copy;
  const removed = { students: [], removedStudents: students.length };
  if (kind === "afm") return { ...copy, ...removed, kind: "afm", version: 2 };
  return kind === "rasch" ? { ...copy, ...removed, kind: "rasch", version: 2 } : copy;
}

/**
 * A copy of a learner model with no student's id or ability, and no point of a learning curve that rests on fewer
 * than five. It predicts as before, but takes every student as new. It also takes the results of `lfa`,
 * `compareSkillModels`, `clusterItems` and `compareWithMap`.
 *
 * @throws CausalError `invalid-model` for anything else.
 * @example
 * const text = JSON.stringify(withoutStudents(fitAfm(log)));
 */
export function withoutStudents<Model extends { readonly kind: string }>(model: Model): Model {
  const kind = isRecord(model) ? model.kind : undefined;
  if (typeof kind === "string" && [...HOLDERS, ...OTHERS].includes(kind)) return strip(model) as Model;
  const got = typeof kind === "string" ? `a result of kind ${quote(kind)}` : quote(model);
  throw new CausalError(
    "invalid-model",
    `withoutStudents takes a learner model, as from fitAfm or fitBkt, got ${got}.`,
  );
}
