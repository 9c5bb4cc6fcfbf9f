// A trial's arms at its end, and at its start.

import { Z_95 } from "../../../numeric/distributions/tails.ts";
import type { Figure } from "../../../view/charts/figure.ts";
import { type ChartRow, drawRowChart } from "../../../view/charts/row-chart.ts";
import { mayShow } from "../../../view/privacy.ts";
import { unitSuffix } from "../conclusion.ts";
import { mayShowMeans } from "./privacy.ts";
import type { TrialAnalysis } from "./types.ts";

/** Each arm stands at the control's mean plus its effect, so its interval is that of the comparison. */
export function drawArms(trial: TrialAnalysis): Figure {
  const { arms, contrasts, outcome } = trial;
  const showsMeans = mayShowMeans(trial);
  const factor = outcome.passFail ? 100 : 1;
  const at = (effect: number) => factor * (effect + (showsMeans ? arms[0].mean : 0));
  const shown = contrasts.filter((_, index) => mayShow(Math.min(arms[0].rows, arms[index + 1].rows)));
  const compared = shown.flatMap(({ arm, estimate, interval, bounds, verdict }): ChartRow[] => {
    const row = (label: string, [low, high]: readonly [number, number]): ChartRow => ({
      label,
      value: at(estimate),
      interval: [at(low), at(high)],
      weak: verdict === "unclear" || verdict === "untrusted",
    });
    return [
      row(`Arm ${arm}`, interval),
      ...(bounds ? [row(`Arm ${arm}, allowing for attrition`, bounds.interval)] : []),
    ];
  });
  const isTrusted = contrasts.every(({ verdict }) => verdict !== "untrusted");
  return drawRowChart({
    title: showsMeans
      ? `The mean of ${outcome.label} in each arm`
      : `Each arm against the control, in ${outcome.label}`,
    axis: {
      title: showsMeans
        ? `The control's mean, plus the difference${outcome.passFail ? " (%)" : ""}`
        : `Difference${unitSuffix(outcome)}`,
    },
    rows: [
      { label: `Arm ${arms[0].arm}${/control/i.test(arms[0].arm) ? "" : " (control)"}`, value: at(0) },
      ...compared,
    ],
    names: {
      value: showsMeans ? "mean, with the difference's 95% interval" : "difference and 95% interval",
      weak: isTrusted ? "no clear effect" : "no conclusion",
    },
    reference: at(0),
  });
}

export function drawBalance({ balance, arms }: TrialAnalysis): Figure {
  return drawRowChart({
    title: "How the arms differed at the start",
    axis: { title: "Difference from the control, in standard deviations" },
    rows: balance.map(({ label, arm, standardized, se }) => ({
      label: arms.length > 2 ? `${label}, arm ${arm}` : label,
      value: standardized,
      interval: [standardized - Z_95 * se, standardized + Z_95 * se],
    })),
    names: { value: "difference and 95% interval" },
    reference: 0,
  });
}
