// SEM's optimizer, with its restarts. Fisher scoring while the optimum is far; near it the information is kept, and
// secant updates (L-BFGS) correct it for misfit and missing cells. Every step is invariant to the variables' units.

import { CausalError } from "../../core/error.ts";
import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { createRandom } from "../../core/random.ts";
import { listWords, quote } from "../../core/wording.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { dot } from "../../numeric/summary.ts";
import { constraintGradients, type Formulas, formulaValues } from "./formulas.ts";
import {
  applyMetric,
  createMetric,
  dampedMetric,
  identifiedMetric,
  type Metric,
  restoringStep,
} from "./metric.ts";
import type { Model } from "./model.ts";
import type { Row } from "./syntax/parameter-table.ts";
import { spellRelation } from "./syntax/parse.ts";

/** A discrepancy per row, to be minimized. `gradient` and `information` refer to the point last evaluated. */
export interface Objective {
  /** Infinity where the parameters imply no distribution. */
  evaluate(parameters: Float64Array): number;
  gradient(): Float64Array;
  information(): Float64Array;
}

export interface Optimum {
  readonly parameters: Float64Array;
  readonly value: number;
  readonly iterations: number;
  readonly status: "converged" | "stalled" | "no-start" | "infeasible";
}

/** Start values, with regressions and covariances shrunk by this factor. */
type StartValues = (shrinkage: number) => Float64Array;

interface Secant {
  readonly step: Float64Array;
  readonly change: Float64Array;
  readonly curvature: number;
}

const MAX_ITERATIONS = 1000;
// Bounds on the Newton decrement, which is about the squared distance to the optimum in standard deviations.
const FAR = 1e-2;
const BELOW_ROUNDING = 1e-10;
const CONVERGED = 1e-15;
const MAX_SECANTS = 30;
const MAX_POLISHING = 40;

/** The two-loop recursion (Nocedal and Wright 2006, algorithm 7.4). */
function searchDirection(metric: Metric, secants: readonly Secant[], gradient: Float64Array): Float64Array {
  const direction = gradient.map((value) => -value);
  const weights: number[] = [];
  for (let k = secants.length - 1; k >= 0; k--) {
    weights[k] = dot(secants[k].step, direction) / secants[k].curvature;
    addScaled(direction, secants[k].change, -weights[k]);
  }
  applyMetric(metric, direction);
  for (const [k, { step, change, curvature }] of secants.entries()) {
    addScaled(direction, step, weights[k] - dot(change, direction) / curvature);
  }
  return direction;
}

/** Moves the parameters onto the equality constraints by Newton's method. Returns whether it got there. */
function projectOntoConstraints(
  parameters: Float64Array,
  formulas: Formulas,
  information: Float64Array,
): boolean {
  const { equalities } = formulas;
  if (equalities.length === 0) return true;
  const count = parameters.length;
  const scales = parameters.map(
    (value, i) => Math.abs(value) + 1 / Math.sqrt(information[i * count + i] || 1),
  );
  for (let attempt = 0; attempt < 50; attempt++) {
    const violations = formulaValues(formulas, equalities, parameters);
    const gradients = constraintGradients(formulas, parameters);
    const isMet = (violation: number, k: number) =>
      Math.abs(violation) <= 1e-13 * dot(gradients[k].map(Math.abs), scales);
    if (violations.every(isMet)) return true;
    const metric = violations.every(Number.isFinite) && dampedMetric(information, gradients);
    if (!metric) return false;
    addScaled(parameters, restoringStep(metric, violations), 1);
  }
  return false;
}

function hasNonlinearConstraints(formulas: Formulas, parameters: Float64Array): boolean {
  const elsewhere = parameters.map((value, i) => -1.3 * value + Math.sin(i + 1));
  const [here, there] = [parameters, elsewhere].map((point) => constraintGradients(formulas, point));
  return here.some((gradient, k) => gradient.some((slope, i) => slope !== there[k][i]));
}

class Search {
  parameters: Float64Array;
  value: number;
  private gradient: Float64Array;
  private information: Float64Array;
  private metric: Metric | null;
  private secants: Secant[] = [];
  private readonly objective: Objective;
  private readonly formulas: Formulas;
  private readonly isNonlinear: boolean;

  /** The objective must last have been evaluated at `start`. */
  constructor(objective: Objective, formulas: Formulas, start: Float64Array, value: number) {
    this.objective = objective;
    this.formulas = formulas;
    this.parameters = start;
    this.value = value;
    this.isNonlinear = hasNonlinearConstraints(formulas, start);
    this.gradient = objective.gradient();
    this.information = objective.information();
    this.metric = dampedMetric(this.information, constraintGradients(formulas, start));
  }

