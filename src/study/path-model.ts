import type { Graph } from "../graph/graph.ts";
import { fitSem } from "../sem/fit.ts";
import type { SemFit } from "../sem/types.ts";
import { labelColumn, makeTable, numberColumn } from "../table/build.ts";
import type { Column } from "../table/types.ts";
import type { Cohort, CohortVariable } from "./cohort.ts";

function columnOf({ levels, columns }: CohortVariable, cohort: Cohort): Column {
  const own = columns.map((column) => cohort.columns[column]);
  if (!levels) return numberColumn(own[0]);
  const codes = Int32Array.from(own[0], (first, row) =>
    Number.isNaN(first) ? -1 : own.findIndex((dummy) => dummy[row] > 0.5) + 1,
  );
  return labelColumn(codes, levels);
}

/** Fits the DAG as a linear path model, keeping students with missing cells by full-information likelihood. */
export function fitPathModel(cohort: Cohort, dag: Graph): SemFit {
  const table = makeTable(
    dag.nodes,
    cohort.variables.map((variable) => columnOf(variable, cohort)),
  );
  const hasGaps = cohort.columns.some((values) => values.some(Number.isNaN));
  return fitSem(table, dag, { missing: hasGaps ? "ml" : "error" });
}
