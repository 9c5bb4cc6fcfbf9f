// From forecasts beside outcomes to an evaluation, overall and by group.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import type { Seed } from "../../core/random.ts";
import { seedField } from "../../core/random.ts";
import { aCount, aNameList, optional } from "../../core/schema.ts";
import { listWords, quote } from "../../core/wording.ts";
import { readLabels } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { type CalibrationBin, calibration } from "../../model/metrics.ts";
import { drawUnits, hasTooManyFailures, runReplicates } from "../../model/resample.ts";
import { logit, sigmoid } from "../../numeric/distributions/logit.ts";
import { Z_95 } from "../../numeric/distributions/tails.ts";
import { findRoot } from "../../numeric/optimize/find-root.ts";
import { clamp, mean, percentileInterval, sum } from "../../numeric/summary.ts";
import { joinSmallParts, mayShow } from "../../view/privacy.ts";
import { type Better, missesGoal } from "../advise/goal.ts";
import type { Population } from "../measure/population.ts";
import { FEWEST_FOR_CONCERN } from "../policy.ts";
import { noteDirection } from "./cautions.ts";
import type { Forecasts } from "./forecaster.ts";
import { type ResampledScore, resampleAreaUnderCurve, resampleRSquared } from "./resampled-scores.ts";

// How well forecasts matched outcomes, in one set of students.

/** A figure with its 95% interval. */
export interface Measure {
  readonly estimate: number;
  readonly interval: readonly [number, number];
}

/** A figure is null where it does not apply, is undefined, or would rest on fewer than five students. */
export interface ForecastScores {
  readonly rows: number;
  /** For a numeric outcome: R², and the share of outcomes inside their 90% interval. */
  readonly r2: Measure | null;
  readonly coverage: Measure | null;
  /** The chance that a student who missed the goal had a higher risk than one who did not. */
  readonly auc: Measure | null;
  /** The mean risk that was forecast, and the share of students who did miss the goal. */
  readonly meanRisk: number | null;
  readonly missed: Measure | null;
  /** The same two in bins of risk. */
  readonly calibration: readonly CalibrationBin[];
  /** How many are among those whom staff would contact. */
  readonly contacted: number;
  /** The share of those contacted who missed the goal, and the share of those who missed it who were contacted. */
  readonly precision: Measure | null;
  readonly recall: Measure | null;
}

/** One student's forecast beside what happened. */
interface Verdict {
  readonly outcome: number;
  readonly predicted: number;
  readonly isCovered: boolean;
  /** Null without a goal. */
  readonly risk: number | null;
  readonly hasMissed: boolean;
  readonly isContacted: boolean;
}

const RESAMPLES = 400;
const COVERAGE = 0.9;

/** Wilson's (1927) interval. */
function shareOf(flags: readonly boolean[]): Measure | null {
  const count = flags.length;
  if (!mayShow(count)) return null;
  const estimate = sum(flags.map(Number)) / count;
  const shrinkage = Z_95 ** 2 / count;
  const margin = Math.sqrt(shrinkage * (estimate * (1 - estimate) + shrinkage / 4));
  const [low, high] = [-margin, margin].map((side) => (estimate + shrinkage / 2 + side) / (1 + shrinkage));
  return { estimate, interval: [estimate === 0 ? 0 : low, estimate === 1 ? 1 : high] };
}

function bootstrapped(
  scoreOf: ResampledScore,
  rows: number,
  { seed = 0, ...progress }: ScoringOptions & ProgressOptions,
): Measure | null {
  const estimate = scoreOf(new Int32Array(rows).fill(1));
  if (estimate === null) return null;
  const { draws } = runReplicates(
    RESAMPLES,
    (replicate) => scoreOf(drawUnits(rows, seed, replicate)),
    progress,
    "scores",
  );
  const defined = draws.filter((draw) => draw !== null);
  if (hasTooManyFailures(RESAMPLES - defined.length, RESAMPLES)) return null;
  return { estimate, interval: percentileInterval(defined) };
}

function joinBins(bins: readonly CalibrationBin[]): CalibrationBin {
  const rows = sum(bins.map((bin) => bin.rows));
  const [predicted, observed] = (["predicted", "observed"] as const).map(
    (key) => sum(bins.map((bin) => bin.rows * bin[key])) / rows,
  );
  return { from: bins[0].from, to: bins[bins.length - 1].to, rows, predicted, observed };
}

