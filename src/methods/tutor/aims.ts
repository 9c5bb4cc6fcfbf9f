// What a question is worth under each aim, and the reasons for a choice or for none.

import { formatNumber, formatPercent } from "../../core/number-format.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { hasRun } from "../../model/mastery.ts";
import type { Forecast, Verdict, View } from "./engines/engine.ts";

/** Why `chooseNext` has no choice. */
export type StopCode =
  /** Every skill of the candidates is mastered. */
  | "mastered"
  /** The skills that are left need a teacher: more of the same has not brought mastery. */
  | "stuck"
  /** The student keeps answering rightly, but the model cannot reach `mastery` on the skills that are left. */
  | "outOfReach"
  | "nothingDue"
  /** The precision has been reached. */
  | "measured"
  /** The candidates, or `maxAnswers`, ran out first. */
  | "exhausted";

export interface AimSettings {
  readonly aim: "practice" | "review" | "measure";
  readonly target?: number;
  readonly patience?: number;
  readonly se?: number;
  readonly maxAnswers?: number;
}

interface Situation {
  /** On each skill of the candidates. */
  readonly verdicts: ReadonlyMap<string, Verdict>;
  readonly trait: View["trait"];
  readonly forgets: boolean;
  /** Whether `known` is the chance that a skill is known, as under BKT, or that of getting a typical item right. */
  readonly hasKnownState: boolean;
  readonly answers: number;
  readonly inARow: number;
}

interface Worth {
  readonly value: number;
  readonly isLastResort: boolean;
}

interface Stop {
  readonly stop: StopCode;
  readonly reason: string;
}

export interface Aim {
  /** Undefined for a candidate that does not serve the aim. */
  weigh(forecast: Forecast, item: string): Worth | undefined;
  /** Orders the items that are of equal worth, and seen equally long ago. Lower is better. */
  misfit(forecast: Forecast): number;
  explain(forecast: Forecast): string;
  stop(): Stop;
}

const USUAL_TARGET = 0.7;
const USUAL_PATIENCE = 30;
const USUAL_ABILITY_SE = 0.3;
const USUAL_SKILL_SE = 0.2;
const nothingLeft = ({ trait }: Situation): Stop => ({
  stop: "exhausted",
  reason: trait?.asked.length
    ? "No new item is left, and IRT counts only the first answer to each."
    : "There is no candidate with a skill to choose from.",
});

const worth = (value: number, isLastResort = false): Worth => ({ value, isLastResort });
const wordChance = ({ pCorrect }: Forecast) =>
  `The chance of getting this question right is ${formatPercent(pCorrect)}.`;

/**
 * Right answers to easy items prove little, and would earn mastery too soon. So unless a target is given, BKT goes by
 * `progress`, and the other models ask nothing easier than the skill's typical item, except of a student who is stuck.
 */
function misfitOf({ pCorrect, progress }: Forecast, lead: Verdict | undefined, target?: number): number {
  if (target === undefined && progress !== undefined) return -progress;
  const typical = lead && !lead.standing.stuck ? lead.standing.pCorrect : 1;
  return Math.abs(pCorrect - (target ?? Math.min(USUAL_TARGET, typical)));
}

/** Weighs each skill once. A step of several skills is worth as much as the best of them, its `lead`. */
function weighSkills({ verdicts }: Situation, weigh: (verdict: Verdict) => Worth | undefined) {
  const open = new Map<string, Worth & Verdict>();
  for (const [skill, verdict] of verdicts) {
    const found = weigh(verdict);
    if (found) open.set(skill, { ...verdict, ...found });
  }
  const lead = ({ skills }: Forecast) => {
    let best: (Worth & Verdict) | undefined;
    for (const skill of skills) {
      const own = open.get(skill);
      if (
        own &&
        (!best || (Number(best.isLastResort) - Number(own.isLastResort) || own.value - best.value) > 0)
      )
        best = own;
    }
    return best;
  };
  return { open, lead };
}

const skillsWhere = ({ verdicts }: Situation, holds: (verdict: Verdict) => boolean) =>
  [...verdicts]
    .filter(([, verdict]) => holds(verdict))
    .map(([skill]) => skill)
    .sort();

function wordPractice({ standing, record }: Verdict, { hasKnownState, inARow }: Situation): string {
  const { skill, answers, known, threshold, stuck, due } = standing;
  if (stuck)
    return `The student is stuck on ${quote(skill)} after ${answers} answers, and there is nothing else to ask. Offer help before this question.`;
  if (answers === 0) return `${quote(skill)} has not been practiced yet.`;
  if (due) return `${quote(skill)} was mastered, and has faded.`;
  const [has, needs] = [known, threshold].map(formatPercent);
  const measure = hasKnownState ? "that it is known" : "on a typical new question";
  const shortfall =
    known < threshold
      ? `the chance ${measure} is ${has === needs ? "just" : `${has},`} short of ${needs}`
      : hasRun(record, inARow) || inARow === 1
        ? "it needs a right answer"
        : `it needs ${inARow} right answers in a row`;
  return `${quote(skill)} is not mastered: after ${counted(answers, "answer")} ${shortfall}.`;
}

