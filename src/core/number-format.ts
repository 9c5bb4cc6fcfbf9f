// Numbers as a reader wants them, the same in every locale.

/** "4,075". Years, ids and row numbers are no counts, and are written as they are. */
export const formatCount = (count: number): string =>
  String(count).replace(/\B(?<!\.\d*)(?=(\d{3})+$)/g, ",");

/** So many significant digits, but never fewer than the whole part has. */
export function formatNumber(value: number, digits = 3): string {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) return Number(value.toPrecision(digits)).toExponential();
  if (size < 10 ** digits) return String(Number(value.toPrecision(digits)));
  return formatCount(Math.round(value));
}

export const formatSigned = (value: number, digits = 2): string =>
  (value > 0 ? "+" : "") + formatNumber(value, digits);

/** So many decimals, and no sign on what rounds to zero. */
export const formatFixed = (value: number, decimals = 2): string =>
  value.toFixed(decimals).replace(/^-(?=[0.]+$)/, "");

/** Rounding never turns "nearly all" into all, or "a few" into none. */
export function formatPercent(share: number): string {
  const whole = Math.round(100 * share);
  if (whole === 0 && share > 0) return "<1%";
  return whole === 100 && share < 1 ? ">99%" : `${whole}%`;
}

export function formatInterval([low, high]: readonly [number, number], digits = 3): string {
  return `${formatNumber(low, digits)} to ${formatNumber(high, digits)}`;
}

/** The nearest of 1, 2 or 5 times a power of ten. */
export function roundStep(size: number): number {
  const power = Math.floor(Math.log10(size));
  const lead = size / 10 ** power;
  return Number(`${lead < 1.5 ? 1 : lead < 3.5 ? 2 : lead < 7.5 ? 5 : 10}e${power}`);
}

/** Zero for what rounding left of a zero, judged against a number in the same units. */
export function withoutResidue(value: number, scale: number): number {
  return Math.abs(value) < 1e-11 * Math.abs(scale) ? 0 : value;
}

/** "+3.1 (+1 to +5.2)"; a difference of shares is in percentage points, which a sentence says. */
export function formatChange(
  { estimate, interval }: { readonly estimate: number; readonly interval: readonly [number, number] },
  passFail: boolean,
  inSentence = false,
): string {
  const [own, low, high] = [estimate, ...interval].map((value) =>
    formatSigned(passFail ? 100 * value : value),
  );
  return inSentence
    ? `${own}${passFail ? " percentage points" : ""} (95% interval ${low} to ${high})`
    : `${own} (${low} to ${high})`;
}
