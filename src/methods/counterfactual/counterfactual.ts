// What would have been under an intervention: for one student, a cohort, or the population.

import { recordOf } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import { type SeedOptions, seedField } from "../../core/random.ts";
import { aCount, optional, parseOptions } from "../../core/schema.ts";
import { quoteAll } from "../../core/wording.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { mean, percentileInterval, standardDeviation } from "../../numeric/summary.ts";
import { abductRows, DEFAULT_DRAWS, drawStudent } from "./draws.ts";
import {
  type Action,
  affectedNodes,
  type Intervention,
  intervene,
  interventionFields,
  readIntervention,
} from "./intervention.ts";
import {
  centerOf,
  hasRecoverableNoise,
  levelShares,
  type Model,
  type ModelNode,
  type NodeColumns,
  nameValues,
  openModel,
  readPartialStudent,
  readRows,
  readStudent,
  type ScmRow,
  type ScmValues,
  tableOf,
} from "./model.ts";
import type { Scm } from "./scm.ts";

/**
 * Shows what is particular to one student: the noise of each numeric equation, which is the observed value less what
 * the parents predict. A row does not settle the noise of a 0/1 variable or a category, so those are not listed.
 *
 * @example
 * ```ts
 * const scm = createScm({ equations: { exam: { intercept: 40, coefficients: { practice: 2 } } } });
 * abduct(scm, { practice: 3, exam: 48 }); // { exam: 2 }
 * ```
 */
export function abduct(scm: Scm, row: ScmRow): Record<string, number> {
  const model = openModel(scm, "abduct");
  const { noiseOf } = drawStudent(model, readStudent(model, row), 1);
  const names = Object.keys(scm.equations).filter((name) =>
    hasRecoverableNoise(model.nodes[model.find(name)]),
  );
  return recordOf(names, (name) => noiseOf(model.find(name))[0][0]);
}

/** Whether the action has one result for a complete row, rather than a distribution. */
export function isDetermined(model: Model, action: Action): boolean {
  return affectedNodes(model, action).every(
    (node) => action.set.has(node) || hasRecoverableNoise(model.nodes[node]),
  );
}

/** One student's values after the action: means over the noise that the row leaves open. */
export function expectedAfter(model: Model, student: Float64Array, action: Action): Float64Array {
  const { columns, noiseOf } = drawStudent(model, student, isDetermined(model, action) ? 1 : DEFAULT_DRAWS);
  const after = intervene(model, columns, noiseOf, action);
  return student.map((value, node) =>
    after[node] === columns[node] ? value : centerOf(model.nodes[node], after[node]),
  );
}

/**
 * What one student's variables would have been under an intervention, keeping that student's own noise.
 * Where it passes through a 0/1 variable or a category, the values are expected ones: a 0/1 variable gives
 * its probability, and a category its likeliest level. `counterfactualDistribution` gives the whole distribution.
 *
 * @remarks
 * A number that was never negative in the data, such as minutes, is not moved below 0, and its effects follow from the
 * held value. Setting it below 0 is refused. `keepInRange` changes that.
 *
 * @example
 * ```ts
 * counterfactual(scm, { prior: 52, practice: 3, exam: 48 }, { shift: { practice: 2 } }).exam;
 * ```
 * @see Pearl (2009), "Causality", section 7.1: abduction, action, prediction.
 */
export function counterfactual<Row extends ScmRow>(
  scm: Scm,
  row: Row,
  intervention: Intervention,
): ScmValues<Row> {
  parseOptions("counterfactual", intervention, interventionFields());
  const model = openModel(scm, "counterfactual", row);
  const student = readStudent(model, row);
  return nameValues(model, expectedAfter(model, student, readIntervention(model, intervention)));
}

function expectedRows(
  model: Model,
  columns: NodeColumns,
  action: Action,
  progress: ProgressOptions,
): NodeColumns {
  const after = columns.map((values) => values.slice());
  for (let row = 0; row < columns[0].length; row++) {
    reportProgress(progress, "rows", row, columns[0].length);
    const student = Float64Array.from(columns, (values) => values[row]);
    for (const [node, value] of expectedAfter(model, student, action).entries()) after[node][row] = value;
  }
  return after;
}

/**
 * Gives the `counterfactual` of every row of a cohort, as a table of the model's variables in the same row order.
 *
 * @example
 * ```ts
 * toRows(counterfactualCohort(scm, students, { shift: { practice: 2 } }));
 * ```
 */
export function counterfactualCohort(
  scm: Scm,
  data: Data,
  intervention: Intervention & ProgressOptions,
): Table {
  parseOptions("counterfactualCohort", intervention, { ...interventionFields(), ...progressFields() });
  const model = openModel(scm, "counterfactualCohort");
  const action = readIntervention(model, intervention);
  const columns = readRows(model, data);
  if (!isDetermined(model, action)) return tableOf(model, expectedRows(model, columns, action, intervention));
  reportProgress(intervention, "rows", 0, columns[0].length);
  const after = intervene(model, columns, abductRows(model, columns).noiseOf, action);
  // A column that did not change may be the caller's own array.
  const copies = after.map((values, node) => (values === columns[node] ? values.slice() : values));
  return tableOf(model, copies);
}

