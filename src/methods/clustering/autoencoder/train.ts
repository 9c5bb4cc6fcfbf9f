// Training a network from the principal components, under a plain, variational or Wasserstein loss.

import { CausalError } from "../../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import type { Random } from "../../../core/random.ts";
import { extent, sum } from "../../../numeric/summary.ts";
import { type Cloud, squaredDistance } from "../points.ts";
import { centerPoints, columnSquares } from "../principal.ts";
import {
  adamStep,
  backward,
  createNetwork,
  forward,
  type Layer,
  loadInput,
  type Network,
  readSheet,
  type Sheet,
} from "./network.ts";

export type AutoencoderVariant = "ae" | "vae" | "wae";

export const VARIANTS = ["ae", "vae", "wae"] as const;

interface Objective {
  readonly variant: AutoencoderVariant;
  readonly penaltyWeight: number;
  /** The leading rows train the network; the rest are only scored. */
  readonly trainingRows: number;
  /** Standard normal, rows × latent: the VAE's sampling noise, or the WAE's draw from its prior. */
  readonly noise: Float64Array;
  /** Squashes the output into (0, 1), as published. */
  readonly sigmoid?: boolean;
}

interface Loss {
  readonly error: number;
  readonly penalty: number;
  readonly heldOutError: number;
}

/** The MMD is averaged over interleaved blocks of at most so many rows, to keep its cost linear. */
const MMD_BLOCK = 256;

function drawCodes({ heap, layers }: Network, { variant, noise, trainingRows }: Objective): void {
  const { output } = layers[1];
  const { at, rows, columns: latent, stride } = layers[2].input;
  for (let i = 0; i < rows; i++) {
    for (let j = 0, from = output.at + i * output.stride; j < latent; j++, from++) {
      const isSampled = variant === "vae" && i < trainingRows;
      heap[at + i * stride + j] =
        heap[from] + (isSampled ? Math.exp(heap[from + latent] / 2) * noise[i * latent + j] : 0);
    }
  }
}

/** The mean squared error of some rows. Their slopes are its derivatives times `weight`. */
function compareOutput(
  { heap, layers }: Network,
  first: number,
  end: number,
  weight: number,
  sigmoid = false,
): number {
  const { output, slopes } = layers[3];
  const target = layers[0].input.at;
  const factor = (2 * weight) / (end - first);
  let total = 0;
  for (let i = first; i < end; i++) {
    for (let at = i * output.stride, stop = at + output.columns; at < stop; at++) {
      const value = sigmoid ? 1 / (1 + Math.exp(-heap[output.at + at])) : heap[output.at + at];
      const gap = value - heap[target + at];
      total += gap * gap;
      heap[slopes.at + at] = factor * gap * (sigmoid ? value * (1 - value) : 1);
    }
  }
  return end > first ? total / (end - first) : 0;
}

/** The KL divergence from a standard normal (Kingma and Welling 2014); adds its slopes. */
function addDivergence({ heap, layers }: Network, { noise, trainingRows, penaltyWeight }: Objective): number {
  const { output, slopes } = layers[1];
  const latent = output.columns / 2;
  const weight = penaltyWeight / trainingRows;
  let total = 0;
  for (let i = 0; i < trainingRows; i++) {
    for (let j = 0, at = i * output.stride; j < latent; j++, at++) {
      const mean = heap[output.at + at];
      const logVariance = heap[output.at + at + latent];
      const sd = Math.exp(logVariance / 2);
      total += mean * mean + sd * sd - 1 - logVariance;
      const throughSample = heap[slopes.at + at] * sd * noise[i * latent + j];
      heap[slopes.at + at + latent] = (throughSample + weight * (sd * sd - 1)) / 2;
      heap[slopes.at + at] += weight * mean;
    }
  }
  return (weight * total) / 2;
}

/**
 * The unbiased squared MMD between codes and prior draws in rows `first`, `first + step`, ..., with the kernel
 * c / (c + squared distance) (Tolstikhin, Bousquet, Gelly and Schölkopf 2018); adds its slopes.
 */
