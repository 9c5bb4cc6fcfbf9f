import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { createRandom } from "../../core/random.ts";
import { parseOptions } from "../../core/schema.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { isMoments } from "../../data/moments.ts";
import { missingField } from "../../data/table/missing.ts";
import type { Data } from "../../data/table/types.ts";
import { arrangeByTier, type ResolvedKnowledge, resolveKnowledge } from "../../graph/knowledge.ts";
import { chiSquareCritical } from "../../numeric/distributions/tails.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { dot, jarqueBera, mean } from "../../numeric/summary.ts";
import { expandColumn } from "../independence/blocks.ts";
import type { TestSample } from "../independence/sample.ts";
import { isTest } from "../independence/test.ts";
import { GreedySearch } from "./ges/search.ts";
import type { ScoreSearchOptions, ScoreSearchResult } from "./score-search.ts";
import { scoreSearchFields, scoreSearchResult } from "./score-search.ts";
import { covarianceOfSample, prepareBic } from "./scores/bic.ts";
import { choosePenalties } from "./scores/choose.ts";
import type { EdgeRules } from "./scores/families.ts";
import { isScore, readScoredSample } from "./scores/score.ts";
import { createFamilies, describeClass, edgeRulesOf, type IndexedSearch, searchFromOrder } from "./search.ts";

/** The mean of ln cosh over a standard normal variable, and the weights of Hyvärinen's (1998) approximation. */
const NORMAL_LOG_COSH = 0.37457;
const EVEN_WEIGHT = 79.047;
const ODD_WEIGHT = 7.4129;

/** Scales a column in place to mean 0 and mean square 1. One with no variance left becomes zeros. */
function standardizeInPlace(values: Float64Array): Float64Array {
  const center = mean(values);
  for (let row = 0; row < values.length; row++) values[row] -= center;
  const scale = Math.sqrt(dot(values, values) / values.length) || 1;
  for (let row = 0; row < values.length; row++) values[row] /= scale;
  return values;
}

/** Replaces a standardized column by its standardized residual on another. */
function regressOut(values: Float64Array, cause: Float64Array): void {
  standardizeInPlace(addScaled(values, cause, -dot(values, cause) / values.length));
}

/** How far below a Gaussian's the entropy of y's standardized residual on x is, given their correlation. */
function residualNegentropy(y: Float64Array, x: Float64Array, correlation: number): number {
  const rows = y.length;
  const scale = 1 / Math.sqrt(Math.max(1 - correlation * correlation, 1e-12));
  let absolute = 0;
  let odd = 0;
  let logs = 0;
  // ln cosh u = |u| + ln(1 + exp(-2|u|)) - ln 2. The factors are at most 2, so one logarithm serves 512 of them.
  for (let start = 0; start < rows; start += 512) {
    const end = Math.min(rows, start + 512);
    let product = 1;
    for (let row = start; row < end; row++) {
      const u = (y[row] - correlation * x[row]) * scale;
      absolute += Math.abs(u);
      product *= 1 + Math.exp(-2 * Math.abs(u));
      odd += u * Math.exp(-0.5 * u * u);
    }
    logs += Math.log(product);
  }
  const even = (absolute + logs) / rows - Math.LN2 - NORMAL_LOG_COSH;
  return EVEN_WEIGHT * even * even + ODD_WEIGHT * (odd / rows) ** 2;
}

/** The candidate with the least evidence of being caused by any other candidate. */
function mostExogenous(
  columns: readonly Float64Array[],
  candidates: readonly number[],
  onCandidate: () => void,
): number {
  const own = candidates.map((node) => residualNegentropy(columns[node], columns[node], 0));
  const evidence = candidates.map(() => 0);
  for (let i = 0; i < candidates.length; i++) {
    onCandidate();
    for (let j = 0; j < i; j++) {
      const [x, y] = [columns[candidates[i]], columns[candidates[j]]];
      const correlation = dot(x, y) / x.length;
      const ratio =
        own[i] + residualNegentropy(y, x, correlation) - own[j] - residualNegentropy(x, y, correlation);
      evidence[ratio < 0 ? i : j] += ratio * ratio;
    }
  }
  return candidates[evidence.indexOf(Math.min(...evidence))];
}

/**
 * Orders variables, causes first. Each column ends as its standardized residual on all before it.
 * @param mustPrecede - Whether knowledge puts one variable before another. It must have no cycle.
 */
