// Each behavior's effect on the outcome, under every orientation of the graph.

import { attempt, CausalError } from "../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { printFormula } from "../../data/formula/print.ts";
import type { ResolvedKnowledge } from "../../graph/knowledge.ts";
import type { MarkedGraph, Pair } from "../../graph/marks.ts";
import { adjacentPairs, copyMarks, removeEdges } from "../../graph/marks.ts";
import { robustnessValue } from "../../methods/effects/diagnostics/sensitivity.ts";
import { holmAdjust, Z_95 } from "../../numeric/distributions/tails.ts";
import { fillWithMean, observedValues } from "../../numeric/missing.ts";
import { extent, standardDeviation } from "../../numeric/summary.ts";
import type { Structure } from "../discover.ts";
import { mayOverlap } from "../measure/activity.ts";
import type { Cohort } from "../measure/cohort.ts";
import { CLEAR_Z, FAMILY_LEVEL, MOST_WITHIN_ERROR_RATIO, ROBUST_Z } from "../policy.ts";
import { behaviorsOf, createOrientations, type Orientation, unsettledNeighbors } from "./adjustment.ts";
import type { Slope } from "./comparison.ts";
import { inferSlope, scaleSlope } from "./comparison.ts";
import type { Question, Regressions } from "./regressions.ts";
import type { collectResampledEffects } from "./resampled.ts";
import type { WithinSlope, WithinStudents } from "./within-student.ts";

/**
 * How far a comparison goes to show a cause, strongest first:
 * - `withinStudent`: it is between a student's own units of work.
 * - `beyondEngagement`: a hidden trait behind all activity could be checked, and is allowed for.
 * - `adjusted`: it holds what was measured fixed, and the data show no such trait or allow no check of one.
 * - `association`: something else explains it as well, which `doubt` names. It is never supported.
 */
export type Evidence = "withinStudent" | "beyondEngagement" | "adjusted" | "association";

/**
 * Why a relation is not claimed: a hidden trait, leaving, or behaviors that move together explain it as well; its sign
 * hangs on other measures of the same events; it says that a longer silence helps; marks change what students do next; it does not hold within students; or
 * it rests on a handful of them.
 */
export type Doubt =
  | "engagement"
  | "leaving"
  | "together"
  | "overlap"
  | "silence"
  | "feedback"
  | "notWithinStudent"
  | "fewStudents";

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
  /** Whether the study claims it: each possible effect has one sign and is significant after Holm's correction, and there is no `doubt`. */
  readonly supported: boolean;
  readonly evidence: Evidence;
  readonly doubt: Doubt | null;
  /** The largest among the possible effects, after Holm's correction. It must be below 0.025. */
  readonly pValue: number;
  /** The least and greatest possible effect; null where no unsettled edge changes the answer. */
  readonly range: readonly [number, number] | null;
  /** The behaviors joined to this one by an unsettled edge. */
  readonly unsettledWith: readonly string[];
  /** Holds 95% of the linear estimates when both search and estimation are repeated on resamples. It allows for no hidden trait. */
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
  readonly question: Question;
  readonly slope: Slope;
  /** If the estimate is within students. */
  readonly within: WithinSlope | null;
}

export interface EffectInput {
  readonly cohort: Cohort;
  readonly knowledge: ResolvedKnowledge;
  readonly structure: Structure;
  readonly regressions: Regressions;
  readonly resampled: ReturnType<typeof collectResampledEffects>;
  readonly within: WithinStudents | null;
  readonly better: "higher" | "lower";
  /** Where leaving was inferred: 1 for the students who were surely there to the end. */
  readonly wasThere: Float64Array | null;
  readonly progress: ProgressOptions;
}

/** A hidden trait links its carriers whether or not one changes another, so only a link that the user requires counts. */
function withoutTraitLinks({ structure, regressions: { carriers }, knowledge }: EffectInput): MarkedGraph {
  const graph = copyMarks(structure.settled);
  const isOpen = ([a, b]: Pair) => !knowledge.isRequired(a, b) && !knowledge.isRequired(b, a);
  removeEdges(
    graph,
    adjacentPairs(graph).filter((pair) => pair.every((node) => carriers.includes(node)) && isOpen(pair)),
  );
  return graph;
}

