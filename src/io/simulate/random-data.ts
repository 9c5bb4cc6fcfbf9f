// Random DAGs, and data drawn from them.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, compareText, indexOfName, lookUp } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress } from "../../core/progress.ts";
import { createRandom, type Random, type SeedOptions, seedField } from "../../core/random.ts";
import {
  aCount,
  aNameList,
  aNumber,
  arrayOf,
  checkValue,
  dependingOn,
  keyedBy,
  oneOf,
  optional,
  parseOptions,
} from "../../core/schema.ts";
import { compareEdges, type Edge, type Graph } from "../../graph/graph.ts";
import { arrangeByTier, resolveKnowledge } from "../../graph/knowledge.ts";
import { readAcyclic } from "../../graph/links.ts";
import { countBelow, mean, quantileOfSorted, standardDeviation } from "../../numeric/summary.ts";

/** `"exponential"` is skewed, `"laplace"` has heavy tails and `"uniform"` light ones. */
export type RandomNoise = "gaussian" | "uniform" | "laplace" | "exponential";

const exponential = (random: Random) => -Math.log(1 - random.uniform());

/** Each has mean 0 and variance 1. */
const DRAWS: Readonly<Record<RandomNoise, (random: Random) => number>> = {
  gaussian: (random) => random.normal(),
  uniform: (random) => Math.sqrt(12) * (random.uniform() - 0.5),
  laplace: (random) => (exponential(random) - exponential(random)) / Math.SQRT2,
  exponential: (random) => exponential(random) - 1,
};

/** Counts the arrivals of a unit-rate process within `rate`. */
export function drawPoisson(rate: number, random: Random): number {
  let count = 0;
  for (let time = exponential(random); time < rate; time += exponential(random)) count++;
  return count;
}

/** A `"count"` is a skewed whole number, like forum posts. */
export type RandomVariableType = "number" | "count" | "boolean" | "category";

const RANDOM_TYPES: readonly RandomVariableType[] = ["number", "count", "boolean", "category"];

interface RandomVariable {
  readonly type: RandomVariableType;
  readonly cells: (number | string | boolean)[];
  /** What a child responds to: a function of the cells alone, with mean 0 and variance 1. */
  signal(random: Random): Float64Array;
}

function standardize(values: Float64Array): Float64Array {
  const center = mean(values);
  const scale = standardDeviation(values) || 1;
  return values.map((value) => (value - center) / scale);
}

/** Bands of unequal size, none under a third of the largest. */
function cutIntoBands(values: Float64Array, bands: number, random: Random): Float64Array {
  const sorted = values.slice().sort();
  const edges = [0];
  for (let band = 0; band < bands; band++) edges.push(edges[band] + 0.5 + random.uniform());
  const cuts = edges.slice(1, -1).map((edge) => quantileOfSorted(sorted, edge / edges[bands]));
  return values.map((value) => countBelow(cuts, value));
}

/** Turns a standardized sum of causes and noise into a column of the given type. */
function realize(
  type: RandomVariableType,
  sum: Float64Array,
  levels: number,
  random: Random,
): RandomVariable {
  if (type === "number") return { type, cells: Array.from(sum), signal: () => sum };
  if (type === "count") {
    const counts = sum.map((value) => drawPoisson(Math.exp(1.5 + 0.8 * Math.min(value, 5)), random));
    const signal = standardize(counts.map(Math.log1p));
    return { type, cells: Array.from(counts), signal: () => signal };
  }
  const count = type === "boolean" ? 2 : levels;
  const bands = cutIntoBands(sum, count, random);
  return {
    type,
    cells: Array.from(bands, (band) => (type === "boolean" ? band === 1 : String.fromCharCode(97 + band))),
    // Each child ranks the levels in its own way, so that a category is not a quantity in disguise.
    signal(childRandom) {
      const ranks = childRandom.shuffle(Array.from({ length: count }, (_, level) => level));
      return standardize(bands.map((band) => ranks[band]));
    },
  };
}

const MOST_CELLS = 100_000_000;

