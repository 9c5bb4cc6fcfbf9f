// A fitted block as an item of the result: its parameters, errors, fit and flags.

import { listWords } from "../../core/wording.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { denseLikelihood, maximize } from "../../numeric/optimize/maximize.ts";
import { clamp, dot, mean, sum } from "../../numeric/summary.ts";
import type { Verdict } from "./analysis/keys.ts";
import { addDerivatives, addPriors, type Block, layOutBlocks } from "./blocks.ts";
import { hasSteps } from "./curves.ts";
import { type ItemLevels, isConstant, startBlock } from "./design.ts";
import type { Covariance } from "./errors.ts";
import { FEWEST_ANSWERS, type Flag, flagConstant, flagFewAnswers, listFlags } from "./flags.ts";
import { countsOf, type Posteriors } from "./posteriors.ts";
import type { IrtItem, IrtModelName, ItemCurve } from "./types.ts";

/** An item misfits past both this RMSD and this chi-square over the bands, which chance reaches once in 1,000. */
const MOST_RMSD = 0.08;
const MOST_CHISQ = 24;
/** Bands of ability on each side of the middle one, each half a standard deviation wide. */
const BANDS = 4;
/** A slope below this says next to nothing (Baker 2001 calls it very low). */
const LEAST_SLOPE = 0.35;

function toCurve(model: IrtModelName, parameters: ArrayLike<number>, scores: readonly number[]): ItemCurve {
  const d = scores.slice(1).map((_, step) => parameters[step + 1]);
  return { a: parameters[0], d, ...(model === "3pl" && { logitG: parameters[2] }), scores };
}

/** The gap between an item's mean level, by the posteriors, and its curve, in bands of ability. */
function measureMisfit(posteriors: Posteriors, block: Block, parameters: Float64Array, sd: number) {
  const { nodes } = posteriors;
  const counts = countsOf(posteriors, block);
  const { chances } = posteriors.tabulate(block, parameters);
  const bands = Array.from({ length: 2 * BANDS + 1 }, () => ({ answers: 0, surplus: 0, variance: 0 }));
  for (let node = 0; node < nodes.length; node++) {
    let answers = 0;
    let observed = 0;
    let expected = 0;
    let squares = 0;
    for (let level = 0, cell = node; level < block.levels; level++, cell += nodes.length) {
      answers += counts[cell];
      observed += level * counts[cell];
      expected += level * chances[cell];
      squares += level * level * chances[cell];
    }
    if (answers === 0) continue;
    const band = bands[BANDS + clamp(Math.round((2 * nodes[node]) / sd), -BANDS, BANDS)];
    band.answers += answers;
    band.surplus += observed - answers * expected;
    band.variance += answers * (squares - expected ** 2);
  }
  const gaps = sum(bands.map(({ answers, surplus }) => (answers > 0 ? surplus ** 2 / answers : 0)));
  // The added half keeps one surprise in a thin band from deciding.
  const chisq = sum(bands.map(({ surplus, variance }) => surplus ** 2 / (variance + 0.5)));
  const rmsd = Math.sqrt(gaps / sum(counts)) / (block.levels - 1);
  const tilt = sum(bands.map(({ surplus }, band) => surplus * (band - BANDS)));
  return { rmsd, misfits: rmsd > MOST_RMSD && chisq > MOST_CHISQ, isSteeper: tilt > 0 };
}

function errorsOf(
  model: IrtModelName,
  { at }: Block,
  { a, d }: ItemCurve,
  difficulty: number,
  covariance: Covariance,
) {
  const errorAt = (i: number) => Math.sqrt(covariance(at + i, at + i));
  // The delta method. The mean of the steps depends on the last intercept alone.
  const gradient = [
    difficulty,
    ...d.map((_, step) => Number(!hasSteps(model) || step === d.length - 1) / d.length),
  ];
  const variance = sum(
    gradient.flatMap((left, i) => gradient.map((right, j) => left * right * covariance(at + i, at + j))),
  );
  return {
    a: model === "rasch" ? null : errorAt(0),
    d: d.map((_, step) => errorAt(step + 1)),
    ...(model === "3pl" && { logitG: errorAt(2) }),
    difficulty: Math.sqrt(variance) / Math.abs(a),
  };
}

