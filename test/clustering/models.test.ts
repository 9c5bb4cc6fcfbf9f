import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import {
  encodePoints,
  fitAutoencoder,
  fitGmm,
  predictGmm,
  silhouette,
} from "../../src/methods/clustering/index.ts";
import { comparePartitions } from "../../src/model/index.ts";
import { summary } from "../../src/report/index.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";
import { blobs } from "./support.ts";

const { points } = blobs(
  [
    [0, 0],
    [3, 1],
    [0, 4],
  ],
  47,
);

function density([x, y], [mx, my], [[a, b], [, d]]) {
  const determinant = a * d - b * b;
  const distance = (d * (x - mx) ** 2 - 2 * b * (x - mx) * (y - my) + a * (y - my) ** 2) / determinant;
  return Math.exp(-distance / 2) / (2 * Math.PI * Math.sqrt(determinant));
}

describe("fitGmm", () => {
  it("words the mean of a group that has only zeros as 0, and keeps a mean in small units", () => {
    const random = createRandom(0, "zeros");
    const rows = Array.from({ length: 200 }, (_, row) => ({
      small: 1e-9 * (5 + random.normal()),
      rate: row % 4 ? 0 : 0.1 + 0.03 * random.normal(),
    }));
    const mixture = fitGmm(rows, { components: 2 });
    expect(mixture.means[0][1]).not.toBe(0);
    expect(summary(mixture)).toMatch(/75% +small [\d.]+e-9 and rate 0\n/);
  });

  const families = fc.constantFrom("full", "tied", "diag", "spherical");

  it("reports the likelihood of its parameters, which EM never lowers", () => {
    const property = fc.property(
      families,
      fc.integer({ min: 1, max: 4 }),
      fc.nat(),
      (covariance, components, seed) => {
        const model = fitGmm(points, { covariance, components, seed, starts: 1, maxIterations: 1 });
        const joint = points.map((point) =>
          model.weights.map((weight, c) => weight * density(point, model.means[c], model.covariances[c])),
        );
        const totals = joint.map((row) => row.reduce((a, b) => a + b));
        expectClose(
          model.logLikelihood,
          totals.reduce((sum, total) => sum + Math.log(total), 0),
          1e-11,
        );
        expectClose(
          model.memberships,
          joint.map((row, i) => row.map((value) => value / totals[i])),
          1e-11,
        );
        expect(
          fitGmm(points, { covariance, initial: model, maxIterations: 3 }).logLikelihood,
        ).toBeGreaterThan(model.logLikelihood - 1e-9);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 25 });
  });

  it("finds one component in plain noise", () => {
    for (let seed = 0; seed < 6; seed++)
      expect(fitGmm(blobs([[0, 0, 0]], 20 + 30 * seed, undefined, seed).points).components).toBe(1);
  });

  it("predicts by column name, and refuses damaged models and starts", () => {
    const model = fitGmm(
      points.map(([x, y]) => ({ x, y })),
      { components: 3 },
    );
    expect(
      predictGmm(
        model,
        points.map(([x, y]) => ({ id: "s", y, x })),
      ).labels,
    ).toEqual(model.labels);
    expectRefusal(() => predictGmm(model, [[1, 2, 3]]), "malformed-data", "2 columns");
    expectRefusal(() => predictGmm({ ...model, weights: [1, 1, 1] }, points), "invalid-model", "weights");
    expectRefusal(
      () => fitGmm(points, { initial: { ...model, covariances: [] } }),
      "invalid-option",
      "covariances",
    );
    expectRefusal(() => fitGmm(points, { signal: { aborted: true } }), "aborted");
  });
});

describe("fitAutoencoder", () => {
  const random = createRandom(1);
  const arc = Array.from({ length: 120 }, () => 2 * random.uniform() - 1).map((t) => [
    t,
    t * t,
    0.02 * random.normal(),
  ]);

  it.each([
    [50, 2],
    [3, 2],
  ])("starts at the principal components with %d hidden units", (hidden, latent) => {
    const { losses, linearLoss } = fitAutoencoder(arc, { hidden, latent, epochs: 1 });
    expectClose(losses[0] / linearLoss, 1, 1e-8);
    expectClose(linearLoss / 0.02 ** 2, 1, 0.3);
  });

  it.each(["ae", "vae", "wae"])("%s follows a curve that a line cannot", (variant) => {
    const { losses, penalties, bestEpoch, linearLoss } = fitAutoencoder(arc, { variant, latent: 1 });
    expect(losses[bestEpoch] - penalties[bestEpoch]).toBeLessThan(linearLoss * 0.25);
  });

  it("stops early when held-out rows get no better, and keeps the best epoch", () => {
    const noise = blobs([Array(30).fill(0)], 40).points;
    const model = fitAutoencoder(noise, { validation: 0.25, patience: 10 });
    expect(model.stoppedEarly).toBe(true);
    expect(model.validationLosses[model.bestEpoch]).toBe(Math.min(...model.validationLosses));
    expect(model.losses).toHaveLength(model.bestEpoch + 11);
  });

  it("encodes rows that are wider than they are many", () => {
    const wide = blobs([Array(90).fill(0), Array(90).fill(1)], 6).points;
    const model = fitAutoencoder(wide, {
      epochs: 20,
      onProgress: () => fitAutoencoder(points, { epochs: 1 }),
    });
    expectClose(encodePoints(model, wide), model.codes, 1e-8);
    expectRefusal(() => encodePoints({ ...model, hidden: 3 }, wide), "invalid-model");
  });
});

describe("agreement", () => {
  it("equals the index from counting pairs", () => {
    const pairs = fc.array(fc.tuple(fc.nat(3), fc.nat(4)), { minLength: 12, maxLength: 30 });
    const property = fc.property(pairs, (rows) => {
      const counts = [0, 0, 0, 0];
      for (const [i, a] of rows.entries())
        for (const b of rows.slice(0, i)) counts[2 * Number(a[0] === b[0]) + Number(a[1] === b[1])]++;
      const [neither, second, first, both] = counts;
      const expected =
        (2 * (both * neither - first * second)) /
        ((both + first) * (first + neither) + (both + second) * (second + neither));
      expectClose(
        comparePartitions(
          rows.map(([a]) => a),
          rows.map(([, b]) => b),
        ).ari,
        expected,
      );
    });
    fc.assert(property, { seed: 1 });
    expectRefusal(() => comparePartitions([1], [1, 2]), "malformed-data");
    expectRefusal(() => comparePartitions([1, null], [1, 2]), "missing-value", "row 2");
  });

  it("gives silhouettes worked by hand", () => {
    expectClose(silhouette([[0], [1], [5]], ["a", "a", "b"]).values, [0.8, 0.75, 0]);
  });
});

describe("without WebAssembly", () => {
  afterEach(() => {
    vi.unstubAllGlobals();
    // Later files share loaded modules, and must not get the ones that started without WebAssembly.
    vi.resetModules();
  });

  it("gives the same results to the last bit", async () => {
    const fitAll = (library) => [
      ...["full", "diag"].map((covariance) =>
        library.fitGmm([...points, [90, 90]], { covariance, components: 3, starts: 3 }),
      ),
      library.fitAutoencoder(points, { variant: "vae", hidden: 7, epochs: 10 }),
    ];
    const expected = fitAll({ fitGmm, fitAutoencoder });
    vi.resetModules();
    vi.stubGlobal("WebAssembly", undefined);
    expect(fitAll(await import("../../src/methods/clustering/index.ts"))).toEqual(expected);
  });
});
