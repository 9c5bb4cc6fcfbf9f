import { CausalError } from "../../core/error.ts";
import { indexOfName, lookUp } from "../../core/names.ts";
import { checkFlag, checkNumber, checkOptions, checkRecord, checkText } from "../../core/options.ts";
import { PROGRESS_KEYS } from "../../core/progress.ts";
import { quote } from "../../core/wording.ts";
import { LOG_KEYS } from "../../data/responses/types.ts";
import { FORGET, GUESS, LEARN, MARGIN, PARAM_NAMES, SLIP } from "./fitting/sequences.ts";
import type { BktColumns, BktOptions, BktParams } from "./types.ts";

const LEVEL_KEYS = ["priorBy", "learnBy", "guessSlipBy"] as const;
export const COLUMN_KEYS = [...LOG_KEYS, ...LEVEL_KEYS] as const;
export const FIT_KEYS = [
  ...COLUMN_KEYS,
  ...PROGRESS_KEYS,
  "maxGuess",
  "maxSlip",
  "forget",
  "fixed",
  "fixedBySkill",
  "shrinkage",
  "levelShrinkage",
  "starts",
  "seed",
] as const;

/** A fixed 0 or 1 is computed with this close by. */
const FIXED_MARGIN = 1e-12;

/** A copy of the options that are set among `keys`, fit to be saved in a model. */
export function pickColumns<T extends BktColumns>(options: T, keys: readonly (keyof T)[]): T {
  return JSON.parse(JSON.stringify(Object.fromEntries(keys.map((key) => [key, options[key]]))));
}

/** The columns whose levels have their own rates. */
export function levelColumns(columns: BktColumns): string[] {
  return LEVEL_KEYS.filter((key) => columns[key] !== undefined).map((key) => {
    const name = checkText(key, columns[key]);
    if (name !== (columns.correct ?? "correct")) return name;
    throw new CausalError(
      "invalid-option",
      `${key} is ${quote(name)}, so an answer would enter its own prediction. Use a column that is known beforehand.`,
    );
  });
}

export function hasStudentPriors({ priorBy, student = "student" }: BktColumns): boolean {
  return priorBy === student;
}

export function checkParams(where: string, params: Partial<BktParams>): void {
  checkOptions(where, params, PARAM_NAMES);
  for (const name of PARAM_NAMES) {
    if (params[name] !== undefined) checkNumber(`${where}.${name}`, params[name], { atLeast: 0, atMost: 1 });
  }
}

/** The options that shape one skill's fit, checked and with their defaults. */
export function readSettings(options: BktOptions, skills: readonly string[]) {
  const { maxGuess = 0.5, maxSlip = 0.5, fixed = {}, fixedBySkill = {}, starts, seed = 0 } = options;
  checkParams("fixed", fixed);
  for (const [skill, params] of Object.entries(checkRecord("fixedBySkill", fixedBySkill))) {
    indexOfName(skill, skills, "skill");
    checkParams(`fixedBySkill[${quote(skill)}]`, params);
  }
  if (starts !== undefined) checkNumber("starts", starts, { atLeast: 1, atMost: 10_000, whole: true });
  return {
    maxGuess: checkNumber("maxGuess", maxGuess, { above: 0, atMost: 1 }),
    maxSlip: checkNumber("maxSlip", maxSlip, { above: 0, atMost: 1 }),
    allowsDegenerate: maxGuess + maxSlip > 1,
    forget: checkFlag("forget", options.forget ?? false),
    shrinkage: checkNumber("shrinkage", options.shrinkage ?? 0, { atLeast: 0, atMost: 1e9 }),
    levelShrinkage: checkNumber("levelShrinkage", options.levelShrinkage ?? 5, { atLeast: 0, atMost: 1e9 }),
    starts,
    seed,
    /** A value for each fixed parameter, by position. Without forgetting, that rate is fixed at 0. */
    fixedFor: (skill: string | null): (number | undefined)[] => {
      const own = skill === null ? undefined : lookUp(fixedBySkill, skill);
      return PARAM_NAMES.map(
        (name, i) => own?.[name] ?? fixed[name] ?? (i === FORGET && !options.forget ? 0 : undefined),
      );
    },
  };
}

export type Settings = ReturnType<typeof readSettings>;

/** Each parameter's range. Unless the caller has lifted the limits, a fixed rate narrows the range of its partner. */
export function findBounds(settings: Settings, fixed: readonly (number | undefined)[]) {
  const limits = [1, 1, settings.maxGuess, settings.maxSlip, 1];
  if (!settings.allowsDegenerate) {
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
    value === undefined ? value : Math.min(Math.max(value, FIXED_MARGIN), 1 - FIXED_MARGIN),
  );
  const margins = limits.map((limit) => Math.max(Math.min(MARGIN, limit / 4), FIXED_MARGIN));
  return {
    lower: Float64Array.from(limits, (_, i) => held[i] ?? margins[i]),
    upper: Float64Array.from(limits, (limit, i) => held[i] ?? Math.max(limit - margins[i], margins[i])),
  };
}
