import { recordOf } from "../../core/names.ts";
import { splitKey } from "../../data/table/keys.ts";
import { createTable } from "../../data/table/table.ts";
import type { Table } from "../../data/table/types.ts";
import { clamp } from "../../numeric/summary.ts";
import { withKind } from "../../view/input.ts";
import { arrangeStudents, bestPlan, spellCautions, spellDrivers, spellSteps } from "../words/forecasts.ts";
import { plainName } from "../words/names.ts";
import type { StudyForecast } from "./apply.ts";

/** No forecast is certain, so none reads as 0 or 100. */
const percent = (share: number | null | undefined) =>
  typeof share === "number" ? clamp(Math.round(100 * share), 1, 99) : null;

/** To the place of the interval's second digit: a forecast that may be 30 off has no decimals. */
function roundingFor([low, high]: readonly [number, number]): (value: number) => number {
  const places = clamp(1 - Math.floor(Math.log10(high - low || Math.abs(high) || 1)), 0, 20);
  return (value) => Number(value.toFixed(places)) + 0;
}

/**
 * Turns a forecast into a table for advisers, highest risk first. It names students, by the columns of the key where it
 * has several.
 *
 * @remarks
 * `status` is "at risk", "on course", "silent" (ask whether they have left) or "check data"; "forecast" where the study
 * had no goal. Where the risks hardly tell students apart, one of up to 50% is "unclear" and not "at risk". Silent
 * students stand above those on course, whatever their risk. `caution` is what holds for the whole list, in every row so
 * that it survives sorting and splitting.
 *
 * @example
 * ```ts
 * const forecast = applyStudy(model, students, { events, start: "2025-01-06", cutoff: "2025-02-03" });
 * const csv = toCsv(adviserList(forecast));
 * ```
 */
export function adviserList(forecast: StudyForecast): Table {
  return withKind("adviserList", forecast, ["studyForecast"], "the result of applyStudy", () => {
    const { passFail, labels, unlisted, key } = forecast;
    const idOf = (student: string) =>
      key ? Object.fromEntries(splitKey(student).map((part, at) => [key[at], part])) : { student };
    const { toContact, onCourse, statusOf } = arrangeStudents(forecast);
    const caution = spellCautions(forecast);
    const rows = [...toContact, ...onCourse].map((entry) => {
      const { student, risk, predicted, interval } = entry;
      const [status, plan] = [statusOf(entry), bestPlan(entry)];
      const round = roundingFor(interval);
      return {
        ...idOf(student),
        status,
        riskPercent: percent(risk),
        ...(!passFail && { forecast: round(predicted), low: round(interval[0]), high: round(interval[1]) }),
        signs: status === "on course" ? null : spellDrivers(entry, labels),
        plan: spellSteps(plan),
        riskWithPlanPercent: percent(plan && 1 - plan.probability),
        caution,
      };
    });
    const blank = Object.fromEntries(Object.keys(rows[0] ?? {}).map((name) => [name, null]));
    const doubtful = unlisted.flatMap(({ student, variable }) =>
      variable === null
        ? []
        : [
            {
              ...blank,
              ...idOf(student),
              status: "check data",
              signs: `${plainName(variable, labels)} cannot be right`,
            },
          ],
    );
    return createTable([...rows, ...doubtful], {
      types: recordOf(key ?? ["student"], () => "text" as const),
    });
  });
}
