import { describe, expect, it } from "vitest";
import { simulateTutoring } from "../../bench/support/designs.mjs";
import { createRandom } from "../../src/core/random.ts";
import { analyzeTrial, estimateEffect, matchRows, plot, renderReport, summary } from "../../src/index.ts";
import { createPool } from "../../src/model/matching.ts";
import { rowNumbers } from "../../src/numeric/grouping.ts";
import { sortedOrder } from "../../src/numeric/order.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";

const draw = (design, seed = 1) => simulateTutoring({ students: 600, ...design }, createRandom(seed)).rows;
const run = (rows, options) =>
  matchRows(rows, {
    treatment: "tutored",
    outcome: "exam",
    covariates: ["pretest", "gpa", "works"],
    ...options,
  });
const failed = ({ checks }) => checks.filter(({ passed }) => !passed).map(({ name }) => name);

describe("the engine", () => {
  it("sorts as a comparator does, through ties and outliers", () => {
    const { normal } = createRandom(1);
    const values = Float64Array.from({ length: 2000 }, (_, at) =>
      at % 3 ? Math.exp(9 * normal()) : Math.round(normal()) + 0,
    );
    expect([...sortedOrder(values)]).toEqual([...values.keys()].sort((a, b) => values[a] - values[b]));
  });

  it.each([1, 2, 9])("finds what a full search finds, in %i coordinates", (width) => {
    const { normal } = createRandom(width);
    const columns = Array.from({ length: width }, () => Float64Array.from({ length: 400 }, normal));
    const distance = (a, b) => Math.hypot(...columns.map((values) => values[a] - values[b]));
    const [kept, emptied] = [0, 1].map(() => createPool(columns, rowNumbers(150), { tie: 1e-12 }));
    let free = [...rowNumbers(150)];
    for (let row = 150; row < 400; row++) {
      const nearest = [...rowNumbers(150)].sort((a, b) => distance(row, a) - distance(row, b));
      expect(kept.share(row, 3).map(({ site }) => kept.rows[kept.starts[site]])).toEqual(nearest.slice(0, 3));
      const taken = emptied.take(row);
      expect(taken).toBe(nearest.find((control) => free.includes(control)) ?? -1);
      free = free.filter((control) => control !== taken);
    }
  });

  it("is estimateEffect's too", () => {
    const rows = draw({});
    const effect = estimateEffect(rows, {
      treatment: "tutored",
      outcome: "exam",
      adjustFor: ["works"],
      method: "matching",
      target: "treated",
    });
    expectClose(run(rows, { covariates: ["works"], replace: true }).estimate, effect.estimate);
  });
});

describe.each(["propensity", "mahalanobis"])("matching by %s", (distance) => {
  const rows = draw({}).map((row) => ({ ...row, school: "abc"[row.student % 3] }));

  it("keeps to strata and ratios, and uses a control once", () => {
    const found = run(rows, { distance, exact: ["school", "works"], ratio: 2, caliper: 0.3 });
    const strata = (set) => new Set(set.map((row) => rows[row].school + rows[row].works));
    expect(found.pairs.filter((set) => strata(set).size > 1 || set.length > 3)).toEqual([]);
    expect(new Set(found.pairs.flat()).size).toBe(found.matchedTreated + found.matchedControls);
    const gaps = found.pairs.map(
      ([own, ...controls]) =>
        rows[own].exam - controls.reduce((total, row) => total + rows[row].exam, 0) / controls.length,
    );
    expectClose(found.estimate, gaps.reduce((a, b) => a + b) / gaps.length);
    expect(Math.abs(found.adjusted.estimate - 0.3)).toBeLessThan(3 * found.adjusted.se);
    expectPlainData(found);
  });

  it("settles ties alike whatever the columns are called, and in whatever order they are given", () => {
    const [first, second] = ["a", "z"].map((name) =>
      run(
        rows.map((row) => ({ ...row, [name]: Math.round(row.pretest), gpa: Math.round(row.gpa) })),
        {
          distance,
          covariates: [name, "gpa"],
          exact: name === "a" ? ["school", "works"] : ["works", "school"],
        },
      ),
    );
    expect(second.pairs).toEqual(first.pairs);
  });

  it.each([{ order: "propensity" }, { replace: true, ratio: 2 }])(
    "does not depend on the rows' order under ties, with %o",
    (options) => {
      const coarse = rows.map((row) => ({
        ...row,
        pretest: Math.round(row.pretest),
        gpa: Math.round(row.gpa),
      }));
      for (const covariates of [["works"], ["pretest", "gpa", "works"]]) {
        const [first, second] = [coarse, createRandom(3).shuffle([...coarse])].map((own) =>
          run(own, { distance, covariates, ...options }),
        );
        expectClose([second.estimate, second.interval], [first.estimate, first.interval]);
      }
    },
  );
});

