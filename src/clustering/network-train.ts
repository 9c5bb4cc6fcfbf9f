import { CausalError } from "../core/error.ts";
import { type ProgressOptions, reportProgress } from "../core/progress.ts";
import type { Random } from "../core/random.ts";
import { extent, sum } from "../numeric/summary.ts";
import type { AutoencoderVariant } from "./autoencoder-types.ts";
import { adamStep, createNetwork, forward, loadInput, type Network, readSheet } from "./network.ts";
import { evaluateLoss, type Loss, type Objective } from "./network-loss.ts";
import { startNetwork } from "./network-start.ts";
import type { Cloud } from "./points.ts";
import { centerPoints, columnSquares } from "./principal.ts";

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

export interface TrainedNetwork {
  readonly network: Network;
  /** The network's input is the scores over this. */
  readonly scale: number;
  readonly codes: Cloud;
  /** In the network's units: multiply by `scale` squared. */
  readonly history: readonly Loss[];
  readonly bestEpoch: number;
  /** In the input's units. */
  readonly linearLoss: number;
  readonly penaltyWeight: number;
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
    // The callback may train a network of its own, in the same memory.
    const saved = training.onProgress && network.heap.slice();
    reportProgress(training, "epochs", epoch, epochs);
    if (saved) network.heap.set(saved);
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
function readCodes(network: Network, { variant, latent }: Training): Cloud {
  forward(network, 0);
  forward(network, 1);
  const { output } = network.layers[1];
  const codes = {
    values: readSheet(network.heap, { ...output, columns: latent }),
    count: output.rows,
    size: latent,
  };
  const variance = extent(columnSquares(centerPoints(codes).centered))[1] / codes.count;
  if (variance > (variant === "vae" ? 0.02 : 1e-12)) return codes;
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
  const network = createNetwork({
    rows: count,
    inputs: size,
    hidden,
    latent,
    variational: variant === "vae",
  });
  loadInput(network, input.values);
  const noiseVariance = variant === "vae" ? penaltyWeight / unit / 2 : 0;
  startNetwork(network, input, { variances, whitened: variant !== "ae", noiseVariance }, random);
  const noise = new Float64Array(count * latent);
  const objective = { variant, penaltyWeight: penaltyWeight / unit, trainingRows: count - heldOut, noise };
  const descent = descend(network, objective, training, sum(variances), random);
  const linearLoss = sum(rawVariances.subarray(latent));
  return { network, scale, codes: readCodes(network, training), ...descent, linearLoss, penaltyWeight };
}
