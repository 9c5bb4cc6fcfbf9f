/** Reorders the variables that have a tier, among the places that they hold, so that tiers ascend. */
export function arrangeByTier(order: readonly number[], tierOf: Int32Array): number[] {
  const tiered = order.filter((node) => tierOf[node] >= 0).sort((a, b) => tierOf[a] - tierOf[b]);
  let next = 0;
  return order.map((node) => (tierOf[node] >= 0 ? tiered[next++] : node));
}