export interface DistributionOptions extends Intervention, SeedOptions, ProgressOptions {
  /** From 100 to 1,000,000. Default 4,000. */
  readonly draws?: number;
}

/** The distribution of a number; the mean of a 0/1 variable is its probability. */
export interface NumberDistribution {
  readonly mean: number;
  readonly sd: number;
  /** Holds 95% of the draws. */
  readonly interval: readonly [number, number];
}

export interface Distributions {
  readonly numbers: Readonly<Record<string, NumberDistribution>>;
  /** For each category, the probability of each level. */
  readonly categories: Readonly<Record<string, Readonly<Record<string, number>>>>;
}

export interface CounterfactualDistribution {
  readonly kind: "counterfactualDistribution";
  readonly before: Distributions;
  readonly after: Distributions;
  /** After less before, draw by draw, for each number. */
  readonly changes: Readonly<Record<string, NumberDistribution>>;
  readonly draws: number;
  readonly notes: readonly Note[];
}

function describeNumbers(
  model: Model,
  columns: NodeColumns,
  progress: ProgressOptions,
): Distributions["numbers"] {
  const names = model.names.filter((name) => model.nodes[model.find(name)].type !== "category");
  return recordOf(names, (name, done) => {
    reportProgress(progress, "distributions", done, names.length);
    const draws = columns[model.find(name)];
    return { mean: mean(draws), sd: standardDeviation(draws), interval: percentileInterval(draws) };
  });
}

function describeColumns(model: Model, columns: NodeColumns, progress: ProgressOptions): Distributions {
  const sharesOf = (node: ModelNode) => {
    const shares = levelShares(node, columns[model.find(node.name)]);
    return [node.name, recordOf(node.levels ?? [], (_, level) => shares[level])] as const;
  };
  const categories = model.nodes.filter(({ type }) => type === "category");
  return {
    numbers: describeNumbers(model, columns, progress),
    categories: Object.fromEntries(categories.map(sharesOf)),
  };
}

function distributionOf(
  scm: Scm,
  row: ScmRow,
  options: DistributionOptions,
  caller: string,
): CounterfactualDistribution {
  const fields = {
    ...interventionFields(),
    draws: optional(aCount(100, 1e6), 4000),
    ...seedField(),
    ...progressFields(),
  };
  const { draws, seed } = parseOptions(caller, options, fields);
  const model = openModel(scm, caller);
  const student = readPartialStudent(model, row);
  const { columns, noiseOf } = drawStudent(model, student, draws, seed, options);
  const after = intervene(model, columns, noiseOf, readIntervention(model, options));
  const differences = after.map((values, node) => values.map((value, draw) => value - columns[node][draw]));
  const unknown = model.names.filter((name) => Number.isNaN(student[model.find(name)]));
  const message = `${quoteAll(unknown)} had no value, and came from the model, with Gaussian noise for numbers.`;
  return {
    kind: "counterfactualDistribution",
    before: describeColumns(model, columns, options),
    after: describeColumns(model, after, options),
    changes: describeNumbers(model, differences, options),
    draws,
    notes: noteIf(unknown.length > 0, "values-drawn", message),
  };
}

/**
 * One student's counterfactual as a distribution, for when the row lacks values (absent or null), or the
 * intervention passes through a 0/1 variable or a category. It takes the coefficients as known.
 *
 * @remarks
 * Unknown values are drawn by likelihood weighting, with Gaussian noise for numbers and independent roots. A drawn
 * value may start below 0. For supplied equations, give each root's `mean` and `sd` and each equation's `noiseSd` in
 * the `variables` of `createScm`.
 *
 * @example
 * ```ts
 * const student = { prior: 52, practice: null, exam: 48 };
 * counterfactualDistribution(scm, student, { set: { practice: 5 } }).after.numbers.exam.interval;
 * ```
 */
export function counterfactualDistribution(
  scm: Scm,
  row: ScmRow,
  options: DistributionOptions,
): CounterfactualDistribution {
  return distributionOf(scm, row, options, "counterfactualDistribution");
}

/**
 * Simulates the population that the model describes, before and after an intervention. Roots are independent, and
 * numbers have Gaussian noise; `counterfactualCohort` uses real students instead.
 *
 * @example
 * ```ts
 * simulateIntervention(scm, { shift: { practice: 2 } }).changes.exam.mean;
 * ```
 */
export function simulateIntervention(scm: Scm, options: DistributionOptions): CounterfactualDistribution {
  return distributionOf(scm, {}, options, "simulateIntervention");
}
