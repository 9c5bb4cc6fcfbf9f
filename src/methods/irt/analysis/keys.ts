// Judges each item's key, its distractors and its discrimination. A flag needs both a size and evidence.

import { compareText } from "../../../core/names.ts";
import { formatPercent } from "../../../core/number-format.ts";
import { quote } from "../../../core/wording.ts";
import { BLANK } from "../../../data/responses/scores.ts";
import { normalDensity, normalQuantile } from "../../../numeric/distributions/tails.ts";
import { quantile, sum } from "../../../numeric/summary.ts";
import { FEWEST_ANSWERS, type Flag } from "../flags.ts";
import { type Correlation, correlate, type ItemColumn, restScores, type Test, varies } from "./classical.ts";
import type { ChoiceStatistics } from "./types.ts";

/** An item-rest correlation under this, for an item of middling difficulty, is weak. */
const LEAST_CORRELATION = 0.15;
/** More options than this are free text, of which only the commonest are listed. */
const MOST_CHOICES = 12;
const FEWEST_CHOOSERS = 5;

/** Fisher's z for a true correlation of `from`. */
const zOf = ({ r, pairs }: Correlation, from = 0) =>
  (Math.atanh(0.999999 * r) - Math.atanh(0.999999 * from)) * Math.sqrt(Math.max(0, pairs - 3));

const shareOf = ({ mean, least, most }: ItemColumn) => (mean - least) / (most - least);

/** The share of its correlation that an item keeps for being easy or hard: the point-biserial's over the biserial. */
function attenuation(column: ItemColumn): number {
  const share = shareOf(column);
  return normalDensity(normalQuantile(share)) / Math.sqrt(share * (1 - share)) / (2 * normalDensity(0));
}

interface Choice extends ChoiceStatistics {
  readonly z: number;
}

function describeChoices({ choices }: Test, { answers, scores }: ItemColumn, rest: Float64Array): Choice[] {
  if (!choices) return [];
  const codes = answers.map((answer) => choices.codes[answer]);
  const counts = new Map<number, number>();
  for (const code of codes) if (code >= 0) counts.set(code, (counts.get(code) ?? 0) + 1);
  const byName = (a: number, b: number) => compareText(choices.levels[a], choices.levels[b]);
  return [...counts]
    .sort((a, b) => b[1] - a[1] || byName(a[0], b[0]))
    .slice(0, MOST_CHOICES)
    .sort((a, b) => byName(a[0], b[0]))
    .map(([code, students]) => {
      const chose = codes.map((other) => Number(other === code));
      const correlation = correlate(chose, rest);
      return {
        choice: choices.levels[code],
        isKey: sum(scores.filter((_, at) => chose[at]).map(Math.sign)) > students / 2,
        students,
        share: students / answers.length,
        itemRest: correlation?.r ?? null,
        z: correlation ? zOf(correlation) : 0,
      };
    });
}

export interface Verdict {
  readonly flag?: Flag;
  readonly likelyKey?: string;
}

const rivalsOf = (choices: readonly Choice[]) =>
  choices.filter(({ choice, isKey, students }) => !isKey && choice !== BLANK && students >= FEWEST_CHOOSERS);

/**
 * In one class, correlations alone seldom prove a key wrong. An option that is clearly more popular than the key does
 * raise the doubt, unless it draws the weaker students, as a common misconception does.
 */
function judgeFavorite(choices: readonly Choice[], keyZ: number): Verdict | undefined {
  const [favorite] = rivalsOf(choices).sort((a, b) => b.students - a.students);
  if (!favorite) return undefined;
  const keyed = sum(choices.map(({ isKey, students }) => (isKey ? students : 0)));
  const lead = (favorite.students - keyed) / Math.sqrt(favorite.students + keyed);
  if (lead < 1.28 || favorite.z < Math.max(0, keyZ + 0.5)) return undefined;
  const words = `Possibly a wrong key: more students chose ${quote(favorite.choice)} (${formatPercent(favorite.share)}) than the key, and they did better on the other items.`;
  return { flag: ["wrong-key", words], likelyKey: favorite.choice };
}

