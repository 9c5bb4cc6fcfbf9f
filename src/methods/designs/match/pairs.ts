// Which controls each treated row gets.

import { CausalError } from "../../../core/error.ts";
import { reportRow } from "../../../core/progress.ts";
import { createRandom } from "../../../core/random.ts";
import { once } from "../../../core/schema.ts";
import { quoteAll } from "../../../core/wording.ts";
import type { ModelMatrix } from "../../../model/frame.ts";
import { createPool, type Pool, type PoolOptions, spreadOverSites } from "../../../model/matching.ts";
import { type Units, unitsByValues } from "../../../model/units.ts";
import { combineColumns, whiteningRows } from "../../../numeric/combine.ts";
import { covarianceOf } from "../../../numeric/covariance.ts";
import { gather, groupRows } from "../../../numeric/grouping.ts";
import type { Columns } from "../../../numeric/least-squares.ts";
import { cholesky } from "../../../numeric/linalg/cholesky.ts";
import { gatherCodes, sortedOrder } from "../../../numeric/order.ts";
import { mean, standardDeviation, sum } from "../../../numeric/summary.ts";
import { type Arms, FROM, TO } from "../../effects/treatment.ts";
import type { MatchRowsOptions } from "./types.ts";

export interface MatchSample {
  readonly rows: number;
  readonly treatment: Arms;
  readonly covariates: ModelMatrix;
  readonly outcome: Float64Array | undefined;
  readonly clusters: Units | undefined;
  /** The combinations of `exact`. */
  readonly strata: Units;
  /** Each row's chance of treatment. */
  readonly chances: Float64Array;
}

export interface Matching {
  /** For each matched treated row, in the order of the rows: itself, then its controls. */
  readonly sets: number[][];
  readonly weights: Float64Array;
}

/** Rounding error in a chance, and in a Mahalanobis distance. */
const TIES = { propensity: 1e-13, mahalanobis: 1e-10 };
/** The most distances between the treated and the controls, by Mahalanobis's. */
const MOST_DISTANCES = 1e10;
const ROWS_PER_REPORT = 500;

/** Ties are settled column by column, so the columns go by their means in each arm, and never by their names. */
export function orderByValues(columns: Columns, { members }: Arms): Columns {
  return columns
    .map((values) => ({ values, totals: members.map((rows) => sum(gather(values, rows))) }))
    .sort((a, b) => a.totals[TO] - b.totals[TO] || a.totals[FROM] - b.totals[FROM])
    .map(({ values }) => values);
}

/** Coordinates in which Mahalanobis's distance is Euclid's. */
function whiten({ covariates, treatment }: MatchSample): Columns {
  const columns = orderByValues(covariates.columns, treatment);
  const size = columns.length;
  const within = columns.map((values) => {
    const centers = treatment.members.map((members) => mean(gather(values, members)));
    return values.map((value, row) => value - centers[treatment.codes[row]]);
  });
  const factor = cholesky(covarianceOf(within).covariance, size);
  if (!factor) {
    throw new CausalError(
      "poor-overlap",
      `The treatment follows exactly from ${quoteAll([...new Set(covariates.sources)])}, so no rows are alike. Use only covariates measured before it.`,
    );
  }
  const means = Float64Array.from(columns, (values) => mean(values));
  return combineColumns(columns, means, whiteningRows(factor, size));
}

/** A random order that the order of the rows does not change. Most data have no ties, so it is drawn on demand. */
function createLottery(
  { covariates, outcome, clusters, strata, treatment }: MatchSample,
  { seed }: MatchRowsOptions,
) {
  const tickets = once(() => {
    const { unitOfRow } = unitsByValues([
      ...orderByValues(covariates.columns, treatment),
      treatment.codes,
      strata.unitOfRow,
      ...(outcome ? [outcome] : []),
      ...(clusters ? [clusters.unitOfRow] : []),
    ]);
    const random = createRandom(seed, "matchRows");
    return gather(
      Float64Array.from(unitOfRow, () => random.uniform()),
      unitOfRow,
    );
  });
  return (a: number, b: number) => tickets()[a] - tickets()[b];
}

/** The likeliest to be treated are the hardest to match, so they choose first. */
function orderByChance(
  { treatment, chances }: MatchSample,
  lottery: (a: number, b: number) => number,
): Int32Array {
  const treated = treatment.members[TO];
  const rows = gatherCodes(treated, sortedOrder(gather(chances, treated))).reverse();
  for (let first = 0, end = 1; first < rows.length; first = end++) {
    while (end < rows.length && chances[rows[first]] - chances[rows[end]] <= TIES.propensity) end++;
    if (end - first > 1) rows.subarray(first, end).sort(lottery);
  }
  return rows;
}

