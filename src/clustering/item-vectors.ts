import { CausalError } from "../core/error.ts";
import { checkChoice, checkOptions } from "../core/options.ts";
import { counted, quoteAll } from "../core/wording.ts";
import { toArrays } from "../numeric/matrix.ts";
import type { Data } from "../table/types.ts";
import { type Attempts, ITEM_VECTOR_KEYS, readAttempts } from "./item-attempts.ts";
import type { ItemVectorOptions, ItemVectors } from "./item-types.ts";
import { type Cloud, rowsOf, takePoints } from "./points.ts";

export interface ItemScores extends Attempts {
  /** Items × students: 1 - 1/d, and NaN for a skip. */
  readonly scores: Cloud;
  readonly skippedItems: readonly string[];
}

const FEWEST_STUDENTS = 3;

/** The count, mean and standard deviation of the values that are not NaN. */
export function describeTried(values: Float64Array): { tried: number; mean: number; spread: number } {
  let [tried, total, squares] = [0, 0, 0];
  for (let i = 0; i < values.length; i++) {
    if (Number.isNaN(values[i])) continue;
    tried++;
    total += values[i];
  }
  const mean = total / tried;
  for (let i = 0; i < values.length; i++) if (!Number.isNaN(values[i])) squares += (values[i] - mean) ** 2;
  return { tried, mean, spread: Math.sqrt(squares / tried) };
}

/** Gives each item mean 0 and, unless nothing is left of it, standard deviation 1. */
export function standardizeItems(cloud: Cloud): Cloud {
  for (const row of rowsOf(cloud)) {
    const { mean, spread } = describeTried(row);
    const scale = spread > 1e-9 ? 1 / spread : 0;
    for (let i = 0; i < row.length; i++) row[i] = (row[i] - mean) * scale;
  }
  return cloud;
}

export function zeroSkips(cloud: Cloud): Cloud {
  for (let at = 0; at < cloud.values.length; at++) cloud.values[at] ||= 0;
  return cloud;
}

export const copyCloud = (cloud: Cloud): Cloud => ({ ...cloud, values: cloud.values.slice() });

/** Each student's mean over the items tried, and how many those are. */
export function averageStudents({ values, size }: Cloud): { means: Float64Array; tried: Float64Array } {
  const [totals, tried] = [new Float64Array(size), new Float64Array(size)];
  for (let row = 0; row < values.length; row += size) {
    for (let i = 0; i < size; i++) {
      if (Number.isNaN(values[row + i])) continue;
      totals[i] += values[row + i];
      tried[i]++;
    }
  }
  return { means: totals.map((total, i) => total / tried[i]), tried };
}

export function toVectors(scores: Cloud, input: "residual" | "raw"): Cloud {
  if (input === "raw") return zeroSkips(copyCloud(scores));
  const vectors = standardizeItems(copyCloud(scores));
  const { means } = averageStudents(vectors);
  for (const row of rowsOf(vectors)) for (let i = 0; i < row.length; i++) row[i] -= means[i];
  return zeroSkips(standardizeItems(vectors));
}

/** Reads the scores, and sets aside items that tell nothing about who is good at them. */
export function readItemScores(data: Data, options: ItemVectorOptions, keepsAll = false): ItemScores {
  const { items, students, needed, notes } = readAttempts(data, options);
  const all = {
    values: needed.map((d) => (d > 0 ? 1 - 1 / d : Number.NaN)),
    count: items.length,
    size: students.length,
  };
  const isUsable = rowsOf(all)
    .map(describeTried)
    .map(({ tried, spread }) => keepsAll || (tried >= FEWEST_STUDENTS && spread > 1e-9));
  const kept = [...items.keys()].filter((row) => isUsable[row]);
  const skippedItems = items.filter((_, row) => !isUsable[row]);
  const rule = `at least ${FEWEST_STUDENTS} students must have tried an item, and not all with the same result`;
  if (kept.length < 2) {
    throw new CausalError(
      "too-few-rows",
      `Two usable items are needed, but there are ${kept.length} of ${items.length}: ${rule}.`,
    );
  }
  if (skippedItems.length > 0) {
    notes.push({
      code: "items-skipped",
      message: `Left out ${counted(skippedItems.length, "item")} (${quoteAll(skippedItems)}): ${rule}.`,
    });
  }
  const keptNeeded = takePoints({ ...all, values: needed }, kept).values;
  return {
    items: kept.map((row) => items[row]),
    students,
    needed: keptNeeded,
    scores: takePoints(all, kept),
    skippedItems,
    notes,
  };
}

export const resolveInput = ({ input }: ItemVectorOptions) =>
  checkChoice("input", input ?? "residual", ["residual", "raw"]);

/**
 * Each item as a vector over the students, from 1 - 1/d, where d is the attempts needed.
 * An item never solved counts as one more attempt than were made.
 *
 * @example
 * itemVectors(log, { input: "raw" }).vectors; // as published by Zhao and Rivers
 */
export function itemVectors(data: Data, options: ItemVectorOptions = {}): ItemVectors {
  checkOptions("itemVectors", options, ITEM_VECTOR_KEYS);
  const input = resolveInput(options);
  const { items, students, scores, notes } = readItemScores(data, options, input === "raw");
  const { values, count, size } = toVectors(scores, input);
  return { kind: "itemVectors", items, students, vectors: toArrays(values, count, size), notes };
}
