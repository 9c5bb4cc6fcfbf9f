// The effects that a graph with undirected edges allows.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { reportProgress } from "../../core/progress.ts";
import { anInput, parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { isMoments, type Moments } from "../../data/moments.ts";
import { checkNotCopied } from "../../data/table/copies.ts";
import { checkMeanRows } from "../../data/table/mean-rows.ts";
import { keepComplete } from "../../data/table/missing.ts";
import type { Data } from "../../data/table/types.ts";
import type { Graph } from "../../graph/graph.ts";
import { possibleParentSets } from "../../graph/identify/adjustment.ts";
import { reachFrom, readAcyclic } from "../../graph/links.ts";
import { extent } from "../../numeric/summary.ts";
import { estimateEffect } from "./estimate.ts";
import { estimatorFields } from "./plan.ts";
import type { Effect, EffectOptions } from "./types.ts";

function possibleEffectsFields() {
  const { effect, pag, adjustFor, trim, instruments, mediators, folds, ...shared } = estimatorFields();
  return { ...shared, graph: anInput() };
}

export interface PossibleEffectsOptions
  extends Pick<EffectOptions, keyof ReturnType<typeof possibleEffectsFields>> {
  /** A CPDAG, or any graph of `-->` and `---` edges. */
  readonly graph: Graph;
}

export interface PossibleEffects {
  readonly kind: "possibleEffects";
  readonly treatment: string;
  readonly outcome: string;
  /** One for each set of parents that the treatment may have. */
  readonly effects: readonly (Effect & { readonly parents: readonly string[] })[];
  /** The least and greatest estimate. */
  readonly range: readonly [number, number];
  /** The span of all the intervals: it holds the effect at least 95% of the time, whichever DAG is true. */
  readonly interval: readonly [number, number];
  readonly rows: number;
  readonly notes: readonly Note[];
}

/** Tells whether a path may lead from treatment to outcome, once the treatment has these parents. */
function createPathCheck({ graph: input, treatment, outcome }: PossibleEffectsOptions) {
  const { graph, find, children } = readAcyclic(input, "possibleEffects", ["-->", "---"]);
  const [start, end] = [find(treatment), find(outcome)];
  const steps = children.map((list) => [...list]);
  for (const { from, to } of graph.edges.filter(({ type }) => type === "---")) {
    steps[find(from)].push(find(to));
    steps[find(to)].push(find(from));
  }
  return (parents: readonly string[]) => {
    const barred = parents.map(find);
    const open = steps.map((list) => list.filter((node) => !barred.includes(node)));
    return reachFrom(open, [start])[end] === 1;
  };
}

/**
 * Estimates each effect that a class of DAGs allows, one for each way to direct the edges at the treatment (IDA), up
 * to 10,000. All are estimated on the same rows. `range` spans the estimates, and `interval` their intervals.
 *
 * @example
 * ```ts
 * possibleEffects(data, { graph: boss(data).graph, treatment: "posts", outcome: "exam" }).range;
 * ```
 * @see Maathuis, Kalisch and Bühlmann (2009), "Estimating high-dimensional intervention effects from observational data".
 */
export function possibleEffects(data: Data | Moments, options: PossibleEffectsOptions): PossibleEffects {
  const parsed = parseOptions("possibleEffects", options, possibleEffectsFields());
  const { graph, onProgress, signal, ...shared } = parsed;
  const { treatment, outcome, cluster, missing } = shared;
  if (graph.pag) {
    const message =
      "possibleEffects assumes no hidden common cause, which a MAG or PAG allows. See identifyEffect.";
    throw new CausalError("invalid-graph", message);
  }
  const mayCause = createPathCheck(options);
  const parentSets = possibleParentSets(graph, treatment);
  const needed = parentSets.filter(mayCause).flat();
  const hidden = needed.find((name) => graph.latent?.includes(name));
  if (hidden !== undefined) {
    throw new CausalError(
      "not-identified",
      `${quote(hidden)} may cause ${quote(treatment)}, and is latent. See identifyEffect.`,
    );
  }
  const names = [treatment, outcome, ...needed, ...(cluster === undefined ? [] : [cluster])];
  const { table, notes } = isMoments(data) ? { table: data, notes: [] } : keepComplete(data, names, missing);
  if (!isMoments(data)) {
    checkMeanRows(data, names);
    if (cluster === undefined) checkNotCopied(data, [], { takesCluster: true });
  }
  const unlinked = { nodes: [treatment, outcome], edges: [], latent: [] };
  const effects = parentSets.map((parents, index) => {
    const report = (done: number) =>
      reportProgress({ onProgress, signal }, "possible effects", done, parentSets.length);
    const roles = mayCause(parents) ? { adjustFor: parents } : { graph: unlinked };
    const effect = estimateEffect(table, { ...shared, ...roles, onProgress: () => report(index) });
    report(index + 1);
    return { ...effect, parents };
  });
  const range = extent(effects.map(({ estimate }) => estimate));
  const interval = extent(effects.flatMap((effect) => effect.interval));
  const [{ rows }] = effects;
  return { kind: "possibleEffects", treatment, outcome, effects, range, interval, rows, notes };
}
