// What a fitted regression says of new rows.

import { CausalError } from "../../core/error.ts";
import { indexOfName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress, reportRow } from "../../core/progress.ts";
import {
  aFlag,
  aNumber,
  andThen,
  arrayOf,
  aText,
  checkSaved,
  either,
  objectWith,
  oneOf,
  optional,
  orNull,
  parseOptions,
} from "../../core/schema.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { labelColumn, makeTable, numberColumn, takeRows, withColumns } from "../../data/table/build.ts";
import { checkHasRows, keepComplete } from "../../data/table/missing.ts";
import { numbersOf, readColumn, readLabels, rowCount } from "../../data/table/read.ts";
import type { Column, Data, Table } from "../../data/table/types.ts";
import { addEffects, createAbsorber } from "../../model/absorb.ts";
import { aCoding, codeLevels, isZeroOne, termSource } from "../../model/frame.ts";
import { FAMILIES } from "../../model/glm.ts";
import { type Estimate, estimateOf } from "../../model/inference.ts";
import { aTerm, type Term, type TermSource, termColumn, variablesOf } from "../../model/terms.ts";
import { tQuantile } from "../../numeric/distributions/jstat.ts";
import { rowsWhere } from "../../numeric/grouping.ts";
import { predictInto } from "../../numeric/least-squares.ts";
import { addScaled, applyMatrix } from "../../numeric/linalg/matrix.ts";
import { centeredDot, dot, mean, sum } from "../../numeric/summary.ts";
import { aModelVariable, coefficientName, columnsOf, evaluatePredictors, evaluateVariable } from "./frame.ts";
import { departsFrom } from "./separation.ts";
import type { Regression, RegressionEquation } from "./types.ts";

type Level = number | string | boolean;

const PRODUCTS_PER_REPORT = 4e6;

export interface RegressionEffectOptions extends ProgressOptions {
  /** A column that the formula reads, in any number of its terms. */
  readonly variable: string;
  /**
   * The values at which every row is compared. Default: the two levels of a binary variable; for a number, each row's
   * own value and that plus `change`.
   */
  readonly from?: Level;
  readonly to?: Level;
  /** Default 1. */
  readonly change?: number;
  /** Default `"error"`. */
  readonly missing?: "error" | "drop";
}

/** A difference in the outcome's own units: points, chance or count. */
export interface RegressionEffect extends Estimate {
  readonly kind: "regressionEffect";
  readonly variable: string;
  readonly outcome: string;
  /** Null where each row moves by `change` from its own value. */
  readonly from: Level | null;
  readonly to: Level | null;
  readonly change: number | null;
  /** The mean outcome that the model predicts for these rows on either side. */
  readonly means: { readonly from: number; readonly to: number };
  readonly rows: number;
  readonly notes: readonly Note[];
}

export function anEquation() {
  const variables = arrayOf(aModelVariable());
  const factor = andThen<{ levels: string[] }>(
    objectWith({ column: aText(), levels: arrayOf(aText()) }),
    ({ levels }) => objectWith({ effects: arrayOf(aNumber(), levels.length) }),
  );
  return andThen<RegressionEquation>(objectWith({ terms: arrayOf(aTerm()) }), ({ terms: { length } }) =>
    objectWith({
      variables,
      offsets: variables,
      codings: arrayOf(aCoding()),
      centers: arrayOf(aNumber(), length),
      slopes: arrayOf(aNumber(), length),
      level: aNumber(),
      covariance: arrayOf(arrayOf(aNumber(), length + 1), length + 1),
      aliases: arrayOf(
        objectWith({
          term: aTerm(),
          combination: arrayOf(aNumber(), length + 1),
          separates: optional(aFlag()),
        }),
      ),
      absorbed: arrayOf(factor),
    }),
  );
}

function aRegression() {
  return objectWith({
    outcome: aText(),
    family: oneOf("gaussian", "binomial", "poisson"),
    coefficients: arrayOf(objectWith({ term: aText(), df: orNull(aNumber({ above: 0 })) })),
    withoutErrors: arrayOf(objectWith({ term: aText() })),
    aliased: arrayOf(aText()),
    equation: anEquation(),
  });
}

