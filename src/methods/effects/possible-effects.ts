import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { checkOptions, checkText } from "../../core/options.ts";
import { PROGRESS_KEYS, reportProgress } from "../../core/progress.ts";
import { quote } from "../../core/wording.ts";
import { isMoments, type Moments } from "../../data/moments.ts";
import { keepComplete } from "../../data/table/missing.ts";
import type { Data } from "../../data/table/types.ts";
import type { Graph } from "../../graph/graph.ts";
import { possibleParentSets } from "../../graph/identify/adjustment.ts";
import { reachFrom, readAcyclic } from "../../graph/links.ts";
import { extent } from "../../numeric/summary.ts";
import { estimateEffect } from "./estimate.ts";
import type { Effect, EffectOptions } from "./types.ts";

const SHARED_KEYS = [
  "treatment",
  "outcome",
  "from",
  "to",
  "method",
  "target",
  "se",
  "cluster",
  "overlap",
  "missing",
  "seed",
] as const;

export interface PossibleEffectsOptions
  extends Pick<EffectOptions, (typeof SHARED_KEYS | typeof PROGRESS_KEYS)[number]> {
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
function createPathCheck({
  graph: input,
  treatment,
  outcome,
}: PossibleEffectsOptions): (parents: readonly string[]) => boolean {
  const { graph, find, children } = readAcyclic(input, "possibleEffects", ["-->", "---"]);
  const [start, end] = [find(checkText("treatment", treatment)), find(checkText("outcome", outcome))];
  const steps = children.map((list) => [...list]);
  for (const { from, to } of graph.edges.filter(({ type }) => type === "---")) {
    steps[find(from)].push(find(to));
    steps[find(to)].push(find(from));
  }
  return (parents) => {
    const barred = parents.map(find);
    return (
      reachFrom(
        steps.map((list) => list.filter((node) => !barred.includes(node))),
        [start],
      )[end] === 1
    );
  };
}

/**
 * The effects that a class of DAGs allows, one for each way to direct the edges at the treatment (IDA).
 * All are estimated on the same rows.
 * @see Maathuis, Kalisch and Bühlmann (2009), "Estimating high-dimensional intervention effects from observational data".
 */
export function possibleEffects(data: Data | Moments, options: PossibleEffectsOptions): PossibleEffects {
  checkOptions("possibleEffects", options, [...SHARED_KEYS, ...PROGRESS_KEYS, "graph"]);
  const { graph, onProgress, signal, ...shared } = options;
  const { treatment, outcome, cluster, missing = "error" } = shared;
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
  const unlinked = { nodes: [treatment, outcome], edges: [], latent: [] };
  const effects = parentSets.map((parents, index) => {
    const effect = estimateEffect(
      table,
      mayCause(parents) ? { ...shared, adjustFor: parents } : { ...shared, graph: unlinked },
    );
    reportProgress({ onProgress, signal }, "possible effects", index + 1, parentSets.length);
    return { ...effect, parents };
  });
  const range = extent(effects.map(({ estimate }) => estimate));
  const interval = extent(effects.flatMap((effect) => effect.interval));
  return {
    kind: "possibleEffects",
    treatment,
    outcome,
    effects,
    range,
    interval,
    rows: effects[0].rows,
    notes,
  };
}
