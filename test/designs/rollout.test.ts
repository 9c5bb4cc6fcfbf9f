import { describe, expect, it } from "vitest";
import { simulateRollout } from "../../bench/support/designs.mjs";
import { createRandom } from "../../src/core/random.ts";
import { differenceInDifferences, fitRegression, plot, summary } from "../../src/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";

const ROLES = { outcome: "score", unit: "unit", time: "year", cohort: "cohort" };
const cohortsOf = (count, pattern = [0, 3, 4, 5]) =>
  Array.from({ length: count }, (_, at) => pattern[at % pattern.length]);
const draw = (design, seed = 1) =>
  simulateRollout({ cohorts: cohortsOf(60), years: 6, ...design }, createRandom(seed));
const run = (rows, options) => differenceInDifferences(rows, { ...ROLES, ...options });
const average = (values) => values.reduce((a, b) => a + b, 0) / values.length;
const failed = ({ checks }) => checks.filter(({ passed }) => !passed).map(({ name }) => name);

/** Each treated unit's change in each period, less the mean change of those that had not started. */
function naiveEffects(rows, isControl) {
  const change = (row, base) =>
    row.score - (rows.find((own) => own.unit === row.unit && own.year === base)?.score ?? Number.NaN);
  return rows
    .filter(({ cohort, year }) => cohort > 0 && year >= cohort)
    .map((row) => {
      const controls = rows.filter((other) => other.year === row.year && isControl(other));
      const changes = controls.map((other) => change(other, row.cohort - 1)).filter(Number.isFinite);
      return { since: row.year - row.cohort, effect: change(row, row.cohort - 1) - average(changes) };
    })
    .filter(({ effect }) => Number.isFinite(effect));
}

describe("the estimate", () => {
  it.each([
    ["notYet", ({ cohort, year }) => cohort === 0 || cohort > year],
    ["never", ({ cohort }) => cohort === 0],
  ])("is the mean of naive differences against %s controls, with missed periods", (controls, isControl) => {
    const { rows } = draw({ missed: 0.15, growth: 0.2 });
    const [found, naive] = [run(rows, { controls }), naiveEffects(rows, isControl)];
    expectClose(found.estimate, average(naive.map(({ effect }) => effect)));
    for (const { at, estimate } of found.byTimeSince.by.filter((own) => own.at >= 0))
      expectClose(estimate, average(naive.filter(({ since }) => since === at).map(({ effect }) => effect)));
    expectPlainData(found);
  });

  it("has Welch's error in two periods", () => {
    const { rows } = draw({ cohorts: cohortsOf(12, [0, 2]), years: 2 });
    const variances = [0, 2].map((cohort) => {
      const own = rows.filter((row) => row.cohort === cohort);
      const changes = own.flatMap((row, at) => (row.year === 2 ? row.score - own[at - 1].score : []));
      return average(changes.map((value) => (value - average(changes)) ** 2)) / 5;
    });
    const found = run(rows);
    expectClose([found.intervalSe, found.df], [Math.sqrt(variances[0] + variances[1]), 10]);
    expect(failed(found)).toEqual(["earlierTrends"]);
    expect(summary(found)).toContain("With one period before the start");
  });

  it.each(["doublyRobust", "regression"])("is freed by %s of trends that follow a covariate", (method) => {
    const { rows, truth } = draw({ cohorts: cohortsOf(600), slope: 0.4 });
    const [plain, adjusted] = [run(rows), run(rows, { covariates: ["poverty"], method })];
    expect(plain.interval[0]).toBeGreaterThan(truth);
    expect(plain.verdict).toBe("untrusted");
    expect(Math.abs(adjusted.estimate - truth)).toBeLessThan(3 * adjusted.se);
    expect(adjusted.verdict).toBe("raised");
  });

  it("covers the truth with 12 schools", () => {
    const results = Array.from({ length: 300 }, (_, seed) =>
      run(draw({ cohorts: cohortsOf(12) }, seed).rows),
    );
    expect(
      average(results.map(({ interval }) => Number(interval[0] <= 0.5 && 0.5 <= interval[1]))),
    ).toBeGreaterThan(0.92);
  });

  it("is the same for shuffled rows, a switch, empty cohorts and other years", () => {
    const { rows } = draw({ missed: 0.1 });
    const expected = run(rows);
    const recoded = createRandom(2).shuffle(
      rows.map((row) => ({
        ...row,
        year: 2000 + 2 * row.year,
        cohort: row.cohort ? 2000 + 2 * row.cohort : null,
      })),
    );
    const whole = draw({}).rows.map((row) => ({ ...row, on: row.cohort > 0 && row.year >= row.cohort }));
    expectClose([run(recoded).interval, run(recoded).byTimeSince.by.at(-1).at], [expected.interval, 6]);
    expect(run(whole, { cohort: undefined, treatment: "on" }).interval).toEqual(run(whole).interval);
  });

  it("takes a unit's start from a row that lacks its outcome", () => {
    const rows = draw({}).rows.map((row) => ({
      ...row,
      on: row.cohort > 0 && row.year >= row.cohort,
      score: row.year === row.cohort && row.school % 3 ? null : row.score,
    }));
    expect(run(rows, { cohort: undefined, treatment: "on" }).cells).toEqual(run(rows).cells);
  });

  it("weights many controls by their odds in a plain logistic fit, with a skewed covariate", () => {
    const rows = draw({ cohorts: cohortsOf(1600, [0, 0, 2, 3]), years: 3, slope: 0.4 }).rows.map((row) => ({
      ...row,
      cost: Math.exp(row.poverty),
    }));
    const { cells } = run(rows, { covariates: ["cost"] });
    const units = rows.flatMap((row, at) =>
      row.year === 2
        ? { cost: row.cost, on: Number(row.cohort === 2), change: row.score - rows[at - 1].score }
        : [],
    );
    const [treated, controls] = [1, 0].map((on) => units.filter((unit) => unit.on === on));
    const lineOf =
      ({ coefficients: [level, slope] }) =>
      ({ cost }) =>
        level.estimate + slope.estimate * cost;
    const trend = lineOf(fitRegression(controls, "change ~ cost"));
    const odds = controls
      .map(lineOf(fitRegression(units, "on ~ cost", { family: "binomial" })))
      .map(Math.exp);
    const residual = (unit) => unit.change - trend(unit);
    expectClose(
      cells[0].estimate,
      average(treated.map(residual)) -
        average(controls.map((unit, at) => odds[at] * residual(unit))) / average(odds),
    );
  });

  it("is no surer for copies of each unit, clustered or averaged", () => {
    const { rows } = draw({ cohorts: cohortsOf(16) });
    const copies = rows.flatMap((row) => [0, 1, 2, 3, 4].map((copy) => ({ ...row, unit: row.unit + copy })));
    expectClose(run(copies, { cluster: "school" }).interval, run(rows).interval);
    expectClose(run(copies, { unit: "school", repeats: "mean" }).interval, run(rows).interval);
  });
});

