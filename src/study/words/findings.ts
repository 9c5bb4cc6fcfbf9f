// The effects that a study finds, in sentences and in steps that a reader can picture.

import { formatInterval, formatNumber, formatSigned, roundStep } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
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
import { CLEAR_Z } from "../policy.ts";
import type { WeeklyEffect, WeeklyStudy } from "../weeks/weeks.ts";
import { meansPassing, outcomeWords } from "./names.ts";

interface EffectStep {
  /** Turns an effect per unit into the outcome's change per step; for a pass/fail outcome, in percentage points. */
  readonly factor: number;
  /** Such as "+10 percentage points" or "yes instead of no". */
  readonly text: string;
}

function sizeOfStep({ variables, model }: Study, { variable, sd }: StudyEffect): number | "share" {
  const formula = variables.find(({ name }) => name === variable)?.formula ?? "";
  const column = model.features.find(({ coding }) => coding.name === variable)?.columns[0];
  const isWithinOne = !column || (column.range[0] >= 0 && column.range[1] <= 1);
  if (formula.startsWith("share(") && isWithinOne) return "share";
  // Only a variable of zeros and ones has a variance as large as mean × (1 - mean).
  const isFlag = column && isWithinOne && column.sd ** 2 > 0.98 * column.mean * (1 - column.mean);
  const isCount = /^(count|distinct|sessions|streak)\([^/]*\)$/.test(formula);
  const isWhole = isCount || (column?.range.every(Number.isInteger) && !isWithinOne);
  return isFlag || !(sd > 0) ? 1 : Math.max(isWhole ? 1 : 0, roundStep(sd));
}

/** A round step near one standard deviation: a difference that is common between two students. */
export function stepOf(study: Study, effect: StudyEffect): EffectStep {
  const scale = study.passFail ? 100 : 1;
  if (effect.level !== null) return { factor: scale, text: `${effect.level} instead of ${effect.baseline}` };
  const size = sizeOfStep(study, effect);
  if (size === "share") return { factor: scale / 10, text: "+10 percentage points" };
  return { factor: scale * size, text: `+${formatNumber(size)}` };
}

export const scaleInterval = ([low, high]: readonly [number, number], factor: number): [number, number] => [
  low * factor,
  high * factor,
];

export { meansPassing, outcomeWords };

/** Supported effects first, and the larger before the smaller. */
export function rankEffects({ effects }: Study): StudyEffect[] {
  return effects.toSorted(
    (a, b) =>
      Number(b.supported) - Number(a.supported) || Math.abs(b.standardized) - Math.abs(a.standardized),
  );
}

export function signedRange(interval: readonly [number, number], factor: number): string {
  return scaleInterval(interval, factor)
    .map((end) => formatSigned(end))
    .join(" to ");
}

const effectName = ({ variable, level }: StudyEffect): string =>
  level === null ? variable : `${variable} = ${level}`;

function introduce({ variables }: Study, { variable }: StudyEffect): string {
  const description = variables.find(({ name }) => name === variable)?.description;
  return description ? `${variable} (${description})` : variable;
}

function describeStep(study: Study, effect: StudyEffect): string {
  const { text } = stepOf(study, effect);
  return effect.level === null ? `An increase of ${text.slice(1)}` : `Having ${text}`;
}

function describeRange(study: Study, effect: StudyEffect): string | null {
  if (!effect.range) return null;
  const link =
    effect.unsettledWith.length > 0
      ? `it is linked with ${listWords(effect.unsettledWith, 4)}`
      : "some links run";
  const range = signedRange(effect.range, stepOf(study, effect).factor);
  return `The data do not settle which way ${link}, so the effect could be ${range}; the figure given is the most cautious.`;
}

function describePath(study: Study, effect: StudyEffect): string | null {
  const { through, direct, estimate, variable } = effect;
  if (through.length === 0 || direct / estimate >= 0.5) return null;
  const [others, own] = [listWords(through, 4), formatSigned(direct * stepOf(study, effect).factor)];
  return `Most of this passes through ${others}: with ${through.length > 1 ? "those" : "that"} held fixed, the effect is ${own}. A hidden common cause of ${variable} and ${others} could mimic such a path, so this claim is less sure.`;
}

const EVIDENCE = {
  withinStudent:
    "The same student gets better or worse marks as this changes, and the figure carries that over to the outcome. That rules out lasting differences between students, but not a temporary cause, such as a hard week, nor a marking rule, such as a penalty.",
  beyondEngagement: "It holds after allowing for general engagement.",
  adjusted:
    "It holds among students who are alike in what was measured; something unmeasured could still explain it.",
} as const;

/** Each completes "There is a link between the outcome and ..., but". */
const DOUBTS: Readonly<Record<Exclude<Doubt, "together">, string>> = {
  engagement:
    "general engagement explains it as well: students who do more of one thing do more of everything",
  leaving:
    "it is not clear among those who were active to the end, so students leaving could explain it as well",
  feedback: "marks change what students do next in this course, so the cause may run the other way",
  notWithinStudent: "the same student's marks do not bear it out, so it may only reflect who does it",
  fewStudents: "it rests on a handful of students, and is gone without them",
};

