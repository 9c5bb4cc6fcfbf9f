export function sigmoid(x: number): number {
  return 1 / (1 + Math.exp(-x));
}

export function logit(p: number): number {
  return Math.log(p / (1 - p));
}

/** ln(1 + eˣ), without overflow. */
export function softplus(x: number): number {
  return Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
}

/**
 * Turns log weights into shares that sum to 1, in place, and returns the log of their total.
 * @param floor - A weight this far or further below the largest gets zero, which spares its exponential.
 */
export function softmaxInPlace(values: Float64Array, floor = -Infinity): number {
  let largest = -Infinity;
  for (let i = 0; i < values.length; i++) largest = Math.max(largest, values[i]);
  let total = 0;
  for (let i = 0; i < values.length; i++) {
    values[i] = values[i] - largest <= floor ? 0 : Math.exp(values[i] - largest);
    total += values[i];
  }
  for (let i = 0; i < values.length; i++) values[i] /= total;
  return largest + Math.log(total);
}
