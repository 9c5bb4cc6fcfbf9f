// The report of a study, for a course designer who is no statistician.

import { lookUp } from "../../core/names.ts";
import type { NoteCode } from "../../core/note.ts";
import { formatChange, formatPercent } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import { describeFit } from "../../methods/sem/words.ts";
import {
  type Content,
  type Description,
  join,
  list,
  type Page,
  paragraph,
  section,
  table,
  wordNotes,
} from "../../view/document.ts";
import { type Audience, isRareShare, WITHHELD } from "../../view/privacy.ts";
import type { Study } from "../analyze.ts";
import type { StudyForecast } from "../forecast/apply.ts";
import type { CutoffComparison } from "../forecast/evaluate.ts";
import type { StudyModel } from "../forecast/model.ts";
import type { StudyEvaluation } from "../forecast/scores.ts";
import type { WeeklyStudy } from "../weeks/weeks.ts";
import { describeAdvice } from "./advice.ts";
import {
  describeFindings,
  effectName,
  findingsAcrossCourses,
  formatChanges,
  namesIn,
  rankEffects,
  stepWords,
} from "./findings.ts";
import { kindWords, outcomeWords, plainName, studentCount } from "./names.ts";
import {
  describeLeavers,
  describeProfiles,
  describeStudyGaps,
  describeTrial,
  describeWho,
} from "./overview.ts";

export type StudyResult =
  Study | WeeklyStudy | StudyModel | StudyForecast | StudyEvaluation | CutoffComparison;

/** The notes that can change how the findings should be read, for a reader who has not seen the options. */
const CAUTIONS: Partial<Record<NoteCode, string>> = {
  "block-of-rows": "Some students look like dropouts recorded as zeros, which may distort the findings.",
  "measures-marks": "One of the behaviors measures marks, so it is no guide to what students should do.",
  "near-outcome": "One of the variables nearly repeats the outcome, and may hide what drives it.",
  "copied-students": "Some students' logs are copies, so the data hold less than they seem to.",
};

const EVIDENCE_NAMES = {
  withinStudent: "within student",
  beyondEngagement: "beyond engagement",
  adjusted: "adjusted",
  association: "association only",
} as const;

const isWithinStudent = ({ effects }: Study) => effects.some(({ evidence }) => evidence === "withinStudent");

function describeEffects(study: Study, page: Page<"effects">): Content {
  if (study.effects.length === 0) return false;
  return [
    paragraph(
      `Each effect is the change in ${outcomeWords(study)}${study.passFail ? ", in percentage points," : ""} for the step shown.`,
      `It compares students who are alike in what was measured${isWithinStudent(study) ? ', or, where it says "within student", each student with themselves' : ""}.`,
      "The unadjusted slope mixes the effect with everything else that differs between students.",
      '"Evidence" names the kind of comparison; only "Supported" says whether an effect was found.',
      study.effects.some(({ supported, interval: [low, high] }) => !supported && low * high > 0) &&
        "That takes more than an interval that excludes zero, which one of several may do by chance.",
      study.effects.some(({ unsettledWith }) => unsettledWith.length > 0) &&
        "Where a link could run either way, the effect is the most cautious one and the interval covers them all, so it may be lopsided.",
    ),
    study.effects.some(({ step }) => !step.rare) && page.figure("effects"),
    table(
      rankEffects(study),
      [
        ["Behavior", ({ label }) => label],
        ["Step", stepWords],
        ["Effect", ({ step }) => formatChanges(study, step.estimate)],
        ["95% interval", ({ step }) => formatChanges(study, ...step.interval)],
        ["Unadjusted", ({ step }) => formatChanges(study, step.unadjusted)],
        ["Range over unsettled links", ({ step }) => step.range && formatChanges(study, ...step.range)],
        ["Evidence", ({ evidence }) => EVIDENCE_NAMES[evidence]],
        ["Supported", ({ supported }) => supported],
      ],
      Infinity,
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
        ? `Linked directly to the outcome: ${namesIn(study, linked)}.`
        : "Nothing is linked directly to the outcome.",
      study.traits.length > 0 && "General engagement is not shown, and may explain many links.",
      "A link is not a finding, and a weak one can be missed.",
    ),
    page.figure("graph"),
  ];
}

const MOST_TRAITS_NAMED = 4;

function describeTraits({ traits, labels }: Study): string | false {
  // A measure is a variable, or else a kind of event.
  const driven = traits.map((measures) =>
    listWords(
      measures.map((name) => lookUp(labels, name) ?? kindWords(name)),
      12,
    ),
  );
  const [first, ...others] = driven.slice(0, MOST_TRAITS_NAMED);
  return (
    traits.length > 0 &&
    join(
      traits.length === 1
        ? `One trait, such as general engagement, seems to drive ${first}.`
        : `${traits.length} traits that were not measured, such as engagement with different parts of the course, seem to be at work. One drives ${first}.`,
      ...others.map((measures) => `Another drives ${measures}.`),
      traits.length === 1
        ? "The effects allow for it, on the assumption that fewer than half of these are causes."
        : "The effects allow for them, on the assumption that fewer than half of what each drives are causes.",
      "If most are, real effects go unclaimed.",
    )
  );
}

