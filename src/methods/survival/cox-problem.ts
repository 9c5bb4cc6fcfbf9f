// From a formula and the user's data to the rows and columns of a Cox model.

import { CausalError } from "../../core/error.ts";
import { indexOfName } from "../../core/names.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { counted, quote } from "../../core/wording.ts";
import { takeRows } from "../../data/table/build.ts";
import { checkNotCopied } from "../../data/table/copies.ts";
import { keyName } from "../../data/table/keys.ts";
import { checkHasRows } from "../../data/table/missing.ts";
import { findColumn, rowCount } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { checkClusters } from "../../model/covariance.ts";
import { modelMatrix, termSource } from "../../model/frame.ts";
import { mean, sum } from "../../numeric/summary.ts";
import { type ModelFormula, parsePredictors, predictorsOf } from "../regression/formula.ts";
import {
  codeVariables,
  coefficientName,
  columnsOf,
  evaluatePredictors,
  expandTerms,
} from "../regression/frame.ts";
import { findRareTerms } from "../regression/rare.ts";
import { createPartialLikelihood } from "./partial-likelihood.ts";
import { findRiskSets } from "./risk-sets.ts";
import { readSpells, unitsOf } from "./rows.ts";
import type { CoxOptions } from "./types.ts";

function readFormula(text: string): Omit<ModelFormula, "response"> {
  const formula = parsePredictors(text);
  const special = formula.variables.map(({ name }) => /^(strata|cluster)\(/.exec(name)?.[1]).find(Boolean);
  const problem = [
    special && `has no ${special}(). Pass that column as the option ${special}`,
    formula.random.length > 0 && "has no terms like (1 | group). Pass the group as cluster, or as strata",
    formula.offsets.length > 0 && "takes no offset. Make it a term",
    formula.terms.length === 0 && "needs a predictor. Without one, use survivalCurves",
  ].find(Boolean);
  if (problem) throw new CausalError("invalid-formula", `The formula of a Cox model ${problem}.`);
  // The baseline hazard stands for the intercept, so a category always drops its first level.
  return { ...formula, intercept: true };
}

function checkNoOutcome(data: Data, read: readonly string[], outcomes: readonly string[]): void {
  const known = outcomes.map((name) => findColumn(data, name));
  const found = read.find((name) => known.includes(findColumn(data, name)));
  if (found === undefined) return;
  throw new CausalError(
    "invalid-formula",
    `${quote(found)} says how or when a row ends, so it cannot predict that. For a ratio that changes over time, use the column at which each spell starts.`,
  );
}

export function poseCox(data: Data, text: string, options: CoxOptions & ProgressOptions) {
  const formula = readFormula(text);
  checkHasRows(rowCount(data));
  const variables = predictorsOf(formula);
  const known = variables.map(({ name }) => name);
  for (const name of Object.keys(options.labels ?? {})) indexOfName(name, known, "variable to label");
  const predictors = evaluatePredictors(data, variables);
  const { strata: strataKey, cluster, ties = "efron" } = options;
  const spells = readSpells(data, options, [strataKey, cluster], predictors.table);
  checkNoOutcome(data, variables.flatMap(columnsOf), [options.time, ...spells.eventColumns]);
  if (cluster === undefined) checkNotCopied(data, predictors.table.columns, { takesCluster: true });
  const isWhole = spells.kept.length === predictors.table.rows;
  const table = isWhole ? predictors.table : takeRows(predictors.table, spells.kept);
  const codings = codeVariables(table, variables);
  const terms = expandTerms(formula, codings);
  const events = sum(spells.event);
  if (events <= terms.length) {
    throw new CausalError(
      "too-few-rows",
      `A model with ${counted(terms.length, "coefficient")} needs more than ${counted(events, "event")}. Add students, or use fewer variables or levels.`,
    );
  }
  const { columns } = modelMatrix(terms, termSource(table, codings));
  const strataLabels = strataKey === undefined ? undefined : spells.labelsIn(strataKey);
  const strata = strataLabels && unitsOf(strataLabels);
  const centers = Float64Array.from(columns, (column) => mean(column));
  return {
    spells,
    events,
    strata,
    strataNames: strataLabels?.levels ?? ["all"],
    clusters:
      cluster === undefined ? undefined : checkClusters(unitsOf(spells.labelsIn(cluster)), keyName(cluster)),
    names: terms.map(coefficientName),
    equation: { variables: predictors.settled, codings, terms, centers: Array.from(centers) },
    likelihood: createPartialLikelihood({
      columns,
      centers,
      sets: findRiskSets(spells, strata),
      ties,
      progress: options,
    }),
    /** The coefficients that rest on fewer than five of these events. */
    rareAmong: (event: Float64Array) =>
      findRareTerms({ columns, outcome: event, weights: event, family: "binomial" }, terms, codings),
  };
}

export type CoxProblem = ReturnType<typeof poseCox>;
