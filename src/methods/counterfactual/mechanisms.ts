// How each kind of variable follows from its parents and its noise, a column of rows at a time.
//
// A root's noise is its value. A number is its predictor plus noise. A 0/1 variable is 1 where its predictor
// plus logistic noise is positive. A category takes the level whose predictor plus Gumbel noise is largest
// (Oberst and Sontag 2019, "Counterfactual off-policy evaluation with Gumbel-max structural causal models").

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { type TermSource, termColumn, variablesOf } from "../../model/terms.ts";
import { logit, sigmoid, softmaxInPlace, softplus } from "../../numeric/distributions/logit.ts";
import { normalQuantile } from "../../numeric/distributions/tails.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { sum } from "../../numeric/summary.ts";
import type { FlatPredictor, Model, ModelNode, NodeColumns } from "./model.ts";

/** A column per predictor of one node; a root has one. */
export type Noise = readonly Float64Array[];

/** Gives a new column of uniform draws on each call. */
export type Uniforms = () => Float64Array;

function evaluate(
  { intercept, terms, coefficientDraws }: FlatPredictor,
  source: TermSource,
  rows: number,
): Float64Array {
  const total = new Float64Array(rows).fill(intercept);
  for (const [index, { term, coefficient }] of terms.entries()) {
    const values = termColumn(term, source);
    const draws = coefficientDraws?.[index];
    if (draws) for (let row = 0; row < rows; row++) total[row] += draws[row] * values[row];
    else addScaled(total, values, coefficient);
  }
  return total;
}

function sourceOf(model: Model, columns: NodeColumns): TermSource {
  const numbersOf = (name: string) => columns[model.find(name)];
  return { numbersOf, codesOf: numbersOf, levelsOf: (name) => model.nodes[model.find(name)].levels ?? [] };
}

/** The node's predictors in every row, as new columns. */
export function predict(model: Model, node: ModelNode, columns: NodeColumns, rows: number): Float64Array[] {
  return node.predictors.map((predictor) => evaluate(predictor, sourceOf(model, columns), rows));
}

function addScaledChange(total: Float64Array, scale: number, from: Float64Array, to: Float64Array): void {
  for (let row = 0; row < total.length; row++) total[row] += scale * (to[row] - from[row]);
}

/** A number's values once its parents have moved. Its noise cancels, so only the terms that changed are read. */
export function followParents(
  model: Model,
  index: number,
  before: NodeColumns,
  after: NodeColumns,
): Float64Array {
  const [{ terms, coefficientDraws }] = model.nodes[index].predictors;
  const values = before[index].slice();
  const hasMoved = (name: string) => after[model.find(name)] !== before[model.find(name)];
  for (const [position, { term, coefficient }] of terms.entries()) {
    if (!variablesOf(term).some(hasMoved)) continue;
    const [from, to] = [before, after].map((columns) => termColumn(term, sourceOf(model, columns)));
    const draws = coefficientDraws?.[position];
    if (draws)
      for (let row = 0; row < values.length; row++) values[row] += draws[row] * (to[row] - from[row]);
    else addScaledChange(values, coefficient, from, to);
  }
  return values;
}

/** The node's values. It may overwrite `predicted`. */
export function combine({ type }: ModelNode, predicted: Float64Array[], noise: Noise): Float64Array {
  if (predicted.length === 0) return noise[0];
  for (const [level, scores] of predicted.entries()) {
    const extra = noise[level];
    for (let row = 0; row < scores.length; row++) scores[row] += extra[row];
  }
  if (type === "number") return predicted[0];
  if (type === "binary") return predicted[0].map((score) => (score > 0 ? 1 : 0));
  return predicted[0].map((_, row) =>
    predicted.reduce((best, scores, level) => (scores[row] > predicted[best][row] ? level : best), 0),
  );
}

const gumbel = (uniform: number) => -Math.log(-Math.log(uniform));

/** The winner's score is a Gumbel draw about the log of the total; the others are Gumbel draws cut off below it. */
function inferGumbelNoise(predicted: Float64Array[], observed: Float64Array, uniforms: Uniforms): Noise {
  const noise = predicted.map(() => uniforms().map(gumbel));
  const scores = new Float64Array(predicted.length);
  for (let row = 0; row < observed.length; row++) {
    for (let level = 0; level < scores.length; level++) scores[level] = predicted[level][row];
    const top = softmaxInPlace(scores) + noise[observed[row]][row];
    for (let level = 0; level < scores.length; level++) {
      const free = predicted[level][row] + noise[level][row];
      const score = level === observed[row] ? top : top - softplus(top - free);
      noise[level][row] = score - predicted[level][row];
    }
  }
  return noise;
}

/** Noise that gives the observed values: exactly where it is recoverable, else drawn. It may overwrite `predicted`. */
export function inferNoise(
  node: ModelNode,
  predicted: Float64Array[],
  observed: Float64Array,
  uniforms: Uniforms,
): Noise {
  if (predicted.length === 0) return [observed];
  if (node.type === "category") return inferGumbelNoise(predicted, observed, uniforms);
  const [scores] = predicted;
  if (node.type === "number") {
    for (let row = 0; row < scores.length; row++) scores[row] = observed[row] - scores[row];
    return [scores];
  }
  return [
    uniforms().map((uniform, row) => {
      const side = observed[row] === 1 ? 1 : -1;
      return -side * logit(uniform * sigmoid(side * scores[row]));
    }),
  ];
}

function known<T>(node: ModelNode, field: string, value: T | undefined): T {
  if (value !== undefined) return value;
  throw new CausalError(
    "missing-value",
    `The distribution of ${quote(node.name)} is needed, but unknown. Give its ${field} in createScm's variables, or use fitScm.`,
  );
}

function rootShares(node: ModelNode): readonly number[] {
  if (node.type === "category") return known(node, "shares", node.shares);
  const share = known(node, "mean", node.mean);
  return [1 - share, share];
}

/** Noise for a student of whom nothing is known. A number's is Gaussian. */
export function drawNoise(node: ModelNode, uniforms: Uniforms): Noise {
  const isRoot = node.predictors.length === 0;
  if (node.type === "number") {
    const center = isRoot ? known(node, "mean", node.mean) : 0;
    const sd = isRoot ? known(node, "sd", node.sd) : known(node, "noiseSd", node.noiseSd);
    return [uniforms().map((uniform) => center + sd * normalQuantile(uniform))];
  }
  if (!isRoot) return node.predictors.map(() => uniforms().map(node.type === "binary" ? logit : gumbel));
  const shares = rootShares(node);
  const pick = (uniform: number) => {
    let level = 0;
    let left = uniform * sum(shares) - shares[0];
    while (left > 0 && level < shares.length - 1) left -= shares[++level];
    return level;
  };
  return [uniforms().map(pick)];
}

/** How likely each row's observed value is given its parents, as a log, up to a constant. */
export function logLikelihoods(
  node: ModelNode,
  predicted: Float64Array[],
  observed: Float64Array,
): Float64Array {
  const [first] = predicted;
  if (node.type === "binary")
    return first.map((score, row) => -softplus(observed[row] === 1 ? -score : score));
  if (node.type === "number") {
    const sd = known(node, "noiseSd", node.noiseSd);
    return first.map((center, row) => -0.5 * ((observed[row] - center) / sd) ** 2);
  }
  return observed.map(
    (level, row) =>
      predicted[level][row] - softmaxInPlace(Float64Array.from(predicted, (scores) => scores[row])),
  );
}
