// What a score is to users and to searches, and the rows that it reads.

import { CausalError } from "../../../core/error.ts";
import { checkDistinct, compareText } from "../../../core/names.ts";
import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { aFlag, aNameList, aNumber, checkValue, isRecord, optional } from "../../../core/schema.ts";
import { counted, quote, quoteAll } from "../../../core/wording.ts";
import { numberColumn } from "../../../data/table/build.ts";
import { aMissingPolicy, findMissing, refuseMissing } from "../../../data/table/missing.ts";
import type { Data } from "../../../data/table/types.ts";
import { type Graph, nodeFinder } from "../../../graph/graph.ts";
import { readAcyclic } from "../../../graph/links.ts";
import { toDag } from "../../../graph/orient/equivalence.ts";
import { normalScoresOf } from "../../../numeric/distributions/tails.ts";
import type { TestVariables } from "../../independence/sample.ts";
import { checkVariableCount, readSample, type TestSample, testFields } from "../../independence/sample.ts";
import { checkName, checkNames } from "../../independence/test.ts";
import { type IndexedScore, including } from "./families.ts";

/**
 * A score of DAGs that is a sum over variables, where higher is better. Any object of this shape serves.
 * The searches return a class of DAGs, so equivalent DAGs should score alike.
 */
export interface Score {
  readonly names: readonly string[];
  /** The score of one variable given its parents: a finite number, or -Infinity to rule the set out. */
  local(variable: string, parents: readonly string[]): number;
}

/** A score that the library built from data. */
export interface DataScore extends Score {
  readonly kind: "score";
  readonly method: "bic" | "bdeu";
  /** The rows used. */
  readonly rows: number;
  readonly notes: readonly Note[];
  local(variable: string, parents?: readonly string[]): number;
}

/** A score as the searches take it. */
export interface PreparedScore extends Omit<TestVariables, "rows"> {
  readonly method: DataScore["method"] | "custom";
  readonly indexed: IndexedScore;
  readonly rows: number | null;
  /** Another score that may suit the data better, and a measure by which to compare the two searches' graphs. */
  readonly rival?: { readonly score: PreparedScore; readonly judgeFamily: IndexedScore["local"] };
}

export interface PreparedDataScore extends PreparedScore {
  readonly method: DataScore["method"];
  readonly rows: number;
}

/** The public face of a score. The indexed form rides on `local`, so that replacing `local` replaces it too. */
export function publishScore(prepared: PreparedDataScore): DataScore {
  const { method, names, nodes, indexed, rows, notes } = prepared;
  const find = nodeFinder(names, "variable");
  const local = (variable: string, parents: readonly string[] = []) => {
    const node = find(checkName("variable", variable));
    checkDistinct([variable, ...checkNames("parents", parents)], "the variable and its parents");
    const ascending = parents.map(find).sort((a, b) => a - b);
    const score = indexed.local(node, ascending);
    if (score > -Infinity) return score;
    throw new CausalError(
      "too-few-rows",
      `${counted(rows, "row")} cannot support ${counted(parents.length, "parent")} of ${quote(variable)}. Add rows, or use fewer parents.`,
    );
  };
  return { kind: "score", method, names: nodes, rows, notes, local: Object.assign(local, { prepared }) };
}

export function isScore(input: unknown): input is Score {
  return isRecord(input) && typeof input.local === "function";
}

function prepareCustomScore(score: Score): PreparedScore {
  const nodes = checkValue("The names of a score", score.names, aNameList());
  checkDistinct(nodes, "the names of the score");
  if (nodes.length === 0) throw new CausalError("malformed-data", "There are no variables to score.");
  checkVariableCount(nodes.length);
  const names = [...nodes].sort(compareText);
  const size = names.length;
  const local: IndexedScore["local"] = (node, parents) => {
    const parentNames = parents.map((parent) => names[parent]);
    const value: unknown = score.local(names[node], parentNames);
    if (typeof value === "number" && (Number.isFinite(value) || (value === -Infinity && parents.length > 0)))
      return value;
    const given = parents.length > 0 ? quoteAll(parentNames) : "no parents";
    throw new CausalError(
      "invalid-value",
      `The score of ${quote(names[node])} given ${given} is ${quote(value)}. Return a finite number, or -Infinity to rule out a set of parents.`,
    );
  };
  const scanAdditions: IndexedScore["scanAdditions"] = (node, parents, gains) => {
    const base = local(node, parents);
    for (let x = 0; x < size; x++) if (gains[x] !== 0) gains[x] = local(node, including(parents, x)) - base;
  };
  return { method: "custom", names, nodes, indexed: { size, local, scanAdditions }, rows: null, notes: [] };
}

