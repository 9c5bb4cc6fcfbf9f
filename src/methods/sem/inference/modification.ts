// Modification indices: the score test for freeing one more parameter, by the expected information (Sörbom 1989).
import { CausalError } from "../../../core/error.ts";
import { dot } from "../../../numeric/summary.ts";
import { applyMetric, type Metric } from "../metric.ts";
import type { Model } from "../model.ts";
import type { Row } from "../syntax/parameter-table.ts";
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
  const { observed, latent, predictors, indicators, outcomes, causes } = roles;
  const targets = (names: readonly string[]) =>
    names.filter((name) => thresholds.size === 0 || !predictors.includes(name));
  const cross = (lefts: readonly string[], op: Operator, rights: readonly string[]): Relation[] =>
    lefts.flatMap((lhs) => rights.filter((rhs) => rhs !== lhs).map((rhs) => ({ lhs, op, rhs })));
  const regressed = [...new Set([...outcomes, ...causes])];
  const own = rows.filter((row) => row.group === group);
  const seen = new Set(own.map(keyOf));
  const modeled = observed.filter((name) => !predictors.includes(name));
  const measures = modeled.filter((name) => !regressed.includes(name));
  const related = modeled.filter((name) => indicators.has(name) || regressed.includes(name));
  const added = [
    ...cross(latent, "=~", measures),
    ...cross(related, "~~", related),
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