const checkRegression = (model: Regression) =>
  checkSaved(model, { kind: "regression", version: 1, madeBy: "fitRegression", schema: aRegression });

export function termColumns(
  terms: readonly Term[],
  source: TermSource,
  progress: ProgressOptions,
): Float64Array[] {
  return terms.map((term, done) => {
    reportProgress(progress, "terms", done, terms.length);
    return termColumn(term, source);
  });
}

/**
 * The rows' model columns and linear predictors, which are NaN where they have no finite estimate.
 * A row for which the model cannot tell its terms apart is refused.
 */
export function evaluateRows(
  { equation }: Pick<Regression, "equation">,
  data: Data,
  progress: ProgressOptions = {},
) {
  const rows = rowCount(data);
  reportProgress(progress, "reading", 0, 1);
  const source = termSource(evaluatePredictors(data, equation.variables).table, equation.codings);
  const columns = termColumns(equation.terms, source, progress);
  const combine = (slopes: readonly number[], means: readonly number[], level: number) =>
    predictInto(
      { slopes: Float64Array.from(slopes), means: Float64Array.from(means), level },
      columns,
      new Float64Array(rows),
    );
  const linear = combine(equation.slopes, equation.centers, equation.level);
  // Separated rows come first, since the other relations were learned without them.
  const aliases = equation.aliases.toSorted((a, b) => Number(b.separates ?? 0) - Number(a.separates ?? 0));
  for (const [done, { term, combination, separates }] of aliases.entries()) {
    reportProgress(progress, "aliases", done, aliases.length);
    const implied = combine(
      combination.slice(0, -1),
      equation.centers.map(() => 0),
      combination[columns.length],
    );
    const values = termColumn(term, source);
    const outside = rowsWhere(
      rows,
      (at) => !Number.isNaN(linear[at]) && departsFrom(values[at], implied[at]),
    );
    if (separates) for (const at of outside) linear[at] = Number.NaN;
    const row = separates ? -1 : (outside[0] ?? -1);
    if (row < 0) continue;
    throw new CausalError(
      "not-identified",
      `Row ${row + 1} has values that never occurred together in the fit, where ${quote(coefficientName(term))} followed from the other terms. Leave out such rows, or that term.`,
    );
  }
  for (const offset of equation.offsets)
    addScaled(linear, numbersOf(evaluateVariable(data, offset).column, offset.name), 1);
  const factors = equation.absorbed.map(({ column, levels }) => ({
    count: levels.length,
    unitOfRow: codeLevels(data, column, levels),
  }));
  for (const [f, factor] of factors.entries()) addEffects([factor], equation.absorbed[f].effects, linear);
  return { columns, linear, factors, source };
}

/** The error of a contrast of the slopes and then the level. */
export function errorAlong(covariance: Float64Array, contrast: ArrayLike<number>): number {
  return Math.sqrt(Math.max(0, dot(contrast, applyMatrix(covariance, contrast))));
}

/** The fewest degrees of freedom among some coefficients or, if none of them is reported, among all. */
export function leastDf(
  { coefficients }: Pick<Regression, "coefficients">,
  among: readonly string[] = [],
): number {
  const own = coefficients.filter(({ term }) => among.includes(term));
  return Math.min(...(own.length > 0 ? own : coefficients).map(({ df }) => df ?? Infinity));
}

/**
 * Predicts each row's expected outcome, in the outcome's own units: `predicted`, and `lower` and `upper` for the 95%
 * interval of that mean. A row with a missing cell, or in a level that separates the outcomes, gets none. There is no
 * interval if columns were absorbed, or if a coefficient has no error. A combination of levels that the fit has not
 * seen is refused.
 *
 * @throws CausalError `unknown-level` for a level that the fit has not seen.
 * @example
 * ```ts
 * predictRegression(fitRegression(lastTerm, "passed ~ gpa", { family: "binomial" }), thisTerm);
 * ```
 */