function flagSlope(a: number, se: number | null | undefined): Flag | false {
  if (!se) return false;
  if (a + 1.645 * se < 0)
    return ["wrong-key", "Stronger students score lower on it: its key may be wrong, or its scale reversed."];
  return (
    a + se < LEAST_SLOPE && [
      "low-discrimination",
      "It hardly tells strong students from weak ones, so its difficulty means little.",
    ]
  );
}

function flagMisfit(model: IrtModelName, isSteeper: boolean): Flag {
  const how = `Its curve is ${isSteeper ? "steeper" : "flatter"} than a Rasch model assumes.`;
  return ["misfit", model === "rasch" ? how : "Its answers do not follow the model's curve."];
}

export interface FittedItem {
  readonly name: string;
  readonly block: Block;
  readonly levels: ItemLevels;
  readonly parameters: Float64Array;
  readonly covariance: Covariance | null;
  readonly isUnlinked: boolean;
  /** Of the classical analysis, where the slope cannot say as much. */
  readonly verdict?: Verdict;
}

/** @param top - The highest score on any item. `sd` is that of ability. */
export function describeItem(posteriors: Posteriors, fitted: FittedItem, top: number, sd: number): IrtItem {
  const { model } = posteriors;
  const { block, levels, parameters, covariance } = fitted;
  const { scores, counts, answers, unused } = levels;
  const curve = toCurve(model, parameters, scores);
  const { a, d, logitG } = curve;
  const thresholds = d.map(
    (intercept, step) => ((hasSteps(model) && step > 0 ? d[step - 1] : 0) - intercept) / a,
  );
  const difficulty = mean(thresholds);
  const se = covariance && errorsOf(model, block, curve, difficulty, covariance);
  const { rmsd, misfits, isSteeper } = measureMisfit(posteriors, block, parameters, sd);
  const meanScore = dot(scores, counts) / answers;
  const isJudged = answers >= FEWEST_ANSWERS && !isConstant(levels);
  const classical = fitted.verdict?.flag;
  const bySlope = isJudged && flagSlope(a, se?.a);
  const flags = listFlags(
    classical?.[0] === "wrong-key" ? classical : bySlope || classical,
    isConstant(levels) && flagConstant(meanScore, answers, top),
    isJudged && misfits && flagMisfit(model, isSteeper),
    unused.length > 0 && [
      "unused-scores",
      `Nobody scored ${listWords(unused.map(String))}, so the model has no level for that.`,
    ],
    fitted.isUnlinked && [
      "unlinked",
      "No student links it to the other items, so its place on the scale is a guess.",
    ],
    flagFewAnswers(answers),
  );
  const guessing = logitG !== undefined && { guess: sigmoid(logitG) };
  return {
    item: fitted.name,
    ...curve,
    ...guessing,
    difficulty,
    thresholds,
    se,
    answers,
    mean: meanScore,
    rmsd,
    ...flags,
  };
}

/** One curve for the answers to all items with the commonest levels. Their differences in difficulty flatten it. */
export function poolItems(posteriors: Posteriors, items: readonly FittedItem[]): ItemCurve {
  const { model, nodes, tabulate } = posteriors;
  const byScores = new Map<string, FittedItem[]>();
  for (const item of items) {
    const key = item.levels.scores.join();
    const alike = byScores.get(key) ?? [];
    byScores.set(key, alike);
    alike.push(item);
  }
  const alike = [...byScores.values()].reduce((most, others) =>
    others.length > most.length ? others : most,
  );
  const { scores, levels } = alike[0].levels;
  const counts = new Float64Array(levels * nodes.length);
  for (const { block } of alike) addScaled(counts, countsOf(posteriors, block), 1);
  // Its slope is free even in a Rasch model.
  const [block] = layOutBlocks(model === "rasch" ? "partialCredit" : model, undefined, [
    { levels, answers: 0 },
  ]);
  const likelihood = denseLikelihood(block.size, (parameters, gradient, information) => {
    const table = tabulate(block, parameters);
    addDerivatives(block, table, counts, gradient, information);
    const logs = table.chances.map((chance) => Math.log(chance + 1e-300));
    return dot(counts, logs) + addPriors(block, parameters, gradient, information);
  });
  const totals = scores.map((_, level) =>
    sum(counts.subarray(level * nodes.length, (level + 1) * nodes.length)),
  );
  return toCurve(
    model,
    maximize(likelihood, startBlock(model, block, totals), { maxStep: 1 }).coefficients,
    scores,
  );
}
