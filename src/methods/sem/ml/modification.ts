// The derivatives behind modification indices, for the Gaussian likelihood.

import { reportProgress } from "../../../core/progress.ts";
import { addScaled } from "../../../numeric/linalg/matrix.ts";
import {
  CANDIDATES_PER_REPORT,
  type Candidate,
  candidateRows,
  rankCandidates,
} from "../inference/modification.ts";
import { identifiedMetric } from "../metric.ts";
import { absorbsShifts, carriedShifts } from "../origins.ts";
import { type Cell, cellOf, fullBasis, sandwich } from "../structure.ts";
import type { SemModificationIndex } from "../types.ts";
import type { Maximum } from "./estimate.ts";
import { type GroupState, PatternView, residualOf } from "./likelihood.ts";

/** One term w(uvᵀ + vuᵀ) of a derivative of Σ, as positions in a basis. */
type RankTwo = readonly [left: number, right: number, weight: number];

/**
 * Each cell's derivative as a sum of terms, the first of which gives its score. A path into a variable whose intercept
 * cannot adjust starts from its source's true zero. As in lavaan, fixed predictors' own moments carry no information.
 */
function derivativeTerms(
  state: GroupState,
  cells: readonly Cell[],
  { likelihood: { model, origins }, parameters }: Maximum,
): [Float64Array, RankTwo[][]] {
  const { structure, implied } = state;
  const { size, observed, total } = structure;
  const { fixedX, roles, hasMeans } = model.design;
  const firstFixed = observed - (fixedX ? roles.predictors.length : 0);
  const all = fullBasis(structure, implied);
  const column = (index: number) => all.slice(index * size, (index + 1) * size);
  const vectors = new Map<string, [position: number, vector: Float64Array]>();
  const place = (key: string, make: () => Float64Array) => {
    const entry = vectors.get(key) ?? [vectors.size, make()];
    vectors.set(key, entry);
    return entry[0];
  };
  const shifted = (source: number, by: number) =>
    hasMeans ? addScaled(column(total + source), column(total + observed), by) : column(total + source);
  const ofFixed = (vector: Float64Array) => vector.fill(0, 0, firstFixed).fill(0, observed);
  const absorbs = absorbsShifts(model);
  const [shifts] = carriedShifts(model, structure, origins, parameters);
  const terms = cells.map(({ isPath, target, source }): RankTwo[] => {
    const left = place(`${target}`, () => column(target));
    if (!isPath) return [[left, place(`${source}`, () => column(source)), target === source ? 0.5 : 1]];
    const isFixed = target >= firstFixed && target < observed;
    const origin = isFixed || !absorbs[target] ? shifts[source] : 0;
    const own: RankTwo = [left, place(`${source} from ${origin}`, () => shifted(source, origin)), 1];
    if (!isFixed) return [own];
    const mean = hasMeans ? implied.effects[source * total + observed] : 0;
    const fixedLeft = place(`fixed ${target}`, () => ofFixed(column(target)));
    const fixedRight = place(`fixed part of ${source}`, () => {
      const part = ofFixed(shifted(source, -mean));
      return hasMeans ? addScaled(part, column(total + observed), mean + origin) : part;
    });
    return [own, [fixedLeft, fixedRight, -1]];
  });
  const basis = new Float64Array(vectors.size * size);
  for (const [position, vector] of vectors.values()) basis.set(vector, position * size);
  return [basis, terms];
}

/** ½ tr(W dΣa W dΣb) */
function sharedInformation(
  first: readonly RankTwo[],
  second: readonly RankTwo[],
  gram: Float64Array,
  width: number,
): number {
  let sum = 0;
  for (const a of first) {
    const [u, v] = [a[0] * width, a[1] * width];
    for (const b of second)
      sum += a[2] * b[2] * (gram[u + b[0]] * gram[v + b[1]] + gram[u + b[1]] * gram[v + b[0]]);
  }
  return sum;
}

/** Adds the group's expected information to `information`, and returns its candidates. */
function groupCandidates(maximum: Maximum, group: number, information: Float64Array): Candidate[] {
  const { model, states } = maximum.likelihood;
  const { structure, sample, precision, cases } = states[group];
  const free = structure.freeCells.length;
  const cells = [...structure.freeCells, ...candidateRows(model, group).map((row) => cellOf(structure, row))];
  const [basis, terms] = derivativeTerms(states[group], cells, maximum);
  const view = new PatternView({ basis, precision, structure });
  const width = view.projection.length;
  const parameters = cells.map(({ row }) => row.parameter);
  const shared = parameters.map((at) =>
    at < 0 ? new Float64Array(model.count) : information.subarray(at * model.count),
  );
  const own = new Float64Array(cells.length);
  for (const pattern of cases?.patterns ?? [null]) {
    if (pattern) view.select(pattern);
    const rows = pattern?.rows.length ?? sample.rows;
    for (let a = 0; a < cells.length; a++) {
      if (a % CANDIDATES_PER_REPORT === 0)
        reportProgress(model.design.settings, "modification indices", a, cells.length);
      own[a] += rows * sharedInformation(terms[a], terms[a], view.gram, width);
      for (let b = 0; b < free; b++)
        shared[a][parameters[b]] += rows * sharedInformation(terms[a], terms[b], view.gram, width);
    }
  }
  const traces = sandwich(basis, residualOf(states[group]), structure.size);
  const scores = terms.map(([[left, right, weight]]) => sample.rows * weight * traces[left * width + right]);
  return cells
    .map(({ row }, a) => ({ row, score: scores[a], information: own[a], shared: shared[a] }))
    .slice(free);
}

export function likelihoodModifications(maximum: Maximum): SemModificationIndex[] {
  const { model, states } = maximum.likelihood;
  const information = new Float64Array(model.count ** 2);
  const candidates = states.flatMap((_, group) => groupCandidates(maximum, group, information));
  const labels = states.map(({ sample }) => sample.label);
  return rankCandidates(
    candidates,
    identifiedMetric(model, information, maximum.parameters, 0),
    labels,
    model.design.settings,
  );
}
