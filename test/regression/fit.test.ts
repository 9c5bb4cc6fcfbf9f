import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { checkSavedPart } from "../../src/core/schema.ts";
import { fitRegression } from "../../src/index.ts";
import { aCoding, codeColumns, learnCodings } from "../../src/model/frame.ts";
import { mean, variance } from "../../src/numeric/summary.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

describe("codings", () => {
  const codings = learnCodings({ track: ["c", "a", "b", "a"], age: [1, 2, 3, 4] }, ["track", "age"]);

  it("code new rows as the fitted ones were", () => {
    const { names, sources, columns } = codeColumns(
      { age: [7, 8], track: ["c", null] },
      JSON.parse(JSON.stringify(codings)),
    );
    expect([names, sources]).toEqual([
      ["track=b", "track=c", "age"],
      ["track", "track", "age"],
    ]);
    expect(columns.map((column) => [...column])).toEqual([
      [0, Number.NaN],
      [1, Number.NaN],
      [7, 8],
    ]);
  });

  it("name an unseen level and a damaged coding", () => {
    expectRefusal(() => codeColumns({ age: [1], track: ["d"] }, codings), "unknown-level", '"track"', '"d"');
    expectRefusal(
      () => checkSavedPart("coding", { name: "track", type: "category" }, aCoding()),
      "invalid-model",
      "levels",
    );
  });
});

describe("fitRegression", () => {
  const random = createRandom(2);
  const rows = Array.from({ length: 80 }, (_, i) => ({
    section: i % 4,
    a: i % 2,
    y: (i % 4) + (1 + (i % 2)) * random.normal(),
  }));
  const model = "y ~ a";
  const valuesWhere = (key, value) => rows.filter((row) => row[key] === value).map(({ y }) => y);

  it("gives the textbook errors of a difference in means", () => {
    const pooled = variance(valuesWhere("a", 0)) + variance(valuesWhere("a", 1));
    const errors = ["classical", "hc1", "hc3"].map(
      (se) => fitRegression(rows, model, { se }).coefficients[1].se,
    );
    expectClose(errors, [pooled / 40, pooled / 40, pooled / 39].map(Math.sqrt));
  });

  it("turns two sections against two into the exact t test on their means", () => {
    const means = [0, 1, 2, 3].map((section) => mean(valuesWhere("section", section)));
    const [, term] = fitRegression(rows, model, { cluster: "section" }).coefficients;
    const se = Math.sqrt((variance([means[0], means[2]]) + variance([means[1], means[3]])) / 2);
    expectClose([term.df, term.se, term.interval[1] - term.estimate], [2, se, 4.30265273 * se], 1e-6);
  });

  it("widens the interval when few rows carry the estimate", () => {
    const rare = rows.map((row, i) => ({ ...row, a: Number(i < 5) }));
    expect(fitRegression(rare, model).coefficients[1].df).toBeLessThan(5);
    expect(fitRegression(rows, model).coefficients[1].df).toBe(78);
  });

  it("refuses what one row, one cluster or a separation decides", () => {
    const withTreated = (isTreated) => rows.map((row, i) => ({ ...row, a: Number(isTreated(row, i)) }));
    expectRefusal(
      () =>
        fitRegression(
          withTreated((_, i) => i === 0),
          model,
        ),
      "too-few-rows",
      "single row",
    );
    expectRefusal(
      () =>
        fitRegression(
          withTreated(({ section }) => section === 0),
          model,
          { cluster: "section" },
        ),
      "too-few-rows",
      "one of the 4",
    );
    expectRefusal(
      () =>
        fitRegression(
          withTreated(({ y }) => y > 1),
          "a ~ y",
          { family: "binomial" },
        ),
      "not-converged",
      '"y"',
    );
  });
});
