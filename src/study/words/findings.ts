// The effects that a study finds, in sentences and in steps that a reader can picture.

import { formatChange, formatInterval, formatNumber, formatSigned } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import type { Estimate } from "../../model/inference.ts";
import { logit, sigmoid } from "../../numeric/distributions/logit.ts";
import { Z_95 } from "../../numeric/distributions/tails.ts";
import { clamp, extent } from "../../numeric/summary.ts";
import {
  type Content,
  type Description,
  join,
  list,
  type Page,
  paragraph,
  section,
  table,
} from "../../view/document.ts";
import { ESTIMATE_COLUMNS, fitsDiagram } from "../../view/sections.ts";
import type { Study } from "../analyze.ts";
import type { Doubt, StudyEffect } from "../estimate/effects.ts";
import type { JointAssociation } from "../estimate/together.ts";
import type { EffectStep } from "../overview/steps.ts";
import { CLEAR_Z } from "../policy.ts";
import type { WeeklyEffect, WeeklyStudy } from "../weeks/weeks.ts";
import { outcomeWords, plainName, studentCount } from "./names.ts";

type Effect = Study["effects"][number];

export const nameIn = ({ labels }: Study, name: string): string => plainName(name, labels);

export const namesIn = (study: Study, names: readonly string[]): string =>
  listWords(
    names.map((name) => nameIn(study, name)),
    12,
  );

export const sizeWords = ({ size, unit }: Pick<EffectStep, "size" | "unit">): string =>
  unit === "share" ? `${formatNumber(100 * size)} percentage points` : formatNumber(size);

/** Such as "+10 percentage points" or "yes instead of no". */
export const stepWords = ({ level, baseline, step }: Effect): string =>
  step.unit === "flag"
    ? "1 instead of 0"
    : level === null
      ? `+${sizeWords(step)}`
      : `${level} instead of ${baseline}`;

/** Changes in the outcome, one or a range. Those of a chance are in percentage points. */
export const formatChanges = ({ passFail }: Study, ...changes: number[]): string =>
  changes.map((change) => formatSigned(passFail ? 100 * change : change)).join(" to ");

export const inUnits = (study: Study, ...changes: number[]): string =>
  formatChanges(study, ...changes) + (study.passFail ? " percentage points" : "");

/** A difference that was worked out along a straight line, held to what a chance can make. */
function straightChange(
  study: Study,
  { estimate, interval }: Pick<Estimate, "estimate" | "interval">,
  factor: number,
  inSentence = false,
) {
  const [own, low, high] = [estimate, ...interval].map((value) =>
    study.passFail ? clamp(factor * value, -1, 1) : factor * value,
  );
  return formatChange({ estimate: own, interval: [low, high] }, study.passFail, inSentence);
}

/** Supported effects first, and the larger before the smaller. */
export function rankEffects({ effects }: Study): Effect[] {
  return effects.toSorted(
    (a, b) =>
      Number(b.supported) - Number(a.supported) || Math.abs(b.standardized) - Math.abs(a.standardized),
  );
}

export const effectName = ({ label, level }: Effect): string =>
  level === null ? label : `${label} being ${level}`;

const eachOf = (effects: readonly Effect[]): string =>
  (effects.length > 1 ? "each of " : "") + listWords(effects.map(effectName), 12);

const describeStep = (effect: Effect): string =>
  ["flag", "level"].includes(effect.step.unit)
    ? `Having ${stepWords(effect)} for ${effect.label}`
    : `An increase of ${sizeWords(effect.step)} in ${effect.label}`;

function describeRange(study: Study, { step: { range }, unsettledWith }: Effect): string | null {
  const link =
    unsettledWith.length > 0 ? `it is linked with ${namesIn(study, unsettledWith)}` : "some links run";
  return (
    range &&
    `The data do not settle which way ${link}, so the effect could be ${inUnits(study, ...range)}; the figure given is the most cautious.`
  );
}

function describePath(study: Study, { through, direct, estimate, label, step }: Effect): string | null {
  if (through.length === 0 || direct / estimate >= 0.5) return null;
  return `Among students who are also alike in ${namesIn(study, through)}, it is ${inUnits(study, step.direct)}. The rest may pass that way, but a hidden cause shared with ${label} could mimic such a path, so this claim is less sure.`;
}

