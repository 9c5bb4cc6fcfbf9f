import type { ProgressOptions } from "../../../core/progress.ts";
import { reportProgress } from "../../../core/progress.ts";
import { checkLimit } from "../../../data/table/limits.ts";
import { whiteningRows } from "../../../numeric/combine.ts";
import { stackRows } from "../../../numeric/linalg/matrix.ts";
import { multiplyTransposed } from "../../../numeric/linalg/product.ts";
import { dot, sum } from "../../../numeric/summary.ts";
import type { Metric } from "../metric.ts";
import type { Model } from "../model.ts";
import { createRow, dependentVariables, type Row } from "../syntax/parameter-table.ts";
import { keyOf, type Operator, type Relation } from "../syntax/parse.ts";
import type { SemModificationIndex } from "../types.ts";

/** A fixed parameter with the derivatives, summed over rows, that it would have if it were free. */
export interface Candidate {
  readonly row: Row;
  readonly score: number;
  readonly information: number;
  /** Its information shared with each free parameter. */
  readonly shared: Float64Array;
}

const MAX_WORK = 5e7;
export const CANDIDATES_PER_REPORT = 256;

/** As in lavaan: cross-loadings, covariances, regressions among the variables of regressions, and fixed values. */
export function candidateRows({ design, rows, count }: Model, group: number): Row[] {
  const { roles, thresholds } = design;
  const { latent, predictors, indicators, outcomes, causes } = roles;
  const targets = (names: readonly string[]) =>
    names.filter((name) => thresholds.size === 0 || !predictors.includes(name));
  const cross = (lefts: readonly string[], op: Operator, rights: readonly string[]): Relation[] =>
    lefts.flatMap((lhs) => rights.filter((rhs) => rhs !== lhs).map((rhs) => ({ lhs, op, rhs })));
  const regressed = [...new Set([...outcomes, ...causes])];
  const own = rows.filter((row) => row.group === group);
  const seen = new Set(own.map(keyOf));
  const modeled = dependentVariables(roles);
  const measures = modeled.filter((name) => !regressed.includes(name));
  const related = modeled.filter((name) => indicators.has(name) || regressed.includes(name));
  const added = [
    ...cross(latent, "=~", measures),
    ...cross(related, "~~", related),
    ...cross(latent, "~~", latent),
    ...cross(targets(regressed), "~", regressed),
  ].filter((relation) => !seen.has(keyOf(relation)) && seen.add(keyOf(relation)));
  const most = Math.floor(MAX_WORK / (count * design.groups));
  checkLimit(added.length, most, `modification indices for ${count} parameters`, "Use a smaller model.");
  const isDerived = ({ op, lhs, rhs }: Row) => op === "~~" && lhs === rhs && thresholds.has(lhs);
  return [
    ...own.filter((row) => !row.free && !row.exogenous && !isDerived(row)),
    ...added.map((relation) => createRow(relation, 0, group)),
  ];
}

/** The part of each candidate's information that the free parameters already have: sᵀVs, in the product kernel. */
function explainedInformation(
  candidates: readonly Candidate[],
  { count, factor, duals }: Metric,
  progress: ProgressOptions,
): number[] {
  const whitener = stackRows(whiteningRows(factor, count), count);
  const explained: number[] = [];
  while (explained.length < candidates.length) {
    reportProgress(progress, "ranking modifications", explained.length, candidates.length);
    const some = candidates.slice(explained.length, explained.length + CANDIDATES_PER_REPORT);
    const block = stackRows(
      some.map(({ shared }) => shared),
      count,
    );
    const whitened = multiplyTransposed(block, whitener, some.length, count, count);
    for (const [k, { shared }] of some.entries()) {
      const own = whitened.subarray(k * count, (k + 1) * count);
      explained.push(dot(own, own) - sum(duals.map((dual) => dot(dual, shared) ** 2)));
    }
  }
  return explained;
}

/** Leaves out the candidates that would make the model unidentified. */
export function rankCandidates(
  candidates: readonly Candidate[],
  metric: Metric,
  labels: readonly (string | null)[],
  progress: ProgressOptions,
): SemModificationIndex[] {
  const explained = explainedInformation(candidates, metric, progress);
  const indices = candidates.flatMap(({ row: { lhs, op, rhs, group }, score, information }, k) => {
    const remaining = information - explained[k];
    if (!(remaining > 1e-9 * information)) return [];
    const [index, expectedChange] = [score ** 2 / remaining, score / remaining];
    return [{ lhs, op, rhs, group: labels[group], index, expectedChange }];
  });
  return indices.sort((a, b) => b.index - a.index);
}
