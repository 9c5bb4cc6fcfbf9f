import {
  aNumber,
  aProbability,
  arrayOf,
  aText,
  checkSaved,
  objectWith,
  oneOf,
  type SavedForm,
} from "../core/saved.ts";
import { predictRows } from "../numeric/sparse-rows.ts";
import { withAnswerColumns } from "../responses/answer-columns.ts";
import type { Data, Table } from "../table/types.ts";
import { readSkillResponses } from "./read.ts";
import { matchSkills, mergeReading, readingShape } from "./saved.ts";
import type { LogisticTracing } from "./tracing.ts";
import { sharedTerms, tracingDesign } from "./tracing-design.ts";
import { expectAnswers } from "./tracing-rates.ts";
import type { SkillLogOptions } from "./types.ts";

function tracingForm(): SavedForm {
  const shape = objectWith({
    preset: oneOf("pfa", "best"),
    skills: arrayOf(
      objectWith({
        skill: aText,
        intercept: aNumber,
        success: aNumber,
        failure: aNumber,
        shareRight: aProbability,
      }),
    ),
    items: arrayOf(objectWith({ item: aText, intercept: aNumber, shareRight: aProbability })),
    reading: readingShape(),
  });
  return { kind: "logisticTracing", version: 1, madeBy: "fitLogisticTracing", shape };
}

function checkModel(model: LogisticTracing): void {
  checkSaved(model, tracingForm());
  const terms = sharedTerms(model.preset);
  arrayOf(objectWith({ weight: aNumber }), terms.length)(model.terms, "model.terms");
  for (const [t, term] of terms.entries()) oneOf(term)(model.terms[t].term, `model.terms[${t}].term`);
}

/**
 * The log's rows in order, with `pCorrect` from each student's earlier rows only. It is missing for retries
 * and for rows with no skill. A new item is taken as typical of its skills.
 *
 * @param options - Column names, where they differ from those of the fit.
 * @throws CausalError `unknown-name` for a skill that the model has not seen.
 */
export function predictLogisticTracing(
  model: LogisticTracing,
  log: Data,
  options: SkillLogOptions = {},
): Table {
  checkModel(model);
  const reading = mergeReading("predictLogisticTracing", model.reading, options);
  const responses = readSkillResponses(log, reading, { items: model.items.length > 0 });
  const skills = matchSkills(model.skills, responses.skills);
  const fittedItems = new Map(model.items.map((entry) => [entry.item, entry]));
  const items = responses.items.map((item) => fittedItems.get(item));
  const expected = expectAnswers(
    responses,
    Float64Array.from(skills, ({ shareRight }) => shareRight),
    Float64Array.from(items, (item) => item?.shareRight ?? Number.NaN),
  );
  const coefficients = Float64Array.from([
    ...skills.flatMap(({ intercept, success, failure }) => [intercept, success, failure]),
    ...model.terms.map(({ weight }) => weight),
    ...items.map((item) => item?.intercept ?? 0),
  ]);
  const pCorrect = predictRows(tracingDesign(responses, model.preset, expected), coefficients);
  return withAnswerColumns(log, responses, { pCorrect });
}
