// The public functions that fit a model, and the assembly of their results.

import type { Note } from "../../core/note.ts";
import { aCount, parseOptions } from "../../core/schema.ts";
import { quoteAll } from "../../core/wording.ts";
import { isMoments, type Moments } from "../../data/moments.ts";
import type { Data } from "../../data/table/types.ts";
import type { Graph } from "../../graph/graph.ts";
import { rangeOfPart } from "../../model/resample.ts";
import {
  explainedShares,
  improperNotes,
  listEffects,
  listParameters,
  variancesOf,
} from "./inference/estimates.ts";
import { fitIndices } from "./inference/goodness-of-fit.ts";
import { collectDraws, jackknifeClusters, refitResamples } from "./inference/resampling.ts";
import { likelihoodModifications } from "./ml/modification.ts";
import { correctForDistribution } from "./ml/robust.ts";
import { solveLikelihood } from "./ml/solve.ts";
import type { Solution } from "./model.ts";
import { solveOrdinal } from "./ordinal/solve.ts";
import { categoriesAmong, type Problem, readGraphProblem, readProblem } from "./problem.ts";
import { countRows } from "./sample.ts";
import { aReplicateCount, parseSemOptions, resolveSettings, type Settings, semFields } from "./schema.ts";
import type { SemBootstrapPart, SemBootstrapPartOptions, SemFit, SemOptions } from "./types.ts";

function solve(problem: Problem): Solution {
  if (problem.categories.size > 0) return solveOrdinal(problem);
  return solveLikelihood(problem, { correctForDistribution, likelihoodModifications });
}

function generalNotes({ samples, model }: Problem, { test, standardErrors }: Solution): Note[] {
  const notes: Note[] = [];
  if (test.df === 0) {
    const message =
      "The model has no degrees of freedom, so its fit is untestable: the p-value is null, and the indices say nothing.";
    notes.push({ code: "saturated", message });
  } else if (standardErrors !== "expected" && standardErrors !== "observed" && !test.correction) {
    const message = "The test's scaling factor is not positive, so there is no scaled test.";
    notes.push({ code: "no-scaled-test", message });
  }
  if (samples.length > 1 && !model.design.settings.groupLabels) {
    const message = `The groups are ${quoteAll(samples.map(({ label }) => label))}, in order of first appearance. groupLabels sets another order.`;
    notes.push({ code: "group-order", message });
  }
  return notes;
}

/** What only options ask for. The caller brings it, so that a bundle with no use for it leaves it out. */
interface Extras {
  readonly collectDraws: typeof collectDraws;
  readonly jackknifeClusters: typeof jackknifeClusters;
  readonly listEffects: typeof listEffects;
}

function reportFit(problem: Problem, solution: Solution, extras?: Extras): SemFit {
  const { model, samples, clusters } = problem;
  const { settings } = model.design;
  const labels = samples.map(({ label }) => label);
  const variances = model.structures.map(variancesOf);
  const improper = model.structures.flatMap((structure, group) => improperNotes(structure, labels[group]));
  const bootstrap = extras?.collectDraws(problem, solution);
  const jackknife = extras?.jackknifeClusters(problem, solution);
  const uncertainty = {
    covariance: solution.covariance,
    draws: bootstrap?.draws ?? null,
    jackknife: jackknife?.draws ?? null,
    df: clusters === null ? Infinity : clusters - 1,
  };
  const groups = solution.groups.map(({ chiSquare, implied, residuals }, group) => {
    const r2 = explainedShares(model, variances[group]);
    const { label, rows, means } = samples[group];
    return { label, rows, means: [...means], chiSquare, r2, implied, residuals };
  });
  const effectsOf = (group: number) =>
    extras?.listEffects(
      model.structures[group],
      solution.parameters,
      uncertainty,
      variances[group],
      labels[group],
    ) ?? [];
  return {
    kind: "semFit",
    version: 1,
    estimator: settings.estimator,
    missing: settings.missing,
    standardErrors: bootstrap ? "bootstrap" : solution.standardErrors,
    rows: countRows(samples),
    observed: model.design.roles.observed,
    latent: model.design.roles.latent,
    ordered: Object.fromEntries(problem.categories),
    codings: categoriesAmong(problem.codings),
    parameters: listParameters(model, solution.parameters, uncertainty, variances, labels),
    fit: fitIndices(solution, samples),
    r2: groups[0].r2,
    group: settings.group ?? null,
    groups,
    improper: improper.length > 0,
    iterations: solution.iterations,
    clusters,
    bootstrap: bootstrap ? { replicates: bootstrap.replicates, failed: bootstrap.failed } : null,
    modificationIndices: solution.modificationIndices,
    effects: settings.effects ? labels.flatMap((_, group) => effectsOf(group)) : null,
    notes: [
      ...improper,
      ...problem.notes,
      ...solution.notes,
      ...generalNotes(problem, solution),
      ...(jackknife?.notes ?? []),
      ...(bootstrap?.notes ?? []),
    ],
  };
}

/**
 * Fits a structural equation model: a path model, factor model or growth curve, in one group or several.
 *
 * @param data - Rows, or their `Moments`. Columns of labels that predict are coded as dummies.
 * @param source - lavaan syntax, which gets the defaults of lavaan's `sem()`; or a graph, whose observed roots
 * covary freely and whose errors covary only along `<->` edges.
 * @throws CausalError `syntax` with the line, `unsupported` with the feature, `not-identified` with the
 * parameters at fault, or `not-converged`.
 * @example
 * fitSem(students, "effort ~ a*interest; exam ~ b*effort + interest; indirect := a*b").parameters;
 * @see Rosseel (2012), "lavaan: An R package for structural equation modeling", J. Stat. Softw. 48(2).
 */
export function fitSem(data: Data | Moments, source: string | Graph, options: SemOptions = {}): SemFit {
  const asked = parseSemOptions(options);
  // Moments have no missing cells, so a policy for them must not change the model.
  const settings: Settings = isMoments(data) ? { ...asked, missing: "error" } : asked;
  const problem = readProblem(data, source, settings);
  return reportFit(problem, solve(problem), { collectDraws, jackknifeClusters, listEffects });
}

/** `fitSem` for rows, a graph and no option but `missing`. It needs no parser, resampling or other estimator. */
export function fitGraph(data: Data, graph: Graph, options: Pick<SemOptions, "missing"> = {}): SemFit {
  const problem = readGraphProblem(data, graph, parseSemOptions(options));
  return reportFit(problem, solveLikelihood(problem));
}

/**
 * Runs one part of a bootstrap, for instance in a worker. Give all the parts to `fitSem` as `bootstrapParts`,
 * with the same data, model and options: the result is identical to that of one serial run.
 */
export function bootstrapSemPart(
  data: Data,
  source: string | Graph,
  options: SemBootstrapPartOptions,
): SemBootstrapPart {
  const { bootstrapParts: _, ...shared } = semFields();
  const fields = { ...shared, bootstrap: aReplicateCount(), part: aCount(), parts: aCount(1) };
  const settings = resolveSettings(parseOptions("bootstrapSemPart", options, fields));
  const range = rangeOfPart(options, settings.bootstrap);
  const problem = readProblem(data, source, settings);
  const solution = solve(problem);
  const draws = refitResamples(problem, solution, range).map((draw) => draw && Array.from(draw));
  return {
    kind: "semBootstrapPart",
    version: 1,
    seed: String(settings.seed),
    estimates: [...solution.parameters],
    first: range[0],
    draws,
  };
}
