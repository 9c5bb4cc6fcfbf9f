// The bootstrap: seeded draws, the loop over replicates, the rule for those that fail, and parts for workers.

import { CausalError, type ErrorCode } from "../core/error.ts";
import { type Note, noteIf } from "../core/note.ts";
import { formatCount } from "../core/number-format.ts";
import { type ProgressOptions, reportProgress } from "../core/progress.ts";
import { createRandom, type Seed } from "../core/random.ts";
import { aCount, checkValue, isRecord } from "../core/schema.ts";
import { counted } from "../core/wording.ts";
import type { Units } from "./units.ts";

/** How often each of `count` units is drawn, with replacement. Each replicate has its own random stream. */
export function drawUnits(count: number, seed: Seed, replicate: number): Int32Array {
  const { uniform } = createRandom(seed, "resample", replicate);
  const draws = new Int32Array(count);
  for (let draw = 0; draw < count; draw++) draws[Math.floor(uniform() * count)]++;
  return draws;
}

/** One bootstrap resample as a weight per row: the times that the row's unit was drawn. */
export function resampleWeights(
  { count, unitOfRow }: Units,
  seed: Seed,
  replicate: number,
  weights: Float64Array = new Float64Array(unitOfRow.length),
): Float64Array {
  const draws = drawUnits(count, seed, replicate);
  for (let row = 0; row < unitOfRow.length; row++) weights[row] = draws[unitOfRow[row]];
  return weights;
}

/** The same resample as row numbers with repeats, sorted by unit, for methods that take no weights. */
export function resampleRows({ count, unitOfRow }: Units, seed: Seed, replicate: number): Int32Array {
  const draws = drawUnits(count, seed, replicate);
  const next = new Int32Array(count + 1);
  for (const unit of unitOfRow) next[unit + 1] += draws[unit];
  for (let unit = 0; unit < count; unit++) next[unit + 1] += next[unit];
  const rows = new Int32Array(next[count]);
  for (let row = 0; row < unitOfRow.length; row++) {
    const unit = unitOfRow[row];
    for (let copy = 0; copy < draws[unit]; copy++) rows[next[unit]++] = row;
  }
  return rows;
}

/** The first replicate, and the one after the last. */
export type ReplicateRange = readonly [first: number, end: number];

export interface ReplicateFailure {
  readonly replicate: number;
  readonly code: ErrorCode;
  readonly message: string;
}

/** What a resample can cause by itself, as when it draws no student with a rare level. */
const RESAMPLING_FAULTS: readonly ErrorCode[] = [
  "constant-column",
  "dependent-columns",
  "too-few-rows",
  "poor-overlap",
  "not-identified",
  "not-converged",
];

function isResamplingFault(error: unknown): error is CausalError {
  return (
    isRecord(error) && error.name === "CausalError" && RESAMPLING_FAULTS.includes(error.code as ErrorCode)
  );
}

/**
 * Runs all the replicates, or a range of them. A replicate fails, and its draw is null, if `estimate` returns null
 * or refuses for a reason that a resample can cause; `failures` lists those refusals. Any other error goes through.
 *
 * @example
 * const run = runReplicates(200, (replicate) => fit(resampleWeights(units, seed, replicate)), options);
 * const { draws, notes } = keepSuccesses(run.draws, "Merge rare levels.");
 */
export function runReplicates<Draw>(
  replicates: number | ReplicateRange,
  estimate: (replicate: number) => Draw | null,
  progress: ProgressOptions = {},
  stage = "bootstrap",
): { draws: (Draw | null)[]; failures: ReplicateFailure[] } {
  const [first, end] = typeof replicates === "number" ? [0, replicates] : replicates;
  const draws: (Draw | null)[] = [];
  const failures: ReplicateFailure[] = [];
  for (let replicate = first; replicate < end; replicate++) {
    reportProgress(progress, stage, replicate - first, end - first);
    try {
      draws.push(estimate(replicate));
    } catch (error) {
      if (!isResamplingFault(error)) throw error;
      draws.push(null);
      failures.push({ replicate, code: error.code, message: error.message });
    }
  }
  reportProgress(progress, stage, end - first, end - first);
  return { draws, failures };
}

