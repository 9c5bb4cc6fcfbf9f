// Curves of leaving, hazard ratios, and predicted against observed chances.

import { CausalError } from "../../core/error.ts";
import { formatNumber, formatPercent } from "../../core/number-format.ts";
import { counted } from "../../core/wording.ts";
import type { Figure, Point } from "../../view/charts/figure.ts";
import { BLUE, COLORS, MUTED } from "../../view/charts/labels.ts";
import { drawRowChart } from "../../view/charts/row-chart.ts";
import { drawXyChart, type Panel, type Series } from "../../view/charts/xy-chart.ts";
import { FEWEST_SHOWN, WITHHELD } from "../../view/privacy.ts";
import type { DropoutEvaluation } from "./evaluate.ts";
import type { Cox, ShownCurve, ShownPoint, SurvivalCurves } from "./types.ts";

function checkShown(parts: readonly unknown[]): void {
  if (parts.length === 0) throw new CausalError("too-few-rows", `There is nothing to draw. ${WITHHELD}`);
}

/** Joined steps are a slope: held level until the last of them, the line would say that nobody had left. */
function stairs(steps: readonly ShownPoint[], heightOf: (step: ShownPoint) => number): Point[] {
  return steps.flatMap((step, at) =>
    (step.isJump && at > 0 ? [steps[at - 1], step] : [step]).map((level) => ({
      x: step.time,
      y: heightOf(level),
    })),
  );
}

export function drawCurves({ by, shown: { curves, unit } }: SurvivalCurves): Figure {
  checkShown(curves);
  const groups = [...new Set(curves.map(({ group }) => group))];
  const states = [...new Set(curves.map(({ state }) => state))];
  // Groups share a panel while their colors can be told apart.
  const linesAreGroups = by !== null && groups.length <= COLORS.length;
  const ends = curves.map(({ steps }) => steps[steps.length - 1]);
  const lineOf = ({ group, state, steps }: ShownCurve): Series => {
    const at = linesAreGroups ? groups.indexOf(group) : states.indexOf(state);
    return {
      name: linesAreGroups ? group : (state ?? "share who have left"),
      points: stairs(steps, ({ share }) => 100 * share),
      color: COLORS[at % COLORS.length],
      line: at < COLORS.length ? "solid" : "dashed",
    };
  };
  const limits = (curves.length === 1 ? ["lower", "upper"] : []).map(
    (end, side): Series => ({
      name: `${end} 95% limit`,
      points: stairs(curves[0].steps, ({ share, interval }) => 100 * (interval?.[side] ?? share)),
      color: MUTED,
      line: "dashed",
    }),
  );
  const panels = (linesAreGroups ? states : groups).map(
    (title): Panel => ({
      title: by === null ? undefined : (title ?? undefined),
      series: [
        ...curves.filter(({ group, state }) => (linesAreGroups ? state : group) === title).map(lineOf),
        ...limits,
      ],
    }),
  );
  const endOf = ({ group, state, steps }: ShownCurve) => {
    const { share, time } = steps[steps.length - 1];
    return `${[group, state ?? []].flat().join(", ")}: ${formatPercent(share)} by ${unit} ${formatNumber(time, 4)}.`;
  };
  return drawXyChart({
    title: by === null ? "When students leave" : `When students leave, by ${by}`,
    x: { title: unit[0].toUpperCase() + unit.slice(1), spans: ends.map(({ time }) => time) },
    y: {
      title: `${states[0] === null ? "Have left" : "Had this first"}, %`,
      spans: ends.map(({ share }) => 100 * share),
    },
    panels,
    description: curves.map(endOf).join(" "),
    footnote: `Steps of fewer than ${FEWEST_SHOWN} students are joined, and drawn as slopes.`,
  });
}

export function drawRatios({ ratios }: Pick<Cox, "ratios">): Figure {
  const shown = ratios.filter(({ withheld }) => !withheld);
  checkShown(shown);
  return drawRowChart({
    title: "Who leaves sooner",
    axis: { title: "Times the rate of leaving (hazard ratio)", log: true },
    rows: shown.map(({ label, ratio, interval }) => ({
      label,
      value: ratio,
      interval,
      weak: interval[0] <= 1 && interval[1] >= 1,
    })),
    names: { value: "estimate and 95% interval", weak: "interval includes 1" },
    reference: 1,
  });
}

/** Chances of leaving soon are small, so the axes end where they do and not at 100%. */
export function drawDropoutCalibration({ calibration, weeks }: DropoutEvaluation): Figure {
  const points = calibration.map(({ predicted, observed }) => ({ x: 100 * predicted, y: 100 * observed }));
  const most = Math.max(1, ...points.flatMap(({ x, y }) => [x, y]));
  const series: Series[] = [
    { name: "perfect", points: [0, most].map((x) => ({ x, y: x })), color: MUTED, line: "dashed" },
    { name: "found", points, color: BLUE, line: "solid", symbols: true },
  ];
  return drawXyChart({
    title: `Leaving within ${counted(weeks, "week")}`,
    x: { title: "Predicted, %" },
    y: { title: "Left, %" },
    panels: [{ series }],
    description: points
      .map(({ x, y }) => `${formatNumber(x, 2)}% predicted, ${formatNumber(y, 2)}% left.`)
      .join(" "),
  });
}
