// A model's parameters in blocks: one per item, and a last one for the spread of ability, which every student
// "answers". Given the expected counts at each node, each block has a likelihood of its own (Bock and Aitkin 1981).

import { softmaxInPlace } from "../../numeric/distributions/logit.ts";
import { dot } from "../../numeric/summary.ts";
import { type CurvePoint, createPoint, evaluateCurve, hasSteps, type Parameters } from "./curves.ts";
import type { IrtModelName, IrtOptions } from "./types.ts";

export interface Prior {
  readonly mean: number;
  readonly sd: number;
  readonly isLogNormal?: boolean;
}

export interface Block {
  /** 1 for the spread of ability, whose parameter is the log of its standard deviation. */
  readonly levels: number;
  /** Its first row in a table of all blocks' levels. */
  readonly row: number;
  /** Its first place among all parameters. Each block takes an even number of places. */
  readonly at: number;
  readonly size: number;
  /** The parameters before this one are fixed. */
  readonly firstFree: number;
  readonly priors: readonly (Prior | null)[];
}

/** Whether it is a right-or-wrong item without guessing. */
export const isLogistic = ({ size }: Block) => size === 2;

export const placesOf = ({ size }: Pick<Block, "size">) => size + (size % 2);

/** Past this many answers the default priors fade, so that a large bank comes out as by maximum likelihood. */
const AMPLE_ANSWERS = 200;

function itemPriors(model: IrtModelName, given: IrtOptions["priors"], levels: number, answers: number) {
  if (given === "none") return [];
  const widening = Math.sqrt(Math.max(1, answers / AMPLE_ANSWERS));
  const normal = ([mean, sd]: readonly [number, number]): Prior => ({ mean, sd });
  const slope = given?.a ?? { normal: [1, widening] as const };
  // An intercept of the partial credit model is the sum of the steps up to it.
  const intercepts = Array.from({ length: levels - 1 }, (_, step) =>
    normal(given?.d?.normal ?? [0, 3 * widening * (hasSteps(model) ? step + 1 : 1)]),
  );
  return [
    "normal" in slope ? normal(slope.normal) : { ...normal(slope.logNormal), isLogNormal: true },
    ...intercepts,
    normal(given?.logitG?.normal ?? [-1.4, 0.7]),
  ];
}

export function layOutBlocks(
  model: IrtModelName,
  priors: IrtOptions["priors"],
  items: readonly { readonly levels: number; readonly answers: number }[],
): Block[] {
  const isRasch = model === "rasch";
  let [row, at] = [0, 0];
  const blocks = items.map(({ levels, answers }): Block => {
    const size = levels + Number(model === "3pl");
    const block = {
      levels,
      row,
      at,
      size,
      firstFree: Number(isRasch),
      priors: itemPriors(model, priors, levels, answers),
    };
    row += levels;
    at += placesOf(block);
    return block;
  });
  const spread = priors === "none" ? [] : [{ mean: 0, sd: 1 }];
  return [...blocks, { levels: 1, row, at, size: 1, firstFree: Number(!isRasch), priors: spread }];
}

/** A block at every node. */
export interface BlockTable {
  /** Levels × nodes. */
  readonly chances: Float64Array;
  /** Levels × parameters × nodes: the derivatives of the log chances. */
  readonly scores: Float64Array;
}

export type Tabulate = (block: Block, parameters: Parameters) => BlockTable;

function tabulateSpread(nodes: Float64Array, logSd: number, { chances, scores }: BlockTable): void {
  for (let node = 0; node < nodes.length; node++) {
    scores[node] = nodes[node] ** 2 * Math.exp(-2 * logSd);
    chances[node] = -scores[node] / 2;
  }
  softmaxInPlace(chances);
  const expected = dot(chances, scores);
  for (let node = 0; node < nodes.length; node++) scores[node] -= expected;
}

/** Odds within these log odds stay finite, and so do their products. */
const MOST_LOG_ODDS = 300;

/**
 * Writes the chances of a right-or-wrong item without guessing, each plus `lift`. A log of thousands of items spends most
 * of its time here. The nodes are evenly spaced, so the odds grow by a constant ratio.
 */
