import { describe, expect, it } from "vitest";
import { toRows } from "../../src/data/index.ts";
import { simulateItems } from "../../src/io/simulate/items.ts";
import { fitAfm, lfa } from "../../src/methods/afm/index.ts";
import { clusterItems, compareWithMap, itemVectors } from "../../src/methods/clustering/index.ts";
import { summary } from "../../src/report/index.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";
import { ari, codesOf, recovery } from "./support.ts";

const course = simulateItems({ students: 600, misplaced: 0.1, seed: 1 });
const clustering = clusterItems(course.log);

describe("itemVectors", () => {
  const answers = (student, item, ...results) =>
    results.map((correct, index) => ({ student, item, attempt: index + 1, correct }));
  const log = [
    ...answers("a", "p", 1, 0),
    ...answers("a", "q", 0, 0, 0, 1),
    ...answers("b", "p", 0, 0),
    ...answers("c", "q", 0, 1),
  ];
  const published = [
    [0, 2 / 3, 0],
    [3 / 4, 0, 1 / 2],
  ];

  it("gives 1 - 1/d, with one more attempt for the never solved and 0 for a skip", () => {
    expectClose(itemVectors(log, { input: "raw" }).vectors, published);
    expectClose(
      itemVectors(
        log.map(({ attempt, ...row }) => row),
        { input: "raw" },
      ).vectors,
      published,
    );
    expectClose(
      itemVectors(
        log.map((row) => ({ ...row, attempt: row.attempt - 1 })),
        { input: "raw" },
      ).vectors,
      published,
    );
  });

  it("reads the same from a matrix, or from a log of last attempts", () => {
    const matrix = { student: ["c", "a", "b"], q: [2, 4, null], p: [0, 1, 3] };
    expectClose(itemVectors(matrix, { matrix: "attempts", input: "raw" }).vectors, published);
    expectClose(itemVectors([log[0], log[5], log[7], log[9]], { input: "raw" }).vectors, published);
    expectRefusal(() => itemVectors(matrix, { matrix: "correct" }), "invalid-value", '"p"', "row 3");
  });

  it("does not take numeric ids for an item", () => {
    const rows = Array.from({ length: 30 }, (_, id) => ({ id, p: 1 + (id % 2), q: 1 + (id % 3) }));
    expectRefusal(() => itemVectors(rows, { matrix: "attempts" }), "ambiguous-data", '"id"');
  });

  it("refuses an attempt column that runs on across items", () => {
    const rows = toRows(course.log)
      .slice(0, 900)
      .map((row, attempt) => ({ ...row, attempt }));
    expectRefusal(() => itemVectors(rows), "ambiguous-data", "order");
  });
});

describe("clusterItems", () => {
  it("finds the skills and their number", () => {
    expect([clustering.clusters, recovery(course, clustering), clustering.trustworthy]).toEqual([4, 1, true]);
    expect(clustering.sharedGroups.flat().length).toBeGreaterThan(35);
  });

  it.each([
    { items: 12, objectives: 2, students: 3000 },
    { items: 80, objectives: 16, students: 800 },
    { items: 30, objectives: 3, students: 800, skip: 0.5 },
    { items: 100, objectives: 1, students: 3000, difficultySd: 2 },
    { items: 30, objectives: 1, students: 150, dropout: 0.6 },
  ])("counts $objectives skills among $items items", (options) => {
    const other = simulateItems(options);
    const found = clusterItems(other.log, { runs: 2 });
    expect(found.clusters).toBe(options.objectives);
    expect(recovery(other, found)).toBeGreaterThan(0.95);
  });

  it("takes the consensus of several embeddings, and keeps their loss curves", () => {
    const found = clusterItems(course.log, { embedding: ["spectral", "vae", "wae"], latent: 20, runs: 2 });
    expect(recovery(course, found)).toBe(1);
    expect(new Set(found.lossCurves.map(({ embedding }) => embedding))).toEqual(new Set(["vae", "wae"]));
  });

  it("chooses a network's sizes by stability and anchors", () => {
    const anchors = [clustering.groups[0].items.slice(0, 3)];
    const { networks } = clusterItems(course.log, {
      embedding: "ae",
      hidden: "auto",
      latent: "auto",
      anchors,
      runs: 2,
      epochs: 20,
    });
    const merits = networks.map(({ stability, anchorAgreement }) => stability + anchorAgreement);
    expect(networks).toHaveLength(6);
    expect(networks.findIndex(({ chosen }) => chosen)).toBe(merits.indexOf(Math.max(...merits)));
  });

  it("has a section on training, with text in it, only if networks were trained", () => {
    const trained = clusterItems(course.log, { embedding: "ae", clusters: 4, runs: 1, epochs: 3 });
    expect(summary(trained)).toMatch(/Training\W+The consensus draws on 5 networks[^.]+3\sepochs/);
    expect(summary(clustering)).not.toContain("Training");
  });

  it("keeps anchors together, and says when the answers disagree", () => {
    const [a, b, c] = clustering.groups.map(({ items }) => items[0]);
    const found = clusterItems(course.log, {
      clusters: 4,
      anchors: [
        [a, b],
        [b, c],
      ],
    });
    expect(
      new Set(found.items.filter(({ item }) => [a, b, c].includes(item)).map(({ cluster }) => cluster)).size,
    ).toBe(1);
    expect(found.anchorAgreement).toBeLessThan(0.1);
    expectRefusal(() => clusterItems(course.log, { anchors: [["item1", a]] }), "unknown-name", "item1");
  });

  it("does not trust few students, or clusters forced on one skill", () => {
    expect(codesOf(clusterItems(simulateItems({ students: 14 }).log))).toContain("too-few-students");
    const single = simulateItems({ students: 400, skillCorrelation: 1 });
    const forced = clusterItems(single.log, { clusters: 4 });
    expect(codesOf(forced)).toEqual(["unstable-clusters", "no-evidence"]);
    expect(compareWithMap(forced, single.map, { levels: ["objective"] })).toMatchObject({
      misplaced: [],
      splits: [],
      merges: [],
    });
  });

  it("sets aside an item that everyone gets right", () => {
    const easy = ["s001", "s002", "s003"].map((student) => ({
      student,
      item: "easy",
      attempt: 1,
      correct: 1,
    }));
    expect(clusterItems([...toRows(course.log), ...easy], { runs: 1 }).skippedItems).toEqual(["easy"]);
  });
});

