// How good predictions are, and how a class's forecasts are spread.
import { CausalError } from "../../core/error.ts";
import { formatNumber, formatPercent } from "../../core/number-format.ts";
import type { CalibrationBin } from "../../model/metrics.ts";
import type { StudyForecast } from "../../study/apply.ts";
import type { CutoffComparison } from "../../study/cutoffs.ts";
import type { StudyEvaluation } from "../../study/evaluation-result.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { BLUE, MUTED } from "../../view/charts/labels.ts";
import { createScale } from "../../view/charts/marks.ts";
import { drawRowChart } from "../../view/charts/row-chart.ts";
import { drawXyChart } from "../../view/charts/xy-chart.ts";
import { kindOf, readingResult, refuseInput, withKind } from "../../view/input.ts";
import { outcomeWords } from "./study-units.ts";

/** Draws how often an event happened against how often it was predicted, for a cross-validation or an evaluation. */
export function plotCalibration(
  result: { readonly calibration: readonly CalibrationBin[] } | StudyEvaluation,
): Figure {
  return readingResult("plotCalibration", result, () => {
    const isRisk = kindOf(result) === "studyEvaluation";
    const bins = (
      isRisk
        ? (result as StudyEvaluation).overall
        : (result as { calibration?: readonly CalibrationBin[] } | null)
    )?.calibration;
    if (!bins) return refuseInput("plotCalibration", "a cross-validation or an evaluation", result);
    const points = bins
      .filter(({ rows }) => rows > 0)
      .map(({ predicted, observed, rows }) => ({ x: predicted, y: observed, name: `${rows} in this bin` }));
    if (points.length === 0)
      throw new CausalError(
        "invalid-option",
        "There is no calibration to plot. A study has one only with a goal.",
      );
    return drawXyChart({
      title: "Calibration",
      x: { title: isRisk ? "Forecast risk" : "Predicted", percent: true },
      y: { title: isRisk ? "Missed the goal" : "Observed", percent: true },
      panels: [
        {
          series: [
            { name: "perfect", points: [0, 1].map((x) => ({ x, y: x })), color: MUTED, line: "dashed" },
            { name: "found", points, color: BLUE, line: "solid", symbols: true },
          ],
        },
      ],
      reading: `${points.map(({ x, y }) => `${formatPercent(x)} predicted, ${formatPercent(y)} observed`).join("; ")}.`,
    });
  });
}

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
