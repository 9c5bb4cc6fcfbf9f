// A trial's columns: all who were assigned, and those of them who can be analyzed.

import { CausalError } from "../../../core/error.ts";
import { compareText } from "../../../core/names.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { counted, quote, quoteAll } from "../../../core/wording.ts";
import { labelColumn, makeTable, mapColumns } from "../../../data/table/build.ts";
import { countLevels, recode } from "../../../data/table/labels.ts";
import { checkMeanRows } from "../../../data/table/mean-rows.ts";
import { checkHasRows, keepComplete } from "../../../data/table/missing.ts";
import { readColumn, readNumbers, rowCount } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import {
  checkVaries,
  codeColumns,
  completeRows,
  learnCodings,
  type ModelMatrix,
} from "../../../model/frame.ts";
import { gather } from "../../../numeric/grouping.ts";
import { fillWithMean, hasMissing } from "../../../numeric/missing.ts";
import { gatherCodes } from "../../../numeric/order.ts";
import { countWords } from "../../../view/privacy.ts";
import { findLevel, MOST_NUMBERED_LEVELS, readLevels } from "../../effects/treatment.ts";
import { checkRoles, readTreatment, UNTREATED } from "../columns.ts";
import { checkConstantWithin, type Factor, factorAt, levelOfUnits, readFactor } from "../factor.ts";
import { checkClustersInBlocks, type Layout } from "./layout.ts";
import type { AnalyzeTrialOptions } from "./types.ts";

export interface TrialRows extends Layout {
  readonly outcome: Float64Array;
  /** With `assigned`: what was taken up. */
  readonly taken: Float64Array | undefined;
  readonly covariates: ModelMatrix;
}

export interface TrialSample {
  /** A missing cell is NaN. */
  readonly assigned: TrialRows;
  readonly analyzed: TrialRows;
  /** 1 for each assigned row that is not analyzed. */
  readonly lost: Float64Array;
  readonly notes: readonly Note[];
}

/** A column's levels with the control first, and a note if that was a guess. */
function readArms(data: Data, name: string, control: AnalyzeTrialOptions["control"]) {
  const { codes, levels } = readLevels(
    mapColumns([name], () => readColumn(data, name)),
    name,
  );
  if (levels.length < 2)
    throw new CausalError(
      "constant-column",
      `Column ${quote(name)} has ${counted(levels.length, "arm")}. Include the rows of the control and of the treated.`,
    );
  if (levels.length > MOST_NUMBERED_LEVELS) {
    throw new CausalError(
      "wrong-type",
      `Column ${quote(name)} has ${levels.length} values, and a trial has at most ${MOST_NUMBERED_LEVELS} arms. For an amount taken up, pass it as treatment and the arms as assigned.`,
    );
  }
  const labels = levels.map(String);
  const known = findLevel(name, levels, control) ?? labels.findIndex((label) => UNTREATED.test(label));
  const first = Math.max(0, known);
  const order = [first, ...[...labels.keys()].filter((code) => code !== first)];
  return {
    codes: recode(
      codes,
      Int32Array.from(labels.keys(), (code) => order.indexOf(code)),
      new Int32Array(codes.length),
    ),
    levels: order.map((code) => labels[code]),
    notes: noteIf(
      known < 0 && Number(levels[0]) !== 0,
      "contrast-chosen",
      `In ${quote(name)}, ${quote(labels[0])} is taken to be the control. If it is not, set control.`,
    ),
  };
}

function pickRows(trial: TrialRows, rows: Int32Array): TrialRows {
  if (rows.length === trial.outcome.length) return trial;
  const pick = (factor: Factor) => factorAt(factor.name, factor.unitOfRow, factor.levels, rows);
  const { arms, blocks, clusters, outcome, taken, covariates } = trial;
  return {
    // An arm that lost everyone keeps its place, to be refused by name.
    arms: { ...arms, unitOfRow: gatherCodes(arms.unitOfRow, rows) },
    blocks: blocks && pick(blocks),
    clusters: clusters && pick(clusters),
    outcome: gather(outcome, rows),
    taken: taken && gather(taken, rows),
    covariates: { ...covariates, columns: covariates.columns.map((values) => gather(values, rows)) },
  };
}

/** The students or clusters in each arm. */
export function countUnits({ arms, clusters }: Layout): Int32Array {
  return countLevels(clusters ? levelOfUnits(clusters, arms) : arms.unitOfRow, arms.count);
}