  private refresh(): void {
    this.information = this.objective.information();
    this.metric = dampedMetric(this.information, constraintGradients(this.formulas, this.parameters));
    this.secants = [];
  }

  /** Takes one step if need be, and returns the decrement before it; NaN if no step leads down. */
  advance(): number {
    if (!this.metric) return Number.NaN;
    const direction = searchDirection(this.metric, this.secants, this.gradient);
    const decrement = -dot(direction, this.gradient);
    if (Math.abs(decrement) < CONVERGED) return 0;
    for (let length = 1; length > 1e-10; length /= 2) {
      const trial = addScaled(this.parameters.slice(), direction, length);
      const value = projectOntoConstraints(trial, this.formulas, this.information)
        ? this.objective.evaluate(trial)
        : Infinity;
      const allowance = decrement < BELOW_ROUNDING ? BELOW_ROUNDING : -0.1 * length * decrement;
      if (!(value <= this.value + allowance)) continue;
      this.accept(trial, value, decrement > FAR || length < 0.2);
      return decrement;
    }
    this.objective.evaluate(this.parameters);
    if (this.secants.length === 0) return Number.NaN;
    this.refresh();
    return decrement;
  }

  private accept(trial: Float64Array, value: number, isModelPoor: boolean): void {
    const gradient = this.objective.gradient();
    const step = addScaled(trial.slice(), this.parameters, -1);
    const change = addScaled(gradient.slice(), this.gradient, -1);
    const curvature = dot(step, change);
    [this.parameters, this.value, this.gradient] = [trial, value, gradient];
    if (isModelPoor || this.isNonlinear || !(curvature > 0) || this.secants.length === MAX_SECANTS)
      this.refresh();
    else this.secants.push({ step, change, curvature });
  }
}

/** Leaves the objective evaluated at the point that it returns. */
export function optimize(
  objective: Objective,
  formulas: Formulas,
  start: Float64Array,
  progress: ProgressOptions,
  mostIterations = MAX_ITERATIONS,
): Optimum {
  const parameters = start.slice();
  let value = objective.evaluate(parameters);
  if (Number.isFinite(value) && formulas.equalities.length > 0) {
    if (!projectOntoConstraints(parameters, formulas, objective.information()))
      return { parameters, value, iterations: 0, status: "infeasible" };
    value = objective.evaluate(parameters);
  }
  if (!Number.isFinite(value)) return { parameters, value, iterations: 0, status: "no-start" };
  const search = new Search(objective, formulas, parameters, value);
  let status: Optimum["status"] = "stalled";
  let iterations = 0;
  for (let polishing = 0; iterations < mostIterations; iterations++) {
    reportProgress(progress, "estimating", iterations, mostIterations);
    const decrement = search.advance();
    if (decrement < BELOW_ROUNDING) polishing++;
    if (decrement === 0 || (decrement < BELOW_ROUNDING && polishing > MAX_POLISHING)) status = "converged";
    if (status === "converged" || Number.isNaN(decrement)) break;
  }
  return { parameters: search.parameters, value: search.value, iterations, status };
}

const SHRINKAGE_FACTORS = [1, 0.5, 0.05];
const DIVERGENT_GROWTH = 30;
const RANDOM_STARTS = 8;
const RANDOM_ITERATIONS = 150;
/** Small enough for the implied covariance to stay positive definite. */
const MIRRORED_SHARE = 0.1;
const MIRRORED_GROWTH = 5;
/** A larger model would take too long to fail, and is seldom rescued by chance. */
const MOST_RANDOM_PARAMETERS = 150;

function findDiverging({ rows }: Model, parameters: Float64Array, start: Float64Array): Row[] {
  return rows.filter(
    ({ free, parameter }) =>
      free && start[parameter] !== 0 && Math.abs(parameters[parameter] / start[parameter]) > DIVERGENT_GROWTH,
  );
}

/** Far out on a ridge the slope vanishes too, but there the information is singular. */
function descend(objective: Objective, model: Model, start: Float64Array, iterations: number): Optimum {
  const { formulas, design } = model;
  const optimum = optimize(objective, formulas, start, design.settings, iterations);
  if (optimum.status !== "converged" || findDiverging(model, optimum.parameters, start).length === 0)
    return optimum;
  const gradients = constraintGradients(formulas, optimum.parameters);
  return createMetric(objective.information(), gradients) ? optimum : { ...optimum, status: "stalled" };
}

