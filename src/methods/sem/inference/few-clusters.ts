// With few clusters the sandwich is too small, so tests and intervals also leave out one cluster at a time
// (Hansen 2022, "Jackknife standard errors for clustered regression").
import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import { counted, quote } from "../../../core/wording.ts";
import { FEWEST_CLUSTERS } from "../../../model/covariance.ts";
import { rowsWhere } from "../../../numeric/grouping.ts";
import type { Solution } from "../model.ts";
import type { Problem } from "../problem.ts";
import { inGroup, pickRows, type Sample, summarizeRows } from "../sample.ts";
import { refitEach } from "./refits.ts";

interface Jackknife {
  /** The estimates without each cluster; null if the sandwich serves. */
  readonly draws: readonly ArrayLike<number>[] | null;
  readonly notes: readonly Note[];
}

/** From here on, the correction is not worth a refit per cluster. */
const AMPLE_CLUSTERS = 100;
const FEWEST_FOR_TEST_OF_FIT = 30;
const SANDWICH_ONLY: Jackknife = { draws: null, notes: [] };

/** Whether a column is one value in a single cluster, and another in all the rest. */
function singlesOutCluster(values: Float64Array, clusters: Int32Array): boolean {
  const clustersAt = new Map<number, Set<number>>();
  for (const [row, value] of values.entries()) {
    if (!Number.isNaN(value))
      clustersAt.set(value, (clustersAt.get(value) ?? new Set<number>()).add(clusters[row]));
    if (clustersAt.size > 2) return false;
  }
  const [rare, usual] = [...clustersAt.values()].sort((a, b) => a.size - b.size);
  return rare.size === 1 && [...rare].every((cluster) => !usual.has(cluster));
}

/** The residuals of such a cluster sum to zero, so no error can show its quirks. */
function checkNoLoneCluster({ model, samples }: Problem): void {
  const { roles } = model.design;
  const name = roles.observed.find((_, j) =>
    samples.some(({ columns, clusters }) => clusters && singlesOutCluster(columns[j], clusters)),
  );
  if (name === undefined) return;
  throw new CausalError(
    "too-few-rows",
    `${quote(name)} sets one cluster apart from all others, so its effect cannot be told from that cluster's own quirks. Add clusters, merge levels, or leave it out.`,
  );
}

function checkClustersPerGroup({ samples }: Problem): void {
  for (const { label, clusters } of samples) {
    const count = new Set(clusters).size;
    if (count >= FEWEST_CLUSTERS) continue;
    throw new CausalError(
      "too-few-rows",
      `The rows${inGroup(label)} lie in ${counted(count, "cluster")}, and clustered errors need at least ${FEWEST_CLUSTERS}. Merge groups, or add clusters.`,
    );
  }
}

function withoutCluster(sample: Sample, cluster: number, names: readonly string[]): Sample {
  const kept = rowsWhere(sample.columns[0].length, (row) => sample.clusters?.[row] !== cluster);
  return summarizeRows(pickRows(sample, kept), names);
}

function noteFewClusters(clusters: number, failed: number): Note[] {
  const notes: Note[] = [];
  if (clusters < FEWEST_FOR_TEST_OF_FIT) {
    const message = `With ${clusters} clusters the errors are themselves uncertain, and the scaled test of fit is unreliable.`;
    notes.push({ code: "few-clusters", message });
  }
  if (failed > 0) {
    const message = `The model cannot be fitted without ${failed} of the ${counted(clusters, "cluster")}, so intervals may be too narrow.`;
    notes.push({ code: "jackknife-failures", message });
  }
  return notes;
}

export function jackknifeClusters(problem: Problem, solution: Solution): Jackknife {
  const { model, samples, clusters } = problem;
  if (clusters === null) return SANDWICH_ONLY;
  checkClustersPerGroup(problem);
  checkNoLoneCluster(problem);
  if (clusters >= AMPLE_CLUSTERS || model.design.settings.bootstrap > 0) return SANDWICH_ONLY;
  const leaveOut = (cluster: number) =>
    samples.map((sample) => withoutCluster(sample, cluster, model.design.roles.observed));
  const draws = refitEach(problem, solution, "jackknife", [0, clusters], leaveOut).filter(
    (draw) => draw !== null,
  );
  return { draws, notes: noteFewClusters(clusters, clusters - draws.length) };
}
