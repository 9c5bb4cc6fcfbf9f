import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { toRows } from "../../src/data/index.ts";
import { simulateItems } from "../../src/io/simulate/items.ts";
import {
  clusterItems,
  compareWithMap,
  encodePoints,
  fitAutoencoder,
  fitGmm,
  predictGmm,
} from "../../src/methods/clustering/index.ts";
import { deepFreeze, expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { ari, blobs, codesOf, poisson } from "./support.ts";

const three = blobs(
  [
    [0, 0],
    [9, 0],
    [0, 9],
  ],
  60,
);

describe("clustering pitfalls", () => {
  it("Too many components: two distinct points cannot fill four clusters", () => {
    const points = Array.from({ length: 40 }, (_, i) => (i % 2 ? [10, 3] : [2, 5]));
    expectRefusal(() => fitGmm(points, { components: 4 }), "too-few-rows", "4 components", "only 2");
    expectClose(
      fitGmm(points, { components: 2 }).means,
      [
        [2, 5],
        [10, 3],
      ],
      1e-6,
    );
    const copies = { a: [0, 1, 1, 0], b: [0, 1, 1, 0], c: [1, 1, 0, 0], d: [1, 1, 0, 0] };
    expectRefusal(
      () => clusterItems(copies, { matrix: "correct", clusters: 4 }),
      "too-few-rows",
      "2 distinct groups",
    );
  });

  it.each([
    [0.5, 1],
    [2, 1],
    [3, 2],
    [8, 1],
    [2, 3],
  ])("Collapse: a Poisson population of rate %d in %d columns is one type", (rate, size) => {
    const random = createRandom(rate);
    expect(
      fitGmm(
        Array.from({ length: 600 }, () => Array.from({ length: size }, () => poisson(rate, random))),
        { starts: 8 },
      ).components,
    ).toBe(1);
  });

  it("Collapse: two Poisson populations stay two, even if one never posts", () => {
    const random = createRandom(3);
    const points = Array.from({ length: 400 }, (_, i) =>
      i % 2 ? [poisson(2, random), 0] : [poisson(20, random), poisson(6, random)],
    );
    expect(fitGmm(points, { starts: 8 }).components).toBe(2);
  });

  it.each(["full", "tied", "diag", "spherical"])(
    "Scale: %s clusters survive 1e-5, 1e6 and an offset of 1e9",
    (covariance) => {
      for (const change of [(x) => x * 1e-5, (x) => x * 1e6, (x) => x + 1e9]) {
        const model = fitGmm(
          three.points.map((point) => point.map(change)),
          { covariance, starts: 6 },
        );
        expect([model.components, ari(three.labels, model.labels)]).toEqual([3, 1]);
      }
    },
  );

  it("Local optima: long parallel clusters are found, and numbered alike under any seed", () => {
    const { points, labels } = blobs(
      [
        [0, 0],
        [0, 3],
      ],
      150,
      [20, 0.3],
    );
    const tilted = points.map(([x, y]) => [x + y, x - y]);
    const [first, second] = [1, 2].map((seed) => fitGmm(tilted, { components: 2, seed }));
    expect(ari(labels, first.labels)).toBe(1);
    expect(second.labels).toEqual(first.labels);
    expect(predictGmm(first, tilted).memberships).toEqual(first.memberships);
    expectClose(fitGmm(tilted, { initial: first, maxIterations: 0 }).logLikelihood, first.logLikelihood);
  });

  it("Outliers: a far point has memberships that sum to 1, and hides no cluster", () => {
    const [far] = predictGmm(fitGmm(three.points, { components: 3 }), [[1e12, -1e12]]).memberships;
    expectClose(far[0] + far[1] + far[2], 1);
    expect(ari(three.labels, fitGmm([...three.points, [1e6, 1e6]]).labels.slice(0, -1))).toBe(1);
  });

  it.each(["ae", "vae", "wae"])(
    "Autoencoder: %s takes constant features, and new rows reuse the training scaling",
    (variant) => {
      const points = three.points.map(([x, y]) => [x + 100, 0.1, y]);
      const model = fitAutoencoder(points, { variant, epochs: 30 });
      expectPlainData(model);
      expectClose(
        encodePoints(JSON.parse(JSON.stringify(model)), points.slice(5, 7)),
        model.codes.slice(5, 7),
        1e-8,
      );
    },
  );

  it("Autoencoder: divergence and identical codes are errors", () => {
    expectRefusal(
      () => fitAutoencoder(three.points, { latent: 1, learningRate: 1e6 }),
      "not-converged",
      "diverged",
    );
    expectRefusal(
      () => fitAutoencoder(three.points, { variant: "vae", penaltyWeight: 1e4 }),
      "not-converged",
      "collapsed",
    );
    expectRefusal(
      () =>
        fitAutoencoder([
          [0.1, 2],
          [0.1, 2],
          [0.1, 2],
        ]),
      "constant-column",
    );
  });
});

describe("tables and input", () => {
  const course = simulateItems({ students: 200, items: 12, objectives: 2 });

  it.each([fitGmm, fitAutoencoder])("Missing cells and Malformed input are named", (train) => {
    expectRefusal(
      () =>
        train([
          [1, 2],
          [3, null],
        ]),
      "missing-value",
      "row 2",
    );
    expectRefusal(() => train({ x: [1, 2, 3], y: [1, null, 2] }), "missing-value", '"y"');
    expectRefusal(() => train([[1, 2], [3]]), "malformed-data", "Row 2");
    expectRefusal(() => train([[1], [Infinity]]), "invalid-value", "row 2");
    expectRefusal(() => train([[1], ["twelve"]]), "invalid-value", "twelve");
    expectRefusal(() => train([]), "malformed-data");
    expectRefusal(() => train(three.points, { seeds: 1 }), "unknown-option", "seed");
    const gapped = [[1, Number.NaN], ...three.points];
    for (const data of [gapped, gapped.map(([x, y]) => ({ x, y }))]) {
      expect(train(data, { missing: "drop" })).toMatchObject({ rows: 180, droppedRows: [0] });
    }
  });

  it("Constant columns are named", () => {
    expectRefusal(() => fitGmm({ x: [1, 2, 4], enrolled: [0.1, 0.1, 0.1] }), "constant-column", "enrolled");
  });

  it("Names are opaque", () => {
    const rows = toRows(course.log).map((row) => ({
      ...row,
      item: row.item === "item01" ? "__proto__" : row.item,
    }));
    const map = course.map.map(({ item, objective }) =>
      Object.fromEntries([
        ["item", item === "item01" ? "__proto__" : item],
        ["__proto__", objective],
      ]),
    );
    expect(compareWithMap(clusterItems(rows), map, { levels: ["__proto__"] }).levels[0]).toMatchObject({
      ari: 1,
      items: 12,
    });
  });

  it("Units: an autoencoder's codes ignore them, and its losses follow them", () => {
    const [plain, tiny] = [1, 1e-5].map((unit) =>
      fitAutoencoder(
        three.points.map((point) => point.map((x) => x * unit)),
        { variant: "vae", epochs: 10 },
      ),
    );
    expectClose(tiny.codes, plain.codes, 1e-5);
    expectClose(
      tiny.losses.map((loss) => loss * 1e10),
      plain.losses,
      1e-5,
    );
  });

  it("Size: half a million rows", () => {
    const { points } = blobs([[0], [12]], 250_000);
    expectClose(
      fitGmm({ x: Float64Array.from(points, ([x]) => x) }, { components: 2, starts: 1 }).weights,
      [0.5, 0.5],
      1e-4,
    );
  });

  it("Purity: frozen input, plain results, and row order changes nothing", () => {
    const rows = deepFreeze(toRows(course.log));
    const clustering = deepFreeze(clusterItems(rows));
    expect(clusterItems(createRandom(1).shuffle([...rows]))).toEqual(clustering);
    const points = deepFreeze(structuredClone(three.points));
    const [model, network] = [fitGmm(points), fitAutoencoder(points, { epochs: 5 })];
    expect(fitGmm([...points].reverse()).means).toEqual(model.means);
    expect(fitAutoencoder([...points].reverse(), { epochs: 5 }).codes.reverse()).toEqual(network.codes);
    for (const result of [
      clustering,
      model,
      compareWithMap(clustering, course.map, { levels: ["objective", "verb"] }),
    ])
      expectPlainData(result);
  });

  it("Seeds: 1 and 11 differ, and each repeats", () => {
    const losses = (seed) => fitAutoencoder(three.points, { variant: "vae", epochs: 3, seed }).losses;
    expect(losses("1")).toEqual(losses(1));
    expect(losses("1")).not.toEqual(losses("11"));
  });

  it("Linear algebra: a column that is the sum of two others leaves the clusters intact", () => {
    const model = fitGmm(three.points.map(([x, y]) => [x, y, x + y]));
    expect(ari(three.labels, model.labels)).toBe(1);
    expect(codesOf(model)).not.toContain("iteration-limit");
  });
});
