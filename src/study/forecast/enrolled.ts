// Which of a new term's students are on the list.

import { attempt, CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { columnsRead } from "../../data/formula/inspect.ts";
import { parseFormula } from "../../data/formula/parse.ts";
import { printFormula } from "../../data/formula/print.ts";
import { allOf, conjunctsOf } from "../../data/formula/tree.ts";
import { keyColumns } from "../../data/table/keys.ts";
import { hasColumn } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { findEligible } from "../measure/population.ts";
import type { StudyModel } from "./model.ts";

export interface Eligible {
  /** The rule as it holds this term, if any does. */
  readonly formula: string | undefined;
  readonly rows: Int32Array;
}

/** Those who meet the rule that is given, or else the study's own. */
export function findEligibleNow(model: StudyModel, table: Data, given: string | undefined): Eligible {
  const rowsOf = (eligible?: string) =>
    findEligible(table, { outcome: model.outcome, eligible, zone: model.log?.options.zone }, []);
  const carryOver = (rule: string) => {
    if (hasColumn(table, rule)) return rule;
    // A part such as term == "2013J" chose the term studied, and is no rule for students.
    const key = keyColumns(model.student ?? []);
    const kept = conjunctsOf(parseFormula(rule)).filter((part) => {
      const columns = columnsRead(part);
      if (columns.length === 0 || !columns.every((name) => key.includes(name))) return true;
      return columns.every((name) => hasColumn(table, name)) && rowsOf(printFormula(part)).length > 0;
    });
    const whole = allOf(...kept);
    return whole && printFormula(whole);
  };
  const found = attempt(() => {
    const formula = given ?? (model.eligible === null ? undefined : carryOver(model.eligible));
    return { formula, rows: rowsOf(formula) };
  });
  const rule = quote(given ?? model.eligible);
  const remedy = 'Set eligible to the rule for this term, or to "true" for everyone.';
  if (found instanceof CausalError)
    throw given === undefined
      ? new CausalError(found.code, `The study was of those who meet ${rule}. ${found.message} ${remedy}`)
      : found;
  if (found.rows.length === 0) throw new CausalError("too-few-rows", `No student meets ${rule}. ${remedy}`);
  return found;
}
