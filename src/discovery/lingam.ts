import { CausalError } from "../core/error.ts";
import { checkChoice, checkOptions } from "../core/options.ts";
import { createRandom } from "../core/random.ts";
import { counted, quote } from "../core/wording.ts";
import { type ResolvedKnowledge, resolveKnowledge } from "../graph/knowledge.ts";
import { arrangeByTier } from "../graph/tier-order.ts";
import { expandColumn } from "../independence/blocks.ts";
import type { Sample } from "../independence/sample.ts";
import { isTest } from "../independence/test.ts";
import { isMoments } from "../table/moments.ts";
import type { Data } from "../table/types.ts";
import { covarianceOfSample, prepareBic } from "./bic-score.ts";
import { GreedySearch } from "./ges-search.ts";
import { gaussianAmong, noteDependentNoise, noteGaussian } from "./lingam-checks.ts";
import { orderByNoise, regressOut, standardizeInPlace } from "./lingam-order.ts";
import { isScore } from "./score.ts";
import {
  checkMaxSteps,
  choosePenalties,
  describeScoreSearch,
  SCORE_SEARCH_KEYS,
  type ScoreSearchOptions,
  type ScoreSearchResult,
} from "./score-choose.ts";
import type { EdgeRules } from "./score-families.ts";
import { readScoredSample } from "./score-sample.ts";
import { createFamilies, describeClass, edgeRulesOf, searchFromOrder } from "./score-search.ts";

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
  sample: Sample,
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
  sample: Sample,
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
 * DirectLiNGAM: directs the edges that other searches leave open, if effects are linear, noise is not Gaussian
 * and no common cause is hidden. It orders the variables by their noise, and picks parents along that order by BIC.
 *
 * @see Shimizu et al. (2011), "DirectLiNGAM: a direct method for learning a linear non-Gaussian structural
 * equation model", JMLR 12, 1225–1248.
 */
export function directLingam(data: Data, options: DirectLingamOptions = {}): DirectLingamResult {
  checkOptions(
    "directLingam",
    options,
    SCORE_SEARCH_KEYS.filter((key) => key !== "ranks"),
  );
  checkChoice("missing", options.missing ?? "error", ["error", "drop"]);
  if (isMoments(data) || isScore(data) || isTest(data))
    throw new CausalError(
      "wrong-type",
      "directLingam reads the shape of the noise, so it needs rows of data.",
    );
  const maxSteps = checkMaxSteps(options);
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
  const result = describeScoreSearch(score, found, maxSteps);
  const named = (nodes: readonly number[]) => nodes.map((node) => names[node]);
  const notes = [
    ...result.notes,
    ...noteGaussian(named(gaussian)),
    ...noteDependentNoise(columns, numbers, found, names),
  ];
  return { kind: "lingamSearch", ...result, order: named(order), gaussian: named(gaussian), notes };
}
