import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";
import type { Edge, EdgeType } from "../graph/graph.ts";
import { checkLimit } from "../table/limits.ts";

const MAX_EDGES = 1_000_000;

export function checkEdgeCount(count: number): void {
  checkLimit(count, MAX_EDGES, "edges", "Split the file.");
}

/** The edge for an arrow in Tetrad's spelling, such as `<-o`, which may point either way. */
export function edgeOf(left: string, arrow: string, right: string): Edge {
  if (arrow === "<--" || arrow === "<-o")
    return { from: right, to: left, type: arrow === "<--" ? "-->" : "o->" };
  if (arrow !== "o--" && arrow !== "--o") return { from: left, to: right, type: arrow as EdgeType };
  throw new CausalError(
    "unsupported",
    `The edge between ${quote(left)} and ${quote(right)} has a circle and a tail, which only selection bias gives. Replace it with "o-o" or "-->".`,
  );
}
