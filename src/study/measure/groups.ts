// The groups within which students are compared, and background whose type hides what it is.

import { CausalError } from "../../core/error.ts";
import { indexOfName } from "../../core/names.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import { labelColumn, makeTable, numberColumn } from "../../data/table/build.ts";
import { combineLabels, keyName } from "../../data/table/keys.ts";
import { readColumn, readLabels, readNumbers } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";
import { spellColumn } from "../../methods/regression/formula.ts";
import { createAbsorber } from "../../model/absorb.ts";
import { fitModel } from "../../model/fitted.ts";
import { codeLevels } from "../../model/frame.ts";
import { transformColumn } from "../../model/terms.ts";
import type { Units } from "../../model/units.ts";
import { fTail } from "../../numeric/distributions/jstat.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { RANK_TOLERANCE } from "../../numeric/linalg/cholesky.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { fillWithMean, hasMissing, observedValues } from "../../numeric/missing.ts";
import { mean, sum, variance } from "../../numeric/summary.ts";
import {
  FEWEST_PER_NODE_LEVEL,
  FEWEST_STUDENTS,
  LEAST_WITHIN_SHARE,
  LEVELS_ALPHA,
  MOST_NODE_LEVELS,
  SPARE_STUDENTS,
} from "../policy.ts";
import type { Spec } from "../spec.ts";
import type { MeasuredVariable } from "./variables.ts";

export interface Group extends Units {
  readonly name: string;
  /** The roster's columns whose combinations are its levels: `name` alone, but for the courses of a key. */
  readonly columns: readonly string[];
  /** Whether it is background. Clusters that are not are set aside for a behavior that whole clusters share. */
  readonly isDeclared: boolean;
}

/** A missing cell is a group of its own. */
function readGroup(table: Data, columns: readonly string[], isDeclared = true): Group {
  const { codes, levels } = combineLabels(columns.map((name) => readLabels(table, name)));
  const hasGaps = codes.includes(-1);
  return {
    name: keyName(columns),
    columns,
    isDeclared,
    count: levels.length + Number(hasGaps),
    unitOfRow: codes.map((code) => (code < 0 ? levels.length : code)),
  };
}

/** Whether whole numbers are codes: a mean for each of them fits the outcome clearly better than a parabola. */
function areCodes(values: Float64Array, group: Group, outcomes: Float64Array, others: Columns): boolean {
  const rows = values.length;
  if (group.count < 4 || group.count > rows / 2) return false;
  const filled = fillWithMean(values);
  const curve = [
    filled,
    transformColumn(filled, { name: "square", center: mean(filled) }),
    transformColumn(values, { name: "missing" }),
  ];
  const [parabola, levels] = [
    fitModel([...others, ...curve], outcomes),
    fitModel(others, outcomes, { absorb: [group] }),
  ];
  const df = parabola.residualDf - levels.residualDf;
  const f =
    (parabola.fit.residualSquares - levels.fit.residualSquares) /
    df /
    (levels.fit.residualSquares / levels.residualDf);
  return df > 0 && levels.residualDf >= SPARE_STUDENTS && fTail(f, df, levels.residualDf) < LEVELS_ALPHA;
}

/** The levels of an ordered category, lowest first: as given, or else by the number that each holds. */
function orderLevels(table: Data, name: string, given: readonly string[] | undefined): readonly string[] {
  if (given) return given;
  const { levels } = readLabels(table, name);
  const numberIn = (level: string) => Number(/\d+(\.\d+)?/.exec(level)?.[0]);
  if (new Set(levels.map(numberIn).filter(Number.isFinite)).size === levels.length)
    return levels.toSorted((a, b) => numberIn(a) - numberIn(b));
  throw new CausalError(
    "ambiguous-data",
    `The order of ${quoteAll(levels)} in ${quote(name)} is unclear. Give it, as in ordered: { ${name}: ["low", "high"] }.`,
  );
}

export interface Recoded {
  /** With ordered labels as their ranks, and codes as labels. */
  readonly table: Table;
  /** How a formula on the roster spells each such column. */
  readonly spellings: ReadonlyMap<string, string>;
  /** The clusters, the background of too many levels to be a node of the graph, and the courses of the key. */
  readonly groups: readonly Group[];
}