function orderByNoise(
  columns: readonly Float64Array[],
  nodes: readonly number[],
  mustPrecede: (before: number, after: number) => boolean,
  progress: ProgressOptions,
): number[] {
  const order: number[] = [];
  for (let remaining = [...nodes]; remaining.length > 0; ) {
    const report = () => reportProgress(progress, "order", order.length, nodes.length);
    const candidates = remaining.filter((node) => !remaining.some((other) => mustPrecede(other, node)));
    const next = mostExogenous(columns, candidates, report);
    order.push(next);
    remaining = remaining.filter((node) => node !== next);
    for (const node of remaining) regressOut(columns[node], columns[next]);
  }
  return order;
}

/** The chance of any false alarm in each check of the assumptions about the noise, by its large-sample test. */
const ALPHA = 0.01;

function gaussianAmong(noises: readonly Float64Array[], nodes: readonly number[]): number[] {
  const critical = chiSquareCritical(ALPHA / nodes.length, 2);
  return nodes.filter((node) => jarqueBera(noises[node]) < critical);
}

function noteGaussian(gaussian: readonly string[]): Note[] {
  if (gaussian.length < 2) return [];
  const message = `The noise of ${quoteAll(gaussian)} looks Gaussian, so it cannot direct the edges among them.`;
  return [{ code: "gaussian-noise", message }];
}

/** Regression leaves noises uncorrelated whatever the truth, but only the right model leaves their sizes so too. */
function noteDependentNoise(
  noises: readonly Float64Array[],
  nodes: readonly number[],
  { parents }: IndexedSearch,
  names: readonly string[],
): Note[] {
  const edges = nodes.flatMap((node) =>
    parents[node].filter((parent) => nodes.includes(parent)).map((parent) => [parent, node]),
  );
  if (edges.length === 0) return [];
  const critical = chiSquareCritical(ALPHA / (2 * edges.length), 1);
  // Bounded functions, so that heavy tails raise no alarm.
  const sizes = noises.map((noise) => standardizeInPlace(noise.map((u) => Math.exp(-0.5 * u * u))));
  const levels = noises.map((noise) => standardizeInPlace(noise.map(Math.tanh)));
  const failing = edges.filter(([parent, node]) =>
    [sizes[parent], levels[parent]].some(
      (feature) => dot(feature, sizes[node]) ** 2 / feature.length > critical,
    ),
  );
  if (failing.length === 0) return [];
  const affected = [...new Set(failing.map(([, node]) => names[node]))];
  const message = `The noise of ${quoteAll(affected)} depends on its parents, so the directions there are doubtful. Curved effects, counts and hidden causes can do this: use boss or fciLite.`;
  return [{ code: "dependent-noise", message }];
}

/** The work grows as rows × variables³, and this much takes minutes. */
const MOST_WORK = 2e10;

export interface DirectLingamOptions extends Omit<ScoreSearchOptions, "ranks"> {
  /** `"drop"` leaves out incomplete rows. Default `"error"`. */
  readonly missing?: "error" | "drop";
}

export interface DirectLingamResult extends ScoreSearchResult {
  readonly kind: "lingamSearch";
  /** The number columns, causes first. Among those in `gaussian` the order means nothing. */
  readonly order: readonly string[];
  /** The variables whose noise looks Gaussian. An edge between two of them is directed only as `ges` would. */
  readonly gaussian: readonly string[];
}

/** A category has no additive noise, so it can only be background: known to come before every number. */
function checkCategories(
  sample: TestSample,
  categories: readonly number[],
  numbers: readonly number[],
  knowledge: ResolvedKnowledge,
): void {
  if (numbers.length === 0)
    throw new CausalError(
      "wrong-type",
      "directLingam needs columns of numbers. For categories, use boss or ges.",
    );
  for (const category of categories) {
    const cause = numbers.find((node) => !knowledge.isForbidden(node, category));
    if (cause === undefined) continue;
    throw new CausalError(
      "wrong-type",
      `directLingam takes the category ${quote(sample.names[category])} only as background, but ${quote(sample.names[cause])} may cause it. Put it in an earlier tier than every number, or use boss.`,
    );
  }
}

function checkWork(variables: number, rows: number): void {
  if (rows > 2 * variables && rows * variables ** 3 <= MOST_WORK) return;
  const size = `${counted(variables, "column")} and ${counted(rows, "row")}`;
  throw rows > 2 * variables
    ? new CausalError(
        "limit-exceeded",
        `directLingam takes rows × columns³ up to ${MOST_WORK}, got ${size}. Use fewer, or boss.`,
      )
    : new CausalError("too-few-rows", `directLingam needs over twice as many rows as columns, got ${size}.`);
}

