import { fitLeastSquares, predictInto } from "../numeric/least-squares.ts";
import { dot } from "../numeric/summary.ts";
import { fitLinearModel } from "../regression/model.ts";
import type { Plan } from "./plan.ts";
import { addSpreads, slopeSpread, spreadAlong } from "./regression.ts";
import { designOf, type Estimation, type Sample } from "./sample.ts";
import { contrastScale } from "./treatment.ts";

/**
 * The linear front door: the treatment's slope on each mediator, times that mediator's slope on the outcome with
 * the treatment held fixed. Its error is by the delta method.
 */
export function estimateByFrontDoor(sample: Sample, plan: Plan): Estimation {
  const mediators = sample.auxiliaries.columns;
  const first = designOf(sample, plan.treatment);
  const second = fitLinearModel(designOf(sample, plan.treatment, sample.auxiliaries), sample.outcome);
  const scale = contrastScale(sample.treatment);
  const offset = first.columns.length;
  const inward = mediators.map(
    (mediator) => scale * fitLeastSquares(first.columns, mediator).slopes[first.contrast],
  );
  const outward = {
    slopes: second.fit.slopes.subarray(offset),
    means: second.fit.means.subarray(offset),
    level: 0,
  };
  const finish = () => {
    const carried = fitLinearModel(first, predictInto(outward, mediators, new Float64Array(sample.rows)));
    const bySlopes = new Float64Array(second.columns.length);
    bySlopes.set(inward, offset);
    const spread = addSpreads(
      slopeSpread(carried, sample, plan, first.contrast, scale),
      spreadAlong(second, sample, plan, bySlopes),
    );
    return { spread, details: { mediators: [...plan.mediators] } };
  };
  return { estimate: dot(inward, outward.slopes), finish };
}