/**
 * Whether help that goes to weak students would look just like this finding, with no marks to show it. Either side of
 * a category may be the help.
 */
export function mayBeHelp({ better, variables }: Study, { estimate, evidence, level }: Effect): boolean {
  const isChecked = evidence === "withinStudent" || variables.some(({ role }) => role === "mark");
  return !isChecked && (level !== null || estimate > 0 === (better === "lower"));
}

function describeNeed(study: Study, effect: Effect): string | null {
  if (!mayBeHelp(study, effect)) return null;
  const { estimate, level, baseline, label } = effect;
  const worse = estimate > 0 === (study.better === "lower") ? level : baseline;
  return `Students who were already struggling may simply ${level === null ? "have more of it" : `be the ones with ${worse} for ${label}`}, which would make even extra help look harmful. Their earlier marks could show that.`;
}

const EVIDENCE = {
  withinStudent:
    "The evidence is fairly strong: the same student's marks move with it, and that is carried over to the outcome. That rules out lasting differences between students, but not a hard week, nor a penalty for lateness.",
  beyondEngagement: "The evidence is moderate: it holds after allowing for general engagement.",
  adjusted:
    "The evidence is limited: it holds among students who are alike in what was measured, but something unmeasured could explain it.",
} as const;

/** Each completes "The data link the outcome with ..., but". */
const DOUBTS: Readonly<Record<Exclude<Doubt, "together">, string>> = {
  engagement:
    "general engagement explains it as well: students who do more of one thing do more of everything",
  leaving:
    "it is not clear among those who were active to the end, so students leaving could explain it as well",
  overlap: "its direction depends on which other measures of the same events are held alike",
  silence: "a longer silence is nothing that a student does, and may only mean finishing early",
  feedback: "marks change what students do next in this course, so the cause may run the other way",
  notWithinStudent: "the same student's marks do not bear it out, so it may only reflect who does it",
  fewStudents: "it is no longer clear without the handful of students who favor it most",
};

function describeTogether(study: Study, joint: JointAssociation): string {
  const { variables, reversed } = joint;
  const sides = [
    ["high", variables.filter((name) => !reversed.includes(name))],
    ["low", reversed],
  ] as const;
  const pattern = sides.flatMap(([side, names]) =>
    names.length > 0 ? [`${side} ${namesIn(study, names)}`] : [],
  );
  // Holding these fixed can reverse the sign, so the sentence is false of students at large.
  const fixed = [
    ...(study.variables.some(({ role }) => role === "background") ? ["background"] : []),
    ...study.variables.filter(({ role }) => role === "mark" || role === "history").map(({ name }) => name),
    ...new Set(study.effects.filter(({ supported }) => supported).map(({ variable }) => variable)),
  ];
  return join(
    `${fixed.length > 0 ? `Among students who are alike in ${namesIn(study, fixed)}, one` : "One"} pattern of behavior goes with ${outcomeWords(study)}: ${pattern.join(", with ")}.`,
    `One standard deviation more of it goes with a difference of ${straightChange(study, joint, 1, true)}.`,
    `These measures move together too closely to tell which of them matters${study.traits.length > 0 ? ", and general engagement may explain it all" : ", if any does"}.`,
  );
}

function describeDoubts(study: Study): string[] {
  const joint = study.together.flatMap(({ variables }) => variables);
  const doubts = Object.entries(DOUBTS).flatMap(([doubt, reason]) => {
    const doubted = study.effects.filter(
      (effect) => effect.doubt === doubt && !joint.includes(effect.variable),
    );
    return doubted.length > 0
      ? [`The data link ${outcomeWords(study)} with ${eachOf(doubted)}, but ${reason}.`]
      : [];
  });
  return [...study.together.map((entry) => describeTogether(study, entry)), ...doubts];
}

function describeCause(study: Study, effect: Effect): string {
  const { estimate, step, evidence } = effect;
  return join(
    `${describeStep(effect)} appears to ${estimate > 0 ? "raise" : "lower"} ${outcomeWords(study)}: the change is about ${formatChange(step, study.passFail, true)}.`,
    study.better === "lower" && `That is for the ${estimate > 0 ? "worse" : "better"}.`,
    evidence !== "association" && EVIDENCE[evidence],
    describeNeed(study, effect),
    effect.unadjusted * estimate < 0 &&
      "With nothing held alike the trend runs the other way, so this depends on who is compared.",
    describeRange(study, effect),
    describePath(study, effect),
  );
}

