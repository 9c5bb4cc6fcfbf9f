// The three losses, with their gradients.
import type { AutoencoderVariant } from "./autoencoder-types.ts";
import { backward, forward, type Network, type Sheet } from "./network.ts";
import { squaredDistance } from "./points.ts";

export interface Objective {
  readonly variant: AutoencoderVariant;
  readonly penaltyWeight: number;
  /** The leading rows train the network; the rest are only scored. */
  readonly trainingRows: number;
  /** Standard normal, rows × latent: the VAE's sampling noise, or the WAE's draw from its prior. */
  readonly noise: Float64Array;
  /** Squashes the output into (0, 1), as published. */
  readonly sigmoid?: boolean;
}

export interface Loss {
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
      const spread = Math.exp(logVariance / 2);
      total += mean * mean + spread * spread - 1 - logVariance;
      const throughSample = heap[slopes.at + at] * spread * noise[i * latent + j];
      heap[slopes.at + at + latent] = (throughSample + weight * (spread * spread - 1)) / 2;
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
      const pull = (2 / c) * between * toPrior * toPrior;
      total -= between * toPrior;
      for (let t = 0; t < latent; t++)
        heap[code + toSlopes + t] += pull * (heap[code + t] - noise[j * latent + t]);
      if (j >= i) continue;
      const other = codes.at + j * stride;
      const toCode = c / (c + squaredDistance(heap, code, heap, other, latent));
      const push = (2 / c) * within * toCode * toCode;
      total += within * (toCode + c / (c + squaredDistance(noise, i * latent, noise, j * latent, latent)));
      for (let t = 0; t < latent; t++) {
        const change = push * (heap[code + t] - heap[other + t]);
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
