import { expect, it } from "vitest";
import { clusterItems, compareWithMap, summary } from "../../src/index.ts";
import { simulateTest } from "../irt/simulate.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

const { log } = simulateTest({ students: 150, items: 10 });
const one = clusterItems(log, { runs: 2 });
const map = one.items.map(({ item }) => ({ item, topic: "all" }));

it("flags classes that share no item, and passes that on to the comparison", () => {
  const other = log.map((row) => ({ ...row, student: `b${row.student}`, item: `b${row.item}` }));
  for (const clusters of ["auto", 2]) {
    const result = clusterItems([...log, ...other], { clusters, runs: 2 });
    expect(result.trustworthy).toBe(false);
    for (const { notes } of [result, compareWithMap(result, map, { levels: ["topic"] })])
      expect(JSON.stringify(notes)).toContain("2 sets that no student links");
  }
  expect(JSON.stringify(one.notes)).not.toContain("links");
});

it("calls one cluster neither stable nor trustworthy", () => {
  expect([one.clusters, one.trustworthy]).toEqual([1, false]);
  expect(summary(one)).toMatch(/no\sproof\sof\sone\sskill/);
  expect(summary(one)).not.toContain("100%");
});

it("reports the share of wrong first attempts", () => {
  const wrong = log.filter(({ correct }) => !correct).length / log.length;
  const comparison = compareWithMap(one, map, { levels: ["topic"] });
  expectClose([one.groups[0].errorRate, comparison.clusters[0].errorRate], [wrong, wrong]);
  for (const result of [one, comparison]) expect(summary(result)).toContain("Wrong at first");
});

it("names the option that is missing", () => {
  expectRefusal(() => compareWithMap(one, map), "invalid-option", "levels is required");
  const wide = [{ Item1: 1, Item2: 0, Item3: 1 }];
  for (const options of [{}, { items: ["Item1", "Item2"] }])
    expectRefusal(() => clusterItems(wide, options), "unknown-column", 'matrix: "correct"');
});
