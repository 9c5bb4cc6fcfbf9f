// From the user's data and options to the rows and columns of a fit.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { counted, quote } from "../../core/wording.ts";
import { labelColumn, makeTable, numberColumn, takeCells, takeRows } from "../../data/table/build.ts";
import { checkNotCopied } from "../../data/table/copies.ts";
import { readIds } from "../../data/table/keys.ts";
import { labelsOf } from "../../data/table/labels.ts";
import {
  checkHasRows,
  findMissing,
  keepComplete,
  refuseMissing,
  refuseValue,
} from "../../data/table/missing.ts";
import { numbersOf, readLabels, readNumbers, rowCount } from "../../data/table/read.ts";
import type { Column, Data } from "../../data/table/types.ts";
import { checkClusters } from "../../model/covariance.ts";
import { checkVaries, modelMatrix, termSource } from "../../model/frame.ts";
import type { Family } from "../../model/glm.ts";
import { gather, rowsWhere } from "../../numeric/grouping.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import type { RegressionProblem } from "./errors.ts";
import { type ModelFormula, predictorsOf, spellColumn } from "./formula.ts";
import { codeVariables, evaluatePredictors, evaluateVariable, expandTerms } from "./frame.ts";
import type { RegressionOptions } from "./types.ts";

/** With fewer rows per absorbed level, logistic slopes are inflated by over a tenth (Greene 2004). */
const FEWEST_LOGISTIC_ROWS_PER_LEVEL = 10;

function readOutcome(
  data: Data,
  { response }: ModelFormula,
  family: Family,
  isWeighted: boolean,
): Float64Array {
  const { column } = evaluateVariable(data, response);
  if ("codes" in column && family === "binomial") {
    throw new CausalError(
      "wrong-type",
      `The outcome ${quote(response.name)} has labels. Say which count as a success, as in oneOf(${response.name}, "...") ~ ...`,
    );
  }
  const values = numbersOf(column, response.name);
  const [isWrong, requirement] =
    family === "poisson"
      ? [(value: number) => value < 0, "counts"]
      : isWeighted
        ? [(value: number) => value < 0 || value > 1, "shares from 0 to 1"]
        : [(value: number) => value * (1 - value) !== 0 && !Number.isNaN(value), "0 or 1"];
  const row = family === "gaussian" ? -1 : values.findIndex(isWrong);
  return row < 0 ? values : refuseValue(response.name, row, values[row], requirement);
}

function readWeights(data: Data, name: string): Float64Array {
  const weights = readNumbers(data, name);
  const row = weights.findIndex((weight) => weight < 0);
  return row < 0 ? weights : refuseValue(name, row, weights[row], "weights of 0 or more");
}

/** The rows that have some weight and a value in every column. */
function selectRows(
  columns: ReadonlyMap<string, Column>,
  weights: Float64Array | undefined,
  missing: RegressionOptions["missing"],
): { kept: Int32Array; notes: Note[] } {
  const all = makeTable([...columns.keys()], [...columns.values()]);
  if (!weights?.includes(0)) return keepComplete(all, all.names, missing ?? "error");
  const weighed = rowsWhere(all.rows, (row) => weights[row] !== 0);
  if (weighed.length === 0) throw new CausalError("too-few-rows", "Every weight is 0. Use other weights.");
  for (const [name, column] of missing === "drop" ? [] : columns) {
    const gap = findMissing(takeCells(column, weighed));
    if (gap >= 0) refuseMissing(name, weighed[gap]);
  }
  const { kept, notes } = keepComplete(takeRows(all, weighed), all.names, "drop");
  return { kept: kept.map((row) => weighed[row]), notes };
}

/** `notes` say where the other rows went. */
export function refuseFewRows(rows: number, need: string, notes: readonly Note[]): never {
  throw new CausalError(
    "too-few-rows",
    [
      `A model with ${need} needs more than ${counted(rows, "row")}.`,
      ...notes.map(({ message }) => message),
      "Add rows, or use fewer variables or levels.",
    ].join(" "),
  );
}

