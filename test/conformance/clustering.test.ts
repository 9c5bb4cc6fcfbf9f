import { expect, it } from "vitest";
import {
  adamStep,
  createNetwork,
  loadInput,
  readSheet,
  writeSheet,
} from "../../src/methods/clustering/autoencoder/network.ts";
import { evaluateLoss } from "../../src/methods/clustering/autoencoder/train.ts";
import { fitGmm, silhouette } from "../../src/methods/clustering/index.ts";
import { comparePartitions } from "../../src/model/index.ts";
import { expectClose } from "../support/assertions.ts";
import { describeShared, readSharedJson } from "../support/shared.ts";

/** scikit-learn's covariances as one full matrix per component. */
function toMatrices(covariances, family, components, size) {
  const diagonal = (variances) =>
    variances.map((variance, i) => variances.map((_, j) => (i === j ? variance : 0)));
  if (family === "full") return covariances;
  if (family === "tied") return Array(components).fill(covariances);
  return covariances.map((entry) => diagonal(family === "diag" ? entry : Array(size).fill(entry)));
}

describeShared("mixtures against scikit-learn", 66, () => {
  const { data, fits, best } = readSharedJson("reference/clustering/mixtures.json");

  it.each(fits)("follows EM on $data, $covariance, $iterations steps", (fit) => {
    const { points } = data[fit.data];
    const { covariance, iterations, initial, expected } = fit;
    const matrices = (covariances) => toMatrices(covariances, covariance, fit.k, points[0].length);
    const model = fitGmm(points, {
      covariance,
      initial: { ...initial, covariances: matrices(initial.covariances) },
      regularization: fit.regularisation,
      maxIterations: iterations ?? 50_000,
      tolerance: iterations ? 0 : 1e-13,
    });
    const tolerance = iterations ? 1e-6 : 1e-4;
    for (const field of ["logLikelihood", "bic", "aic", "weights", "means"])
      expectClose(model[field], expected[field], tolerance, field);
    expectClose(model.covariances, matrices(expected.covariances), tolerance);
    expectClose(model.memberships.slice(0, 3), expected.firstResponsibilities, tolerance);
    expect(model.labels).toEqual(expected.labels);
  });

  it.each(best)(
    "reaches the best of 50 starts on $data, $covariance",
    ({ data: name, k, covariance, logLikelihood }) => {
      expect(fitGmm(data[name].points, { components: k, covariance }).logLikelihood).toBeGreaterThan(
        logLikelihood - 0.01,
      );
    },
  );

  it("picks as many full components as mclust", () => {
    const { cases } = readSharedJson("reference/clustering/mclust.json");
    const full = cases.filter(({ covariance }) => covariance === "full");
    expect(full.map(({ data: name }) => fitGmm(data[name].points).components)).toEqual(
      full.map(({ k }) => k),
    );
  });

  it("gives its agreement figures and silhouettes", () => {
    const metrics = readSharedJson("reference/clustering/metrics.json");
    for (const { name, a, b, ...expected } of metrics.agreement) {
      for (const key of Object.keys(expected))
        expectClose(comparePartitions(a, b)[key], expected[key], 1e-9, `${name} ${key}`);
    }
    for (const { data: name, labels, mean, firstTen } of metrics.silhouette) {
      const found = silhouette(data[name].points, labels);
      expectClose([found.mean, found.values.slice(0, 10)], [mean, firstTen]);
    }
  });
});

describeShared("autoencoders against PyTorch", 6, () => {
  const { cases } = readSharedJson("reference/clustering/gradients.json");

  it.each(cases)(
    "has the gradients and Adam steps of $kind, sigmoid $sigmoid",
    ({ kind, sigmoid, x, noise, ...expected }) => {
      const hidden = expected.weights["encode1.bias"].length;
      const network = createNetwork({
        rows: x.length,
        inputs: x[0].length,
        hidden,
        latent: noise[0].length,
        variational: kind === "vae",
      });
      const sheets = ["encode1", "encode2", "decode1", "decode2"].flatMap((name, index) => [
        [`${name}.weight`, network.layers[index].weights],
        [`${name}.bias`, network.layers[index].biases],
      ]);
      for (const [name, sheet] of sheets) writeSheet(network.heap, sheet, expected.weights[name].flat());
      loadInput(network, x.flat());
      const objective = {
        variant: kind,
        sigmoid,
        penaltyWeight: kind === "wae" ? 10 : 1,
        trainingRows: x.length,
        noise: Float64Array.from(noise.flat()),
      };
      for (const [step, loss] of expected.losses.entries()) {
        const { error, penalty } = evaluateLoss(network, objective);
        expectClose(error + penalty, loss, 1e-8);
        for (const [name, sheet] of step === 0 ? sheets : []) {
          expectClose(
            readSheet(network.heap.subarray(network.parameters), sheet),
            expected.gradients[name].flat(),
            1e-8,
            name,
          );
        }
        adamStep(network, step + 1, 0.001);
      }
    },
  );
});
