// The search for a graph among many variables.
//
// A hidden factor behind most of them joins nearly all pairs, by edges that mean nothing and take minutes to find. So
// where the graph is too dense, the search runs on what the first principal components leave: Frot, Nandy and
// Maathuis (2019), "Robust causal structure learning with some hidden variables".

import type { ProgressOptions } from "../core/progress.ts";
import type { ResolvedKnowledge } from "../graph/knowledge.ts";
import { GreedySearch } from "../methods/discovery/ges/search.ts";
import { OrderSearch } from "../methods/discovery/order-search.ts";
import { EquivalenceClass } from "../methods/discovery/scores/class.ts";
import type { IndexedScore } from "../methods/discovery/scores/families.ts";
import {
  createFamilies,
  describeClass,
  edgeRulesOf,
  type IndexedSearch,
} from "../methods/discovery/search.ts";
import { standardDeviations } from "../numeric/covariance.ts";
import { rowNumbers } from "../numeric/grouping.ts";
import { addScaled } from "../numeric/linalg/matrix.ts";
import { dot } from "../numeric/summary.ts";

const POWER_STEPS = 12;

/**
 * The knowledge with the outcome's parents settled, if it can cause nothing. They are then the same in every graph,
 * and where they are many, choosing them again at each move would be nearly all the work.
 */
export function settleOutcome(
  score: IndexedScore,
  knowledge: ResolvedKnowledge,
  outcome: number,
): ResolvedKnowledge {
  const others = [...rowNumbers(score.size)].toSpliced(outcome, 1);
  if (!others.every((node) => knowledge.isForbidden(outcome, node))) return knowledge;
  const rules = edgeRulesOf({
    ...knowledge,
    isForbidden: (from, to) => to !== outcome || knowledge.isForbidden(from, to),
  });
  const parents = new OrderSearch(createFamilies(score, rules), [...others, outcome]).dag()[outcome];
  return {
    ...knowledge,
    required: [...knowledge.required, ...parents.map((parent) => [parent, outcome] as const)],
    isForbidden: (from, to) => (to === outcome ? !parents.includes(from) : knowledge.isForbidden(from, to)),
  };
}

/** XGES-0 from no edges. Among many variables it is several times quicker than BOSS, and about as often right. */
export function climbFromEmpty(
  score: IndexedScore,
  knowledge: ResolvedKnowledge,
  stepsPerVariable: number,
  progress: ProgressOptions,
): IndexedSearch {
  const families = createFamilies(score, edgeRulesOf(knowledge), stepsPerVariable * score.size);
  const graph = new EquivalenceClass(
    families,
    families.roots.map(({ parents }) => parents),
  );
  new GreedySearch(graph, progress).climb();
  return describeClass(graph);
}

const timesRows = (rows: readonly Float64Array[], vector: Float64Array) =>
  vector.map((_, i) => dot(rows[i], vector));

/** Nearly the leading eigenvector, by the power method from the longest row. */
function leadingDirection(rows: readonly Float64Array[]): Float64Array {
  const lengths = rows.map((row) => dot(row, row));
  let direction = rows[lengths.indexOf(Math.max(...lengths))];
  for (let step = 0; step < POWER_STEPS; step++) {
    const next = timesRows(rows, direction);
    const length = Math.sqrt(dot(next, next));
    direction = next.map((value) => value / length);
  }
  return direction;
}

/** The covariances once the first principal components of the correlations vary no more than the others do. */
export function withoutFactors(covariance: Float64Array, factors: number): Float64Array {
  if (factors === 0) return covariance;
  const size = Math.round(Math.sqrt(covariance.length));
  const sds = standardDeviations(covariance, size);
  const rescale = (entries: Float64Array, factors: Float64Array) => {
    for (let i = 0; i < size; i++)
      for (let j = 0; j < size; j++) entries[i * size + j] *= factors[i] * factors[j];
    return entries;
  };
  const matrix = rescale(
    covariance.slice(),
    sds.map((sd) => (sd > 0 ? 1 / sd : 0)),
  );
  const rows = Array.from(sds, (_, i) => matrix.subarray(i * size, (i + 1) * size));
  const addSquare = (vector: Float64Array, weight: number) => {
    for (const [i, row] of rows.entries()) addScaled(row, vector, weight * vector[i]);
  };
  const directions = Array.from({ length: factors }, () => {
    const direction = leadingDirection(rows);
    const loadings = timesRows(rows, direction);
    addSquare(loadings, -1 / dot(direction, loadings));
    return direction;
  });
  const usual = rows.reduce((trace, row, i) => trace + row[i], 0) / (size - factors);
  for (const direction of directions) addSquare(direction, usual);
  return rescale(matrix, sds);
}
