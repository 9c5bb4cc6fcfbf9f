// The stability of a search's edges over resamples, and their consensus graph.

import { attempt, CausalError } from "../../core/error.ts";
import { compareText } from "../../core/names.ts";
import type { Note, NoteCode } from "../../core/note.ts";
import { formatCount } from "../../core/number-format.ts";
import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import { type SeedOptions, seedField } from "../../core/random.ts";
import {
  aCount,
  aNumber,
  arrayOf,
  aText,
  checkSaved,
  checkValue,
  isRecord,
  objectWith,
  oneOf,
  optional,
  orNothing,
  parseOptions,
  type Schema,
  satisfying,
} from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { isMoments } from "../../data/moments.ts";
import { mapColumns, takeRows } from "../../data/table/build.ts";
import { checkNotCopied } from "../../data/table/copies.ts";
import { checkHasRows } from "../../data/table/missing.ts";
import { openSource, readFrom, requireName } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import {
  canonicalEdge,
  checkGraph,
  compareEdges,
  EDGE_TYPES,
  type Edge,
  type Graph,
  nodeFinder,
} from "../../graph/graph.ts";
import { emptyMarks, hasDirectedPath, orient, toMarks } from "../../graph/marks.ts";
import { extendToDag } from "../../graph/orient/equivalence.ts";
import {
  checkFailures,
  joinRanges,
  type ReplicateFailure,
  rangeOfPart,
  resampleRows,
  runReplicates,
} from "../../model/resample.ts";
import { readUnits, type Units } from "../../model/units.ts";

export interface EdgeShare extends Edge {
  /** The replicates whose graph has this edge, of this type and in this direction. */
  readonly count: number;
  /** `count` over the replicates that gave a graph. */
  readonly share: number;
}

export interface AdjacencyShare {
  /** The two names, in name order. */
  readonly from: string;
  readonly to: string;
  /** The replicates whose graph joins them in any way. */
  readonly count: number;
  readonly share: number;
}

const pairKey = ({ from, to }: Pick<Edge, "from" | "to">) =>
  JSON.stringify(from < to ? [from, to] : [to, from]);

/** Counts edges over graphs. Counts are whole numbers, so the order of adding changes nothing. */
class EdgeTally {
  private readonly edgeCounts = new Map<string, Edge & { count: number }>();
  private readonly pairCounts = new Map<string, { from: string; to: string; count: number }>();

  addGraph({ edges }: Graph): void {
    for (const edge of edges) this.addEdge(edge, 1);
    for (const edge of new Map(edges.map((edge) => [pairKey(edge), edge])).values()) this.addPair(edge, 1);
  }

  addEdge(edge: Edge, count: number): void {
    const { from, to, type } = canonicalEdge(edge);
    const key = JSON.stringify([from, type, to]);
    this.edgeCounts.set(key, { from, to, type, count: count + (this.edgeCounts.get(key)?.count ?? 0) });
  }

  addPair(pair: Pick<Edge, "from" | "to">, count: number): void {
    const [from, to] = [pair.from, pair.to].sort(compareText);
    const key = pairKey(pair);
    this.pairCounts.set(key, { from, to, count: count + (this.pairCounts.get(key)?.count ?? 0) });
  }

  /** Commonest first. */
  edges(graphs: number): EdgeShare[] {
    return Array.from(this.edgeCounts.values(), (edge) => ({ ...edge, share: edge.count / graphs })).sort(
      (a, b) => b.count - a.count || compareEdges(a, b),
    );
  }

  /** Commonest first. */
  adjacencies(graphs: number): AdjacencyShare[] {
    return Array.from(this.pairCounts.values(), (pair) => ({ ...pair, share: pair.count / graphs })).sort(
      (a, b) => b.count - a.count || compareText(a.from, b.from) || compareText(a.to, b.to),
    );
  }
}

