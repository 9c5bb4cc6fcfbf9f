import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import { checkNumber, checkOptions, checkRecord } from "../../core/options.ts";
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
} from "../../core/saved.ts";
import { checkSavedPart } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { aCoding, termsOfCodings } from "../../model/frame.ts";
import { termLabel } from "../../model/terms.ts";
import { nameTerms } from "./contextual/history.ts";
import { byParam } from "./fit.ts";
import { FORGET, PARAM_NAMES } from "./fitting/sequences.ts";
import { assembleModel, isFlagNote } from "./flags.ts";
import { checkParams } from "./options.ts";
import type { AnyBktModel, BktModel, BktParams, BktSkill, ContextualBktModel } from "./types.ts";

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
  objectWith({ codings: arrayOf((value, path) => checkSavedPart(path, value, aCoding())) })(value, path);
  const features = termsOfCodings((value as ContextualBktModel).codings).map(termLabel);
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

function createSkill([skill, params]: [string, BktParams]): BktSkill {
  const where = `skills[${quote(skill)}]`;
  checkParams(where, params);
  const rates = byParam(
    PARAM_NAMES.map((name, i) =>
      checkNumber(`${where}.${name}`, i === FORGET ? (params.forget ?? 0) : params[name]),
    ),
  );
  return {
    skill,
    ...rates,
    students: 0,
    answers: 0,
    rightAnswers: 0,
    logLikelihood: 0,
    parameters: 0,
    se: byParam(PARAM_NAMES.map(() => null)),
    flags: rates.guess + rates.slip >= 1 ? ["degenerate"] : [],
  };
}

/**
 * A model from given parameters, for a tutor that has no data yet or that fits elsewhere.
 *
 * @example
 * createBkt({ skills: { fractions: { prior: 0.3, learn: 0.1, guess: 0.2, slip: 0.1 } } });
 */
export function createBkt(options: { readonly skills: Readonly<Record<string, BktParams>> }): BktModel {
  checkOptions("createBkt", options, ["skills"]);
  return assembleModel(Object.entries(checkRecord("skills", options.skills)).map(createSkill), {}, []);
}

/**
 * Joins fits of different skills. Parts that `fitBkt` made from one log with the same options, apart from
 * `skills`, give exactly the model of a single call, in whatever order they come.
 */
export function mergeBkt(parts: readonly BktModel[]): BktModel {
  if (!Array.isArray(parts) || parts.length === 0) {
    throw new CausalError(
      "invalid-option",
      `mergeBkt takes an array of at least one model, got ${quote(parts)}.`,
    );
  }
  const models: readonly BktModel[] = parts;
  for (const part of models) {
    checkModel(part);
    if (part.kind !== "bkt" || part.studentShifts) {
      throw new CausalError(
        "unsupported",
        "Contextual models and priors per student join all skills, so they cannot be merged. Fit them whole.",
      );
    }
    if (JSON.stringify(part.columns) !== JSON.stringify(models[0].columns)) {
      throw new CausalError(
        "invalid-option",
        "The parts read different columns. Fit them all with the same options.",
      );
    }
  }
  const skills = models.flatMap((part) => part.skills);
  checkDistinct(
    skills.map(({ skill }) => skill),
    "the parts to merge",
  );
  const notes = models.flatMap((part) => part.notes).filter((note) => !isFlagNote(note));
  return assembleModel(skills, models[0].columns, [
    ...new Map(notes.map((note) => [note.message, note])).values(),
  ]);
}