/** Replicates do not fail at random, so past a fifth of them the rest describe another population. */
export function hasTooManyFailures(failed: number, replicates: number): boolean {
  return 5 * failed > replicates;
}

/**
 * Refuses a bootstrap in which too many replicates failed, and otherwise notes any that did.
 * @param cause - A sentence on why they failed, if that is known.
 */
export function checkFailures(
  failed: number,
  replicates: number,
  remedy: string,
  code: ErrorCode = "too-few-rows",
  cause = "",
): Note[] {
  const problem = `${formatCount(failed)} of ${counted(replicates, "resample")} failed`;
  if (hasTooManyFailures(failed, replicates))
    throw new CausalError(code, `${problem}, so the rest would mislead. ${remedy} ${cause}`.trim());
  const message = `${problem}, and ${failed === 1 ? "was" : "were"} left out. ${cause}`.trim();
  return noteIf(failed > 0, "replicates-failed", message);
}

/** The draws of a whole run that did not fail, once `checkFailures` accepts their number. */
export function keepSuccesses<Draw>(
  all: readonly (Draw | null)[],
  remedy: string,
  code?: ErrorCode,
): { draws: Draw[]; failed: number; notes: Note[] } {
  const draws = all.filter((draw): draw is Draw => draw !== null && draw !== undefined);
  const failed = all.length - draws.length;
  return { draws, failed, notes: checkFailures(failed, all.length, remedy, code) };
}

// A bootstrap can be split into parts, which run apart and are then joined.

export interface BootstrapPartOptions {
  /** The replicates of the whole bootstrap. */
  readonly bootstrap: number;
  /** Which part to run, from 0 to `parts - 1`. */
  readonly part: number;
  /** How many parts the bootstrap is split into. */
  readonly parts: number;
}

/** Checks the options `part` (from 0) and `parts`, and gives that part's replicates. It may have none. */
export function rangeOfPart(
  options: { readonly part?: number; readonly parts?: number },
  replicates: number,
): ReplicateRange {
  const parts = checkValue("parts", options.parts, aCount(1));
  const part = checkValue("part", options.part, aCount(0, parts - 1));
  return [Math.floor((part * replicates) / parts), Math.floor(((part + 1) * replicates) / parts)];
}

/** The ranges in order, with neighbors joined. None may overlap. */
export function joinRanges(ranges: readonly ReplicateRange[]): ReplicateRange[] {
  const joined: [number, number][] = [];
  for (const [first, end] of ranges.filter(([first, end]) => first < end).sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last !== undefined && first < last[1])
      throw new CausalError("invalid-option", `Two parts both hold replicate ${first}. Pass each part once.`);
    if (last?.[1] === first) last[1] = end;
    else joined.push([first, end]);
  }
  return joined;
}

/** The draws of parts that came in any order, and that must make up one run of `replicates`. */
export function joinParts<Draw>(
  parts: readonly { readonly first: number; readonly draws: readonly Draw[] }[],
  replicates: number,
): Draw[] {
  const [[first, end] = [0, 0]] = joinRanges(parts.map(({ first, draws }) => [first, first + draws.length]));
  const draws = parts.toSorted((a, b) => a.first - b.first).flatMap((part) => part.draws);
  const covered = first === 0 ? end : 0;
  if (covered === replicates && draws.length === replicates) return draws;
  const gap = covered < replicates ? `, and replicate ${covered} is missing` : "";
  throw new CausalError(
    "invalid-option",
    `The parts hold ${counted(draws.length, "replicate")}, but the run has ${replicates}${gap}. Pass each of its parts once.`,
  );
}

/** With fewer, a bootstrap's percentile intervals are too narrow. */
const FEWEST_RESAMPLED_CLUSTERS = 30;

export function checkResampledClusters(count: number): void {
  if (count >= FEWEST_RESAMPLED_CLUSTERS) return;
  throw new CausalError(
    "too-few-rows",
    `The bootstrap needs ${FEWEST_RESAMPLED_CLUSTERS} clusters, but there are ${count}. Remove it: the default interval is corrected for few clusters.`,
  );
}