/** The form that most of a pair's edges support: their own if one has a majority, else an arrowhead if that has. */
function agreedEdge(pair: AdjacencyShare, forms: readonly EdgeShare[], isPag: boolean): Edge | undefined {
  const hasMajority = (some: readonly EdgeShare[]) =>
    2 * some.reduce((sum, { count }) => sum + count, 0) > pair.count;
  const [{ from, to, type }] = forms;
  if (hasMajority(forms.slice(0, 1))) return { from, to, type };
  const pointsAt = (end: string) =>
    hasMajority(forms.filter((form) => form.type === "<->" || (form.type.endsWith(">") && form.to === end)));
  if (!isPag || pointsAt(pair.from) === pointsAt(pair.to)) return undefined;
  return pointsAt(pair.to)
    ? { from: pair.from, to: pair.to, type: "o->" }
    : { from: pair.to, to: pair.from, type: "o->" };
}

/**
 * The pairs joined in over `threshold` of the graphs, each with the form that most of those graphs give it.
 * An edge is left open where there is no such form, or where it would close a cycle of commoner arrows.
 */
function consensusOf(
  nodes: readonly string[],
  edges: readonly EdgeShare[],
  adjacencies: readonly AdjacencyShare[],
  threshold: number,
): Graph {
  const isPag = edges.some(({ type }) => type.startsWith("o"));
  const pairs = new Map(
    adjacencies.filter(({ share }) => share > threshold).map((pair) => [pairKey(pair), pair]),
  );
  const formsByPair = new Map<AdjacencyShare, EdgeShare[]>();
  for (const edge of edges) {
    const pair = pairs.get(pairKey(edge));
    if (pair !== undefined) formsByPair.set(pair, [...(formsByPair.get(pair) ?? []), edge]);
  }
  const find = nodeFinder(nodes);
  const arrows = emptyMarks(nodes.length);
  const agreed = Array.from(formsByPair, ([pair, forms]): Edge => {
    const open: Edge = { from: pair.from, to: pair.to, type: isPag ? "o-o" : "---" };
    const edge = agreedEdge(pair, forms, isPag) ?? open;
    if (edge.type !== "-->") return edge;
    if (hasDirectedPath(arrows, find(edge.to), find(edge.from))) return open;
    orient(arrows, find(edge.from), find(edge.to));
    return edge;
  });
  const graph = { nodes: [...nodes], edges: agreed.sort(compareEdges), latent: [] };
  // Edges that won their votes one by one need not make a class together.
  const isClass = agreed.every(({ type }) => type === "-->" || type === "---");
  return isClass && extendToDag(toMarks(graph)).length > 0 ? { ...graph, unsettled: true } : graph;
}

/** What all parts of one run have in common. */
interface GraphBootstrapPlan {
  readonly replicates: number;
  readonly threshold: number;
  readonly seed: string;
  readonly rows: number;
  /** The number of clusters drawn from, or null if rows were. */
  readonly clusters: number | null;
}

export interface GraphBootstrap {
  readonly kind: "graphBootstrap";
  readonly version: 1;
  /** Every edge that any replicate found, by type and direction, commonest first. */
  readonly edges: readonly EdgeShare[];
  /** Every pair that any replicate joined, commonest first. */
  readonly adjacencies: readonly AdjacencyShare[];
  /** The consensus. It has no directed cycle, but need not be a class of DAGs. */
  readonly graph: Graph;
  /** The replicates that gave a graph. */
  readonly replicates: number;
  readonly failures: readonly ReplicateFailure[];
  /** The replicates whose search reached a work limit. */
  readonly limited: number;
  readonly plan: GraphBootstrapPlan;
  /** The replicates that were run, each range from its first up to its end. */
  readonly ranges: readonly (readonly [number, number])[];
  readonly notes: readonly Note[];
}

type Run = Pick<GraphBootstrap, "plan" | "ranges" | "failures" | "limited"> & {
  readonly nodes: readonly string[];
};