/** A slope over the effect's step, among students of this mean outcome. A chance moves in log-odds, so it stays a chance. */
function overStep({ passFail }: Study, { step }: Effect, average: number, slope: number): number {
  const change = step.size * slope;
  if (!passFail) return change;
  const variance = average * (1 - average);
  return variance > 0 ? sigmoid(logit(average) + change / variance) - average : 0;
}

/**
 * The room that a chance has to move is itself an estimate, and near 0 or 1 a vague one. So each end of the interval
 * also takes in that error, as a ratio (Zou and Donner 2008), which leaves its sign as it was.
 */
function inSteps<T extends Estimate>(
  study: Study,
  effect: Effect,
  { mean, rows }: { readonly mean: number; readonly rows: number },
  own: T,
): T {
  const [estimate, ...ends] = [own.estimate, ...own.interval].map((slope) =>
    overStep(study, effect, mean, slope),
  );
  const variance = mean * (1 - mean);
  if (!study.passFail || estimate === 0) return { ...own, estimate, interval: ends };
  const ratios = [-Z_95, Z_95].map((z) => {
    const rate = sigmoid(logit(mean) + z / Math.sqrt(rows * variance));
    return Math.log(overStep(study, effect, rate, (own.estimate * rate * (1 - rate)) / variance) / estimate);
  });
  const [least, most] = extent([0, ...ratios]);
  const interval = ends.map((end) => {
    const ratio = Math.log(end / estimate);
    const widened = estimate * Math.exp(ratio > 0 ? Math.hypot(ratio, most) : -Math.hypot(ratio, least));
    return end * estimate > 0 ? clamp(widened, -1, 1) : end;
  });
  return { ...own, estimate, interval };
}

function describeSubgroups(study: Study): string[] {
  return study.subgroups.flatMap(({ variable, level, by, groups, pValue }) => {
    const effect = study.effects.find((own) => own.variable === variable && own.level === level);
    if (!effect || pValue === null) return [];
    const parts = groups.map(
      (own) => `${formatChange(inSteps(study, effect, own, own), study.passFail)} for "${own.group}"`,
    );
    return `By ${nameIn(study, by)}, the effect of ${effectName(effect)} is${study.passFail ? ", in percentage points," : ""} ${listWords(parts, 12)}. ${pValue < 0.05 ? "That is more difference than chance explains" : "Chance could explain the difference"}.`;
  });
}

/** Each finding that has an estimate in several courses, with those estimates over its step. */
export function findingsAcrossCourses(study: Study) {
  return study.acrossCourses.flatMap((courses) => {
    const effect = study.effects.find(
      ({ variable, level }) => variable === courses.variable && level === courses.level,
    );
    if (!effect) return [];
    const average = study.overview.stayed.mean;
    const [low, high] = courses.pooled.prediction.map((slope) => overStep(study, effect, average, slope));
    const pooled = {
      ...inSteps(study, effect, { mean: average, rows: study.rows }, courses.pooled),
      prediction: [low, high] as const,
    };
    const groups = courses.groups.map((own) => inSteps(study, effect, own, own));
    return [{ courses: { ...courses, groups, pooled }, effect }];
  });
}

function describeCourses(study: Study): string[] {
  return findingsAcrossCourses(study).map(({ courses: { groups, pValue, pooled }, effect }) => {
    const range = (ends: readonly number[]) => inUnits(study, ...ends);
    const [low, high] = pooled.prediction;
    return join(
      `In the ${groups.length} courses taken one by one, the effect of ${effectName(effect)} runs from ${range(extent(groups.map(({ estimate }) => estimate)))}${pValue === null ? "" : pValue < 0.05 ? ", which is more difference than chance explains" : ", which chance could explain"}.`,
      `In a new course, expect ${range(pooled.prediction)}${low * high > 0 ? "" : ", so it may not hold there"}.`,
    );
  });
}

function correlatesClearly({ rows }: Study, { unadjusted, standardized, estimate }: StudyEffect): boolean {
  return Math.abs((unadjusted * standardized) / estimate) * Math.sqrt(rows) > CLEAR_Z;
}

const mayBeZero = ({ interval: [low, high] }: StudyEffect) => low <= 0 && high >= 0;