function addBlockMmd(
  heap: Float64Array,
  codes: Sheet,
  slopes: Sheet,
  objective: Objective,
  first: number,
  step: number,
): number {
  const { noise, trainingRows: end } = objective;
  const { columns: latent, stride } = codes;
  const count = Math.ceil((end - first) / step);
  const c = 2 * latent;
  const within = (2 * objective.penaltyWeight) / (step * count * (count - 1));
  const between = (2 * objective.penaltyWeight) / (step * count * count);
  const toSlopes = slopes.at - codes.at;
  let total = 0;
  for (let i = first; i < end; i += step) {
    const code = codes.at + i * stride;
    for (let j = first; j < end; j += step) {
      const toPrior = c / (c + squaredDistance(heap, code, noise, j * latent, latent));
      const attraction = (2 / c) * between * toPrior * toPrior;
      total -= between * toPrior;
      for (let t = 0; t < latent; t++)
        heap[code + toSlopes + t] += attraction * (heap[code + t] - noise[j * latent + t]);
      if (j >= i) continue;
      const other = codes.at + j * stride;
      const toCode = c / (c + squaredDistance(heap, code, heap, other, latent));
      const repulsion = (2 / c) * within * toCode * toCode;
      total += within * (toCode + c / (c + squaredDistance(noise, i * latent, noise, j * latent, latent)));
      for (let t = 0; t < latent; t++) {
        const change = repulsion * (heap[code + t] - heap[other + t]);
        heap[code + toSlopes + t] -= change;
        heap[other + toSlopes + t] += change;
      }
    }
  }
  return total;
}

function addPenalty(network: Network, objective: Objective): number {
  if (objective.variant === "vae") return addDivergence(network, objective);
  const { output, slopes } = network.layers[1];
  const blocks = objective.variant === "wae" ? Math.ceil(objective.trainingRows / MMD_BLOCK) : 0;
  let total = 0;
  for (let block = 0; block < blocks; block++)
    total += addBlockMmd(network.heap, output, slopes, objective, block, blocks);
  return total;
}

/** Returns the loss, and leaves its gradients in the network. */
export function evaluateLoss(network: Network, objective: Objective): Loss {
  const { heap, layers } = network;
  const codes = layers[2].input;
  const { slopes } = layers[1];
  forward(network, 0);
  forward(network, 1);
  drawCodes(network, objective);
  forward(network, 2);
  forward(network, 3);
  const error = compareOutput(network, 0, objective.trainingRows, 1, objective.sigmoid);
  const heldOutError = compareOutput(network, objective.trainingRows, codes.rows, 0, objective.sigmoid);
  backward(network, 3);
  backward(network, 2);
  for (let i = 0; i < codes.rows; i++) {
    for (let j = 0; j < codes.columns; j++)
      heap[slopes.at + i * slopes.stride + j] = heap[codes.at + i * codes.stride + j];
  }
  const penalty = addPenalty(network, objective);
  backward(network, 1);
  backward(network, 0);
  return { error, penalty, heldOutError };
}

/** Random first weights with zero second weights: they change nothing yet, but can learn what is not linear. */
function scatterUnits(heap: Float64Array, { weights, biases }: Layer, sd: number, random: Random): void {
  for (let unit = 0; unit < weights.rows; unit++) {
    heap[biases.at + unit] = random.normal() / 2;
    for (let j = 0; j < weights.columns; j++)
      heap[weights.at + unit * weights.stride + j] = sd * random.normal();
  }
}

/** Makes a pair of layers pass input j to output j, times `gain`. No input is larger in size than `reach`. */
function carry(
  heap: Float64Array,
  first: Layer,
  second: Layer,
  j: number,
  carried: number,
  gain: number,
  reach: number,
): void {
  // relu(x) - relu(-x) is x. Without room for pairs, one unit is lifted clear of zero.
  const isPaired = first.weights.rows >= 2 * carried;
  for (const sign of isPaired ? [1, -1] : [1]) {
    const unit = sign > 0 ? j : carried + j;
    const row = first.weights.at + unit * first.weights.stride;
    heap.fill(0, row, row + first.weights.columns);
    heap[row + j] = sign;
    heap[first.biases.at + unit] = isPaired ? 0 : reach;
    heap[second.weights.at + j * second.weights.stride + unit] = sign * gain;
  }
  heap[second.biases.at + j] = isPaired ? 0 : -reach * gain;
}

