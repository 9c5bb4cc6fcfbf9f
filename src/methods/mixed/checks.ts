// Refusing a model whose variances the data cannot determine.

import { CausalError } from "../../core/error.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import { refuseValue } from "../../data/table/missing.ts";
import { numbersOf } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { findDependencies } from "../../numeric/linalg/cholesky.ts";
import { partOf, sumByLevel } from "../../numeric/sparse/random-effects.ts";
import { dot, sum } from "../../numeric/summary.ts";
import { evaluateVariable } from "../regression/frame.ts";
import type { Grouping, MixedProblem } from "./problem.ts";

function refuse(message: string): never {
  throw new CausalError("not-identified", message);
}

function checkCounts(
  { family, formula: { response }, problem: { outcome } }: MixedProblem,
  data: Data,
): void {
  const wrong = family === "poisson" ? outcome.find((value) => !Number.isInteger(value)) : undefined;
  if (wrong === undefined) return;
  // Rows may have been dropped, so its place is found in the data.
  const row = numbersOf(evaluateVariable(data, response).column, response.name).indexOf(wrong);
  refuseValue(response.name, row, wrong, "whole counts");
}

/** A count's own variance is known, so in a Poisson model an effect for each row measures overdispersion. */
function checkRowsPerGroup({ family, brackets, problem: { outcome } }: MixedProblem): void {
  for (const { grouping, terms } of family === "poisson" ? [] : brackets) {
    if (grouping.count * terms.length < outcome.length) continue;
    throw new CausalError(
      "too-few-rows",
      grouping.count === outcome.length
        ? `${quote(grouping.name)} has one row per group, so differences between groups cannot be told from those between rows. Leave out its random term, or group by something that rows share.`
        : `${quote(grouping.name)} has ${grouping.count * terms.length} random effects for ${outcome.length} rows. Use fewer random slopes, or more rows per group.`,
    );
  }
}

function variesWithin({ codes, count }: Grouping, values: Float64Array): boolean {
  const seen = new Float64Array(count).fill(Number.NaN);
  for (let row = 0; row < codes.length; row++) {
    if (Math.abs(seen[codes[row]] - values[row]) > 0) return true;
    seen[codes[row]] = values[row];
  }
  return false;
}

function checkOutcomeVaries({ family, formula, effects, problem }: MixedProblem): void {
  for (const { bracket, term } of family === "poisson" ? [] : effects) {
    if (term !== null || variesWithin(bracket.grouping, problem.outcome)) continue;
    refuse(
      `${quote(formula.response.name)} never varies within a group of ${quote(bracket.grouping.name)}, so the groups predict it perfectly. Keep one row per group, and leave out that random term.`,
    );
  }
}

/**
 * The rows' covariance is a sum of known matrices times the variances and covariances, and times σ². They are
 * identified if those matrices are linearly independent, which their inner products show.
 */
function checkSeparable({ family, design: { places, blocks }, effects, problem }: MixedProblem): void {
  const size = places.length + 1;
  const products = new Float64Array(size * size);
  const inner = (a: number, b: number, c: number, d: number) =>
    dot(blocks[a][b].products, blocks[c][d].products);
  products[0] = problem.outcome.length;
  for (const [i, { row: a, column: b }] of places.entries()) {
    products[(i + 1) * size] = family === "poisson" ? 0 : 2 * sum(blocks[a][b].products);
    for (const [j, { row: c, column: d }] of places.slice(0, i + 1).entries())
      products[(i + 1) * size + j + 1] = 2 * (inner(b, c, a, d) + inner(b, d, a, c));
  }
  const [dependency] = findDependencies(products, size);
  if (!dependency) return;
  const involved = [...dependency.on, dependency.column]
    .filter((at) => at > 0)
    .map((at) => effects[places[at - 1].row]);
  const groups = [...new Set(involved.map(({ bracket }) => bracket.grouping.name))];
  refuse(
    groups.length > 1
      ? `${quoteAll(groups)} group the rows alike, so their variances cannot be told apart. Keep one of them.`
      : `The variances of ${quoteAll([...new Set(involved.map(({ name }) => name))])} in ${quote(groups[0])} cannot be told apart, as when a term is given twice or takes too few values within groups. Drop a random term.`,
  );
}

/** The coefficients may already give every group an effect of its own. */
function checkNotFixed({ design, effects, fixed, problem }: MixedProblem): void {
  for (const [a, { bracket, name }] of effects.entries()) {
    if (bracket.grouping.count > fixed.columns.length) continue;
    const sums = fixed.columns.map((column) => partOf(design, sumByLevel(design, column), a));
    const explained = sum(sums.map((own) => dot(own, own))) / problem.outcome.length;
    if (explained < (1 - 1e-9) * sum(design.blocks[a][a].products)) continue;
    refuse(
      `The coefficients already give each group of ${quote(bracket.grouping.name)} its own ${quote(name)}, which leaves no variance to estimate. Drop that random term, or the predictors that tell the groups apart.`,
    );
  }
}

export function checkIdentified(problem: MixedProblem, data: Data): void {
  checkCounts(problem, data);
  checkRowsPerGroup(problem);
  checkOutcomeVaries(problem);
  checkSeparable(problem);
  checkNotFixed(problem);
}
