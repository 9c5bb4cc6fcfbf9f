// The options of knowledge tracing, and the bounds that they put on each parameter.

import { CausalError } from "../../core/error.ts";
import { lookUp } from "../../core/names.ts";
import { progressFields } from "../../core/progress.ts";
import {
  aCount,
  aFlag,
  aNameList,
  aNumber,
  aProbability,
  aText,
  keyedBy,
  optional,
  optionsWith,
  type Parsed,
} from "../../core/schema.ts";
import { seedField } from "../../core/seed.ts";
import { quote } from "../../core/wording.ts";
import { tutorLogFields } from "../../data/responses/types.ts";
import { clamp } from "../../numeric/summary.ts";
import type { BktColumns, BktOptions, BktParamName } from "./types.ts";

/** The order of the parameters in every vector. */
export const PARAM_NAMES = ["prior", "learn", "guess", "slip", "forget"] as const;
export const PRIOR = 0;
export const LEARN = 1;
export const GUESS = 2;
export const SLIP = 3;
export const FORGET = 4;

/** Estimates keep this far from 0 and from their upper bound, so that no answer is ever impossible. */
export const MARGIN = 1e-6;

/** A fixed 0 or 1 is computed with this close by. */
const FIXED_MARGIN = 1e-12;
const DEFAULT_LIMIT = 0.5;

export function byParam<T>(values: ArrayLike<T>): Record<BktParamName, T> {
  return { prior: values[0], learn: values[1], guess: values[2], slip: values[3], forget: values[4] };
}

export const forEveryParam = <T>(value: T) => byParam(PARAM_NAMES.map(() => value));

export const aThreshold = () => aNumber({ above: 0, below: 1 });
const aWeight = () => aNumber({ atLeast: 0, atMost: 1e9 });
export const levelFields = () => ({
  priorBy: optional(aText()),
  learnBy: optional(aText()),
  guessSlipBy: optional(aText()),
});
export const columnFields = () => ({ ...tutorLogFields(), ...levelFields() });
export const actionFields = () => ({
  duration: optional(aText()),
  hints: optional(aText()),
  features: optional(aNameList()),
});

export function fitFields() {
  const someRates = optionsWith(forEveryParam(optional(aProbability())));
  return {
    ...columnFields(),
    ...progressFields(),
    ...seedField(),
    // No defaults here: a contextual model limits each action's rates only if the caller set these.
    maxGuess: optional(aNumber({ above: 0, atMost: 1 })),
    maxSlip: optional(aNumber({ above: 0, atMost: 1 })),
    forget: optional(aFlag(), false),
    fixed: optional(someRates, {}),
    fixedBySkill: optional(keyedBy(someRates), {}),
    decay: optional(aFlag()),
    shrinkage: optional(aWeight(), 5),
    levelShrinkage: optional(aWeight(), 5),
    starts: optional(aCount(1, 10_000)),
  };
}

export type Settings = Parsed<BktOptions, ReturnType<typeof fitFields>>;

/** The columns whose levels have their own rates. */
export function levelColumns({ priorBy, learnBy, guessSlipBy, correct = "correct" }: BktColumns): string[] {
  return Object.entries({ priorBy, learnBy, guessSlipBy }).flatMap(([key, name]) => {
    if (name !== correct) return name ?? [];
    throw new CausalError(
      "invalid-option",
      `${key} is ${quote(name)}, so an answer would enter its own prediction. Use a column that is known beforehand.`,
    );
  });
}

export const wantsDecay = ({ decay, shrinkage }: BktOptions) => decay ?? shrinkage !== 0;

export function hasStudentPriors({ priorBy, student = "student" }: BktColumns): boolean {
  return priorBy === String(student);
}

export function allowsDegenerate({ maxGuess = DEFAULT_LIMIT, maxSlip = DEFAULT_LIMIT }: BktOptions): boolean {
  return maxGuess + maxSlip > 1;
}

/** A value for each fixed parameter, by position. Without forgetting, that rate is fixed at 0. */
export function fixedRates({ fixed, fixedBySkill, forget }: BktOptions, skill: string | null) {
  const own = skill === null ? undefined : lookUp(fixedBySkill, skill);
  return PARAM_NAMES.map(
    (name, i) => own?.[name] ?? fixed?.[name] ?? (i === FORGET && !forget ? 0 : undefined),
  );
}

/** Each parameter's range. Unless the caller has lifted the limits, a fixed rate narrows the range of its partner. */
export function findBounds(options: BktOptions, fixed: readonly (number | undefined)[]) {
  const limits = [1, 1, options.maxGuess ?? DEFAULT_LIMIT, options.maxSlip ?? DEFAULT_LIMIT, 1];
  if (!allowsDegenerate(options)) {
    const [guess = 0, slip = 0] = [fixed[GUESS], fixed[SLIP]];
    if (guess + slip >= 1) {
      throw new CausalError(
        "invalid-option",
        "Fixed guess and slip sum to 1 or more, so right answers would not raise mastery. Lower them, or pass { maxGuess: 1, maxSlip: 1 }.",
      );
    }
    limits[GUESS] = Math.min(limits[GUESS], 1 - slip);
    limits[SLIP] = Math.min(limits[SLIP], 1 - guess);
    limits[LEARN] = 1 - (fixed[FORGET] ?? 0);
  }
  const held = fixed.map((value) =>
    value === undefined ? value : clamp(value, FIXED_MARGIN, 1 - FIXED_MARGIN),
  );
  const margins = limits.map((limit) => Math.max(Math.min(MARGIN, limit / 4), FIXED_MARGIN));
  return {
    lower: Float64Array.from(limits, (_, i) => held[i] ?? margins[i]),
    upper: Float64Array.from(limits, (limit, i) => held[i] ?? Math.max(limit - margins[i], margins[i])),
  };
}
