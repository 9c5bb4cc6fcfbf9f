import { CausalError } from "../../core/error.ts";
import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import type { Seed } from "../../core/random.ts";
import { seedField } from "../../core/random.ts";
import { aCount, aNumber, aText, isRecord, optional, parseOptions } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { isMoments } from "../../data/moments.ts";
import { makeTable, takeRows } from "../../data/table/build.ts";
import { checkHasRows } from "../../data/table/missing.ts";
import { openSource, readFrom, requireName } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { checkGraph, type Graph } from "../../graph/graph.ts";
import { rangeOfPart, resampleRows, runReplicates } from "../../model/resample.ts";
import { readUnits, type Units } from "../../model/units.ts";
import { EdgeTally, type GraphBootstrap, summarizeRun } from "./stability.ts";

const FEWEST_UNITS = 5;

export interface BootstrapGraphOptions extends ProgressOptions {
  /** Default 200. */
  readonly replicates?: number;
  /** A column of class or section ids, of which there must be 5. Whole clusters are drawn, and the search does not see it. */
  readonly cluster?: string;
  /** The consensus graph joins the pairs whose share is above this. Default 0.5. */
  readonly threshold?: number;
  /** Runs only this part (from 0) of `parts` equal ones, for `mergeBootstraps`. Default: the whole run. */
  readonly part?: number;
  readonly parts?: number;
  /** Default 0. */
  readonly seed?: Seed;
}

/** Searches one resample. `boss`, `pc` and the other searches can be passed as they are. */
export type GraphSearch = (resample: Table) => { readonly graph: Graph };

function readResampled(data: Data, cluster: string | undefined): { table: Table; units: Units } {
  if (isMoments(data))
    throw new CausalError("wrong-type", "bootstrapGraph resamples rows, so it needs data, not moments.");
  const source = openSource(data);
  checkHasRows(source.rows);
  const id = cluster === undefined ? undefined : requireName(cluster, source.names());
  const names = source.names().filter((name) => name !== id);
  const columns = names.map((name) => readFrom(source, name));
  const table = makeTable(names, columns);
  const units = id === undefined ? readUnits(table, names) : readUnits(data, names, id);
  if (units.count >= FEWEST_UNITS) return { table, units };
  const noun = id === undefined ? "row" : "cluster";
  throw new CausalError(
    "too-few-rows",
    `Resampling ${counted(units.count, noun)} says little about stability. Use at least ${FEWEST_UNITS}.`,
  );
}

function graphOf(result: unknown): Graph {
  if (isRecord(result) && "graph" in result) return checkGraph(result.graph as Graph, "bootstrapGraph");
  throw new CausalError(
    "invalid-option",
    `The search must return { graph } at once, as ges and pc do, but gave ${quote(result)}.`,
  );
}

/**
 * Repeats a search on resamples, and gives each edge's share by type and a consensus graph. Each replicate has
 * its own random stream, so a run can be split into parts and merged. A resample that cannot be searched, say
 * because a rare column is constant in it, is counted and left out; if over a fifth cannot, that is an error.
 *
 * @example
 * bootstrapGraph(students, (resample) => boss(resample, { knowledge }), { cluster: "section" }).edges;
 */
export function bootstrapGraph(
  data: Data,
  search: GraphSearch,
  options: BootstrapGraphOptions = {},
): GraphBootstrap {
  const { replicates, threshold, seed, cluster } = parseOptions("bootstrapGraph", options, {
    replicates: optional(aCount(1, 100_000), 200),
    cluster: optional(aText()),
    threshold: optional(aNumber({ atLeast: 0, below: 1 }), 0.5),
    part: optional(aCount()),
    parts: optional(aCount(1)),
    ...seedField(),
    ...progressFields(),
  });
  if (typeof search !== "function") {
    throw new CausalError(
      "invalid-option",
      `The search must be a function, such as (resample) => boss(resample), got ${quote(search)}.`,
    );
  }
  const isWhole = options.part === undefined && options.parts === undefined;
  const range = rangeOfPart(isWhole ? { part: 0, parts: 1 } : options, replicates);
  const { table, units } = readResampled(data, cluster);
  const clusters = cluster === undefined ? null : units.count;
  const plan = { replicates, threshold, seed: String(seed), rows: table.rows, clusters };
  const tally = new EdgeTally();
  const nodes = new Set<string>();
  let limited = 0;
  const tallyResample = (replicate: number) => {
    const result = search(takeRows(table, resampleRows(units, plan.seed, replicate)));
    const graph = graphOf(result);
    tally.addGraph(graph);
    for (const node of graph.nodes) nodes.add(node);
    if ("limitReached" in result && result.limitReached === true) limited++;
  };
  const { failures } = runReplicates(range, tallyResample, options);
  return summarizeRun({ plan, ranges: [range], nodes: [...nodes], failures, limited }, tally);
}
