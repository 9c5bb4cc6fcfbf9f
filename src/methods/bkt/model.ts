// Models that come from no fit: checked on their way back in, given by hand, or merged.

import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import {
  aCount,
  aNumber,
  andThen,
  anObject,
  aProbability,
  arrayOf,
  aText,
  checkSaved,
  checkSavedPart,
  dependingOn,
  type Fields,
  isRecord,
  keyedBy,
  objectWith,
  once,
  oneOf,
  optional,
  optionsWith,
  orNothing,
  parseOptions,
  refuseDamaged,
  type Schema,
  satisfying,
} from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { aCoding, termsOfCodings } from "../../model/frame.ts";
import { nameTerms } from "./contextual/history.ts";
import { assembleModel, isFlagNote } from "./flags.ts";
import { forEveryParam } from "./options.ts";
import type { AnyBktModel, BktDecay, BktModel, BktParams, BktSkill, ContextualBktModel } from "./types.ts";

export function someNumbers(length: number): Schema {
  const holds = (value: unknown) =>
    Array.isArray(value) && value.length === length && value.every(Number.isFinite);
  return satisfying(`an array of ${length} numbers`, holds);
}

/** Quicker than `keyedBy`, which builds a schema for each record: live tracing checks these at every call. */
export function aRecordOf(noun: string, holds: (value: unknown) => boolean): Schema {
  return satisfying(`an object of ${noun}`, (value) => isRecord(value) && Object.values(value).every(holds));
}

const isProbability = (value: unknown) => typeof value === "number" && value >= 0 && value <= 1;

export const aRegression = (terms: number) =>
  objectWith({ intercept: aNumber(), slopes: someNumbers(terms) });

/** A contextual model's own parts, for one with this many coded features. */
function aContext(features: number): Schema {
  const { terms, actionTerms } = nameTerms(Array(features).fill(""));
  const namesOf = ({ length }: string[]) =>
    satisfying(`${length} names`, (names) => Array.isArray(names) && names.length === length);
  return objectWith({
    featureMeans: someNumbers(features),
    timeOffset: aNumber({ above: 0 }),
    limits: objectWith({ guess: aProbability(), slip: aProbability(), sum: aNumber({ above: 0 }) }),
    terms: namesOf(terms),
    actionTerms: namesOf(actionTerms),
    guess: aRegression(terms.length),
    slip: aRegression(terms.length),
    ifRight: aRegression(actionTerms.length),
    ifWrong: aRegression(actionTerms.length),
  });
}

/** A model's schemas: of what tracing reads of one skill, apart from its levels, and of all skills and notes. */
function skillSchemas(traced: Fields) {
  const whole = objectWith({
    skill: aText(),
    answers: aCount(),
    students: aCount(),
    parameters: aCount(),
    logLikelihood: aNumber(),
    se: aRecordOf("numbers or nulls", (se) => se === null || Number.isFinite(se)),
    flags: arrayOf(aText()),
    levels: orNothing(keyedBy(aRecordOf("probabilities", isProbability))),
    ...traced,
  });
  const notes = arrayOf(objectWith({ code: aText(), message: aText() }));
  return {
    one: objectWith(traced),
    all: objectWith({
      skills: arrayOf(whole),
      studentShifts: orNothing(aRecordOf("numbers", Number.isFinite)),
      notes,
    }),
  };
}

const decayFields = () => ({
  times: oneOf("dates", "numbers"),
  grace: aNumber({ atLeast: 0 }),
  scale: aNumber({ above: 0 }),
  longest: aNumber({ above: 0 }),
  forgetting: aNumber({ atLeast: 0 }),
  warmth: aNumber({ atLeast: 0, atMost: 10 }),
  rust: aNumber({ atLeast: 0 }),
});

const schemas = /* @__PURE__ */ once(() => {
  const rates = forEveryParam(aProbability());
  const time = objectWith({ mean: aNumber(), sd: aNumber() });
  const frame = { skills: satisfying("an array", Array.isArray), columns: anObject() };
  const standard = objectWith(frame);
  const contexts: Schema[] = [];
  const contextual = andThen<ContextualBktModel>(
    objectWith({ ...frame, codings: arrayOf(aCoding()) }),
    ({ codings }) => {
      const features = termsOfCodings(codings).length;
      contexts[features] ??= aContext(features);
      return contexts[features];
    },
  );
  const decaying = objectWith({ decay: objectWith(decayFields()) });
  const withDecay = (schema: Schema) => {
    const both = andThen(decaying, () => schema);
    const either = dependingOn((model) => {
      const { version, decay } = model as AnyBktModel;
      return version === 1 && decay === undefined ? schema : both;
    });
    return () => either;
  };
  return {
    forms: [
      { kind: "bkt", version: 2, madeBy: "fitBkt", schema: withDecay(standard) },
      { kind: "contextualBkt", version: 2, madeBy: "fitContextualBkt", schema: withDecay(contextual) },
    ],
    bkt: skillSchemas(rates),
    contextualBkt: skillSchemas({ ...rates, answers: aCount(), rightAnswers: aCount(), time }),
  };
});

