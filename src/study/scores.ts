// How well forecasts matched outcomes, in one set of students.
import type { Seed } from "../core/random.ts";
import { areaUnderCurve, type CalibrationBin, calibration, rSquared } from "../model/metrics.ts";
import { hasTooManyFailures, resampleRows, runReplicates } from "../model/resample.ts";
import { unitsByPosition } from "../model/units.ts";
import { Z_95 } from "../numeric/distributions/tails.ts";
import { mean, percentileInterval, sum } from "../numeric/summary.ts";

/** A figure with its 95% interval. */
export interface Measure {
  readonly estimate: number;
  readonly interval: readonly [number, number];
}

/** A figure is null where it does not apply, or the students at hand leave it undefined. */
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
export interface Verdict {
  readonly outcome: number;
  readonly predicted: number;
  readonly isCovered: boolean;
  /** Null without a goal. */
  readonly risk: number | null;
  readonly hasMissed: boolean;
  readonly isContacted: boolean;
}

const RESAMPLES = 400;

/** Wilson's (1927) interval. */
function shareOf(flags: readonly boolean[]): Measure | null {
  const count = flags.length;
  if (count === 0) return null;
  const estimate = sum(flags.map(Number)) / count;
  const pull = Z_95 ** 2 / count;
  const margin = Math.sqrt(pull * (estimate * (1 - estimate) + pull / 4));
  const [low, high] = [-margin, margin].map((side) => (estimate + pull / 2 + side) / (1 + pull));
  return { estimate, interval: [Math.max(0, low), Math.min(1, high)] };
}

function bootstrapped(
  statistic: typeof rSquared,
  observed: readonly number[],
  predicted: readonly number[],
  seed: Seed,
): Measure | null {
  const estimate = statistic(observed, predicted);
  if (estimate === null) return null;
  const units = unitsByPosition(observed.length);
  const { draws } = runReplicates(RESAMPLES, (replicate) => {
    const rows = resampleRows(units, seed, replicate);
    return statistic(
      Float64Array.from(rows, (row) => observed[row]),
      Float64Array.from(rows, (row) => predicted[row]),
    );
  });
  const defined = draws.filter((draw) => draw !== null);
  if (hasTooManyFailures(RESAMPLES - defined.length, RESAMPLES)) return null;
  return { estimate, interval: percentileInterval(defined) };
}

export function scoreForecasts(
  verdicts: readonly Verdict[],
  passFail: boolean,
  seed: Seed = 0,
): ForecastScores {
  const judged = verdicts.filter(({ risk }) => risk !== null);
  const risks = judged.map(({ risk }) => risk ?? 0);
  const misses = judged.map(({ hasMissed }) => Number(hasMissed));
  const contacted = judged.filter(({ isContacted }) => isContacted);
  return {
    rows: verdicts.length,
    r2: passFail
      ? null
      : bootstrapped(
          rSquared,
          verdicts.map(({ outcome }) => outcome),
          verdicts.map(({ predicted }) => predicted),
          seed,
        ),
    coverage: passFail ? null : shareOf(verdicts.map(({ isCovered }) => isCovered)),
    auc: bootstrapped(areaUnderCurve, misses, risks, seed),
    meanRisk: risks.length > 0 ? mean(risks) : null,
    missed: shareOf(judged.map(({ hasMissed }) => hasMissed)),
    calibration: calibration(misses, risks),
    contacted: contacted.length,
    precision: shareOf(contacted.map(({ hasMissed }) => hasMissed)),
    recall: shareOf(judged.filter(({ hasMissed }) => hasMissed).map(({ isContacted }) => isContacted)),
  };
}