/** Looks for an option that is scored as wrong, and yet goes with doing well on the other items. */
function judgeChoices(choices: readonly Choice[], keyZ: number, isSuspect: boolean): Verdict | undefined {
  const [rival] = rivalsOf(choices).sort((a, b) => b.z - a.z);
  if (!rival) return undefined;
  const chosen = `${quote(rival.choice)} (${formatPercent(rival.share)} of students)`;
  const isRight = isSuspect ? rival.z > Math.max(1.28, keyZ + 1) : rival.z > 2.5 && rival.z > keyZ + 1;
  if (isRight) {
    const flag: Flag = [
      "wrong-key",
      `Likely wrong key: the stronger students chose ${chosen}. Check whether that is right.`,
    ];
    return { flag, likelyKey: rival.choice };
  }
  if (rival.z < 3) return undefined;
  return {
    flag: [
      "strong-distractor",
      `Option ${chosen} also draws strong students. Check whether it can be defended.`,
    ],
  };
}

/** @param typical - The median correlation of the test's items, as if each were of middling difficulty. */
function judgeItem(
  column: ItemColumn,
  correlation: Correlation | null,
  choices: readonly Choice[],
  typical: number,
): Verdict {
  if (!correlation || correlation.pairs < FEWEST_ANSWERS)
    return (
      (column.most === 0 && column.answers.length >= FEWEST_ANSWERS && judgeChoices(choices, 0, true)) || {}
    );
  const [z, kept] = [zOf(correlation), attenuation(column)];
  const isUnlikeOthers = zOf(correlation, typical * kept) < -3;
  // A wrong key makes an item look hard, so an easy one needs more evidence.
  const isSuspect =
    z < -3 || (isUnlikeOthers && z < (shareOf(column) < 0.35 ? 1.28 : shareOf(column) < 0.5 ? 0 : -2));
  const byChoices = judgeChoices(choices, z, isSuspect) ?? judgeFavorite(choices, z);
  if (byChoices) return byChoices;
  if (isSuspect && z < -2)
    return {
      flag: ["wrong-key", "Likely wrong key or reversed scale: stronger students score lower on it."],
    };
  if (isSuspect && (choices.length === 0 || z < 0))
    return {
      flag: [
        "wrong-key",
        "Possibly a wrong key: it is on the hard side, and stronger students do no better on it.",
      ],
    };
  const isWeak = zOf(correlation, Math.min(LEAST_CORRELATION, typical / 2) * kept) < -1 && isUnlikeOthers;
  return isWeak ? { flag: ["low-discrimination", "It hardly tells strong students from weak ones."] } : {};
}

/** Each item's plain correlation with the rest, its options, and the verdict on it. */
export function judgeItems(test: Test) {
  const { columns } = test;
  const correlateAll = (rests: Float64Array[]) =>
    columns.map(({ scores }, item) => correlate(scores, rests[item]));
  const plainRests = restScores(test, columns.map(varies));
  const plain = correlateAll(plainRests);
  // A miskeyed item blurs the standing by which the others are judged.
  const isSound = plain.map(
    (correlation, item) => varies(columns[item]) && !(correlation && zOf(correlation) < -1),
  );
  const rests = isSound.filter(Boolean).length > columns.length / 2 ? restScores(test, isSound) : plainRests;
  const correlations = correlateAll(rests);
  const adjusted = correlations.flatMap((correlation, item) =>
    correlation && correlation.pairs >= FEWEST_ANSWERS ? [correlation.r / attenuation(columns[item])] : [],
  );
  const typical = adjusted.length > 0 ? Math.max(0, Math.min(0.9, quantile(adjusted, 0.5))) : 0;
  return columns.map((column, item) => ({
    itemRest: plain[item]?.r ?? null,
    choices: describeChoices(test, column, plainRests[item]).map(({ z: _z, ...choice }) => choice),
    ...judgeItem(column, correlations[item], describeChoices(test, column, rests[item]), typical),
  }));
}