export function recodeGroups(
  table: Table,
  variables: readonly MeasuredVariable[],
  outcomes: Float64Array,
  { cluster, ordered }: Spec,
  courseColumns: readonly string[],
): Recoded {
  const columns = new Map(table.names.map((name, j) => [name, table.columns[j]]));
  const spellings = new Map<string, string>();
  for (const [name, given] of ordered) {
    indexOfName(
      name,
      variables.map((variable) => variable.name),
      "studied variable",
      "unknown-column",
    );
    const levels = orderLevels(table, name, given);
    columns.set(
      name,
      numberColumn(
        Float64Array.from(codeLevels(table, name, levels), (code) => (code < 0 ? Number.NaN : code)),
      ),
    );
    spellings.set(
      name,
      `I(${levels.map((level, rank) => `${rank} * (${spellColumn(name)} == ${JSON.stringify(level)})`).join(" + ")})`,
    );
  }
  const background = variables.filter(
    ({ name, role, formula }) =>
      role === "background" && formula === null && name !== cluster && !ordered.has(name),
  );
  const numbers = background
    .filter(({ name }) => columns.get(name)?.type === "number")
    .map(({ name }) => name);
  const filled = numbers.map((name) => fillWithMean(readNumbers(table, name)).map((value) => value || 0));
  const groups = background.flatMap(({ name }) => {
    const position = numbers.indexOf(name);
    if (position >= 0 && !observedValues(readNumbers(table, name)).every(Number.isInteger)) return [];
    const group = readGroup(table, [name]);
    if (position >= 0 && areCodes(readNumbers(table, name), group, outcomes, filled.toSpliced(position, 1))) {
      const { codes, levels } = readLabels(table, name);
      columns.set(name, labelColumn(codes, levels));
      spellings.set(name, `factor(${spellColumn(name)})`);
    }
    const column = columns.get(name);
    const isNode = group.count <= Math.min(MOST_NODE_LEVELS, table.rows / FEWEST_PER_NODE_LEVEL);
    return column &&
      "codes" in column &&
      !isNode &&
      table.rows - group.count >= Math.min(FEWEST_STUDENTS, table.rows / 2) &&
      !holdsNumbers(table, name)
      ? [group]
      : [];
  });
  const clusters =
    cluster === undefined
      ? []
      : [
          readGroup(
            table,
            [cluster],
            variables.some(({ name }) => name === cluster),
          ),
        ];
  const declared = [...clusters, ...groups];
  const courses = courseColumns.length > 0 ? [readGroup(table, courseColumns)] : [];
  const isNew = (course: Group) =>
    course.count > 1 &&
    !declared.some((group) => group.count === course.count && isNested(group, course)) &&
    !background.some(({ name }) => name === course.name && "codes" in readColumn(table, name));
  return {
    table: makeTable([...columns.keys()], [...columns.values()]),
    spellings,
    groups: [...declared, ...courses.filter(isNew)],
  };
}

/** Whether labels are mostly numbers, which a stray word has turned into text. */
export function holdsNumbers(table: Data, name: string): boolean {
  if (!("codes" in readColumn(table, name))) return false;
  const { levels } = readLabels(table, name);
  const numbers = levels.filter((level) => Number.isFinite(Number(level))).length;
  return numbers > levels.length / 2 && numbers < levels.length;
}

/** Whether each level of `inner` lies in one level of `outer`. */
function isNested(inner: Units, outer: Units): boolean {
  const outerOf = new Int32Array(inner.count);
  for (const [row, level] of inner.unitOfRow.entries()) outerOf[level] = outer.unitOfRow[row];
  return inner.unitOfRow.every((level, row) => outerOf[level] === outer.unitOfRow[row]);
}

/** The parameters that the groups' means stand for. Courses add none to their own sections. */
export function countAbsorbed(groups: readonly Units[]): number {
  const finestFirst = groups.toSorted((a, b) => b.count - a.count);
  const needed = finestFirst.filter(
    (group, i) => !finestFirst.slice(0, i).some((finer) => isNested(finer, group)),
  );
  return sum(needed.map(({ count }) => count - 1));
}

/** What is left of columns within the groups, each worked out once. Missing cells stay missing. */
export function createWithin(groups: readonly Units[]): (values: Float64Array) => Float64Array {
  if (groups.length === 0) return (values) => values;
  const absorb = createAbsorber(groups);
  const known = new WeakMap<Float64Array, Float64Array>();
  const demean = (values: Float64Array) => {
    if (!hasMissing(values)) return absorb(values).residuals;
    const { residuals } = createAbsorber(
      groups,
      values.map((value) => Number(!Number.isNaN(value))),
    )(fillWithMean(values));
    return residuals.map((residual, row) => (Number.isNaN(values[row]) ? Number.NaN : residual));
  };
  return (values) => {
    const within = known.get(values) ?? demean(values);
    // Of a column that the groups determine, only rounding error is left.
    if (
      !known.has(values) &&
      !(variance(observedValues(within)) > RANK_TOLERANCE * variance(observedValues(values)))
    )
      within.fill(0);
    known.set(values, within);
    return within;
  };
}

export function variesWithin(values: Float64Array, group: Units): boolean {
  return (
    variance(observedValues(createWithin([group])(values))) >=
    LEAST_WITHIN_SHARE * variance(observedValues(values))
  );
}

/** Fills the gaps in a column that is constant within groups. */
export function fillByGroup(values: Float64Array, groups: readonly Units[]): Float64Array {
  const filled = fillWithMean(values);
  const { residuals } = createAbsorber(
    groups,
    values.map((value) => Number(!Number.isNaN(value))),
  )(filled);
  return addScaled(filled.slice(), residuals, -1);
}