function scoreForecasts(
  verdicts: readonly Verdict[],
  passFail: boolean,
  options: ScoringOptions & ProgressOptions,
): ForecastScores {
  const judged = verdicts.filter(({ risk }) => risk !== null);
  const risks = judged.map(({ risk }) => risk ?? 0);
  const misses = judged.map(({ hasMissed }) => Number(hasMissed));
  const missing = sum(misses);
  const contacted = judged.filter(({ isContacted }) => isContacted);
  return {
    rows: verdicts.length,
    r2: passFail
      ? null
      : bootstrapped(
          resampleRSquared(
            verdicts.map(({ outcome }) => outcome),
            verdicts.map(({ predicted }) => predicted),
          ),
          verdicts.length,
          options,
        ),
    coverage: passFail ? null : shareOf(verdicts.map(({ isCovered }) => isCovered)),
    auc: mayShow(Math.min(missing, misses.length - missing))
      ? bootstrapped(resampleAreaUnderCurve(misses, risks), judged.length, options)
      : null,
    meanRisk: risks.length > 0 ? mean(risks) : null,
    missed: shareOf(judged.map(({ hasMissed }) => hasMissed)),
    calibration: joinSmallParts(calibration(misses, risks), ({ rows }) => rows).map(joinBins),
    contacted: contacted.length,
    precision: shareOf(contacted.map(({ hasMissed }) => hasMissed)),
    recall: shareOf(judged.filter(({ hasMissed }) => hasMissed).map(({ isContacted }) => isContacted)),
  };
}

export interface ScoringOptions {
  /** Roster columns, such as gender or disability, for each of whose levels the scores are repeated. Default none. */
  readonly groups?: readonly string[];
  /** How many students staff can contact: those at the highest risk. Default: a tenth. */
  readonly contact?: number;
  /** Default 0. */
  readonly seed?: Seed;
}

export const scoringFields = () => ({
  groups: optional(aNameList()),
  contact: optional(aCount(1)),
  ...seedField(),
});

export interface GroupScores extends ForecastScores {
  readonly variable: string;
  /** Null for the students who have no value. */
  readonly level: string | null;
  /** The ways in which the forecasts clearly serve this group worse than the rest, in words. */
  readonly concerns: readonly string[];
}

export interface StudyEvaluation {
  readonly kind: "studyEvaluation";
  readonly method: "newTerm" | "crossValidation";
  readonly outcome: string;
  readonly better: Better;
  readonly labels: Readonly<Record<string, string>>;
  readonly passFail: boolean;
  readonly goal: number | null;
  readonly overall: ForecastScores;
  /** The ways in which the forecasts are clearly off for the students as a whole, in words. */
  readonly concerns: readonly string[];
  /** The levels that have five students or more. */
  readonly groups: readonly GroupScores[];
  readonly notes: readonly Note[];
}

interface Evaluated {
  readonly method: StudyEvaluation["method"];
  readonly outcome: string;
  readonly better: Better;
  readonly labels: Readonly<Record<string, string>>;
  readonly goal: number | null;
  readonly table: Data;
  readonly population: Population;
  /** The forecasts to use for a roster row. */
  readonly forecastsOf: (row: number) => Forecasts;
  readonly notes: readonly Note[];
}

const MOST_GROUP_LEVELS = 50;

function judge({ population, goal, better, forecastsOf }: Evaluated, contact: number): Verdict[] {
  const verdicts = Array.from(population.rows, (row) => {
    const { predicted, risks, intervalOf } = forecastsOf(row);
    const [low, high] = intervalOf(row);
    const outcome = population.outcome[row];
    return {
      outcome,
      predicted: predicted[row],
      isCovered: low <= outcome && outcome <= high,
      risk: risks?.[row] ?? null,
      hasMissed: goal !== null && missesGoal(outcome, goal, better),
    };
  });
  const contacted = new Set(verdicts.toSorted((a, b) => (b.risk ?? 0) - (a.risk ?? 0)).slice(0, contact));
  return verdicts.map((verdict) => ({ ...verdict, isContacted: contacted.has(verdict) }));
}

