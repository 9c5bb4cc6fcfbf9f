import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import { checkChoice, checkNumber, checkOptions } from "../../../core/options.ts";
import { PROGRESS_KEYS } from "../../../core/progress.ts";
import { createRandom } from "../../../core/random.ts";
import { aNumber, arrayOf, aText, checkSaved, objectWith, optional, shapeOf } from "../../../core/saved.ts";
import { counted } from "../../../core/wording.ts";
import { toArrays } from "../../../numeric/linalg/matrix.ts";
import { multiply, multiplyTransposed } from "../../../numeric/linalg/product.ts";
import {
  type Cloud,
  orderByValue,
  POINT_KEYS,
  type PointData,
  readNewPoints,
  readPoints,
  takePoints,
} from "../points.ts";
import { centerPoints, columnSquares, principalScores } from "../principal.ts";
import { readSheet } from "./network.ts";
import { type TrainedNetwork, type Training, trainNetwork } from "./train.ts";
import { type Autoencoder, type AutoencoderLayer, type AutoencoderOptions, VARIANTS } from "./types.ts";

const KEYS = [
  "variant",
  "hidden",
  "latent",
  "epochs",
  "learningRate",
  "patience",
  "validation",
  "penaltyWeight",
  "seed",
  ...POINT_KEYS,
  ...PROGRESS_KEYS,
] as const;
/** The most rows or columns, whichever are fewer. */
export const LARGEST_SPAN = 2000;

export const checkUnits = (name: string, value: unknown) =>
  checkNumber(name, value, { whole: true, atLeast: 1, atMost: 1000 });
export const checkEpochs = (value: unknown) =>
  checkNumber("epochs", value, { whole: true, atLeast: 1, atMost: 1e6 });

function resolveTraining(options: AutoencoderOptions, { count, size }: Cloud): Training {
  const { patience, penaltyWeight, onProgress, signal } = options;
  const variant = checkChoice("variant", options.variant ?? "ae", VARIANTS);
  const heldOut = Math.ceil(
    count * checkNumber("validation", options.validation ?? 0, { atLeast: 0, atMost: 0.5 }),
  );
  if (count - heldOut < 2)
    throw new CausalError("too-few-rows", `An autoencoder needs 2 rows to train on, got ${count - heldOut}.`);
  if (size === 0)
    throw new CausalError(
      "constant-column",
      "Every column is constant, so all rows would get one code. Pass rows that differ.",
    );
  if (patience !== undefined) checkNumber("patience", patience, { whole: true, atLeast: 1 });
  if (penaltyWeight !== undefined) checkNumber("penaltyWeight", penaltyWeight, { above: 0 });
  if (penaltyWeight !== undefined && variant === "ae")
    throw new CausalError("invalid-option", 'penaltyWeight needs the variant "vae" or "wae".');
  return {
    variant,
    hidden: checkUnits("hidden", options.hidden ?? 50),
    latent: checkUnits("latent", options.latent ?? Math.min(5, size)),
    epochs: checkEpochs(options.epochs ?? 300),
    learningRate: checkNumber("learningRate", options.learningRate ?? 0.01, { above: 0 }),
    patience: patience ?? (options.epochs === undefined ? 50 : Infinity),
    heldOut,
    penaltyWeight,
    onProgress,
    signal,
  };
}

/** The encoder for the original columns. Principal axis k is the points' mean weighted by score k. */
function exportEncoder({ network, scale, codes }: TrainedNetwork, scores: Cloud, centered: Cloud) {
  const {
    heap,
    layers: [first, second],
  } = network;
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

function noteTraining({ codes, history, bestEpoch }: TrainedNetwork, { variant, heldOut }: Training): Note[] {
  const notes: Note[] = [];
  const least = variant === "vae" ? 0.02 : 1e-12;
  const idle = columnSquares(centerPoints(codes).centered).filter(
    (squares) => squares < least * codes.count,
  ).length;
  if (idle > 0) {
    notes.push({
      code: "idle-codes",
      message: `${counted(idle, "dimension")} of the code's ${codes.size} collapsed and hardly vary. A smaller latent would do.`,
    });
  }
  if (heldOut === 0 && bestEpoch === 0 && history.length > 1) {
    notes.push({
      code: "linear-codes",
      message:
        "Training did not improve on the principal components, so the codes are those. If the points lie on a curve, lower learningRate.",
    });
  }
  return notes;
}

/**
 * Trains an autoencoder with one hidden layer on each side, starting from the principal components.
 *
 * @throws CausalError `not-converged` if the loss diverges or all codes are alike.
 * @example
 * fitAutoencoder(itemVectors(log).vectors, { variant: "vae", latent: 3 }).codes;
 */
export function fitAutoencoder(data: PointData, options: AutoencoderOptions = {}): Autoencoder {
  checkOptions("fitAutoencoder", options, KEYS);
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
  const training = resolveTraining(options, scores);
  const trained = trainNetwork(scores, points.size, training, random);
  const { history, scale } = trained;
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
    losses: history.map(({ error, penalty }) => (error + penalty) * scale ** 2),
    penalties: history.map(({ penalty }) => penalty * scale ** 2),
    validationLosses:
      training.heldOut > 0 ? history.map(({ heldOutError }) => heldOutError * scale ** 2) : null,
    linearLoss: trained.linearLoss,
    bestEpoch: trained.bestEpoch,
    stoppedEarly: history.length < training.epochs,
    penaltyWeight: trained.penaltyWeight,
    encoder: { center: Array.from(center), ...exportEncoder(trained, scores, centered) },
    rows: points.count,
    droppedRows: points.droppedRows,
    notes: [...points.notes, ...noteTraining(trained, training)],
  };
}

function checkAutoencoder(model: Autoencoder): void {
  const form = { kind: "autoencoder", version: 1, madeBy: "fitAutoencoder" };
  const aSize = shapeOf("a whole number above 0", (value) => Number.isInteger(value) && Number(value) > 0);
  const center = objectWith({ center: arrayOf(aNumber) });
  checkSaved(model, { ...form, shape: objectWith({ hidden: aSize, latent: aSize, encoder: center }) });
  const size = model.encoder.center.length;
  const layer = (outputs: number, inputs: number) =>
    objectWith({ weights: arrayOf(arrayOf(aNumber, inputs), outputs), biases: arrayOf(aNumber, outputs) });
  const encoder = objectWith({ first: layer(model.hidden, size), second: layer(model.latent, model.hidden) });
  checkSaved(model, { ...form, shape: objectWith({ encoder, columns: optional(arrayOf(aText, size)) }) });
}

function applyLayer({ weights, biases }: AutoencoderLayer, input: Float64Array, count: number): Float64Array {
  const products = multiplyTransposed(
    input,
    Float64Array.from(weights.flat()),
    count,
    biases.length,
    weights[0].length,
  );
  return products.map((value, at) => value + biases[at % biases.length]);
}

/**
 * The codes of new rows, centered and scaled as the training rows were.
 *
 * @throws CausalError `invalid-model` for a damaged model.
 */
export function encodePoints(model: Autoencoder, points: PointData): number[][] {
  checkAutoencoder(model);
  const { center, first, second } = model.encoder;
  const { values, count, size } = readNewPoints(points, model.columns, center.length);
  const hidden = applyLayer(
    first,
    values.map((value, at) => value - center[at % size]),
    count,
  );
  return toArrays(
    applyLayer(
      second,
      hidden.map((value) => Math.max(0, value)),
      count,
    ),
    count,
    model.latent,
  );
}