interface LinearStart {
  /** The variance of each of the input's columns, which are principal scores. */
  readonly variances: Float64Array;
  /** Whether codes should have unit variance, as the prior has. */
  readonly whitened: boolean;
  /** The decoder's noise variance that a VAE's penalty implies; 0 otherwise. */
  readonly noiseVariance: number;
}

/** For a VAE, this is the optimum of probabilistic PCA (Tipping and Bishop 1999). */
function startNetwork(
  { heap, layers }: Network,
  input: Cloud,
  { variances, whitened, noiseVariance }: LinearStart,
  random: Random,
): void {
  const { rows: hidden, columns: latent } = layers[2].weights;
  const carried = Math.min(hidden, latent, input.size);
  scatterUnits(heap, layers[0], Math.sqrt(1 / variances.reduce((a, b) => a + b)), random);
  scatterUnits(heap, layers[2], Math.sqrt(1 / latent), random);
  const [lowest, highest] = extent(input.values);
  const reach = Math.max(-lowest, highest);
  for (let j = 0; j < carried; j++) {
    const uncertain = Math.min(noiseVariance / variances[j], 0.99);
    const loading = whitened ? Math.sqrt(variances[j] * (1 - uncertain)) : 1;
    const gain = (1 - uncertain) / loading;
    carry(heap, layers[0], layers[1], j, carried, gain, reach);
    const codeReach = whitened ? Math.min(reach * gain, Math.sqrt(input.count)) : reach;
    carry(heap, layers[2], layers[3], j, carried, loading, codeReach);
    if (noiseVariance > 0) heap[layers[1].biases.at + latent + j] = Math.log(uncertain);
  }
}

export interface Training extends ProgressOptions {
  readonly variant: AutoencoderVariant;
  readonly hidden: number;
  readonly latent: number;
  readonly epochs: number;
  readonly learningRate: number;
  readonly patience: number;
  /** So many of the last rows are scored but not trained on. */
  readonly heldOut: number;
  readonly penaltyWeight?: number;
}

export interface TrainingReport {
  /** Per epoch: squared error in the input's units, summed over columns and averaged over rows, plus the penalty. */
  readonly losses: number[];
  /** The penalty's part of each loss. */
  readonly penalties: number[];
  /** The squared error of the held-out rows per epoch; null without `validation`. */
  readonly validationLosses: number[] | null;
  /** The squared error of as many principal components, to compare with. */
  readonly linearLoss: number;
  /** The position in `losses` of the weights that were kept. */
  readonly bestEpoch: number;
  readonly stoppedEarly: boolean;
  readonly penaltyWeight: number;
}

export interface TrainedNetwork {
  readonly network: Network;
  /** The network's input is the scores over this. */
  readonly scale: number;
  readonly codes: Cloud;
  /** How many of the code's dimensions hardly vary. */
  readonly idleCodes: number;
  readonly report: TrainingReport;
}

/** Adam's first steps have full size whatever the gradient, which would wreck a good start. */
const WARM_UP = 10;
/** A rise in the loss by this factor is divergence. */
const RUNAWAY = 1e4;
const MOST_CELLS = 5e7;

/**
 * For a WAE, a tenth of all variance. For a VAE, a fifth of the variance per column that the leading components
 * leave: the evidence bound's weight of twice that would write curvature off as noise.
 */
function defaultPenalty({ variant, latent }: Training, variances: Float64Array, columns: number): number {
  if (variant !== "vae") return variant === "wae" ? sum(variances) / 10 : 0;
  const noise = sum(variances.subarray(latent)) / Math.max(1, columns - latent);
  return Math.max(noise, variances[Math.min(latent, variances.length) - 1] / 100) / 5;
}

/** Rises over the first epochs, and falls over the last third. */
function rateAt(step: number, { epochs, learningRate }: Training): number {
  return learningRate * Math.min(1, step / WARM_UP, (3 * (epochs - step)) / epochs);
}

