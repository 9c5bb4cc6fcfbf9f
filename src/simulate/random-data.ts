import { CausalError } from "../core/error.ts";
import { compareText, indexOfName, lookUp } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { checkChoice, checkNumber, checkOptions, checkRecord } from "../core/options.ts";
import { createRandom, type Random, type Seed } from "../core/random.ts";
import { quote } from "../core/wording.ts";
import type { Graph } from "../graph/graph.ts";
import { readAcyclic } from "../graph/links.ts";
import { mean, standardDeviation } from "../numeric/summary.ts";
import { drawNoise, NOISES, type RandomNoise } from "./random-noise.ts";
import { RANDOM_TYPES, type RandomVariable, type RandomVariableType, realize } from "./random-variable.ts";

const MOST_CELLS = 100_000_000;

export interface RandomDataOptions {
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
  /** Default 0. */
  readonly seed?: Seed;
}

export interface RandomData {
  readonly kind: "randomData";
  /** The measured variables, as an object of columns. */
  readonly data: Record<string, (number | string | boolean)[]>;
  /** The true slope of each edge between two variables of type `"number"`, hidden causes included. */
  readonly slopes: readonly { readonly from: string; readonly to: string; readonly slope: number }[];
  readonly notes: readonly Note[];
}

function checkSettings(options: RandomDataOptions, names: readonly string[]): Required<RandomDataOptions> {
  checkOptions("randomData", options, ["rows", "types", "levels", "noise", "strength", "seed"]);
  const {
    rows = 1000,
    types = "number",
    levels = 3,
    noise = "gaussian",
    strength = [0.3, 0.9],
    seed = 0,
  } = options;
  checkNumber("rows", rows, { atLeast: 2, whole: true });
  if (rows * names.length > MOST_CELLS)
    throw new CausalError("limit-exceeded", `randomData draws at most ${MOST_CELLS} cells. Lower rows.`);
  checkNumber("levels", levels, { atLeast: 2, atMost: 26, whole: true });
  checkChoice("noise", noise, NOISES);
  if (!Array.isArray(strength) || strength.length !== 2)
    throw new CausalError("invalid-option", `strength must be [lowest, highest], got ${quote(strength)}.`);
  checkNumber("strength[0]", strength[0], { atLeast: 0 });
  checkNumber("strength[1]", strength[1], { atLeast: strength[0], atMost: 1000 });
  if (typeof types === "string") checkChoice("types", types, [...RANDOM_TYPES, "mixed"]);
  else {
    for (const [name, type] of Object.entries(checkRecord("types", types))) {
      indexOfName(name, names, "node");
      checkChoice(`The type of ${quote(name)}`, type, RANDOM_TYPES);
    }
  }
  return { rows, types, levels, noise, strength, seed };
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
  const { rows, types, levels, noise, strength, seed } = checkSettings(options, nodes);
  const hidden = new Set(graph.latent);
  const variables: RandomVariable[] = [];
  const slopes: RandomData["slopes"][number][] = [];
  for (const node of order) {
    const random = createRandom(seed, "randomData", nodes[node]);
    const type = hidden.has(nodes[node]) ? "number" : typeOf(nodes[node], types, random);
    const causes = [...parents[node]].sort((a, b) => compareText(nodes[a], nodes[b]));
    const weights = causes.map(
      () =>
        (strength[0] + (strength[1] - strength[0]) * random.uniform()) * (random.uniform() < 0.5 ? -1 : 1),
    );
    const signals = causes.map((cause) => variables[cause].signal(random));
    const sum = drawNoise(noise, rows, random);
    for (const [index, signal] of signals.entries())
      for (let row = 0; row < rows; row++) sum[row] += weights[index] * signal[row];
    const [center, scale] = [mean(sum), standardDeviation(sum)];
    variables[node] = realize(
      type,
      sum.map((value) => (value - center) / scale),
      levels,
      random,
    );
    for (const [index, cause] of causes.entries())
      if (type === "number" && variables[cause].type === "number")
        slopes.push({ from: nodes[cause], to: nodes[node], slope: weights[index] / scale });
  }
  const measured = [...nodes.entries()].filter(([, name]) => !hidden.has(name));
  const data = Object.fromEntries(measured.map(([node, name]) => [name, variables[node].cells]));
  return { kind: "randomData", data, slopes, notes: [] };
}
