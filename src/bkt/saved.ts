import { checkDistinct } from "../core/names.ts";
import {
  aNumber,
  aProbability,
  arrayOf,
  aText,
  checkSaved,
  keyedBy,
  objectWith,
  optional,
  refuseDamaged,
  type Shape,
  shapeOf,
} from "../core/saved.ts";
import { aCoding, codedNames } from "../regression/coding.ts";
import type { AnyBktModel, ContextualBktModel } from "./contextual-types.ts";
import { nameTerms } from "./history.ts";

/** Numbers, without a path built for each, since live updates check them at every call. */
export function numbers(length?: number): Shape {
  return shapeOf(
    `an array of ${length ?? "some"} numbers`,
    (value) =>
      Array.isArray(value) && (length ?? value.length) === value.length && value.every(Number.isFinite),
  );
}

export const aCount: Shape = (value, path) => {
  if (!Number.isInteger(value) || Number(value) < 0) refuseDamaged(`${path} should be a count`);
};

export const aRegression = (terms: number): Shape =>
  objectWith({ intercept: aNumber, slopes: numbers(terms) });

/** What tracing reads of a skill, apart from its levels. */
export function checkSkill(model: AnyBktModel, skill: unknown, path: string): void {
  const rates = {
    prior: aProbability,
    learn: aProbability,
    guess: aProbability,
    slip: aProbability,
    forget: aProbability,
  };
  objectWith(rates)(skill, path);
  if (model.kind === "bkt") return;
  objectWith({ answers: aCount, rightAnswers: aCount, time: objectWith({ mean: aNumber, sd: aNumber }) })(
    skill,
    path,
  );
}

const aModelCore: Shape = (value, path) =>
  objectWith({ skills: shapeOf("an array", Array.isArray), columns: objectWith({}) })(value, path);

const aContext: Shape = (value, path) => {
  aModelCore(value, path);
  objectWith({ codings: arrayOf(aCoding) })(value, path);
  const features = (value as ContextualBktModel).codings.flatMap(codedNames);
  const { terms, actionTerms } = nameTerms(features);
  const namesOf = ({ length }: string[]) =>
    shapeOf(`${length} names`, (names) => Array.isArray(names) && names.length === length);
  const aPositive = shapeOf("a positive number", (size) => Number.isFinite(size) && Number(size) > 0);
  const [past, own] = [aRegression(terms.length), aRegression(actionTerms.length)];
  objectWith({
    featureMeans: numbers(features.length),
    timeOffset: aPositive,
    limits: objectWith({ guess: aProbability, slip: aProbability, sum: aPositive }),
    terms: namesOf(terms),
    actionTerms: namesOf(actionTerms),
    guess: past,
    slip: past,
    ifRight: own,
    ifWrong: own,
  })(value, path);
};

/** Checks all but the skills, at a cost that does not grow with the model. */
export function checkModelFrame(model: AnyBktModel): void {
  checkSaved(
    model,
    { kind: "bkt", version: 1, madeBy: "fitBkt", shape: aModelCore },
    { kind: "contextualBkt", version: 1, madeBy: "fitContextualBkt", shape: aContext },
  );
}

export function checkModel(model: AnyBktModel): void {
  checkModelFrame(model);
  const aSkill: Shape = (skill, path) => {
    checkSkill(model, skill, path);
    objectWith({
      skill: aText,
      answers: aCount,
      students: aCount,
      parameters: aCount,
      logLikelihood: aNumber,
      se: keyedBy(optional(aNumber)),
      flags: arrayOf(aText),
      levels: optional(keyedBy(keyedBy(aProbability))),
    })(skill, path);
  };
  objectWith({
    skills: arrayOf(aSkill),
    studentShifts: optional(keyedBy(aNumber)),
    notes: arrayOf(objectWith({ code: aText, message: aText })),
  })(model, "model");
  checkDistinct(
    model.skills.map(({ skill }) => skill),
    "the model's skills",
  );
}
