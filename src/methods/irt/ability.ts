// One student's ability under a fitted model: the engine of `scoreIrt` and of adaptive tests.
// A student's state is their first answers, and not a posterior, so that it holds under any refit of the model.

import { CausalError } from "../../core/error.ts";
import { checkSaved } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { softmaxInPlace } from "../../numeric/distributions/logit.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { dot } from "../../numeric/summary.ts";
import { abilityGrid, type CurveTable, tabulateCurve } from "./curves.ts";
import { savedIrt } from "./saved.ts";
import type { IrtModel, ItemCurve } from "./types.ts";

/** Plain JSON: the items that a student has answered, and the first score on each. */
export interface FirstAnswers {
  readonly items: readonly string[];
  readonly scores: readonly number[];
  /** A normal prior of the student's own, as from a placement test, in place of the population's. */
  readonly prior?: { readonly ability: number; readonly se: number };
}

interface ItemTable extends CurveTable {
  readonly logs: readonly Float64Array[];
}

interface Grid {
  readonly nodes: Float64Array;
  readonly logPrior: Float64Array;
  /** Filled as items are met. */
  readonly tables: Map<ItemCurve, ItemTable>;
}

/** A checked model, with its tables. Open it once, and keep it for as long as the model. */
export interface ItemBank {
  readonly model: IrtModel;
  readonly curves: ReadonlyMap<string, ItemCurve>;
  /** The highest score of any item. */
  readonly top: number;
  /** False if the fit had half marks or other fractions. */
  readonly isWhole: boolean;
  /** Ever finer. */
  readonly grids: Grid[];
}

export interface AbilityPosterior {
  /** Its mean (EAP) and standard deviation. */
  readonly ability: number;
  readonly se: number;
  readonly grid: Grid;
  readonly weights: Float64Array;
}

/** A posterior narrower than this share of the grid's spacing is summed again on a finer one. */
const NARROWEST = 0.75;
const FINEST = 3;
/** A node whose log weight is this far below the largest adds nothing to any sum. */
const NEGLIGIBLE_LOG = -40;

export function openBank(model: IrtModel): ItemBank {
  checkSaved(model, savedIrt());
  const top = model.items.reduce((most, { scores }) => Math.max(most, ...scores), 1);
  const isWhole = model.items.every(({ scores }) => scores.every(Number.isInteger));
  return { model, curves: new Map(model.items.map((item) => [item.item, item])), top, isWhole, grids: [] };
}

/** An item that the model has not seen gets the pooled curve. */
export const curveOf = ({ curves, model }: ItemBank, item: string): ItemCurve =>
  curves.get(item) ?? model.pooled;

function gridAt({ model, grids }: ItemBank, depth: number): Grid {
  if (!grids[depth]) {
    const nodes = abilityGrid(model.abilityLimit, 2 * depth);
    grids[depth] = {
      nodes,
      logPrior: nodes.map((node) => -(node * node) / (2 * model.variance)),
      tables: new Map(),
    };
  }
  return grids[depth];
}

function tableOf(bank: ItemBank, { nodes, tables }: Grid, curve: ItemCurve): ItemTable {
  let table = tables.get(curve);
  if (!table) {
    const plain = tabulateCurve(bank.model.model, curve, nodes);
    table = { ...plain, logs: plain.chances.map((row) => row.map((chance) => Math.log(chance + 1e-300))) };
    tables.set(curve, table);
  }
  return table;
}

/** The level of a score. One that nobody got in the fit takes the nearest, or of two the lower. */
function levelOf({ scores }: ItemCurve, score: number): number {
  let level = 0;
  while (level + 1 < scores.length && 2 * score > scores[level] + scores[level + 1]) level++;
  return level;
}

/** The state after one more answer. A later answer to the same item changes nothing. */
export function addAnswer(bank: ItemBank, state: FirstAnswers, item: string, score: number): FirstAnswers {
  if (!(score >= 0 && score <= bank.top) || (bank.isWhole && !Number.isInteger(score))) {
    const problem = `The score on item ${quote(item)} must be a ${bank.isWhole ? "whole " : ""}number from 0 to ${bank.top}`;
    throw new CausalError("invalid-value", `${problem}, got ${quote(score)}.`);
  }
  return state.items.includes(item)
    ? state
    : { items: [...state.items, item], scores: [...state.scores, score] };
}

/** Gives the posterior of answers whose lists may grow between calls. Each call adds only those that are new. */
export function followPosterior(
  bank: ItemBank,
  { items, scores, prior }: FirstAnswers,
): () => AbilityPosterior {
  const sums: { readonly logs: Float64Array; answers: number }[] = [];
  const sumLogs = (depth: number, grid: Grid) => {
    sums[depth] ??= {
      logs: prior
        ? grid.nodes.map((node) => -0.5 * ((node - prior.ability) / prior.se) ** 2)
        : grid.logPrior.slice(),
      answers: 0,
    };
    const sum = sums[depth];
    for (; sum.answers < items.length; sum.answers++) {
      const curve = curveOf(bank, items[sum.answers]);
      addScaled(sum.logs, tableOf(bank, grid, curve).logs[levelOf(curve, scores[sum.answers])], 1);
    }
    return sum.logs.slice();
  };
  return () => refinePosterior(bank, sumLogs);
}

export const posteriorOf = (bank: ItemBank, answers: FirstAnswers) => followPosterior(bank, answers)();

/** The posterior on the first grid that resolves it. */
function refinePosterior(
  bank: ItemBank,
  sumLogs: (depth: number, grid: Grid) => Float64Array,
): AbilityPosterior {
  for (let depth = 0; ; depth++) {
    const grid = gridAt(bank, depth);
    const { nodes } = grid;
    const weights = sumLogs(depth, grid);
    softmaxInPlace(weights, NEGLIGIBLE_LOG);
    const ability = dot(weights, nodes);
    let squares = 0;
    for (let node = 0; node < nodes.length; node++) squares += weights[node] * (nodes[node] - ability) ** 2;
    const se = Math.sqrt(squares);
    if (se >= NARROWEST * (nodes[1] - nodes[0]) || depth === FINEST) return { ability, se, grid, weights };
  }
}

/** The chance of a right answer; on an item of several levels, the expected share of its range of scores. */
export function predictItem(bank: ItemBank, { grid, weights }: AbilityPosterior, item: string): number {
  const curve = curveOf(bank, item);
  const { chances } = tableOf(bank, grid, curve);
  const { scores } = curve;
  let expected = 0;
  for (let level = 1; level < scores.length; level++)
    expected += (scores[level] - scores[0]) * dot(weights, chances[level]);
  return expected / (scores[scores.length - 1] - scores[0]);
}

/** An item's Fisher information, averaged over the posterior (van der Linden 1998). */
export function expectedInformation(
  bank: ItemBank,
  { grid, weights }: AbilityPosterior,
  item: string,
): number {
  return dot(weights, tableOf(bank, grid, curveOf(bank, item)).information);
}
