// The numbers that an estimator works on, and subsets of their rows.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { reportProgress } from "../../core/progress.ts";
import { aCount, checkValue } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { checkNotCopied } from "../../data/table/copies.ts";
import { countLevels, recode } from "../../data/table/labels.ts";
import { readNumbers, rowCount } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { readClusters } from "../../model/covariance.ts";
import { type Folds, readFolds } from "../../model/folds.ts";
import { checkVaries, type ModelMatrix, modelFrame } from "../../model/frame.ts";
import type { StandardError } from "../../model/inference.ts";
import { indicatorOf } from "../../model/terms.ts";
import { readUnits, type Units } from "../../model/units.ts";
import { scatterOf } from "../../numeric/covariance.ts";
import { gather, rowNumbers } from "../../numeric/grouping.ts";
import { findDependencies } from "../../numeric/linalg/cholesky.ts";
import { MOST_FOLDS, type Plan } from "./plan.ts";
import { createArms, hasArms, readTreatment, TO, type Treatment, treatmentColumns } from "./treatment.ts";
import type { EffectDetails } from "./types.ts";

const DEFAULT_FOLDS = 5;

export interface EffectSample {
  readonly rows: number;
  readonly outcome: Float64Array;
  readonly treatment: Treatment;
  readonly covariates: ModelMatrix;
  /** The instruments, or the mediators of a front door. */
  readonly auxiliaries: ModelMatrix;
  /** In a subset of the rows, `ids` gives each cluster's number in the whole sample. */
  readonly clusters?: Units & { readonly ids?: readonly number[] };
  /** Present when cross-fitting. */
  readonly folds?: Folds;
}

/** An estimate, with the rest put off because resamples do not need it. */
export interface Estimation {
  readonly estimate: number;
  readonly finish: () => {
    /** With clusters, `influences` has each one's share of the error. */
    error: StandardError & { readonly influences?: Float64Array };
    /** The clusters that are left, where rows were trimmed. */
    clusters?: EffectSample["clusters"];
    details?: EffectDetails;
    notes?: readonly Note[];
  };
}

export interface Prepared {
  readonly sample: EffectSample;
  /** The columns in use, in the rows of the sample. */
  readonly table: Table;
  readonly notes: readonly Note[];
}

/** The columns that the estimate depends on. */
export function modelColumns({ treatment, outcome, adjustFor, instruments, mediators }: Plan): string[] {
  return [treatment, outcome, ...adjustFor, ...instruments, ...mediators];
}

export function columnsInUse(plan: Plan): string[] {
  return [...modelColumns(plan), ...[plan.cluster, plan.by].filter((name) => name !== undefined)];
}

/** Each row as a unit of its own, ranked by its values. */
export function rankRows(table: Table, plan: Plan): Units {
  return readUnits(table, modelColumns(plan));
}

/** The codes of some rows, renumbered from 0 without the unused ones after the first `keep`. */
function takeCodes(all: Int32Array, count: number, rows: Int32Array, keep = 0) {
  const codes = rows.map((row) => all[row]);
  const newCodes = countLevels(codes, count);
  const used = [...newCodes.keys()].filter((code) => code < keep || newCodes[code] > 0);
  for (const [position, code] of used.entries()) newCodes[code] = position;
  return { codes: recode(codes, newCodes, codes), used };
}

function chooseFolds(table: Table, plan: Plan, kept: Int32Array, allRows: number, clusters?: Units) {
  if (plan.method !== "doublyRobust" || plan.folds === 1) return undefined;
  const { seed, folds: given } = plan;
  // A list may also cover just the complete rows.
  const isOfKept = typeof given === "object" && given?.length === kept.length;
  const folds = readFolds(given ?? Math.min(DEFAULT_FOLDS, clusters?.count ?? kept.length), {
    units: () => clusters ?? rankRows(table, plan),
    noun: clusters ? "cluster" : "row",
    seed,
    rows: isOfKept ? rowNumbers(kept.length) : kept,
    inputRows: isOfKept ? kept.length : allRows,
    mayBeOne: true,
  });
  checkValue("The number of folds", folds.count, aCount(1, MOST_FOLDS + 1));
  return folds.count > 1 ? folds : undefined;
}

