// Two-stage least squares, with the usual diagnostics.

import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { quote, quoteAll } from "../../../core/wording.ts";
import { createErrors } from "../../../model/covariance.ts";
import { fitModel } from "../../../model/fitted.ts";
import { infer, waldTest } from "../../../model/inference.ts";
import { fitIv } from "../../../model/instruments.ts";
import type { Units } from "../../../model/units.ts";
import { fTail, tQuantile } from "../../../numeric/distributions/jstat.ts";
import { chiSquareCritical, chiSquareTail } from "../../../numeric/distributions/tails.ts";
import type { Columns } from "../../../numeric/least-squares.ts";
import { RANK_TOLERANCE } from "../../../numeric/linalg/cholesky.ts";
import { unitVector } from "../../../numeric/linalg/matrix.ts";
import { dot } from "../../../numeric/summary.ts";
import type { Plan } from "../plan.ts";
import type { EffectSample, Estimation } from "../sample.ts";
import { contrastScale, treatmentColumns } from "../treatment.ts";
import type { InstrumentDiagnostics } from "../types.ts";
import {
  type Leftover,
  type LinearSummary,
  leftoverGiven,
  residualSquares,
  squaresAt,
  summarizeSample,
} from "./linear-summary.ts";
import { contrastError } from "./outcome-models.ts";

const WEAK_F = 10;

interface Stages {
  /** What the covariates leave; the part of that which the instruments explain; and the rest. */
  readonly whole: Leftover;
  readonly explained: Leftover;
  readonly rest: Leftover;
  readonly slope: number;
  /** Of the second stage, and of the first. */
  readonly df: number;
  readonly firstDf: number;
}

function splitStages(summary: LinearSummary, plan: Plan): Stages {
  const { covariates, auxiliaries, rows } = summary;
  const whole = leftoverGiven(summary, covariates);
  const rest = leftoverGiven(summary, [...covariates, ...auxiliaries]);
  const explained = { tt: whole.tt - rest.tt, ty: whole.ty - rest.ty, yy: whole.yy - rest.yy };
  if (!(explained.tt > RANK_TOLERANCE * whole.tt)) {
    throw new CausalError(
      "not-identified",
      `${quote(plan.treatment)} does not move with ${quoteAll(plan.instruments)} at all. Find another instrument.`,
    );
  }
  const df = rows - covariates.length - 2;
  const slope = explained.ty / explained.tt;
  return { whole, explained, rest, slope, df, firstDf: df + 1 - auxiliaries.length };
}

function testWuHausman({ whole, explained, rest, df }: Stages): InstrumentDiagnostics["wuHausman"] {
  const apart = whole.yy - explained.ty ** 2 / explained.tt - rest.ty ** 2 / rest.tt;
  if (rest.tt <= RANK_TOLERANCE * whole.tt || !(apart > RANK_TOLERANCE * whole.yy)) return null;
  const statistic = (Math.max(0, residualSquares(whole) - apart) * (df - 1)) / apart;
  return { statistic, pValue: fTail(statistic, 1, df - 1) };
}

function testSargan(
  { whole, explained, slope }: Stages,
  { rows, auxiliaries }: LinearSummary,
): InstrumentDiagnostics["sargan"] {
  const squares = squaresAt(whole, slope);
  if (auxiliaries.length < 2 || squares <= RANK_TOLERANCE * whole.yy) return null;
  const statistic = (rows * squaresAt(explained, slope)) / squares;
  return { statistic, pValue: chiSquareTail(statistic, auxiliaries.length - 1) };
}

/** Where a x slope² - 2b x slope + c is negative, times `scale`. Null if that is unbounded or empty. */
function rangeBelowZero([a, b, c]: readonly number[], scale: number): [number, number] | null {
  if (a <= 0 || b * b < a * c) return null;
  const margin = (Math.abs(scale) * Math.sqrt(b * b - a * c)) / a;
  return [(scale * b) / a - margin, (scale * b) / a + margin];
}

/** The slopes at which the instruments say nothing about y - slope x t (Anderson and Rubin 1949): a quadratic. */
function andersonRubinInterval(
  { explained, rest, firstDf }: Stages,
  { auxiliaries, scale }: LinearSummary,
): [number, number] | null {
  const critical = chiSquareCritical(0.05, auxiliaries.length) / firstDf;
  const quadratic = (["tt", "ty", "yy"] as const).map((key) => explained[key] - critical * rest[key]);
  return rangeBelowZero(quadratic, scale);
}

