import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { mantelHaenszel } from "../../src/methods/irt/analysis/dif-tests.ts";
import { analyzeItems } from "../../src/methods/irt/index.ts";
import { summary } from "../../src/report/index.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { simulateTest } from "./simulate.ts";

const flagged = ({ items }, code) =>
  items.filter(({ flagCodes }) => flagCodes.includes(code)).map(({ item }) => item);
const { log } = simulateTest({ students: 200, items: 20 });

/** "A" is right, but the key of q1 says "B". */
function miskeyed(seed) {
  const random = createRandom(seed);
  const { log: rows, truth } = simulateTest({ students: 200, items: 20, seed });
  const key = Object.fromEntries(truth.map(({ item }) => [item, item === "q1" ? "B" : "A"]));
  const chosen = rows.map(({ correct, ...row }) => ({
    ...row,
    choice: correct ? "A" : "bcd"[random.below(3)],
  }));
  return {
    key,
    chosen,
    scored: chosen.map((row) => ({ ...row, correct: row.choice.toUpperCase() === key[row.item] })),
  };
}

it("gives alpha and item-rest correlations as their definitions do", () => {
  const result = analyzeItems(deepFreeze(log));
  const columns = result.items.map(({ item }) =>
    log.filter((row) => row.item === item).map(({ correct }) => correct),
  );
  const add = (values) => values.reduce((sum, value) => sum + value);
  const covariance = (x, y) => (add(x.map((value, at) => value * y[at])) - (add(x) * add(y)) / 200) / 199;
  const total = columns[0].map((_, at) => add(columns.map((cells) => cells[at])));
  expectClose(
    result.alpha,
    (20 / 19) * (1 - add(columns.map((x) => covariance(x, x))) / covariance(total, total)),
  );
  for (const [at, x] of columns.entries()) {
    const rest = total.map((value, row) => value - x[row]);
    expectClose(
      result.items[at].itemRest,
      covariance(x, rest) / Math.sqrt(covariance(x, x) * covariance(rest, rest)),
    );
  }
  expectPlainData(result);
  expect(analyzeItems(createRandom(1).shuffle([...log]))).toEqual(result);
});

describe("keys", () => {
  it("finds 95% of wrong keys, and doubts under 1% of right ones", () => {
    const found = Array.from({ length: 40 }, (_, seed) =>
      flagged(analyzeItems(miskeyed(seed).scored), "wrong-key"),
    ).flat();
    const hits = found.filter((item) => item === "q1").length;
    expect(hits).toBeGreaterThanOrEqual(38);
    expect(found.length - hits).toBeLessThan(0.01 * 40 * 19);
  });

  it("names the likely right option, from a key or from scores beside the choices", () => {
    const { key, chosen, scored } = miskeyed(1);
    const result = analyzeItems(chosen, { key });
    expect(analyzeItems(scored, { choice: "choice" })).toEqual(result);
    expect(result.items[0].likelyKey).toBe("A");
    expect(result.items[0].choices.map(({ choice, isKey }) => choice + Number(isKey))).toEqual([
      "A0",
      "B1",
      "C0",
      "D0",
    ]);
    expect(summary(result)).toContain('q1: Likely wrong key: the stronger students chose "A"');
    expect(analyzeItems(chosen, { key: { ...key, q1: "E" } }).items[0].likelyKey).toBe("A");
    expectRefusal(() => analyzeItems(chosen, { key: { q1: "A" } }), "invalid-option", '"q2"');
  });

  it("judges a sparse log, which has no alpha", () => {
    const rows = simulateTest({ students: 1500, items: 120, share: 0.1 }).log;
    const result = analyzeItems(
      rows.map((row) => (row.item === "q5" ? { ...row, correct: 1 - row.correct } : row)),
    );
    expect(result.alpha).toBeNull();
    expect(result.items[4].itemRest).toBeLessThan(0);
    expect(flagged(result, "wrong-key")).toContain("q5");
    expect(flagged(result, "wrong-key").length).toBeLessThan(4);
  });
});

describe("differential item functioning", () => {
  it("matches R's mantelhaen.test on UCBAdmissions", () => {
    const departments = [
      [313, 512, 19, 89],
      [207, 353, 8, 17],
      [205, 120, 391, 202],
      [279, 138, 244, 131],
      [138, 53, 299, 94],
      [351, 22, 317, 24],
    ];
    const strata = departments.map((cells, total) => ({
      total,
      reference: cells.slice(0, 2),
      focal: cells.slice(2),
    }));
    const { chisq, oddsRatio, seLogOdds } = mantelHaenszel(strata, [0, 1]);
    expectClose(
      [chisq, oddsRatio, seLogOdds],
      [1.4269, 0.9046968, Math.log(1.0603298 / 0.7719074) / 3.919928],
      1e-4,
    );
  });

  it.each([{}, { share: 0.6 }, { model: "graded", levels: 3 }])(
    "tells a biased item from a weaker group: %j",
    (design) => {
      const shift = (item, group) => (item === "q4" ? -group : 0);
      const rows = simulateTest({ students: 2000, items: 20, impact: -0.7, shift, ...design }).log;
      const result = analyzeItems(rows, { group: "group" });
      expect(flagged(result, "dif")).toEqual(["q4"]);
      expect(result.items[3].flags[0]).toContain('harder where group is "1"');
      expect(result.comparisons[0].leftOutOfAnchor).toContain("q4");
      expect(analyzeItems(rows, { group: "group", reference: 1 }).items[3].flags[0]).toContain(
        'easier where group is "0"',
      );
      expectPlainData(result);
    },
  );

  it("seldom flags a fair test", () => {
    const tests = Array.from(
      { length: 20 },
      (_, seed) => simulateTest({ students: 400, items: 15, impact: -0.5, seed }).log,
    );
    expect(
      tests.flatMap((rows) => flagged(analyzeItems(rows, { group: "group" }), "dif")).length,
    ).toBeLessThan(4);
  });

  it("says when a group is too small to compare", () => {
    const result = analyzeItems(
      log.map((row) => ({ ...row, group: row.student === "s1" })),
      { group: "group" },
    );
    expect([result.comparisons, result.notes.map(({ code }) => code)]).toEqual([[], ["untestable"]]);
  });
});

it("flags an item that everybody gets right, and leaves it out of alpha", () => {
  const result = analyzeItems(log.map((row) => (row.item === "q3" ? { ...row, correct: 1 } : row)));
  expect(result.items[2]).toMatchObject({
    itemRest: null,
    flags: [expect.stringContaining("Everybody got it right")],
  });
  expectClose(result.alpha, analyzeItems(log.filter(({ item }) => item !== "q3")).alpha);
});

it.each([
  [() => analyzeItems(log.slice(0, 60)), "too-few-rows", "5 students"],
  [() => analyzeItems(log.filter(({ item }) => item === "q1")), "too-few-rows", "2 items"],
  [() => analyzeItems(log, { purify: false }), "invalid-option", "group"],
  [() => analyzeItems(log, { group: "correct" }), "ambiguous-data", "one group"],
  [
    () =>
      analyzeItems(
        log.map((row) => ({ ...row, group: 1 })),
        { group: "group" },
      ),
    "constant-column",
    "two groups",
  ],
  [() => analyzeItems(log, { group: "group", reference: 2 }), "unknown-name", '"2"'],
  [() => analyzeItems(log.with(0, { ...log[0], correct: -1 })), "invalid-value", "row 1"],
])("refusal %#", (call, code, mention) => expectRefusal(call, code, mention));
