// A saved study, its forecasts for a new term, and how good those are, in words.

import { compareText, lookUp } from "../../core/names.ts";
import type { Note, NoteCode } from "../../core/note.ts";
import { formatInterval, formatNumber, formatPercent } from "../../core/number-format.ts";
import { listWords } from "../../core/wording.ts";
import { mean, sum } from "../../numeric/summary.ts";
import {
  type Audience,
  type Column,
  type Content,
  type Description,
  facts,
  list,
  namesOrNone,
  type Page,
  paragraph,
  section,
  table,
  wholeTable,
} from "../../view/document.ts";
import { countWords, isRareShare, mayShow, shownParts, withheldWords } from "../../view/privacy.ts";
import type { StudyPlan } from "../advise/plans.ts";
import type { StudentForecast, StudyForecast } from "../forecast/apply.ts";
import type { RiskDriver } from "../forecast/drivers.ts";
import type { CutoffComparison } from "../forecast/evaluate.ts";
import type { StudyModel } from "../forecast/model.ts";
import type { ForecastScores, Measure, StudyEvaluation } from "../forecast/scores.ts";
import { USEFUL_AUC } from "../policy.ts";
import { tabulatePlans } from "./advice.ts";
import { meansPassing, missWords, outcomeWords, plainName, studentCount } from "./names.ts";

export function describeStudyModel(model: StudyModel): Description {
  const { rows, features, supported, rules, goal, log, labels } = model;
  const named = (names: readonly string[]) => namesOrNone(names.map((name) => plainName(name, labels)));
  return {
    title: `Saved model of ${outcomeWords(model)}`,
    content: [
      list([
        `It was fitted to ${studentCount(rows)}, and holds no student's row.`,
        `Forecasts read ${named(features.map(({ coding }) => coding.name))}.`,
        `Supported as causes: ${named(supported)}.`,
        `Plans may change ${named(rules.levers.map(({ variable }) => variable))}.`,
      ]),
      facts({ Goal: goal, "Decision day": log?.decisionDay, "Last day": log?.lastDay }),
      table(Object.entries(log?.variables ?? {}), [
        ["Variable", ([name]) => name],
        ["Formula", ([, formula]) => formula],
      ]),
    ],
  };
}

/** Highest risk first or, without a goal, worst forecast first. */
export function arrangeStudents({ students, probability, better, goal, notes }: StudyForecast) {
  const urgency = ({ risk, predicted }: StudentForecast) =>
    risk ?? (better === "lower" ? predicted : -predicted);
  const ranked = students.toSorted((a, b) => urgency(b) - urgency(a) || compareText(a.student, b.student));
  const isUnsure = notes.some(({ code }) => code === "weak-ranking");
  const isAtRisk = ({ risk }: StudentForecast) => (risk ?? 0) > 1 - probability;
  function statusOf(student: StudentForecast) {
    if (student.hasLeft) return "silent";
    if (!isAtRisk(student)) return goal === null ? "forecast" : "on course";
    return isUnsure && (student.risk ?? 0) <= 0.5 ? "unclear" : "at risk";
  }
  return {
    toContact: ranked.filter((student) => student.hasLeft || isAtRisk(student)),
    onCourse: ranked.filter((student) => !student.hasLeft && !isAtRisk(student)),
    statusOf,
  };
}

/** The notes that come before anything else, each with its form for a cell of a list. */
const CAUTIONS: Partial<Record<NoteCode, string>> = {
  "outcome-direction": "the risks may be upside down",
  "stale-risks": "the risks ignore the log after day #",
  "weak-ranking": "the risks hardly tell students apart",
  "background-only": "ranked by background, not by what students did",
  "distribution-shift": "these students differ from those studied",
  "known-throughout": "",
};

const isCaution = ({ code }: Note) => code in CAUTIONS;

/** The cautions as a block, and the notes that remain. */
function splitNotes(notes: readonly Note[], ...more: (string | false)[]) {
  return {
    cautions: list([...notes.filter(isCaution).map(({ message }) => message), ...more], "cautions"),
    notes: notes.filter((note) => !isCaution(note)),
  };
}