it("gives positions in the data, and naive balance, without an outcome", () => {
  const rows = draw({}).map((row) => (row.student % 7 ? row : { ...row, gpa: null }));
  const found = run(rows, { outcome: undefined });
  expect(found).toMatchObject({ estimate: null, verdict: null });
  expect(found.pairs.flat().toSorted()).toEqual(
    [...rows.keys()].filter((row) => found.weights[row] > 0).sort(),
  );
  const [treated, controls] = [0, 1].map((side) => found.pairs.map((pair) => rows[pair[side]].gpa));
  const below = (values, limit) => values.filter((value) => value <= limit).length / values.length;
  const ks = Math.max(
    ...[...treated, ...controls].map((limit) => Math.abs(below(treated, limit) - below(controls, limit))),
  );
  expectClose(found.balance.after[found.balance.terms.indexOf("gpa")].ks, ks);
});

it("draws no conclusion from poor matches, and a narrower one after a caliper", () => {
  const rows = draw({ students: 2000, selection: 2 });
  const [loose, tight] = [run(rows), run(rows, { caliper: 0.1 })];
  expect([loose.verdict, tight.verdict]).toEqual(["untrusted", "raised"]);
  expect(loose.interval[1]).toBeGreaterThan(loose.adjusted.estimate);
  expect(failed(tight)).toEqual(["matches"]);
  expect(summary(tight)).toContain("holds only for the others");
});

it("refuses a program in one class, and distrusts one in two, however many classes the controls are from", () => {
  const inClasses = (count) => () =>
    run(
      draw({}).map((row) => ({ ...row, room: row.tutored ? 100 + (row.student % count) : row.student % 30 })),
      { cluster: "room" },
    );
  expectRefusal(inClasses(1), "too-few-rows", "treated are one cluster");
  expect([2, 8].map((count) => failed(inClasses(count)()))).toEqual([["size"], []]);
});

it("shows nothing of four treated students, as a trial does not", () => {
  const rows = draw({ students: 100 }).map((row) =>
    row.student < 4 ? { ...row, tutored: 1, exam: 660 + row.exam } : { ...row, tutored: 0 },
  );
  const trial = analyzeTrial(rows, { outcome: "exam", treatment: "tutored", covariates: ["gpa"] });
  expect(trial.balance).toEqual([]);
  for (const result of [run(rows, { covariates: ["gpa"] }), trial]) {
    expect(summary(result) + plot(result).alt).not.toMatch(/\b6[56]\d\b/);
    expect(renderReport(result)).toContain("fewer than 5 students");
  }
});

it("refuses bad input by name", () => {
  const rows = draw({});
  const treating = (rule, options) => () =>
    run(
      rows.map((row) => ({ ...row, tutored: rule(row) })),
      options,
    );
  for (const distance of ["propensity", "mahalanobis"])
    expectRefusal(
      treating(({ pretest }) => pretest > 0, { distance }),
      "poor-overlap",
      "regressionDiscontinuity",
    );
  expectRefusal(
    treating(() => 1),
    "constant-column",
    "no untreated row",
  );
  expectRefusal(
    treating(({ student }) => student % 3),
    "wrong-type",
    "0 and 1",
  );
  expectRefusal(() => run(rows, { exact: ["student"] }), "poor-overlap", "No treated row has a match");
  expectRefusal(() => run(rows, { covariates: [] }), "invalid-option", "covariates");
  expectRefusal(() => run(rows, { replace: true, order: "rows" }), "invalid-option", "order");
  expectRefusal(() => run(rows, { signal: { aborted: true } }), "aborted");
});
