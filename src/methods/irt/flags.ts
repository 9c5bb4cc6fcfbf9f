// What may be wrong with an item, in words.

import { counted } from "../../core/wording.ts";
import { mayShow } from "../../view/privacy.ts";

/** Codes are stable; the words are not. */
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
