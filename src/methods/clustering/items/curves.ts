// How an item's attempts depend on one ability: each try follows a 2PL curve, which earlier tries shift (Tutz 1990).

import { denseLikelihood, type Likelihood, newtonStep } from "../../../numeric/optimize/maximize.ts";
import { extent } from "../../../numeric/summary.ts";
import { chanceAt, startIntercept } from "../../irt/curves.ts";

/** A try succeeds with log odds of intercept + slope × ability + gain × earlier tries. */
export type Curve = readonly [intercept: number, slope: number, gain: number];

export interface ItemTries {
  /** Per student, the attempts needed; 0 for a skip. */
  readonly needed: Float64Array;
  /** Later tries are ignored. So is the item's worst result, which may stand for never solving it. */
  readonly lastTry: number;
}

/** A normal approximation to the posterior of each student's ability. */
export interface AbilityPosteriors {
  readonly means: Float64Array;
  readonly variances: Float64Array;
}

const MOST_TRIES = 6;
/** How much slopes differ between items, as a share of the typical slope. */
const SLOPE_SD = 0.3;
/** Keeps the intercept and the gain finite. */
const RIDGE = 0.1;
/** Gauss-Hermite quadrature over a standard normal. */
const NODES = [-1.7320508075688772, 0, 1.7320508075688772];
const NODE_WEIGHTS = [0.25, 1, 0.25];

export function readTries(needed: Float64Array): ItemTries {
  return { needed, lastTry: Math.min(MOST_TRIES, extent(needed)[1] - 1) };
}

export function startCurve({ needed }: ItemTries): Curve {
  const count = (holds: (attempts: number) => boolean) => needed.filter(holds).length;
  return [
    startIntercept(
      count((d) => d === 1),
      count((d) => d > 0),
    ),
    1,
    0,
  ];
}

/**
 * The chance of one student's tries at a given ability. `terms` receives its log's derivatives by the intercept
 * and the gain, and then the information for intercept², intercept × gain and gain².
 */
export function scoreTries(
  { needed, lastTry }: ItemTries,
  student: number,
  curve: Curve,
  ability: number,
  terms: Float64Array,
): number {
  let chance = 1;
  for (let term = 0; term < 5; term++) terms[term] = 0;
  for (let earlier = 0; earlier < Math.min(needed[student], lastTry); earlier++) {
    const success = chanceAt(curve[1], curve[0] + curve[2] * earlier, ability);
    const right = earlier + 1 === needed[student] ? 1 : 0;
    const weight = success * (1 - success);
    chance *= right ? success : 1 - success;
    terms[0] += right - success;
    terms[1] += (right - success) * earlier;
    terms[2] += weight;
    terms[3] += weight * earlier;
    terms[4] += weight * earlier * earlier;
  }
  return chance;
}

/** One node's share of the gradient, and then of the information's lower triangle. */
function addNode(sums: Float64Array, terms: Float64Array, ability: number, weight: number): void {
  sums[0] += weight * terms[0];
  sums[1] += weight * terms[0] * ability;
  sums[2] += weight * terms[1];
  sums[3] += weight * terms[2];
  sums[6] += weight * terms[2] * ability;
  sums[7] += weight * terms[2] * ability * ability;
  sums[9] += weight * terms[3];
  sums[10] += weight * terms[3] * ability;
  sums[11] += weight * terms[4];
}

/** The likelihood of a curve with the abilities integrated out, and the complete data's expected information. */
function curveLikelihood(tries: ItemTries, abilities: AbilityPosteriors): Likelihood {
  const [sums, terms] = [new Float64Array(12), new Float64Array(5)];
  return denseLikelihood(3, ([intercept, slope, gain], gradient, information) => {
    const curve: Curve = [intercept, slope, gain];
    let logLikelihood = 0;
    for (let student = 0; student < tries.needed.length; student++) {
      if (tries.needed[student] === 0) continue;
      const sd = Math.sqrt(abilities.variances[student]);
      let chance = 1e-300;
      for (let node = 0; node < NODES.length; node++) {
        const ability = abilities.means[student] + sd * NODES[node];
        const weight = NODE_WEIGHTS[node] * scoreTries(tries, student, curve, ability, terms);
        addNode(sums, terms, ability, weight);
        chance += weight;
      }
      logLikelihood += Math.log(chance);
      for (let at = 0; at < sums.length; at++) {
        if (at < 3) gradient[at] += sums[at] / chance;
        else information[at - 3] += sums[at] / chance;
        sums[at] = 0;
      }
    }
    return logLikelihood;
  });
}

/** The log posterior of a curve, and the curve after one gradient EM step. */
export function improveCurve(
  tries: ItemTries,
  curve: Curve,
  abilities: AbilityPosteriors,
  typicalSlope: number,
) {
  const { objective, coefficients } = newtonStep(curveLikelihood(tries, abilities), curve, {
    ridge: Float64Array.of(RIDGE, (SLOPE_SD * typicalSlope) ** -2, RIDGE),
    center: Float64Array.of(0, typicalSlope, 0),
    maxStep: 1,
  });
  const [intercept, slope, gain] = coefficients;
  return { logPosterior: objective, curve: [intercept, slope, gain] as Curve };
}
