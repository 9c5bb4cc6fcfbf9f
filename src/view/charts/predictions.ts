// Predictions against what was observed: by their size (calibration), and by practice (learning curves).

import { CausalError } from "../../core/error.ts";
import { indexOfName } from "../../core/names.ts";
import { formatPercent } from "../../core/number-format.ts";
import { aNameList, optional, parseOptions } from "../../core/schema.ts";
import type { LearningCurvePoint } from "../../data/responses/types.ts";
import type { CalibrationBin } from "../../model/metrics.ts";
import { mean, sum } from "../../numeric/summary.ts";
import { spellOut } from "../document.ts";
import { FEWEST_SHOWN, joinSmallParts, mayShow } from "../privacy.ts";
import type { Figure } from "./figure.ts";
import { BLUE, MUTED, RED } from "./labels.ts";
import { drawXyChart, type Panel } from "./xy-chart.ts";

export function drawCalibration(
  { calibration }: { readonly calibration: readonly CalibrationBin[] },
  { x = "Predicted", y = "Observed" }: { readonly x?: string; readonly y?: string } = {},
): Figure {
  const filled = calibration.filter(({ rows }) => rows > 0);
  const points = joinSmallParts(filled, ({ rows }) => rows).map((bins) => {
    const rows = bins.map((bin) => bin.rows);
    const [x, y] = (["predicted", "observed"] as const).map((key) =>
      mean(
        bins.map((bin) => bin[key]),
        rows,
      ),
    );
    return { x, y, name: `${sum(rows)} in this bin` };
  });
  if (filled.length === 0)
    throw new CausalError(
      "invalid-option",
      "There is no calibration to plot. A study has one only with a goal.",
    );
  return drawXyChart({
    title: "Calibration",
    x: { title: x, percent: true },
    y: { title: y, percent: true },
    panels: [
      {
        series: [
          { name: "perfect", points: [0, 1].map((x) => ({ x, y: x })), color: MUTED, line: "dashed" },
          { name: "found", points, color: BLUE, line: "solid", symbols: true },
        ],
      },
    ],
    description: `${points.map(({ x, y }) => `${formatPercent(x)} predicted, ${formatPercent(y)} observed`).join("; ")}.`,
  });
}

export interface PlotLearningCurvesOptions {
  /** The skills to draw, up to 60. Default: the 24 with the most answers. */
  readonly skills?: readonly string[];
}

const USUAL_PANELS = 24;
export const MOST_PANELS = 60;

export const skillsShown = (shown: number, total: number) =>
  shown < total ? `${shown} of ${total} skills are shown.` : "";

interface SkillCurve {
  readonly skill: string;
  readonly verdict: string;
  readonly answers: number;
  readonly curve: readonly LearningCurvePoint[];
}

/** Each answer at one opportunity is another student's. */
const steadyPart = ({ curve }: SkillCurve) => curve.filter(({ answers }) => mayShow(answers));

function curvePanel(skill: SkillCurve): Panel {
  const curve = steadyPart(skill);
  const points = (field: "observed" | "predicted") =>
    curve.map((point) => ({ x: point.opportunity, y: point[field] }));
  return {
    title: `${skill.skill} (${spellOut(skill.verdict)})`,
    series: [
      { name: "observed", points: points("observed"), color: RED, shape: 1, hollow: true, symbols: true },
      { name: "model", points: points("predicted"), color: BLUE, line: "solid" },
    ],
  };
}

function describeCurve(skill: SkillCurve): string {
  const curve = steadyPart(skill);
  const [first, last] = [curve[0], curve.at(-1)];
  if (!last) return `${skill.skill}: too few answers.`;
  return `${skill.skill}: ${formatPercent(first.observed)} right at first, and ${formatPercent(last.observed)} at opportunity ${last.opportunity}.`;
}

export function drawLearningCurves(
  { skills: all }: { readonly skills: readonly SkillCurve[] },
  options: PlotLearningCurvesOptions = {},
): Figure {
  const wanted = parseOptions("plotLearningCurves", options, { skills: optional(aNameList()) }).skills;
  const names = all.map(({ skill }) => skill);
  const skills = wanted
    ? wanted.slice(0, MOST_PANELS).map((name) => all[indexOfName(name, names, "skill")])
    : all.toSorted((a, b) => b.answers - a.answers).slice(0, USUAL_PANELS);
  const isCut = skills.some((skill) => steadyPart(skill).length < skill.curve.length);
  return drawXyChart({
    title: "Learning curves",
    x: { title: "Opportunity", whole: true },
    y: { title: "Right answers", percent: true },
    panels: skills.map(curvePanel),
    description: skills.map(describeCurve).join(" "),
    footnote:
      `${isCut ? `Opportunities with fewer than ${FEWEST_SHOWN} answers are left out. ` : ""}${skillsShown(skills.length, all.length)}`.trim(),
  });
}
