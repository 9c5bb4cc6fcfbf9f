import { inverse, Matrix } from "ml-matrix";
import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { column, fitCox, predictCox, renderReport, summary } from "../../src/index.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { gradientOf, informationOf, naiveConcordance, naiveLikelihood, total } from "./oracle.ts";

const COLUMNS = { time: "time", event: "event" };
const invert = (rows) => inverse(new Matrix(rows)).to2DArray();
const pick = ({ coefficients }, key) => coefficients.map((coefficient) => coefficient[key]);

/** Small, with many ties in times and in risks. */
function tiedRows(seed) {
  const random = createRandom(seed);
  return Array.from({ length: 48 }, (_, id) => {
    const [a, b, start] = [random.below(4), random.below(2), random.below(3)];
    const time = start + 1 + random.below(7 - a);
    return {
      id,
      a,
      b,
      x: [a, b],
      start,
      time,
      event: Number(random.uniform() < 0.7),
      stratum: id % 2,
      cluster: id % 8,
    };
  });
}

function exponentialRows(seed, count, logHazardOf = ({ a, b }) => 0.5 * a - 0.7 * b) {
  const random = createRandom(seed);
  return Array.from({ length: count }, (_, id) => {
    const row = { id, a: random.normal(), b: id % 2 };
    const leaves = -Math.log(random.uniform()) / Math.exp(logHazardOf(row));
    return { ...row, time: Math.min(leaves, 2), event: Number(leaves < 2) };
  });
}

describe.each([
  [0, "efron"],
  [1, "efron"],
  [2, "breslow"],
])("seed %i with %s's ties, strata and delayed entry", (seed, ties) => {
  const rows = deepFreeze(tiedRows(seed));
  const options = { ...COLUMNS, start: "start", strata: "stratum", ties };
  const fit = fitCox(rows, "~ a + b", options);
  const slopes = pick(fit, "estimate");
  const likelihood = (at) => naiveLikelihood(rows, at, { ties });
  const covariance = invert(informationOf(likelihood, slopes));

  it("is at the maximum of the naive likelihood, with its curvature", () => {
    expectClose([fit.logLikelihood, fit.nullLogLikelihood], [likelihood(slopes), likelihood([0, 0])]);
    expectClose(gradientOf(likelihood, slopes), [0, 0], 1e-6);
    expectClose(
      pick(fit, "se"),
      [0, 1].map((j) => Math.sqrt(covariance[j][j])),
      1e-5,
    );
    expectClose(fit.concordance, naiveConcordance(rows, slopes));
    expectPlainData(fit);
  });

  it("sums each cluster's influence for its robust error, and widens the interval for 8 clusters", () => {
    const weighed = (at, byCluster) =>
      naiveLikelihood(rows, at, { ties, weights: rows.map(({ cluster }) => byCluster[cluster]) });
    const scores = [0, 1].map((j) =>
      gradientOf((byCluster) => gradientOf((at) => weighed(at, byCluster), slopes)[j], new Array(8).fill(1)),
    );
    const errors = covariance.map(([a, b]) =>
      Math.hypot(...scores[0].map((score, g) => a * score + b * scores[1][g])),
    );
    const robust = fitCox(rows, "~ a + b", { ...options, cluster: "cluster" });
    expectClose(pick(robust, "se"), errors, 1e-5);
    for (const { interval, se } of robust.coefficients)
      expect(interval[1] - interval[0]).toBeGreaterThan(5 * se);
  });

  it("tests proportional hazards by the score of a trend in time", () => {
    const extended = (at) => naiveLikelihood(rows, at.slice(0, 2), { ties, trends: at.slice(2) });
    const [, , u, v] = gradientOf(extended, [...slopes, 0, 0]);
    const [, , [, , uu, uv], [, , , vv]] = invert(informationOf(extended, [...slopes, 0, 0]));
    expectClose(fit.proportionalHazards.global.statistic, u * u * uu + 2 * u * v * uv + v * v * vv, 1e-3);
  });

  it("finds the same risk sets for whole times, which it looks up, as for others", () => {
    const scaled = rows.map((row) => ({ ...row, start: row.start / 7, time: row.time / 7 }));
    expect(fitCox(scaled, "~ a + b", options).coefficients).toEqual(fit.coefficients);
  });

  it("is unchanged by order, units and cutting a spell in two", () => {
    const moved = rows.toReversed().flatMap((row) => {
      const whole = { ...row, a: 1e9 + 1e3 * row.a };
      return [
        { ...whole, time: row.start + 0.5, event: 0 },
        { ...whole, start: row.start + 0.5 },
      ];
    });
    const other = fitCox(moved, "~ a + b", { ...options, student: "id" });
    expectClose(pick(other, "pValue"), pick(fit, "pValue"), 1e-7);
    expectClose(other.concordance, fit.concordance);
    expectPlainData(other);
  });
});