export interface RandomDataOptions extends SeedOptions, ProgressOptions {
  /** Default 1000. */
  readonly rows?: number;
  /**
   * One type for every variable; `"mixed"` for a random half numbers and the rest counts, booleans and
   * categories; or a type by name, where the others are numbers. Default `"number"`.
   */
  readonly types?: RandomVariableType | "mixed" | Readonly<Record<string, RandomVariableType>>;
  /** The number of levels of a category, named "a", "b" and so on. Default 3. */
  readonly levels?: number;
  /** The shape of each variable's own noise. Default `"gaussian"`. */
  readonly noise?: RandomNoise;
  /** The range of an edge's strength, in noise deviations per deviation of the cause. Default [0.3, 0.9]. */
  readonly strength?: readonly [number, number];
}

export interface RandomData {
  readonly kind: "randomData";
  /** The measured variables, as an object of columns. */
  readonly data: Record<string, (number | string | boolean)[]>;
  /** The true slope of each edge between two variables of type `"number"`, hidden causes included. */
  readonly slopes: readonly { readonly from: string; readonly to: string; readonly slope: number }[];
  readonly notes: readonly Note[];
}

function parseDataOptions(options: RandomDataOptions, names: readonly string[]) {
  const aTypeChoice = (value: unknown) =>
    typeof value === "string" ? oneOf(...RANDOM_TYPES, "mixed") : keyedBy(oneOf(...RANDOM_TYPES));
  const parsed = parseOptions("randomData", options, {
    rows: optional(aCount(2), 1000),
    types: optional(dependingOn(aTypeChoice), "number"),
    levels: optional(aCount(2, 26), 3),
    noise: optional(oneOf(...Object.keys(DRAWS)), "gaussian"),
    strength: optional(arrayOf(aNumber({ atLeast: 0, atMost: 1000 }), 2), [0.3, 0.9]),
    ...seedField(),
    ...progressFields(),
  });
  const { rows, types, strength } = parsed;
  if (rows * names.length > MOST_CELLS)
    throw new CausalError("limit-exceeded", `randomData draws at most ${MOST_CELLS} cells. Lower rows.`);
  checkValue("strength[1]", strength[1], aNumber({ atLeast: strength[0] }));
  if (typeof types !== "string") for (const name of Object.keys(types)) indexOfName(name, names, "node");
  return parsed;
}

function typeOf(
  name: string,
  types: Required<RandomDataOptions>["types"],
  random: Random,
): RandomVariableType {
  if (typeof types !== "string") return lookUp(types, name) ?? "number";
  if (types !== "mixed") return types;
  return random.uniform() < 0.5 ? "number" : RANDOM_TYPES[1 + random.below(3)];
}

/**
 * Draws data from a DAG. Each variable is a weighted sum of its parents, with random signs, plus noise, scaled
 * to variance 1 so that variances do not give the order away. A count is Poisson with that sum in its log rate;
 * a boolean or category cuts the sum into bands. Hidden causes are numbers, and are left out of the data.
 *
 * @example
 * const { data } = randomData(randomDag(10), { rows: 500, types: "mixed" });
 */
export function randomData(dag: Graph, options: RandomDataOptions = {}): RandomData {
  const { graph, parents, order } = readAcyclic(dag, "randomData");
  const { nodes } = graph;
  const { rows, types, levels, noise, strength, seed } = parseDataOptions(options, nodes);
  const hidden = new Set(graph.latent);
  const variables: RandomVariable[] = [];
  const slopes: RandomData["slopes"][number][] = [];
  for (const [done, node] of order.entries()) {
    reportProgress(options, "variables", done, order.length);
    const random = createRandom(seed, "randomData", nodes[node]);
    const type = hidden.has(nodes[node]) ? "number" : typeOf(nodes[node], types, random);
    const causes = [...parents[node]].sort((a, b) => compareText(nodes[a], nodes[b]));
    const size = () => strength[0] + (strength[1] - strength[0]) * random.uniform();
    const weights = causes.map(() => size() * (random.uniform() < 0.5 ? -1 : 1));
    const signals = causes.map((cause) => variables[cause].signal(random));
    const sum = new Float64Array(rows).map(() => DRAWS[noise](random));
    for (const [index, signal] of signals.entries())
      for (let row = 0; row < rows; row++) sum[row] += weights[index] * signal[row];
    const scale = standardDeviation(sum);
    variables[node] = realize(type, standardize(sum), levels, random);
    for (const [index, cause] of causes.entries())
      if (type === "number" && variables[cause].type === "number")
        slopes.push({ from: nodes[cause], to: nodes[node], slope: weights[index] / scale });
  }
  const measured = [...nodes.entries()].filter(([, name]) => !hidden.has(name));
  const data = Object.fromEntries(measured.map(([node, name]) => [name, variables[node].cells]));
  return { kind: "randomData", data, slopes, notes: [] };
}

