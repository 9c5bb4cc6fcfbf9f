// R² and the area under the curve on resamples, which are given as the times that each student is drawn.

export type ResampledScore = (counts: Int32Array) => number | null;

export function resampleRSquared(observed: readonly number[], predicted: readonly number[]): ResampledScore {
  const errors = Float64Array.from(observed, (value, row) => (value - predicted[row]) ** 2);
  const values = Float64Array.from(observed);
  return (counts) => {
    // Measured from a value that was drawn, so that a constant has a variance of exactly zero.
    const origin = values[counts.findIndex((count) => count > 0)];
    let total = 0;
    let squares = 0;
    let missed = 0;
    for (let row = 0; row < values.length; row++) {
      const deviation = values[row] - origin;
      total += counts[row] * deviation;
      squares += counts[row] * deviation * deviation;
      missed += counts[row] * errors[row];
    }
    return squares > 0 ? 1 - missed / (squares - (total * total) / values.length) : null;
  };
}

/** The students are ranked once. Ties count half. */
export function resampleAreaUnderCurve(
  observed: readonly number[],
  predicted: readonly number[],
): ResampledScore {
  const order = Int32Array.from(observed.keys()).sort((a, b) => predicted[a] - predicted[b]);
  const isOne = Uint8Array.from(order, (row) => observed[row]);
  const endsTie = Uint8Array.from(order, (row, rank) =>
    Number(predicted[row] !== predicted[order[rank + 1]]),
  );
  return (counts) => {
    let wins = 0;
    let zerosBelow = 0;
    let ones = 0;
    let tied = 0;
    for (let rank = 0; rank < order.length; rank++) {
      ones += isOne[rank] * counts[order[rank]];
      tied += counts[order[rank]];
      if (!endsTie[rank]) continue;
      wins += ones * (zerosBelow + (tied - ones) / 2);
      zerosBelow += tied - ones;
      ones = 0;
      tied = 0;
    }
    const pairs = zerosBelow * (order.length - zerosBelow);
    return pairs > 0 ? wins / pairs : null;
  };
}
