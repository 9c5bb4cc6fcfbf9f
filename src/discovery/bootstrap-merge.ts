import { CausalError, type ErrorCode } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import {
  aNumber,
  arrayOf,
  aText,
  checkSaved,
  objectWith,
  oneOf,
  optional,
  type Shape,
  shapeOf,
} from "../core/saved.ts";
import { quote } from "../core/wording.ts";
import { EDGE_TYPES, type Graph } from "../graph/graph.ts";
import { type AdjacencyShare, consensusOf, type EdgeShare, EdgeTally } from "./bootstrap-tally.ts";

/** What all parts of one run have in common. */
export interface GraphBootstrapPlan {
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
  readonly failures: readonly {
    readonly replicate: number;
    readonly code: ErrorCode;
    readonly message: string;
  }[];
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
  const add = (code: string, message: string) => notes.push({ code, message });
  if (attempted < plan.replicates)
    add(
      "partial-run",
      `This is ${attempted} of ${plan.replicates} replicates. Join the parts with mergeBootstraps.`,
    );
  if (failures.length > 0)
    add(
      "replicates-failed",
      `${failures.length} of ${attempted} resamples could not be searched, and are left out. The first: ${failures[0].message}`,
    );
  if (limited > 0)
    add("limit-reached", `The search reached its work limit in ${limited} of ${attempted} resamples.`);
  if (plan.clusters !== null && plan.clusters < 20)
    add("few-clusters", `With only ${plan.clusters} clusters to draw from, the shares are rough.`);
  return notes;
}

export function summarizeRun(run: Run, tally: EdgeTally): GraphBootstrap {
  const { plan, ranges, failures, limited, nodes } = run;
  const attempted = ranges.reduce((sum, [start, end]) => sum + end - start, 0);
  if (2 * failures.length > plan.replicates) {
    const [{ code, message }] = failures;
    throw new CausalError(
      code,
      `${failures.length} of ${plan.replicates} resamples could not be searched. ${message}`,
    );
  }
  const replicates = attempted - failures.length;
  const edges = tally.edges(replicates);
  const adjacencies = tally.adjacencies(replicates);
  const graph = consensusOf(nodes, edges, adjacencies, plan.threshold);
  const notes = noteRun(run, attempted);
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

function savedShape(): Shape {
  const aCount = shapeOf("a count", (value) => Number.isInteger(value) && Number(value) >= 0);
  const pair = { from: aText, to: aText, count: aCount };
  return objectWith({
    edges: arrayOf(objectWith({ ...pair, type: oneOf(...EDGE_TYPES) })),
    adjacencies: arrayOf(objectWith(pair)),
    graph: objectWith({ nodes: arrayOf(aText) }),
    failures: arrayOf(objectWith({ replicate: aCount, code: aText, message: aText })),
    limited: aCount,
    plan: objectWith({
      replicates: aCount,
      threshold: aNumber,
      seed: aText,
      rows: aCount,
      clusters: optional(aCount),
    }),
    ranges: arrayOf(arrayOf(aCount, 2)),
  });
}

function joinRanges(ranges: GraphBootstrap["ranges"]): [number, number][] {
  const joined: [number, number][] = [];
  for (const [start, end] of [...ranges].sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last !== undefined && start < last[1])
      throw new CausalError("invalid-option", `Two parts both hold replicate ${start}. Pass each part once.`);
    if (last?.[1] === start) last[1] = end;
    else joined.push([start, end]);
  }
  return joined;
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
 */
export function mergeBootstraps(parts: readonly GraphBootstrap[]): GraphBootstrap {
  if (!Array.isArray(parts as unknown) || parts.length === 0)
    throw new CausalError(
      "invalid-option",
      "mergeBootstraps takes an array of one or more results of bootstrapGraph.",
    );
  const form = { kind: "graphBootstrap", version: 1, madeBy: "bootstrapGraph", shape: savedShape() };
  for (const part of parts) checkSaved(part, form);
  checkSamePlan(parts);
  const ordered = [...parts].sort((a, b) => a.ranges[0]?.[0] - b.ranges[0]?.[0]);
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
