// What may be wrong with an item, in words.

import { counted } from "../../core/wording.ts";
import { mayShow } from "../../view/privacy.ts";

/**
 * Why an item should be looked at. Codes are stable; the words are not.
 *
 * @remarks
 * | Flag | `analyzeItems` | `fitIrt` |
 * |---|---|---|
 * | `wrong-key` | Discrimination is 3 standard errors below zero; or that far below the test's typical one, and negative or, on a hard item, about zero; or another option clearly outdoes the key; or it is more popular (one-sided 10%) and draws stronger students | The slope is negative (one-sided 5%) |
 * | `strong-distractor` | A wrong option's discrimination is 3 standard errors above zero | |
 * | `low-discrimination` | Clearly under 0.15, or less for an easy or hard item | The slope is clearly under 0.35 |
 * | `dif` | Holm's p < 0.05, and an ETS delta of 1 or more; for non-uniform DIF, a gain in R² of 0.035 | |
 * | `misfit` | | `rmsd` is over 0.08, and beyond chance |
 *
 * `fitIrt` also takes the first three from `analyzeItems` for a Rasch or 3PL model, and wherever choices are given.
 *
 * - `no-variation`: everybody has the same score. The priors keep the item's estimates finite.
 * - `unused-scores`: nobody has some score, such as 1 of 2. The levels close up, and `scores` lists them.
 * - `unlinked`: only a few stray students, under 5, answered it, and no item links them to the rest.
 * - `few-answers`: an item with under 20 answers is not judged.
 */
export type ItemFlagCode =
  | "wrong-key"
  | "strong-distractor"
  | "low-discrimination"
  | "dif"
  | "misfit"
  | "no-variation"
  | "unused-scores"
  | "unlinked"
  | "few-answers";

export interface Flagged {
  /** Sentences, the gravest first. Empty for a sound item. */
  readonly flags: readonly string[];
  /** The code of each. */
  readonly flagCodes: readonly ItemFlagCode[];
}

export type Flag = readonly [code: ItemFlagCode, words: string];

export function listFlags(...candidates: (Flag | false | undefined)[]): Flagged {
  const found = candidates.filter((flag): flag is Flag => Boolean(flag));
  return { flags: found.map(([, words]) => words), flagCodes: found.map(([code]) => code) };
}

/** Below this, nothing is said of an item but that its answers are few. */
export const FEWEST_ANSWERS = 20;

export const flagFewAnswers = (answers: number): Flag | false =>
  answers < FEWEST_ANSWERS && ["few-answers", `Only ${counted(answers, "answer")}: too few to judge it.`];

/** @param top - The highest score on any item. */
export function flagConstant(score: number, answers: number, top: number): Flag {
  // Fewer would give away what each of them answered.
  if (!mayShow(answers)) return ["no-variation", "It has too few answers to tell students apart."];
  const outcome = score === 0 ? "it wrong" : top === 1 && score === 1 ? "it right" : `a score of ${score}`;
  return ["no-variation", `Everybody got ${outcome}, so it tells no students apart.`];
}