it("has the naive concordance where all enter together", () => {
  const rows = tiedRows(3).map((row) => ({ ...row, start: 0, stratum: 0 }));
  const fit = fitCox(rows, "~ a + b", COLUMNS);
  expectClose(fit.concordance, naiveConcordance(rows, pick(fit, "estimate")));
});

it("is unchanged by a drift that all students share, however far it moves the hazards", () => {
  const spells = exponentialRows(7, 300).flatMap((row) =>
    Array.from({ length: Math.ceil(15 * row.time) }, (_, start) => ({
      ...row,
      start,
      time: start + 1,
      event: start + 1 >= 15 * row.time ? row.event : 0,
    })),
  );
  const [level, ...drifting] = [0, 2, 8, -8].map((drift) => {
    const rows = spells.map((row) => ({ ...row, a: row.a + drift * row.start }));
    return fitCox(rows, "~ a + b", { ...COLUMNS, start: "start" });
  });
  for (const fit of drifting)
    for (const key of ["estimate", "se"]) expectClose(pick(fit, key), pick(level, key), 1e-8);
});

it("recovers a simulated truth, and predicts its chances after a trip through JSON", () => {
  const fit = fitCox(exponentialRows(1, 4000), "~ a + b", { ...COLUMNS, times: [1] });
  for (const [j, truth] of [0.5, -0.7].entries())
    expect(Math.abs(fit.coefficients[j].estimate - truth)).toBeLessThan(3 * fit.coefficients[j].se);
  expectClose(fit.baselineHazard[0].at[0].cumulativeHazard, 1, 0.08);
  expect(summary(fit)).toContain("No ratio clearly changes over time");
  const rows = { a: [0, 1, null], b: [0, 1, 1] };
  const chances = column(predictCox(JSON.parse(JSON.stringify(fit)), rows, { from: 0.5, to: 1 }), "chance");
  expectClose(
    [...chances].slice(0, 2),
    [0, -0.2].map((log) => 1 - Math.exp(-0.5 * Math.exp(log))),
    0.03,
  );
  expect(chances[2] ?? Number.NaN).toBeNaN();
  expectRefusal(() => predictCox(fit, rows, { to: 3 }), "invalid-option", "past 2");
});

it("covers the truth with ten clusters that share a frailty and a treatment", () => {
  const covers = Array.from({ length: 200 }, (_, seed) => {
    const random = createRandom(seed, "frailty");
    const frailties = Array.from({ length: 10 }, () => 0.5 * random.normal());
    const rows = exponentialRows(seed, 150, ({ id }) => frailties[id % 10]).map((row) => ({
      ...row,
      room: row.id % 10,
    }));
    return Number(fitCox(rows, "~ b", { ...COLUMNS, cluster: "room" }).coefficients[0].pValue > 0.05);
  });
  expectClose(total(covers) / 200, 0.95, 0.04);
});

