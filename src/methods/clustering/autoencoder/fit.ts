// Fitting an autoencoder, and encoding new rows with it.

import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import { type ProgressOptions, progressFields } from "../../../core/progress.ts";
import { createRandom, type SeedOptions, seedField } from "../../../core/random.ts";
import {
  aCount,
  aNumber,
  andThen,
  arrayOf,
  aText,
  checkSaved,
  objectWith,
  oneOf,
  optional,
  orNothing,
  parseOptions,
  type Schema,
} from "../../../core/schema.ts";
import { counted } from "../../../core/wording.ts";
import { toArrays } from "../../../numeric/linalg/matrix.ts";
import { multiply, multiplyTransposed } from "../../../numeric/linalg/product.ts";
import {
  type Cloud,
  orderByValue,
  type PointData,
  type PointOptions,
  pointFields,
  readNewPoints,
  readPoints,
  takePoints,
} from "../points.ts";
import { centerPoints, columnSquares, principalScores } from "../principal.ts";
import { readSheet } from "./network.ts";
import type { AutoencoderVariant, TrainingReport } from "./train.ts";
import { type TrainedNetwork, type Training, trainNetwork, VARIANTS } from "./train.ts";

export interface AutoencoderOptions extends PointOptions, ProgressOptions, SeedOptions {
  /** Plain, variational or Wasserstein. Default "ae". */
  readonly variant?: AutoencoderVariant;
  /** Units in the hidden layer of the encoder, and of the decoder. Default 50. */
  readonly hidden?: number;
  /** The size of a code. Default 5, or fewer if the points span fewer dimensions. */
  readonly latent?: number;
  /** The most full-batch steps. Default 300. */
  readonly epochs?: number;
  /** Adam's highest rate. Default 0.01. */
  readonly learningRate?: number;
  /** Stops after this many epochs without a lower loss. Default 50, or never if `epochs` is given. */
  readonly patience?: number;
  /** The share of rows to hold out; their loss then decides when to stop and which epoch to keep. Default 0. */
  readonly validation?: number;
  /** Multiplies the KL divergence or the MMD, in squared input units. Default: set from the points' variance. */
  readonly penaltyWeight?: number;
}

export interface AutoencoderLayer {
  /** Outputs × inputs. */
  readonly weights: number[][];
  readonly biases: number[];
}

export interface Autoencoder extends TrainingReport {
  readonly kind: "autoencoder";
  readonly version: 1;
  readonly variant: AutoencoderVariant;
  readonly hidden: number;
  readonly latent: number;
  /** Null for points given as arrays. */
  readonly columns: readonly string[] | null;
  /** One per row used; for "vae", the posterior means. */
  readonly codes: number[][];
  /** A code is second(relu(first(row - center))). */
  readonly encoder: {
    readonly center: number[];
    readonly first: AutoencoderLayer;
    readonly second: AutoencoderLayer;
  };
  readonly rows: number;
  /** The input rows, counted from 0, that were dropped for missing cells and have no entry in `codes`. */
  readonly droppedRows: readonly number[];
  readonly notes: readonly Note[];
}

/** The most rows or columns, whichever are fewer. */
export const LARGEST_SPAN = 2000;

export const MOST_UNITS = 1000;
export const MOST_EPOCHS = 1e6;

const autoencoderFields = () => ({
  variant: optional(oneOf(...VARIANTS), "ae"),
  hidden: optional(aCount(1, MOST_UNITS), 50),
  latent: optional(aCount(1, MOST_UNITS)),
  epochs: optional(aCount(1, MOST_EPOCHS), 300),
  learningRate: optional(aNumber({ above: 0 }), 0.01),
  patience: optional(aCount(1)),
  validation: optional(aNumber({ atLeast: 0, atMost: 0.5 }), 0),
  penaltyWeight: optional(aNumber({ above: 0 })),
  ...seedField(),
  ...pointFields(),
  ...progressFields(),
});

function checkTrainable({ count, size }: Cloud, { heldOut, penaltyWeight, variant }: Training): void {
  if (count - heldOut < 2)
    throw new CausalError("too-few-rows", `An autoencoder needs 2 rows to train on, got ${count - heldOut}.`);
  if (size === 0) {
    const message = "Every column is constant, so all rows would get one code. Pass rows that differ.";
    throw new CausalError("constant-column", message);
  }
  if (penaltyWeight !== undefined && variant === "ae")
    throw new CausalError("invalid-option", 'penaltyWeight needs the variant "vae" or "wae".');
}

/** The encoder for the original columns. Principal axis k is the points' mean weighted by score k. */
function exportEncoder({ network, scale, codes }: TrainedNetwork, scores: Cloud, centered: Cloud) {
  const { heap, layers } = network;
  const [first, second] = layers;
  const hidden = first.weights.rows;
  const squares = columnSquares(scores);
  const perScore = readSheet(heap, first.weights).map(
    (weight, at) => weight / (scale * squares[at % scores.size]),
  );
  const perPoint = multiplyTransposed(perScore, scores.values, hidden, scores.count, scores.size);
  const weights = multiply(perPoint, centered.values, hidden, centered.size, centered.count);
  return {
    first: {
      weights: toArrays(weights, hidden, centered.size),
      biases: Array.from(readSheet(heap, first.biases)),
    },
    second: {
      weights: toArrays(readSheet(heap, second.weights), codes.size, hidden),
      biases: Array.from(readSheet(heap, second.biases).subarray(0, codes.size)),
    },
  };
}

