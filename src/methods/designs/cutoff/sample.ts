// The rows on each side of a cutoff.

import { CausalError } from "../../../core/error.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { counted, quote } from "../../../core/wording.ts";
import { readNumbers, rowCount } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import { readClusters } from "../../../model/covariance.ts";
import { checkVaries, isZeroOne } from "../../../model/frame.ts";
import type { Units } from "../../../model/units.ts";
import { gather, rowsWhere } from "../../../numeric/grouping.ts";
import type { Columns } from "../../../numeric/least-squares.ts";
import { gatherCodes, sortedOrder } from "../../../numeric/order.ts";
import { countBelow, mean, standardDeviation, variance } from "../../../numeric/summary.ts";
import { designFrame, readTreatment } from "../columns.ts";
import { labelColumns, labelOf, type OutcomeScale } from "../conclusion.ts";
import { meansWithin } from "../factor.ts";
import { countInside, type Side } from "./local.ts";
import type { DiscontinuityOptions } from "./types.ts";

interface Rows {
  readonly scores: Float64Array;
  readonly outcome: Float64Array;
  readonly taken?: Float64Array;
  readonly covariates: Columns;
  readonly clusters?: Units;
}

export interface CutoffSample {
  readonly sides: readonly Side[];
  /** If rows were dropped: all that have a score, with an outcome of 1 for those dropped. */
  readonly scored: readonly Side[] | undefined;
  readonly terms: readonly string[];
  readonly labels: readonly string[];
  readonly scale: OutcomeScale;
  /** Whether `treatment` is 0 and 1. */
  readonly isSwitch: boolean;
  /** Whether each row of `sides` is a cluster. */
  readonly isByCluster: boolean;
  readonly notes: readonly Note[];
}

/** A line and its correction for curvature need three. */
const FEWEST_SCORES = 3;
/** The rows at the cutoff, and on each side of them, that it takes to tell which side they were put on. */
const FEWEST_AT_CUTOFF = 10;

function distinctOf(sorted: Float64Array): Float64Array {
  const distinct = new Float64Array(sorted.length);
  let count = 0;
  for (let i = 0; i < sorted.length; i++)
    if (i === 0 || sorted[i] !== sorted[i - 1]) distinct[count++] = sorted[i];
  return distinct.subarray(0, count);
}

function splitRows(
  { scores, outcome, taken, covariates, clusters }: Rows,
  { cutoff, treated }: DiscontinuityOptions,
): Side[] {
  const order = sortedOrder(scores);
  const sorted = gather(scores, order);
  let split = countBelow(sorted, cutoff);
  if (treated === "above" || treated === "atOrBelow") while (sorted[split] === cutoff) split++;
  return [order.slice(0, split).reverse(), order.subarray(split)].map((rows, index) => {
    const distances = gather(scores, rows);
    for (let i = 0; i < distances.length; i++) distances[i] = Math.abs(distances[i] - cutoff);
    return {
      sign: 2 * index - 1,
      distances,
      distinct: distinctOf(distances),
      outcome: gather(outcome, rows),
      taken: taken && gather(taken, rows),
      covariates: covariates.map((values) => gather(values, rows)),
      clusters: clusters && gatherCodes(clusters.unitOfRow, rows),
    };
  });
}

function checkSides(sides: readonly Side[], { running, cutoff }: DiscontinuityOptions): void {
  const side =
    sides.find(({ distinct }) => distinct.length === 0) ??
    sides.find(({ distinct }) => distinct.length < FEWEST_SCORES);
  if (!side) return;
  const where = `${side.sign < 0 ? "below" : "above"} the cutoff of ${cutoff}`;
  throw new CausalError(
    "too-few-rows",
    side.distinct.length === 0
      ? `Column ${quote(running)} has no rows ${where}. Give the cutoff in that column's own units, and include the rows on both sides.`
      : `Column ${quote(running)} has ${counted(side.distinct.length, "distinct value")} ${where}, and it takes ${FEWEST_SCORES} to tell a jump from a trend. Use a finer score.`,
  );
}

