// The report of a study, for a course designer who is no statistician.

import { formatPercent, formatSigned } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import { describeFit } from "../../methods/sem/words.ts";
import {
  type Content,
  type Description,
  formatValue,
  list,
  type Page,
  paragraph,
  section,
  table,
  wordNotes,
} from "../../view/document.ts";
import type { Study } from "../analyze.ts";
import type { StudyEffect } from "../estimate/effects.ts";
import type { StudyForecast } from "../forecast/apply.ts";
import type { CutoffComparison } from "../forecast/evaluate.ts";
import type { StudyModel } from "../forecast/model.ts";
import type { StudyEvaluation } from "../forecast/scores.ts";
import type { StudyRole } from "../measure/variables.ts";
import type { WeeklyStudy } from "../weeks/weeks.ts";
import { describeAdvice } from "./advice.ts";
import {
  describeFindings,
  meansPassing,
  outcomeWords,
  rankEffects,
  signedRange,
  stepOf,
} from "./findings.ts";

export type StudyResult =
  Study | WeeklyStudy | StudyModel | StudyForecast | StudyEvaluation | CutoffComparison;

/** Notes that can change how the findings should be read. */
const CAUTIONS = [
  "block-of-rows",
  "sign-against-direction",
  "possible-leavers",
  "students-left",
  "course-end",
  "assessments-unused",
  "outcomes-dropped",
  "measures-marks",
  "near-outcome",
  "curved-effect",
  "limit-reached",
];

const EVIDENCE_NAMES = {
  withinStudent: "within student",
  beyondEngagement: "beyond engagement",
  adjusted: "adjusted",
  association: "association only",
} as const;

const namesIn = ({ variables }: Study, wanted: StudyRole) =>
  variables.filter(({ role }) => role === wanted).map(({ name }) => name);

const isWithinStudent = ({ effects }: Study) => effects.some(({ evidence }) => evidence === "withinStudent");

function introduce(study: Study): Content {
  const { rows, rosterRows, passFail, outcome, left } = study;
  const students =
    rows === rosterRows
      ? `all ${formatValue(rows)} students`
      : `${formatValue(rows)} of the ${formatValue(rosterRows)} students`;
  return paragraph(
    `This study looks at ${counted(new Set(study.effects.map(({ variable }) => variable)).size, "behavior")} of ${students} on the roster.`,
    left && left.students > 0 && `It leaves out ${left.students} who left, or seem to have.`,
    study.groups.length > 0 &&
      `Students are compared only with others of the same ${listWords(study.groups)}.`,
    passFail &&
      (meansPassing(outcome)
        ? `A student counts as passing if this is true, or 1: ${outcome}.`
        : `Advice and risks take it to be the good result that this is true, or 1: ${outcome}.`),
    "It rests on what students did, not on an experiment, so treat its findings as leads to try out.",
  );
}

function describeEffects(study: Study, page: Page<"effects">): Content {
  const factorOf = (effect: StudyEffect) => stepOf(study, effect).factor;
  if (study.effects.length === 0) return false;
  return [
    paragraph(
      `Each effect is the change in ${outcomeWords(study)}${study.passFail ? ", in percentage points," : ""} for the step shown.`,
      `It compares students who are alike in what was measured${isWithinStudent(study) ? ', or, where it says "within student", each student with themselves' : ""}.`,
      "The unadjusted slope compares all the students studied, and so mixes the effect with everything else that differs between them.",
      '"Evidence" names the kind of comparison; only "Supported" says whether an effect was found.',
    ),
    page.figure("effects"),
    table(
      rankEffects(study),
      [
        ["Behavior", ({ variable }) => variable],
        ["Step", (effect) => stepOf(study, effect).text.replace("percentage points", "points")],
        ["Effect", (effect) => formatSigned(effect.estimate * factorOf(effect))],
        ["95% interval", (effect) => signedRange(effect.interval, factorOf(effect))],
        ["Unadjusted", (effect) => formatSigned(effect.unadjusted * factorOf(effect))],
        ["Unsettled range", (effect) => effect.range && signedRange(effect.range, factorOf(effect))],
        ["Evidence", ({ evidence }) => EVIDENCE_NAMES[evidence]],
        ["Supported", ({ supported }) => supported],
      ],
      Infinity,
    ),
    paragraph("Each effect comes from its own regression:"),
    list(
      study.effects
        .filter(({ variable }, at) => study.effects[at - 1]?.variable !== variable)
        .map(({ variable, formula }) => `${variable}: ${formula}`),
    ),
    study.effects.some(({ range }) => range) &&
      paragraph(
        "An unsettled range is given where the answer depends on a link whose direction the data leave open.",
      ),
  ];
}

