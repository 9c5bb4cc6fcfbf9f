import { CausalError } from "../../core/error.ts";
import { checkDistinct, compareText, indexOfName, lookUp } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import { aNameList, aText, keyedBy, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { listWords, quote } from "../../core/wording.ts";
import { labelColumn, makeTable, numberColumn, withColumns } from "../../data/table/build.ts";
import { checkNotCopied } from "../../data/table/copies.ts";
import { combineLabels } from "../../data/table/keys.ts";
import { countLevels, firstRows, type Labels } from "../../data/table/labels.ts";
import { hasColumn, numbersOf, readColumn, readLabels, readNumbers } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { readClusters } from "../../model/covariance.ts";
import {
  checkVaries,
  codeColumns,
  isZeroOne,
  learnCodings,
  modelFrame,
  refuseConstant,
} from "../../model/frame.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { mean } from "../../numeric/summary.ts";
import { shownCells } from "../../view/privacy.ts";
import { evaluateOnRoster } from "../variables/evaluate.ts";
import { compareLevels, type GapProblem, type GroupComparison, markClearGaps } from "./gaps.ts";

export interface CompareGroupsOptions extends ProgressOptions {
  /** A column, or a formula such as `'result != "Fail"'`. An outcome of 0 and 1 gives gaps between shares. */
  readonly outcome: string;
  /** Up to 8 columns of labels, such as gender and disability. Each pair is also crossed, and so are all at once. */
  readonly groups: readonly string[];
  /** Columns in which students are to be alike for the adjusted gaps. A group is never adjusted for itself. */
  readonly adjustFor?: readonly string[];
  /** A column of ids, such as classes, within which rows are not independent. To compare within them, also adjust for it. */
  readonly cluster?: string;
  /** By column, the level that the others are compared with, unless it is withheld. Default: the largest. */
  readonly reference?: Readonly<Record<string, string>>;
  /** Default `"error"`. */
  readonly missing?: "error" | "drop";
}

export interface GroupGaps {
  readonly kind: "groupGaps";
  readonly outcome: string;
  readonly passFail: boolean;
  readonly rows: number;
  readonly mean: number;
  readonly clusters: number | null;
  /** Each column of `groups`, and then their intersections. */
  readonly comparisons: readonly GroupComparison[];
  readonly notes: readonly Note[];
}

const MOST_GROUPINGS = 8;
const MOST_LEVELS = 100;

/** A column whose levels are groups. */
export interface Grouping extends Labels {
  readonly name: string;
  readonly reference?: string;
}

/** The largest of the cells that have the most of the references asked for. */
function chooseReference(crossed: readonly Grouping[], cells: Labels, labels: readonly string[][]): number {
  const counts = countLevels(cells.codes, cells.levels.length);
  const matches = labels.map((own) => own.filter((label, at) => label === crossed[at].reference).length);
  return [...labels.keys()].sort((a, b) => matches[b] - matches[a] || counts[b] - counts[a])[0];
}

/** The gaps of one grouping, or of several crossed. `covariates` are by the name of their variable. */
export function compareGrouping(
  problem: GapProblem,
  crossed: readonly Grouping[],
  covariates: ReadonlyMap<string, Columns>,
): GroupComparison {
  const by = crossed.map(({ name }) => name);
  const cells = combineLabels(crossed);
  const labels = Array.from(firstRows(cells.codes, cells.levels.length), (row) =>
    crossed.map(({ codes, levels }) => levels[codes[row]]),
  );
  const adjustedFor = [...covariates.keys()].filter((name) => !by.includes(name));
  const reference = chooseReference(crossed, cells, labels);
  const levels = compareLevels(
    problem,
    cells,
    adjustedFor.toSorted(compareText).flatMap((name) => covariates.get(name) ?? []),
    reference,
  );
  const labeled = levels.map((level, at) => ({ labels: labels[at], ...level }));
  const shown = shownCells(labeled);
  // Any gap would give the mean of a withheld reference away, so the largest group that is shown takes its place.
  const isShown = (level: (typeof labeled)[number]) =>
    shown.includes(level) && shown.includes(labeled[reference]);
  if (!isShown(labeled[reference]) && shown.length > 1) {
    const largest = shown.reduce((a, b) => (b.rows > a.rows ? b : a));
    const again = crossed.map((grouping, at) => ({ ...grouping, reference: largest.labels[at] }));
    return compareGrouping(problem, again, covariates);
  }
  return {
    by,
    adjustedFor,
    reference,
    levels: labeled.map((level) => ({ ...level, withheld: !isShown(level) })),
  };
}

function readGrouping(table: Data, name: string, reference: string | undefined): Grouping {
  const labels = readLabels(table, name);
  if (labels.levels.length < 2) refuseConstant(name);
  if (labels.levels.length > MOST_LEVELS) {
    throw new CausalError(
      "limit-exceeded",
      `Column ${quote(name)} has ${labels.levels.length} different values, and groups can have at most ${MOST_LEVELS}. Merge them into bands first.`,
    );
  }
  if (reference !== undefined) indexOfName(reference, labels.levels, `${name} level`, "unknown-level");
  return { name, reference, ...labels };
}

/** An indicator for each level but the first, even where the levels are written as numbers. */
function codeAsLevels(table: Data, name: string): Columns {
  const { codes, levels } = readLabels(table, name);
  const labeled = makeTable([name], [labelColumn(codes, levels)]);
  return codeColumns(labeled, learnCodings(labeled, [name])).columns;
}

/** A column of numbers with a stray word is left to the error that names its row. */
function checkNotLabels(data: Data, outcome: string): void {
  const column = readColumn(data, outcome);
  if (!("codes" in column) || column.levels.length === 0) return;
  if (column.levels.some((level) => Number.isFinite(Number(level)))) return;
  throw new CausalError(
    "wrong-type",
    `The outcome ${quote(outcome)} has labels. Say which counts, as in '${outcome} == ${quote(column.levels[0])}'.`,
  );
}

/** The data with the outcome as a column, and the columns that it is made of. */
function addOutcome(data: Data, outcome: string): { data: Data; reads: readonly string[] } {
  if (hasColumn(data, outcome)) {
    checkNotLabels(data, outcome);
    return { data, reads: [outcome] };
  }
  const { column, reads } = evaluateOnRoster(data, outcome, {});
  return { data: withColumns(data, [outcome], [numberColumn(numbersOf(column, outcome))]), reads };
}

function checkRoles(
  { groups, adjustFor = [], cluster, reference = {} }: CompareGroupsOptions,
  reads: readonly string[],
) {
  const refuse = (message: string) => {
    throw new CausalError("invalid-option", message);
  };
  if (groups.length === 0 || groups.length > MOST_GROUPINGS)
    refuse(`groups must name 1 to ${MOST_GROUPINGS} columns, got ${groups.length}.`);
  checkDistinct(groups, "groups");
  checkDistinct(adjustFor, "adjustFor");
  for (const name of Object.keys(reference)) indexOfName(name, groups, "group");
  const part = [...groups, ...adjustFor].find((name) => reads.includes(name));
  if (part !== undefined)
    refuse(`${quote(part)} is part of the outcome. Take it out of groups and adjustFor.`);
  if (cluster !== undefined && groups.includes(cluster))
    refuse(`Each group of ${quote(cluster)} is one cluster, so its gap has no error. Leave out cluster.`);
}

/**
 * The gaps in an outcome between groups of students, and between their intersections: as they are, and among students
 * who are alike in `adjustFor`. A gap describes; it is no effect of belonging to the group. Errors are robust, or
 * clustered. A 0/1 outcome is adjusted by logistic regression, averaged over each group's own students.
 *
 * @remarks
 * `comparisons` has each of `groups`, then each pair crossed, then all of them crossed. A column may have 100 labels,
 * and intersections of more groups are left out, with a note. Listing the groups in `adjustFor` adjusts each for the
 * others. To keep rows with an empty cell, give those cells a label.
 *
 * The `raw` gap is a group's mean less that of the reference group. It is null for a group of one row or in one
 * cluster, and the `adjusted` gap also where `adjustFor` determines the group. Intervals are not corrected for their
 * number, but `clear` is (Holm, 5%), and the words name only the widest clear gap on either side of the reference.
 * Words give gaps between shares in percentage points.
 *
 * Raw gaps have Welch's errors, and adjusted gaps HC3; clustered errors are corrected for few clusters. With under 5
 * ones or zeros in a group, the interval is Agresti and Caffo's.
 *
 * @example
 * ```ts
 * const gaps = compareGroups(students, { outcome: "exam", groups: ["gender", "firstGeneration"], adjustFor: ["gpa"] });
 * gaps.comparisons[0].levels.map(({ labels, raw, adjusted }) => [labels, raw?.estimate, adjusted?.estimate]);
 * ```
 */
export function compareGroups(given: Data, options: CompareGroupsOptions): GroupGaps {
  const { outcome, groups, adjustFor, cluster, reference, missing } = parseOptions("compareGroups", options, {
    outcome: aText(),
    groups: aNameList(),
    adjustFor: optional(aNameList(), []),
    cluster: optional(aText()),
    reference: optional(keyedBy(aText())),
    missing: optional(oneOf("error", "drop")),
    ...progressFields(),
  });
  const { data, reads } = addOutcome(given, outcome);
  checkRoles(options, reads);
  const ids = cluster === undefined ? groups : [...groups, cluster];
  const { table, notes, matrixOf } = modelFrame(data, adjustFor, { others: [outcome, ...ids], missing });
  if (cluster === undefined) checkNotCopied(given, table.columns, { takesCluster: true });
  const values = readNumbers(table, outcome);
  checkVaries(values, outcome);
  const clusters = cluster === undefined ? undefined : readClusters(table, cluster);
  const problem = { outcome: values, passFail: isZeroOne(values), clusters, progress: options };
  const groupings = groups.map((name) => readGrouping(table, name, lookUp(reference, name)));
  const covariates = new Map(
    adjustFor.map((name) => [
      name,
      ids.includes(name) ? codeAsLevels(table, name) : matrixOf([name]).columns,
    ]),
  );
  const crossings = [
    ...groupings.map((grouping) => [grouping]),
    ...groupings.flatMap((first, at) => groupings.slice(at + 1).map((second) => [first, second])),
    ...(groupings.length > 2 ? [groupings] : []),
  ];
  const skipped = crossings.filter((crossed) => combineLabels(crossed).levels.length > MOST_LEVELS);
  const comparisons = markClearGaps(
    crossings
      .filter((crossed) => !skipped.includes(crossed))
      .map((crossed) => compareGrouping(problem, crossed, covariates)),
  );
  const lacksGap = comparisons.some(({ levels, adjustedFor, reference: base }) =>
    levels.some(
      ({ raw, adjusted, withheld }, at) =>
        at !== base && !withheld && !(adjustedFor.length > 0 ? adjusted : raw),
    ),
  );
  return {
    kind: "groupGaps",
    outcome,
    passFail: problem.passFail,
    rows: table.rows,
    mean: mean(values),
    clusters: clusters?.count ?? null,
    comparisons,
    notes: [
      ...notes,
      ...noteIf(
        skipped.length > 0,
        "limit-reached",
        `Intersections of over ${MOST_LEVELS} groups are left out: ${listWords(skipped.map((crossed) => crossed.map(({ name }) => name).join(" × ")))}.`,
      ),
      ...noteIf(
        lacksGap,
        "no-standard-error",
        "A gap is left blank where a group lies in about one cluster, or has no students like the reference's in what is adjusted for.",
      ),
    ],
  };
}