describe("the report", () => {
  it.each(["varying", "universal"])(
    "draws no conclusion from groups that were drifting apart, with a %s base",
    (basePeriod) => {
      const found = run(draw({ drift: 0.3, effect: 0 }).rows, { basePeriod, controls: "never" });
      expect(found.interval[0]).toBeGreaterThan(0);
      expect(Math.abs(found.earlierTrend.estimate - 0.3)).toBeLessThan(3 * found.earlierTrend.se);
      expect(found.conclusion[0]).toMatch(/^No conclusion/);
    },
  );

  it("distrusts two schools against ten", () => {
    expect(failed(run(draw({ cohorts: [4, 4, ...cohortsOf(10, [0])] }).rows))).toContain("size");
  });

  it("withholds what rests on four units, unless they stand for more", () => {
    const { rows } = draw({ cohorts: [4, 4, 4, 4, ...cohortsOf(20, [0])], effect: 660 });
    const shown = (options) => summary(run(rows, options)) + plot(run(rows, options)).alt;
    expect(shown()).not.toMatch(/\b6[56]\d\b/);
    expect(shown({ aggregated: true })).toMatch(/\b6[56]\d\b/);
  });
});

it("refuses bad input by name", () => {
  const { rows } = draw({});
  const altered = (change, options) => () =>
    run(
      rows.map((row) => ({ ...row, ...change(row) })),
      options,
    );
  expectRefusal(
    altered(({ year, cohort }) => ({ on: year === cohort }), { cohort: undefined, treatment: "on" }),
    "invalid-value",
    "switches off",
  );
  expectRefusal(
    altered(({ year }) => (year === 6 ? { cohort: 0 } : {})),
    "invalid-value",
    "varies within",
  );
  expectRefusal(
    altered(({ cohort }) => ({ cohort: Math.sign(cohort) })),
    "not-identified",
    "untreated period",
  );
  expectRefusal(
    altered(() => ({ cohort: 0 })),
    "not-identified",
    "no unit starts",
  );
  expectRefusal(
    altered(() => ({ cohort: 3 })),
    "not-identified",
    "no controls",
  );
  expectRefusal(
    altered(({ school }) => ({ cohort: school === 0 ? 3 : 0 })),
    "too-few-rows",
    "one unit",
  );
  expectRefusal(
    altered(({ year }) => ({ year: year - 3 })),
    "ambiguous-data",
    "period 0",
  );
  expectRefusal(
    altered(({ unit, year }) => ({ unit: unit + year })),
    "not-identified",
    "repeats",
  );
  expectRefusal(() => run([...rows, rows[0]]), "duplicate-name", "repeats");
  expectRefusal(() => run(rows, { method: "regression" }), "invalid-option", "covariates");
  expectRefusal(() => run(rows, { signal: { aborted: true } }), "aborted");
});
