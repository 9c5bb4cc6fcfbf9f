// From a model formula and data to the columns that R's `model.matrix` gives, under the same names.

import { CausalError } from "../../core/error.ts";
import { indexOfName } from "../../core/names.ts";
import { aFlag, aText, objectWith, orNull } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { columnsRead } from "../../data/formula/inspect.ts";
import { parseFormula } from "../../data/formula/parse.ts";
import { printFormula } from "../../data/formula/print.ts";
import { labelColumn, makeTable } from "../../data/table/build.ts";
import { labelsByValue } from "../../data/table/labels.ts";
import { checkMeanRows } from "../../data/table/mean-rows.ts";
import { findMissing, isMissingAt } from "../../data/table/missing.ts";
import { readColumn } from "../../data/table/read.ts";
import type { Column, Data, Table } from "../../data/table/types.ts";
import { type Coding, learnCodings, refuseConstant } from "../../model/frame.ts";
import { mainTerms, type Term, variablesOf } from "../../model/terms.ts";
import { evaluateOnRoster } from "../variables/evaluate.ts";
import type { ModelFormula, ModelVariable } from "./formula.ts";

export const MOST_COEFFICIENTS = 1000;

export const aModelVariable = () =>
  objectWith({ name: aText(), column: orNull(aText()), formula: orNull(aText()), isFactor: aFlag() });

export const columnsOf = ({ column, formula }: ModelVariable) =>
  formula === null ? [column ?? ""] : columnsRead(parseFormula(formula));

/** A value that is undefined although its cells are there, such as log(0), is no missing cell to be dropped. */
function checkDefined(data: Data, name: string, column: Column, reads: readonly string[]): void {
  const cells = reads.map((read) => readColumn(data, read));
  for (let row = findMissing(column); row >= 0; row = findMissing(column, row + 1)) {
    if (cells.some((source) => isMissingAt(source, row))) continue;
    throw new CausalError(
      "invalid-value",
      `${name} is undefined in row ${row + 1}. Change the term, such as to log1p() for counts with zeros, or leave out such rows.`,
    );
  }
}

/** A variable's values, and the variable with all that it learned from these rows written out, as for `standardize`. */
export function evaluateVariable(
  data: Data,
  variable: ModelVariable,
): { column: Column; settled: ModelVariable } {
  if (variable.formula === null) {
    checkMeanRows(data, [variable.column ?? ""]);
    return { column: readColumn(data, variable.column ?? ""), settled: variable };
  }
  const { column, reads, settled } = evaluateOnRoster(data, variable.formula);
  checkMeanRows(data, reads);
  checkDefined(data, variable.name, column, reads);
  return { column, settled: { ...variable, formula: printFormula(settled) } };
}

/** As in R, true and false are the levels of a category. */
function asPredictor(column: Column, { isFactor }: ModelVariable): Column {
  if (!isFactor && column.type !== "boolean") return column;
  const { codes, levels } = labelsByValue(column);
  return labelColumn(codes, column.type === "boolean" ? levels.map((level) => level.toUpperCase()) : levels);
}

/** The predictors as a table, each under its name in the formula. */
export function evaluatePredictors(
  data: Data,
  variables: readonly ModelVariable[],
): { table: Table; settled: ModelVariable[] } {
  const evaluated = variables.map((variable) => evaluateVariable(data, variable));
  const columns = evaluated.map(({ column }, index) => asPredictor(column, variables[index]));
  return {
    table: makeTable(
      variables.map(({ name }) => name),
      columns,
    ),
    settled: evaluated.map(({ settled }) => settled),
  };
}

function withBaseline(coding: Coding, { baseline }: ModelVariable): Coding {
  if (baseline === undefined || coding.type !== "category") return coding;
  const first = indexOfName(baseline, coding.levels, "level");
  return { ...coding, levels: [baseline, ...coding.levels.toSpliced(first, 1)] };
}

/** How each variable is coded, learned from the rows in use of `evaluatePredictors`' table. */
export function codeVariables(table: Table, variables: readonly ModelVariable[]): Coding[] {
  const codings = learnCodings(table, table.names).map((coding, j) => withBaseline(coding, variables[j]));
  for (const coding of codings)
    if (coding.type === "category" && coding.levels.length < 2) refuseConstant(coding.name);
  return codings;
}

/**
 * One term per column. A category in an interaction drops its baseline only if the rest of that interaction is in an
 * earlier term; with no intercept, the first category keeps it too.
 * @see Chambers and Hastie (1992), Statistical Models in S, section 2.4.1.
 */
export function expandTerms(
  { variables, terms, intercept }: Pick<ModelFormula, "variables" | "terms" | "intercept">,
  codings: readonly Coding[],
): Term[] {
  const levelsOf = (name: string) => {
    const coding = codings.find((candidate) => candidate.name === name);
    return coding?.type === "category" ? coding.levels : [];
  };
  let hasConstant = intercept;
  let count = 0;
  return terms.flatMap((term, index) => {
    const factors = term.map((variable) => {
      const { name } = variables[variable];
      const rest = term.filter((other) => other !== variable);
      const hasMargin =
        rest.length === 0 ||
        terms.slice(0, index).some((earlier) => rest.every((other) => earlier.includes(other)));
      const everyLevel = !hasMargin || !hasConstant;
      hasConstant ||= levelsOf(name).length > 0;
      return mainTerms(name, { levelsOf }, everyLevel);
    });
    count += factors.reduce((product, { length }) => product * length, 1);
    if (count > MOST_COEFFICIENTS) {
      throw new CausalError(
        "limit-exceeded",
        `The model has over ${MOST_COEFFICIENTS} coefficients by the term ${quote(term.map((variable) => variables[variable].name).join(":"))}. Merge levels, or absorb a category.`,
      );
    }
    if (factors.length === 1) return factors[0];
    // The first variable changes fastest.
    const products = factors.reduce<Term[][]>(
      (heads, own) => own.flatMap((last) => heads.map((head) => [...head, last])),
      [[]],
    );
    return products.map((parts): Term => ({ type: "product", terms: parts }));
  });
}

/** R's name for a coefficient: `hours`, `sexM` or `hours:sexM`. */
export function coefficientName(term: Term): string {
  if (term.type === "product") return term.terms.map(coefficientName).join(":");
  return term.type === "level" ? term.variable + term.level : term.variable;
}

/** The term of the formula that a coefficient belongs to: `hours:sex` for `hours:sexM`. */
export const formulaTermOf = (term: Term): string => variablesOf(term).join(":");