export const spellCautions = ({ notes, period }: StudyForecast): string | null =>
  notes
    .flatMap(({ code }) => CAUTIONS[code]?.replace("#", formatNumber(period?.decisionDay ?? 0)) ?? [])
    .join("; ") || null;

export const bestPlan = ({ plans, closest }: StudentForecast): StudyPlan | null => plans[0] ?? closest;

/** A period that the steps share is said once. */
export const spellSteps = (plan: StudyPlan | null): string | null =>
  plan &&
  listWords(plan.steps, Infinity).replace(
    /( (?:between day \S+ and day|by) [\w .]+?)(?=(?:,| and) .*\1$)/g,
    "",
  );

function spellValue({ side, value, average }: RiskDriver): string {
  if (side === "missing") return " (none)";
  if (side === null || typeof value !== "number" || typeof average !== "number") return "";
  const digits = [2, 3, 4].find((some) => formatNumber(value, some) !== formatNumber(average, some)) ?? 4;
  return ` (${side}: ${formatNumber(value, digits)} against ${formatNumber(average, digits)})`;
}

/** A slight driver is left out, and so is which part of a student's background it is. */
export function spellDrivers({ drivers }: StudentForecast, labels: StudyForecast["labels"]): string | null {
  const names = drivers
    .filter(({ amount }) => amount / drivers[0].amount >= 0.25)
    .map((driver) =>
      driver.background ? "background" : plainName(driver.variable, labels) + spellValue(driver),
    );
  return [...new Set(names)].join(", ") || null;
}

export function riskWords(result: StudyForecast | StudyEvaluation): string {
  const { outcome, passFail, better, goal, labels } = result;
  const words = outcomeWords(result);
  if (!passFail)
    return `that ${words} ends ${better === "lower" ? "above" : "below"} ${formatNumber(goal ?? 0, 6)}`;
  if (better === "lower") return words.replace("the chance ", "");
  return (lookUp(labels, outcome) ?? meansPassing(outcome))
    ? words.replace("the chance of", "of not")
    : words.replace("the chance that", "of not meeting the condition that");
}

function listStudents(forecast: StudyForecast): Content {
  const { passFail, labels, goal } = forecast;
  const { toContact, onCourse, statusOf } = arrangeStudents(forecast);
  const statuses = new Set(toContact.map(statusOf));
  const spellRisk = (risk: number | null) => (risk === null ? null : formatPercent(risk));
  const riskWith = (plan: StudyPlan | null) => spellRisk(plan && 1 - plan.probability);
  const columns: Column<StudentForecast>[] = [
    ["Student", ({ student }) => student],
    ["Risk", ({ risk }) => spellRisk(risk)],
    [
      "Forecast (90% range)",
      ({ predicted, interval }) =>
        passFail ? null : `${formatNumber(predicted, 2)} (${formatInterval(interval, 2)})`,
    ],
  ];
  return [
    section(
      "Whom to contact, highest risk first",
      toContact.length > 0 &&
        paragraph(
          "Signs are what worsens a forecast most, each against the average in the study. They need not be causes.",
          statuses.has("silent") && "Ask silent students whether they have left.",
          statuses.has("unclear") && "Unclear students are likelier to reach the goal than to miss it.",
          !toContact.every(bestPlan) && "Where there is no plan, ask what is in the way.",
        ),
      wholeTable(toContact, [
        ...columns,
        ["Status", (student) => (statuses.size === 1 && statuses.has("at risk") ? null : statusOf(student))],
        ["Signs", (student) => spellDrivers(student, labels)],
        ["Plan", (student) => spellSteps(bestPlan(student))],
        ["Risk with plan", (student) => riskWith(bestPlan(student))],
      ]),
    ),
    section(goal === null ? "Students" : "On course", wholeTable(onCourse, columns)),
  ];
}