function checkArmSizes(trial: TrialRows): void {
  const counts = countUnits(trial);
  const arm = counts.findIndex((count) => count < 2);
  if (arm < 0) return;
  const noun = trial.clusters ? "cluster" : "student";
  throw new CausalError(
    "too-few-rows",
    `The arm ${quote(trial.arms.levels[arm])} of ${quote(trial.arms.name)} has ${counted(counts[arm], noun)} with complete data, so its effect cannot be told from one ${noun}'s own quirks. Each arm needs at least two.`,
  );
}

export function readTrial(data: Data, options: AnalyzeTrialOptions): TrialSample {
  const { outcome, treatment, assigned: offer, block, cluster, missing } = options;
  const covariates = (options.covariates ?? []).toSorted(compareText);
  const rows = rowCount(data);
  checkHasRows(rows);
  checkRoles(data, [outcome, treatment, offer, block, cluster, ...covariates]);
  checkMeanRows(data, [outcome, treatment, ...covariates]);
  const { notes, ...arms } = readArms(data, offer ?? treatment, options.control);
  if (offer !== undefined && arms.levels.length > 2) {
    throw new CausalError(
      "unsupported",
      `The effect of taking up an offer needs two arms, and ${quote(offer)} has ${arms.levels.length}. Keep the control's rows and one arm's, or pass the arms as treatment.`,
    );
  }
  const all: TrialRows = {
    arms: readFactor(data, offer ?? treatment, arms),
    blocks: block === undefined ? undefined : readFactor(data, block),
    clusters: cluster === undefined ? undefined : readFactor(data, cluster),
    outcome: readNumbers(data, outcome),
    taken: offer === undefined ? undefined : readTreatment(data, treatment, arms.levels[0]),
    covariates: codeColumns(data, learnCodings(data, covariates)),
  };
  const factors = [all.arms, all.blocks ?? [], all.clusters ?? []].flat();
  const layout = makeTable(
    factors.map(({ name }) => name),
    factors.map(({ unitOfRow, levels }) => labelColumn(unitOfRow, levels)),
  );
  const unplaced = factors.filter(({ unitOfRow }) => unitOfRow.includes(-1));
  const placed = keepComplete(layout, layout.names, missing === "error" ? "error" : "drop").kept;
  if (missing === "error") keepComplete(data, [outcome, treatment, ...covariates], "error");
  const assigned = pickRows(all, placed);
  checkClustersInBlocks(assigned);
  if (assigned.clusters) {
    const remedy = `If students were assigned within clusters, pass ${quote(cluster)} as block.${offer === undefined ? " If some did not follow their cluster's arm, pass the arms as assigned." : ""}`;
    checkConstantWithin(assigned.clusters, assigned.arms, remedy);
  }
  const columns =
    missing === "impute" ? assigned.covariates.columns.map(fillWithMean) : assigned.covariates.columns;
  const measures = assigned.taken ? [assigned.outcome, assigned.taken] : [assigned.outcome];
  const kept = completeRows([...measures, ...columns]);
  const analyzed = pickRows({ ...assigned, covariates: { ...assigned.covariates, columns } }, kept);
  checkArmSizes(analyzed);
  checkVaries(analyzed.outcome, outcome);
  const lost = new Float64Array(placed.length).fill(1);
  for (let i = 0; i < kept.length; i++) lost[kept[i]] = 0;

  const patchy = quoteAll([
    ...new Set(all.covariates.sources.filter((_, j) => hasMissing(all.covariates.columns[j]))),
  ]);
  const forCovariates = patchy ? completeRows(measures).length - kept.length : 0;
  return {
    assigned,
    analyzed,
    lost,
    notes: [
      ...notes,
      ...noteIf(
        unplaced.length > 0,
        "rows-dropped",
        `Left out of the trial: ${counted(rows - placed.length, "row")} with no value for ${quoteAll(unplaced.map(({ name }) => name))}.`,
      ),
      ...noteIf(
        forCovariates > 0,
        "rows-dropped",
        `Left out for missing cells in ${patchy}: ${countWords(forCovariates)} students with an outcome. Keep them with missing: "impute".`,
      ),
      ...noteIf(
        missing === "impute" && patchy !== "",
        "cells-imputed",
        `Missing cells in ${patchy} count as the mean.`,
      ),
    ],
  };
}
