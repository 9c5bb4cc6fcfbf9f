// The report of a study, for a course designer who is no statistician.

import { formatNumber, formatPercent, formatSigned } from "../core/number-format.ts";
import { counted, listWords } from "../core/wording.ts";
import type { SemFit } from "../methods/sem/types.ts";
import type { Study, StudyEffect, StudyRole } from "../study/types.ts";
import {
  type Audience,
  type Content,
  type Description,
  figure,
  formatP,
  formatValue,
  list,
  paragraph,
  section,
  table,
  wordNotes,
} from "../view/document.ts";
import { drawStudyEffects, drawStudyGraph } from "./figures/study-figures.ts";
import { outcomeWords, rankEffects, stepOf } from "./figures/study-units.ts";
import { describeAdvice } from "./study-advice.ts";
import { describeFindings, signedRange } from "./study-findings.ts";

/** Notes that can change how the findings should be read. */
const CAUTIONS = [
  "block-of-rows",
  "sign-against-direction",
  "possible-leavers",
  "outcomes-dropped",
  "measures-marks",
  "near-outcome",
  "curved-effect",
  "limit-reached",
];

const namesIn = ({ variables }: Study, wanted: StudyRole) =>
  variables.filter(({ role }) => role === wanted).map(({ name }) => name);

function introduce(study: Study): Content {
  const { rows, rosterRows, passFail, outcome } = study;
  const students =
    rows === rosterRows
      ? `all ${formatValue(rows)} students`
      : `${formatValue(rows)} of the ${formatValue(rosterRows)} students`;
  return paragraph(
    `This study looks at ${counted(new Set(study.effects.map(({ variable }) => variable)).size, "behavior")} of ${students} on the roster.`,
    passFail && `A student counts as passing if this is true, or 1: ${outcome}.`,
    "It rests on what students did, not on an experiment, so treat its findings as leads to try out.",
  );
}

function describeEffects(study: Study): Content {
  const factorOf = (effect: StudyEffect) => stepOf(study, effect).factor;
  if (study.effects.length === 0) return false;
  return [
    paragraph(
      `Each effect is the change in ${outcomeWords(study)}${study.passFail ? ", in percentage points," : ""} for the step shown.`,
      "It compares students who are otherwise alike; the unadjusted slope compares all students, and so mixes the effect with everything else that differs between them.",
    ),
    figure(() => drawStudyEffects(study)),
    table(
      rankEffects(study),
      [
        ["Behavior", ({ variable }) => variable],
        ["Step", (effect) => stepOf(study, effect).text.replace("percentage points", "points")],
        ["Effect", (effect) => formatSigned(effect.estimate * factorOf(effect))],
        ["95% interval", (effect) => signedRange(effect.interval, factorOf(effect))],
        ["Unadjusted", (effect) => formatSigned(effect.unadjusted * factorOf(effect))],
        ["Unsettled range", (effect) => effect.range && signedRange(effect.range, factorOf(effect))],
        ["Supported", ({ supported }) => supported],
      ],
      Infinity,
    ),
    study.effects.some(({ range }) => range) &&
      paragraph(
        "An unsettled range is given where the answer depends on a link whose direction the data leave open.",
      ),
  ];
}

function describeGraph(study: Study): Content {
  const { edges, outcome } = study;
  const linked = edges.flatMap(({ from, to }) => (to === outcome ? [from] : from === outcome ? [to] : []));
  const unsettled = edges.filter(({ settled }) => !settled).length;
  return [
    paragraph(
      `The search found ${counted(edges.length, "link")} among ${counted(study.variables.length, "variable")}${unsettled > 0 ? `, and could not settle the direction of ${unsettled}` : ""}.`,
      linked.length > 0
        ? `Linked directly to the outcome: ${listWords(linked, 12)}.`
        : "Nothing is linked directly to the outcome.",
      "The search can miss a weak link, so every behavior has an estimate, linked or not.",
    ),
    figure(() => drawStudyGraph(study)),
  ];
}

/** The customary limits: Hu and Bentler (1999) for a close fit, Browne and Cudeck (1993) for a fair RMSEA. */
export function describeFit({ fit: plain }: SemFit): Content {
  const { testable, chiSquare, df, pValue, cfi, rmsea } = plain.scaled ?? plain;
  if (!testable)
    return paragraph(
      "The model has no degrees of freedom, so it would match any data and its fit cannot be tested.",
    );
  const reading =
    cfi >= 0.95 && rmsea <= 0.06
      ? "The model reproduces the patterns in the data closely."
      : cfi >= 0.9 && rmsea <= 0.08
        ? "The model reproduces the patterns in the data fairly well, but not closely."
        : "The model reproduces the patterns in the data poorly: links are probably missing, so read it with care.";
  const rows = [
    [
      "Chi-square",
      `${formatNumber(chiSquare)} on ${df} df, p ${formatP(pValue).replace(/^\d/, "= $&")}`,
      (pValue ?? 1) < 0.05
        ? "More misfit than chance explains; common with many students"
        : "No more misfit than chance explains",
    ],
    ["CFI", cfi.toFixed(3), "0.95 or more is close; 0.90 is fair"],
    ["RMSEA", rmsea.toFixed(3), "0.06 or less is close; 0.08 is fair"],
  ];
  return [
    paragraph(reading, "A good fit does not prove the arrows: other models can fit as well."),
    table(
      rows,
      ["Measure", "Value", "Reading"].map((heading, column) => [heading, (row) => row[column]]),
    ),
  ];
}

function describeAssumptions(study: Study): Content {
  const [background, marks, laterMarks] = (["background", "mark", "laterMark"] as const).map((role) =>
    listWords(namesIn(study, role), 12),
  );
  const strengths = rankEffects(study)
    .filter(({ supported }) => supported)
    .map(({ variable, robustness }) => `${formatPercent(robustness)} for ${variable}`);
  return list([
    "The data cannot rule out a hidden common cause: something unmeasured, such as motivation or free time, that drives both a behavior and the outcome." +
      (strengths.length > 0
        ? ` To explain a finding away, it would have to account for this share of what is left unexplained in both: ${listWords(strengths)}. The smaller the share, the more fragile the finding.`
        : ""),
    background
      ? `Of the students' background, the study knows only ${background}.`
      : "The study was given nothing about the students' background, so any difference in it is a hidden cause.",
    marks &&
      `Students are compared at equal marks (${marks}), so an effect leaves out whatever passed through those marks.`,
    laterMarks && `Later marks (${laterMarks}) are not held fixed, because a behavior may work through them.`,
    '"Not supported" is not "no effect". It means that these data are too few or too ambiguous to claim one, given how many behaviors were tested.',
    "Causes are taken to run forward through the tiers of the graph. An effect is an average over these students, and may differ for one student or in another course.",
  ]);
}

export function describeStudy(study: Study, audience: Audience): Description {
  const cautions = study.notes.filter(({ code }) => CAUTIONS.includes(code));
  const constructed = study.variables.filter(({ formula }) => formula !== null);
  return {
    title: `What drives ${outcomeWords(study)}`,
    content: [
      introduce(study),
      section("Read this first", list(wordNotes(cautions, audience), "cautions")),
      section("Findings", describeFindings(study)),
      section("Effects", describeEffects(study)),
      section("How the variables are linked", describeGraph(study)),
      section("How well the graph fits", describeFit(study.fit)),
      section("Advice", describeAdvice(study, audience)),
      section(
        "What was assumed or left out",
        describeAssumptions(study),
        list(
          wordNotes(
            study.notes.filter((note) => !cautions.includes(note)),
            audience,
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
