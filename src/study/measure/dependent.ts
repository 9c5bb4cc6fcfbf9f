// Setting aside variables that others determine.
import type { Note } from "../../core/note.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import { covarianceOf } from "../../numeric/covariance.ts";
import { gather, rowsWhere } from "../../numeric/grouping.ts";
import { type Dependency, findDependencies } from "../../numeric/linalg/cholesky.ts";
import { fillWithMean, hasMissing } from "../../numeric/missing.ts";
import type { MeasuredVariable } from "./variables.ts";

export interface CodedVariable extends MeasuredVariable {
  /** A category's levels, baseline first; null for a number. */
  readonly levels: readonly string[] | null;
  /** Its values, or a 0/1 column for each level but the baseline. NaN is missing. */
  readonly values: readonly Float64Array[];
}

/** A total that was rounded to a few digits still counts as exact. */
const TOLERANCE = 1e-7;
const SPARE_ROWS = 10;

export function setAside(name: string, reason: string): Note {
  return { code: "variable-set-aside", message: `${quote(name)} is set aside: ${reason}.` };
}

function dependenciesOf(columns: readonly Float64Array[]): Dependency[] {
  return findDependencies(covarianceOf(columns).covariance, columns.length, TOLERANCE);
}

/**
 * Filling gaps with means finds copies that share their gaps, and the complete rows find totals that do not.
 * Among few rows two rare levels often coincide, so the second way counts only for columns of many values.
 */
function findDependent(columns: readonly Float64Array[]): Dependency[] {
  const filled = columns.map(fillWithMean);
  const found = dependenciesOf(filled);
  const gapped = columns.filter(hasMissing);
  const complete = rowsWhere(columns[0].length, (row) =>
    gapped.every((values) => !Number.isNaN(values[row])),
  );
  if (gapped.length === 0 || complete.length < columns.length + SPARE_ROWS) return found;
  const subset = columns.map((values) => gather(values, complete));
  const isNew = ({ column }: Dependency) => !found.some((known) => known.column === column);
  const isTelling = ({ column, on }: Dependency) =>
    new Set(subset[column]).size > 2 || (on.length === 1 && agreeWhereSeen(columns[column], columns[on[0]]));
  return [...found, ...dependenciesOf(subset).filter(isNew).filter(isTelling)];
}

function agreeWhereSeen(a: Float64Array, b: Float64Array): boolean {
  const rows = rowsWhere(a.length, (row) => !Number.isNaN(a[row] + b[row]));
  return dependenciesOf([gather(b, rows), gather(a, rows)]).length > 0;
}

/** Keeps the earlier of any variables that determine each other. A dependent level joins its category's baseline. */
export function removeDependent(variables: readonly CodedVariable[], notes: Note[]): CodedVariable[] {
  const owners = variables.flatMap((variable) => variable.values.map(() => variable));
  const dependent = findDependent(variables.flatMap(({ values }) => values));
  return variables.flatMap((variable) => {
    const own = dependent.filter(({ column }) => owners[column] === variable);
    if (own.length === 0) return [variable];
    const others = [...new Set(own.flatMap(({ on }) => on.map((column) => owners[column])))].filter(
      (other) => other !== variable,
    );
    const names = quoteAll(others.map(({ name }) => name));
    const isKept = (_: unknown, position: number) =>
      !own.some(({ column }) => column === owners.indexOf(variable) + position);
    const [baseline, ...levels] = variable.levels ?? [];
    if (own.length < variable.values.length) {
      const merged = quoteAll(levels.filter((level, position) => !isKept(level, position)));
      notes.push({
        code: "levels-merged",
        message: `In ${quote(variable.name)}, ${merged} counts as ${quote(baseline)}, since ${names} already tells those students apart.`,
      });
      return [
        { ...variable, levels: [baseline, ...levels.filter(isKept)], values: variable.values.filter(isKept) },
      ];
    }
    const disguise = others.some(({ role }) => role === "outcome")
      ? ", so it is the outcome in disguise"
      : "";
    notes.push(
      setAside(
        variable.name,
        `it ${others.length > 1 ? "follows exactly from" : "duplicates"} ${names}${disguise}`,
      ),
    );
    return [];
  });
}
