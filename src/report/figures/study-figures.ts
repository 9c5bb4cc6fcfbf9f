// A study's graph and its effects.

import { formatPercent } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import type { Study, StudyEdge, StudyRole } from "../../study/types.ts";
import type { WeeklyStudy } from "../../study/weeks.ts";
import { type DiagramEdge, drawDiagram, edgeLegend } from "../../view/charts/diagram.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { INK, MUTED, TINT, WARM_TINT } from "../../view/charts/labels.ts";
import { drawRowChart } from "../../view/charts/row-chart.ts";
import { element } from "../../view/markup.ts";
import { outcomeWords, rankEffects, scaleInterval, stepOf } from "./study-units.ts";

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
/** An edge that fewer of the resamples give again is dashed. */
export const FIRM = 0.8;

function chooseNodes(study: Study): Set<string> {
  const { variables, edges, outcome } = study;
  if (variables.length <= MOST_SHOWN_WHOLE) return new Set(variables.map(({ name }) => name));
  const neighbors = edges.flatMap(({ from, to }) => (to === outcome ? [from] : from === outcome ? [to] : []));
  const effects = rankEffects(study);
  const supported = effects.filter(({ supported }) => supported);
  const wanted = new Set([
    outcome,
    ...supported.map(({ variable }) => variable),
    ...neighbors,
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
  const swatch = ({ x, y }: { x: number; y: number }) =>
    element("rect", { x: x - 11, y: y - 7, width: 22, height: 14, rx: 3, fill: TINT, stroke: MUTED });
  return [
    edges.some(({ type }) => type === "-->") && edgeLegend("likely cause", { type: "-->" }),
    edges.some(({ type }) => type === "---") && edgeLegend("direction unsettled", { type: "---" }),
    edges.some(({ dashed }) => dashed) &&
      edgeLegend(`found in under ${formatPercent(FIRM)} of resamples`, { type: "---", dashed: true }),
    hasSupported && { text: "supported effect", sample: swatch },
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
