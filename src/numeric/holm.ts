/** P-values corrected for their number, in the same order, so that the chance of any false claim is held (Holm 1979). */
export function holmAdjust(pValues: readonly number[]): number[] {
  const adjusted = [...pValues];
  let floor = 0;
  for (const [rank, index] of [...pValues.keys()].sort((a, b) => pValues[a] - pValues[b]).entries()) {
    floor = Math.max(floor, Math.min(1, (pValues.length - rank) * pValues[index]));
    adjusted[index] = floor;
  }
  return adjusted;
}