/** Each variable's first standardized column, with the categories regressed out of the numbers. */
function adjustedColumns(
  sample: TestSample,
  categories: readonly number[],
  numbers: readonly number[],
): Float64Array[] {
  const blocks = sample.columns.map((column, node) =>
    expandColumn(column, sample.names[node]).map((values) => standardizeInPlace(values.slice())),
  );
  const dummies = categories.flatMap((node) => blocks[node]);
  const targets = [...dummies, ...numbers.map((node) => blocks[node][0])];
  for (const [index, dummy] of dummies.entries())
    for (const later of targets.slice(index + 1)) regressOut(later, dummy);
  return blocks.map(([first]) => first);
}

/**
 * Forbids each edge against the order, unless both its ends are Gaussian (Hoyer et al. 2008), or knowledge rules out
 * the edge along it.
 */
function rulesAlong(
  order: readonly number[],
  gaussian: readonly number[],
  knowledge: ResolvedKnowledge,
): EdgeRules {
  const rules = edgeRulesOf(knowledge);
  const isGaussian = new Set(gaussian);
  for (const [place, later] of order.entries()) {
    for (const earlier of order.slice(0, place)) {
      const isOpen =
        (isGaussian.has(later) && isGaussian.has(earlier)) || knowledge.isForbidden(earlier, later);
      if (!isOpen) rules.forbidden[later * knowledge.size + earlier] = 1;
    }
  }
  return rules;
}

/**
 * Directs the edges that other searches leave open, if effects are linear, noise is not Gaussian and no common cause
 * is hidden. DirectLiNGAM orders the variables by their noise, and picks parents along that order by BIC.
 *
 * @remarks
 * An edge between two variables whose noise looks Gaussian is directed only as `ges` would. A note names variables
 * whose noise depends on their parents. It takes a category or boolean only in a tier before every number column, and
 * rows × columns³ up to 2 × 10¹⁰.
 *
 * @example
 * ```ts
 * directLingam(students, { columns: ["minutes", "posts", "exam"] }).graph;
 * ```
 * @see Shimizu et al. (2011), "DirectLiNGAM: a direct method for learning a linear non-Gaussian structural
 * equation model", JMLR 12, 1225–1248.
 */
export function directLingam(data: Data, options: DirectLingamOptions = {}): DirectLingamResult {
  const { ranks: _, ...fields } = { ...scoreSearchFields(), ...missingField() };
  const { maxSteps } = parseOptions("directLingam", options, fields);
  if (isMoments(data) || isScore(data) || isTest(data))
    throw new CausalError(
      "wrong-type",
      "directLingam reads the shape of the noise, so it needs rows of data.",
    );
  const sample = readScoredSample(data, options);
  const { names } = sample;
  const knowledge = resolveKnowledge(options.knowledge, names);
  const numbers = [...names.keys()].filter((node) => sample.columns[node].type === "number");
  const categories = [...names.keys()].filter((node) => !numbers.includes(node));
  checkCategories(sample, categories, numbers, knowledge);
  checkWork(numbers.length, sample.rows);
  const score = prepareBic(covarianceOfSample(sample), choosePenalties(options.penalty, names.length));
  const columns = adjustedColumns(sample, categories, numbers);
  const { tierOf } = knowledge;
  const mustPrecede = (a: number, b: number) =>
    knowledge.isRequired(a, b) || (tierOf[a] >= 0 && tierOf[a] < tierOf[b]);
  const order = orderByNoise(columns, numbers, mustPrecede, options);
  const gaussian = gaussianAmong(columns, numbers);
  const families = createFamilies(score.indexed, rulesAlong(order, gaussian, knowledge), maxSteps);
  const start = [...arrangeByTier(categories, tierOf), ...order];
  const graph = searchFromOrder(families, start, createRandom(0, "lingam"), options);
  // Where the order is arbitrary or knowledge overrules it, one run from it may be stuck.
  if (gaussian.length + categories.length > 1 || !knowledge.isEmpty)
    new GreedySearch(graph, options).extend();
  const found = describeClass(graph);
  const result = scoreSearchResult(score, found, maxSteps);
  const named = (nodes: readonly number[]) => nodes.map((node) => names[node]);
  const notes = [
    ...result.notes,
    ...noteGaussian(named(gaussian)),
    ...noteDependentNoise(columns, numbers, found, names),
  ];
  return { kind: "lingamSearch", ...result, order: named(order), gaussian: named(gaussian), notes };
}
