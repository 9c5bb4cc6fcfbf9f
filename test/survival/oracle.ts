// The textbook's definitions, one risk set at a time. A row is { start, time, event, stratum, x: [...] }.

export const total = (values) => values.reduce((sum, value) => sum + value, 0);
export const isAtRisk = (row, time) => row.start < time && time <= row.time;
export const eventTimes = (rows) =>
  [...new Set(rows.filter(({ event }) => event).map(({ time }) => time))].sort((a, b) => a - b);

/** The chance of no event, and of each kind, by `until`, with a weight for each row. */
export function naiveIncidence(rows, until, weights = rows.map(() => 1)) {
  const weigh = (holds) => total(rows.map((row, at) => (holds(row) ? weights[at] : 0)));
  const chances = [1, 0, 0];
  for (const time of eventTimes(rows).filter((at) => at <= until)) {
    const atRisk = weigh((row) => isAtRisk(row, time));
    const rises = [1, 2].map(
      (kind) => (chances[0] * weigh((row) => row.time === time && row.event === kind)) / atRisk,
    );
    chances[0] -= rises[0] + rises[1];
    chances[1] += rises[0];
    chances[2] += rises[1];
  }
  return chances;
}

/** The log partial likelihood. With `trends`, each slope grows by so much per unit of time. */
export function naiveLikelihood(
  rows,
  slopes,
  { ties = "efron", trends = [], weights = rows.map(() => 1) } = {},
) {
  let sum = 0;
  for (const stratum of new Set(rows.map((row) => row.stratum))) {
    const own = rows
      .map((row, at) => ({ ...row, weight: weights[at] }))
      .filter((row) => row.stratum === stratum);
    for (const time of eventTimes(own)) {
      const linear = ({ x }) => total(x.map((value, j) => value * (slopes[j] + (trends[j] ?? 0) * time)));
      const risk = (some) => total(some.map((row) => row.weight * Math.exp(linear(row))));
      const leaving = own.filter((row) => row.event && row.time === time);
      const atRisk = risk(own.filter((row) => isAtRisk(row, time)));
      const meanWeight = total(leaving.map(({ weight }) => weight)) / leaving.length;
      for (const [j, row] of leaving.entries()) {
        const gone = ties === "efron" ? (j / leaving.length) * risk(leaving) : 0;
        sum += row.weight * linear(row) - meanWeight * Math.log(atRisk - gone);
      }
    }
  }
  return sum;
}

export function naiveConcordance(rows, slopes) {
  const linear = ({ x }) => total(x.map((value, j) => value * slopes[j]));
  const wins = rows
    .filter(({ event }) => event)
    .flatMap((first) =>
      rows
        .filter((other) => other.stratum === first.stratum && isAtRisk(other, first.time))
        .filter((other) => !(other.event && other.time === first.time))
        .map((other) => (1 + Math.sign(linear(first) - linear(other))) / 2),
    );
  return total(wins) / wins.length;
}

/** Central differences of a function of a vector. */
export const gradientOf = (f, at, step = 1e-4) =>
  at.map((value, j) => (f(at.with(j, value + step)) - f(at.with(j, value - step))) / (2 * step));

export const informationOf = (f, at) => at.map((_, j) => gradientOf((point) => -gradientOf(f, point)[j], at));
