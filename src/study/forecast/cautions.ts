// What an adviser must know before acting on a list.

import { type Note, noteIf } from "../../core/note.ts";
import { formatPercent } from "../../core/number-format.ts";
import { counted, quote, roundForText } from "../../core/wording.ts";
import { gather } from "../../numeric/grouping.ts";
import { sum, variance } from "../../numeric/summary.ts";
import { mayShow } from "../../view/privacy.ts";
import { LEAST_OWN_VARIANCE, USEFUL_AUC } from "../policy.ts";
import type { StudyModel } from "./model.ts";

/**
 * The AUC to expect if every risk is right: each student counts as a miss by their risk, and as a success by the rest.
 * It needs no outcome, so it also shows when this term has so far told less than last term had. Null if all are certain.
 */
export function expectedAuc(risks: Float64Array): number | null {
  let [ordered, pairs, successesBelow, missesBelow] = [0, 0, 0, 0];
  // Of two equal risks, either is as likely to be the miss, so ties count half in any order.
  for (const risk of risks.toSorted()) {
    ordered += risk * successesBelow;
    pairs += risk * successesBelow + (1 - risk) * missesBelow;
    successesBelow += 1 - risk;
    missesBelow += risk;
  }
  return pairs > 0 ? ordered / pairs : null;
}

export function noteWeakRanking(risks: Float64Array | null, listed: Int32Array): Note[] {
  const auc = risks && mayShow(listed.length) ? expectedAuc(gather(risks, listed)) : null;
  return noteIf(
    auc !== null && auc < USEFUL_AUC,
    "weak-ranking",
    `These risks hardly tell students apart. Expect one who will miss the goal to rank above one who will not in only about ${formatPercent(auc ?? 0)} of pairs; chance gives 50%. Do not choose whom to contact by this list alone: add marks, or wait until more is known.`,
  );
}

/** @param parts - What each feature adds to each row's forecast. */
export function noteBackgroundOnly(
  { features }: StudyModel,
  parts: readonly Float64Array[],
  listed: Int32Array,
): Note[] {
  if (!mayShow(listed.length)) return [];
  const [background, own] = ["background", null].map((wanted) => {
    const some = parts.filter((_, index) => (features[index].role ?? null) === wanted);
    return variance(Float64Array.from(listed, (row) => sum(some.map((part) => part[row]))));
  });
  return noteIf(
    own < LEAST_OWN_VARIANCE * background,
    "background-only",
    "The order rests almost wholly on students' background, and not on their marks or on what they have done. It is no reason to tell anyone that they are behind.",
  );
}

export function noteLateUse({ log }: StudyModel, today: number | null): Note[] {
  if (today === null || !log?.decisionDay) return [];
  const unread = Math.floor(today - log.decisionDay);
  return noteIf(
    unread >= 1,
    "stale-risks",
    `These risks are ${counted(unread, "day")} old. The model reads the log only up to day ${roundForText(log.decisionDay, 3)}, so they ignore whether a student has caught up or fallen behind since. For today's risks, run the study with decisionDay: ${Math.round(today)}, and a cutoff after it.`,
  );
}

/** The name changes no number, but a list that is upside down sends advisers to the safest students. */
export function noteDirection({ outcome, better }: Pick<StudyModel, "outcome" | "better">): Note[] {
  const words = outcome.replace(/(?<=\p{Ll})(?=\p{Lu})|_/gu, " ");
  const soundsBad = /\b(withdr[ae]w|drop(ped| ?out)|fail|absen[ct]|left\b|quit\b)/i.test(words);
  const isTurned = /\b(not?|never|non|until|before|pass\w*)\b|!=|<|== *(0|false|"no")|-/i.test(words);
  return noteIf(
    better === "higher" && soundsBad && !isTurned,
    "outcome-direction",
    `A higher ${quote(outcome)} is taken to be the better result. If it is the worse one, the risks are upside down: run the study with better: "lower".`,
  );
}
