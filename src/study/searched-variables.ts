// Choosing variables on some students, for use on others.

import type { ProgressOptions } from "../core/progress.ts";
import { columnsRead } from "../data/formula/inspect.ts";
import { pickLogOptions } from "../data/formula/options.ts";
import { parseFormula } from "../data/formula/parse.ts";
import { numberColumn, takeRows, withColumns } from "../data/table/build.ts";
import { columnNames, findColumn } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import { searchVariables } from "../methods/variable-search/search.ts";
import { claimName } from "../methods/variables/profile.ts";
import { dealFolds, mapFolds } from "../model/folds.ts";
import { unitsById, unitsByPosition } from "../model/units.ts";
import { gather } from "../numeric/grouping.ts";
import { holdsMarks } from "./marks.ts";
import { type Measured, measure, pickCells } from "./measure.ts";
import type { AnalyzeOptions } from "./options.ts";
import type { Prepared } from "./population.ts";

/** Visits the population's rows outside and inside each fold. Clusters stay whole. */
export function mapStudentFolds<T>(
  { measured, population: { rows } }: Prepared,
  folds: number,
  { cluster, seed }: AnalyzeOptions,
  visit: (train: Int32Array, test: Int32Array) => T,
  progress?: ProgressOptions,
): T[] {
  const dealt =
    cluster === undefined
      ? dealFolds(unitsByPosition(rows.length), folds, seed, "student")
      : dealFolds(unitsById(pickCells(measured.table, [cluster], rows), cluster), folds, seed, "cluster");
  const inRoster = (positions: Int32Array) => positions.map((position) => rows[position]);
  return mapFolds(dealt, ({ train, test }) => visit(inRoster(train), inRoster(test)), progress);
}

/** Searches for variables on the given rows alone, then measures them for everyone. */
export function searchOnRows(
  students: Data,
  { measured, population }: Prepared,
  rows: Int32Array,
  options: AnalyzeOptions,
): Measured {
  const { events = [], cluster, seed, onProgress, signal } = options;
  const outcome =
    findColumn(measured.table, options.outcome) ?? claimName("outcome", [...columnNames(measured.table)]);
  const { variables } = searchVariables(events, {
    ...pickLogOptions(options),
    ...options.search,
    roster: withColumns(
      takeRows(measured.table, rows),
      [outcome],
      [numberColumn(gather(population.outcome, rows))],
    ),
    outcome,
    background: [...(options.background ?? []), ...(options.marks ?? [])],
    objective: "causal",
    crossValidate: false,
    cluster,
    seed,
    onProgress,
    signal,
  });
  const marks = Object.keys(variables).filter((name) =>
    columnsRead(parseFormula(variables[name])).some((column) => holdsMarks(column, options)),
  );
  return measure(students, { ...options, marks: [...(options.marks ?? []), ...marks] }, variables);
}
