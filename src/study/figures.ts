// A study's graph, its effects and its forecasts.

import { formatCount, formatNumber, formatPercent } from "../core/number-format.ts";
import { counted } from "../core/wording.ts";
import { rowOf } from "../methods/effects/figures.ts";
import { drawForest, drawGaps } from "../methods/groups/figures.ts";
import { formatMean } from "../methods/groups/words.ts";
import type { Estimate } from "../model/inference.ts";
import { sum } from "../numeric/summary.ts";
import { type DiagramEdge, drawDiagram, edgeLegend } from "../view/charts/diagram.ts";
import { createScale, type Figure, swatchLegend } from "../view/charts/figure.ts";
import { FIRM } from "../view/charts/graph.ts";
import { BLUE, INK, MUTED, RED, TINT, WARM_TINT } from "../view/charts/labels.ts";
import { drawCalibration } from "../view/charts/predictions.ts";
import { drawRowChart } from "../view/charts/row-chart.ts";
import { drawXyChart } from "../view/charts/xy-chart.ts";
import { withKind } from "../view/input.ts";
import { joinSmallParts } from "../view/privacy.ts";
import type { Study } from "./analyze.ts";
import type { StudyForecast } from "./forecast/apply.ts";
import type { CutoffComparison } from "./forecast/evaluate.ts";
import type { StudyEvaluation } from "./forecast/scores.ts";
import type { StudyRole } from "./measure/variables.ts";
import type { StudyEdge } from "./stability.ts";
import type { WeeklyStudy } from "./weeks/weeks.ts";
import {
  findingsAcrossCourses,
  nameIn,
  namesIn,
  rankEffects,
  stepWords,
  weeklyWords,
} from "./words/findings.ts";
import { riskWords } from "./words/forecasts.ts";
import { outcomeWords } from "./words/names.ts";
import { linkedToOutcome, shownStudy } from "./words/study.ts";

const ROLE_NAMES: Readonly<Record<StudyRole, string>> = {
  background: "Background",
  mark: "Marks",
  history: "Earlier behavior",
  behavior: "Behavior",
  laterMark: "Later marks",
  outcome: "Outcome",
};
const MOST_SHOWN_WHOLE = 12;
const MOST_SHOWN = 24;

function chooseNodes(study: Study): Set<string> {
  const { variables, outcome } = study;
  if (variables.length <= MOST_SHOWN_WHOLE) return new Set(variables.map(({ name }) => name));
  const effects = rankEffects(study);
  const supported = effects.filter(({ supported }) => supported);
  const wanted = new Set([
    outcome,
    ...supported.map(({ variable }) => variable),
    ...linkedToOutcome(study),
    ...effects.map(({ variable }) => variable),
  ]);
  return new Set([...wanted].slice(0, MOST_SHOWN));
}

function styleEdge({ from, to, type, stability, settled }: StudyEdge, outcome?: string): DiagramEdge {
  const isToOutcome = to === outcome || from === outcome;
  return {
    from,
    to,
    type: settled ? type : "---",
    dashed: stability < FIRM,
    color: isToOutcome ? INK : MUTED,
    thickness: isToOutcome ? 2 : 1.2,
    label: isToOutcome ? formatPercent(stability) : undefined,
  };
}

function legendOf(edges: readonly DiagramEdge[], hasSupported: boolean) {
  return [
    edges.some(({ type }) => type === "-->") && edgeLegend("likely cause", { type: "-->" }),
    edges.some(({ type }) => type === "---") && edgeLegend("direction unsettled", { type: "---" }),
    edges.some(({ dashed }) => dashed) &&
      edgeLegend(`found in under ${formatPercent(FIRM)} of resamples`, { type: "---", dashed: true }),
    hasSupported && swatchLegend("supported effect", 14, { rx: 3, fill: TINT, stroke: MUTED }),
  ].filter((entry) => entry !== false);
}

