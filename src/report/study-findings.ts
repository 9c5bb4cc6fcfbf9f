// A study's effects as sentences.

import { formatNumber, formatSigned } from "../core/number-format.ts";
import { listWords } from "../core/wording.ts";
import type { Study, StudyEffect } from "../study/types.ts";
import { type Content, join, list, paragraph } from "../view/document.ts";
import { outcomeWords, rankEffects, stepOf } from "./figures/study-units.ts";

/** A raw correlation is mentioned only if it lies this many standard errors from zero. */
const CLEAR_Z = 3;

export function signedRange([low, high]: readonly [number, number], factor: number): string {
  return `${formatSigned(low * factor)} to ${formatSigned(high * factor)}`;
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

function describeCause(study: Study, effect: StudyEffect): string {
  const { factor } = stepOf(study, effect);
  const size =
    formatNumber(Math.abs(effect.estimate * factor), 2) + (study.passFail ? " percentage points" : "");
  const verb = effect.estimate > 0 ? "raise" : "lower";
  return join(
    `${introduce(study, effect)} appears to ${verb} ${outcomeWords(study)}.`,
    `${describeStep(study, effect)} ${verb}s it by about ${size} (95% interval ${signedRange(effect.interval, factor)}).`,
    effect.unadjusted * effect.estimate < 0 &&
      "Without adjustment the relation runs the other way, so this finding depends on what was adjusted for.",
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
  const [hints, open, weak] = ["hint", "open", "weak"].map((group) =>
    listWords(members(group).map(effectName), 12),
  );
  return list([
    ...members("correlate").map((effect) => describeCorrelate(study, effect)),
    hints &&
      `There is a hint of an effect of ${hints}. With this many behaviors tested, it is too weak to claim.`,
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
      effects.filter(({ supported }) => !supported),
    ),
  ];
}
