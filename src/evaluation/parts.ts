// A bootstrap can be split into parts, which run apart and are then joined.

/** The first replicate of a part (from 0) of `parts` equal ones, and the replicate after its last. */
export function rangeOfPart(part: number, parts: number, replicates: number): [first: number, end: number] {
  return [Math.floor((part * replicates) / parts), Math.floor(((part + 1) * replicates) / parts)];
}

/** The draws of all parts in order. `refuse` gets the first replicate that is missing or repeated. */
export function joinParts<Draw>(
  parts: readonly { readonly first: number; readonly draws: readonly Draw[] }[],
  refuse: (replicate: number) => never,
): Draw[] {
  let joined: Draw[] = [];
  // An empty part starts where the next one does.
  for (const { first, draws } of [...parts].sort(
    (a, b) => a.first - b.first || a.draws.length - b.draws.length,
  )) {
    if (first !== joined.length) refuse(Math.min(first, joined.length));
    joined = joined.concat(draws);
  }
  return joined;
}
