// Maximizes the marginal posterior. EM's step is slow to move the origin and the unit of the scale, so both get a
// step of their own, as in parameter expansion (Liu, Rubin and Wu 1998). That is near Newton's step on a long test;
// on a short one it preconditions a quasi-Newton search.

import { type ProgressOptions, reportProgress } from "../../core/progress.ts";
import { choleskyInPlace, solveLower, solveUpper } from "../../numeric/linalg/cholesky.ts";
import { addScaled } from "../../numeric/linalg/matrix.ts";
import { type Likelihood, maximize } from "../../numeric/optimize/maximize.ts";
import { minimize } from "../../numeric/optimize/minimize.ts";
import { dot } from "../../numeric/summary.ts";
import { addPriors, type Block } from "./blocks.ts";
import { abilityGrid } from "./curves.ts";
import { spareForErrors } from "./errors.ts";
import {
  createPosteriors,
  type Design,
  differentiateBlock,
  expectCounts,
  type Posteriors,
  parametersOf,
} from "./posteriors.ts";
import { scaleDirections } from "./scale.ts";

const SCORING_STEPS = 10;
const SEARCHES = 12;
const STEPS_PER_SEARCH = 40;
const MOST_STEP = 1.5;
const MOST_HALVINGS = 3;
/** The grid is refined while more of the students than this have a posterior that it cannot resolve. */
const MOST_UNRESOLVED = 0.05;
const LIMIT = 6;
/** In a Rasch model, a spread of ability past this gets a wider grid. */
const WIDEST_SD = 2.5;

/** A square root of the approximate inverse information: block by block, and then the scale's directions. */
interface Metric {
  readonly factors: readonly Float64Array[];
  readonly directions: readonly Float64Array[];
}

interface Objective extends Likelihood {
  /** Valid until its next call. */
  metric(): Metric;
}

/** Writes to `factor` that of a block's free parameters. */
function factorBlock({ size, firstFree }: Block, information: Float64Array, factor: Float64Array): void {
  const count = size - firstFree;
  for (let lift = 1e-8; ; lift *= 100) {
    for (let i = 0; i < count; i++) {
      for (let j = 0; j <= i; j++)
        factor[i * count + j] = information[(firstFree + i) * size + firstFree + j];
      factor[i * count + i] += lift;
    }
    if (choleskyInPlace(factor, count) || lift > 1e8) return;
  }
}

/** Solves with each block's factor or its transpose, in place. Fixed parameters get zero. */
function solveBlocks(
  blocks: readonly Block[],
  { factors }: Metric,
  vector: Float64Array,
  solve: typeof solveLower,
) {
  const own = new Float64Array(blocks.reduce((most, { size }) => Math.max(most, size), 0));
  for (let index = 0; index < blocks.length; index++) {
    const { at, size, firstFree } = blocks[index];
    for (let i = firstFree; i < size; i++) own[i - firstFree] = vector[at + i];
    solve(factors[index], size - firstFree, own);
    for (let i = 0; i < size; i++) vector[at + i] = i < firstFree ? 0 : own[i - firstFree];
  }
  return vector;
}

/** Shortens the step of each block that would jump, and leaves the others alone. */
function limitSteps(blocks: readonly Block[], step: Float64Array): void {
  for (const { at, size } of blocks) {
    let longest = MOST_STEP;
    for (let i = at; i < at + size; i++) longest = Math.max(longest, Math.abs(step[i]));
    for (let i = at; i < at + size; i++) step[i] *= MOST_STEP / longest;
  }
}

function createObjective(posteriors: Posteriors, places: number, onPass: () => void): Objective {
  const { blocks } = posteriors;
  const [gradient, last] = [new Float64Array(places), new Float64Array(places)];
  const parts = blocks.map((block) => ({
    block,
    own: parametersOf(block, last),
    slopes: parametersOf(block, gradient),
    information: new Float64Array(block.size ** 2),
  }));
  const factors = blocks.map(({ size }) => new Float64Array(size * size));
  const metric = () => {
    for (const [index, { block, information }] of parts.entries())
      factorBlock(block, information, factors[index]);
    return { factors, directions: scaleDirections(posteriors, last) };
  };
  return {
    gradient,
    metric,
    evaluate(parameters) {
      onPass();
      let value = expectCounts(posteriors, parameters);
      if (Number.isNaN(value)) return value;
      last.set(parameters);
      for (const { block, own, slopes, information } of parts) {
        differentiateBlock(posteriors, block, own, slopes, information);
        value += addPriors(block, own, slopes, information);
      }
      return value;
    },
    solve(_ridge, _held, ascent, step) {
      const root = metric();
      step.set(ascent);
      solveBlocks(blocks, root, solveBlocks(blocks, root, step, solveLower), solveUpper);
      limitSteps(blocks, step);
      for (const direction of root.directions) addScaled(step, direction, dot(direction, ascent));
    },
  };
}

/** Limited-memory BFGS from `start`, in coordinates in which the approximate information is the identity. */
function search(objective: Objective, blocks: readonly Block[], start: Float64Array) {
  objective.evaluate(start);
  const root = objective.metric();
  const places = start.length;
  const toParameters = (point: Float64Array) => {
    const parameters = addScaled(solveBlocks(blocks, root, point.slice(0, places), solveUpper), start, 1);
    for (const [i, direction] of root.directions.entries())
      addScaled(parameters, direction, point[places + i]);
    return parameters;
  };
  const { point, converged } = minimize(
    (at, descent) => {
      const value = objective.evaluate(toParameters(at));
      const ascent = solveBlocks(blocks, root, objective.gradient.slice(), solveLower);
      for (let i = 0; i < places; i++) descent[i] = -ascent[i];
      for (const [i, direction] of root.directions.entries())
        descent[places + i] = -dot(direction, objective.gradient);
      return -value;
    },
    new Float64Array(places + root.directions.length),
    { tolerance: 1e-11, maxIterations: STEPS_PER_SEARCH },
  );
  return { parameters: toParameters(point), converged };
}

export interface Estimate {
  readonly posteriors: Posteriors;
  readonly parameters: Float64Array;
  readonly converged: boolean;
}

export function estimateParameters(design: Design, start: Float64Array, progress: ProgressOptions): Estimate {
  const { blocks, rows } = design;
  let [parameters, limit, halvings, passes] = [start, LIMIT, 0, 0];
  const total = SEARCHES * STEPS_PER_SEARCH;
  const onPass = () => reportProgress(progress, "fitting", Math.min(passes++, total), total);
  for (;;) {
    const posteriors = createPosteriors(design, abilityGrid(limit, halvings), (stride) =>
      spareForErrors(design, stride),
    );
    const objective = createObjective(posteriors, start.length, onPass);
    // The last step is still taken, and on a large log it leaves about a hundredth of the gain that it predicts.
    const tolerance = 1e-7 + Math.min(5e-3, (rows.length / 2e7) ** 2);
    const scored = maximize(objective, parameters, { tolerance, maxIterations: SCORING_STEPS });
    parameters = scored.coefficients;
    const sd = Math.exp(parameters[blocks[blocks.length - 1].at]);
    if (sd > WIDEST_SD && limit === LIMIT) {
      limit = 3 * LIMIT;
      halvings++;
    } else if (posteriors.unresolved > MOST_UNRESOLVED * posteriors.students && halvings < MOST_HALVINGS)
      halvings++;
    else {
      let converged = scored.status === "converged";
      for (let round = 0; !converged && round < SEARCHES; round++)
        ({ parameters, converged } = search(objective, blocks, parameters));
      return { posteriors, parameters, converged };
    }
  }
}
