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
 * @remarks
 * **Syntax.**
 *
 * | Text | Meaning |
 * |---|---|
 * | `f =~ a + b`, `y1 + y2 ~ x`, `a ~~ b` | Loadings, regressions, a covariance |
 * | `y ~ 1`, `y ~ 0` | A free intercept, or one fixed at zero |
 * | `u \| t1 + t2`, `u ~*~ u` | Thresholds and the scale factor of an ordered variable |
 * | `0.5*x`, `NA*x`, `start(1)*x`, `1?x` | A fixed value, a free parameter, a start value. Intercepts, thresholds and scale factors find their own starts |
 * | `a*x`, `label("a")*x`, `equal("y~z")*x` | Labels. Parameters with one label are equal, across groups too |
 * | `c(a, b)*x`, `c(1, NA)*x` | One modifier per group |
 * | `d := a*b`, `a == 2*b` | A defined parameter, and an equality constraint, linear or not. Both take `+ - * / ^`, `exp`, `log`, `sqrt`, `abs`, `tanh`, `atanh`, `plogis` and `pnorm` |
 * | `#`, `!`, `;` | Comments, and the end of a statement. A line continues if it ends with an operator or the next starts with one |
 * | `` `time on task` `` | A name with spaces or signs |
 *
 * A parameter that is written twice gets the modifiers of both, unless they conflict. A syntax error gives its line.
 * These are refused by name, with the code `unsupported`: composites (`<~`), inequalities, `group:` and `level:`
 * blocks, `efa()`, interactions (`x:z`), phantom factors (`f =~ 0`), the modifiers `lower()`, `upper()`, `prior()` and
 * `rv()`, the theta parameterization, and other estimators.
 *
 * **Graphs.** Loops are allowed where instruments identify them. A latent node takes its scale from its first observed
 * child, or from its first latent child if it has no observed one.
 *
 * A predictor of labels, such as `school`, becomes a 0/1 dummy for each level but the first, named like
 * `school=south`. In a graph it may also have parents: its dummies are then linear probability models whose errors
 * covary.
 *
 * **Estimators.**
 *
 * | Options | Estimates | Standard errors | `fit.scaled` |
 * |---|---|---|---|
 * | none | Maximum likelihood | Expected information | |
 * | `missing: "ml"` | Full-information likelihood | Observed information | |
 * | `estimator: "mlm"` | Maximum likelihood, complete rows | Satorra-Bentler | Satorra-Bentler |
 * | `estimator: "mlr"` | Either likelihood | Huber-White | Yuan-Bentler, as in Mplus |
 * | `ordered: [...]` or `true` | Diagonally weighted least squares on polychoric and polyserial correlations (WLSMV) | Sandwich | Scaled and shifted |
 * | `cluster: "class"` | Any of the above | Sandwich over clusters | Allows for the clusters |
 * | `bootstrap: 1000` | Any of the above | Bootstrap, with percentile intervals | |
 *
 * - **Missing cells** are an error by default. `"drop"` leaves out incomplete rows. `"ml"` keeps every row that has
 *   any of the model's variables, and assumes that cells are missing at random. If gaps leave a parameter
 *   undetermined, as when `x` is missing for everyone with `z = 1`, that is an error; if they hide only moments of the
 *   predictors, it is a note. Moments made with `missing: "ml"` count only the fewest rows that any two of their
 *   columns share.
 * - **Ordered variables** are numbers or booleans, ranked by value, and need complete rows. Each is a normal response
 *   cut at thresholds, with variance 1 given the observed predictors. Read `fit.scaled`: the plain statistic is not
 *   chi-square distributed.
 * - **Clusters**: tests and intervals use t with one degree of freedom fewer than there are clusters. `se` is the
 *   sandwich error, which is too small with few clusters. So below 100 clusters the model is also refitted without
 *   each one, and `z`, `pValue` and `interval` use that jackknife's error where it is larger. Refused are fewer than 4
 *   clusters in a group, a bootstrap of fewer than 30, and a variable that sets a single cluster apart.
 * - **The bootstrap** draws rows within each group, or whole clusters, and can be split over workers. Failed
 *   replicates are counted in `bootstrap.failed`; if over 20% fail, so does the call.
 *
 * A search that fails from three starts, and from eight far-off ones (up to 150 free parameters), is `not-converged`.
 * The first optimum found is returned; in a model that fits very badly, it may be only a local one.
 *
 * **Groups.** Labels such as `c(a, b)*x` are exceptions to `groupEqual`, as those in `groupPartial` are, and
 * predictors' own moments are never held equal. The first group is the reference, and `c(a, b)*x` follows the groups'
 * order.
 *
 * **Conventions.** `defaults: false` is not for ordered data.
 *
 * - A request that would change nothing is refused: `stdLv` or `orthogonal` with no factors to act on, a kind in
 *   `groupEqual` of which none could differ, or an exception to nothing.
 * - Covariances divide by N, and chi-square is N times the discrepancy. For ordered data it is N - 1 times.
 * - The baseline of CFI and TLI has free variances and means, and covariances only among observed predictors.
 * - Observed predictors' moments are fixed at their sample values, and left out of the parameter count and the
 *   log-likelihood. They are estimated with `fixedX: false`, and when a predictor has gaps or a `<->` edge.
 * - SRMR includes the diagonal, and the means where likelihood models them.
 * - A column's units change no test or standardized estimate, unless a constraint or a fixed value depends on them.
 *
 * **Differences from lavaan.**
 *
 * | Case | lavaan | Here |
 * |---|---|---|
 * | Missing cells, by default | Drops the rows | An error, until you choose `missing` |
 * | `missing: "ml"` with gaps in predictors | Drops those rows, unless `fixed.x = FALSE` | Keeps them, as with `fixed.x = FALSE` |
 * | Two variables that no row has together | Counts their covariance in `df` | Does not |
 * | An unidentified model, or no convergence | A warning | An error |
 * | An option that changes nothing, or `y ~ x*z` where `x` is a column | Ignored, or `x` is a label | An error |
 * | `group.partial` names a first loading, or the mean or variance of a factor that a default fixes | Stays equal | Is freed |
 * | `lavaan()` with means, but no `~ 1` in the text | Intercepts are 0 | Free, as with `int.ov.free = TRUE` |
 * | Clustered tests and intervals | Normal | Student's t and a jackknife, with the same `se` |
 * | Predictors' means in `growth` with `fixed.x = FALSE` | Fixed at zero, with a warning | Estimated |
 * | A first indicator that is a poor item | May fix another loading at 1 | Keeps the first; only the scale differs |
 * | Nested tests for ordered data | Satorra (2000) | Satorra and Bentler (2001) |
 * | Modification indices | Omits some when units are very small or large | Lists them. For ordered data, each is larger by N / (N - 1) |
 * | Thresholds, when a predictor's mean is over 100 standard deviations from zero | Fitted at zero | Fitted at the mean, and carried to zero by the model |
 * | Factor scores with an error-free indicator, or with ordered indicators and predictors | Other values | The posterior mode |
 *
 * As in lavaan, the modification index of a path _into_ a fixed predictor holds that predictor's variance fixed. Use
 * `fixedX: false` to judge such a path.
 *
 * **Limits.**
 *
 * | What | At most |
 * |---|---|
 * | Model text | 1,000,000 characters, 20,000 terms, 500 `:=` and `==` statements, expressions 50 deep |
 * | Variables, with dummies and factors | 300 |
 * | Free parameters | 3,000 |
 * | Groups | 100 |
 * | Observed variables, for `"mlr"` or `cluster` with missing cells | 75 |
 * | Bootstrap replicates | 100,000, and at least 10 |
 * | Categories of an ordered variable | 20 |
 * | Thresholds, slopes and correlations of ordered data | 4,000 per group, and 100 million times rows |
 * | Modification indices times free parameters | 50 million |
 *
 * Each group needs more rows than the model has observed variables. Standard deviations must lie between 1e-50 and
 * 1e50.
 *
 * @param data - Rows, or their `Moments`. Columns of labels that predict are coded as dummies.
 * @param source - lavaan syntax, which gets the defaults of lavaan's `sem()`; or a graph, whose observed roots
 * covary freely and whose errors covary only along `<->` edges.
 * @throws CausalError `syntax` with the line, `unsupported` with the feature, `not-identified` with the
 * parameters at fault, or `not-converged`.
 * @example
 * ```ts
 * fitSem(students, "effort ~ a*interest; exam ~ b*effort + interest; indirect := a*b").parameters;
 * ```
 * @see Rosseel (2012), "lavaan: An R package for structural equation modeling", J. Stat. Softw. 48(2).
 */