/** One column's effect as the students compare with each other. Its p-value is not yet corrected. */
function estimateBetween(
  { cohort, regressions, resampled }: EffectInput,
  graph: MarkedGraph,
  orientations: readonly Orientation[],
  variable: number,
  index: number,
): FoundEffect {
  const { name, levels, columns, values } = cohort.variables[variable];
  const nameOf = (node: number) => cohort.variables[node].name;
  const inUnits = ({ estimate, scale }: Slope) => estimate * scale;
  const possible = orientations.map((orientation) => {
    const question = { variable, index, adjustFor: orientation.adjustFor };
    const slope = regressions.slopeOf(question);
    return { orientation, question, slope, estimate: orientation.isRuledOut ? 0 : inUnits(slope) };
  });
  const { orientation, question, slope, estimate } = possible.reduce((a, b) =>
    Math.abs(b.estimate) < Math.abs(a.estimate) ? b : a,
  );
  const range = extent(possible.map((option) => option.estimate));
  const through = orientation.downstream.filter((node) => cohort.variables[node].role !== "laterMark");
  const sd = standardDeviation(observedValues(values[index]));
  const effect: StudyEffect = {
    variable: name,
    level: levels?.[index + 1] ?? null,
    baseline: levels?.[0] ?? null,
    estimate,
    se: slope.intervalSe * slope.scale,
    interval: extent([
      ...range,
      ...possible.flatMap((option) => option.slope.interval.map((end) => end * option.slope.scale)),
    ]),
    unadjusted: regressions.rawSlopeOf(question),
    supported: false,
    evidence: regressions.traits.length > 0 ? "beyondEngagement" : "adjusted",
    doubt: null,
    pValue: range[0] * range[1] > 0 ? Math.max(...possible.map((option) => option.slope.pValue)) : 1,
    // A range within the estimate's own error does not change the answer.
    range: range[1] - range[0] > 0.5 * slope.intervalSe * slope.scale ? range : null,
    unsettledWith: unsettledNeighbors(graph, variable).map(nameOf),
    resampledInterval: resampled.intervalOf(columns[index]),
    adjustedFor: [
      ...new Set([
        ...orientation.adjustFor.map(nameOf),
        ...regressions.groupsOf(variable).flatMap((group) => group.columns),
      ]),
    ],
    nonlinearIn: orientation.adjustFor.filter((node) => regressions.nonlinear.includes(node)).map(nameOf),
    formula: regressions.formulaOf(question, orientation.isRuledOut),
    through: through.map(nameOf),
    direct:
      through.length > 0
        ? inUnits(regressions.slopeOf({ ...question, adjustFor: [...orientation.adjustFor, ...through] }))
        : estimate,
    sd,
    ...measureStrength(cohort, sd, estimate, slope),
  };
  return { effect, variable, orientation, question, slope, within: null };
}

function measureStrength(cohort: Cohort, sd: number, estimate: number, slope: Slope) {
  return {
    standardized: (estimate * sd) / standardDeviation(cohort.variables[cohort.outcome].values[0]),
    robustness:
      estimate === 0 ? 0 : robustnessValue(slope.estimate / slope.intervalSe, Math.max(2, slope.residualDf)),
  };
}

/** The comparison within students takes the place of that between them, unless it is much vaguer or does not carry over. */
function preferWithin({ cohort, regressions, within }: EffectInput, found: FoundEffect): FoundEffect {
  const { effect, slope, question, orientation } = found;
  const own = within?.slopes.get(found.variable);
  if (!within || orientation.isRuledOut || cohort.variables[found.variable].expression === null) return found;
  const doubted = (doubt: Doubt): FoundEffect =>
    effect.pValue < 2 * FAMILY_LEVEL ? { ...found, effect: { ...effect, doubt } } : found;
  if (!own) return within.hasFeedback ? doubted("feedback") : found;
  const { estimate, interval, pValue, intervalSe, totalSe } = scaleSlope(own.slope, own.lineFactor);
  if (totalSe > MOST_WITHIN_ERROR_RATIO * slope.totalSe * slope.scale) {
    const isContradicted = effect.interval[0] > interval[1] || effect.interval[1] < interval[0];
    return isContradicted
      ? doubted("notWithinStudent")
      : within.hasFeedback && pValue > 2 * FAMILY_LEVEL
        ? doubted("feedback")
        : found;
  }
  // Cramming may raise a unit's mark and leave the exam as it was. The outcome then falls short of what the marks imply.
  const rest = regressions.slopeOn(question, within.beyondMarks);
  const isLost = Math.sign(estimate) * rest.estimate < -CLEAR_Z * rest.intervalSe;
  if (isLost && pValue < FAMILY_LEVEL)
    return effect.estimate * estimate < 0 ? doubted("notWithinStudent") : found;
  const wasAssociated = effect.pValue < 2 * FAMILY_LEVEL;
  return {
    ...found,
    within: own,
    orientation: { ...orientation, downstream: [] },
    // Plans for a pass/fail outcome work in the log-odds of the model between students.
    slope: { ...scaleSlope(own.slope, 1 / slope.scale), scale: slope.scale },
    effect: {
      ...effect,
      estimate,
      se: intervalSe,
      interval,
      pValue,
      evidence: "withinStudent",
      doubt: wasAssociated && pValue >= 2 * FAMILY_LEVEL ? "notWithinStudent" : null,
      range: null,
      unsettledWith: [],
      nonlinearIn: [],
      formula: own.formula,
      through: [],
      direct: estimate,
      ...measureStrength(cohort, effect.sd, estimate, own.slope),
    },
  };
}

