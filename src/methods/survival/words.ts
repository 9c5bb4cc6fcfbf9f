// Time to dropout, in words. The sentences come with the results.

import { formatNumber, formatPercent } from "../../core/number-format.ts";
import { counted } from "../../core/wording.ts";
import type { Table } from "../../data/table/types.ts";
import {
  type Audience,
  type Column,
  type Content,
  type Description,
  list,
  longTable,
  type Page,
  paragraph,
} from "../../view/document.ts";
import { countWords } from "../../view/privacy.ts";
import { outline } from "../../view/sections.ts";
import type { DropoutModel } from "./dropout.ts";
import type { DropoutEvaluation } from "./evaluate.ts";
import type { DropoutForecast } from "./forecast.ts";
import type { Cox, ShownCurve, SurvivalCurves, Worded } from "./types.ts";

export type SurvivalResult = SurvivalCurves | Cox | DropoutModel | DropoutEvaluation;

const describe = (title: string, { findings, cautions }: Worded, ...details: Content[]): Description => ({
  title,
  content: [list(findings, "findings"), list(cautions, "cautions"), details],
});

export function describeCurves(result: SurvivalCurves, page: Page<"curves">): Description {
  const { unit, times, curves } = result.shown;
  const readings = times.map(
    (time): Column<ShownCurve> => [
      `By ${unit} ${formatNumber(time, 4)}`,
      ({ steps }) => {
        const step = steps.findLast((point) => point.time === time);
        return step && formatPercent(step.share);
      },
    ],
  );
  return describe(
    "When students leave",
    result,
    curves.length > 0 && page.figure("curves"),
    longTable(curves, [
      [result.by ?? "", ({ group }) => result.by && group],
      ["Event", ({ state }) => state],
      ["Students", ({ students }) => students],
      ...readings,
    ]),
  );
}

export function describeCox(fit: Cox | DropoutModel, page: Page<"ratios">): Description {
  const ratios = fit.ratios.filter(({ withheld }) => page.individuals || !withheld);
  return describe(
    fit.kind === "cox" ? "Who leaves sooner" : `Who leaves within ${counted(fit.weeks, "week")}`,
    fit,
    fit.ratios.some(({ withheld }) => !withheld) && page.figure("ratios"),
    longTable(ratios, [
      ["Comparison", ({ label }) => label],
      ["Hazard ratio", ({ ratio }) => ratio],
      ["95% interval", ({ interval }) => interval],
    ]),
    paragraph(`Cox regression on ${fit.formula}, from ${countWords(fit.events)} students who left.`),
  );
}

/** A forecast is a table, so its kind does not tell it from any other. */
export const isDropoutForecast = (data: Table): data is DropoutForecast =>
  "findings" in data && data.names.includes("throughWeek");

export const describeDropoutForecast = (forecast: DropoutForecast, audience: Audience): Description =>
  describe(
    "Who may leave soon",
    forecast,
    audience.individuals
      ? outline(forecast, audience)
      : paragraph("The result is a table with each student's chance, which toRows reads."),
  );

export const describeDropoutEvaluation = (
  result: DropoutEvaluation,
  page: Page<"calibration">,
): Description =>
  describe(
    "How the chances of leaving fared",
    result,
    page.figure("calibration"),
    longTable(result.calibration, [
      ["Forecasts", ({ rows }) => rows],
      ["Predicted, %", ({ predicted }) => (100 * predicted).toFixed(1)],
      ["Left, %", ({ observed }) => (100 * observed).toFixed(1)],
    ]),
  );
