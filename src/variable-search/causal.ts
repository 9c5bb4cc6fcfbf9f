import { pc } from "../discovery/pc.ts";
import type { Graph } from "../graph/graph.ts";
import { gather } from "../numeric/grouping.ts";
import { makeTable, numberColumn } from "../table/build.ts";
import { claimName } from "../variables/naming.ts";
import type { Candidate } from "./pool.ts";
import type { Sample } from "./sample.ts";
import { extendBasis } from "./training.ts";

/** Conditioning on more than this many takes long, and selection has already conditioned on everything at once. */
const DEPTH = 3;

/** The background's columns, less any that is constant or follows from the others on these rows. */
function independentBackground(sample: Sample, rows: Int32Array): Sample["background"] {
  let basis = extendBasis([], [new Float64Array(sample.outcome.length).fill(1)], rows);
  return sample.background.filter(({ values }) => {
    const before = basis.length;
    basis = extendBasis(basis, [values], rows);
    return basis.length > before;
  });
}

/** PC over background, variables and outcome, in those tiers. `names` has one per variable, and then the outcome's. */
export function searchGraph(
  chosen: readonly Candidate[],
  names: readonly string[],
  sample: Sample,
  rows: Int32Array,
): Graph {
  const background = independentBackground(sample, rows);
  const tiers = [background.map(({ label }) => label), names.slice(0, -1), names.slice(-1)].filter(
    (tier) => tier.length > 0,
  );
  const columns = [...background, ...chosen, { values: sample.outcome }].map(({ values }) =>
    numberColumn(gather(values, rows)),
  );
  return pc(makeTable(tiers.flat(), columns), { knowledge: { tiers }, depth: DEPTH }).graph;
}

/** Drops the variables that the graph does not join to the outcome, until all that are left are. */
export function keepAdjacent(chosen: readonly Candidate[], sample: Sample, rows: Int32Array): Candidate[] {
  if (chosen.length === 0) return [];
  const taken = sample.background.map(({ label }) => label);
  const names = [...chosen.map(({ formula }) => formula), "the outcome"].map((name) =>
    claimName(name, taken),
  );
  const { edges } = searchGraph(chosen, names, sample, rows);
  const outcome = names[chosen.length];
  const kept = chosen.filter((_, index) =>
    edges.some(({ from, to }) => [from, to].includes(outcome) && [from, to].includes(names[index])),
  );
  return kept.length === chosen.length ? kept : keepAdjacent(kept, sample, rows);
}
