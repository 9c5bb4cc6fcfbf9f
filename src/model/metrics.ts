// Unchecked kernels: both arrays have one length and no missing value. `scorePredictions` is the checked form.

import { CausalError } from "../core/error.ts";
import { checkValue, satisfying } from "../core/schema.ts";

/** The chance that a random 1 is ranked above a random 0, ties counting half. Null unless both occur. */
export function areaUnderCurve(observed: ArrayLike<number>, predicted: ArrayLike<number>): number | null {
  const scores = new Float64Array(observed.length);
  let ones = 0;
  let firstZero = scores.length;
  for (let i = 0; i < scores.length; i++) scores[observed[i] ? ones++ : --firstZero] = predicted[i];
  const positives = scores.subarray(0, ones).sort();
  const negatives = scores.subarray(ones).sort();
  if (positives.length === 0 || negatives.length === 0) return null;
  let wins = 0;
  let below = 0;
  let notAbove = 0;
  for (const score of positives) {
    while (below < negatives.length && negatives[below] < score) below++;
    while (notAbove < negatives.length && negatives[notAbove] <= score) notAbove++;
    wins += (below + notAbove) / 2;
  }
  return wins / (positives.length * negatives.length);
}

function meanSquaredError(observed: ArrayLike<number>, predicted: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < observed.length; i++) sum += (observed[i] - predicted[i]) ** 2;
  return sum / observed.length;
}

export function rootMeanSquaredError(observed: ArrayLike<number>, predicted: ArrayLike<number>): number {
  return Math.sqrt(meanSquaredError(observed, predicted));
}

export function meanAbsoluteError(observed: ArrayLike<number>, predicted: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < observed.length; i++) sum += Math.abs(observed[i] - predicted[i]);
  return sum / observed.length;
}

/** 1 - squared error / variance; negative when the mean predicts better. Null if `observed` never varies. */
export function rSquared(observed: ArrayLike<number>, predicted: ArrayLike<number>): number | null {
  // Measured from the first value, so that a constant such as 0.1 has a variance of exactly zero.
  let offset = 0;
  for (let i = 0; i < observed.length; i++) offset += (observed[i] - observed[0]) / observed.length;
  let variance = 0;
  for (let i = 0; i < observed.length; i++) variance += (observed[i] - observed[0] - offset) ** 2;
  return variance > 0 ? 1 - meanSquaredError(observed, predicted) / (variance / observed.length) : null;
}

/** The mean of -ln P(what was observed), with probabilities held to at least 1e-15. */
function logLoss(observed: ArrayLike<number>, predicted: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < observed.length; i++) {
    sum -= Math.log(Math.max(observed[i] ? predicted[i] : 1 - predicted[i], 1e-15));
  }
  return sum / observed.length;
}

/** The rows whose predicted probability lies in [from, to); the last bin includes 1. */
export interface CalibrationBin {
  readonly from: number;
  readonly to: number;
  readonly rows: number;
  /** The mean prediction. */
  readonly predicted: number;
  /** The share of ones. */
  readonly observed: number;
}

/** Predicted against observed in bins of equal width. Empty bins are left out. */
export function calibration(
  observed: ArrayLike<number>,
  predicted: ArrayLike<number>,
  bins = 10,
): CalibrationBin[] {
  const totals = Array.from({ length: bins }, (_, bin) => ({ bin, rows: 0, ones: 0, sum: 0 }));
  for (let i = 0; i < observed.length; i++) {
    const total = totals[Math.min(Math.floor(predicted[i] * bins), bins - 1)];
    total.rows++;
    total.ones += observed[i];
    total.sum += predicted[i];
  }
  return totals
    .filter(({ rows }) => rows > 0)
    .map(({ bin, rows, ones, sum }) => ({
      from: bin / bins,
      to: (bin + 1) / bins,
      rows,
      predicted: sum / rows,
      observed: ones / rows,
    }));
}

/** How well probabilities predict a yes-or-no outcome. */
export interface BinaryScores {
  readonly rows: number;
  /** Area under the ROC curve, pooled over the rows; null if only one outcome occurs. */
  readonly auc: number | null;
  readonly rmse: number;
  /** The mean negative log-likelihood, in nats. */
  readonly logLoss: number;
  readonly calibration: readonly CalibrationBin[];
}

