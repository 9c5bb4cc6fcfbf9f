import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { printFormula } from "../formula/print.ts";
import { type CheckedCall, numberIn } from "../formula/tree.ts";
import { countBelow, mean, quantileOfSorted, standardDeviation } from "../numeric/summary.ts";
import { addNote } from "./log.ts";

/** Quantile edges, less those that would leave a bin empty. A bin includes its upper edge. */
function learnEdges(sorted: Float64Array, bins: number): number[] {
  const greatest = sorted[sorted.length - 1];
  const edges: number[] = [];
  for (let bin = 1, covered = 0; bin < bins; bin++) {
    const quantile = quantileOfSorted(sorted, bin / bins);
    const edge = quantile < greatest ? quantile : sorted[countBelow(sorted, greatest) - 1];
    if (sorted[covered] > edge) continue;
    edges.push(edge);
    while (sorted[covered] <= edge) covered++;
  }
  return edges;
}

/** The mean and standard deviation for `standardize(x)`, or the edges for `bin(x, k)`, from the students at hand. */
export function learnSettings(node: CheckedCall, values: Float64Array, notes: Note[]): number[] {
  const sorted = values.filter((value) => !Number.isNaN(value)).sort();
  if (!(sorted[0] < sorted[sorted.length - 1])) {
    throw new CausalError(
      "constant-column",
      `${printFormula(node)} needs values that vary, but ${printFormula(node.args[0])} does not. Leave it out.`,
    );
  }
  if (node.name === "standardize") return [mean(sorted), standardDeviation(sorted)];
  const bins = numberIn(node.args[1]) ?? 2;
  const edges = learnEdges(sorted, bins);
  if (edges.length + 1 < bins)
    addNote(
      notes,
      "bins-merged",
      `${printFormula(node)} has only ${edges.length + 1} bins: tied values merged the others.`,
    );
  return edges;
}
