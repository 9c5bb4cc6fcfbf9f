// Why one student's outcome differs from the typical one.

import type { Note } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import { createRandom, type SeedOptions, seedField } from "../../core/random.ts";
import { aText, parseOptions } from "../../core/schema.ts";
import { mean } from "../../numeric/summary.ts";
import { drawStudent, stratifiedUniforms } from "./draws.ts";
import { combine, drawNoise, type Noise, predict } from "./mechanisms.ts";
import { findNumeric, type Model, openModel, readStudent, type ScmRow, upstreamOf } from "./model.ts";
import type { Scm } from "./scm.ts";

export interface ShortfallOptions extends SeedOptions, ProgressOptions {
  readonly outcome: string;
}

export interface Shortfall {
  readonly kind: "shortfall";
  readonly outcome: string;
  readonly observed: number;
  /** The mean outcome of the model's population. */
  readonly typical: number;
  /**
   * What is peculiar to the student in each cause adds this much, through all its paths; most harmful first.
   * The outcome's own entry is what the model leaves unexplained. They sum to `observed - typical`.
   */
  readonly contributions: readonly { readonly variable: string; readonly amount: number }[];
  readonly notes: readonly Note[];
}

const ORDERINGS = 4000;

function runForward(model: Model, causes: readonly number[], noise: readonly Noise[]): Float64Array {
  const columns: Float64Array[] = [];
  for (const [position, index] of causes.entries()) {
    const node = model.nodes[index];
    columns[index] = combine(node, predict(model, node, columns, ORDERINGS), noise[position]);
  }
  return columns[causes[causes.length - 1]];
}

/**
 * Splits the gap between one student's outcome and the typical one among its causes, by Shapley values: each
 * cause's noise changes from a stranger's to the student's, in many random orders. Exact for linear models.
 *
 * @example
 * ```ts
 * explainShortfall(scm, { prior: 52, practice: 3, exam: 48 }, { outcome: "exam" }).contributions;
 * ```
 * @see Budhathoki et al. (2022), "Causal structure-based root cause analysis of outliers".
 */
export function explainShortfall(scm: Scm, row: ScmRow, options: ShortfallOptions): Shortfall {
  const { seed } = parseOptions("explainShortfall", options, {
    outcome: aText(),
    ...seedField(),
    ...progressFields(),
  });
  const model = openModel(scm, "explainShortfall");
  const outcome = findNumeric(model, options.outcome, "the outcome");
  const student = readStudent(model, row);
  const isCause = upstreamOf(model, [outcome]);
  const causes = model.order.filter((node) => isCause[node]);
  const random = createRandom(seed, "shortfall");
  const { noiseOf } = drawStudent(model, student, ORDERINGS, seed);
  const noise = causes.map((node) => drawNoise(model.nodes[node], stratifiedUniforms(ORDERINGS, random)));
  const orderings = Array.from({ length: ORDERINGS }, () => random.shuffle([...causes.keys()]));

  const amounts = new Float64Array(causes.length);
  let before = runForward(model, causes, noise).slice();
  const typical = mean(before);
  for (const step of causes.keys()) {
    reportProgress(options, "causes", step, causes.length);
    for (const [draw, ordering] of orderings.entries()) {
      const own = noiseOf(causes[ordering[step]]);
      for (const [column, values] of noise[ordering[step]].entries()) values[draw] = own[column][draw];
    }
    const after = runForward(model, causes, noise).slice();
    for (const [draw, ordering] of orderings.entries())
      amounts[ordering[step]] += (after[draw] - before[draw]) / ORDERINGS;
    before = after;
  }
  const contributions = causes.map((node, position) => ({
    variable: model.nodes[node].name,
    amount: amounts[position],
  }));
  contributions.sort((a, b) => a.amount - b.amount);
  const observed = student[outcome];
  return { kind: "shortfall", outcome: options.outcome, observed, typical, contributions, notes: [] };
}
