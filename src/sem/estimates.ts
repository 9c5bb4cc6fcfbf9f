// The table of parameters, standardized values and R².
import { recordOf } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { quote, quoteAll } from "../core/wording.ts";
import { findDependencies, submatrix } from "../numeric/cholesky.ts";
import { evaluateFormulas, formulaGradients, formulaValues, valueOfRow } from "./formulas.ts";
import { finiteOrNull, inferAll, type Quantity, type Uncertainty } from "./inference.ts";
import type { Model } from "./model.ts";
import type { Row } from "./parameter-table.ts";
import { inGroup } from "./sample.ts";
import { cellOf, impliedCovariance, positionOf, type Structure } from "./structure.ts";
import { refuseSyntax } from "./syntax-tokens.ts";
import type { SemGroup, SemParameter } from "./types.ts";

/** One group's total and error variances, by position. */
export interface Variances {
  readonly total: Float64Array;
  readonly error: Float64Array;
}

export function variancesOf(structure: Structure): Variances {
  const diagonal = (matrix: Float64Array) =>
    Float64Array.from({ length: structure.total }, (_, i) => matrix[i * (structure.total + 1)]);
  return { total: diagonal(impliedCovariance(structure).moments), error: diagonal(structure.disturbances) };
}

/** lavaan's `std.all`: a covariance of errors becomes their correlation. */
function standardize({ layout }: Model, row: Row, value: number, { total, error }: Variances): number {
  const { target, source } = cellOf(layout, row);
  if (row.op === "~*~") return 1;
  if (row.op === "~1" || row.op === "|") return value / Math.sqrt(total[target]);
  if (row.op !== "~~") return (value * Math.sqrt(total[source])) / Math.sqrt(total[target]);
  if (target === source) return total[target] > 0 ? value / total[target] : Number.NaN;
  return value === 0 ? 0 : value / Math.sqrt(Math.abs(error[target] * error[source]));
}

function definedQuantities(
  { formulas }: Model,
  parameters: Float64Array,
  standardized: (row: Row) => number,
): Quantity[] {
  const { definitions } = formulas;
  const gradients = formulaGradients(formulas, definitions, parameters);
  const standards = evaluateFormulas(formulas, definitions, standardized);
  return formulaValues(formulas, definitions, parameters).map((estimate, index) => {
    const { name, line } = definitions[index];
    if (!Number.isFinite(estimate) || !gradients[index].every(Number.isFinite)) {
      refuseSyntax(line, `${quote(name)} has no finite value and slope at the estimates`);
    }
    const gradient = [...gradients[index].entries()].filter(([, slope]) => slope !== 0);
    return { estimate, standardized: finiteOrNull(standards[index][0]), gradient };
  });
}

export function listParameters(
  model: Model,
  parameters: Float64Array,
  uncertainty: Uncertainty,
  variances: readonly Variances[],
  labels: readonly (string | null)[],
): SemParameter[] {
  const { rows, formulas } = model;
  const standardized = (row: Row) =>
    standardize(model, row, valueOfRow(row, parameters), variances[row.group]);
  const quantities = rows.map(
    (row): Quantity => ({
      estimate: valueOfRow(row, parameters),
      standardized: finiteOrNull(standardized(row)),
      gradient: row.free ? [[row.parameter, 1]] : [],
    }),
  );
  const estimates = inferAll(
    quantities.concat(definedQuantities(model, parameters, standardized)),
    uncertainty,
    (draw) =>
      rows.map((row) => valueOfRow(row, draw)).concat(formulaValues(formulas, formulas.definitions, draw)),
  );
  return estimates.map(({ estimate, se, z, pValue, interval, standardized }, index): SemParameter => {
    const { name, text } = formulas.definitions[index - rows.length] ?? {};
    const row: Row | undefined = rows[index];
    const {
      lhs = name,
      op = ":=",
      rhs = text,
      label = name,
      free = false,
      added = false,
      exogenous = false,
    } = row ?? {};
    const group = row ? labels[row.group] : null;
    return {
      lhs,
      op,
      rhs,
      group,
      label,
      free,
      added,
      exogenous,
      estimate,
      se,
      z,
      pValue,
      interval,
      standardized,
    };
  });
}

export function explainedShares(
  { design: { roles }, layout }: Model,
  { total, error }: Variances,
): SemGroup["r2"] {
  const dependent = [...roles.observed, ...roles.latent].filter(
    (name) => roles.indicators.has(name) || roles.outcomes.has(name),
  );
  return recordOf(dependent, (name) => {
    const at = positionOf(layout, name);
    return error[at] >= 0 && total[at] > 0 ? 1 - error[at] / total[at] : null;
  });
}

/** Flags negative variances, and covariances that no real variables could have. */
export function improperNotes({ positions, disturbances, total }: Structure, label: string | null): Note[] {
  const named = (sign: number) =>
    [...positions].filter(([, at]) => Math.sign(disturbances[at * (total + 1)]) === sign);
  const advice =
    "The solution is improper, and its R² may be null: the model may be wrong, or the sample too small.";
  const negative = named(-1).map(([name]) => name);
  if (negative.length > 0) {
    return [
      {
        code: "negative-variance",
        message: `The variance estimate of ${quoteAll(negative)} is negative${inGroup(label)}. ${advice}`,
      },
    ];
  }
  const varying = named(1);
  const matrix = submatrix(
    disturbances,
    total,
    varying.map(([, at]) => at),
  );
  for (let i = 0; i < matrix.length; i += varying.length + 1) matrix[i] *= 1 + 1e-8;
  const [found] = findDependencies(matrix, varying.length);
  if (!found) return [];
  const names = quoteAll([...found.on, found.column].map((index) => varying[index][0]));
  const message = `The estimated covariances of ${names} are impossible${inGroup(label)}, like a correlation above 1. ${advice}`;
  return [{ code: "not-positive-definite", message }];
}
