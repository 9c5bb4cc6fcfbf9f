interface RootOptions {
  /** A first guess inside the interval. Default: its middle, so give one if an end is infinite. */
  readonly start?: number;
  /** The error allowed, as a share of max(1, |root|). Default 1e-12. */
  readonly tolerance?: number;
}

/** Enough to double across all doubles, and then to bisect with wasted steps between. */
const MAX_ITERATIONS = 1500;
/** A secant over less than this share of max(1, |x|) can be trusted as the slope at x. */
const SHORT_SECANT = 1e-3;

/**
 * The point between `low` and `high` at which `f` goes from negative to positive; negate a falling function.
 * It takes Newton's step where `f` gives its slope and the secant's elsewhere, and bisects when a step would leave
 * the bracket or is not shrinking. The ends may be infinite or singular: they are never evaluated, and no step goes
 * over halfway to one. With no change of sign the result is next to an end, and if `f` gives NaN it is NaN.
 *
 * @example
 * findRoot((x) => x * x - 2, 0, 2); // 1.41421
 * findRoot((x) => [Math.log(x) - 5, 1 / x], 0, Infinity, { start: 1 }); // 148.413
 */
export function findRoot(
  f: (x: number) => number | readonly [value: number, slope: number],
  low: number,
  high: number,
  { start = (low + high) / 2, tolerance = 1e-12 }: RootOptions = {},
): number {
  let [below, above, x] = [low, high, start];
  let [lastX, lastValue, lastStep, stepBefore] = [Number.NaN, Number.NaN, Infinity, Infinity];
  for (let iteration = 0; iteration < MAX_ITERATIONS && Number.isFinite(x); iteration++) {
    const result = f(x);
    const isSecant = typeof result === "number";
    const [value, slope] = isSecant ? [result, (result - lastValue) / (x - lastX)] : result;
    if (Number.isNaN(value)) return Number.NaN;
    if (value < 0) below = x;
    else above = x;
    const scale = Math.max(1, Math.abs(x));
    if (value === 0 || above - below <= 2 * tolerance * scale) return x;

    // Lengths are measured toward the root, so a slope of the wrong sign gives a negative one.
    const [direction, end] = value < 0 ? [1, above] : [-1, below];
    let length = Math.abs(value) / slope;
    if (length > 0 && length <= tolerance * scale) {
      if (!isSecant || lastStep <= SHORT_SECANT * scale) return x + direction * length;
      length = tolerance * scale;
    }
    const room = Math.abs(end - x);
    const fallback = Number.isFinite(room) ? room / 2 : scale;
    const longest = end === low || end === high ? fallback : Math.min(room, stepBefore / 2);
    const step = length > 0 && length < longest ? length : fallback;
    [lastX, lastValue, stepBefore, lastStep] = [x, value, lastStep, step];
    x += direction * step;
  }
  return x;
}
