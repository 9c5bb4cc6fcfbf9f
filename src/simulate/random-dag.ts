import { CausalError } from "../core/error.ts";
import { checkDistinct } from "../core/names.ts";
import { checkNames, checkNumber, checkOptions } from "../core/options.ts";
import { createRandom, type Random, type Seed } from "../core/random.ts";
import { compareEdges, type Edge, type Graph } from "../graph/graph.ts";
import { resolveKnowledge } from "../graph/knowledge.ts";
import { arrangeByTier } from "../graph/tier-order.ts";

const MOST_NODES = 20_000;
const MOST_EDGES = 1_000_000;

export interface RandomDagOptions {
  /** The mean number of edges at a measured variable, hidden causes aside. Default 2, or all that fit. */
  readonly degree?: number;
  /** Groups of variables in time order: no edge leads to an earlier group. Default: none. */
  readonly tiers?: readonly (readonly string[])[];
  /** The number of hidden causes, named L1, L2 and so on, and listed in `latent`. Default 0. */
  readonly hidden?: number;
  /** How many measured variables each hidden cause affects. Default 2. */
  readonly hiddenChildren?: number;
  /** Default 0. */
  readonly seed?: Seed;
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
 * A random DAG in which every pair of variables is equally likely to be joined.
 * The order of `nodes` says nothing about the causal order.
 *
 * @param variables - Their names, or a count for X1, X2 and so on. At most 20,000, with at most a million edges.
 * @example
 * randomDag(20, { degree: 3, hidden: 2, seed: 1 });
 */
export function randomDag(variables: number | readonly string[], options: RandomDagOptions = {}): Graph {
  checkOptions("randomDag", options, ["degree", "tiers", "hidden", "hiddenChildren", "seed"]);
  const count = Array.isArray(variables) ? variables.length : variables;
  const size = checkNumber("The number of variables", count, { atLeast: 1, atMost: MOST_NODES, whole: true });
  const names = typeof variables === "number" ? numbered("X", size) : checkNames("variables", variables);
  const degree = checkNumber("degree", options.degree ?? Math.min(2, size - 1), {
    atLeast: 0,
    atMost: size - 1,
  });
  const hidden = checkNumber("hidden", options.hidden ?? 0, { atLeast: 0, atMost: 1000, whole: true });
  const hiddenChildren = checkNumber("hiddenChildren", options.hiddenChildren ?? 2, {
    atLeast: 1,
    atMost: hidden > 0 ? size : Infinity,
    whole: true,
  });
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
