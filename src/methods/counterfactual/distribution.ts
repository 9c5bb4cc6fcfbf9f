import { recordOf } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import type { Seed } from "../../core/random.ts";
import { seedField } from "../../core/random.ts";
import { aCount, optional, parseOptions } from "../../core/schema.ts";
import { quoteAll } from "../../core/wording.ts";
import { mean, percentileInterval, standardDeviation } from "../../numeric/summary.ts";
import { drawStudent } from "./draws.ts";
import { type Intervention, intervene, interventionFields, readIntervention } from "./intervention.ts";
import type { NodeColumns, ScmRow } from "./model.ts";
import { levelShares, type Model, type ModelNode, openModel, readPartialStudent } from "./model.ts";
import type { Scm } from "./scm.ts";

export interface DistributionOptions extends Intervention {
  /** From 100 to 1,000,000. Default 4,000. */
  readonly draws?: number;
  /** Default 0. */
  readonly seed?: Seed;
}

/** The distribution of a number; the mean of a 0/1 variable is its probability. */
export interface NumberDistribution {
  readonly mean: number;
  readonly sd: number;
  /** Holds 95% of the draws. */
  readonly interval: readonly [number, number];
}

export interface Distributions {
  readonly numbers: Readonly<Record<string, NumberDistribution>>;
  /** For each category, the probability of each level. */
  readonly categories: Readonly<Record<string, Readonly<Record<string, number>>>>;
}

export interface CounterfactualDistribution {
  readonly kind: "counterfactualDistribution";
  readonly before: Distributions;
  readonly after: Distributions;
  /** After less before, draw by draw, for each number. */
  readonly changes: Readonly<Record<string, NumberDistribution>>;
  readonly draws: number;
  readonly notes: readonly Note[];
}

function describeNumbers(model: Model, columns: NodeColumns): Distributions["numbers"] {
  const names = model.names.filter((name) => model.nodes[model.find(name)].type !== "category");
  return recordOf(names, (name) => {
    const draws = columns[model.find(name)];
    return { mean: mean(draws), sd: standardDeviation(draws), interval: percentileInterval(draws) };
  });
}

function describe(model: Model, columns: NodeColumns): Distributions {
  const sharesOf = (node: ModelNode) => {
    const shares = levelShares(node, columns[model.find(node.name)]);
    return [node.name, recordOf(node.levels ?? [], (_, level) => shares[level])] as const;
  };
  const categories = model.nodes.filter(({ type }) => type === "category");
  return {
    numbers: describeNumbers(model, columns),
    categories: Object.fromEntries(categories.map(sharesOf)),
  };
}

function distributionOf(
  scm: Scm,
  row: ScmRow,
  options: DistributionOptions,
  caller: string,
): CounterfactualDistribution {
  const fields = { ...interventionFields(), draws: optional(aCount(100, 1e6), 4000), ...seedField() };
  const { draws, seed } = parseOptions(caller, options, fields);
  const model = openModel(scm, caller);
  const student = readPartialStudent(model, row);
  const { columns, noiseOf } = drawStudent(model, student, draws, seed);
  const after = intervene(model, columns, noiseOf, readIntervention(model, options));
  const differences = after.map((values, node) => values.map((value, draw) => value - columns[node][draw]));
  const unknown = model.names.filter((name) => Number.isNaN(student[model.find(name)]));
  const message = `${quoteAll(unknown)} had no value, and came from the model, with Gaussian noise for numbers.`;
  return {
    kind: "counterfactualDistribution",
    before: describe(model, columns),
    after: describe(model, after),
    changes: describeNumbers(model, differences),
    draws,
    notes: unknown.length > 0 ? [{ code: "values-drawn", message }] : [],
  };
}

/**
 * One student's counterfactual as a distribution, for when the row lacks values (absent or null), or the
 * intervention passes through a 0/1 variable or a category. It takes the coefficients as known.
 */
export function counterfactualDistribution(
  scm: Scm,
  row: ScmRow,
  options: DistributionOptions,
): CounterfactualDistribution {
  return distributionOf(scm, row, options, "counterfactualDistribution");
}

/**
 * The population that the model describes, before and after an intervention. Roots are independent, and numbers
 * have Gaussian noise; `counterfactualCohort` uses real students instead.
 */
export function simulateIntervention(scm: Scm, options: DistributionOptions): CounterfactualDistribution {
  return distributionOf(scm, {}, options, "simulateIntervention");
}