/** Checks all but the skills, at a cost that does not grow with the model. */
export function checkModelFrame(model: AnyBktModel): void {
  checkSaved(model, ...schemas().forms);
}

export function checkSkill(model: AnyBktModel, index: number): void {
  checkSavedPart(`model.skills[${index}]`, model.skills[index], schemas()[model.kind].one);
}

export function checkModel(model: AnyBktModel): void {
  checkModelFrame(model);
  checkSavedPart("model", model, schemas()[model.kind].all);
  checkDistinct(skillNames(model.skills), "the model's skills");
  checkTotals(model);
}

/** A lost level or student would pass for a new one, so the parts must add up to the totals that the model states. */
function checkTotals(model: AnyBktModel): void {
  const { guessSlipBy, learnBy, priorBy } = model.columns;
  const columns: Record<string, unknown> = {
    prior: priorBy,
    learn: learnBy,
    guess: guessSlipBy,
    slip: guessSlipBy,
  };
  let parameters = 0;
  for (const skill of model.skills) {
    const levels = Object.entries(skill.levels ?? {});
    const most = levels.reduce(
      (sum, [, rates]) => sum + Object.keys(rates).length - 1,
      skill.forget > 0 ? 5 : 4,
    );
    if (skill.parameters > most || levels.some(([name]) => !columns[name]))
      refuseDamaged(`${quote(skill.skill)} lacks some of its levels, or their column`);
    parameters += skill.parameters;
  }
  if (model.kind === "bkt" && parameters + Object.keys(model.studentShifts ?? {}).length !== model.parameters)
    refuseDamaged("its skills and studentShifts do not add up to its parameters");
}

export const skillNames = (skills: readonly BktSkill[]) => skills.map(({ skill }) => skill);

function createSkill([skill, { prior, learn, guess, slip, forget = 0 }]: [string, BktParams]): BktSkill {
  return {
    skill,
    ...{ prior, learn, guess, slip, forget },
    ...{ students: 0, answers: 0, rightAnswers: 0, logLikelihood: 0, parameters: 0 },
    se: forEveryParam(null),
    flags: guess + slip >= 1 ? ["degenerate"] : [],
  };
}

/**
 * A model from given parameters, for a tutor that has no data yet or that fits elsewhere.
 *
 * @example
 * ```ts
 * createBkt({ skills: { fractions: { prior: 0.3, learn: 0.1, guess: 0.2, slip: 0.1 } } });
 * ```
 */
export function createBkt(options: {
  readonly skills: Readonly<Record<string, BktParams>>;
  readonly decay?: BktDecay;
}): BktModel {
  const rates = optionsWith({ ...forEveryParam(aProbability()), forget: optional(aProbability()) });
  const { skills, decay } = parseOptions("createBkt", options, {
    skills: keyedBy(rates),
    decay: optional(optionsWith(decayFields())),
  });
  return assembleModel(Object.entries(skills).map(createSkill), {}, [], { decay: decay && { ...decay } });
}

/**
 * Joins fits of different skills. Parts that `fitBkt` made from one log with the same options, apart from
 * `skills`, give exactly the model of a single call, in whatever order they come.
 *
 * @remarks
 * A decay rests on all skills, so with times every part fits them all, unless it is given `decay: false`. Contextual
 * models cannot be merged.
 *
 * @example
 * ```ts
 * const parts = ["area", "volume"].map((skill) => fitBkt(log, { skills: [skill] }));
 * const model = mergeBkt(parts);
 * ```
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
    if (JSON.stringify(part.decay) !== JSON.stringify(models[0].decay)) {
      throw new CausalError(
        "invalid-option",
        "The parts differ in their decay. Fit them all to one log, or pass { decay: false }.",
      );
    }
  }
  const skills = models.flatMap((part) => part.skills);
  checkDistinct(skillNames(skills), "the parts to merge");
  const notes = models.flatMap((part) => part.notes).filter((note) => !isFlagNote(note));
  return assembleModel(
    skills,
    models[0].columns,
    [...new Map(notes.map((note) => [note.message, note])).values()],
    models[0],
  );
}
