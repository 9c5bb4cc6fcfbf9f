import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { plot, summary, survivalCurves } from "../../src/index.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { eventTimes, gradientOf, isAtRisk, naiveIncidence, total } from "./oracle.ts";

const COLUMNS = { time: "time", event: "event" };
const KINDS = ["none", "moved", "quit"];

function simulate(seed, count, isDelayed = false) {
  const random = createRandom(seed);
  return Array.from({ length: count }, (_, id) => {
    const start = isDelayed ? random.below(4) - 2 : 0;
    const [time, event] = [start + 1 + random.below(20), random.below(3)];
    return { id, start, time, event, kind: KINDS[event], group: "ab"[random.below(2)], stratum: id % 3 };
  });
}
const asFlags = (rows) => rows.map((row) => ({ ...row, event: Math.sign(row.event) }));

describe.each([0, 1, 2])("seed %i", (seed) => {
  it("gives the product over the risk sets, with delayed entry and in any order", () => {
    const rows = deepFreeze(asFlags(simulate(seed, 60, true)));
    const result = survivalCurves(rows, { ...COLUMNS, start: "start" });
    const [{ at }] = result.curves;
    expect(at.map(({ time }) => time)).toEqual(eventTimes(rows));
    for (const { time, survival, atRisk } of at) {
      expectClose(survival, naiveIncidence(rows, time)[0]);
      expect(atRisk).toBe(rows.filter((row) => isAtRisk(row, time)).length);
    }
    expectPlainData(result);
    expect(survivalCurves(rows.toReversed(), { ...COLUMNS, start: "start" })).toEqual(result);
  });

  it("gives competing risks the errors of the infinitesimal jackknife", () => {
    const rows = simulate(seed, 40);
    const [curve] = survivalCurves(rows, {
      time: "time",
      event: "kind",
      censored: "none",
      times: [12],
    }).curves;
    const found = [curve, ...curve.states].map(({ at: [point] }) => [
      point.survival ?? point.probability,
      point.se,
    ]);
    const ones = rows.map(() => 1);
    const expected = naiveIncidence(rows, 12).map((chance, kind) => [
      chance,
      Math.hypot(...gradientOf((weights) => naiveIncidence(rows, 12, weights)[kind], ones)),
    ]);
    expect(curve.states.map(({ state }) => state)).toEqual(KINDS.slice(1));
    expectClose(found, expected, 1e-7);
  });

  it("sums the log-rank test over strata", () => {
    const rows = asFlags(simulate(seed, 80, true));
    let [excess, variance] = [0, 0];
    for (const own of [0, 1, 2].map((stratum) => rows.filter((row) => row.stratum === stratum))) {
      for (const time of eventTimes(own)) {
        const atRisk = own.filter((row) => isAtRisk(row, time));
        const leaving = atRisk.filter((row) => row.event && row.time === time);
        const [share, left] = [atRisk, leaving].map(
          (some) => some.filter(({ group }) => group === "a").length / some.length,
        );
        excess += leaving.length * (left - share);
        variance +=
          (leaving.length * share * (1 - share) * (atRisk.length - leaving.length)) / (atRisk.length - 1) ||
          0;
      }
    }
    const { logRank } = survivalCurves(rows, { ...COLUMNS, start: "start", by: "group", strata: "stratum" });
    expectClose([logRank.statistic, logRank.df], [excess ** 2 / variance, 1]);
  });

  it("shows no two points between which one to four students left", () => {
    const rows = simulate(seed, 120);
    const { shown } = survivalCurves(rows, { time: "time", event: "kind", censored: "none", by: "group" });
    expect(shown.curves).toHaveLength(4);
    for (const { group, state, steps } of shown.curves) {
      const own = rows.filter((row) => row.group === group);
      const counts = steps.map(
        ({ time }) => own.filter((row) => row.kind === state && row.time <= time).length,
      );
      expect(counts.at(-1)).toBeGreaterThanOrEqual(5);
      expect(counts.filter((count, at) => [1, 2, 3, 4].includes(count - counts[at - 1]))).toEqual([]);
      for (const { time, share } of steps)
        expectClose(share, naiveIncidence(own, time)[KINDS.indexOf(state)]);
    }
  });
});

