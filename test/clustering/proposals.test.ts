import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { toRows } from "../../src/data/index.ts";
import { simulateItems } from "../../src/io/simulate/items.ts";
import { plotProposal } from "../../src/methods/afm/figures.ts";
import { applyProposals, fitAfm, withoutStudents } from "../../src/methods/afm/index.ts";
import { clusterItems, compareWithMap } from "../../src/methods/clustering/index.ts";
import { renderReport, summary } from "../../src/report/index.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { ari, codesOf } from "./support.ts";

const levels = ["unit"];
const skillsOf = (map) => map.map(({ skill }) => skill);

describe("compareWithMap's proposals", () => {
  const { log, truth } = simulateItems({ students: 400 });
  const clustering = clusterItems(log);
  const objectives = truth.map(({ objective }) => objective);
  // One label covers two skills, two labels share one, and an item of the first skill is under the third.
  const stray = truth.find(({ objective }) => objective === "objective 1").item;
  const labels = { "objective 1": "both", "objective 2": "both", "objective 3": "third" };
  const map = truth.map(({ item, objective }, index) => ({
    item,
    unit: item === stray ? "third" : (labels[objective] ?? (index < 20 ? "early" : "late")),
  }));
  const comparison = compareWithMap(clustering, map, { levels });

  it("restore the skills, best first", () => {
    const gains = comparison.proposals.map(({ gain }) => gain.estimate);
    expect(comparison.proposals.map(({ name }) => name).sort()).toEqual([
      "both by cluster",
      "early + late",
      `${stray} to both`,
    ]);
    expect(gains).toEqual(gains.toSorted((a, b) => b - a));
    expect(ari(objectives, skillsOf(comparison.skillModel))).toBe(1);
    expect(applyProposals(comparison)).toEqual(comparison.skillModel);
    expect(summary(comparison)).toMatch(/3 changes predicted.*1\. Split "both" into 2 skills/s);
  });

  it("can each be applied alone", () => {
    for (const { name, items } of comparison.proposals) {
      const revised = applyProposals(comparison, { only: [name] });
      expect(revised.filter(({ skill }, at) => skill !== map[at].unit).map(({ item }) => item)).toEqual(
        items,
      );
    }
  });

  describe("have learning curves", () => {
    // Each student starts at another item, so that the order of the items is not that of their names.
    const rows = toRows(log).map((row) => ({
      ...row,
      order: 100 * ((Number(row.item.slice(4)) + Number(row.student.slice(1))) % 40) + row.attempt,
    }));
    const ordered = clusterItems(rows);
    const found = compareWithMap(ordered, map, { levels });

    it("that are AFM's on the skills touched, with each change made alone", () => {
      expect(found.proposals).toHaveLength(3);
      for (const { name, curves } of found.proposals) {
        for (const [only, parts] of [
          [[], curves.before],
          [[name], curves.after],
        ]) {
          const names = parts.map(({ skill }) => skill);
          const skillModel = applyProposals(found, { only }).filter(({ skill }) => names.includes(skill));
          const { skills } = fitAfm(rows, { skillModel, missing: "drop" });
          for (const { skill, curve } of parts)
            expectClose(curve, skills.find((other) => other.skill === skill).curve, 1e-6);
        }
      }
      const { curves } = found.proposals.find(({ op }) => op === "merge");
      expect([skillsOf(curves.before), skillsOf(curves.after)]).toEqual([
        ["early", "late"],
        ["early + late"],
      ]);
      expectPlainData(found);
    });

    it("that are drawn", () => {
      expect(plotProposal(found).alt).toMatch(/Before: both.*After: both \(1\).*both \(2\)/);
      expect(renderReport(found)).toMatch("Learning curves before and after");
    });

    it("whatever the order of the rows, unless the caller vouches for it", () => {
      expect(clusterItems(createRandom(1).shuffle([...rows]))).toEqual(ordered);
      const inOrder = rows.toSorted((a, b) => a.order - b.order).map(({ order: _, ...row }) => row);
      expect(clusterItems(inOrder, { order: null }).students).toEqual(ordered.students);
    });

    it("only where the log gives an order", () => {
      expect(comparison.proposals.map(({ curves }) => curves)).toEqual([null, null, null]);
      expectRefusal(() => plotProposal(comparison), "invalid-option", "order or time column");
      const tied = rows.map((row) => ({ ...row, order: row.attempt }));
      expect(clusterItems(tied).students).toEqual(clustering.students);
    });
  });

  it("split a map of one label", () => {
    const { skillModel } = compareWithMap(
      clustering,
      truth.map(({ item }) => ({ item, unit: "all" })),
      { levels },
    );
    expect(ari(objectives, skillsOf(skillModel))).toBe(1);
  });

  it("leave out what the clusters show but the students' answers do not", () => {
    const items = clustering.items.map((item) =>
      item.item === stray ? { ...item, cluster: (item.cluster + 1) % 4 } : item,
    );
    const right = truth.map(({ item, objective }) => ({ item, unit: objective }));
    const result = compareWithMap({ ...clustering, items }, right, { levels });
    expect([result.proposals, result.misplaced, codesOf(result)]).toEqual([[], [], ["no-evidence"]]);
  });

  it("are not vouched for by the students from whose noise the clusters came", () => {
    const { log, map } = simulateItems({ students: 30, items: 100, objectives: 1 });
    const forced = { ...clusterItems(log, { clusters: 3, runs: 2 }), trustworthy: true };
    const items = forced.items.map((item) => ({ ...item, stability: 1 }));
    const result = compareWithMap({ ...forced, items }, map, { levels: ["objective"] });
    expect([result.proposals, codesOf(result).includes("no-evidence")]).toEqual([[], true]);
  });

  it("need only a clustering's items and students", () => {
    const { items, students, notes } = clustering;
    expect(compareWithMap({ items, students, notes }, map, { levels }).skillModel).toEqual(
      comparison.skillModel,
    );
  });

  it("do not take one cluster for one skill", () => {
    const close = simulateItems({ students: 300, items: 20, skillCorrelation: 0.9 });
    const one = clusterItems(close.log);
    const result = compareWithMap(one, close.map, { levels: ["objective"] });
    expect([one.clusters, result.merges, result.proposals]).toEqual([1, [], []]);
    expect(skillsOf(result.skillModel)).toEqual(close.map.map(({ objective }) => objective));
    expect(summary(result)).toMatch(/no proof of\s+one skill/);
  });

  it("need the clustering's students, and can be aborted", () => {
    const result = compareWithMap(withoutStudents(clustering), map, { levels });
    expect([result.proposals, codesOf(result)]).toEqual([[], ["not-validated"]]);
    expectRefusal(() => compareWithMap(clustering, map, { levels, signal: { aborted: true } }), "aborted");
  });
});
