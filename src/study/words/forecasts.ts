// A saved study, its forecasts for a new term, and how good those are, in words.

import { formatInterval, formatNumber, formatPercent } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import { mean } from "../../numeric/summary.ts";
import {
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
} from "../../view/document.ts";
import type { StudentForecast, StudyForecast } from "../forecast/apply.ts";
import type { CutoffComparison } from "../forecast/evaluate.ts";
import type { StudyModel } from "../forecast/model.ts";
import type { ForecastScores, Measure, StudyEvaluation } from "../forecast/scores.ts";
import { tabulatePlans } from "./advice.ts";
import { meansPassing, outcomeWords } from "./findings.ts";

export function describeStudyModel(model: StudyModel): Description {
  const { rows, features, supported, rules, goal, log } = model;
  return {
    title: `Saved model of ${outcomeWords(model)}`,
    content: [
      list([
        `It was fitted to ${counted(rows, "student")}, and holds no student's row.`,
        `Forecasts read ${namesOrNone(features.map(({ coding }) => coding.name))}.`,
        `Supported as causes: ${namesOrNone(supported)}.`,
        `Plans may change ${namesOrNone(rules.levers.map(({ variable }) => variable))}.`,
      ]),
      facts({ Goal: goal, "Decision day": log?.decisionDay, "Last day": log?.lastDay }),
      table(Object.entries(log?.variables ?? {}), [
        ["Variable", ([name]) => name],
        ["Formula", ([, formula]) => formula],
      ]),
    ],
  };
}

function spellPlan({ plans: [plan], closest, hasLeft }: StudentForecast): string | null {
  if (hasLeft) return "None: has left, or seems to have";
  if (plan) return listWords(plan.steps);
  return (
    closest &&
    `No plan is sure enough. The closest (${formatPercent(closest.probability)}): ${listWords(closest.steps)}`
  );
}

function tabulateStudents({ students, passFail }: StudyForecast): Content {
  return table(
    students.toSorted((a, b) => Number(a.hasLeft) - Number(b.hasLeft) || (b.risk ?? 0) - (a.risk ?? 0)),
    [
      ["Student", ({ student }) => student],
      ["Forecast", ({ predicted }) => (passFail ? formatPercent(predicted) : predicted)],
      ["90% interval", ({ interval }) => (passFail ? null : interval)],
      ["Risk", ({ risk }) => (risk === null ? null : formatPercent(risk))],
      [
        "Lowered by",
        ({ drivers }) =>
          listWords(
            drivers.map(({ variable, supported }) => variable + (supported ? "" : " (only predicts)")),
          ) || null,
      ],
      ["Plan", spellPlan],
    ],
    Infinity,
  );
}

export function describeForecast(forecast: StudyForecast, page: Page<"risks">): Description {
  const { students, goal, outcome, passFail, probability } = forecast;
  const enrolled = students.filter(({ hasLeft }) => !hasLeft);
  const left = students.length - enrolled.length;
  const atRisk = enrolled.filter(({ risk }) => (risk ?? 0) > 1 - probability);
  const plans = atRisk.flatMap((student) => student.plans.slice(0, 1));
  const missing = passFail
    ? meansPassing(outcome)
      ? "not passing"
      : `0, or false, for ${outcome}`
    : `missing the goal of ${formatNumber(goal ?? 0, 6)}`;
  return {
    title: `Forecast of ${outcomeWords(forecast)}`,
    content: [
      list(
        [
          forecast.shifts.length > 0 &&
            "These students differ from those that the model was fitted to, so its forecasts may be off: see the notes.",
        ],
        "cautions",
      ),
      paragraph(
        `There is a forecast for ${counted(students.length, "student")}.`,
        left > 0 && `Of them, ${left} left already, or seem to have, and get no plan.`,
        goal !== null &&
          enrolled.length > 0 &&
          `${left > 0 ? `Among the other ${enrolled.length}, the` : "The"} risk of ${missing} is ${formatPercent(mean(enrolled.map(({ risk }) => risk ?? 0)))} on average, and above ${formatPercent(1 - probability)} for ${atRisk.length}.`,
        atRisk.length > 0 &&
          `For ${plans.length || "none"} of those, a plan reaches the goal with a probability of at least ${formatPercent(probability)}, if the study's findings hold.`,
      ),
      page.figure("risks"),
      section("Plans", tabulatePlans(plans)),
      page.individuals
        ? section("Students, highest risk first", tabulateStudents(forecast))
        : paragraph("Individual students are left out, to protect their privacy."),
    ],
  };
}

const spellScore = (measure: Measure | null) =>
  measure && `${measure.estimate.toFixed(2)} (${formatInterval(measure.interval, 2)})`;
const spellShare = (measure: Measure | null) =>
  measure && `${formatPercent(measure.estimate)} (${measure.interval.map(formatPercent).join(" to ")})`;

const SCORE_COLUMNS: readonly Column<ForecastScores>[] = [
  ["Students", ({ rows }) => rows],
  ["R²", ({ r2 }) => spellScore(r2)],
  ["AUC", ({ auc }) => spellScore(auc)],
  ["Mean risk", ({ meanRisk }) => (meanRisk === null ? null : formatPercent(meanRisk))],
  ["Missed the goal", ({ missed }) => spellShare(missed)],
  ["Of those, contacted", ({ recall }) => spellShare(recall)],
];

export function describeEvaluation(evaluation: StudyEvaluation, page: Page<"calibration">): Description {
  const { overall, groups, method } = evaluation;
  const { r2, coverage, auc, precision, recall, contacted } = overall;
  return {
    title: `How well ${outcomeWords(evaluation)} is forecast`,
    content: [
      paragraph(
        `Forecasts for ${counted(overall.rows, "student")} were compared with what happened, ${method === "newTerm" ? "in a new term" : "by cross-validation"}.`,
        "The ranges are 95% intervals.",
      ),
      list(
        [
          r2 &&
            `R², the share of the differences between students that the forecasts explain, is ${spellScore(r2)}.`,
          coverage && `The 90% intervals held ${spellShare(coverage)} of the outcomes.`,
          auc &&
            `A student who missed the goal had a higher risk than one who did not in ${spellShare(auc)} of pairs; chance gives 50%.`,
          precision &&
            recall &&
            `Of the ${counted(contacted, "student")} at the highest risk, ${spellShare(precision)} missed the goal. They are ${spellShare(recall)} of all who did.`,
        ],
        "findings",
      ),
      overall.calibration.some(({ rows }) => rows > 0) && page.figure("calibration"),
      section(
        "By group",
        table(
          groups,
          [
            ["Group", ({ variable, level }) => `${variable}: ${level ?? "missing"}`],
            ...SCORE_COLUMNS,
            ["Concerns", ({ concerns }) => listWords(concerns) || null],
          ],
          Infinity,
        ),
      ),
    ],
  };
}

export function describeCutoffs(comparison: CutoffComparison, page: Page<"days">): Description {
  const days = comparison.cutoffs.map(({ day, evaluation }) => ({ day, ...evaluation.overall }));
  return {
    title: "How early a warning is possible",
    content: [
      paragraph(
        "Each row cross-validates the forecasts that the log up to that day allows. The ranges are 95% intervals.",
      ),
      page.figure("days"),
      table(days, [["Day", ({ day }) => day], ...SCORE_COLUMNS]),
    ],
  };
}