function describeAssumptions(study: Study): Content {
  const [background, marks, laterMarks] = (["background", "mark", "laterMark"] as const).map((role) =>
    namesIn(
      study,
      study.variables.flatMap((variable) => (variable.role === role ? variable.name : [])),
    ),
  );
  const strengths = rankEffects(study)
    .filter(({ supported }) => supported)
    .map(({ label, robustness }) => `${formatPercent(robustness)} for ${label}`);
  const isWithin = isWithinStudent(study);
  return list([
    describeTraits(study),
    isWithin &&
      "Effects within a student are on marks, and are taken to change the outcome as much as a like difference in marks between students does.",
    `The data cannot rule out ${study.traits.length > 0 || isWithin ? "another" : "a"} hidden common cause: something unmeasured, such as free time, that drives both a behavior and the outcome.` +
      (strengths.length > 0
        ? ` To explain a finding away, it would have to account for this share of what is left unexplained in both: ${listWords(strengths)}. The smaller the share, the more fragile the finding.`
        : ""),
    background
      ? `Of the students' background, the study knows only ${background}.`
      : `The study knows nothing of the students' background${study.groups.length > 0 ? ` but their ${namesIn(study, study.groups)}` : ""}, so a difference in it could be such a cause.`,
    marks &&
      `Different students are compared at equal marks (${marks}), so an effect leaves out whatever passed through those marks.`,
    laterMarks && `Later marks (${laterMarks}) are not held fixed, as a behavior may work through them.`,
    '"Not supported" is not "no effect": these data may be too few to show one.',
    "An effect is an average over the students studied, and may differ in another course.",
  ]);
}

/**
 * The study without the effects that rest on a few students. One that was saved as JSON by an earlier release gets the
 * fields that it lacks: it has no overview, and its steps are of one unit.
 */
export function shownStudy(study: Study, audience?: Audience): Study {
  const effects = study.effects.map((own) =>
    Object.assign(
      { evidence: "adjusted", doubt: null, formula: "not recorded", label: plainName(own.variable) },
      { step: { ...own, size: 1, unit: own.level === null ? "number" : "level" } },
      own,
    ),
  );
  return Object.assign({ groups: [], traits: [], together: [], subgroups: [], acrossCourses: [] }, study, {
    effects: effects.filter(({ step }) => audience?.individuals || !step.rare),
  });
}

/** In the report's own names. The opening gives the rule for who is studied, unless it holds ids. */
function describeNotes({ notes, labels }: Study, audience: Audience): Content {
  const shown = notes.filter(({ code }) => audience.individuals || code !== "not-eligible");
  return list(
    wordNotes(shown, audience).map((text) =>
      text.replace(/"(.*?)"/g, (_, name) => `"${lookUp(labels, name) ?? name}"`),
    ),
  );
}

function describeFormulas(study: Study): Content {
  const { variables, effects } = study;
  return [
    table(
      variables.filter(({ name, label, formula }) => formula !== null || label !== plainName(name)),
      [
        ["Variable", ({ name }) => name],
        ["Called", ({ label }) => label],
        ["Meaning", ({ description }) => description],
        ["Formula", ({ formula }) => formula],
      ],
      Infinity,
    ),
    effects.length > 0 &&
      paragraph(
        effects.some(({ formula }) => formula.includes("offset(trait"))
          ? 'The regressions, in which a "trait" is no column but what the study allows for general engagement:'
          : "The regressions:",
      ),
    list([...new Set(effects.map(({ variable, formula }) => `${variable}: ${formula}`))]),
  ];
}

export function describeStudy(
  given: Study,
  page: Page<"graph" | "effects" | "leavers" | "gaps" | "profile" | "courses">,
): Description {
  const study = shownStudy(given, page);
  const hasOverview = Boolean(study.overview);
  const cautions = [...new Set(study.notes.map(({ code }) => CAUTIONS[code] ?? null))];
  if (
    hasOverview &&
    study.passFail &&
    isRareShare(study.overview.stayed.mean, study.overview.stayed.students)
  )
    cautions.push("Nearly all the students studied had the same result, so this is no guide to it.");
  return {
    hasNotes: true,
    title: `What drives ${outcomeWords(study)}`,
    content: [
      section(
        "Who was studied",
        hasOverview ? describeWho(study) : paragraph(`It rests on ${studentCount(study.rows)}.`),
      ),
      section(
        "What was found",
        list(cautions, "cautions"),
        describeFindings(study),
        paragraph(study.effects.length < given.effects.length && WITHHELD),
      ),
      section("What to do next", hasOverview && describeTrial(study), describeAdvice(study, page)),
      hasOverview && [
        section("Who left, and when", describeLeavers(study, page)),
        section("Gaps between groups", describeStudyGaps(study, page)),
        section("The outcome against behavior", describeProfiles(study, page)),
      ],
      section(
        "Course by course",
        findingsAcrossCourses(study).map(({ courses, effect }, finding) => [
          page.figure("courses", { finding }),
          table(courses.groups, [
            ["Course", ({ group }) => group.replaceAll("|", " ")],
            [`The effect of ${effectName(effect)}`, (course) => formatChange(course, study.passFail, true)],
          ]),
        ]),
      ),
      section("For the analyst: every effect", describeEffects(study, page)),
      section("What was assumed or left out", describeAssumptions(study), describeNotes(study, page)),
      section("How the variables are linked", describeGraph(study, page)),
      section("How well the graph fits", describeFit(study.fit)),
      section("Variables and formulas", describeFormulas(study)),
    ],
  };
}