function noteTraining({ idleCodes: idle, codes, report }: TrainedNetwork): Note[] {
  const notes: Note[] = [];
  if (idle > 0) {
    notes.push({
      code: "idle-codes",
      message: `${counted(idle, "dimension")} of the code's ${codes.size} collapsed and hardly vary. A smaller latent would do.`,
    });
  }
  if (report.validationLosses === null && report.bestEpoch === 0 && report.losses.length > 1) {
    notes.push({
      code: "linear-codes",
      message:
        "Training did not improve on the principal components, so the codes are those. If the points lie on a curve, lower learningRate.",
    });
  }
  return notes;
}

/**
 * Compresses rows of numbers to short codes, by training an autoencoder with one hidden layer on each side, starting
 * from the principal components.
 *
 * @remarks
 * The hidden layers are rectified, and the output is linear. Columns are centered and share one scale, so
 * standardize those that have different units. Training is by full-batch Adam, whose rate rises over 10 epochs and
 * falls over the last third, and keeps the epoch with the lowest loss. With few rows the network can memorize them,
 * which `validation` guards against.
 *
 * `"vae"` adds a Kullback-Leibler divergence, by default weighted by a fifth of the variance per column that the
 * principal components leave. `"wae"` adds a maximum mean discrepancy with an inverse multiquadric kernel, weighted
 * by a tenth of the total variance. `losses` are squared errors in the input's units, summed over columns and
 * averaged over rows, plus that penalty. Single idle dimensions get a note. Either the rows or the columns must
 * number 2,000 or fewer.
 *
 * @throws CausalError `not-converged` if the loss diverges or all codes are alike.
 * @example
 * ```ts
 * fitAutoencoder(itemVectors(log).vectors, { variant: "vae", latent: 3 }).codes;
 * ```
 */
export function fitAutoencoder(data: PointData, options: AutoencoderOptions = {}): Autoencoder {
  const settings = parseOptions("fitAutoencoder", options, autoencoderFields());
  const points = readPoints(data, options);
  if (Math.min(points.count, points.size) > LARGEST_SPAN) {
    throw new CausalError(
      "limit-exceeded",
      `An autoencoder takes at most ${LARGEST_SPAN} rows or ${LARGEST_SPAN} columns. Pass fewer of either.`,
    );
  }
  const random = createRandom(options.seed, "autoencoder");
  const order = random.shuffle(orderByValue(points));
  const { centered, center } = centerPoints(takePoints(points, order));
  const scores = principalScores(centered);
  const training = {
    ...settings,
    latent: settings.latent ?? Math.min(5, scores.size),
    patience: settings.patience ?? (options.epochs === undefined ? 50 : Infinity),
    heldOut: Math.ceil(points.count * settings.validation),
  };
  checkTrainable(scores, training);
  const trained = trainNetwork(scores, points.size, training, random);
  const codes: number[][] = new Array(points.count);
  for (const [at, code] of toArrays(trained.codes.values, points.count, training.latent).entries())
    codes[order[at]] = code;
  return {
    kind: "autoencoder",
    version: 1,
    variant: training.variant,
    hidden: training.hidden,
    latent: training.latent,
    columns: points.names,
    codes,
    ...trained.report,
    encoder: { center: Array.from(center), ...exportEncoder(trained, scores, centered) },
    rows: points.count,
    droppedRows: points.droppedRows,
    notes: [...points.notes, ...noteTraining(trained)],
  };
}

function aSavedAutoencoder(): Schema {
  const layer = (outputs: number, inputs: number) =>
    objectWith({
      weights: arrayOf(arrayOf(aNumber(), inputs), outputs),
      biases: arrayOf(aNumber(), outputs),
    });
  const sizes = { hidden: aCount(1), latent: aCount(1), encoder: objectWith({ center: arrayOf(aNumber()) }) };
  return andThen<Autoencoder>(objectWith(sizes), ({ hidden, latent, encoder: { center } }) =>
    objectWith({
      encoder: objectWith({ first: layer(hidden, center.length), second: layer(latent, hidden) }),
      columns: orNothing(arrayOf(aText(), center.length)),
    }),
  );
}

function applyLayer({ weights, biases }: AutoencoderLayer, input: Float64Array, count: number): Float64Array {
  const matrix = Float64Array.from(weights.flat());
  const products = multiplyTransposed(input, matrix, count, biases.length, weights[0].length);
  return products.map((value, at) => value + biases[at % biases.length]);
}

/**
 * The codes of new rows, centered and scaled as the training rows were.
 *
 * @throws CausalError `invalid-model` for a damaged model.
 * @example
 * ```ts
 * const { vectors } = itemVectors(log);
 * encodePoints(fitAutoencoder(vectors, { latent: 3 }), vectors.slice(0, 1));
 * ```
 */
export function encodePoints(model: Autoencoder, points: PointData): number[][] {
  checkSaved(model, { kind: "autoencoder", version: 1, madeBy: "fitAutoencoder", schema: aSavedAutoencoder });
  const { center, first, second } = model.encoder;
  const { values, count, size } = readNewPoints(points, model.columns, center.length);
  const centered = values.map((value, at) => value - center[at % size]);
  const hidden = applyLayer(first, centered, count).map((value) => Math.max(0, value));
  return toArrays(applyLayer(second, hidden, count), count, model.latent);
}
