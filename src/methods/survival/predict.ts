// What a fitted Cox model says of new rows.

import { CausalError } from "../../core/error.ts";
import { indexOfName } from "../../core/names.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress, reportRow } from "../../core/progress.ts";
import {
  aNumber,
  andThen,
  arrayOf,
  aText,
  checkSaved,
  objectWith,
  optional,
  orNull,
  parseOptions,
} from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { makeTable, numberColumn } from "../../data/table/build.ts";
import { aKey, readIds } from "../../data/table/keys.ts";
import { checkHasRows } from "../../data/table/missing.ts";
import { rowCount } from "../../data/table/read.ts";
import type { Data, Key, Table } from "../../data/table/types.ts";
import { aCoding, termSource } from "../../model/frame.ts";
import { aTerm } from "../../model/terms.ts";
import { predictInto } from "../../numeric/least-squares.ts";
import { clamp } from "../../numeric/summary.ts";
import { aModelVariable, evaluatePredictors } from "../regression/frame.ts";
import { termColumns } from "../regression/predict.ts";
import { countUpTo } from "./risk-sets.ts";
import type { Cox, CoxEquation, Interval } from "./types.ts";

export interface PredictCoxOptions extends ProgressOptions {
  /** The time at which the students are known to be enrolled. Default: the very start. */
  readonly from?: number;
  readonly to: number;
}

export const aCoxEquation = () =>
  andThen<CoxEquation>(objectWith({ terms: arrayOf(aTerm()) }), ({ terms: { length } }) =>
    objectWith({
      variables: arrayOf(aModelVariable()),
      codings: arrayOf(aCoding()),
      centers: arrayOf(aNumber(), length),
      slopes: arrayOf(aNumber(), length),
    }),
  );

function aCox() {
  const baseline = andThen<Cox["baselines"][number]>(
    objectWith({ stratum: aText(), times: arrayOf(aNumber()), end: aNumber() }),
    ({ times }) => objectWith({ hazards: arrayOf(aNumber({ atLeast: 0 }), times.length) }),
  );
  return objectWith({ equation: aCoxEquation(), strata: orNull(aKey()), baselines: arrayOf(baseline) });
}

export const hazardAt = ({ times, hazards }: Cox["baselines"][number], time: number): number =>
  hazards[countUpTo(times, time) - 1] ?? 0;

/** Each row's log relative hazard; NaN where a cell is missing. With `ranges`, each term is held within its own. */
export function logHazardsOf(
  equation: CoxEquation,
  data: Data,
  ranges?: readonly Interval[],
  progress: ProgressOptions = {},
): Float64Array {
  const source = termSource(evaluatePredictors(data, equation.variables).table, equation.codings);
  const columns = termColumns(equation.terms, source, progress);
  const held = ranges?.map(([least, most], j) => columns[j].map((value) => clamp(value, least, most)));
  const [slopes, means] = [equation.slopes, equation.centers].map((values) => Float64Array.from(values));
  return predictInto({ slopes, means, level: 0 }, held ?? columns, new Float64Array(rowCount(data)));
}

/** Each row's baseline; undefined where its stratum is missing. */
export function baselinesOf<Baseline extends { readonly stratum: string }>(
  { strata, baselines }: { readonly strata: Key | null; readonly baselines: readonly Baseline[] },
  data: Data,
): (Baseline | undefined)[] {
  const { codes, levels } =
    strata === null ? { codes: new Int32Array(rowCount(data)), levels: ["all"] } : readIds(data, strata);
  const known = baselines.map(({ stratum }) => stratum);
  const own = levels.map((level) => baselines[indexOfName(level, known, "stratum")]);
  return Array.from(codes, (code) => own[code]);
}

/**
 * Each row's `chance` of leaving after `from` and by `to`; null for a row with a missing cell. The row's values are
 * taken to stay as they are. For behavior that changes from week to week, use `fitDropout`.
 *
 * @throws CausalError `invalid-option` for a time to which no student of the fit was followed.
 * @example
 * ```ts
 * predictCox(fitCox(lastTerm, "~ gpa", { time: "days", event: "withdrew" }), thisTerm, { from: 28, to: 56 });
 * ```
 */
export function predictCox(
  model: Cox,
  data: Data,
  options: PredictCoxOptions,
): Table<{ chance: number | null }> {
  checkSaved(model, { kind: "cox", version: 1, madeBy: "fitCox", schema: aCox });
  const { from = -Infinity, to } = parseOptions("predictCox", options, {
    from: optional(aNumber()),
    to: aNumber(),
    ...progressFields(),
  });
  if (from >= to) throw new CausalError("invalid-option", `to (${to}) must come after from (${from}).`);
  checkHasRows(rowCount(data));
  reportProgress(options, "reading", 0, 2);
  const baselines = baselinesOf(model, data);
  reportProgress(options, "reading", 1, 2);
  const chances = logHazardsOf(model.equation, data, undefined, options).map((logHazard, row) => {
    reportRow(options, "chances", row, baselines.length);
    const baseline = baselines[row];
    if (!baseline) return Number.NaN;
    if (to > baseline.end) {
      throw new CausalError(
        "invalid-option",
        `The model followed no student${model.strata === null ? "" : ` of ${quote(baseline.stratum)}`} past ${baseline.end}, so it cannot speak of ${to}. Choose an earlier to.`,
      );
    }
    return -Math.expm1(-Math.exp(logHazard + Math.log(hazardAt(baseline, to) - hazardAt(baseline, from))));
  });
  return makeTable(["chance"], [numberColumn(chances)]);
}
