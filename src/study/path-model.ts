// One DAG of a study as a path model.

import { attempt, CausalError } from "../core/error.ts";
import { type Note, noteIf } from "../core/note.ts";
import type { ProgressOptions } from "../core/progress.ts";
import { labelColumn, makeTable, numberColumn } from "../data/table/build.ts";
import type { Table } from "../data/table/types.ts";
import type { Graph } from "../graph/graph.ts";
import { linkGraph, sortTopologically } from "../graph/links.ts";
import { fitGraph } from "../methods/sem/fit.ts";
import type { SemFit } from "../methods/sem/types.ts";
import type { Columns } from "../numeric/least-squares.ts";
import { hasMissing } from "../numeric/missing.ts";
import type { Cohort } from "./measure/cohort.ts";
import { WIDE } from "./policy.ts";

/** Of the variables, after each refusal of a path model for its size. */
const KEPT_SHARE = 0.75;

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

function fitWithGaps(
  cohort: Cohort,
  imputed: Columns,
  dag: Graph,
  progress: ProgressOptions,
): { fit: SemFit; notes: Note[] } {
  const hasGaps = cohort.columns.some(hasMissing);
  const fitImputed = (reason: string) => ({
    fit: fitGraph(tableOf(cohort, imputed), dag, progress),
    notes: noteIf(
      true,
      "fit-imputed",
      `${reason} to fit the path model to the others alone, so its fit is that of one imputed copy of the data.`,
    ),
  });
  // With gaps, every pair of roots is a parameter, and each pattern of gaps costs the square of their number.
  if (hasGaps && cohort.columns.length > WIDE)
    return fitImputed("Cells are missing among too many variables");
  try {
    return {
      fit: fitGraph(tableOf(cohort, cohort.columns), dag, { ...progress, missing: hasGaps ? "ml" : "error" }),
      notes: [],
    };
  } catch (error) {
    if (!hasGaps || !(error instanceof CausalError) || error.code === "aborted") throw error;
    return fitImputed("Too many cells are missing");
  }
}

/** The outcome and its causes, nearest first, and then the other nodes, each after its parents. */
function rankNodes(dag: Graph, outcome: string): string[] {
  const { parents, children, find } = linkGraph(dag);
  const ranked = new Set([find(outcome)]);
  for (const node of ranked) for (const parent of parents[node]) ranked.add(parent);
  return [...new Set([...ranked, ...sortTopologically(parents, children)])].map((node) => dag.nodes[node]);
}

/**
 * Fits the DAG as a linear path model, keeping students with missing cells by full-information likelihood.
 * A study may be wider than a path model can be; the part of the DAG that is furthest from the outcome is then left out.
 * @param imputed - The cohort's columns with their gaps filled, for gaps that leave that likelihood no maximum.
 */
export function fitPathModel(
  cohort: Cohort,
  imputed: Columns,
  dag: Graph,
  progress: ProgressOptions,
): { fit: SemFit; notes: Note[] } {
  const ranked = rankNodes(dag, cohort.variables[cohort.outcome].name);
  for (let count = ranked.length; ; count = Math.floor(KEPT_SHARE * count)) {
    const kept = new Set(ranked.slice(0, count));
    const nodes = dag.nodes.filter((name) => kept.has(name));
    const edges = dag.edges.filter(({ from, to }) => kept.has(from) && kept.has(to));
    const fitted = attempt(() => fitWithGaps(cohort, imputed, { ...dag, nodes, edges }, progress));
    if (!(fitted instanceof CausalError)) {
      const message = `The graph is too large for one path model, so its fit is that of the ${count} of its ${ranked.length} variables that bear most on the outcome.`;
      return {
        ...fitted,
        notes: [...fitted.notes, ...noteIf(count < ranked.length, "fit-partial", message)],
      };
    }
    if (fitted.code !== "limit-exceeded" || cohort.columns.length <= WIDE || count < 3) throw fitted;
  }
}
