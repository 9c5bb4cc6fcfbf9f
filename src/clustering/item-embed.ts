// From item vectors to points on a sphere, where direction is skill and length no longer counts.
import type { Random } from "../core/random.ts";
import { crossProducts, multiply, transpose } from "../numeric/product.ts";
import { dot } from "../numeric/summary.ts";
import type { ItemEmbedding } from "./item-types.ts";
import { trainNetwork } from "./network-train.ts";
import type { Cloud } from "./points.ts";
import { rowsOf } from "./points.ts";
import { centerPoints, columnSquares, principalScores, scoresOfProducts } from "./principal.ts";

export interface Embedder {
  readonly embedding: ItemEmbedding;
  readonly hidden: number;
  readonly latent: number;
  readonly epochs: number;
}

/** A network sees at most so many principal components of the items. The rest hold only noise. */
export const NETWORK_INPUTS = 60;
/** Slow, since a network that is let fit a few dozen items exactly learns their noise. */
const LEARNING_RATE = 0.001;

/** k groups span k - 1 directions. */
export const directionsFor = (clusters: number) => Math.max(clusters - 1, 2);

/** @param weights - How often each student counts. */
export function scoreItems(centered: Cloud, wanted: number, weights?: Float64Array): Cloud {
  return scoresOfProducts(crossProducts(rowsOf(centered), undefined, weights), centered.count, wanted);
}

export function leadingColumns({ values, count, size }: Cloud, wanted: number): Cloud {
  const kept = Math.min(wanted, size);
  return {
    values: Float64Array.from(
      { length: count * kept },
      (_, at) => values[Math.floor(at / kept) * size + (at % kept)],
    ),
    count,
    size: kept,
  };
}

export function toSphere(cloud: Cloud): Cloud {
  for (const row of rowsOf(cloud)) {
    const length = Math.sqrt(dot(row, row)) || 1;
    for (let j = 0; j < row.length; j++) row[j] /= length;
  }
  return cloud;
}

/**
 * A prior gives every code unit variance, noise included. Regressing the input on the codes restores their
 * proportions.
 */
function weighCodes(codes: Cloud, scores: Cloud): Cloud {
  const { values, count, size } = principalScores(centerPoints(codes).centered);
  const squares = columnSquares({ values, count, size });
  const products = multiply(transpose(values, count, size), scores.values, size, scores.size, count);
  const shares = values.map((value, at) => value / squares[at % size]);
  return { ...scores, values: multiply(shares, products, count, scores.size, size) };
}

export function embedItems(
  scores: Cloud,
  students: number,
  clusters: number,
  embedder: Embedder,
  random: Random,
): { points: Cloud; losses: number[] } {
  const { embedding: variant, hidden, latent, epochs } = embedder;
  if (variant === "spectral" || scores.size === 0)
    return { points: toSphere(leadingColumns(scores, directionsFor(clusters))), losses: [] };
  const training = {
    variant,
    hidden,
    latent,
    epochs,
    learningRate: LEARNING_RATE,
    patience: Infinity,
    heldOut: 0,
  };
  const { codes, history, scale } = trainNetwork(scores, students, training, random);
  return {
    points: toSphere(principalScores(weighCodes(codes, scores), directionsFor(clusters))),
    losses: history.map(({ error, penalty }) => (error + penalty) * scale ** 2),
  };
}