export function drawStudyGraph(study: Study): Figure {
  const { variables, tiers, outcome } = study;
  const shown = chooseNodes(study);
  const labels = variables.map(({ name, label }) => label ?? name);
  // Boxes are known by their text.
  const labelOf = (name: string) =>
    new Set(labels).size < labels.length ? name : labels[variables.findIndex((own) => own.name === name)];
  const supported = new Set(
    study.effects.filter(({ supported }) => supported).map(({ variable }) => variable),
  );
  const tierOf = (name: string) =>
    (tiers.findIndex((tier) => tier.includes(name)) + tiers.length + 1) % (tiers.length + 1);
  const nodes = variables
    .filter(({ name }) => shown.has(name))
    .map(({ name, role }) => ({
      name: labelOf(name),
      role,
      tier: tierOf(name),
      fill: name === outcome ? WARM_TINT : supported.has(name) ? TINT : undefined,
    }));
  const tierNames = [...tiers, []].map((_, tier) => {
    const roles = [...new Set(nodes.filter((node) => node.tier === tier).map(({ role }) => role))];
    return tier === tiers.length ? "No tier" : roles.length === 1 ? ROLE_NAMES[roles[0]] : `Tier ${tier + 1}`;
  });
  // Nothing that a student brought with them is shown to cause another such thing, as "gender causes age" would.
  const isAmongBackground = ({ from, to }: StudyEdge) =>
    tierOf(from) === tierOf(to) &&
    variables.every(({ name, role }) => role === "background" || (name !== from && name !== to));
  const edges = study.edges
    .filter(({ from, to }) => shown.has(from) && shown.has(to))
    .map((edge) => (isAmongBackground(edge) ? { ...edge, settled: false } : edge))
    .map((edge) => ({ ...styleEdge(edge, outcome), from: labelOf(edge.from), to: labelOf(edge.to) }));
  const hidden = variables.map(({ name }) => name).filter((name) => !shown.has(name));
  const footnote = [
    edges.some(({ label }) => label)
      ? "A percentage is how often resamples of the students give that link again."
      : "",
    hidden.length > 0
      ? `${counted(hidden.length, "variable")} in the study but not drawn: ${namesIn(study, hidden)}.`
      : "",
  ]
    .join(" ")
    .trim();
  return drawDiagram({
    title: "Causal graph",
    nodes,
    edges,
    tierNames,
    legend: legendOf(edges, supported.size > 0),
    footnote,
  });
}

export function drawStudyEffects(study: Study): Figure {
  const scale = study.passFail ? 100 : 1;
  const rows = rankEffects(shownStudy(study)).map((effect) => ({
    label: `${effect.label} (${stepWords(effect)})`,
    value: scale * effect.step.estimate,
    interval: [scale * effect.step.interval[0], scale * effect.step.interval[1]] as const,
    other: scale * effect.step.unadjusted,
    weak: !effect.supported,
  }));
  return drawRowChart({
    title: "Effect of each behavior, with its 95% interval",
    axis: { title: `Change in ${outcomeWords(study)}${study.passFail ? ", in percentage points" : ""}` },
    rows,
    names: { value: "supported", weak: "not supported", other: "unadjusted slope" },
    reference: 0,
  });
}

export function drawLeavers({ overview: { departures } }: Study): Figure {
  const rows = (departures?.periods ?? []).map(({ from, to, students }) => ({
    label:
      from === null
        ? to === 0
          ? "before the start, or never seen"
          : `before day ${to}`
        : to === null
          ? `day ${from} or later`
          : `days ${from} to ${to - 1}`,
    value: students,
  }));
  return drawRowChart({
    title: "When students left, or were last seen",
    axis: { title: "Students", whole: true },
    rows,
    names: { value: "students" },
    bars: true,
    reference: 0,
  });
}

export const drawStudyGaps = (study: Study): Figure =>
  drawGaps(
    { comparisons: study.overview.gaps, passFail: study.passFail, outcome: outcomeWords(study) },
    (name) => nameIn(study, name),
  );

/** The outcome against one behavior, in groups of students so that no point is one student's. */
export function drawCourses(study: Study, { finding = 0 }: { readonly finding?: number } = {}): Figure {
  const { courses, effect } = findingsAcrossCourses(study)[finding];
  const inStep = (value: number) => (study.passFail ? 100 : 1) * value;
  const scale = ([low, high]: readonly [number, number]) => [inStep(low), inStep(high)] as const;
  const inSteps = ({ estimate, interval }: Estimate) => ({
    estimate: inStep(estimate),
    interval: scale(interval),
  });
  return drawForest(
    {
      ...inSteps(courses.pooled),
      prediction: scale(courses.pooled.prediction),
      effects: courses.groups.map((course) => ({
        label: course.group.replaceAll("|", " "),
        ...inSteps(course),
      })),
    },
    {
      title: `The effect of ${effect.label} (${stepWords(effect)}) in each course, with 95% intervals`,
      axis: `Change in ${outcomeWords(study)}${study.passFail ? ", in percentage points" : ""}`,
    },
  );
}

export function drawProfile(study: Study, { variable }: { readonly variable?: string } = {}): Figure {
  const { passFail, effects, overview } = study;
  const { bands } =
    overview.profiles.find((profile) => profile.variable === variable) ?? overview.profiles[0];
  const [{ label, step, supported }] = effects.filter((effect) => effect.variable === variable);
  const outcome = outcomeWords(study);
  const title = `How ${outcome} goes with ${label}`;
  if (bands[0].level !== null) {
    return drawRowChart({
      title,
      axis: { title: passFail ? `${outcome}, in percent` : `Mean ${outcome}` },
      rows: bands.map((band) => ({
        label: `${band.level} (${formatCount(band.students)} students)`,
        value: (passFail ? 100 : 1) * band.outcome,
      })),
      names: { value: "mean" },
      bars: true,
      reference: 0,
    });
  }
  const xOf = ({ behavior }: (typeof bands)[number]) => (step.unit === "share" ? 100 : 1) * behavior;
  const observed = bands.map((band) => ({
    x: xOf(band),
    y: band.outcome,
    name: `${formatCount(band.students)} students`,
  }));
  const expected = supported ? bands.map((band) => ({ x: xOf(band), y: band.expected ?? band.outcome })) : [];
  return drawXyChart({
    title,
    x: {
      title: label + (step.unit === "share" ? ", in percent" : ""),
      whole: bands[0].whole && step.unit !== "share",
    },
    y: { title: outcome, percent: passFail },
    panels: [
      {
        series: [
          {
            name: `${bands[0].observed === null ? "what happened" : "adjusted"}, in groups of students`,
            points: observed,
            color: BLUE,
            line: "solid",
            symbols: true,
          },
          { name: "the estimated effect alone", points: expected, color: RED, line: "dashed" },
        ],
      },
    ],
    description: `${observed.map(({ x, y }) => `${formatMean(y, passFail)} at ${formatNumber(x)}`).join("; ")}.`,
  });
}

