import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { fitGmm } from "../../src/methods/clustering/index.ts";

/** Three clusters that overlap, among which EM creeps. */
function drawOverlapping(count, size) {
  const random = createRandom(count);
  return Array.from({ length: count }, (_, i) =>
    Array.from({ length: size }, (_, j) => random.normal() + (j === i % 3 ? 1.8 : 0)),
  );
}

it.each(["full", "tied", "diag", "spherical"])(
  "leaps never lose likelihood, and end where plain EM does: %s",
  (covariance) => {
    const points = drawOverlapping(600, 2);
    const fitThree = (options) => fitGmm(points, { components: 3, starts: 1, covariance, ...options });
    const climb = Array.from({ length: 10 }, (_, maxIterations) => fitThree({ maxIterations, tolerance: 0 }));
    for (let step = 1; step < climb.length; step++)
      expect(climb[step].logLikelihood).toBeGreaterThan(climb[step - 1].logLikelihood - 1e-8);
    const plain = fitThree({ initial: climb[0], tolerance: 1e-12, maxIterations: 20_000 });
    const leaping = fitThree({ tolerance: 1e-12 });
    expect(leaping.logLikelihood).toBeCloseTo(plain.logLikelihood, 5);
    expect(leaping.iterations).toBeLessThan(plain.iterations);
  },
);

it("reports from inside a long run, to a listener that may fit mixtures of its own", () => {
  const points = drawOverlapping(3000, 20);
  const options = { initial: fitGmm(points, { components: 3, starts: 1 }), maxIterations: 150, tolerance: 0 };
  const steps = [];
  const onProgress = ({ stage, done }) => {
    if (stage === "iterations") steps.push(done);
    fitGmm(drawOverlapping(200, 3), { components: 2, starts: 1 });
  };
  expect(fitGmm(points, { ...options, onProgress })).toEqual(fitGmm(points, options));
  expect(steps.filter((done) => done > 0).length).toBeGreaterThan(1);
  const signal = { aborted: false };
  const abort = ({ done, stage }) => Object.assign(signal, { aborted: stage === "iterations" && done > 0 });
  expect(() => fitGmm(points, { ...options, signal, onProgress: abort })).toThrow(
    'Aborted during "iterations"',
  );
});