function noteRun({ plan, failures, limited }: Run, attempted: number): Note[] {
  const notes: Note[] = [];
  const add = (code: NoteCode, message: string) => notes.push({ code, message });
  if (attempted < plan.replicates)
    add(
      "partial-run",
      `This is ${formatCount(attempted)} of ${formatCount(plan.replicates)} replicates. Join the parts with mergeBootstraps.`,
    );
  if (failures.length > 0) {
    const [{ code, message }] = failures;
    const remedy = "Leave out columns with rare values, or add rows.";
    notes.push(...checkFailures(failures.length, plan.replicates, remedy, code, `The first: ${message}`));
  }
  if (limited > 0)
    add(
      "limit-reached",
      `The search reached its work limit in ${formatCount(limited)} of ${formatCount(attempted)} resamples.`,
    );
  if (plan.clusters !== null && plan.clusters < 20)
    add("few-clusters", `With only ${plan.clusters} clusters to draw from, the shares are rough.`);
  return notes;
}

function summarizeRun(run: Run, tally: EdgeTally): GraphBootstrap {
  const { plan, ranges, failures, limited, nodes } = run;
  const attempted = ranges.reduce((sum, [start, end]) => sum + end - start, 0);
  const notes = noteRun(run, attempted);
  const replicates = attempted - failures.length;
  const edges = tally.edges(replicates);
  const adjacencies = tally.adjacencies(replicates);
  const graph = consensusOf(nodes, edges, adjacencies, plan.threshold);
  return {
    kind: "graphBootstrap",
    version: 1,
    edges,
    adjacencies,
    graph,
    replicates,
    failures,
    limited,
    plan,
    ranges,
    notes,
  };
}

const FEWEST_UNITS = 5;

export interface BootstrapGraphOptions extends ProgressOptions, SeedOptions {
  /** Default 200. */
  readonly replicates?: number;
  /** A column of class or section ids, of which there must be 5. Whole clusters are drawn, and the search does not see it. */
  readonly cluster?: string;
  /** The consensus graph joins the pairs whose share is above this. Default 0.5. */
  readonly threshold?: number;
  /** Runs only this part (from 0) of `parts` equal ones, for `mergeBootstraps`. Default: the whole run. */
  readonly part?: number;
  readonly parts?: number;
}

/** Searches one resample. `boss`, `pc` and the other searches can be passed as they are. */
export type GraphSearch = (resample: Table) => { readonly graph: Graph };

function readResampled(data: Data, cluster: string | undefined): { table: Table; units: Units } {
  if (isMoments(data))
    throw new CausalError("wrong-type", "bootstrapGraph resamples rows, so it needs data, not moments.");
  const source = openSource(data);
  checkHasRows(source.rows);
  const id = cluster === undefined ? undefined : requireName(cluster, source.names());
  if (id === undefined) checkNotCopied(data, [], { takesCluster: true });
  const names = source.names().filter((name) => name !== id);
  const table = mapColumns(names, (name) => readFrom(source, name));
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
 * Shows how stable a graph is, by repeating any search on resamples. Each replicate has its own random stream, so a
 * run can be split into parts and merged. A resample that cannot be searched, say because a rare column is constant in
 * it, is listed in `failures` and left out; if over a fifth cannot, that is an error.
 *
 * @remarks
 * `edges` gives each edge's share by type and direction, and `adjacencies` each pair's share in any form. A share says
 * how often the search repeats itself, not how likely the edge is to be true: resampling repeats rows, which adds weak
 * edges.
 *
 * The consensus `graph` joins the pairs whose share is above `threshold` (default 0.5), each in the form that most of
 * those replicates gave it. An edge stays open if no form has a majority, or if it would close a cycle.
 *
 * @example
 * ```ts
 * const knowledge = { tiers: [["prior"], ["posts", "views"], ["exam"]] };
 * bootstrapGraph(students, (resample) => boss(resample, { knowledge }), { cluster: "section" }).edges;
 * ```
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
  const isSearch = (given: unknown) => typeof given === "function";
  checkValue("The search", search, satisfying("a function, such as (resample) => boss(resample)", isSearch));
  const isWhole = options.part === undefined && options.parts === undefined;
  const range = rangeOfPart(isWhole ? { part: 0, parts: 1 } : options, replicates);
  const { table, units } = readResampled(data, cluster);
  const clusters = cluster === undefined ? null : units.count;
  const plan = { replicates, threshold, seed: String(seed), rows: table.rows, clusters };
  const tally = new EdgeTally();
  const nodes = new Set<string>();
  let limited = 0;
  const tallyResample = (replicate: number) => {
    const result = search({
      ...takeRows(table, resampleRows(units, plan.seed, replicate)),
      isResample: true,
    });
    const graph = graphOf(result);
    tally.addGraph(graph);
    for (const node of graph.nodes) nodes.add(node);
    if ("limitReached" in result && result.limitReached === true) limited++;
  };
  const run = attempt(() => runReplicates(range, tallyResample, options));
  if (run instanceof CausalError) {
    // Searching the data themselves names their row, and not the resample's.
    if (run.code === "missing-value") search(table);
    throw run;
  }
  const { failures } = run;
  return summarizeRun({ plan, ranges: [range], nodes: [...nodes], failures, limited }, tally);
}