export function drawWeeklyGraph({ tiers, edges: found }: WeeklyStudy): Figure {
  const edges = found.map((edge) => styleEdge(edge));
  return drawDiagram({
    title: "Graph over weeks",
    nodes: tiers.flatMap((names, tier) => names.map((name) => ({ name, tier }))),
    edges,
    tierNames: tiers.map((_, tier) =>
      tier === tiers.length - 1 ? "This week" : `${counted(tiers.length - 1 - tier, "week")} before`,
    ),
    legend: legendOf(edges, false),
  });
}

export function drawWeeklyEffects({ effects }: WeeklyStudy): Figure {
  return drawRowChart({
    title: "Effects within a student, with 95% intervals",
    axis: { title: "Change per unit of the cause" },
    rows: effects
      .toSorted((a, b) => Number(b.supported) - Number(a.supported))
      .map((effect) => ({ ...rowOf(weeklyWords(effect), effect), weak: !effect.supported })),
    names: { value: "supported", weak: "not supported" },
    reference: 0,
  });
}

export const drawRiskCalibration = ({ overall }: StudyEvaluation): Figure =>
  drawCalibration(overall, { x: "Forecast risk", y: "Missed the goal" });

/**
 * Draws how well forecasts do on each decision day: the AUC or, without a goal, R².
 *
 * @example
 * ```ts
 * plotCutoffs(compareCutoffs(students, { events, outcome: "exam", goal: 55, days: [14, 28, 42] })).svg;
 * ```
 */
export function plotCutoffs(comparison: CutoffComparison): Figure {
  return withKind("plotCutoffs", comparison, ["cutoffComparison"], "the result of compareCutoffs", () => {
    const hasAuc = comparison.cutoffs.some(({ evaluation }) => evaluation.overall.auc);
    const rows = comparison.cutoffs.flatMap(({ day, evaluation: { overall } }) => {
      const measure = hasAuc ? overall.auc : overall.r2;
      return measure
        ? [{ label: `day ${formatNumber(day)}`, value: measure.estimate, interval: measure.interval }]
        : [];
    });
    return drawRowChart({
      title: "How early forecasts work, with 95% intervals",
      axis: { title: hasAuc ? "AUC (0.5 is chance, 1 is perfect)" : "R² (0 is chance, 1 is perfect)" },
      rows,
      names: { value: "cross-validated" },
      reference: hasAuc ? 0.5 : 0,
    });
  });
}

/**
 * Draws how many enrolled students fall in each band of risk or, without a goal, of the predicted outcome. It names nobody.
 *
 * @example
 * ```ts
 * plotForecast(applyStudy(study.model, students, { events, start: "2025-01-06" })).svg;
 * ```
 */
export function plotForecast(forecast: StudyForecast): Figure {
  return withKind("plotForecast", forecast, ["studyForecast"], "the result of applyStudy", () => {
    const isRisk = forecast.goal !== null;
    const values = forecast.students.flatMap(({ risk, predicted, hasLeft }) =>
      hasLeft ? [] : (risk ?? predicted),
    );
    const { ticks, share } = createScale(values, { title: "", percent: isRisk || forecast.passFail }, 7);
    const bandOf = (value: number) =>
      Math.min(ticks.length - 2, Math.floor(share(value) * (ticks.length - 1)));
    const bands = ticks.slice(1).map(({ label }, band) => ({
      from: ticks[band].label.lines[0],
      to: label.lines[0],
      students: values.filter((value) => bandOf(value) === band).length,
    }));
    const rows = joinSmallParts(bands, ({ students }) => students).map((run) => ({
      label: `${run[0].from} to ${run[run.length - 1].to}`,
      value: sum(run.map(({ students }) => students)),
    }));
    const title = isRisk
      ? `Students by the risk ${riskWords(forecast)}`
      : `Students by forecast of ${outcomeWords(forecast)}`;
    return drawRowChart({
      title,
      axis: { title: "Students", whole: true },
      rows,
      names: { value: "students" },
      bars: true,
      reference: 0,
    });
  });
}
