// What would have been under an intervention: for one student, a cohort, or the population.

import { recordOf } from "../../core/names.ts";
import { parseOptions } from "../../core/schema.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { abductRows, DEFAULT_DRAWS, drawStudent } from "./draws.ts";
import {
  type Action,
  affectedNodes,
  type Intervention,
  intervene,
  interventionFields,
  readIntervention,
} from "./intervention.ts";
import type { NodeColumns, ScmRow, ScmValues } from "./model.ts";
import {
  centerOf,
  hasRecoverableNoise,
  type Model,
  nameValues,
  openModel,
  readRows,
  readStudent,
  tableOf,
} from "./model.ts";
import type { Scm } from "./scm.ts";

/**
 * The noise of each numeric equation for one student: the observed value less what the parents predict.
 * A row does not settle the noise of a 0/1 variable or a category, so those are not listed.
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
 * @example
 * counterfactual(scm, { prior: 52, practice: 3, exam: 48 }, { shift: { practice: 2 } }).exam;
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

function expectedRows(model: Model, columns: NodeColumns, action: Action): NodeColumns {
  const after = columns.map((values) => values.slice());
  for (let row = 0; row < columns[0].length; row++) {
    const student = Float64Array.from(columns, (values) => values[row]);
    for (const [node, value] of expectedAfter(model, student, action).entries()) after[node][row] = value;
  }
  return after;
}

/** `counterfactual` for every row of a cohort, as a table of the model's variables in the same row order. */
export function counterfactualCohort(scm: Scm, data: Data, intervention: Intervention): Table {
  parseOptions("counterfactualCohort", intervention, interventionFields());
  const model = openModel(scm, "counterfactualCohort");
  const action = readIntervention(model, intervention);
  const columns = readRows(model, data);
  if (!isDetermined(model, action)) return tableOf(model, expectedRows(model, columns, action));
  const after = intervene(model, columns, abductRows(model, columns).noiseOf, action);
  // A column that did not change may be the caller's own array.
  const copies = after.map((values, node) => (values === columns[node] ? values.slice() : values));
  return tableOf(model, copies);
}
