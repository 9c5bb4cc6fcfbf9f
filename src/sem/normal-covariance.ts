// The covariance of maximum-likelihood estimates if the rows are independent and normal.
import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { addScaled } from "../numeric/matrix.ts";
import type { Maximum } from "./estimate-likelihood.ts";
import { formulaGradients } from "./formulas.ts";
import { identifiedMetric, nameParameters } from "./identification.ts";
import { observedInformation } from "./information.ts";
import { createMetric, invertMetric, type Metric } from "./metric.ts";
import type { Model } from "./model.ts";
import { blockCovariance } from "./recursive.ts";

interface NormalCovariance {
  readonly covariance: Float64Array;
  /** The number of equality constraints that bind. */
  readonly constraints: number;
  readonly notes: readonly Note[];
}

/** Gaps that leave less than this share of a parameter's information leave only rounding. */
const LEAST_SHARE = 1e-6;

function fromMetric(metric: Metric, rows: number): NormalCovariance {
  return {
    covariance: invertMetric(metric).map((value) => value / rows),
    constraints: metric.pulls.length,
    notes: [],
  };
}

function fromExpected({ likelihood, parameters, blocks }: Maximum): NormalCovariance {
  if (blocks) return { covariance: blockCovariance(blocks, likelihood), constraints: 0, notes: [] };
  return fromMetric(
    identifiedMetric(likelihood.model, likelihood.information(), parameters),
    likelihood.rows,
  );
}

/** The parameters whose variance is over `ratio` times what complete rows would give. */
function findInflated(
  model: Model,
  { covariance }: NormalCovariance,
  complete: NormalCovariance,
  ratio: number,
): number[] {
  const all = Array.from({ length: model.count }, (_, parameter) => parameter);
  return all.filter(
    (k) => covariance[k * (model.count + 1)] > ratio * complete.covariance[k * (model.count + 1)],
  );
}

/** Nobody asked for the predictors' moments, so losing some of them need not cost the rest of the fit. */
function noteOrRefuse(model: Model, lost: ReadonlySet<number>): Note {
  const { predictors } = model.design.roles;
  const problem = `The missing cells leave ${nameParameters(model, lost)} undetermined`;
  if (
    model.rows.every(
      ({ parameter, added, lhs }) => !lost.has(parameter) || (added && predictors.includes(lhs)),
    )
  ) {
    return {
      code: "undetermined-moments",
      message: `${problem}. Ignore these estimates; the paths do not rest on them.`,
    };
  }
  throw new CausalError(
    "not-identified",
    `${problem}. Remove a path or variable that only the missing cells could inform.`,
  );
}

export function normalCovariance(maximum: Maximum, isObserved: boolean): NormalCovariance {
  const complete = fromExpected(maximum);
  if (!isObserved) return complete;
  const { likelihood, parameters } = maximum;
  const { model, rows } = likelihood;
  const observed = observedInformation(likelihood);
  const gradients = formulaGradients(model.formulas, model.formulas.equalities, parameters);
  const metric = createMetric(observed, model.count, gradients, 0);
  const plain = metric && fromMetric(metric, rows);
  if (plain && findInflated(model, plain, complete, 0.1 / LEAST_SHARE).length === 0) return plain;
  // A trace of the complete information makes the matrix regular, and shows which parameters rest on that trace alone.
  const propped = fromMetric(
    identifiedMetric(model, addScaled(observed, likelihood.information(), LEAST_SHARE), parameters, 0),
    rows,
  );
  const lost = findInflated(model, propped, complete, LEAST_SHARE ** -0.5);
  return lost.length > 0 ? { ...propped, notes: [noteOrRefuse(model, new Set(lost))] } : propped;
}
