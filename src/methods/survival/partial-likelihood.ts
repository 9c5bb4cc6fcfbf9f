// Cox's (1972) partial likelihood, with Efron's (1977) or Breslow's treatment of ties.
//
// The information is Σ expected x x' over the rows, less the products of the risk sets' means. Both are weighted
// cross-products, so no matrix is kept per time, and the rows are never sorted.

import type { ProgressOptions } from "../../core/progress.ts";
import { rowReporter } from "../../core/progress.ts";
import { type Columns, predictInto } from "../../numeric/least-squares.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import { dot, sum } from "../../numeric/summary.ts";
import { type RiskSets, type SlotSums, sumAtRisk, sumColumnsAtRisk, sumOverSpells } from "./risk-sets.ts";

export interface PartialProblem {
  readonly columns: Columns;
  readonly centers: Float64Array;
  readonly sets: RiskSets;
  readonly ties: "efron" | "breslow";
  readonly progress?: ProgressOptions;
}

/**
 * Each slot's sums over its tied events j, with f = j / events in Efron's method and 0 in Breslow's, and with
 * total = risk at risk - f x risk leaving.
 */
interface TieSums {
  /** Σ 1 / total, the step of the baseline hazard; and Σ f / total, which those who leave are spared. */
  readonly hazard: Float64Array;
  readonly spared: Float64Array;
  /** Σ 1 / total², Σ f / total² and Σ f² / total². */
  readonly squares: readonly Float64Array[];
  readonly logTotals: number;
}

/** The likelihood at some coefficients. Its arrays over the rows last until the next evaluation. */
export interface PartialState extends TieSums {
  readonly logLikelihood: number;
  /** Each row's log relative hazard, and that hazard; 0 for a row that is at risk at no event. */
  readonly linear: Float64Array;
  readonly risks: Float64Array;
  /** For each column, its centered values times the risks. */
  readonly sums: readonly SlotSums[];
}

export interface PartialLikelihood extends PartialProblem {
  readonly counts: SlotSums;
  evaluate(slopes: Float64Array): PartialState;
  /** These two weigh each slot by a factor of 0 or more; by default, 1. */
  scores(state: PartialState, factors?: Float64Array): Float64Array;
  information(state: PartialState, factors?: Float64Array): Float64Array;
}

/** A product of totals is kept above this, so that one logarithm serves many ties. */
const LEAST_PRODUCT = 1e-200;
/** A column that keeps less than this share of its spread within the risk sets has only rounding error there. */
const LEAST_SPREAD = 1e-11;

function sumTies({ atRisk, leaving }: SlotSums, events: Float64Array, isEfron: boolean): TieSums {
  const [hazard, spared, ...squares] = Array.from({ length: 5 }, () => new Float64Array(events.length));
  const [plain, mixed, tied] = squares;
  let logTotals = 0;
  for (let slot = 0; slot < events.length; slot++) {
    const count = events[slot];
    if (count === 0) continue;
    const step = isEfron ? 1 / count : 0;
    const scale = 1 / atRisk[slot];
    let product = 1;
    for (let j = 0; j < count; j++) {
      const share = j * step;
      const total = atRisk[slot] - share * leaving[slot];
      const inverse = 1 / total;
      hazard[slot] += inverse;
      spared[slot] += share * inverse;
      plain[slot] += inverse * inverse;
      mixed[slot] += share * inverse * inverse;
      tied[slot] += (share * inverse) ** 2;
      product *= total * scale;
      if (product < LEAST_PRODUCT) {
        logTotals += Math.log(product);
        product = 1;
      }
    }
    logTotals += Math.log(product) + count * Math.log(atRisk[slot]);
  }
  return { hazard, spared, squares, logTotals };
}

function markAtRisk({ entry, exit }: RiskSets, risks: Float64Array): void {
  for (let row = 0; row < risks.length; row++) risks[row] = entry[row] < exit[row] ? 1 : 0;
}

function fillRisks({ entry, exit }: RiskSets, linear: Float64Array, risks: Float64Array): void {
  for (let row = 0; row < risks.length; row++)
    risks[row] = entry[row] < exit[row] ? Math.exp(linear[row]) : 0;
}

const weigh = (values: Float64Array, factors?: Float64Array) =>
  factors ? values.map((value, slot) => value * factors[slot]) : values;

/** Σ over a slot's ties of mean x mean', as two squares with weights of 0 or more. */
function productsOfMeans({ sums, squares: [plain, mixed, tied] }: PartialState, factors?: Float64Array) {
  const shifts = mixed.map((value, slot) => value / plain[slot] || 0);
  const shifted = sums.map(({ atRisk, leaving }) =>
    atRisk.map((total, slot) => total - shifts[slot] * leaving[slot]),
  );
  const rest = tied.map((value, slot) => Math.max(0, value - shifts[slot] * mixed[slot]));
  const leavers = sums.map(({ leaving }) => leaving);
  return addScaled(
    crossProducts(shifted, undefined, weigh(plain, factors)),
    crossProducts(leavers, undefined, weigh(rest, factors)),
    1,
  );
}

export function createPartialLikelihood(problem: PartialProblem): PartialLikelihood {
  const { columns, centers, sets, ties } = problem;
  const size = columns.length;
  const [linear, risks, expected] = [0, 1, 2].map(() => new Float64Array(sets.exit.length));
  markAtRisk(sets, risks);
  const counts = sumAtRisk(sets, risks);
  const unweighted = sumColumnsAtRisk(sets, risks, columns, centers);
  let hasMoved = false;
  const totals = unweighted.map(({ leaving }) => sum(leaving));
  return {
    ...problem,
    counts,
    evaluate(slopes) {
      // A fit starts at zero, for which the sums are already there.
      hasMoved ||= slopes.some((slope) => slope !== 0);
      if (hasMoved)
        fillRisks(sets, predictInto({ slopes, means: centers, level: 0 }, columns, linear), risks);
      const tieSums = sumTies(hasMoved ? sumAtRisk(sets, risks) : counts, counts.leaving, ties === "efron");
      const value = dot(slopes, totals) - tieSums.logTotals;
      const sums = hasMoved ? sumColumnsAtRisk(sets, risks, columns, centers) : unweighted;
      return { ...tieSums, logLikelihood: Number.isFinite(value) ? value : Number.NaN, linear, risks, sums };
    },
    scores(state, factors) {
      const [hazard, spared] = [weigh(state.hazard, factors), weigh(state.spared, factors)];
      return Float64Array.from(
        state.sums,
        ({ atRisk, leaving }, j) =>
          sum(weigh(unweighted[j].leaving, factors)) - dot(hazard, atRisk) + dot(spared, leaving),
      );
    },
    information(state, factors) {
      sumOverSpells(sets, risks, weigh(state.hazard, factors), weigh(state.spared, factors), expected);
      const spread = crossProducts(
        columns,
        centers,
        expected,
        rowReporter(problem.progress, "Cox information", expected.length),
      );
      const information = addScaled(spread.slice(), productsOfMeans(state, factors), -1);
      for (let j = 0; j < size; j++) {
        if (!(information[j * (size + 1)] <= LEAST_SPREAD * spread[j * (size + 1)])) continue;
        for (let other = 0; other < size; other++) {
          information[j * size + other] = 0;
          information[other * size + j] = 0;
        }
      }
      return information;
    },
  };
}