const MOST_NODES = 20_000;
const MOST_EDGES = 1_000_000;

export interface RandomDagOptions extends SeedOptions {
  /** The mean number of edges at a measured variable, hidden causes aside. Default 2, or all that fit. */
  readonly degree?: number;
  /** Groups of variables in time order: no edge leads to an earlier group. Default: none. */
  readonly tiers?: readonly (readonly string[])[];
  /** The number of hidden causes, named L1, L2 and so on, and listed in `latent`. Default 0. */
  readonly hidden?: number;
  /** How many measured variables each hidden cause affects. Default 2. */
  readonly hiddenChildren?: number;
}

function numbered(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}${index + 1}`);
}

/** A random order in which the tiered variables take their places tier by tier. */
function drawOrder(names: readonly string[], tiers: RandomDagOptions["tiers"], random: Random): string[] {
  const { tierOf } = resolveKnowledge({ tiers }, names, "unknown-name");
  const order = random.shuffle([...names.keys()]);
  return arrangeByTier(order, tierOf).map((node) => names[node]);
}

/** Floyd's sample of distinct pairs, each pointing along `order`. */
function drawEdges(order: readonly string[], count: number, random: Random): Edge[] {
  const pairs = (order.length * (order.length - 1)) / 2;
  const drawn = new Set<number>();
  for (let top = pairs - count; top < pairs; top++) {
    const pair = random.below(top + 1);
    drawn.add(drawn.has(pair) ? top : pair);
  }
  return Array.from(drawn, (pair) => {
    const later = Math.floor((1 + Math.sqrt(1 + 8 * pair)) / 2);
    return { from: order[pair - (later * (later - 1)) / 2], to: order[later], type: "-->" };
  });
}

/**
 * Draws a random directed acyclic graph (DAG), in which every pair of variables is equally likely to be joined. The
 * order of `nodes` says nothing about the causal order.
 *
 * @param variables - Their names, or a count for X1, X2 and so on. At most 20,000, with at most a million edges.
 * @example
 * ```ts
 * const dag = randomDag(20, { degree: 3, hidden: 2, seed: 1 });
 * ```
 */
export function randomDag(variables: number | readonly string[], options: RandomDagOptions = {}): Graph {
  const count = Array.isArray(variables) ? variables.length : variables;
  const size = checkValue("The number of variables", count, aCount(1, MOST_NODES));
  const names =
    typeof variables === "number" ? numbered("X", size) : checkValue("variables", variables, aNameList());
  const { degree, hidden, hiddenChildren } = parseOptions("randomDag", options, {
    degree: optional(aNumber({ atLeast: 0, atMost: size - 1 }), Math.min(2, size - 1)),
    tiers: optional(arrayOf(aNameList())),
    hidden: optional(aCount(0, 1000), 0),
    hiddenChildren: optional(aCount(1), 2),
    ...seedField(),
  });
  if (hidden > 0) checkValue("hiddenChildren", hiddenChildren, aCount(1, size));
  const edgeCount = Math.round((size * degree) / 2);
  if (edgeCount + hidden * hiddenChildren > MOST_EDGES)
    throw new CausalError("limit-exceeded", `randomDag draws at most ${MOST_EDGES} edges. Lower degree.`);
  const latent = numbered("L", hidden);
  checkDistinct([...names, ...latent], "the variables and hidden causes");
  const random = createRandom(options.seed, "randomDag");
  const edges = drawEdges(drawOrder(names, options.tiers, random), edgeCount, random);
  for (const from of latent)
    for (const to of random.shuffle([...names]).slice(0, hiddenChildren))
      edges.push({ from, to, type: "-->" });
  return { nodes: [...names, ...latent], edges: edges.sort(compareEdges), latent };
}
