import { describe, expect, it } from "vitest";
import { simulateItems } from "../../src/io/simulate/items.ts";
import { applyProposals, withoutStudents } from "../../src/methods/afm/index.ts";
import { clusterItems, compareWithMap } from "../../src/methods/clustering/index.ts";
import { summary } from "../../src/report/index.ts";
import { expectRefusal } from "../support/assertions.ts";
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
