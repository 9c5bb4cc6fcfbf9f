// A solution in the user's own terms: variances, each group's effects, and the equation that predicts.

import { countLevels } from "../../data/table/labels.ts";
import { addScaled, toArrays } from "../../numeric/linalg/matrix.ts";
import { crossedCells, partOf } from "../../numeric/sparse/random-effects.ts";
import { dot } from "../../numeric/summary.ts";
import { listAliases } from "../regression/fit.ts";
import type { RegressionEquation } from "../regression/types.ts";
import { combine, type Rows } from "./basis.ts";
import type { Solution } from "./estimate.ts";
import { covariancesOf, relativeRoot } from "./inference.ts";
import { effectsOf, type Grouping, type MixedProblem } from "./problem.ts";
import { isNested } from "./projection.ts";
import type { GroupEquation, MixedGroup, RandomTerm } from "./types.ts";

const toList = (values: ArrayLike<number>) => toArrays(values, 1, values.length)[0];

/** σ²TTᵀ, among some of the effects. */
function covarianceAmong({ design, effects }: MixedProblem, solution: Solution, among: readonly number[]) {
  const roots = among.map((a) => relativeRoot(design.places, solution.theta, effects[a].weights));
  return roots.map((one) => roots.map((other) => solution.dispersion * dot(one, other)));
}

export function describeBrackets(posed: MixedProblem, solution: Solution): RandomTerm[] {
  const { brackets, effects, design } = posed;
  return brackets.map((bracket) => {
    const own = [...effects.keys()].filter((a) => effects[a].bracket === bracket);
    return {
      group: bracket.grouping.name,
      terms: own.map((a) => effects[a].name),
      covariance: covarianceAmong(posed, solution, own),
      singular: design.places.some(
        ({ row, column }, i) => row === column && own.includes(row) && solution.theta[i] === 0,
      ),
    };
  });
}

/** One effect's values by level, from a vector over the components. */
function inOwnTerms({ design, effects }: MixedProblem, vector: Float64Array, a: number): Float64Array {
  const values = new Float64Array(design.components[a].factor.count);
  for (const [c, weight] of effects[a].weights.entries())
    if (weight !== 0) addScaled(values, partOf(design, vector, c), weight);
  return values;
}

/** The conditional covariances of two effects, by the levels of the first. */
function conditionalOf({ design, effects }: MixedProblem, solution: Solution, a: number, b: number) {
  const values = new Float64Array(design.components[a].factor.count);
  for (const [c, line] of solution.conditional.entries()) {
    for (const [d, block] of line.entries()) {
      const weight = effects[a].weights[c] * effects[b].weights[d];
      if (block && weight !== 0) addScaled(values, block, solution.dispersion * weight);
    }
  }
  return values;
}

/** The error of a group's distance from the average also holds that of the average (Henderson 1975). */
function predictionErrors(posed: MixedProblem, solution: Solution, a: number): Float64Array {
  const errors = conditionalOf(posed, solution, a, a);
  const shifts = solution.shifts.map((shift) => inOwnTerms(posed, shift, a));
  const image = new Float64Array(errors.length);
  for (const [j, shift] of shifts.entries()) {
    combine(shifts, solution.covariance.subarray(j * shifts.length, (j + 1) * shifts.length), image);
    for (let level = 0; level < errors.length; level++) errors[level] += shift[level] * image[level];
  }
  for (let level = 0; level < errors.length; level++) errors[level] = Math.sqrt(Math.max(0, errors[level]));
  return errors;
}

export function describeGrouping(
  posed: MixedProblem,
  solution: Solution,
  grouping: Grouping,
): Omit<MixedGroup, "icc" | "iccInterval"> {
  const { students, effects } = posed;
  const count = (codes: Int32Array) => toList(countLevels(codes, grouping.count));
  const studentsIn = ({ codes, levels }: Exclude<typeof students, true | undefined>) =>
    count(crossedCells(grouping, { codes, count: levels.length }).left);
  return {
    group: grouping.name,
    levels: grouping.levels,
    rows: count(grouping.codes),
    students: students === true ? count(grouping.codes) : students ? studentsIn(students) : null,
    effects: effectsOf(posed, grouping).map((a) => ({
      term: effects[a].name,
      estimates: toList(inOwnTerms(posed, solution.effects, a)),
      se: toList(predictionErrors(posed, solution, a)),
    })),
  };
}

/** In the order of a regression's equation: the slopes, then the level, which is 0 with no intercept. */
function withLevelLast({ problem }: MixedProblem, rows: Rows): Rows {
  return problem.intercept ? [...rows.slice(1), rows[0]] : [...rows, new Float64Array(rows.length)];
}

export function writeFixedEquation(posed: MixedProblem, solution: Solution): RegressionEquation {
  const { fixed, terms, problem, saved } = posed;
  const contrasts = withLevelLast(posed, fixed.centered);
  const estimates = contrasts.map((contrast) => dot(contrast, solution.coefficients));
  return {
    ...saved,
    terms: fixed.kept.map((j) => terms[j]),
    centers: toList(fixed.centers),
    slopes: estimates.slice(0, -1),
    level: estimates[fixed.kept.length],
    covariance: covariancesOf(contrasts, solution.covariance),
    aliases: listAliases(problem, terms, fixed.kept),
    absorbed: [],
  };
}

export function writeGroupEquation(
  posed: MixedProblem,
  solution: Solution,
  grouping: Grouping,
): GroupEquation {
  const { design, effects, fixed, groupings } = posed;
  const own = effectsOf(posed, grouping);
  return {
    columns: grouping.columns,
    terms: own.map((a) => effects[a].term),
    covariance: covarianceAmong(posed, solution, own),
    shifts: own.map((a) => {
      const shifts = solution.shifts.map((shift) => inOwnTerms(posed, shift, a));
      return withLevelLast(posed, fixed.loadings).map((weights) => toList(combine(shifts, weights)));
    }),
    within: groupings.flatMap((outer, group) => {
      const others = effectsOf(posed, outer);
      if (!isNested(design, own[0], others[0])) return [];
      return {
        group,
        levels: outer === grouping ? null : toList(design.blocks[own[0]][others[0]].right),
        covariances: own.map((a) => others.map((b) => toList(conditionalOf(posed, solution, a, b)))),
      };
    }),
  };
}
