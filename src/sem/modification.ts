// Modification indices: the score test for freeing one more parameter, by the expected information (Sörbom 1989).
import { CausalError } from "../core/error.ts";
import { dot } from "../numeric/summary.ts";
import { basisOf, cellTraces, type Derivatives, planDerivatives } from "./derivatives.ts";
import type { Maximum } from "./estimate-likelihood.ts";
import { identifiedMetric } from "./identification.ts";
import { PatternView } from "./information.ts";
import { type GroupState, type Likelihood, residualOf } from "./likelihood.ts";
import { addScaled, applyMetric, type Metric } from "./metric.ts";
import type { Model } from "./model.ts";
import { interceptFreedom } from "./origins.ts";
import type { Row } from "./parameter-table.ts";
import { cellOf } from "./structure.ts";
import { keyOf, type Operator, type Relation } from "./syntax.ts";
import type { SemModificationIndex } from "./types.ts";

/** A fixed parameter with the derivatives, summed over rows, that it would have if it were free. */
export interface Candidate {
  readonly row: Row;
  readonly score: number;
  readonly information: number;
  /** Its information shared with each free parameter. */
  readonly shared: Float64Array;
}

const MAX_WORK = 5e7;

/** As in lavaan: cross-loadings, covariances, regressions among the variables of regressions, and fixed values. */
export function candidateRows({ design, rows, count }: Model, group: number): Row[] {
  const { roles, thresholds } = design;
  const { observed, latent, predictors, indicators, outcomes, causes } = roles;
  const targets = (names: readonly string[]) =>
    names.filter((name) => thresholds.size === 0 || !predictors.includes(name));
  const cross = (lefts: readonly string[], op: Operator, rights: readonly string[]): Relation[] =>
    lefts.flatMap((lhs) => rights.filter((rhs) => rhs !== lhs).map((rhs) => ({ lhs, op, rhs })));
  const regressed = [...new Set([...outcomes, ...causes])];
  const own = rows.filter((row) => row.group === group);
  const seen = new Set(own.map(keyOf));
  const added = [
    ...cross(
      latent,
      "=~",
      observed.filter((name) => indicators.has(name)),
    ),
    ...cross(targets(observed), "~~", targets(observed)),
    ...cross(latent, "~~", latent),
    ...cross(targets(regressed), "~", regressed),
  ].filter((relation) => !seen.has(keyOf(relation)) && seen.add(keyOf(relation)));
  if (added.length * count * design.groups > MAX_WORK) {
    throw new CausalError(
      "limit-exceeded",
      `${added.length} modification indices for ${count} parameters are too many.`,
    );
  }
  const isDerived = ({ op, lhs, rhs }: Row) => op === "~~" && lhs === rhs && thresholds.has(lhs);
  return [
    ...own.filter((row) => !row.free && !row.exogenous && !isDerived(row)),
    ...added.map((relation) => ({
      ...relation,
      group,
      label: "",
      added: true,
      exogenous: false,
      free: false,
      value: 0,
      parameter: -1,
    })),
  ];
}

/** Leaves out the candidates that would make the model unidentified. */
export function rankCandidates(
  candidates: readonly Candidate[],
  metric: Metric,
  labels: readonly (string | null)[],
): SemModificationIndex[] {
  const indices = candidates.flatMap(({ row: { lhs, op, rhs, group }, score, information, shared }) => {
    const remaining = information - dot(shared, applyMetric(metric, shared.slice()));
    if (!(remaining > 1e-9 * information)) return [];
    return [
      {
        lhs,
        op,
        rhs,
        group: labels[group],
        index: score ** 2 / remaining,
        expectedChange: score / remaining,
      },
    ];
  });
  return indices.sort((a, b) => b.index - a.index);
}

/** A new path into a variable whose intercept cannot adjust starts from its source's true zero, not from the origin. */
function extendedBasis(
  { structure, implied }: GroupState,
  plan: Derivatives,
  { model, origins }: Likelihood,
): Float64Array {
  const { size, observed, total } = structure;
  const basis = basisOf(structure, plan, implied);
  if (size === observed) return basis;
  const freedom = interceptFreedom(model);
  const width = plan.columns.length;
  const raw = basisOf(structure, { columns: Array.from({ length: size }, (_, j) => total + j) }, implied);
  for (let j = 0; j < observed; j++)
    addScaled(raw.subarray(j * size, (j + 1) * size), raw.subarray(observed * size), origins[j]);
  const firstFixed = observed - (model.design.fixedX ? model.design.roles.predictors.length : 0);
  for (const [a, { isPath, target, source }] of plan.cells.entries()) {
    const adjusts = freedom[target] === "separate" && (target < firstFixed || target >= size);
    if (isPath && source < observed && !adjusts) plan.right[a] = width + source;
  }
  const extended = new Float64Array(basis.length + raw.length);
  extended.set(basis);
  extended.set(raw, basis.length);
  return extended;
}

/** Adds the group's expected information to `information`, and returns its candidates. */
function groupCandidates(likelihood: Likelihood, group: number, information: Float64Array): Candidate[] {
  const { model, states } = likelihood;
  const { structure, sample, precision, cases } = states[group];
  const free = structure.freeCells.length;
  const plan = planDerivatives(structure, [
    ...structure.freeCells,
    ...candidateRows(model, group).map((row) => cellOf(structure, row)),
  ]);
  const { cells, left, right, weights } = plan;
  const basis = extendedBasis(states[group], plan, likelihood);
  const view = new PatternView({ basis, precision, structure });
  const {
    gram,
    projection: { length: width },
  } = view;
  const parameters = Int32Array.from(cells, ({ row }) => row.parameter);
  const shared = Array.from(parameters, (at) =>
    at < 0 ? new Float64Array(model.count) : information.subarray(at * model.count),
  );
  const own = new Float64Array(cells.length);
  const entry = (a: number, b: number) =>
    weights[a] *
    weights[b] *
    (gram[left[a] * width + left[b]] * gram[right[a] * width + right[b]] +
      gram[left[a] * width + right[b]] * gram[right[a] * width + left[b]]);
  for (const pattern of cases?.patterns ?? [null]) {
    if (pattern) view.select(pattern);
    const rows = pattern?.rows.length ?? sample.rows;
    for (let a = 0; a < cells.length; a++) {
      own[a] += rows * entry(a, a);
      for (let b = 0; b < free; b++) shared[a][parameters[b]] += rows * entry(a, b);
    }
  }
  const traces = cellTraces(plan, basis, residualOf(states[group]), structure.size);
  return cells
    .map(({ row }, a) => ({ row, score: sample.rows * traces[a], information: own[a], shared: shared[a] }))
    .slice(free);
}

export function likelihoodModifications({ likelihood, parameters }: Maximum): SemModificationIndex[] {
  const { model, states } = likelihood;
  const information = new Float64Array(model.count ** 2);
  const candidates = states.flatMap((_, group) => groupCandidates(likelihood, group, information));
  const labels = states.map(({ sample }) => sample.label);
  return rankCandidates(candidates, identifiedMetric(model, information, parameters, 0), labels);
}
