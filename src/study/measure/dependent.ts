// Setting aside variables that others determine.
import type { Note } from "../../core/note.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import type { LinearModel } from "../../model/fitted.ts";
import { fitModel } from "../../model/fitted.ts";
import { covarianceOf, invertScatter } from "../../numeric/covariance.ts";
import { gather, rowsWhere } from "../../numeric/grouping.ts";
import { type Dependency, findDependencies } from "../../numeric/linalg/cholesky.ts";
import { fillWithMean, hasMissing } from "../../numeric/missing.ts";
import { DEPENDENCE_TOLERANCE, NEAR_OUTCOME, SPARE_STUDENTS } from "../policy.ts";
import type { MeasuredVariable } from "./variables.ts";

export interface CodedVariable extends MeasuredVariable {
  /** A category's levels, baseline first; null for a number. */
  readonly levels: readonly string[] | null;
  /** Whether some of the column's labels count as the baseline. */
  readonly hasMergedLevels?: boolean;
  /** Its values, or a 0/1 column for each level but the baseline. NaN is missing. */
  readonly values: readonly Float64Array[];
}

export function setAside(name: string, reason: string): Note {
  return { code: "variable-set-aside", message: `${quote(name)} is set aside: ${reason}.` };
}

function dependenciesOf(columns: readonly Float64Array[]): Dependency[] {
  return findDependencies(covarianceOf(columns).covariance, columns.length, DEPENDENCE_TOLERANCE);
}

/**
 * Filling gaps with means finds copies that share their gaps, and the complete rows find totals that do not.
 * Among few rows two rare levels often coincide, so the second way counts only for columns of many values.
 */
function findDependent(columns: readonly Float64Array[]): Dependency[] {
  const filled = columns.map(fillWithMean);
  const found = dependenciesOf(filled);
  const gapped = columns.filter(hasMissing);
  const complete = rowsWhere(columns[0].length, (row) =>
    gapped.every((values) => !Number.isNaN(values[row])),
  );
  if (gapped.length === 0 || complete.length < columns.length + SPARE_STUDENTS) return found;
  const subset = columns.map((values) => gather(values, complete));
  const isNew = ({ column }: Dependency) => !found.some((known) => known.column === column);
  const isTelling = ({ column, on }: Dependency) =>
    new Set(subset[column]).size > 2 || (on.length === 1 && agreeWhereSeen(columns[column], columns[on[0]]));
  return [...found, ...dependenciesOf(subset).filter(isNew).filter(isTelling)];
}

function agreeWhereSeen(a: Float64Array, b: Float64Array): boolean {
  const rows = rowsWhere(a.length, (row) => !Number.isNaN(a[row] + b[row]));
  return dependenciesOf([gather(b, rows), gather(a, rows)]).length > 0;
}

/** Keeps the earlier of any variables that determine each other. A dependent level joins its category's baseline. */
export function removeDependent(variables: readonly CodedVariable[], notes: Note[]): CodedVariable[] {
  const owners = variables.flatMap((variable) => variable.values.map(() => variable));
  const dependent = findDependent(variables.flatMap(({ values }) => values));
  return variables.flatMap((variable) => {
    const own = dependent.filter(({ column }) => owners[column] === variable);
    if (own.length === 0) return [variable];
    const others = [...new Set(own.flatMap(({ on }) => on.map((column) => owners[column])))].filter(
      (other) => other !== variable,
    );
    const names = quoteAll(others.map(({ name }) => name));
    const isKept = (_: unknown, position: number) =>
      !own.some(({ column }) => column === owners.indexOf(variable) + position);
    const [baseline, ...levels] = variable.levels ?? [];
    if (own.length < variable.values.length) {
      const merged = quoteAll(levels.filter((level, position) => !isKept(level, position)));
      notes.push({
        code: "levels-merged",
        message: `In ${quote(variable.name)}, ${merged} counts as ${quote(baseline)}, since ${names} already tells those students apart.`,
      });
      return [
        {
          ...variable,
          hasMergedLevels: true,
          levels: [baseline, ...levels.filter(isKept)],
          values: variable.values.filter(isKept),
        },
      ];
    }
    const disguise = others.some(({ role }) => role === "outcome")
      ? ", so it is the outcome in disguise"
      : "";
    notes.push(
      setAside(
        variable.name,
        `it ${others.length > 1 ? "follows exactly from" : "duplicates"} ${names}${disguise}`,
      ),
    );
    return [];
  });
}

