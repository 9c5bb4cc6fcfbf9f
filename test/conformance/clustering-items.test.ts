import { expect, it } from "vitest";
import { parseCsv, toRows } from "../../src/data/index.ts";
import { simulateItems } from "../../src/io/simulate/items.ts";
import { clusterItems, compareWithMap } from "../../src/methods/clustering/index.ts";
import { recovery } from "../clustering/support.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

const readItems = (name) => parseCsv(readShared(`data/items/${name}.csv`));

describeShared("item clusters", 15, () => {
  const courses = Object.entries(readSharedJson("reference/clustering/workloads.json").courses).map(
    ([name, { learners, groups, ...options }]) => ({
      name,
      options: { ...options, students: learners, objectives: groups },
    }),
  );

  it.each(courses)("recovers fresh courses like $name", ({ name, options }) => {
    // With 150 learners a course gets an item or two wrong by chance, so the goal is on the mean.
    const seeds = name === "small-few-learners" ? 40 : 1;
    let total = 0;
    for (let seed = 0; seed < seeds; seed++) {
      const course = simulateItems({ ...options, seed });
      const found = clusterItems(course.log);
      expect(found.clusters).toBe(options.skillCorrelation === 1 ? 1 : options.objectives);
      total += recovery(course, found);
    }
    if (options.skillCorrelation < 1) expect(total / seeds).toBeGreaterThanOrEqual(0.95);
  });

  it.each(["ae", "vae", "wae"])("recovers correlated skills with %s", (embedding) => {
    const course = simulateItems({ skillCorrelation: 0.7 });
    expect(
      recovery(course, clusterItems(course.log, { embedding, clusters: 4, runs: 4 })),
    ).toBeGreaterThanOrEqual(0.9);
  });

  it.each([
    ["fractions", 0.55],
    ["ecpe", 0.5],
  ])("agrees with the published groups of %s", (name, least) => {
    const map = toRows(readItems(`${name}-items`)).filter(({ group }) => group);
    const options = {
      matrix: "correct",
      student: "learner",
      items: map.map(({ item }) => item),
      clusters: 3,
    };
    const { levels } = compareWithMap(clusterItems(readItems(`${name}-responses`), options), map, {
      levels: ["group"],
    });
    expect(levels[0].ari).toBeGreaterThanOrEqual(least);
  });

  it.each(["ecpe", "timss07"])("proposes nothing on %s, where it finds one cluster", (name) => {
    const clustering = clusterItems(readItems(`${name}-responses`), {
      matrix: "correct",
      student: "learner",
    });
    const found = compareWithMap(clustering, readItems(`${name}-items`), { levels: ["group"] });
    expect([clustering.clusters, found.proposals, found.merges]).toEqual([1, [], []]);
  });

  it("says that 14 learners are too few", () => {
    const { trustworthy, notes } = clusterItems(readItems("chemistry-attempts"), { student: "learner" });
    expect(trustworthy).toBe(false);
    expect(notes[0].message).toMatch(/cannot be trusted.*too few learners/);
  });
});