export function binaryScores(
  observed: ArrayLike<number>,
  predicted: ArrayLike<number>,
  bins = 10,
): BinaryScores {
  return {
    rows: observed.length,
    auc: areaUnderCurve(observed, predicted),
    rmse: rootMeanSquaredError(observed, predicted),
    logLoss: logLoss(observed, predicted),
    calibration: calibration(observed, predicted, bins),
  };
}

// Agreement between two partitions of the same things.

export interface PartitionAgreement {
  /** The adjusted Rand index: 1 for the same partition, and 0 on average by chance. */
  readonly ari: number;
  /** Mutual information over the arithmetic mean of the two entropies. */
  readonly nmi: number;
  /** 1 if each found cluster holds a single true group. */
  readonly homogeneity: number;
  /** 1 if each true group lies in a single found cluster. */
  readonly completeness: number;
}

export type PartitionLabels = ArrayLike<number | string | boolean>;

/** Numbers the labels from 0 in order of appearance. They are compared as text. */
export function encodePartition(name: string, labels: PartitionLabels): Int32Array {
  const isFilled = () => (Array.isArray(labels) || ArrayBuffer.isView(labels)) && labels.length > 0;
  checkValue(name, labels, satisfying("an array of one or more labels", isFilled));
  const codes = new Map<string, number>();
  return Int32Array.from(labels, (label, row) => {
    if (label === undefined || label === "" || typeof label === "object" || Number.isNaN(label)) {
      throw new CausalError("missing-value", `${name} has no label in row ${row + 1}. Leave that row out.`);
    }
    const code = codes.get(String(label)) ?? codes.size;
    codes.set(String(label), code);
    return code;
  });
}

/** The entropy of a partition, and the number of pairs that it puts together. */
function tally(codes: ArrayLike<number>): { entropy: number; pairs: number } {
  const counts = new Map<number, number>();
  for (let i = 0; i < codes.length; i++) counts.set(codes[i], (counts.get(codes[i]) ?? 0) + 1);
  let entropy = 0;
  let pairs = 0;
  for (const count of counts.values()) {
    entropy -= (count / codes.length) * Math.log(count / codes.length);
    pairs += (count * (count - 1)) / 2;
  }
  return { entropy, pairs };
}

/** `comparePartitions` for codes from `encodePartition`. */
export function agreementOfCodes(truth: Int32Array, found: Int32Array): PartitionAgreement {
  const count = truth.length;
  const [first, second] = [tally(truth), tally(found)];
  const joint = tally(Float64Array.from(truth, (code, i) => code * count + found[i]));
  if (first.pairs === joint.pairs && second.pairs === joint.pairs) {
    return { ari: 1, nmi: 1, homogeneity: 1, completeness: 1 };
  }
  const expected = (first.pairs * second.pairs) / ((count * (count - 1)) / 2);
  const information = Math.max(0, first.entropy + second.entropy - joint.entropy);
  const shareOf = (entropy: number) => (entropy > 0 ? Math.min(1, information / entropy) : 1);
  return {
    ari: (joint.pairs - expected) / ((first.pairs + second.pairs) / 2 - expected),
    nmi: shareOf((first.entropy + second.entropy) / 2),
    homogeneity: shareOf(first.entropy),
    completeness: shareOf(second.entropy),
  };
}

/**
 * How far two labelings of the same rows agree, whatever their labels are called.
 *
 * @example
 * ```ts
 * comparePartitions(["a", "a", "b"], [1, 1, 0]).ari; // 1
 * ```
 * @see Hubert and Arabie (1985), "Comparing partitions", Journal of Classification 2, 193–218.
 */
export function comparePartitions(truth: PartitionLabels, found: PartitionLabels): PartitionAgreement {
  const [first, second] = [encodePartition("truth", truth), encodePartition("found", found)];
  if (first.length === second.length) return agreementOfCodes(first, second);
  const message = `truth has ${first.length} labels and found has ${second.length}. Give both one label per row.`;
  throw new CausalError("malformed-data", message);
}