/**
 * Whether a slope turns round once other measures of the same events are let go. Nobody can change one such measure
 * alone: at equal submissions, more days since the last one only means that it came early.
 */
function hangsOnOverlap(
  { cohort: { variables }, regressions }: EffectInput,
  { question, slope }: FoundEffect,
): boolean {
  const { expression } = variables[question.variable];
  const adjustFor = question.adjustFor.filter((node) => {
    const other = variables[node];
    return !(
      expression &&
      other.role === "behavior" &&
      other.expression &&
      mayOverlap(expression, other.expression)
    );
  });
  if (adjustFor.length === question.adjustFor.length) return false;
  return regressions.slopeOf({ ...question, adjustFor }).estimate * slope.estimate <= 0;
}

/** What else explains an effect whose interval excludes zero. */
function findWeakness(input: EffectInput, found: FoundEffect, isSignificant: boolean): Doubt | null {
  const [{ regressions, wasThere }, { question, within }] = [input, found];
  if (!within && hangsOnOverlap(input, found)) return "overlap";
  if (isSignificant && !within && wasThere && regressions.zAmong(question, wasThere) < Z_95) return "leaving";
  return (within ? within.zWithoutHandful() : regressions.zAmong(question)) < ROBUST_Z ? "fewStudents" : null;
}

/** Whether a carrier of a trait goes with the outcome among students of like background. */
function goesWithOutcome({ cohort, regressions }: EffectInput, { variable, question }: FoundEffect): boolean {
  if (!regressions.carriers.includes(variable)) return false;
  const column = fillWithMean(cohort.columns[cohort.variables[variable].columns[question.index]]);
  const slope = attempt(() => inferSlope([regressions.fitAfterEarlier(column)], 0, "a behavior"));
  return !(slope instanceof CausalError) && slope.pValue < 2 * FAMILY_LEVEL;
}

/** A longer time since the last event is nothing that a student does. Where it seems to help, it stands for finishing early. */
function favorsSilence({ cohort, better }: EffectInput, { variable, effect }: FoundEffect): boolean {
  const { expression } = cohort.variables[variable];
  const isSilence = expression !== null && printFormula(expression) === "min(daysLeft())";
  return isSilence && (better === "lower" ? effect.interval[1] < 0 : effect.interval[0] > 0);
}

function findDoubt(input: EffectInput, found: FoundEffect, isSignificant: boolean): Doubt | null {
  const { doubt, interval } = found.effect;
  if (favorsSilence(input, found)) return "silence";
  if (interval[0] * interval[1] <= 0 && !isSignificant)
    return goesWithOutcome(input, found) ? "engagement" : doubt;
  // A hint is reported too, so it must not rest on a handful either.
  return doubt ?? findWeakness(input, found, isSignificant);
}

export function withDoubt(found: FoundEffect, doubt: Doubt | null): FoundEffect {
  if (doubt === null) return found;
  const evidence = doubt === "fewStudents" ? found.effect.evidence : "association";
  return { ...found, effect: { ...found.effect, supported: false, evidence, doubt } };
}

export function estimateEffects(input: EffectInput): FoundEffect[] {
  const { cohort, knowledge, progress } = input;
  const graph = withoutTraitLinks(input);
  const orientationsAt = createOrientations(cohort, knowledge, graph);
  const found = behaviorsOf(cohort).flatMap((variable, done, all) => {
    const orientations = orientationsAt(variable);
    return cohort.variables[variable].columns.map((_, index) => {
      reportProgress(progress, "effects", done, all.length);
      return preferWithin(input, estimateBetween(input, graph, orientations, variable, index));
    });
  });
  const corrected = holmAdjust(found.map(({ effect }) => effect.pValue));
  return found.map((entry, i) => {
    reportProgress(progress, "checks", i, found.length);
    const supported = corrected[i] < FAMILY_LEVEL;
    const doubt = findDoubt(input, entry, supported);
    return withDoubt({ ...entry, effect: { ...entry.effect, pValue: corrected[i], supported } }, doubt);
  });
}