interface Ledger {
  readonly ratio: number;
  /** By treated row: itself, then its controls. */
  readonly sets: (number[] | undefined)[];
  readonly weights: Float64Array;
  step(): void;
}

function matchOnce(pool: Pool, treated: Int32Array, { ratio, sets, weights, step }: Ledger): void {
  for (let round = 0; round < ratio; round++) {
    for (const row of treated) {
      step();
      const set = sets[row];
      const control = (set?.length ?? 1) > round ? pool.take(row) : -1;
      if (control < 0) continue;
      if (set) set.push(control);
      else sets[row] = [row, control];
    }
  }
  for (const row of treated) {
    const set = sets[row] ?? [];
    for (let at = 0; at < set.length; at++) weights[set[at]] = at === 0 ? 1 : 1 / (set.length - 1);
  }
}

function matchAgain(pool: Pool, treated: Int32Array, { ratio, sets, weights, step }: Ledger): void {
  const { starts, rows } = pool;
  const [uses, turns] = [new Float64Array(starts.length - 1), new Int32Array(starts.length - 1)];
  for (const row of treated) {
    step();
    const set = [row];
    for (const { site, share } of pool.share(row, ratio)) {
      uses[site] += share;
      const size = starts[site + 1] - starts[site];
      for (let listed = 0; listed < size && set.length <= ratio; listed++)
        set.push(rows[starts[site] + (turns[site]++ % size)]);
    }
    if (set.length === 1) continue;
    sets[row] = set;
    weights[row] = 1;
  }
  spreadOverSites(pool, uses, weights);
}

function checkWork(treated: Int32Array, controls: Int32Array, rounds: number): void {
  let distances = 0;
  for (let s = 1; s < treated.length; s++)
    distances += rounds * (treated[s] - treated[s - 1]) * (controls[s] - controls[s - 1]);
  if (distances <= MOST_DISTANCES) return;
  throw new CausalError(
    "limit-exceeded",
    `Mahalanobis matching would take over ${MOST_DISTANCES.toExponential()} distances. Match on the propensity, or within exact strata.`,
  );
}

export const choosesInRowOrder = ({ replace, order, distance }: MatchRowsOptions): boolean =>
  !replace && (order ? order === "rows" : distance === "mahalanobis");

/** Greedy nearest-neighbor matching (Rubin 1973), within each stratum. */
export function findPairs(sample: MatchSample, options: MatchRowsOptions): Matching {
  const { treatment, strata, chances, rows } = sample;
  const { distance = "propensity", caliper, ratio = 1, replace } = options;
  const compareTied = createLottery(sample, options);
  const choosers = choosesInRowOrder(options) ? treatment.members[TO] : orderByChance(sample, compareTied);
  const [treated, controls] = [choosers, treatment.members[FROM]].map((members) =>
    groupRows(strata.unitOfRow, strata.count, members),
  );
  const rounds = replace ? 1 : ratio;
  const isByChance = distance === "propensity";
  if (!isByChance) checkWork(treated.starts, controls.starts, rounds);
  const reach = caliper === undefined ? Infinity : caliper * standardDeviation(chances) + TIES.propensity;
  const rules: PoolOptions = isByChance
    ? { tie: TIES.propensity, compareTied, reach }
    : { tie: TIES.mahalanobis, compareTied, admits: (a, b) => Math.abs(chances[a] - chances[b]) <= reach };
  const coordinates = isByChance ? [chances] : whiten(sample);
  let done = 0;
  const ledger: Ledger = {
    ratio,
    sets: new Array(rows),
    weights: new Float64Array(rows),
    step() {
      reportRow(options, "matching", done, rounds * choosers.length, ROWS_PER_REPORT);
      done++;
    },
  };
  for (let stratum = 0; stratum < strata.count; stratum++) {
    const [own, offered] = [treated, controls].map(({ starts, rows }) =>
      rows.subarray(starts[stratum], starts[stratum + 1]),
    );
    if (own.length > 0)
      (replace ? matchAgain : matchOnce)(createPool(coordinates, offered, rules), own, ledger);
  }
  const sets: number[][] = [];
  for (const row of treatment.members[TO]) {
    const set = ledger.sets[row];
    if (set) sets.push(set);
  }
  return { sets, weights: ledger.weights };
}