/** The coarsest of 1, 0.1, 0.01 and 0.001 of which every value is a multiple, or 0. */
function recordedStep(values: Float64Array): number {
  const isStep = (step: number) =>
    values.every((value) => Math.abs(value / step - Math.round(value / step)) < 1e-6);
  return [1, 0.1, 0.01, 0.001].find(isStep) ?? 0;
}

/** Whether the residuals are nothing, or just what rounding to the values' own digits leaves: uniform within half a step. */
function isRoundingError({ residuals, residualDf, fit, rows }: LinearModel, values: Float64Array): boolean {
  if (fit.residualSquares <= DEPENDENCE_TOLERANCE * fit.totalSquares) return true;
  const step = recordedStep(values);
  const ratio = fit.residualSquares / residualDf / (step ** 2 / 12);
  const bound = step * (0.5 + Math.sqrt((rows - residualDf) / rows));
  const hasManySteps = fit.totalSquares > 9 * rows * step ** 2;
  return (
    hasManySteps && ratio > 0.6 && ratio < 1.4 && residuals.every((residual) => Math.abs(residual) < bound)
  );
}

/**
 * Sets aside a variable that is computed from the outcome and other variables, as an overall mark is from the exam.
 * Every part of such a sum follows from the rest, so the one that goes is the one closest to the outcome.
 */
export function removeDisguises(
  variables: readonly CodedVariable[],
  outcomes: Float64Array,
  notes: Note[],
): readonly CodedVariable[] {
  const all = variables.flatMap(({ values }) => values);
  const complete = rowsWhere(outcomes.length, (row) => all.every((values) => !Number.isNaN(values[row])));
  const hasEnough = (rows: number) => rows >= 2 * all.length + SPARE_STUDENTS;
  if (!hasEnough(outcomes.length)) return variables;
  const columns = [...all, outcomes].map((values) =>
    hasEnough(complete.length) ? gather(values, complete) : fillWithMean(values),
  );
  const size = columns.length;
  const { covariance } = covarianceOf(columns);
  // A little noise in every column lets an exact sum be inverted too.
  const { inverse } = invertScatter(
    covariance.map((entry, at) => (at % (size + 1) === 0 ? entry * (1 + 1e-8) : entry)),
    size,
  );
  const squaredCorrelation = (matrix: Float64Array, j: number) =>
    matrix[j * size + size - 1] ** 2 / (matrix[j * (size + 1)] * matrix[size * size - 1]) || 0;
  const ranked = variables
    .filter(({ role, levels }) => role !== "laterMark" && !levels)
    .map((variable) => ({ variable, column: all.indexOf(variable.values[0]) }))
    .map((entry) => ({ ...entry, alone: squaredCorrelation(covariance, entry.column) }))
    .sort((a, b) => b.alone - a.alone);
  const disguise = ranked.find(({ column }) => {
    if (squaredCorrelation(inverse, column) < NEAR_OUTCOME) return false;
    return isRoundingError(fitModel(columns.toSpliced(column, 1), columns[column]), columns[column]);
  })?.variable;
  if (disguise) {
    notes.push(
      setAside(
        disguise.name,
        "it follows exactly from the outcome and the other variables, so it is the outcome in disguise",
      ),
    );
    return removeDisguises(
      variables.filter((variable) => variable !== disguise),
      outcomes,
      notes,
    );
  }
  for (const { variable } of ranked.filter(({ alone }) => alone > NEAR_OUTCOME)) {
    const message = `${quote(variable.name)} is almost the outcome itself. If it is computed from the outcome, leave it out: it would distort every effect.`;
    notes.push({ code: "near-outcome", message });
  }
  return variables;
}