function descend(network: Network, objective: Objective, training: Training, scale: number, random: Random) {
  const { epochs, heldOut, variant } = training;
  const history: Loss[] = [];
  const kept = new Float64Array(network.parameters);
  let [bestEpoch, least] = [0, Infinity];
  for (let epoch = 0; epoch < epochs && epoch - bestEpoch <= training.patience; epoch++) {
    reportProgress(training, "epochs", epoch, epochs);
    if (epoch > 0) adamStep(network, epoch, rateAt(epoch, training));
    if (variant !== "ae")
      for (let at = 0; at < objective.noise.length; at++) objective.noise[at] = random.normal();
    const loss = evaluateLoss(network, objective);
    history.push(loss);
    if (!(loss.error + loss.penalty < RUNAWAY * (scale + Math.abs(history[0].penalty)))) {
      throw new CausalError("not-converged", `The loss diverged at epoch ${epoch + 1}. Lower learningRate.`);
    }
    const watched = heldOut > 0 ? loss.heldOutError : loss.error + loss.penalty;
    if (watched >= least) continue;
    [bestEpoch, least] = [epoch, watched];
    kept.set(network.heap.subarray(0, network.parameters));
  }
  network.heap.set(kept);
  return { history, bestEpoch };
}

/** The codes of the kept weights. Refuses them if they are all alike. */
function readCodes(network: Network, { variant, latent: size }: Training) {
  forward(network, 0);
  forward(network, 1);
  const { output } = network.layers[1];
  const codes = { values: readSheet(network.heap, { ...output, columns: size }), count: output.rows, size };
  const least = (variant === "vae" ? 0.02 : 1e-12) * codes.count;
  const idleCodes = columnSquares(centerPoints(codes).centered).filter(
    (squares) => !(squares > least),
  ).length;
  if (idleCodes < size) return { codes, idleCodes };
  throw new CausalError(
    "not-converged",
    'The codes collapsed: every row gets the same one. Lower penaltyWeight or learningRate, or use the variant "ae".',
  );
}

/**
 * Trains on principal scores, which stand for points of `columns` columns at a fraction of their size.
 * @throws CausalError `not-converged` if the loss diverges or the codes collapse.
 */
export function trainNetwork(
  scores: Cloud,
  columns: number,
  training: Training,
  random: Random,
): TrainedNetwork {
  const { variant, hidden, latent, heldOut } = training;
  const { count, size } = scores;
  if ((count + 4 * hidden) * (size + hidden + latent) > MOST_CELLS / 2) {
    throw new CausalError(
      "limit-exceeded",
      `${count} rows with ${hidden} hidden units are too many for one batch. Train on a sample, then use encodePoints.`,
    );
  }
  const rawVariances = columnSquares(scores).map((squares) => squares / count);
  const unit = rawVariances[0];
  const variances = rawVariances.map((variance) => variance / unit);
  const scale = Math.sqrt(unit);
  const input = { values: scores.values.map((value) => value / scale), count, size };
  const penaltyWeight = training.penaltyWeight ?? defaultPenalty(training, rawVariances, columns);
  const variational = variant === "vae";
  const network = createNetwork({ rows: count, inputs: size, hidden, latent, variational });
  loadInput(network, input.values);
  const noiseVariance = variational ? penaltyWeight / unit / 2 : 0;
  startNetwork(network, input, { variances, whitened: variant !== "ae", noiseVariance }, random);
  const noise = new Float64Array(count * latent);
  const objective = { variant, penaltyWeight: penaltyWeight / unit, trainingRows: count - heldOut, noise };
  const { history, bestEpoch } = descend(network, objective, training, sum(variances), random);
  const report = {
    losses: history.map(({ error, penalty }) => (error + penalty) * scale ** 2),
    penalties: history.map(({ penalty }) => penalty * scale ** 2),
    validationLosses: heldOut > 0 ? history.map(({ heldOutError }) => heldOutError * scale ** 2) : null,
    linearLoss: sum(rawVariances.subarray(latent)),
    bestEpoch,
    stoppedEarly: history.length < training.epochs,
    penaltyWeight,
  };
  return { network, scale, ...readCodes(network, training), report };
}
