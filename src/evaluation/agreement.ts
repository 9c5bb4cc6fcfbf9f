// Agreement between two partitions of the same things.
import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";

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
  if (!(Array.isArray(labels) || ArrayBuffer.isView(labels)) || !(labels.length > 0)) {
    throw new CausalError(
      "invalid-option",
      `${name} must be an array of one or more labels, got ${quote(labels)}.`,
    );
  }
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
 * comparePartitions(["a", "a", "b"], [1, 1, 0]).ari; // 1
 * @see Hubert and Arabie (1985), "Comparing partitions", Journal of Classification 2, 193–218.
 */
export function comparePartitions(truth: PartitionLabels, found: PartitionLabels): PartitionAgreement {
  const [first, second] = [encodePartition("truth", truth), encodePartition("found", found)];
  if (first.length === second.length) return agreementOfCodes(first, second);
  const message = `truth has ${first.length} labels and found has ${second.length}. Give both one label per row.`;
  throw new CausalError("malformed-data", message);
}
