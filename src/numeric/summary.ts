// Summaries of one array of numbers, none of them NaN.

export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** Σ factor x (value - center). */
export function centeredDot(values: Float64Array, center: number, factors: Float64Array): number {
  let total = 0;
  for (let i = 0; i < factors.length; i++) total += factors[i] * (values[i] - center);
  return total;
}

/** Sums differences from the first value, so that a constant's mean is exact and a large offset costs no digits. */
export function mean(values: ArrayLike<number>, weights?: ArrayLike<number>): number {
  const count = values.length;
  let first = 0;
  let total = 0;
  if (weights) {
    while (first < count - 1 && weights[first] === 0) first++;
    const origin = values[first];
    for (let i = first; i < count; i++) total += weights[i] * (values[i] - origin);
    return origin + total / sum(weights);
  }
  const origin = values[first];
  let odd = 0;
  for (let i = 1; i < count; i += 2) {
    odd += values[i] - origin;
    if (i + 1 < count) total += values[i + 1] - origin;
  }
  return origin + (total + odd) / count;
}

/** With divisor n - 1. */
export function variance(values: ArrayLike<number>): number {
  const center = mean(values);
  let squares = 0;
  for (let i = 0; i < values.length; i++) squares += (values[i] - center) ** 2;
  return squares / (values.length - 1);
}

export function standardDeviation(values: ArrayLike<number>): number {
  return Math.sqrt(variance(values));
}

/** The least and greatest value, skipping NaN. */
export function extent(values: ArrayLike<number>): [min: number, max: number] {
  let min = Infinity;
  let max = -Infinity;
  for (let i = 0; i < values.length; i++) {
    if (values[i] < min) min = values[i];
    if (values[i] > max) max = values[i];
  }
  return [min, max];
}

export function clamp(value: number, min: number, max: number): number {
  return Math.min(max, Math.max(min, value));
}

/** The quantile of ascending values, interpolating linearly between them (R's type 7). */
export function quantileOfSorted(sorted: ArrayLike<number>, p: number): number {
  const position = p * (sorted.length - 1);
  const below = Math.floor(position);
  return below === position
    ? sorted[below]
    : sorted[below] + (position - below) * (sorted[below + 1] - sorted[below]);
}

export function quantile(values: ArrayLike<number>, p: number): number {
  return quantileOfSorted(Float64Array.from(values).sort(), p);
}

/** The central interval that holds `level` of the values. */
export function percentileInterval(values: ArrayLike<number>, level = 0.95): [number, number] {
  const sorted = Float64Array.from(values).sort();
  return [quantileOfSorted(sorted, (1 - level) / 2), quantileOfSorted(sorted, (1 + level) / 2)];
}

/** How many of the ascending values lie below `value`. */
export function countBelow(sorted: ArrayLike<number>, value: number): number {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Jarque and Bera's statistic for standardized values: chi-square on 2 degrees of freedom if they are Gaussian. */
export function jarqueBera(values: Float64Array): number {
  const [third, fourth] = [3, 4].map((power) => mean(values.map((value) => value ** power)));
  return (values.length / 6) * (third ** 2 + (fourth - 3) ** 2 / 4);
}

export function skewness(values: Float64Array): number {
  const [center, sd] = [mean(values), standardDeviation(values)];
  return mean(values.map((value) => ((value - center) / sd) ** 3));
}