/** The slopes of `outcome` on the columns `added`, with each cluster's share of their corrected errors. */
function clusteredSlopes(
  given: Columns,
  added: Columns,
  outcome: Float64Array,
  clusters: Units,
  progress: ProgressOptions,
) {
  const model = fitModel([...given, ...added], outcome, { progress });
  const errorOf = createErrors(model, { se: "hc1", clusters });
  return added.map((_, j) => {
    const at = given.length + j;
    const error = errorOf({ bySlopes: unitVector(model.columns.length, at) }, "an instrument");
    const shares = error.influences.map((share) => (share * error.intervalSe) / error.se);
    return { slope: model.fit.slopes[at], shares, error, residuals: model.residuals };
  });
}

/** Rows of one cluster repeat each other, so the classical tests would take a weak instrument for a strong one. */
function clusteredDiagnostics(
  sample: EffectSample,
  clusters: Units,
  plan: Plan,
): Omit<InstrumentDiagnostics, "names"> {
  const { covariates, auxiliaries, outcome } = sample;
  const [treatment] = treatmentColumns(sample.treatment);
  const first = clusteredSlopes(covariates.columns, auxiliaries.columns, treatment, clusters, plan);
  const covariance = Float64Array.from(first.flatMap((a) => first.map((b) => dot(a.shares, b.shares))));
  const slopes = Float64Array.from(first, ({ slope }) => slope);
  const firstStageF = waldTest(slopes, covariance, Infinity)?.statistic ?? 0;
  const [t] = first;
  const [control] = clusteredSlopes(
    [...covariates.columns, treatment],
    [t.residuals],
    outcome,
    clusters,
    plan,
  );
  const { pValue, intervalSe } = infer(control.slope, control.error);
  const wuHausman = { statistic: (control.slope / intervalSe) ** 2, pValue };
  if (first.length > 1) return { firstStageF, wuHausman, sargan: null, andersonRubin: null };
  const [y] = clusteredSlopes(covariates.columns, auxiliaries.columns, outcome, clusters, plan);
  const critical = tQuantile(0.975, t.error.df) ** 2;
  const termOf = (a: typeof t, b: typeof t) => a.slope * b.slope - critical * dot(a.shares, b.shares);
  const quadratic = [termOf(t, t), termOf(t, y), termOf(y, y)];
  const andersonRubin = rangeBelowZero(quadratic, contrastScale(sample.treatment));
  return { firstStageF, wuHausman, sargan: null, andersonRubin };
}

function noteInstruments({ firstStageF, sargan, andersonRubin }: InstrumentDiagnostics): Note[] {
  const notes: Note[] = [];
  if (firstStageF < WEAK_F) {
    const advice = andersonRubin
      ? "Read instrument.andersonRubin instead."
      : "No bounded interval is known to hold for them.";
    const message = `The instruments are weak (first-stage F of ${firstStageF.toPrecision(2)}), so the estimate is biased and its interval too narrow. ${advice}`;
    notes.push({ code: "weak-instrument", message });
  }
  if (sargan && sargan.pValue < 0.05) {
    const message =
      "The instruments give different effects: one may be invalid, or they move different people.";
    notes.push({ code: "instruments-disagree", message });
  }
  return notes;
}

/** With the classical error. */
export function instrumentSummary(summary: LinearSummary, plan: Plan): Estimation {
  const stages = splitStages(summary, plan);
  const { whole, explained, rest, slope, df, firstDf } = stages;
  const finish = () => {
    const se = Math.abs(summary.scale) * Math.sqrt(squaresAt(whole, slope) / df / explained.tt);
    const instrument = {
      names: [...plan.instruments],
      firstStageF:
        explained.tt / summary.auxiliaries.length / (Math.max(rest.tt, Number.EPSILON * whole.tt) / firstDf),
      wuHausman: testWuHausman(stages),
      sargan: testSargan(stages, summary),
      andersonRubin: andersonRubinInterval(stages, summary),
    };
    return { error: { se, intervalSe: se, df }, details: { instrument }, notes: noteInstruments(instrument) };
  };
  return { estimate: summary.scale * slope, finish };
}

export function estimateByInstrument(sample: EffectSample, plan: Plan): Estimation {
  const summary = summarizeSample(sample, plan);
  const classical = instrumentSummary(summary, plan);
  const finish = () => {
    const exogenous = sample.covariates.columns;
    const endogenous = treatmentColumns(sample.treatment);
    const fit = fitIv({ exogenous, endogenous, instruments: sample.auxiliaries.columns }, [sample.outcome]);
    const error = contrastError({ ...fit.modelOf(0), progress: plan }, sample, plan);
    const plain = classical.finish();
    // A stage that fits perfectly has no errors to cluster.
    if (!sample.clusters || !plain.details?.instrument?.wuHausman) return { ...plain, error };
    const instrument = {
      names: [...plan.instruments],
      ...clusteredDiagnostics(sample, sample.clusters, plan),
    };
    return { error, details: { instrument }, notes: noteInstruments(instrument) };
  };
  return { estimate: classical.estimate, finish };
}
