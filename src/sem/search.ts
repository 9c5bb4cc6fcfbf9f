// Chooses among starts, and says why none of them led to an optimum.
import { CausalError } from "../core/error.ts";
import { createRandom } from "../core/random.ts";
import { listWords, quote } from "../core/wording.ts";
import { formulaGradients } from "./formulas.ts";
import { identifiedMetric } from "./identification.ts";
import { createMetric } from "./metric.ts";
import type { Model } from "./model.ts";
import { MAX_ITERATIONS, type Objective, type Optimum, optimize } from "./optimize.ts";
import type { Row } from "./parameter-table.ts";
import { spellRelation } from "./syntax.ts";

const BOLDNESS = [1, 0.5, 0.05];
const RUNAWAY_GROWTH = 30;
const SCATTERED_STARTS = 8;
const SCATTERED_ITERATIONS = 150;
/** Small enough for the implied covariance to stay positive definite. */
const MIRRORED_SHARE = 0.1;
const MIRRORED_GROWTH = 5;
/** A larger model would take too long to fail, and is seldom rescued by chance. */
const MOST_SCATTERED_PARAMETERS = 150;

function findRunaways({ rows }: Model, parameters: Float64Array, start: Float64Array): Row[] {
  return rows.filter(
    ({ free, parameter }) =>
      free && start[parameter] !== 0 && Math.abs(parameters[parameter] / start[parameter]) > RUNAWAY_GROWTH,
  );
}

/** Far out on a ridge the slope vanishes too, but there the information is singular. */
function descend(objective: Objective, model: Model, start: Float64Array, iterations: number): Optimum {
  const { formulas, count, design } = model;
  const optimum = optimize(objective, formulas, start, design.settings, iterations);
  if (optimum.status !== "converged" || findRunaways(model, optimum.parameters, start).length === 0)
    return optimum;
  const gradients = formulaGradients(formulas, formulas.equalities, optimum.parameters);
  return createMetric(objective.information(), count, gradients)
    ? optimum
    : { ...optimum, status: "stalled" };
}

/** Paths get random signs and sizes, in their own units. Loadings that set a factor's sign are left alone. */
function scatter({ rows }: Model, start: Float64Array, attempt: number): Float64Array {
  const { normal } = createRandom(0, "start", attempt);
  const marked = new Set(rows.filter(({ op, free }) => op === "=~" && !free).map(({ lhs }) => lhs));
  const scattered = start.slice();
  for (const { lhs, op, free, parameter } of rows) {
    if (free && (op === "~" || (op === "=~" && marked.has(lhs))))
      scattered[parameter] = start[parameter] * normal() * 3 ** (attempt % 4);
  }
  return scattered;
}

/** Where a factor's variance sank toward zero as its loadings grew, both go on with the other sign. */
function mirror({ rows, design }: Model, start: Float64Array, reached: Float64Array): Float64Array {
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
 * far side of infinity, so a mirrored start and scattered ones come next; theirs counts only if it fits at least as well.
 */
export function searchOptimum(
  objective: Objective,
  model: Model,
  startFor: (boldness: number) => Float64Array,
): Optimum {
  const attempts: Optimum[] = [];
  for (const boldness of BOLDNESS) {
    const optimum = descend(objective, model, startFor(boldness), MAX_ITERATIONS);
    if (optimum.status === "converged") return optimum;
    attempts.push(optimum);
  }
  const [best] = attempts.filter(({ status }) => status === "stalled").sort((a, b) => a.value - b.value);
  if (!best) return attempts[0];
  const start = startFor(0.5);
  for (let attempt = 0; attempt < SCATTERED_STARTS && model.count <= MOST_SCATTERED_PARAMETERS; attempt++) {
    const far = attempt === 0 ? mirror(model, start, best.parameters) : scatter(model, start, attempt - 1);
    const optimum = descend(objective, model, far, SCATTERED_ITERATIONS);
    if (optimum.status === "converged" && optimum.value <= best.value) return optimum;
  }
  return best;
}

/** Says why a search failed: singular information at an ordinary point is the model's fault, not the data's. */
export function refuseFailure(
  objective: Objective,
  model: Model,
  optimum: Optimum,
  start: Float64Array,
): never {
  if (optimum.status === "infeasible") {
    const texts = listWords(
      model.formulas.equalities.map(({ text, line }) => `${quote(text)} (line ${line})`),
    );
    throw new CausalError("not-converged", `No parameter values satisfy ${texts}. Check these constraints.`);
  }
  if (optimum.status === "no-start") {
    const problem = "The model's fixed values imply a covariance matrix that is not positive definite";
    throw new CausalError("not-converged", `${problem}. Check the fixed variances and covariances.`);
  }
  if (Number.isFinite(objective.evaluate(start))) identifiedMetric(model, objective.information(), start);
  const runaways = findRunaways(model, optimum.parameters, start);
  const cause =
    runaways.length > 0
      ? `: ${listWords(runaways.map(spellRelation))} ran off without bound`
      : ` within ${MAX_ITERATIONS} steps`;
  throw new CausalError(
    "not-converged",
    `The fit did not converge${cause}. The data may not suit this model; simplify it, or give start() values.`,
  );
}