it("reports an early and a late ratio where the hazards cross", () => {
  const random = createRandom(2);
  const rows = exponentialRows(2, 2000, () => 0).map((row) => {
    // The hazard of b is e before 0.4, and 1 / e from then on.
    const total = -Math.log(random.uniform());
    const leaves = total < 0.4 * Math.E ? total / Math.E : 0.4 + (total - 0.4 * Math.E) * Math.E;
    return row.b ? { ...row, time: Math.min(leaves, 2), event: Number(leaves < 2) } : row;
  });
  const fit = fitCox(rows, "~ a + b", { ...COLUMNS, labels: { b: "a job" } });
  const [steady, crossing] = fit.proportionalHazards.terms;
  expect([steady.holds, crossing.holds]).toEqual([true, false]);
  expectClose(crossing.early.estimate, 1, 0.2);
  expect(crossing.late.interval[1]).toBeLessThan(0);
  expect(fit.ratios).toHaveLength(3);
  expect(fit.cautions.join()).toContain("not proportional for a job");
});

it("withholds a level in which fewer than five left, unless asked", () => {
  const rows = exponentialRows(3, 200).map((row) => ({ ...row, track: row.id < 4 ? "tiny" : "large" }));
  const fit = fitCox(rows, "~ a + track", COLUMNS);
  expect(summary(fit) + renderReport(fit)).not.toContain("tiny");
  expect(renderReport(fit, { individuals: true })).toContain("tiny");
});

it("tells one extreme value from separation, however rare the level", () => {
  const rows = exponentialRows(6, 3000);
  const stays = rows.findIndex(({ event }) => event === 0);
  const others = fitCox(rows.toSpliced(stays, 1), "~ a", COLUMNS);
  const extreme = fitCox(rows.with(stays, { ...rows[stays], a: -73_519.5 }), "~ a", COLUMNS);
  expectClose(pick(extreme, "estimate"), pick(others, "estimate"), 1e-6);
  const alone = rows.map((row, at) => ({ ...row, alone: Number(at === stays) }));
  expectRefusal(() => fitCox(alone, "~ a + alone", COLUMNS), "not-converged", '"alone"');
});

it("names terms as R does, and takes the event as a formula", () => {
  const rows = exponentialRows(4, 200).map((row) => ({
    ...row,
    track: "xyz"[row.id % 3],
    end: row.event ? "quit" : "stayed",
  }));
  const fit = fitCox(rows, "~ 0 + track * a + I(a^2)", { time: "time", event: 'end == "quit"' });
  expect(pick(fit, "term")).toEqual(["tracky", "trackz", "a", "I(a^2)", "tracky:a", "trackz:a"]);
  expect(fit.logLikelihood).toBe(fitCox(rows, "~ track * a + I(a^2)", COLUMNS).logLikelihood);
});

const ROWS = exponentialRows(5, 120).map((row) => ({
  ...row,
  safe: !row.event && row.id % 2 === 0,
  early: row.time < 0.2,
  haste: -row.time,
  twice: 2 * row.a,
  one: 1,
}));

it.each([
  ["a level that nobody leaves", "~ a + safe", {}, "not-converged", '"safeTRUE"'],
  ["a level that leaves before all others", "~ a + early", {}, "not-converged", '"earlyTRUE"'],
  ["a number that orders the leavers", "~ haste", {}, "not-converged", '"haste"'],
  ["a copied column", "~ a + twice", {}, "dependent-columns", '"twice"'],
  ["a constant", "~ a + one", {}, "constant-column", '"one"'],
  ["a term that the strata settle", "~ a + b", { strata: "b" }, "constant-column", '"b"'],
  ["the time as a predictor", "~ a + a:log(time)", {}, "invalid-formula", '"time"'],
  ["an outcome in the formula", "Surv(time, event) ~ a", {}, "syntax", "start with ~"],
  ["strata in the formula", "~ a + strata(b)", {}, "invalid-formula", "option strata"],
  ["a random term", "~ a + (1 | b)", {}, "invalid-formula", "cluster"],
  ["no predictor", "~ 1", {}, "invalid-formula", "survivalCurves"],
  ["two clusters", "~ a", { cluster: "b" }, "too-few-rows", "2 clusters"],
  ["a label for no variable", "~ a", { labels: { c: "x" } }, "unknown-name", '"c"'],
  ["an aborted fit", "~ a", { signal: { aborted: true } }, "aborted", "Cox"],
])("refuses %s", (_, formula, options, code, mention) =>
  expectRefusal(() => fitCox(ROWS, formula, { ...COLUMNS, ...options }), code, mention),
);