describe("compareWithMap", () => {
  const comparison = compareWithMap(clustering, course.map, {
    levels: ["objective", "subObjective", "verb"],
  });
  const objectives = course.truth.map(({ objective }) => objective);

  it("names the misplaced items and their true objectives, and none at an unrelated level", () => {
    const found = comparison.misplaced
      .filter(({ level }) => level !== "subObjective")
      .map(({ item, suggested }) => [item, suggested]);
    expect(found.sort()).toEqual(
      course.truth.filter(({ misplaced }) => misplaced).map(({ item, objective }) => [item, objective]),
    );
    expect(comparison.levels.map(({ ari: index, chanceAri }) => index > chanceAri)).toEqual([
      true,
      true,
      false,
    ]);
  });

  it("proposes splits and merges that restore the skills", () => {
    const labels = { "objective 1": "both", "objective 2": "both", "objective 3": "third" };
    const map = course.truth.map(({ item, objective }, index) => ({
      item,
      unit: labels[objective] ?? (index < 20 ? "early" : "late"),
    }));
    const { splits, merges, misplaced, skillModel } = compareWithMap(clustering, map, { levels: ["unit"] });
    expect([splits.map(({ label }) => label), merges.map((merge) => merge.labels), misplaced]).toEqual([
      ["both"],
      [["early", "late"]],
      [],
    ]);
    expect(
      ari(
        objectives,
        skillModel.map(({ skill }) => skill),
      ),
    ).toBe(1);
  });

  it("rolls proficiency up from the log", () => {
    const mapped = new Set(course.map.filter(({ verb }) => verb === "apply").map(({ item }) => item));
    const solved = toRows(course.log).filter(
      ({ student, item, correct }) => student === "s007" && correct && mapped.has(item),
    );
    const row = comparison.proficiency.find(({ student, label }) => student === "s007" && label === "apply");
    expectClose(
      [row.items, row.proficiency],
      [solved.length, solved.reduce((sum, { attempt }) => sum + 1 / attempt, 0) / solved.length],
    );
  });

  it("reads a cluster of hard items as higher-order", () => {
    const items = clustering.items.map((item) => ({
      ...item,
      difficulty: item.difficulty + (item.cluster === 2 ? 0.3 : 0),
    }));
    const { clusters } = compareWithMap({ ...clustering, items }, course.map, { levels: ["verb"] });
    expect(clusters.filter(({ order }) => order === "higher").map(({ cluster }) => cluster)).toEqual([2]);
  });

  it("feeds fitAfm and lfa as it is", () => {
    const { skills } = fitAfm(course.log, { skillModel: comparison.skillModel });
    expect(skills.map(({ skill }) => skill).sort()).toEqual([...new Set(objectives)].sort());
    const skillModel = course.map.map(({ item }) => ({ item, skill: "all" }));
    const { best } = lfa(course.log, {
      skillModel,
      factors: comparison.factors,
      operators: ["split"],
      maxModels: 8,
    });
    expect(best.operations[0].factor).toBe("cluster");
  });

  it("refuses maps that do not match", () => {
    const levels = ["objective"];
    expectRefusal(
      () => compareWithMap(clustering, [{ item: "x", objective: "y" }], { levels }),
      "unmatched-ids",
    );
    expectRefusal(
      () => compareWithMap(clustering, [...course.map, course.map[0]], { levels }),
      "duplicate-name",
      "item01",
    );
    expectRefusal(
      () => compareWithMap(clustering, course.map, { levels: ["objectiv"] }),
      "unknown-column",
      "objective",
    );
    expectRefusal(() => compareWithMap(null, course.map, { levels }), "invalid-model");
  });
});