function stopPractice(situation: Situation): Stop {
  const stuck = skillsWhere(situation, ({ standing }) => standing.stuck);
  const beyond = skillsWhere(situation, ({ isOutOfReach }) => isOutOfReach);
  const due = skillsWhere(situation, ({ standing }) => standing.due);
  const reasons = [
    stuck.length > 0 &&
      `The student is stuck on ${quoteAll(stuck)}, and needs help more than further questions.`,
    beyond.length > 0 &&
      `Ten right answers running have not reached the threshold on ${quoteAll(beyond)}: lower mastery, or check the model.`,
  ].filter(Boolean);
  if (reasons.length > 0)
    return { stop: stuck.length > 0 ? "stuck" : "outOfReach", reason: reasons.join(" ") };
  return {
    stop: "mastered",
    reason: `Every skill is mastered.${due.length > 0 ? ` Due for review: ${quoteAll(due)}.` : ""}`,
  };
}

function aimToPractice(situation: Situation, { target, patience = USUAL_PATIENCE }: AimSettings): Aim {
  const { trait, verdicts } = situation;
  const asked = new Set(trait?.asked);
  const { open, lead } = weighSkills(situation, (verdict) => {
    const { mastered, stuck, answers } = verdict.standing;
    return mastered || verdict.isOutOfReach || (stuck && answers >= patience)
      ? undefined
      : worth(verdict.gain, stuck);
  });
  // IRT needs no skills, and can still pick an item of the right difficulty.
  const withoutSkill = trait && worth(0);
  return {
    weigh: (forecast, item) =>
      asked.has(item) ? undefined : forecast.skills.length > 0 ? lead(forecast) : withoutSkill,
    misfit: (forecast) => misfitOf(forecast, lead(forecast), target),
    explain(forecast) {
      const verdict = lead(forecast);
      return `${verdict ? wordPractice(verdict, situation) : "Of the items left, this one suits the student's ability best."} ${wordChance(forecast)}`;
    },
    stop: () => (open.size > 0 || verdicts.size === 0 ? nothingLeft(situation) : stopPractice(situation)),
  };
}

function aimToReview(situation: Situation, { target }: AimSettings): Aim {
  const { open, lead } = weighSkills(situation, ({ standing }) =>
    standing.due ? worth(-(standing.dueAt ?? 0)) : undefined,
  );
  return {
    weigh: lead,
    misfit: (forecast) => misfitOf(forecast, lead(forecast), target),
    explain: (forecast) =>
      `${quote(lead(forecast)?.standing.skill)} was mastered, and has faded: ${counted(open.size, "skill is", "skills are")} due for review. ${wordChance(forecast)}`,
    stop: () => ({
      stop: "nothingDue",
      reason: situation.forgets
        ? "No mastered skill is due for review."
        : "The model has no forgetting by elapsed time, so nothing falls due. BKT and logistic tracing fit it where a column of times is named (the option time) and answers get worse after breaks.",
    }),
  };
}

/** Maximum posterior-weighted information (van der Linden 1998), until the posterior is narrow enough. */
function aimToMeasureAbility(
  { ability, se, sd, asked }: NonNullable<View["trait"]>,
  goal = USUAL_ABILITY_SE * sd,
  isCut = false,
): Aim {
  const answered = new Set(asked);
  const estimate = `After ${counted(asked.length, "item")}, ability is ${ability.toFixed(2).replace(/^-(?=0.00)/, "")} with a standard error of ${formatNumber(se)}`;
  const wanted = `the ${formatNumber(goal)} wanted`;
  return {
    weigh: ({ information }, item) =>
      se <= goal || isCut || answered.has(item) ? undefined : worth(information),
    misfit: () => 0,
    explain: () => `${estimate}, above ${wanted}. This item tells the most about it.`,
    stop: () =>
      se <= goal
        ? { stop: "measured", reason: `${estimate}, within ${wanted}.` }
        : {
            stop: "exhausted",
            reason: `${estimate}, above ${wanted}, but ${isCut ? "maxAnswers is reached" : "no item is left"}.`,
          },
  };
}

/** These models give no error of their own, so that of a share among the skill's answers stands in. */
function aimToMeasureSkills(situation: Situation, goal = USUAL_SKILL_SE, isCut = false): Aim {
  const { open, lead } = weighSkills(situation, ({ standing: { known, answers } }) => {
    const se = Math.sqrt((known * (1 - known)) / (answers + 1));
    return answers === 0 || se > goal ? worth(se) : undefined;
  });
  return {
    weigh: (forecast) => (isCut ? undefined : lead(forecast)),
    misfit: ({ information }) => -information,
    explain(forecast) {
      const { skill, answers = 0 } = lead(forecast)?.standing ?? {};
      const doubt =
        answers === 0 ? "has not been tested yet" : `is still in doubt after ${counted(answers, "answer")}`;
      return `${quote(skill)} ${doubt}. ${wordChance(forecast)}`;
    },
    stop() {
      if (situation.verdicts.size === 0) return nothingLeft(situation);
      return open.size === 0
        ? {
            stop: "measured",
            reason: `Every skill is measured to a rough standard error of ${formatNumber(goal)}.`,
          }
        : {
            stop: "exhausted",
            reason: `maxAnswers is reached, with ${counted(open.size, "skill")} not yet measured.`,
          };
    },
  };
}

export function createAim(situation: Situation, settings: AimSettings): Aim {
  const { aim, se, maxAnswers = Infinity } = settings;
  if (aim === "practice") return aimToPractice(situation, settings);
  if (aim === "review") return aimToReview(situation, settings);
  const isCut = situation.answers >= maxAnswers;
  return situation.trait
    ? aimToMeasureAbility(situation.trait, se, isCut)
    : aimToMeasureSkills(situation, se, isCut);
}
