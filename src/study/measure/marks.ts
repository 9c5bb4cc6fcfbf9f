// Telling marks from behavior. No statistic can tell a mark from a strong cause, so names have a say.
import type { Note } from "../../core/note.ts";
import { quote, roundForText } from "../../core/wording.ts";
import { splitFilter } from "../../data/formula/functions.ts";
import { aggregatesOf, columnsRead } from "../../data/formula/inspect.ts";
import { parseFormula } from "../../data/formula/parse.ts";
import { isCall } from "../../data/formula/tree.ts";
import { covarianceOf } from "../../numeric/covariance.ts";
import { gather, rowsWhere } from "../../numeric/grouping.ts";
import { slopesFrom } from "../../numeric/least-squares.ts";
import { fillWithMean } from "../../numeric/missing.ts";
import type { AnalyzeOptions } from "../spec.ts";
import { type CodedVariable, setAside } from "./dependent.ts";
import type { MeasuredVariable } from "./variables.ts";

const MARK_NAME = /(?<!book|re)mark|score|grade|correct/i;
const TOTAL_NAME = /overall|total$/i;
const RESULT_NAME = /(result|final|average|coursework|percent(age)?)$/i;
/** Squared correlations with the outcome, above which a variable named like a mark, or any variable, is the outcome. */
const NEARLY_EXACT = 0.9;
const EXACT = 1 - 1e-7;
/** The squared correlation that is worth pointing out, whatever the name. */
const SUSPICIOUS = 0.94;
const SPARE_ROWS = 10;

export function holdsMarks(column: string, { markColumns }: AnalyzeOptions): boolean {
  return markColumns?.includes(column) ?? MARK_NAME.test(column);
}

/** Whether a formula that the user has not called a behavior sums up marks. Counting marked events does not. */
export function measuresMarks({ name, plain }: MeasuredVariable, options: AnalyzeOptions): boolean {
  if (plain === null || options.behavior?.includes(name)) return false;
  return aggregatesOf(parseFormula(plain)).some((aggregate) => {
    const { operands } = splitFilter(aggregate);
    const isNamedMean = !options.markColumns && MARK_NAME.test(name) && isCall(aggregate, "mean", "median");
    return isNamedMean || operands.flatMap(columnsRead).some((column) => holdsMarks(column, options));
  });
}

/** The squared correlation of a variable with the outcome, with the `given` columns held fixed. */
function closeness(
  values: Float64Array,
  outcomes: Float64Array,
  given: readonly Float64Array[] = [],
): number {
  const rows = rowsWhere(values.length, (row) => !Number.isNaN(values[row]));
  if (rows.length < 2 * given.length + SPARE_ROWS) return 0;
  const columns = [values, outcomes, ...given.map(fillWithMean)].map((column) => gather(column, rows));
  const { covariance } = covarianceOf(columns);
  const fixed = given.map((_, index) => index + 2);
  const slope = (from: number, to: number) => slopesFrom(covariance, [...fixed, from], to)[fixed.length];
  return slope(0, 1) * slope(1, 0);
}

/** Sets aside the variables that contain the outcome, as an overall mark contains the exam. */
export function removeDisguises(
  variables: readonly CodedVariable[],
  outcomes: Float64Array,
  notes: Note[],
): CodedVariable[] {
  const ranked = variables
    .filter(({ role, levels }) => role !== "laterMark" && !levels)
    .map((variable) => ({ variable, alone: closeness(variable.values[0], outcomes) }))
    .sort((a, b) => b.alone - a.alone);
  let kept = [...variables];
  for (const [rank, { variable, alone }] of ranked.entries()) {
    const { name, role, values } = variable;
    const isBehavior = role === "behavior";
    const isNamed = TOTAL_NAME.test(name) || (isBehavior && (MARK_NAME.test(name) || RESULT_NAME.test(name)));
    const others = kept.filter((other) => other !== variable);
    const isClose = () => {
      const given = others.flatMap((other) => other.values);
      return Math.max(alone, closeness(values[0], outcomes, given)) > (isNamed ? NEARLY_EXACT : EXACT);
    };
    if ((isNamed || (isBehavior && rank === 0)) && isClose()) {
      notes.push(setAside(name, "it all but fixes the outcome, so it is the outcome in disguise"));
      kept = others;
    } else if (alone > SUSPICIOUS && alone < EXACT) {
      const message = `${quote(name)} is almost the outcome itself (correlation ${roundForText(Math.sqrt(alone))}). If it is computed from the outcome, leave it out: it would distort every effect.`;
      notes.push({ code: "near-outcome", message });
    }
  }
  return kept;
}
