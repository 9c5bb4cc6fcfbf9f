import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { labelColumn, makeTable, numberColumn } from "../data/table/build.ts";
import type { Table } from "../data/table/types.ts";
import type { Graph } from "../graph/graph.ts";
import { fitSem } from "../methods/sem/fit.ts";
import type { SemFit } from "../methods/sem/types.ts";
import type { Columns } from "../numeric/least-squares.ts";
import { hasMissing } from "../numeric/missing.ts";
import type { Cohort } from "./cohort.ts";

function tableOf({ variables }: Cohort, values: Columns): Table {
  const columns = variables.map(({ levels, columns: positions }) => {
    const own = positions.map((position) => values[position]);
    if (!levels) return numberColumn(own[0]);
    const codeOf = (row: number) =>
      Number.isNaN(own[0][row]) ? -1 : own.findIndex((dummy) => dummy[row] > 0.5) + 1;
    return labelColumn(Int32Array.from(own[0].keys(), codeOf), levels);
  });
  return makeTable(
    variables.map(({ name }) => name),
    columns,
  );
}

/**
 * Fits the DAG as a linear path model, keeping students with missing cells by full-information likelihood.
 * @param imputed - The cohort's columns with their gaps filled, for gaps that leave that likelihood no maximum.
 */
export function fitPathModel(cohort: Cohort, imputed: Columns, dag: Graph): { fit: SemFit; notes: Note[] } {
  const hasGaps = cohort.columns.some(hasMissing);
  try {
    return {
      fit: fitSem(tableOf(cohort, cohort.columns), dag, { missing: hasGaps ? "ml" : "error" }),
      notes: [],
    };
  } catch (error) {
    if (!hasGaps || !(error instanceof CausalError)) throw error;
    const message =
      "Too many cells are missing to fit the path model to the others alone, so its fit is that of one imputed copy of the data.";
    return { fit: fitSem(tableOf(cohort, imputed), dag), notes: [{ code: "fit-imputed", message }] };
  }
}