export function predictRegression(
  model: Regression,
  data: Data,
  options: ProgressOptions = {},
): Table<Record<"predicted" | "lower" | "upper", number | null>> {
  checkRegression(model);
  parseOptions("predictRegression", options, progressFields());
  checkHasRows(rowCount(data));
  const { centers, absorbed } = model.equation;
  const { columns, linear } = evaluateRows(model, data, options);
  const covariance = Float64Array.from(model.equation.covariance.flat());
  const critical =
    absorbed.length > 0 || model.withoutErrors.length > 0 ? Number.NaN : tQuantile(0.975, leastDf(model));
  const contrast = new Float64Array(columns.length + 1).fill(1);
  const step = Math.ceil(PRODUCTS_PER_REPORT / covariance.length);
  const margins = linear.map((_, row) => {
    reportRow(options, "intervals", row, linear.length, step);
    for (let j = 0; j < columns.length; j++) contrast[j] = columns[j][row] - centers[j];
    return critical * errorAlong(covariance, contrast);
  });
  const at = (side: number) =>
    numberColumn(
      linear.map((value, row) => {
        reportRow(options, "means", row, linear.length);
        return FAMILIES[model.family].mean(side === 0 ? value : value + side * margins[row]);
      }),
    );
  return makeTable(["predicted", "lower", "upper"], [at(0), at(-1), at(1)]);
}

const hasSeparation = ({ equation }: Regression) => equation.aliases.some(({ separates }) => separates);

function leaveOutSeparated(
  model: Regression,
  table: Table,
  progress: ProgressOptions,
): { table: Table; notes: Note[] } {
  if (!hasSeparation(model)) return { table, notes: [] };
  const { linear } = evaluateRows(model, table, progress);
  const kept = rowsWhere(table.rows, (row) => !Number.isNaN(linear[row]));
  // If none would be left, the comparison itself is refused.
  if (kept.length === table.rows || kept.length === 0) return { table, notes: [] };
  const message = `Left out ${counted(table.rows - kept.length, "row")} for which the model has no finite estimate.`;
  return { table: takeRows(table, kept), notes: [{ code: "separation", message }] };
}

/** The variable's column on both sides of the comparison. */
function settle(model: Regression, table: Table, { variable, from, to, change }: RegressionEffectOptions) {
  const column = readColumn(table, variable);
  const coded = model.equation.variables.find((candidate) => candidate.column === variable);
  const coding = model.equation.codings.find(({ name }) => name === coded?.name);
  const fitted = coding?.type === "category" ? coding.levels : undefined;
  const levels: readonly Level[] | undefined =
    column.type === "boolean"
      ? [false, true]
      : "codes" in column
        ? (fitted ?? readLabels(table, variable).levels)
        : (fitted?.map(Number) ?? (isZeroOne(column.values) && change === undefined ? [0, 1] : undefined));
  const refuse = (message: string): never => {
    throw new CausalError("invalid-option", message);
  };
  if (change !== undefined && (levels || from !== undefined || to !== undefined))
    refuse(
      `change moves a number from each row's own value. For ${quote(variable)}, pass from and to without it.`,
    );
  if (!levels && from === undefined && to === undefined) {
    const moved = numbersOf(column, variable).map((value) => value + (change ?? 1));
    return { ends: [column, numberColumn(moved)], from: null, to: null, change: change ?? 1 };
  }
  const other = (level: Level | undefined) =>
    levels?.find((candidate) => String(candidate) !== String(level));
  const first = from ?? other(to);
  const second = to ?? (levels?.length === 2 ? other(first) : undefined);
  if (first === undefined || second === undefined || String(first) === String(second))
    return refuse(
      `Name two values of ${quote(variable)} as from and to.${levels ? ` It has ${quoteAll(levels)}.` : ""}`,
    );
  const constant = (level: Level): Column => {
    if ("codes" in column) return labelColumn(new Int32Array(table.rows), [String(level)]);
    if (typeof level === "string")
      refuse(`${quote(variable)} holds no labels, so it cannot be ${quote(level)}.`);
    return { ...column, values: new Float64Array(table.rows).fill(Number(level)) };
  };
  return { ends: [constant(first), constant(second)], from: first, to: second, change: null };
}

