import { recordOf } from "../../core/names.ts";
import { splitKey } from "../../data/table/keys.ts";
import { createTable } from "../../data/table/table.ts";
import type { Table } from "../../data/table/types.ts";
import { clamp } from "../../numeric/summary.ts";
import { withKind } from "../../view/input.ts";
import { arrangeStudents, bestPlan, spellDrivers, spellSteps } from "../words/forecasts.ts";
import { plainName } from "../words/names.ts";
import type { StudyForecast } from "./apply.ts";

/** No forecast is certain, so none reads as 0 or 100. */
const percent = (share: number | null | undefined) =>
  typeof share === "number" ? clamp(Math.round(100 * share), 1, 99) : null;

/**
 * Turns a forecast into a table for advisers, highest risk first. `status` is "at risk", "on course", "silent" (ask
 * whether they have left) or "check data"; "forecast" where the study had no goal. It names students, by the columns of
 * the key where it has several.
 *
 * @example
 * ```ts
 * const forecast = applyStudy(model, students, { events, start: "2025-01-06", cutoff: "2025-02-03" });
 * const csv = toCsv(adviserList(forecast));
 * ```
 */
export function adviserList(forecast: StudyForecast): Table {
  return withKind("adviserList", forecast, ["studyForecast"], "the result of applyStudy", () => {
    const { passFail, goal, labels, unlisted, key } = forecast;
    const idOf = (student: string) =>
      key ? Object.fromEntries(splitKey(student).map((part, at) => [key[at], part])) : { student };
    const { atRisk, onCourse, silent } = arrangeStudents(forecast);
    const parts = { "at risk": atRisk, silent, [goal === null ? "forecast" : "on course"]: onCourse };
    const round = (value: number) => Number(value.toPrecision(3));
    const rows = Object.entries(parts).flatMap(([status, students]) =>
      students.map((entry) => {
        const { student, risk, predicted, interval } = entry;
        const plan = bestPlan(entry);
        return {
          ...idOf(student),
          status,
          riskPercent: percent(risk),
          ...(!passFail && { forecast: round(predicted), low: round(interval[0]), high: round(interval[1]) }),
          signs: status === "on course" ? null : spellDrivers(entry, labels),
          plan: spellSteps(plan),
          riskWithPlanPercent: percent(plan && 1 - plan.probability),
        };
      }),
    );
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
