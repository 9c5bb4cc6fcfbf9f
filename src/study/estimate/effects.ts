// Each behavior's effect on the outcome, under every orientation of the graph.

import type { ResolvedKnowledge } from "../../graph/knowledge.ts";
import { robustnessValue } from "../../methods/effects/diagnostics/sensitivity.ts";
import { holmAdjust } from "../../numeric/distributions/tails.ts";
import { slopesFrom } from "../../numeric/least-squares.ts";
import { observedValues } from "../../numeric/missing.ts";
import { extent, quantile, standardDeviation } from "../../numeric/summary.ts";
import type { Replicate, Structure } from "../discover.ts";
import type { Cohort } from "../measure/cohort.ts";
import { FAMILY_LEVEL } from "../policy.ts";
import { type Orientation, orientationsAt, unsettledNeighbors } from "./adjustment.ts";
import type { Regressions, Slope } from "./regressions.ts";

/** What one more unit of a behavior does to the outcome; for a pass/fail outcome, to the chance of passing. */
export interface StudyEffect {
  readonly variable: string;
  /** For a category, the level that is compared with `baseline`; otherwise null. */
  readonly level: string | null;
  readonly baseline: string | null;
  /** The total effect. Where unsettled edges allow several, it is the one nearest to zero. */
  readonly estimate: number;
  /** The standard error of `estimate`, given the graph. */
  readonly se: number;
  /** 95%, wide enough for each of the possible effects. */
  readonly interval: readonly [number, number];
  /** The slope with nothing adjusted for. */
  readonly unadjusted: number;
  /** Whether the study claims it: each possible effect has one sign and is significant after Holm's correction. */
  readonly supported: boolean;
  /** The largest among the possible effects, after Holm's correction. It must be below 0.025. */
  readonly pValue: number;
  /** The least and greatest possible effect; null where no unsettled edge changes the answer. */
  readonly range: readonly [number, number] | null;
  /** The behaviors joined to this one by an unsettled edge. */
  readonly unsettledWith: readonly string[];
  /** Holds 95% of the linear estimates when both search and estimation are repeated on resamples. */
  readonly resampledInterval: readonly [number, number];
  readonly adjustedFor: readonly string[];
  /** Those of them that also have a square or a logarithm in the model, since the outcome is clearly nonlinear in them. */
  readonly nonlinearIn: readonly string[];
  /** The model that gave `estimate`, as `fitRegression` takes it. It lacks the behavior if knowledge rules out its effect. */
  readonly formula: string;
  /** The behaviors that it is taken to change in turn, whose effects `estimate` includes. */
  readonly through: readonly string[];
  /** The effect with those held fixed too. */
  readonly direct: number;
  /** Of the variable, and the estimate in standard deviations of both it and the outcome. */
  readonly sd: number;
  readonly standardized: number;
  /**
   * The share of the leftover variance of both behavior and outcome that a hidden common cause would have to explain
   * to account for the whole estimate (Cinelli and Hazlett 2020).
   */
  readonly robustness: number;
}

/** An effect, with what advice needs of the orientation that gave its estimate. */
export interface FoundEffect {
  readonly effect: StudyEffect;
  readonly variable: number;
  readonly orientation: Orientation;
  readonly slope: Slope;
}

/** History gets no effect: a student's habits drive both it and later behavior, so its slope is not a cause's. */
function behaviorsOf({ variables }: Cohort): number[] {
  return [...variables.keys()].filter((node) => variables[node].role === "behavior");
}

/** The slopes of a variable's columns on `target`, adjusted as the orientation says. */
export function linearSlopes(
  { variables }: Cohort,
  covariance: Float64Array,
  variable: number,
  orientation: Orientation,
  target: number,
): Float64Array {
  const predictors = [variable, ...orientation.adjustFor].flatMap((node) => variables[node].columns);
  return slopesFrom(covariance, predictors, variables[target].columns[0]).subarray(
    0,
    variables[variable].columns.length,
  );
}

