// The search for a graph among many variables.
//
// A hidden factor behind most of them joins nearly all pairs, by edges that mean nothing and take minutes to find. So
// where the graph is too dense, the search runs on what the first principal components leave: Frot, Nandy and
// Maathuis (2019), "Robust causal structure learning with some hidden variables".

import type { ProgressOptions } from "../core/progress.ts";
import { createRandom } from "../core/random.ts";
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
import { RANK_TOLERANCE } from "../numeric/linalg/cholesky.ts";
import { addScaled, applyMatrix } from "../numeric/linalg/matrix.ts";
import { leadingSubspace } from "../numeric/linalg/power.ts";
import { dot } from "../numeric/summary.ts";
import { DECIDING_SEED, FACTORS } from "./policy.ts";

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

/** No factor if the search ends within its limit. Otherwise the fewest with which it does, and more while they clearly thin the graph. */
export function chooseFactors(
  variables: number,
  climbWithout: (factors: number) => IndexedSearch,
): { factors: number; climbed?: IndexedSearch } {
  const countEdges = ({ parents }: IndexedSearch) => parents.flat().length;
  let best: ReturnType<typeof chooseFactors> = { factors: 0 };
  for (const factors of FACTORS.counts.filter((count) => count * FACTORS.variables <= variables)) {
    const climbed = climbWithout(factors);
    const isThinner = !best.climbed || countEdges(climbed) < FACTORS.keptEdges * countEdges(best.climbed);
    if (!climbed.limitReached && isThinner) best = { factors, climbed };
    if (best.climbed && (factors === 0 || best.climbed !== climbed)) break;
  }
  return best;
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
  const { normal } = createRandom(DECIDING_SEED, "factors");
  const basis = leadingSubspace(
    matrix,
    size,
    new Float64Array(factors * size).map(() => normal()),
    POWER_STEPS,
  );
  const directions = Array.from({ length: factors }, (_, k) => basis.subarray(k * size, (k + 1) * size));
  for (const direction of directions) {
    const loadings = applyMatrix(matrix, direction);
    const variance = dot(direction, loadings);
    if (variance > RANK_TOLERANCE) addSquare(loadings, -1 / variance);
  }
  const usual = rows.reduce((trace, row, i) => trace + row[i], 0) / (size - factors);
  for (const direction of directions) addSquare(direction, usual);
  return rescale(matrix, sds);
}
