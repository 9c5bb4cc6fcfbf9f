// A network that begins as the principal components.
import type { Random } from "../core/random.ts";
import { extent } from "../numeric/summary.ts";
import type { Layer, Network } from "./network.ts";
import type { Cloud } from "./points.ts";

/** Random first weights with zero second weights: they change nothing yet, but can learn what is not linear. */
function scatterUnits(heap: Float64Array, { weights, biases }: Layer, spread: number, random: Random): void {
  for (let unit = 0; unit < weights.rows; unit++) {
    heap[biases.at + unit] = random.normal() / 2;
    for (let j = 0; j < weights.columns; j++)
      heap[weights.at + unit * weights.stride + j] = spread * random.normal();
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
  for (const [unit, sign] of isPaired
    ? [
        [j, 1],
        [carried + j, -1],
      ]
    : [[j, 1]]) {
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
export function startNetwork(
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
    carry(
      heap,
      layers[2],
      layers[3],
      j,
      carried,
      loading,
      whitened ? Math.min(reach * gain, Math.sqrt(input.count)) : reach,
    );
    if (noiseVariance > 0) heap[layers[1].biases.at + latent + j] = Math.log(uncertain);
  }
}
