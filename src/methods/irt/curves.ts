// Item curves: the chance of each level of an item at an ability, and its derivatives.

import { indexOfName } from "../../core/names.ts";
import { logit, sigmoid, softmaxInPlace } from "../../numeric/distributions/logit.ts";
import type { IrtItem, IrtModel, IrtModelName, ItemCurve } from "./types.ts";

/** An item's slope, its intercepts and, in a 3PL model, the log odds of guessing. Anything after those is ignored. */
export type Parameters = ArrayLike<number>;

/** An item at one ability. */
export interface CurvePoint {
  /** By level. */
  readonly chances: Float64Array;
  /** Levels × parameters: the derivatives of each log chance. The first is by slope × ability, not by the slope. */
  readonly derivatives: Float64Array;
  readonly parameters: number;
}

export const hasSteps = (model: IrtModelName) => model === "rasch" || model === "partialCredit";

export function createPoint(model: IrtModelName, levels: number): CurvePoint {
  const parameters = levels + Number(model === "3pl");
  return {
    chances: new Float64Array(levels),
    derivatives: new Float64Array(levels * parameters),
    parameters,
  };
}

/** The two-parameter logistic curve (Birnbaum 1968). */
export const chanceAt = (slope: number, intercept: number, ability: number): number =>
  sigmoid(intercept + slope * ability);

/** The intercept of a flat curve through so many successes, kept finite. */
export const startIntercept = (successes: number, answers: number): number =>
  logit((successes + 0.5) / (answers + 1));

/** Samejima (1969). A difference of two curves is written as a product, which keeps its digits in the tails. */
function evaluateGraded(item: Parameters, ability: number, { chances, derivatives }: CurvePoint): void {
  const levels = chances.length;
  let reaches = 1;
  for (let level = 0; level < levels; level++) {
    const [row, isTop] = [level * levels, level + 1 === levels];
    const stops = isTop ? 1 : chanceAt(-item[0], -item[level + 1], ability);
    const gap = isTop || level === 0 ? 1 : -Math.expm1(item[level + 1] - item[level]);
    chances[level] = reaches * stops * gap;
    derivatives[row] = stops - reaches;
    if (level > 0) derivatives[row + level] = 1 / gap - reaches;
    if (isTop) return;
    derivatives[row + level + 1] = stops - 1 / gap;
    reaches = stops < 0.999 ? 1 - stops : chanceAt(item[0], item[level + 1], ability);
  }
}

/** Muraki (1992). */
function evaluateSteps(item: Parameters, ability: number, { chances, derivatives }: CurvePoint): void {
  const levels = chances.length;
  for (let level = 0; level < levels; level++)
    chances[level] = level === 0 ? 0 : level * item[0] * ability + item[level];
  softmaxInPlace(chances);
  let expected = 0;
  for (let level = 1; level < levels; level++) expected += level * chances[level];
  for (let level = 0; level < levels; level++) {
    derivatives[level * levels] = level - expected;
    for (let step = 1; step < levels; step++)
      derivatives[level * levels + step] = Number(step === level) - chances[step];
  }
}

function evaluateGuessing(item: Parameters, ability: number, { chances, derivatives }: CurvePoint): void {
  const [knows, guess] = [chanceAt(item[0], item[1], ability), sigmoid(item[2])];
  chances[0] = (1 - guess) * chanceAt(-item[0], -item[1], ability);
  chances[1] = guess + (1 - guess) * knows;
  const odds = chances[0] / chances[1];
  derivatives[0] = -knows;
  derivatives[1] = -knows;
  derivatives[2] = -guess;
  derivatives[3] = odds * knows;
  derivatives[4] = odds * knows;
  derivatives[5] = odds * guess;
}

/** Fills in `point`. Graded intercepts that do not fall give a negative chance. */
export function evaluateCurve(
  model: IrtModelName,
  item: Parameters,
  ability: number,
  point: CurvePoint,
): void {
  if (model === "3pl") evaluateGuessing(item, ability, point);
  else if (hasSteps(model) && point.chances.length > 2) evaluateSteps(item, ability, point);
  else evaluateGraded(item, ability, point);
}

/** An item at some abilities. */
export interface CurveTable {
  /** By level, then by ability. */
  readonly chances: readonly Float64Array[];
  /** Fisher's, by ability. */
  readonly information: Float64Array;
}

export function tabulateCurve(
  model: IrtModelName,
  curve: ItemCurve,
  abilities: ArrayLike<number>,
): CurveTable {
  const item = [curve.a, ...curve.d, curve.logitG ?? 0];
  const point = createPoint(model, curve.scores.length);
  const chances = curve.scores.map(() => new Float64Array(abilities.length));
  const information = new Float64Array(abilities.length);
  for (let at = 0; at < abilities.length; at++) {
    evaluateCurve(model, item, abilities[at], point);
    for (let level = 0; level < chances.length; level++) {
      chances[level][at] = point.chances[level];
      information[at] += point.chances[level] * (curve.a * point.derivatives[level * point.parameters]) ** 2;
    }
  }
  return { chances, information };
}

export function pickItems({ items }: IrtModel, names?: readonly string[]): readonly IrtItem[] {
  const known = items.map(({ item }) => item);
  return names?.map((name) => items[indexOfName(name, known, "item")]) ?? items;
}

/** The information of some items together, at each ability. */
export function testInformation(
  model: IrtModelName,
  curves: readonly ItemCurve[],
  abilities: ArrayLike<number>,
) {
  const total = new Float64Array(abilities.length);
  for (const curve of curves) {
    const { information } = tabulateCurve(model, curve, abilities);
    for (let at = 0; at < total.length; at++) total[at] += information[at];
  }
  return total;
}

/** The points of the integral over ability, as in mirt. Each `halvings` halves their spacing. */
export function abilityGrid(limit: number, halvings = 0): Float64Array {
  const half = 30 * 2 ** halvings;
  return Float64Array.from({ length: 2 * half + 1 }, (_, node) => (limit * (node - half)) / half);
}
