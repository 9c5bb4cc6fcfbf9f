// Knowledge tracing in words.

import { counted } from "../../core/wording.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { sum } from "../../numeric/summary.ts";
import {
  type Column,
  type Content,
  type Description,
  facts,
  formatScore,
  MOST_ENTRIES,
  type Page,
  paragraph,
  section,
  spellOut,
  table,
} from "../../view/document.ts";
import { describeScores, listVerdicts } from "../../view/sections.ts";
import type { BktDetector } from "./contextual/detector.ts";
import type { GuessSlipLabels } from "./contextual/hindsight.ts";
import type { BktValidation } from "./cross-validate.ts";
import type { BktDiagnosis } from "./diagnose.ts";
import type { BktState } from "./live.ts";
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

function describeContext({ terms, guess, slip, actionTerms, ifRight, ifWrong }: ContextualBktModel): Content {
  return section(
    "What context adds, in log-odds",
    table(
      [...terms.keys()],
      [
        ["Known before the answer", (term) => terms[term]],
        ["Guess", (term) => guess.slopes[term]],
        ["Slip", (term) => slip.slopes[term]],
      ],
    ),
    table(
      [...actionTerms.keys()],
      [
        ["Known after it", (term) => actionTerms[term]],
        ["Known, if right", (term) => ifRight.slopes[term]],
        ["Known, if wrong", (term) => ifWrong.slopes[term]],
      ],
    ),
  );
}

export function describeBkt(model: AnyBktModel, page: Page<"rates">): Description {
  const isPlain = model.kind === "bkt";
  const measures = isPlain
    ? { AIC: formatScore(model.aic), BIC: formatScore(model.bic) }
    : { "Without context": formatScore(model.standardLogLikelihood) };
  return {
    title: isPlain ? "Knowledge tracing" : "Contextual knowledge tracing",
    content: [
      paragraph(
        `The model has ${counted(model.skills.length, "skill")}.`,
        "Prior is the chance of knowing a skill at the start, learn of learning it at an answer, guess of being right without it, and slip of being wrong with it.",
      ),
      page.figure("rates"),
      table(
        model.skills,
        [
          ...RATE_COLUMNS,
          ["Students", ({ students }) => students || null],
          ["Answers", ({ answers }) => answers || null],
          ["Flags", ({ flags }) => flags.map(spellOut).join(", ") || null],
        ],
        MOST_ENTRIES,
      ),
      model.rows > 0 &&
        section(
          "Fit",
          facts({ Answers: model.rows, "Log-likelihood": formatScore(model.logLikelihood), ...measures }),
        ),
      !isPlain && describeContext(model),
    ],
  };
}

export function describeDiagnosis(diagnosis: BktDiagnosis, page: Page<"curves">): Description {
  return {
    title: "How each skill is taught",
    content: [
      listVerdicts(diagnosis.skills),
      page.figure("curves"),
      table(
        diagnosis.skills,
        [
          ...RATE_COLUMNS,
          ["Verdict", ({ verdict }) => spellOut(verdict)],
          ["Mastered by", ({ masteredStudents, students }) => `${masteredStudents} of ${students}`],
          ["Answers after mastery", ({ wastedAnswers }) => wastedAnswers],
          ["Time after mastery", ({ wastedTime }) => wastedTime],
        ],
        MOST_ENTRIES,
      ),
    ],
  };
}

export function describeTrace(trace: BktTrace, page: Page<"mastery">): Description {
  const { knownBefore, pCorrect, knownAfter } = trace;
  return {
    title: "Mastery of one skill",
    content: [
      paragraph(`The trace follows ${counted(knownAfter.length, "answer")}.`),
      page.figure("mastery"),
      table(
        [...knownAfter.keys()],
        [
          ["Answer", (at) => at + 1],
          ["Known before", (at) => knownBefore[at]],
          ["Chance of being right", (at) => pCorrect[at]],
          ["Known after", (at) => knownAfter[at]],
        ],
      ),
    ],
  };
}

export function describeBktState({ skills }: BktState): Description {
  return {
    title: "What one student knows",
    content: [
      paragraph(`The state holds ${counted(sum(skills.map(({ answers }) => answers)), "answer")}.`),
      table(
        skills,
        [
          ["Skill", ({ skill }) => skill],
          ["Answers", ({ answers }) => answers],
          ["Known", ({ logOdds }) => sigmoid(logOdds)],
        ],
        MOST_ENTRIES,
      ),
    ],
  };
}

export function describeLabels({ knownGivenNextTwo, knownGivenOwnAndNextTwo }: GuessSlipLabels): Description {
  return {
    title: "The chance that the skill was known, in hindsight",
    content: table(
      [...knownGivenNextTwo.keys()],
      [
        ["Answer", (at) => at + 1],
        ["Given the next two", (at) => knownGivenNextTwo[at]],
        ["Given its own too", (at) => knownGivenOwnAndNextTwo[at]],
      ],
    ),
  };
}

export function describeBktValidation(validation: BktValidation, page: Page<"calibration">): Description {
  const title = `Cross-validation of ${validation.contextual ? "contextual " : ""}knowledge tracing`;
  return describeScores(
    title,
    validation,
    page,
    paragraph(`The scores pool the held-out answers of ${counted(validation.folds.length, "fold")}.`),
  );
}

export function describeDetector(
  { label, terms, slopes, validation }: BktDetector,
  page: Page<"calibration">,
): Description {
  const { title, content } = describeScores(
    `Detector of ${label}`,
    validation,
    page,
    paragraph("The scores are for held-out students."),
  );
  const weights = table(
    [...terms.keys()],
    [
      ["Term", (term) => terms[term]],
      ["Log-odds", (term) => slopes[term]],
    ],
  );
  return { title, content: [content, section("Weights", weights)] };
}