function describeTogether(
  study: Study,
  { variables, reversed, estimate, interval }: JointAssociation,
): string {
  const factor = study.passFail ? 100 : 1;
  const sides = [
    ["high", variables.filter((name) => !reversed.includes(name))],
    ["low", reversed],
  ] as const;
  const pattern = sides.flatMap(([side, names]) =>
    names.length > 0 ? [`${side} ${listWords(names, 12)}`] : [],
  );
  // Holding these fixed can reverse the sign, so the sentence is false of students at large.
  const fixed = [
    ...(study.variables.some(({ role }) => role === "background") ? ["background"] : []),
    ...study.variables.filter(({ role }) => role === "mark").map(({ name }) => name),
    ...new Set(study.effects.filter(({ supported }) => supported).map(({ variable }) => variable)),
  ];
  return join(
    `${fixed.length > 0 ? `Among students who are alike in ${listWords(fixed, 12)}, one` : "One"} pattern of behavior goes with ${outcomeWords(study)}: ${pattern.join(", with ")}.`,
    `One standard deviation more of it goes with a difference of ${formatSigned(estimate * factor)}${study.passFail ? " percentage points" : ""} (95% interval ${signedRange(interval, factor)}).`,
    `These measures move together too closely to tell which of them matters${study.traits.length > 0 ? ", and general engagement may explain it all" : ", if any does"}.`,
  );
}

function describeDoubts(study: Study): string[] {
  const joint = study.together.flatMap(({ variables }) => variables);
  const doubts = Object.entries(DOUBTS).flatMap(([doubt, reason]) => {
    const names = study.effects
      .filter((effect) => effect.doubt === doubt && !joint.includes(effect.variable))
      .map(effectName);
    return names.length > 0
      ? [`There is a link between ${outcomeWords(study)} and ${listWords(names, 12)}, but ${reason}.`]
      : [];
  });
  return [...study.together.map((entry) => describeTogether(study, entry)), ...doubts];
}

function describeCause(study: Study, effect: StudyEffect): string {
  const { factor } = stepOf(study, effect);
  const size = formatNumber(effect.estimate * factor, 2) + (study.passFail ? " percentage points" : "");
  const verb = effect.estimate > 0 ? "raise" : "lower";
  return join(
    `${introduce(study, effect)} appears to ${verb} ${outcomeWords(study)}.`,
    `${describeStep(study, effect)} ${effect.estimate > 0 ? "raises" : "changes"} it by about ${size} (95% interval ${signedRange(effect.interval, factor)}).`,
    effect.evidence !== "association" && EVIDENCE[effect.evidence],
    effect.unadjusted * effect.estimate < 0 &&
      "Without adjustment the relation runs the other way, so this finding depends on what was adjusted for.",
    effect.nonlinearIn.length > 0 && `The adjustment allows for a curve in ${listWords(effect.nonlinearIn)}.`,
    describeRange(study, effect),
    describePath(study, effect),
  );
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

function describeCorrelate(study: Study, effect: StudyEffect): string {
  const { factor } = stepOf(study, effect);
  const raw = formatSigned(effect.unadjusted * factor) + (study.passFail ? " percentage points" : "");
  return join(
    `${introduce(study, effect)} only correlates with ${outcomeWords(study)}, as far as these data show.`,
    `${describeStep(study, effect)} goes with ${raw}, but among otherwise similar students the difference is ${formatSigned(effect.estimate * factor)} (${signedRange(effect.interval, factor)}), which may be nothing.`,
  );
}

function describeUnsupported(study: Study, effects: readonly StudyEffect[]): Content {
  const groupOf = (effect: StudyEffect) => {
    if (!mayBeZero(effect)) return "hint";
    if (!correlatesClearly(study, effect)) return "weak";
    return isExplainedAway(effect) ? "correlate" : "open";
  };
  const members = (group: string) => effects.filter((effect) => groupOf(effect) === group);
  const [open, weak] = ["open", "weak"].map((group) => listWords(members(group).map(effectName), 12));
  const hints = listWords(
    members("hint").map((effect) => `${effectName(effect)} (${effect.estimate > 0 ? "upward" : "downward"})`),
    12,
  );
  return list([
    ...describeDoubts(study),
    ...members("correlate").map((effect) => describeCorrelate(study, effect)),
    hints &&
      `There is a hint of an effect of ${hints}, but it falls short of the stricter test that a claim must pass.`,
    open &&
      `There is a correlation between ${outcomeWords(study)} and ${open}, but the data cannot tell how much of it, if any, is an effect.`,
    weak &&
      `The evidence is too weak to claim an effect of ${weak}. That does not show that there is none: see the intervals below.`,
  ]);
}

export function describeFindings(study: Study): Content {
  const effects = rankEffects(study);
  if (effects.length === 0)
    return paragraph("No behavior was left to study, so there are no effects to report.");
  const causes = effects.filter(({ supported }) => supported).map((effect) => describeCause(study, effect));
  const none = `The data do not show clearly that any of the behaviors studied changes ${outcomeWords(study)}.`;
  return [
    list(causes.length > 0 ? causes : [none], "findings"),
    describeUnsupported(
      study,
      effects.filter(({ supported, doubt }) => !supported && doubt === null),
    ),
  ];
}

export const weeklyWords = ({ from, to, lag }: WeeklyEffect): string =>
  `${from} on ${to}, ${lag === 0 ? "in the same week" : `${counted(lag, "week")} later`}`;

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
        `This study follows ${counted(students, "student")} over ${counted(rows, "student week")}, and compares each student with their own other weeks.`,
      ),
      section(
        "Findings",
        list(
          findings.length > 0
            ? findings
            : ["The data do not show clearly that any variable changes another."],
          "findings",
        ),
        list(feedback.map(([a, b]) => `${a} and ${b} each affect the other.`)),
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
