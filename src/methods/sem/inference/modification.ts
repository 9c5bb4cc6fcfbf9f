import { checkLimit } from "../../../data/table/limits.ts";
import { dot } from "../../../numeric/summary.ts";
import { applyMetric, type Metric } from "../metric.ts";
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

/** Leaves out the candidates that would make the model unidentified. */
export function rankCandidates(
  candidates: readonly Candidate[],
  metric: Metric,
  labels: readonly (string | null)[],
): SemModificationIndex[] {
  const indices = candidates.flatMap(({ row: { lhs, op, rhs, group }, score, information, shared }) => {
    const remaining = information - dot(shared, applyMetric(metric, shared.slice()));
    if (!(remaining > 1e-9 * information)) return [];
    const [index, expectedChange] = [score ** 2 / remaining, score / remaining];
    return [{ lhs, op, rhs, group: labels[group], index, expectedChange }];
  });
  return indices.sort((a, b) => b.index - a.index);
}