const isBelow = (own: Measure | null, standard: number | null | undefined) =>
  own !== null && own.interval[1] < (standard ?? -Infinity);

/** What is clearly off, both from what was forecast and from what an error that all students share would give. */
function findErrors(
  { missed, meanRisk, coverage }: ForecastScores,
  shared = { risk: meanRisk, coverage: 1 },
) {
  const risks = [meanRisk ?? 0, shared.risk ?? 0];
  return [
    missed !== null && missed.interval[0] > Math.max(...risks) && "risk is understated",
    isBelow(missed, Math.min(...risks)) && "risk is overstated",
    isBelow(coverage, Math.min(COVERAGE, shared.coverage)) && "intervals are too narrow",
  ].filter((text) => text !== false);
}

/** The mean risk of any students, once all log-odds are moved alike so that the risk of the whole is right. */
function recalibrate(verdicts: readonly Verdict[], missed: number): (members: readonly Verdict[]) => number {
  const meanRisk = (members: readonly Verdict[], shift: number) =>
    mean(members.map(({ risk }) => sigmoid(logit(clamp(risk ?? 0, 1e-9, 1 - 1e-9)) + shift)));
  const shift = findRoot((tried) => meanRisk(verdicts, tried) - clamp(missed, 1e-6, 1 - 1e-6), -50, 50);
  return (members) => meanRisk(members, shift);
}

function findConcerns(group: ForecastScores, overall: ForecastScores, risk: number): string[] {
  if (group.rows < FEWEST_FOR_CONCERN) return [];
  return [
    ...findErrors(group, { risk, coverage: overall.coverage?.estimate ?? 1 }),
    isBelow(group.auc, overall.auc?.estimate) && "students are ranked less well",
    isBelow(group.recall, overall.recall?.estimate) && "fewer of those who miss the goal are contacted",
  ].filter((text) => text !== false);
}

function splitByLevel({ table, population }: Evaluated, verdicts: readonly Verdict[], variable: string) {
  const { codes, levels } = readLabels(table, variable);
  if (levels.length > MOST_GROUP_LEVELS) {
    throw new CausalError(
      "limit-exceeded",
      `The group column ${quote(variable)} has ${levels.length} levels, and at most ${MOST_GROUP_LEVELS} are allowed. Put its values into bands.`,
    );
  }
  return [...levels.keys(), -1]
    .map((code) => ({
      variable,
      level: levels[code] ?? null,
      members: verdicts.filter((_, i) => codes[population.rows[i]] === code),
    }))
    .filter(({ members }) => mayShow(members.length));
}

export function describeEvaluation(
  evaluated: Evaluated,
  options: ScoringOptions & ProgressOptions,
): StudyEvaluation {
  const { groups: columns = [], contact } = options;
  const { method, outcome, better, labels, goal, population } = evaluated;
  const { passFail, rows } = population;
  const verdicts = judge(evaluated, contact ?? Math.ceil(rows.length / 10));
  const overall = scoreForecasts(verdicts, passFail, options);
  const riskOf = recalibrate(verdicts, overall.missed?.estimate ?? 0);
  const groups = columns
    .flatMap((variable) => splitByLevel(evaluated, verdicts, variable))
    .map(({ variable, level, members }) => {
      const scores = scoreForecasts(members, passFail, options);
      return { variable, level, ...scores, concerns: findConcerns(scores, overall, riskOf(members)) };
    });
  const notes: Note[] = groups
    .filter(({ concerns }) => concerns.length > 0)
    .map(({ variable, level, concerns }) => ({
      code: "group-concern",
      message: `Where ${quote(variable)} is ${level === null ? "missing" : quote(level)}, ${listWords(concerns)}.`,
    }));
  const noGoal: Note = {
    code: "no-goal",
    message: "There is no goal, so the scores of risk and contact are null.",
  };
  return {
    kind: "studyEvaluation",
    method,
    outcome,
    passFail,
    better,
    labels,
    goal,
    overall,
    concerns: findErrors(overall),
    groups,
    notes: [...noteDirection(evaluated), ...notes, ...(goal === null ? [noGoal] : []), ...evaluated.notes],
  };
}