export function fitSem(data: Data | Moments, source: string | Graph, options: SemOptions = {}): SemFit {
  const asked = parseSemOptions(options);
  // Moments have no missing cells, so a policy for them must not change the model.
  const settings: Settings = isMoments(data) ? { ...asked, missing: "error" } : asked;
  const problem = readProblem(data, source, settings);
  return reportFit(problem, solve(problem), { collectDraws, jackknifeClusters, listEffects });
}

/** `fitSem` for rows, a graph and no option but `missing` and progress. It needs no parser, resampling or other estimator. */
export function fitGraph(
  data: Data,
  graph: Graph,
  options: Pick<SemOptions, "missing" | "onProgress" | "signal"> = {},
): SemFit {
  const problem = readGraphProblem(data, graph, parseSemOptions(options));
  return reportFit(problem, solveLikelihood(problem));
}

/**
 * Runs one part of a bootstrap, for instance in a worker. Give all the parts to `fitSem` as `bootstrapParts`,
 * with the same data, model and options: the result is identical to that of one serial run.
 *
 * @example
 * ```ts
 * const model = "effort ~ a*interest; exam ~ b*effort + interest; indirect := a*b";
 * const parts = [0, 1].map((part) => bootstrapSemPart(data, model, { bootstrap: 1000, part, parts: 2 }));
 * fitSem(data, model, { bootstrap: 1000, bootstrapParts: parts });
 * ```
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