/**
 * The difference that one variable makes to the predicted outcome, averaged over the rows of `data` with all else as
 * it is: in points, in the chance of success or in counts, through every interaction and transform. Its error is by
 * the delta method. It is a cause's effect only if the formula adjusts for all that confounds it.
 *
 * @remarks
 * The rows are taken as fixed. Those in a `separated` level are left out, with a note.
 *
 * @example
 * ```ts
 * const fit = fitRegression(students, "passed ~ tutored * gpa", { family: "binomial" });
 * regressionEffect(fit, students, { variable: "tutored" }).estimate; // 0.12 is twelve points of chance
 * ```
 */
export function regressionEffect(
  model: Regression,
  data: Data,
  given: RegressionEffectOptions,
): RegressionEffect {
  checkRegression(model);
  const level = optional(either("a number, a label, true or false", aNumber(), aText(), aFlag()));
  const options = parseOptions("regressionEffect", given, {
    variable: aText(),
    from: level,
    to: level,
    change: optional(aNumber()),
    missing: optional(oneOf("error", "drop"), "error"),
    ...progressFields(),
  });
  const { variable } = options;
  const { variables, offsets, absorbed, terms, centers } = model.equation;
  indexOfName(variable, [...new Set(variables.flatMap(columnsOf))], "predictor");
  const read = [...variables, ...offsets].flatMap(columnsOf);
  const complete = keepComplete(data, [...read, ...absorbed.map(({ column }) => column)], options.missing);
  const { table, notes } = leaveOutSeparated(model, complete.table, options);
  const readers = variables
    .filter((candidate) => columnsOf(candidate).includes(variable))
    .map(({ name }) => name);
  const own = terms
    .filter((term) => variablesOf(term).some((name) => readers.includes(name)))
    .map(coefficientName);
  const isLost = (name: string) =>
    absorbed.length > 0 && name.split(":").some((part) => readers.some((reader) => part.startsWith(reader)));
  if (
    own.length === 0 ||
    model.aliased.some(isLost) ||
    model.withoutErrors.some(({ term }) => own.includes(term))
  ) {
    throw new CausalError(
      "not-identified",
      `A coefficient of ${quote(variable)} is aliased or has no standard error, so the model cannot give its effect. Merge rare levels, or adjust for less.`,
    );
  }

  const { ends, ...compared } = settle(model, table, options);
  const family = FAMILIES[model.family];
  const sides = ends.map((column) => evaluateRows(model, withColumns(table, [variable], [column]), options));
  if (sides.some(({ linear }) => linear.includes(Number.NaN)) && hasSeparation(model)) {
    throw new CausalError(
      "not-identified",
      `At these values of ${quote(variable)} the outcome is predicted perfectly, so its effect has no interval. Compare other values, or merge rare levels.`,
    );
  }
  reportProgress(options, "means", 0, 2);
  const means = sides.map(({ linear }) => linear.map(family.mean));
  reportProgress(options, "means", 1, 2);
  const weights = means.map((values) => values.map((value) => family.variance(value) / table.rows));
  const changeOfWeights = addScaled(weights[1].slice(), weights[0], -1);
  const gradient = centers.map((center, j) => {
    reportProgress(options, "standard error", j, centers.length);
    return (
      centeredDot(sides[1].columns[j], center, weights[1]) -
      centeredDot(sides[0].columns[j], center, weights[0])
    );
  });
  if (absorbed.length > 0 && model.family !== "gaussian") {
    // A change in a slope also moves the absorbed effects, by the part of its column that they explain.
    const { columns, linear, factors } = evaluateRows(model, table, options);
    const absorb = createAbsorber(
      factors,
      linear.map((value) => family.variance(family.mean(value))),
    );
    for (const [j, column] of columns.entries()) {
      reportProgress(options, "absorbing", j, columns.length);
      gradient[j] -= dot(column, changeOfWeights) - dot(absorb(column).residuals, changeOfWeights);
    }
  }
  const se = errorAlong(Float64Array.from(model.equation.covariance.flat()), [
    ...gradient,
    sum(changeOfWeights),
  ]);
  const [from, to] = means.map((values) => mean(values));
  return {
    kind: "regressionEffect",
    variable,
    outcome: model.outcome,
    ...compared,
    ...estimateOf(to - from, se, leastDf(model, own)),
    means: { from, to },
    rows: table.rows,
    notes: [...complete.notes, ...notes],
  };
}
