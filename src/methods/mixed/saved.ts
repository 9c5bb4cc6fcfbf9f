// A mixed model on its way back in.

import {
  aCount,
  aNameList,
  aNumber,
  andThen,
  arrayOf,
  aText,
  checkSaved,
  checkSavedPart,
  objectWith,
  oneOf,
  orNull,
  type Schema,
} from "../../core/schema.ts";
import { aTerm } from "../../model/terms.ts";
import { anEquation } from "../regression/predict.ts";
import type { GroupEquation, MixedGroup, MixedModel } from "./types.ts";

/** Nested lists of numbers, with these lengths from the outside in. */
const numbers = (...lengths: number[]) =>
  lengths.reduceRight<Schema>((inner, length) => arrayOf(inner, length), aNumber());

function aMixedModel() {
  const group = andThen<MixedGroup>(
    objectWith({ group: aText(), levels: aNameList() }),
    ({ levels: { length } }) =>
      objectWith({
        rows: numbers(length),
        students: orNull(numbers(length)),
        effects: arrayOf(objectWith({ term: aText(), estimates: numbers(length), se: numbers(length) })),
      }),
  );
  return objectWith({
    formula: aText(),
    outcome: aText(),
    family: oneOf("gaussian", "binomial", "poisson"),
    method: oneOf("reml", "ml"),
    coefficients: arrayOf(objectWith({ term: aText(), df: orNull(aNumber({ above: 0 })) })),
    random: arrayOf(objectWith({ group: aText(), terms: aNameList() })),
    groups: arrayOf(group),
    residualVariance: orNull(aNumber({ atLeast: 0 })),
    rows: aCount(1),
    logLikelihood: aNumber(),
    parameters: aCount(1),
    aic: aNumber(),
    bic: aNumber(),
    moments: numbers(2),
    equation: anEquation(),
  });
}

function aGroupEquation({ groups, equation }: MixedModel, { levels, effects }: MixedGroup): Schema {
  const link = andThen<GroupEquation["within"][number]>(
    objectWith({ group: aCount(0, groups.length - 1), levels: orNull(numbers(levels.length)) }),
    ({ group }) =>
      objectWith({ covariances: numbers(effects.length, groups[group].effects.length, levels.length) }),
  );
  return objectWith({
    columns: aNameList(),
    terms: arrayOf(orNull(aTerm()), effects.length),
    covariance: numbers(effects.length, effects.length),
    shifts: numbers(effects.length, equation.terms.length + 1, levels.length),
    within: arrayOf(link),
  });
}

export function checkMixed(model: MixedModel): void {
  checkSaved(model, { kind: "mixed", version: 1, madeBy: "fitMixed", schema: aMixedModel });
  checkSavedPart(
    "model.equation.groups",
    model.equation.groups,
    arrayOf(objectWith({}), model.groups.length),
  );
  for (const [g, group] of model.groups.entries())
    checkSavedPart(`model.equation.groups[${g}]`, model.equation.groups[g], aGroupEquation(model, group));
}