/** @param extra - More columns that must be complete, and that `table` then holds. */
export function prepareSample(data: Data, plan: Plan, extra: readonly string[] = []): Prepared {
  const auxiliaryNames = [...plan.instruments, ...plan.mediators];
  const { table, kept, notes, matrixOf } = modelFrame(data, [...plan.adjustFor, ...auxiliaryNames], {
    others: [...columnsInUse(plan), ...extra],
    missing: plan.missing,
  });
  if (plan.cluster === undefined) checkNotCopied(data, table.columns, { takesCluster: true });
  reportProgress(plan, "estimate", 0, 1);
  const treatment = readTreatment(table, plan);
  const outcome = readNumbers(table, plan.outcome);
  checkVaries(outcome, plan.outcome);
  const covariates = matrixOf(plan.adjustFor);
  const auxiliaries = matrixOf(auxiliaryNames);
  const clusters = plan.cluster === undefined ? undefined : readClusters(table, plan.cluster);
  const folds = chooseFolds(table, plan, kept, rowCount(data), clusters);
  const sample = { rows: table.rows, outcome, treatment, covariates, auxiliaries, clusters, folds };
  return { sample, table, notes: [...plan.notes, ...notes] };
}

/** The covariates, the treatment's columns and any others, with the position of the column that has the contrast. */
export function designOf({ covariates, treatment }: EffectSample, name: string, others?: ModelMatrix) {
  const own = treatmentColumns(treatment);
  return {
    columns: [...covariates.columns, ...own, ...(others?.columns ?? [])],
    sources: [...covariates.sources, ...own.map(() => name), ...(others?.sources ?? [])],
    contrast: covariates.columns.length,
  };
}

/** 1 in the rows over which the effect is averaged. */
export function targetIndicator({ treatment, rows }: EffectSample, { target }: Plan): Float64Array {
  const isForTreated = hasArms(treatment) && target === "treated";
  return isForTreated ? indicatorOf(treatment.codes, TO) : new Float64Array(rows).fill(1);
}

export function takeColumns(block: ModelMatrix, rows: Int32Array): ModelMatrix {
  return { ...block, columns: block.columns.map((column) => gather(column, rows)) };
}

/** A level that a subset lacks leaves a column that says nothing there. */
function dropDependent({ names, sources, columns }: ModelMatrix): ModelMatrix {
  const dependencies = columns.length > 0 ? findDependencies(scatterOf(columns).scatter, columns.length) : [];
  const isKept = (_: unknown, j: number) => dependencies.every(({ column }) => column !== j);
  return { names: names.filter(isKept), sources: sources.filter(isKept), columns: columns.filter(isKept) };
}

export function takeTreatment(treatment: Treatment, rows: Int32Array): Treatment {
  if (!hasArms(treatment)) return { ...treatment, values: gather(treatment.values, rows) };
  const { codes, used } = takeCodes(treatment.codes, treatment.levels.length, rows, TO + 1);
  const levels = used.map((code) => treatment.levels[code]);
  return createArms(codes, levels);
}

/** The given rows, which may repeat. */
export function takeSample(sample: EffectSample, rows: Int32Array): EffectSample {
  const { clusters, folds } = sample;
  const ids = clusters && takeCodes(clusters.unitOfRow, clusters.count, rows);
  return {
    rows: rows.length,
    outcome: gather(sample.outcome, rows),
    treatment: takeTreatment(sample.treatment, rows),
    covariates: dropDependent(takeColumns(sample.covariates, rows)),
    auxiliaries: takeColumns(sample.auxiliaries, rows),
    clusters: ids && {
      count: ids.used.length,
      unitOfRow: ids.codes,
      ids: ids.used.map((code) => clusters.ids?.[code] ?? code),
    },
    folds: folds && { count: folds.count, unitOfRow: rows.map((row) => folds.unitOfRow[row]) },
  };
}

/** Refuses a compared group with fewer rows than `fewest`. */
export function checkArmSizes({ treatment }: EffectSample, name: string, fewest: number): void {
  if (!hasArms(treatment)) return;
  const counts = treatment.members.map((rows) => rows.length);
  const arm = counts[0] < counts[1] ? 0 : 1;
  if (counts[arm] >= fewest) return;
  throw new CausalError(
    "too-few-rows",
    `${quote(name)} is ${quote(treatment.levels[arm])} in ${counted(counts[arm], "row")}, and a comparison needs at least ${fewest}. Add rows, or merge levels.`,
  );
}