function aSavedBootstrap(): Schema {
  const pair = { from: aText(), to: aText(), count: aCount() };
  return objectWith({
    edges: arrayOf(objectWith({ ...pair, type: oneOf(...EDGE_TYPES) })),
    adjacencies: arrayOf(objectWith(pair)),
    graph: objectWith({ nodes: arrayOf(aText()) }),
    failures: arrayOf(objectWith({ replicate: aCount(), code: aText(), message: aText() })),
    limited: aCount(),
    plan: objectWith({
      replicates: aCount(),
      threshold: aNumber(),
      seed: aText(),
      rows: aCount(),
      clusters: orNothing(aCount()),
    }),
    ranges: arrayOf(arrayOf(aCount(), 2)),
  });
}

function checkSamePlan(parts: readonly GraphBootstrap[]): void {
  for (const key of ["replicates", "threshold", "seed", "rows", "clusters"] as const) {
    const other = parts.find(({ plan }) => plan[key] !== parts[0].plan[key]);
    if (other === undefined) continue;
    throw new CausalError(
      "invalid-option",
      `The parts differ in ${key}: ${quote(parts[0].plan[key])} and ${quote(other.plan[key])}. Run all with the same data and options.`,
    );
  }
}

/**
 * Joins parts of one `bootstrapGraph` run, in any order, and after JSON if need be.
 * All the parts together give exactly the result of the undivided run.
 *
 * @example
 * ```ts
 * const parts = [0, 1].map((part) => bootstrapGraph(data, (resample) => boss(resample), { part, parts: 2 }));
 * mergeBootstraps(parts).graph;
 * ```
 */
export function mergeBootstraps(parts: readonly GraphBootstrap[]): GraphBootstrap {
  if (!Array.isArray(parts as unknown) || parts.length === 0)
    throw new CausalError(
      "invalid-option",
      "mergeBootstraps takes an array of one or more results of bootstrapGraph.",
    );
  const form = { kind: "graphBootstrap", version: 1, madeBy: "bootstrapGraph", schema: aSavedBootstrap };
  for (const part of parts) checkSaved(part, form);
  checkSamePlan(parts);
  const ordered = [...parts].sort((a, b) => (a.ranges[0]?.[0] ?? 0) - (b.ranges[0]?.[0] ?? 0));
  const tally = new EdgeTally();
  for (const { edges, adjacencies } of ordered) {
    for (const edge of edges) tally.addEdge(edge, edge.count);
    for (const pair of adjacencies) tally.addPair(pair, pair.count);
  }
  const run = {
    plan: { ...ordered[0].plan },
    ranges: joinRanges(ordered.flatMap(({ ranges }) => ranges)),
    nodes: [...new Set(ordered.flatMap(({ graph }) => graph.nodes))],
    failures: ordered.flatMap(({ failures }) => failures).sort((a, b) => a.replicate - b.replicate),
    limited: ordered.reduce((sum, { limited }) => sum + limited, 0),
  };
  return summarizeRun(run, tally);
}