export function writeLogistic(
  nodes: Float64Array,
  slope: number,
  intercept: number,
  out: Float64Array,
  wrongAt: number,
  rightAt: number,
  lift = 0,
): void {
  const isSafe = Math.abs(intercept) + Math.abs(slope * nodes[0]) < MOST_LOG_ODDS;
  const ratio = Math.exp((-2 * slope * nodes[0]) / (nodes.length - 1));
  for (let node = 0, odds = 0; node < nodes.length; node++) {
    odds =
      isSafe && node > 0 ? odds * ratio : Math.exp(Math.min(intercept + slope * nodes[node], MOST_LOG_ODDS));
    const wrong = 1 / (1 + odds);
    out[wrongAt + node] = wrong + lift;
    out[rightAt + node] = odds * wrong + lift;
  }
}

function tabulateLogistic(nodes: Float64Array, item: Parameters, { chances, scores }: BlockTable): void {
  const count = nodes.length;
  writeLogistic(nodes, item[0], item[1], chances, 0, count);
  for (let node = 0; node < count; node++) {
    const wrong = chances[node];
    const right = chances[count + node];
    scores[node] = -right * nodes[node];
    scores[count + node] = -right;
    scores[2 * count + node] = wrong * nodes[node];
    scores[3 * count + node] = wrong;
  }
}

/** The table that it returns is valid until its next call. */
export function createTabulate(model: IrtModelName, nodes: Float64Array): Tabulate {
  const byLevels: (BlockTable & { point: CurvePoint })[] = [];
  const count = nodes.length;
  return ({ levels, size }, parameters) => {
    byLevels[levels] ??= {
      chances: new Float64Array(levels * count),
      scores: new Float64Array(levels * size * count),
      point: createPoint(model, levels),
    };
    const table = byLevels[levels];
    const { chances, scores, point } = table;
    if (levels === 1) tabulateSpread(nodes, parameters[0], table);
    if (size === 2) tabulateLogistic(nodes, parameters, table);
    for (let node = 0; size > 2 && node < count; node++) {
      evaluateCurve(model, parameters, nodes[node], point);
      for (let level = 0; level < levels; level++) {
        const first = level * size;
        chances[level * count + node] = point.chances[level];
        scores[first * count + node] = point.derivatives[first] * nodes[node];
        for (let at = first + 1; at < first + size; at++) scores[at * count + node] = point.derivatives[at];
      }
    }
    return table;
  };
}

/**
 * Adds a block's gradient and, if asked, the lower triangle of its expected information with complete data.
 * @param counts - Levels × nodes.
 */
export function addDerivatives(
  { levels, size }: Block,
  { chances, scores }: BlockTable,
  counts: Float64Array,
  gradient: Float64Array,
  information?: Float64Array,
): void {
  const nodes = counts.length / levels;
  for (let node = 0; node < nodes; node++) {
    let answers = 0;
    for (let level = 0; level < levels; level++) answers += counts[level * nodes + node];
    for (let level = 0; answers > 0 && level < levels; level++) {
      const first = level * size * nodes + node;
      // The spread's chances are over the nodes, where an item's are over its levels.
      const expected = levels === 1 ? answers : answers * chances[level * nodes + node];
      for (let i = 0; i < size; i++) {
        const score = scores[first + i * nodes];
        gradient[i] += counts[level * nodes + node] * score;
        if (!information) continue;
        for (let j = 0; j <= i; j++)
          information[i * size + j] += expected * score * scores[first + j * nodes];
      }
    }
  }
}

/** A prior's curvature, or for a log-normal one a positive stand-in. */
export const precisionOf = (prior: Prior | null | undefined, value: number): number =>
  prior ? 1 / (prior.sd * (prior.isLogNormal ? value : 1)) ** 2 : 0;

/** Returns the log density of a block's priors, and adds their derivatives. */
export function addPriors(
  block: Block,
  parameters: Parameters,
  gradient: Float64Array,
  information?: Float64Array,
): number {
  let logDensity = 0;
  for (let i = block.firstFree; i < block.size; i++) {
    const [prior, value] = [block.priors[i], parameters[i]];
    if (!prior) continue;
    const { mean, sd, isLogNormal } = prior;
    const z = ((isLogNormal ? Math.log(value) : value) - mean) / sd;
    logDensity -= (z * z) / 2 + Math.log(sd * Math.sqrt(2 * Math.PI) * (isLogNormal ? value : 1));
    gradient[i] -= isLogNormal ? (z / sd + 1) / value : z / sd;
    if (information) information[i * block.size + i] += precisionOf(prior, value);
  }
  return logDensity;
}