export function describeForecast(forecast: StudyForecast, page: Page<"risks">): Description {
  const { students, goal, probability, period, unlisted } = forecast;
  const { toContact, onCourse } = arrangeStudents(forecast);
  const [atRisk, silent] = [false, true].map((is) => toContact.filter(({ hasLeft }) => hasLeft === is));
  const { cautions, notes } = splitNotes(forecast.notes);
  const active = [...atRisk, ...onCourse];
  const plans = atRisk.flatMap((student) => student.plans.slice(0, 1));
  const count = (some: number, total?: number) => countWords(some, total, page);
  const absent = Object.entries({
    left: "who left",
    notEligible: "not eligible",
    tooEarly: "whose course began too lately",
    impossibleValue: "with an impossible value",
  }).flatMap(([code, words]) => {
    const { length } = unlisted.filter(({ reason }) => reason === code);
    return length > 0 ? [`${count(length)} ${words}`] : [];
  });
  const limit = formatPercent(1 - probability);
  return {
    title: `Forecast of ${outcomeWords(forecast)}`,
    notes,
    content: [
      cautions,
      paragraph(
        `There is a forecast for ${studentCount(students.length)}${period ? `, from the log up to day ${formatNumber(period.decisionDay)}` : ""}${period?.start ? ` of the course that began on ${period.start}` : ""}.`,
        absent.length > 0 && `Not listed: ${listWords(absent)}.`,
        silent.length > 0 &&
          `Listed with no plan: ${count(silent.length, students.length)} who went silent and may have left.`,
      ),
      goal !== null &&
        active.length > 0 &&
        mayShow(active.length, page) &&
        paragraph(
          `The risk ${riskWords(forecast)} is ${formatPercent(mean(active.map(({ risk }) => risk ?? 0)))} on average${silent.length > 0 ? " for the others" : ""}, and above ${limit} for ${count(atRisk.length, active.length)}.`,
          atRisk.some(bestPlan)
            ? `For ${plans.length > 0 ? count(plans.length, atRisk.length) : "none"} of those, a plan brings it down to ${limit}, if the study's findings hold.`
            : atRisk.length > 0 &&
                (forecast.notes.some(({ code }) => code === "behavior-past")
                  ? "No days remain for a plan."
                  : "The study supports no plan for them."),
          atRisk.some(({ closest }) => closest) &&
            "Where none does, the one that helps most is given, unless it hardly helps.",
        ),
      mayShow(active.length) && page.figure("risks"),
      section("Plans that are enough", tabulatePlans(plans, forecast.labels, forecast.shares)),
      page.individuals
        ? listStudents(forecast)
        : paragraph("Individual students are left out, to protect their privacy."),
    ],
  };
}

/** The students of levels too small to score are a part too, which the others must not give away. */
function tabulateGroups({ overall, groups, labels }: StudyEvaluation, audience: Audience): Content {
  const rowsOf = (some: readonly ForecastScores[]) => sum(some.map(({ rows }) => rows));
  const names = [...new Set(groups.map(({ variable }) => variable))];
  const shown = names.flatMap((name) => {
    const own = groups.filter(({ variable }) => variable === name);
    const rest = { ...own[0], rows: overall.rows - rowsOf(own) };
    return shownParts([...own, rest], ({ rows }) => rows, audience).filter((part) => part !== rest);
  });
  return [
    wholeTable(shown, [
      ["Group", ({ variable, level }) => `${plainName(variable, labels)}: ${level ?? "missing"}`],
      ...scoreColumns(overall.contacted),
      ["Concerns", ({ concerns }) => listWords(concerns) || null],
    ]),
    shown.length > 0 && explainScores([overall], overall.contacted),
    paragraph(withheldWords(rowsOf(shown), overall.rows * names.length)),
  ];
}

const spellScore = (measure: Measure | null) =>
  measure && `${measure.estimate.toFixed(2)} (${formatInterval(measure.interval, 2)})`;
const spellShare = (measure: Measure | null) =>
  measure && `${formatPercent(measure.estimate)} (${measure.interval.map(formatPercent).join(" to ")})`;

