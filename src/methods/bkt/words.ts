// Knowledge tracing in words.

import { formatCount } from "../../core/number-format.ts";
import { counted } from "../../core/wording.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import {
  type Column,
  type Content,
  type Description,
  facts,
  formatScore,
  longTable,
  type Page,
  paragraph,
  section,
  sideBySide,
  spellOut,
} from "../../view/document.ts";
import { type Audience, countWords, mayShow, WITHHELD } from "../../view/privacy.ts";
import { describeScores, listVerdicts } from "../../view/sections.ts";
import type { BktDetector } from "./contextual/detector.ts";
import type { GuessSlipLabels } from "./contextual/hindsight.ts";
import type { BktValidation } from "./cross-validate.ts";
import type { BktDiagnosis, BktSkillDiagnosis } from "./diagnose.ts";
import type { BktState } from "./state.ts";
import type { BktTrace } from "./trace.ts";
import type { AnyBktModel, BktParams, ContextualBktModel } from "./types.ts";

export type BktResult =
  AnyBktModel | BktDiagnosis | BktTrace | BktState | BktValidation | BktDetector | GuessSlipLabels;

export const RATE_COLUMNS: readonly Column<BktParams & { readonly skill: string }>[] = [
  ["Skill", ({ skill }) => skill],
  ["Prior", ({ prior }) => prior],
  ["Learn", ({ learn }) => learn],
  ["Guess", ({ guess }) => guess],
  ["Slip", ({ slip }) => slip],
  ["Forget", ({ forget }) => forget || null],
];

/** A skill without a count of students was written by hand, or saved before they were counted. */
export const shownSkills = <Skill extends { readonly students?: number }>(
  skills: readonly Skill[],
  audience: Audience,
) => skills.filter(({ students }) => !students || mayShow(students, audience));

/** A term that the log lacks, such as hints, has no weight and is left out. */
function describeContext({ terms, guess, slip, actionTerms, ifRight, ifWrong }: ContextualBktModel): Content {
  const isUsed = (_: unknown, at: number) => guess.slopes[at] || slip.slopes[at];
  return section(
    "What context adds, in log-odds",
    sideBySide({
      Term: terms.filter(isUsed),
      Guess: guess.slopes.filter(isUsed),
      Slip: slip.slopes.filter(isUsed),
    }),
    ifRight.slopes.some(Boolean) &&
      sideBySide({ Term: actionTerms, "Known, if right": ifRight.slopes, "Known, if wrong": ifWrong.slopes }),
  );
}

export const wordForgetting = (forgets: unknown): string =>
  forgets
    ? "Skills fade with time."
    : "It has no forgetting, which needs the option time and worse answers after a gap.";

export function describeBkt(model: AnyBktModel, page: Page<"rates">): Description {
  const isPlain = model.kind === "bkt";
  const skills = shownSkills(model.skills, page);
  const isCut = skills.length < model.skills.length;
  const measures = isPlain
    ? { AIC: formatScore(model.aic), BIC: formatScore(model.bic) }
    : { "Without context": formatScore(model.standardLogLikelihood) };
  return {
    title: isPlain ? "Knowledge tracing" : "Contextual knowledge tracing",
    // The notes "all-right" and "all-wrong" would give the answers of a withheld skill. The table flags the others.
    notes: model.notes.filter(({ code }) => !(isCut && code.startsWith("all-"))),
    content: [
      paragraph(
        `The model has ${counted(model.skills.length, "skill")}.`,
        wordForgetting(model.decay),
        "Prior is the chance of knowing a skill at the start, learn of learning it at an answer, guess of being right without it, and slip of being wrong with it.",
        isCut && WITHHELD,
      ),
      skills.length > 0 && page.figure("rates", { individuals: page.individuals }),
      longTable(skills, [
        ...RATE_COLUMNS,
        ["Students", ({ students }) => students || null],
        ["Answers", ({ answers }) => answers || null],
        ["Flags", ({ flags }) => flags.map(spellOut).join(", ") || null],
      ]),
      model.rows > 0 &&
        skills.length > 0 &&
        section(
          "Fit",
          facts({ Answers: model.rows, "Log-likelihood": formatScore(model.logLikelihood), ...measures }),
        ),
      !isPlain && skills.length > 0 && describeContext(model),
    ],
  };
}

export function describeDiagnosis(diagnosis: BktDiagnosis, page: Page<"curves">): Description {
  const skills = shownSkills(diagnosis.skills, page);
  const hasFewMasters = ({ masteredStudents }: BktSkillDiagnosis) => !mayShow(masteredStudents, page);
  return {
    title: "How each skill is taught",
    content: [
      listVerdicts(skills),
      paragraph(skills.length < diagnosis.skills.length && WITHHELD),
      skills.length > 0 && page.figure("curves"),
      longTable(skills, [
        ...RATE_COLUMNS,
        ["Verdict", ({ verdict }) => spellOut(verdict)],
        [
          "Mastered by",
          ({ masteredStudents, students }) =>
            `${countWords(masteredStudents, students, page)} of ${formatCount(students)}`,
        ],
        ["Stuck", ({ stuckStudents, students }) => countWords(stuckStudents, students, page)],
        ["Answers after mastery", (skill) => (hasFewMasters(skill) ? null : skill.wastedAnswers)],
        ["Time after mastery", (skill) => (hasFewMasters(skill) ? null : skill.wastedTime)],
      ]),
    ],
  };
}

export function describeTrace(trace: BktTrace, page: Page<"mastery">): Description {
  const { knownBefore, pCorrect, knownAfter } = trace;
  return {
    title: "Knowledge tracing",
    content: [
      page.figure("mastery"),
      sideBySide({
        Answer: knownAfter.map((_, at) => at + 1),
        "Known before": knownBefore,
        Predicted: pCorrect,
        "Known after": knownAfter,
      }),
    ],
  };
}

export function describeBktState({ skills }: BktState): Description {
  return {
    title: "What one student knows",
    content: [
      paragraph(`The student practiced ${counted(skills.length, "skill")}.`),
      longTable(skills, [
        ["Skill", ({ skill }) => skill],
        ["Answers", ({ answers }) => answers],
        ["Known", ({ logOdds }) => sigmoid(logOdds)],
      ]),
    ],
  };
}

export function describeLabels({ knownGivenNextTwo, knownGivenOwnAndNextTwo }: GuessSlipLabels): Description {
  return {
    title: "Known, in hindsight",
    content: sideBySide({
      Answer: knownGivenNextTwo.map((_, at) => at + 1),
      "Given the next two": knownGivenNextTwo,
      "Given its own too": knownGivenOwnAndNextTwo,
    }),
  };
}

export function describeBktValidation(validation: BktValidation, page: Page<"calibration">): Description {
  const title = `Cross-validation of ${validation.contextual ? "contextual " : ""}knowledge tracing`;
  const introduction = `The scores are for held-out students, in ${counted(validation.folds.length, "fold")}.`;
  return describeScores(title, validation, page, introduction);
}

export function describeDetector(
  { label, terms, slopes, validation }: BktDetector,
  page: Page<"calibration">,
): Description {
  const introduction = "The scores are for held-out students.";
  const { title, content } = describeScores(`Detector of ${label}`, validation, page, introduction);
  const weights = sideBySide({ Term: terms, "Log-odds": slopes });
  return { title, content: [content, section("Weights", weights)] };
}