function checkRowsPerLevel({ family, absorb, outcome }: RegressionProblem, names: readonly string[]): void {
  const thin = absorb.findIndex(({ count }) => outcome.length < FEWEST_LOGISTIC_ROWS_PER_LEVEL * count);
  if (family !== "binomial" || thin < 0) return;
  throw new CausalError(
    "too-few-rows",
    `${quote(names[thin])} has under ${FEWEST_LOGISTIC_ROWS_PER_LEVEL} rows per level, and absorbing it would inflate logistic slopes. Use family "gaussian", whose slopes are differences in the chance.`,
  );
}

/**
 * The rows in use, as the columns of a fit.
 * @param ids - More columns that must be complete, which `labelsIn` then reads.
 */
export function poseRegression(
  data: Data,
  formula: ModelFormula,
  options: RegressionOptions & { family: Family },
  ids: readonly string[] = [],
) {
  const { family, absorb = [], cluster } = options;
  const allRows = rowCount(data);
  checkHasRows(allRows);
  const variables = predictorsOf(formula);
  const predictors = evaluatePredictors(data, variables);
  const offsets = formula.offsets.map((offset) => evaluateVariable(data, offset));
  const response = readOutcome(data, formula, family, options.weights !== undefined);
  const inUse = [numberColumn(response), ...predictors.table.columns];
  if (cluster === undefined) checkNotCopied(data, inUse, { takesCluster: formula.random.length === 0 });
  const weights = options.weights === undefined ? undefined : readWeights(data, options.weights);
  const groupings = [...new Set([...absorb, ...(cluster === undefined ? [] : [cluster]), ...ids])];
  const groups = groupings.map((name) => (ids.includes(name) ? readIds : readLabels)(data, name));

  // Names are spelled as in a formula, so that one name is one column, whose gaps are the same in all of its roles.
  const { names } = predictors.table;
  const used = new Map<string, Column>([[formula.response.name, numberColumn(response)]]);
  for (const { column, settled } of offsets) used.set(settled.name, column);
  for (const [g, { codes, levels }] of groups.entries())
    used.set(spellColumn(groupings[g]), labelColumn(codes, levels));
  if (weights) used.set(spellColumn(options.weights ?? ""), numberColumn(weights));
  for (const [j, name] of names.entries()) used.set(name, predictors.table.columns[j]);
  const { kept, notes } = selectRows(used, weights, options.missing);

  const rows = kept.length;
  const intercept = formula.intercept || absorb.length > 0;
  const fewest = formula.terms.length + Number(intercept);
  if (rows <= fewest) refuseFewRows(rows, counted(fewest, "term"), notes);
  const take = (values: Float64Array) => (rows === allRows ? values : gather(values, kept));
  const labelsIn = (name: string) => {
    const { codes, levels } = groups[groupings.indexOf(name)];
    return rows === allRows ? { codes, levels } : labelsOf(takeCells(labelColumn(codes, levels), kept));
  };
  const outcome = take(response);
  checkVaries(outcome, formula.response.name);
  const table = rows === allRows ? predictors.table : takeRows(predictors.table, kept);
  const codings = codeVariables(table, variables);
  const factors = absorb.map((column) => ({ column, ...labelsIn(column) }));
  const clustersIn = (name: string) => {
    const { codes, levels } = labelsIn(name);
    return checkClusters({ count: levels.length, unitOfRow: codes }, name);
  };
  const terms = expandTerms({ ...formula, intercept }, codings);
  const source = termSource(table, codings);
  const problem: RegressionProblem & { readonly intercept: boolean } = {
    family,
    progress: options,
    outcome,
    columns: modelMatrix(terms, source).columns,
    intercept,
    weights: weights && take(weights),
    offset:
      offsets.length > 0
        ? offsets.reduce<Float64Array>(
            (total, { column, settled }) => addScaled(total, take(numbersOf(column, settled.name)), 1),
            new Float64Array(rows),
          )
        : undefined,
    absorb: factors.map(({ codes, levels }) => ({ count: levels.length, unitOfRow: codes })),
    clusters: cluster === undefined ? undefined : clustersIn(cluster),
  };
  checkRowsPerLevel(problem, absorb);
  const saved = { variables: predictors.settled, offsets: offsets.map(({ settled }) => settled), codings };
  return { problem, terms, factors, saved, notes, source, labelsIn };
}