export function prepareScore(score: Score): PreparedScore {
  const { prepared } = score.local as { prepared?: PreparedScore };
  return prepared !== undefined && prepared.nodes === score.names ? prepared : prepareCustomScore(score);
}

/**
 * Totals a score over a DAG, or over any member of a class such as a search returns. Higher is better. Variables of
 * the score that the graph lacks count as having no parents.
 *
 * @remarks
 * Any object with `names` and `local` is a score, here and in `ges` and `boss`. It should give equivalent DAGs the
 * same total, and may return `-Infinity` to rule out a set of parents.
 *
 * @example
 * ```ts
 * const bic = bicScore(data, { penalty: 1 });
 * const local = (variable: string, parents: readonly string[]) =>
 *   parents.length > 2 ? -Infinity : bic.local(variable, parents);
 * scoreGraph(bic, boss({ names: bic.names, local }).graph); // of the best graph with two parents at most
 * ```
 */
export function scoreGraph(score: Score, graph: Graph): number {
  if (!isScore(score)) {
    throw new CausalError(
      "invalid-option",
      `scoreGraph takes a score, such as bicScore(data), got ${quote(score)}.`,
    );
  }
  const { names } = prepareScore(score);
  const find = nodeFinder(names, "variable");
  for (const node of readAcyclic(graph, "scoreGraph", ["-->", "---"]).graph.nodes) find(node);
  const parents = names.map((): string[] => []);
  for (const { from, to } of toDag(graph).edges) parents[find(to)].push(from);
  const total = names.reduce((sum, name, node) => sum + score.local(name, parents[node].sort()), 0);
  if (Number.isFinite(total)) return total;
  throw new CausalError(
    "invalid-value",
    `The score of this graph is ${total}: a set of its parents is ruled out.`,
  );
}

const FEWEST_ROWS = 6;

export interface ScoredColumns extends ProgressOptions {
  /** The columns to use. Default: all. */
  readonly columns?: readonly string[];
  /**
   * `"error"` (default) refuses a missing cell, and `"drop"` drops incomplete rows. `"ml"` estimates covariances
   * from every cell, and counts as the sample the fewest rows that any two columns share.
   */
  readonly missing?: "error" | "drop" | "ml";
  /** Replaces each number column by the normal scores of its ranks, for skewed counts and outliers. Default false. */
  readonly ranks?: boolean;
}

/** None has a default here, since a search that is given a score must see that they were left out. */
export const scoredFields = () => ({
  ...testFields(),
  missing: optional(aMissingPolicy("ml")),
  ranks: optional(aFlag()),
});

export const edgePenaltyField = () => ({ edgePenalty: optional(aNumber({ atLeast: 0, atMost: 1e6 }), 0) });

export function checkRowCount(rows: number, counting = "rows"): void {
  if (rows >= FEWEST_ROWS) return;
  throw new CausalError(
    "too-few-rows",
    `A score needs at least ${FEWEST_ROWS} ${counting}, got ${rows}. Add rows.`,
  );
}

/** Refuses a category with so many levels that it is an id or a measurement. */
export function checkLevelCount(name: string, levels: number, rows: number): void {
  if (levels <= rows / 2) return;
  throw new CausalError(
    "wrong-type",
    `Column ${quote(name)} has ${levels} distinct values in ${counted(rows, "row")}, too many for a category. Merge levels, or leave it out if it is an id.`,
  );
}

/** The chosen columns in name order, checked. Scores compare models, so they cannot drop rows test by test. */
export function readScoredSample(data: Data, options: ScoredColumns): TestSample {
  const { missing = "error", ranks } = options;
  // Gaps are let through, to be refused here with a remedy that suits a score.
  const sample = readSample(data, { ...options, missing: missing === "error" ? "perTest" : missing });
  if (sample.gaps === "perTest") {
    const gapped = sample.columns.findIndex((column) => findMissing(column) >= 0);
    refuseMissing(sample.names[gapped], findMissing(sample.columns[gapped]));
  }
  checkVariableCount(sample.names.length);
  checkRowCount(sample.rows);
  return ranks ? withNormalScores(sample) : sample;
}

function withNormalScores(sample: TestSample): TestSample {
  const scores = normalScoresOf(
    sample.columns.flatMap((column) => (column.type === "number" ? [column.values] : [])),
    sample.progress,
  );
  let next = 0;
  const columns = sample.columns.map((column) =>
    column.type === "number" ? numberColumn(scores[next++]) : column,
  );
  return { ...sample, columns };
}
