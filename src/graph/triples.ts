import { CausalError } from "../core/error.ts";
import { isAdjacent, type MarkedGraph } from "./marks.ts";

export type Triple = readonly [a: number, middle: number, c: number];

/** Whether it is unknown if the unshielded triple a, middle, c is a collider. */
export type TripleCheck = (a: number, middle: number, c: number) => boolean;

const MOST_TRIPLES = 1_000_000;

/** Every a - middle - c whose ends are not adjacent, once, with a < c. */
export function unshieldedTriples(graph: MarkedGraph): Triple[] {
  const triples: Triple[] = [];
  for (let middle = 0; middle < graph.size; middle++) {
    const around = graph.neighbors[middle];
    for (const a of around) {
      for (const c of around) if (a < c && !isAdjacent(graph, a, c)) triples.push([a, middle, c]);
      if (triples.length <= MOST_TRIPLES) continue;
      throw new CausalError(
        "limit-exceeded",
        `The graph is too dense to orient: it has over ${MOST_TRIPLES} unshielded triples. Use fewer variables or a lower alpha.`,
      );
    }
  }
  return triples;
}

/** A constant-time test of whether a triple, read either way, is one of these. */
export function tripleSet(triples: readonly Triple[], size: number): TripleCheck {
  const keyOf = (a: number, middle: number, c: number) =>
    (Math.min(a, c) * size + Math.max(a, c)) * size + middle;
  const keys = new Set(triples.map((triple) => keyOf(...triple)));
  return (a, middle, c) => keys.size > 0 && keys.has(keyOf(a, middle, c));
}