/** @param top - How many are contacted. */
const scoreColumns = (top: number | string): Column<ForecastScores>[] => [
  ["Students", ({ rows }) => rows],
  ["R²", ({ r2 }) => spellScore(r2)],
  ["AUC", ({ auc }) => spellScore(auc)],
  ["Mean risk", ({ meanRisk }) => (meanRisk === null ? null : formatPercent(meanRisk))],
  [
    "Missed the goal",
    ({ missed, rows }) => (missed && isRareShare(missed.estimate, rows) ? null : spellShare(missed)),
  ],
  [`Found by top ${top}`, ({ recall }) => spellShare(recall)],
];

const explainScores = (scores: readonly ForecastScores[], top: number | string) =>
  paragraph(
    scores.some(({ auc }) => auc) &&
      "AUC is how often a student who missed the goal had a higher risk than one who did not; 0.5 is a coin toss.",
    scores.some(({ recall }) => recall) &&
      `"Found" is the share of those who missed it whom you would have reached by contacting the ${top} at the highest risk.`,
  );

const isWeak = ({ auc }: ForecastScores) => auc !== null && auc.estimate < USEFUL_AUC;

export function describeEvaluation(evaluation: StudyEvaluation, page: Page<"calibration">): Description {
  const { overall, method, concerns } = evaluation;
  const { r2, coverage, auc, precision, recall, contacted, missed, meanRisk } = overall;
  const failed = evaluation.passFail ? missWords(evaluation) : "missed the goal";
  const { cautions, notes } = splitNotes(
    evaluation.notes,
    concerns.length > 0 && `For the students as a whole, ${listWords(concerns)}.`,
    isWeak(overall) && "The risks hardly told students apart.",
  );
  return {
    title: `How well ${outcomeWords(evaluation)} is forecast`,
    notes,
    content: [
      paragraph(
        `Forecasts for ${studentCount(overall.rows)} were compared with what happened, ${method === "newTerm" ? "in a new term" : "by cross-validation"}.`,
        "The ranges are 95% intervals.",
      ),
      cautions,
      list(
        [
          missed &&
            `The risk ${riskWords(evaluation)} was put at ${formatPercent(meanRisk ?? 0)} on average, and ${spellShare(missed)} ${failed}.`,
          r2 &&
            `R², the share of the differences between students that the forecasts explain, is ${spellScore(r2)}.`,
          coverage && `The 90% intervals held ${spellShare(coverage)} of the outcomes.`,
          auc &&
            `A student who ${failed} had a higher risk than one of the rest in ${spellShare(auc)} of pairs; chance gives 50%.`,
          precision &&
            recall &&
            `Of the ${studentCount(contacted)} at the highest risk, ${spellShare(precision)} ${failed}. They are ${spellShare(recall)} of all such students.`,
        ],
        "findings",
      ),
      overall.calibration.some(({ rows }) => rows > 0) && page.figure("calibration"),
      section("By group", tabulateGroups(evaluation, page)),
    ],
  };
}

export function describeCutoffs(comparison: CutoffComparison, page: Page<"days">): Description {
  const days = comparison.cutoffs.map(({ day, evaluation }) => ({ day, ...evaluation.overall }));
  const weak = days.filter(isWeak).map(({ day }) => formatNumber(day));
  const { cautions, notes } = splitNotes(
    comparison.notes,
    weak.length > 0 &&
      `On ${weak.length > 1 ? "days" : "day"} ${listWords(weak)} the risks hardly tell students apart.`,
  );
  const counts = days.map(({ contacted }) => contacted);
  const isTenth =
    new Set(counts).size > 1 && days.every(({ contacted, rows }) => contacted === Math.ceil(rows / 10));
  const top = isTenth ? "tenth" : Math.max(...counts);
  return {
    title: "How early a warning is possible",
    notes,
    content: [
      paragraph(
        "Each row cross-validates the forecasts that the log up to that day allows. The ranges are 95% intervals.",
      ),
      cautions,
      page.figure("days"),
      table(days, [["Day", ({ day }) => day], ...scoreColumns(top)]),
      explainScores(days, top),
    ],
  };
}