/** Paths get random signs and sizes, in their own units. Loadings that set a factor's sign are left alone. */
function randomStart({ rows }: Model, start: Float64Array, attempt: number): Float64Array {
  const { normal } = createRandom(0, "start", attempt);
  const marked = new Set(rows.filter(({ op, free }) => op === "=~" && !free).map(({ lhs }) => lhs));
  const drawn = start.slice();
  for (const { lhs, op, free, parameter } of rows) {
    if (free && (op === "~" || (op === "=~" && marked.has(lhs))))
      drawn[parameter] = start[parameter] * normal() * 3 ** (attempt % 4);
  }
  return drawn;
}

/** Where a factor's variance sank toward zero as its loadings grew, both go on with the other sign. */
function mirroredStart({ rows, design }: Model, start: Float64Array, reached: Float64Array): Float64Array {
  const growth = ({ parameter }: Row) => Math.abs(reached[parameter] / start[parameter]);
  const free = rows.filter((row) => row.free && design.roles.latent.includes(row.lhs));
  const sunk = free.filter((row) => row.lhs === row.rhs && growth(row) < MIRRORED_SHARE);
  const mirrored = start.slice();
  for (const { parameter } of sunk) mirrored[parameter] = -MIRRORED_SHARE * start[parameter];
  for (const row of free) {
    if (row.op !== "=~" || !sunk.some(({ lhs }) => lhs === row.lhs)) continue;
    const sign = Math.sign(reached[row.parameter]) * (growth(row) > MIRRORED_GROWTH ? -1 : 1);
    mirrored[row.parameter] = sign * Math.abs(start[row.parameter]);
  }
  return mirrored;
}

/**
 * The first optimum reached from ever more cautious starts. A search that runs off often has its optimum on the
 * far side of infinity, so a mirrored start and random ones come next; theirs counts only if it fits at least as well.
 */
function searchOptimum(objective: Objective, model: Model, startFor: StartValues): Optimum {
  const attempts: Optimum[] = [];
  for (const shrinkage of SHRINKAGE_FACTORS) {
    const optimum = descend(objective, model, startFor(shrinkage), MAX_ITERATIONS);
    if (optimum.status === "converged") return optimum;
    attempts.push(optimum);
  }
  const [best] = attempts.filter(({ status }) => status === "stalled").sort((a, b) => a.value - b.value);
  if (!best) return attempts[0];
  const start = startFor(0.5);
  for (let attempt = 0; attempt < RANDOM_STARTS && model.count <= MOST_RANDOM_PARAMETERS; attempt++) {
    const other =
      attempt === 0 ? mirroredStart(model, start, best.parameters) : randomStart(model, start, attempt - 1);
    const optimum = descend(objective, model, other, RANDOM_ITERATIONS);
    if (optimum.status === "converged" && optimum.value <= best.value) return optimum;
  }
  return best;
}

/** Says why a search failed: singular information at an ordinary point is the model's fault, not the data's. */
function refuseFailure(objective: Objective, model: Model, optimum: Optimum, start: Float64Array): never {
  if (optimum.status === "infeasible") {
    const constraints = model.formulas.equalities.map(({ text, line }) => `${quote(text)} (line ${line})`);
    const texts = listWords(constraints);
    throw new CausalError("not-converged", `No parameter values satisfy ${texts}. Check these constraints.`);
  }
  if (optimum.status === "no-start") {
    const problem = "The model's fixed values imply a covariance matrix that is not positive definite";
    throw new CausalError("not-converged", `${problem}. Check the fixed variances and covariances.`);
  }
  if (Number.isFinite(objective.evaluate(start))) identifiedMetric(model, objective.information(), start);
  const diverging = findDiverging(model, optimum.parameters, start);
  const cause =
    diverging.length > 0
      ? `: ${listWords(diverging.map(spellRelation))} ran off without bound`
      : ` within ${MAX_ITERATIONS} steps`;
  const message = `The fit did not converge${cause}. The data may not suit this model; simplify it, or give start() values.`;
  throw new CausalError("not-converged", message);
}

/** A converged optimum, at which the objective is left evaluated. */
export function findOptimum(objective: Objective, model: Model, startFor: StartValues): Optimum {
  const optimum = searchOptimum(objective, model, startFor);
  return optimum.status === "converged" ? optimum : refuseFailure(objective, model, optimum, startFor(0.5));
}