/** Rows exactly at the cutoff count as above it, unless `treated` says otherwise. The treatment can show that to be wrong. */
function checkRowsAtCutoff(
  [below, above]: readonly Side[],
  { cutoff, treatment }: DiscontinuityOptions,
): void {
  if (!below.taken || !above.taken || above.distinct[0] !== 0) return;
  const count = countBelow(above.distances, above.distinct[1]);
  // As many rows on each hand, and all that tie with the last of those.
  const through = ({ distances }: Side, rows: number) =>
    countInside(distances, distances[Math.min(rows, distances.length) - 1], "uniform");
  const [under, at, over] = [
    below.taken.subarray(0, through(below, count)),
    above.taken.subarray(0, count),
    above.taken.subarray(count, through(above, 2 * count)),
  ];
  if (Math.min(under.length, count, over.length) < FEWEST_AT_CUTOFF) return;
  const [fromUnder, fromOver] = [under, over].map((others) => Math.abs(mean(at) - mean(others)));
  if (fromOver - fromUnder <= 3 * Math.sqrt(variance(at) / count + variance(over) / over.length)) return;
  throw new CausalError(
    "ambiguous-data",
    `By ${quote(treatment)}, the rows at exactly ${cutoff} belong with those below the cutoff. Say so with treated: ${mean(under) > mean(over) ? '"atOrBelow"' : '"above"'}.`,
  );
}

/** If the score is each cluster's own, a row's neighbors share its luck and would hide it. Then the clusters are the rows. */
function averageClusters({ scores, outcome, taken, covariates, clusters }: Rows): Rows | undefined {
  if (!clusters) return undefined;
  const own = new Float64Array(clusters.count);
  for (let row = 0; row < scores.length; row++) own[clusters.unitOfRow[row]] = scores[row];
  if (scores.some((score, row) => score !== own[clusters.unitOfRow[row]])) return undefined;
  const average = (values: Float64Array) => meansWithin(clusters, values);
  return {
    scores: own,
    outcome: average(outcome),
    taken: taken && average(taken),
    covariates: covariates.map(average),
  };
}

function markDropped(scores: Float64Array, kept: Int32Array): Rows | undefined {
  const scored = rowsWhere(scores.length, (row) => !Number.isNaN(scores[row]));
  if (scored.length === kept.length) return undefined;
  const dropped = new Float64Array(scores.length).fill(1);
  for (const row of kept) dropped[row] = 0;
  return { scores: gather(scores, scored), outcome: gather(dropped, scored), covariates: [] };
}

export function readCutoff(data: Data, options: DiscontinuityOptions): CutoffSample {
  const { outcome, running, treatment, covariates, cluster, missing = "error" } = options;
  const frame = designFrame(data, {
    values: [outcome, running, treatment],
    ids: [cluster],
    covariates,
    missing,
  });
  const { table } = frame;
  const matrix = frame.matrixOf();
  const rows: Rows = {
    scores: readNumbers(table, running),
    outcome: readNumbers(table, outcome),
    taken: treatment === undefined ? undefined : readTreatment(table, treatment),
    covariates: matrix.columns,
    clusters: cluster === undefined ? undefined : readClusters(table, cluster),
  };
  const averaged = averageClusters(rows);
  const sides = splitRows(averaged ?? rows, options);
  checkSides(sides, options);
  checkVaries(rows.outcome, outcome);
  if (options.treated === undefined) checkRowsAtCutoff(sides, options);
  const scored =
    averaged || table.rows === rowCount(data)
      ? undefined
      : markDropped(readNumbers(data, running), frame.kept);
  return {
    sides,
    scored: scored && splitRows(scored, options),
    terms: matrix.names,
    labels: labelColumns(options, matrix),
    scale: {
      label: labelOf(options, outcome),
      passFail: isZeroOne(rows.outcome),
      sd: standardDeviation(rows.outcome),
    },
    isSwitch: rows.taken !== undefined && isZeroOne(rows.taken),
    isByCluster: averaged !== undefined,
    notes: [
      ...frame.notes,
      ...noteIf(
        averaged !== undefined,
        "rows-merged",
        `Each cluster of ${quote(cluster)} has one score, so each counts once, at its means.`,
      ),
    ],
  };
}