/** Collects, for each column of each behavior, the least and greatest possible effect in every resample. */
export function collectResampledEffects(cohort: Cohort, knowledge: ResolvedKnowledge) {
  const extremes = cohort.columns.map((): [number, number][] => []);
  return {
    add({ covariance, pattern }: Replicate): void {
      for (const variable of behaviorsOf(cohort)) {
        const possible = orientationsAt(cohort, knowledge, pattern, variable).map((orientation) =>
          linearSlopes(cohort, covariance, variable, orientation, cohort.outcome).map((slope) =>
            orientation.isRuledOut ? 0 : slope,
          ),
        );
        for (const [i, column] of cohort.variables[variable].columns.entries())
          extremes[column].push(extent(possible.map((slopes) => slopes[i])));
      }
    },
    intervalOf(column: number): [number, number] {
      const draws = extremes[column];
      return [
        quantile(
          draws.map(([least]) => least),
          0.025,
        ),
        quantile(
          draws.map(([, most]) => most),
          0.975,
        ),
      ];
    },
  };
}

export interface EffectInput {
  readonly cohort: Cohort;
  readonly knowledge: ResolvedKnowledge;
  readonly structure: Structure;
  readonly regressions: Regressions;
  readonly resampled: ReturnType<typeof collectResampledEffects>;
}

/** The effect of one column of a behavior. Its p-value is not yet corrected. */
function estimateColumn(
  { cohort, knowledge, structure, regressions, resampled }: EffectInput,
  variable: number,
  index: number,
): FoundEffect {
  const { name, levels, columns, values } = cohort.variables[variable];
  const nameOf = (node: number) => cohort.variables[node].name;
  const slopeGiven = (adjustFor: readonly number[]) =>
    regressions.slopeOf(variable, columns[index], adjustFor);
  const inUnits = ({ estimate, scale }: Slope) => estimate * scale;
  const possible = orientationsAt(cohort, knowledge, structure.settled, variable).map((orientation) => {
    const slope = slopeGiven(orientation.adjustFor);
    return { orientation, slope, estimate: orientation.isRuledOut ? 0 : inUnits(slope) };
  });
  const { orientation, slope, estimate } = possible.reduce((a, b) =>
    Math.abs(b.estimate) < Math.abs(a.estimate) ? b : a,
  );
  const range = extent(possible.map((option) => option.estimate));
  const interval = extent([
    ...range,
    ...possible.flatMap((option) => option.slope.interval.map((end) => end * option.slope.scale)),
  ]);
  const through = orientation.downstream.filter((node) => cohort.variables[node].role !== "laterMark");
  const sd = standardDeviation(observedValues(values[index]));
  const effect = {
    variable: name,
    level: levels?.[index + 1] ?? null,
    baseline: levels?.[0] ?? null,
    estimate,
    se: slope.intervalSe * slope.scale,
    interval,
    unadjusted: inUnits(slopeGiven([])),
    supported: false,
    pValue: range[0] * range[1] > 0 ? Math.max(...possible.map((option) => option.slope.pValue)) : 1,
    // A range within the estimate's own error does not change the answer.
    range: range[1] - range[0] > 0.5 * slope.intervalSe * slope.scale ? range : null,
    unsettledWith: unsettledNeighbors(structure.settled, variable).map(nameOf),
    resampledInterval: resampled.intervalOf(columns[index]),
    adjustedFor: orientation.adjustFor.map(nameOf),
    nonlinearIn: orientation.adjustFor.filter((node) => regressions.nonlinear.includes(node)).map(nameOf),
    formula: regressions.formulaOf(orientation.isRuledOut ? null : variable, orientation.adjustFor),
    through: through.map(nameOf),
    direct: through.length > 0 ? inUnits(slopeGiven([...orientation.adjustFor, ...through])) : estimate,
    sd,
    standardized: (estimate * sd) / standardDeviation(cohort.variables[cohort.outcome].values[0]),
    robustness:
      estimate === 0 ? 0 : robustnessValue(slope.estimate / slope.intervalSe, Math.max(2, slope.residualDf)),
  };
  return { effect, variable, orientation, slope };
}

export function estimateEffects(input: EffectInput): FoundEffect[] {
  const { cohort } = input;
  const found = behaviorsOf(cohort).flatMap((variable) =>
    cohort.variables[variable].columns.map((_, index) => estimateColumn(input, variable, index)),
  );
  const corrected = holmAdjust(found.map(({ effect }) => effect.pValue));
  return found.map((entry, i) => ({
    ...entry,
    effect: { ...entry.effect, pValue: corrected[i], supported: corrected[i] < FAMILY_LEVEL },
  }));
}
