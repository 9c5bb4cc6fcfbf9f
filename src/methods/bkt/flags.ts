// The flags of a skill's fit, and the totals and notes of a whole model.

import { compareText } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { counted, quoteAll } from "../../core/wording.ts";
import type { Tally } from "./fitting/sequences.ts";
import type { BktColumns, BktFlag, BktModel, BktSkill } from "./types.ts";

const FEW_STUDENTS = 10;

const MEANINGS: Readonly<Record<BktFlag, string>> = {
  "one-answer-each":
    "No student answered twice, so only the share of right answers is known, and the learning rate is not estimated",
  "all-right": "Every answer is right, so the parameters cannot be told apart",
  "all-wrong": "Every answer is wrong, so the parameters cannot be told apart",
  "few-students": "Fewer than 10 students answered, so the estimates are rough",
  "not-identified": "Other values fit as well as those given, so there are no standard errors",
  "at-bound": "A parameter lies at the edge of its range, where it has no standard error",
  degenerate: "Guess and slip sum to 1 or more, so right answers do not raise mastery",
  "not-converged": "The search ran out of steps before it settled",
};

/** The flags that follow from the amount and kind of data alone. */
export function flagThinData({ students, answers, rightAnswers }: Tally): BktFlag[] {
  const flags: BktFlag[] = [];
  if (answers === students) flags.push("one-answer-each");
  if (rightAnswers === answers) flags.push("all-right");
  if (rightAnswers === 0) flags.push("all-wrong");
  if (students < FEW_STUDENTS) flags.push("few-students");
  return flags;
}

export function isFlagNote({ code }: Note): boolean {
  return Object.hasOwn(MEANINGS, code);
}

/** One note for each flag in use, naming its skills. */
function describeFlags(skills: readonly BktSkill[]): Note[] {
  return (Object.keys(MEANINGS) as BktFlag[]).flatMap((flag) => {
    const names = skills.filter(({ flags }) => flags.includes(flag)).map(({ skill }) => skill);
    const message = `${MEANINGS[flag]} (${counted(names.length, "skill")}: ${quoteAll(names)}).`;
    return noteIf(names.length > 0, flag, message);
  });
}

/** Totals and notes for a set of fitted skills. They depend on the set alone, so a merge equals a serial fit. */
export function assembleModel(
  fitted: readonly BktSkill[],
  columns: BktColumns,
  notes: readonly Note[],
  { studentShifts, decay, firstAttempt }: Pick<BktModel, "studentShifts" | "decay" | "firstAttempt"> = {},
): BktModel {
  const skills = [...fitted].sort((a, b) => compareText(a.skill, b.skill));
  const total = (field: "logLikelihood" | "answers" | "parameters") =>
    skills.reduce((sum, skill) => sum + skill[field], 0);
  const [logLikelihood, rows] = [total("logLikelihood"), total("answers")];
  const parameters = total("parameters") + Object.keys(studentShifts ?? {}).length;
  return {
    kind: "bkt",
    version: decay ? 2 : 1,
    skills,
    logLikelihood,
    parameters,
    aic: rows > 0 ? 2 * parameters - 2 * logLikelihood : null,
    bic: rows > 0 ? Math.log(rows) * parameters - 2 * logLikelihood : null,
    rows,
    columns,
    ...(studentShifts && { studentShifts }),
    ...(decay && { decay }),
    ...(firstAttempt === 0 && { firstAttempt }),
    notes: [...notes, ...describeFlags(skills)],
  };
}
