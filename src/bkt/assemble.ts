import { compareText } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { describeFlags } from "./flags.ts";
import type { BktColumns, BktModel, BktSkill } from "./types.ts";

/** Totals and notes for a set of fitted skills. They depend on the set alone, so a merge equals a serial fit. */
export function assembleModel(
  fitted: readonly BktSkill[],
  columns: BktColumns,
  notes: readonly Note[],
  studentShifts?: Record<string, number>,
): BktModel {
  const skills = [...fitted].sort((a, b) => compareText(a.skill, b.skill));
  const total = (field: "logLikelihood" | "answers" | "parameters") =>
    skills.reduce((sum, skill) => sum + skill[field], 0);
  const [logLikelihood, rows] = [total("logLikelihood"), total("answers")];
  const parameters = total("parameters") + Object.keys(studentShifts ?? {}).length;
  return {
    kind: "bkt",
    version: 1,
    skills,
    logLikelihood,
    parameters,
    aic: rows > 0 ? 2 * parameters - 2 * logLikelihood : null,
    bic: rows > 0 ? Math.log(rows) * parameters - 2 * logLikelihood : null,
    rows,
    columns,
    ...(studentShifts && { studentShifts }),
    notes: [...notes, ...describeFlags(skills)],
  };
}