it("gives the sample's own median and mean where nobody is censored", () => {
  const time = [1, 2, 4, 7, 11, 16, 22, 29];
  const [curve] = survivalCurves({ time, event: time.map(() => true) }, { ...COLUMNS, horizon: 29 }).curves;
  const mean = total(time) / 8;
  expect(curve.quantiles.map((quantile) => quantile.time)).toEqual([3, 9, 19]);
  expectClose(curve.restrictedMean.estimate, mean);
  expectClose(curve.restrictedMean.se, Math.hypot(...time.map((value) => value - mean)) / 8);
  expect(curve.at.at(-1)).toMatchObject({ survival: 0, se: null, interval: null });
});

it("covers a simulated truth 95 times in 100", () => {
  const random = createRandom(5);
  const covers = Array.from({ length: 300 }, () => {
    const rows = Array.from({ length: 80 }, () => {
      const [leaves, ends] = [-Math.log(random.uniform()), 2 * random.uniform()];
      return { time: Math.min(leaves, ends), event: leaves < ends };
    });
    const [low, high] = survivalCurves(rows, { ...COLUMNS, times: [0.7] }).curves[0].at[0].interval;
    return Number(low < Math.exp(-0.7) && Math.exp(-0.7) < high);
  });
  expectClose(total(covers) / 300, 0.95, 0.035);
});

it("withholds a small group, and draws nothing from a few events", () => {
  const rows = asFlags(simulate(1, 90)).map((row) => ({
    ...row,
    group: row.id < 3 ? "tiny" : "abc"[row.id % 3],
  }));
  const result = survivalCurves(rows, { ...COLUMNS, by: "group" });
  expect(result.curves).toHaveLength(4);
  expect(result.shown.curves).toHaveLength(2);
  expect(summary(result) + plot(result).svg).not.toContain("tiny");
  const few = survivalCurves(
    rows.map((row) => ({ ...row, event: row.id < 3 })),
    { ...COLUMNS, times: [30] },
  );
  expect(summary(few)).not.toContain("%");
  expectRefusal(() => plot(few), "too-few-rows", "fewer than 5");
});

it("notes a reading past the last student, a thin start, and groups that never meet", () => {
  const rows = asFlags(simulate(1, 60));
  const codes = (data, options) =>
    survivalCurves(data, { ...COLUMNS, ...options }).notes.map(({ code }) => code);
  const open = [...rows, { ...rows[0], time: 25, event: 0 }];
  expect([codes(open, { times: [25] }), codes(open, { times: [26] })]).toEqual([[], ["extrapolation"]]);
  expect(codes([...rows, { ...rows[0], start: -9, time: -5, event: 1 }], { start: "start" })).toEqual([
    "few-students",
  ]);
  expect(survivalCurves(rows, { ...COLUMNS, by: "group", strata: "group" }).logRank).toBeNull();
});

const ROWS = asFlags(simulate(0, 30));
const changed = (cells) => ROWS.with(4, { ...ROWS[4], ...cells });

it.each([
  ["an end before 0", changed({ time: -20 }), {}, "invalid-value", "Row 5"],
  [
    "an end before its start",
    changed({ start: 50 }),
    { start: "start" },
    "invalid-value",
    "not after its start",
  ],
  ["no events", ROWS.map((row) => ({ ...row, event: 0 })), {}, "too-few-rows", "no events"],
  ["an event of 2", changed({ event: 2 }), {}, "invalid-value", "row 5"],
  ["labels as events", ROWS, { event: "kind" }, "wrong-type", "censored"],
  ["an unknown label", ROWS, { event: "kind", censored: "nine" }, "unknown-name", "none"],
  ["an unknown column", ROWS, { event: "evnt" }, "unknown-column", "evnt"],
  ["a missing time", changed({ time: null }), {}, "missing-value", "row 5"],
  ["one group", ROWS, { by: "start" }, "constant-column", "one group"],
  ["strata without groups", ROWS, { strata: "group" }, "invalid-option", "by"],
  ["overlapping spells", changed({ id: 3 }), { start: "start", student: "id" }, "invalid-value", "overlap"],
])("refuses %s", (_, rows, options, code, mention) =>
  expectRefusal(() => survivalCurves(rows, { ...COLUMNS, ...options }), code, mention),
);

it("drops incomplete rows when asked", () => {
  const { curves, notes } = survivalCurves(changed({ group: null }), {
    ...COLUMNS,
    by: "group",
    missing: "drop",
  });
  expect(curves).toEqual(survivalCurves(ROWS.toSpliced(4, 1), { ...COLUMNS, by: "group" }).curves);
  expect(notes[0].code).toBe("rows-dropped");
});
