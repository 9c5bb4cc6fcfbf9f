// Which row of a diagram each node stands in: tiers in order, and within a tier, causes before their effects.

interface RankedEdge {
  readonly from: number;
  readonly to: number;
  readonly directed: boolean;
}

/** Each node after its parents, except where a cycle forbids it. */
function causalOrder(tiers: readonly number[], edges: readonly RankedEdge[]): number[] {
  const order: number[] = [];
  const seen = new Set<number>();
  const visit = (node: number) => {
    if (seen.has(node)) return;
    seen.add(node);
    for (const { from, to, directed } of edges) if (directed && to === node) visit(from);
    order.push(node);
  };
  for (const node of tiers.keys()) visit(node);
  return order.sort((a, b) => tiers[a] - tiers[b]);
}

/** Joined nodes never share a rank, and neither do tiers. */
export function rankNodes(tiers: readonly number[], edges: readonly RankedEdge[]): number[] {
  const order = causalOrder(tiers, edges);
  const neighbors = tiers.map((_, node) =>
    edges.flatMap(({ from, to }) => (from === node ? [to] : to === node ? [from] : [])),
  );
  const ranks = tiers.map(() => -1);
  const lastOfTier = new Map<number, number>();
  let floor = 0;
  for (const node of order) {
    if (!lastOfTier.has(tiers[node])) floor = Math.max(-1, ...lastOfTier.values()) + 1;
    const parents = edges
      .filter(({ to, directed }) => directed && to === node)
      .map(({ from }) => ranks[from] + 1);
    let rank = Math.max(floor, ...parents);
    while (neighbors[node].some((other) => ranks[other] === rank)) rank++;
    ranks[node] = rank;
    lastOfTier.set(tiers[node], Math.max(rank, lastOfTier.get(tiers[node]) ?? 0));
  }
  // A node with nothing above it sinks to just above its nearest neighbor, which shortens its edges.
  for (const node of order.toReversed()) {
    const nearest = Math.min(...neighbors[node].map((other) => ranks[other]));
    if (nearest > ranks[node] && nearest < Infinity)
      ranks[node] = Math.min(nearest - 1, lastOfTier.get(tiers[node]) ?? 0);
  }
  const used = [...new Set(ranks)].sort((a, b) => a - b);
  return ranks.map((rank) => used.indexOf(rank));
}
