// A study's graph, its effects and its forecasts.

import { formatNumber, formatPercent } from "../core/number-format.ts";
import { counted, listWords } from "../core/wording.ts";
import { rowOf } from "../methods/effects/figures.ts";
import { type DiagramEdge, drawDiagram, edgeLegend } from "../view/charts/diagram.ts";
import { createScale, type Figure, swatchLegend } from "../view/charts/figure.ts";
import { FIRM } from "../view/charts/graph.ts";
import { INK, MUTED, TINT, WARM_TINT } from "../view/charts/labels.ts";
import { drawCalibration } from "../view/charts/predictions.ts";
import { drawRowChart } from "../view/charts/row-chart.ts";
import { withKind } from "../view/input.ts";
import type { Study } from "./analyze.ts";
import type { StudyForecast } from "./forecast/apply.ts";
import type { CutoffComparison } from "./forecast/evaluate.ts";
import type { StudyEvaluation } from "./forecast/scores.ts";
import type { StudyRole } from "./measure/variables.ts";
import type { StudyEdge } from "./stability.ts";
import type { WeeklyStudy } from "./weeks/weeks.ts";
import { outcomeWords, rankEffects, scaleInterval, stepOf, weeklyWords } from "./words/findings.ts";
import { linkedToOutcome } from "./words/study.ts";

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
  const supported = new Set(
    study.effects.filter(({ supported }) => supported).map(({ variable }) => variable),
  );
  const tierOf = (name: string) =>
    (tiers.findIndex((tier) => tier.includes(name)) + tiers.length + 1) % (tiers.length + 1);
  const nodes = variables
    .filter(({ name }) => shown.has(name))
    .map(({ name, role }) => ({
      name,
      role,
      tier: tierOf(name),
      fill: name === outcome ? WARM_TINT : supported.has(name) ? TINT : undefined,
    }));
  const tierNames = [...tiers, []].map((_, tier) => {
    const roles = [...new Set(nodes.filter((node) => node.tier === tier).map(({ role }) => role))];
    return tier === tiers.length ? "No tier" : roles.length === 1 ? ROLE_NAMES[roles[0]] : `Tier ${tier + 1}`;
  });
  const edges = study.edges
    .filter(({ from, to }) => shown.has(from) && shown.has(to))
    .map((edge) => styleEdge(edge, outcome));
  const hidden = variables.map(({ name }) => name).filter((name) => !shown.has(name));
  const footnote = [
    edges.some(({ label }) => label)
      ? "A percentage is how often resamples of the students give that link again."
      : "",
    hidden.length > 0
      ? `${counted(hidden.length, "variable")} in the study but not drawn: ${listWords(hidden)}.`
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
  const rows = rankEffects(study).map((effect) => {
    const { factor, text } = stepOf(study, effect);
    return {
      label: `${effect.variable} (${text})`,
      value: effect.estimate * factor,
      interval: scaleInterval(effect.interval, factor),
      other: effect.unadjusted * factor,
      weak: !effect.supported,
    };
  });
  return drawRowChart({
    title: "Effect of each behavior, with its 95% interval",
    axis: { title: `Change in ${outcomeWords(study)}${study.passFail ? ", in percentage points" : ""}` },
    rows,
    names: { value: "supported", weak: "not supported", other: "unadjusted slope" },
    reference: 0,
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

/** Draws how well forecasts do on each decision day: the AUC or, without a goal, R². */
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

/** Draws how many students fall in each band of risk or, without a goal, of the predicted outcome. It names nobody. */
export function plotForecast(forecast: StudyForecast): Figure {
  return withKind("plotForecast", forecast, ["studyForecast"], "the result of applyStudy", () => {
    const isRisk = forecast.goal !== null;
    const values = forecast.students.map(({ risk, predicted }) => risk ?? predicted);
    const { ticks, share } = createScale(values, { title: "", percent: isRisk || forecast.passFail }, 7);
    const bandOf = (value: number) =>
      Math.min(ticks.length - 2, Math.floor(share(value) * (ticks.length - 1)));
    const rows = ticks.slice(1).map(({ label }, band) => ({
      label: `${ticks[band].label.lines[0]} to ${label.lines[0]}`,
      value: values.filter((value) => bandOf(value) === band).length,
    }));
    const title = isRisk
      ? "Students by risk of missing the goal"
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