export const linkedToOutcome = ({ edges, outcome }: Study): string[] =>
  edges.flatMap(({ from, to }) => (to === outcome ? [from] : from === outcome ? [to] : []));

function describeGraph(study: Study, page: Page<"graph">): Content {
  const { edges } = study;
  const linked = linkedToOutcome(study);
  const unsettled = edges.filter(({ settled }) => !settled).length;
  return [
    paragraph(
      `The search found ${counted(edges.length, "link")} among ${counted(study.variables.length, "variable")}${unsettled > 0 ? `, and could not settle the direction of ${unsettled}` : ""}.`,
      linked.length > 0
        ? `Linked directly to the outcome: ${listWords(linked, 12)}.`
        : "Nothing is linked directly to the outcome.",
      study.traits.length > 0 &&
        "The graph does not show general engagement, so many of its links may be due to that alone.",
      "A link is not a finding, and the search can miss a weak one, so every behavior has an estimate, linked or not.",
    ),
    page.figure("graph"),
  ];
}

function describeAssumptions(study: Study): Content {
  const [background, marks, laterMarks] = (["background", "mark", "laterMark"] as const).map((role) =>
    listWords(namesIn(study, role), 12),
  );
  const strengths = rankEffects(study)
    .filter(({ supported }) => supported)
    .map(({ variable, robustness }) => `${formatPercent(robustness)} for ${variable}`);
  const isWithin = isWithinStudent(study);
  return list([
    ...study.traits.map(
      (measures) =>
        `${listWords(measures, 12)} rise and fall together, as if one trait such as general engagement drove them. The effects allow for it, on the assumption that fewer than half of these are causes. If most are, real effects go unclaimed.`,
    ),
    isWithin &&
      "Effects within a student are effects on the marks of each unit. They are taken to change the outcome as much as a like difference in marks between students does.",
    `The data cannot rule out ${study.traits.length > 0 || isWithin ? "another" : "a"} hidden common cause: something unmeasured, such as free time or an interest, that drives both a behavior and the outcome.` +
      (strengths.length > 0
        ? ` To explain a finding away, it would have to account for this share of what is left unexplained in both: ${listWords(strengths)}. The smaller the share, the more fragile the finding.`
        : ""),
    background
      ? `Of the students' background, the study knows only ${background}.`
      : `The study knows nothing of the students' background${study.groups.length > 0 ? ` but their ${listWords(study.groups)}` : ""}, so a difference in it, such as earlier attainment, could be such a cause.`,
    marks &&
      `Different students are compared at equal marks (${marks}), so such an effect leaves out whatever passed through those marks.`,
    laterMarks && `Later marks (${laterMarks}) are not held fixed, because a behavior may work through them.`,
    '"Not supported" is not "no effect". It means that these data are too few or too ambiguous to claim one, given how many behaviors were tested.',
    "Causes are taken to run forward through the tiers of the graph. An effect is an average over the students studied, and may differ for one student or in another course.",
  ]);
}

/** A whole study that was saved as JSON before these fields existed. */
function withLaterFields(study: Study): Study {
  const effect = { evidence: "adjusted", doubt: null, nonlinearIn: [], formula: "not recorded" } as const;
  const effects = study.effects.map((own) => Object.assign({}, effect, own));
  return Object.assign({ groups: [], traits: [], together: [] }, study, { effects });
}

export function describeStudy(given: Study, page: Page<"graph" | "effects">): Description {
  const study = withLaterFields(given);
  const cautions = study.notes.filter(({ code }) => CAUTIONS.includes(code));
  const constructed = study.variables.filter(({ formula }) => formula !== null);
  return {
    hasNotes: true,
    title: `What drives ${outcomeWords(study)}`,
    content: [
      introduce(study),
      section("Read this first", list(wordNotes(cautions, page), "cautions")),
      section("Findings", describeFindings(study)),
      section("Effects", describeEffects(study, page)),
      section("How the variables are linked", describeGraph(study, page)),
      section("How well the graph fits", describeFit(study.fit)),
      section("Advice", describeAdvice(study, page)),
      section(
        "What was assumed or left out",
        describeAssumptions(study),
        list(
          wordNotes(
            study.notes.filter((note) => !cautions.includes(note)),
            page,
          ),
        ),
      ),
      section(
        "How the behaviors were measured",
        table(
          constructed,
          [
            ["Variable", ({ name }) => name],
            ["Meaning", ({ description }) => description],
            ["Formula", ({ formula }) => formula],
          ],
          Infinity,
        ),
      ),
    ],
  };
}
