import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fitAutoencoder, fitGmm } from "@ilp/causal";
import { timePeerScript } from "../support/peers.mjs";
import { generatedWorkloads } from "../support/shared.mjs";

const pathOf = (file) => join(generatedWorkloads("clustering", "clustering/make-workloads.mjs"), file);
const readMatrix = (file) =>
  readFileSync(pathOf(file), "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(",").map(Number));

function givenStart(points) {
  const identity = points[0].map((_, i) => points[0].map((_, j) => Number(i === j)));
  const initial = {
    weights: Array(8).fill(1 / 8),
    means: points.slice(0, 8),
    covariances: Array(8).fill(identity),
  };
  return { initial, maxIterations: 50, tolerance: 0, regularization: 1e-6 };
}

const mixture = (name, cloud, mode, recordedSeconds, optionsFor, isGood) => ({
  name: `fitGmm, ${name}`,
  prepare: () => readMatrix(`${cloud}.points.csv`),
  run: (points) => fitGmm(points, optionsFor(points)),
  check: ({ logLikelihood }) => ({
    ok: isGood(logLikelihood),
    text: `log-likelihood ${logLikelihood.toFixed(3)}`,
  }),
  goal: mode === "default" ? 4 : 3,
  peer: {
    name: "scikit-learn",
    recordedSeconds,
    time: () => timePeerScript("clustering-mixture.py", pathOf(`${cloud}.points.csv`), mode),
  },
});

const autoencoder = (variant, course, recordedSeconds, mostLoss) => ({
  name: `fitAutoencoder, ${variant}, ${course}`,
  prepare: () =>
    readMatrix(`${course}.attempts.csv`).map((row) => row.map((attempts) => 1 - 1 / Math.max(attempts, 1))),
  run: (points) => fitAutoencoder(points, { variant, hidden: 50, latent: 5, epochs: 300 }),
  check: ({ losses }) => ({
    ok: losses.length === 300 && losses.at(-1) <= mostLoss,
    text: `loss ${losses.at(-1).toFixed(2)}`,
  }),
  goal: 2,
  peer: {
    name: "PyTorch",
    recordedSeconds,
    time: () => timePeerScript("clustering-autoencoder.py", pathOf(`${course}.attempts.csv`), variant),
  },
});

export const workloads = [
  mixture(
    "100,000 points, one start",
    "blobs-100k",
    "default",
    1.06,
    () => ({ components: 8, starts: 1 }),
    (value) => value >= -801_961,
  ),
  mixture(
    "100,000 points, 50 steps",
    "blobs-100k",
    "given",
    3.04,
    givenStart,
    (value) => Math.abs(value + 790_372.823) < 0.001,
  ),
  mixture(
    "200 points, 50 starts",
    "blobs-200",
    "restarts",
    0.126,
    () => ({ components: 4, starts: 50 }),
    (value) => value >= -1494.85,
  ),
  autoencoder("ae", "small", 0.148, 27.02),
  autoencoder("ae", "large", 2.46, 371.99),
  autoencoder("vae", "large", 3.75, 341.99),
  autoencoder("wae", "large", 3.35, 457.96),
];
