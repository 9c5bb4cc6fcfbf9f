import { FORGET, GUESS, LEARN, PRIOR, SLIP } from "./problem.ts";
import type { Sequences } from "./sequences.ts";

const TOO_SMALL = 1e-150;

/**
 * The log-likelihood with forgetting; adds its gradient to `gradient`. One forward pass carries the weights of
 * the two states (k known, u unknown) and their derivatives by each parameter, all in local variables.
 */
export function sumWithForgetting(
  { answers, starts, counts }: Sequences,
  point: Float64Array,
  gradient: Float64Array,
): number {
  const learn = point[LEARN];
  const guess = point[GUESS];
  const slip = point[SLIP];
  const forget = point[FORGET];
  let logLikelihood = 0;
  for (let sequence = 0; sequence < counts.length; sequence++) {
    const count = counts[sequence];
    const end = starts[sequence + 1];
    let k = point[PRIOR];
    let u = 1 - k;
    let kPrior = 1;
    let uPrior = -1;
    let kLearn = 0;
    let uLearn = 0;
    let kGuess = 0;
    let uGuess = 0;
    let kSlip = 0;
    let uSlip = 0;
    let kForget = 0;
    let uForget = 0;
    for (let at = starts[sequence]; at < end; at++) {
      const right = answers[at];
      const sign = 2 * right - 1;
      const scale = k + u < TOO_SMALL ? 1 / TOO_SMALL : 1;
      if (scale !== 1) logLikelihood += count * Math.log(TOO_SMALL);
      const ifKnown = scale * (right - sign * slip);
      const ifUnknown = scale * (1 - right + sign * guess);
      kSlip = kSlip * ifKnown - scale * sign * k;
      uSlip *= ifUnknown;
      kGuess *= ifKnown;
      uGuess = uGuess * ifUnknown + scale * sign * u;
      k *= ifKnown;
      u *= ifUnknown;
      kPrior *= ifKnown;
      uPrior *= ifUnknown;
      kLearn *= ifKnown;
      uLearn *= ifUnknown;
      kForget *= ifKnown;
      uForget *= ifUnknown;
      // The net flow from unknown to known. It keeps each sum, so it may also follow the last answer.
      let flow = uPrior * learn - kPrior * forget;
      kPrior += flow;
      uPrior -= flow;
      flow = uLearn * learn - kLearn * forget + u;
      kLearn += flow;
      uLearn -= flow;
      flow = uGuess * learn - kGuess * forget;
      kGuess += flow;
      uGuess -= flow;
      flow = uSlip * learn - kSlip * forget;
      kSlip += flow;
      uSlip -= flow;
      flow = uForget * learn - kForget * forget - k;
      kForget += flow;
      uForget -= flow;
      flow = u * learn - k * forget;
      k += flow;
      u -= flow;
    }
    const share = count / (k + u);
    logLikelihood += count * Math.log(k + u);
    gradient[PRIOR] += share * (kPrior + uPrior);
    gradient[LEARN] += share * (kLearn + uLearn);
    gradient[GUESS] += share * (kGuess + uGuess);
    gradient[SLIP] += share * (kSlip + uSlip);
    gradient[FORGET] += share * (kForget + uForget);
  }
  return logLikelihood;
}