/** Adjustment must surely take away at least half of the relation: a vague estimate does not show that. */
function isExplainedAway(effect: StudyEffect): boolean {
  const half = effect.unadjusted / 2;
  return half < effect.interval[0] || half > effect.interval[1];
}

function describeCorrelate(study: Study, effect: Effect): string {
  const { step } = effect;
  return `${describeStep(effect)} only correlates with ${outcomeWords(study)}, as far as these data show. It goes with ${inUnits(study, step.unadjusted)}, but among otherwise similar students with ${formatChange(step, study.passFail)}, which may be nothing.`;
}

function describeUnsupported(study: Study, effects: readonly Effect[]): string[] {
  const groupOf = (effect: Effect) => {
    if (!mayBeZero(effect)) return "hint";
    if (!correlatesClearly(study, effect)) return "weak";
    return isExplainedAway(effect) ? "correlate" : "open";
  };
  const [correlates, hints, open, weak] = ["correlate", "hint", "open", "weak"].map((group) =>
    effects.filter((effect) => groupOf(effect) === group),
  );
  const outcome = outcomeWords(study);
  return [
    ...describeDoubts(study),
    ...correlates.map((effect) => describeCorrelate(study, effect)),
    ...hints.map(
      (effect) =>
        `${describeStep(effect)} may ${effect.estimate > 0 ? "raise" : "lower"} ${outcome}, but that is only a hint, and may be chance.`,
    ),
    open.length > 0
      ? `The data link ${outcome} with ${eachOf(open)}, but cannot tell how much of it, if any, is an effect.`
      : "",
    weak.length > 0
      ? `The evidence is too weak to claim an effect of ${weak.map(effectName).join(", or of ")}. That does not show that there is none.`
      : "",
  ];
}

export function describeFindings(study: Study): Content {
  const effects = rankEffects(study);
  if (effects.length === 0) return paragraph("There is no behavior whose effect can be reported.");
  const causes = effects.filter(({ supported }) => supported).map((effect) => describeCause(study, effect));
  const none = `The data do not show clearly that any of the behaviors studied changes ${outcomeWords(study)}.`;
  return [
    list(causes.length > 0 ? causes : [none], "findings"),
    list([
      ...describeCourses(study),
      ...describeSubgroups(study),
      ...describeUnsupported(
        study,
        effects.filter(({ supported, doubt }) => !supported && doubt === null),
      ),
    ]),
    paragraph("All this rests on what students did, not on an experiment, so treat it as leads to try out."),
  ];
}

export const weeklyWords = ({ from, to, lag }: WeeklyEffect): string =>
  `${plainName(from)} on ${plainName(to)}, ${lag === 0 ? "in the same week" : `${counted(lag, "week")} later`}`;

export function describeWeeks(study: WeeklyStudy, page: Page<"graph" | "effects">): Description {
  const { students, rows, effects, feedback, tiers, edges } = study;
  const findings = effects
    .filter(({ supported }) => supported)
    .map(
      (effect) =>
        `There appears to be an effect of ${weeklyWords(effect)}: ${formatSigned(effect.estimate)} per unit (95% interval ${formatInterval(effect.interval, 2)}).`,
    );
  return {
    title: "What drives what, week by week",
    content: [
      paragraph(
        `This study follows ${studentCount(students)} over ${counted(rows, "student week")}, and compares each student with their own other weeks.`,
      ),
      section(
        "Findings",
        list(
          findings.length > 0
            ? findings
            : ["The data do not show clearly that any variable changes another."],
          "findings",
        ),
        list(feedback.map(([a, b]) => `${plainName(a)} and ${plainName(b)} each affect the other.`)),
      ),
      section(
        "Effects",
        page.figure("effects"),
        table(
          effects.toSorted((a, b) => a.pValue - b.pValue),
          [["Effect of", weeklyWords], ...ESTIMATE_COLUMNS, ["Supported", ({ supported }) => supported]],
          200,
        ),
      ),
      fitsDiagram(tiers.flat().length, edges.length) && page.figure("graph"),
      section(
        "What was assumed",
        list([
          "The data cannot rule out a hidden common cause that changes from week to week, such as illness or workload.",
          '"Not supported" is not "no effect".',
        ]),
      ),
    ],
  };
}
