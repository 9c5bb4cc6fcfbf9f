import type { Random } from "../core/random.ts";
import { dot, sum } from "../numeric/summary.ts";
import type { Scorer } from "./scorer.ts";
import { residualize } from "./training.ts";

/** Noise passes with probability (MOST_AS_GOOD + 1) / (SHUFFLES + 1), which is 4%. */
const SHUFFLES = 199;
const MOST_AS_GOOD = 7;
const BATCH = 40;
/** Evidence that noise reaches far more often than 4% of the time, and evidence that it all but never reaches. */
const HOPELESS = 0;
const OVERWHELMING = 9;

/**
 * Whether the evidence for the best candidate is spread over many students. A few extreme students can make any
 * correlation look certain, but not the score test with a sandwich variance.
 */
function isBroadlyBased({ pool, training }: Scorer, best: number, baseCost: number): boolean {
  const { values, cost } = pool.candidates[best];
  const terms = residualize(values, training.rows, training.basis).map(
    (value, i) => value * training.outcome[i],
  );
  const total = sum(terms);
  return (total * total) / dot(terms, terms) / 2 - cost - baseCost > OVERWHELMING / 2;
}

/**
 * Whether the best of all candidates beats the best that they achieve on shuffled outcomes: the maximum-statistic
 * test of Westfall and Young (1993), shuffling what the background leaves (Freedman and Lane 1983).
 */
export function beatsNoise(
  scorer: Scorer,
  best: number,
  evidence: number,
  baseCost: number,
  random: Random,
): boolean {
  if (evidence < HOPELESS) return false;
  if (evidence > OVERWHELMING && isBroadlyBased(scorer, best, baseCost)) return true;
  const { rows, basis, outcome } = scorer.training;
  const order = rows.slice();
  const shuffled = new Float64Array(outcome.length);
  const shuffle = () => {
    random.shuffle(order);
    for (let i = 0; i < rows.length; i++) shuffled[rows[i]] = outcome[order[i]];
    return residualize(shuffled, rows, basis);
  };
  let asGood = 0;
  for (let done = 0; done < SHUFFLES && asGood <= MOST_AS_GOOD; done += BATCH) {
    const outcomes = Array.from({ length: Math.min(BATCH, SHUFFLES - done) }, shuffle);
    asGood += scorer.bestEvidence(outcomes).filter((value) => value >= evidence - 1e-9).length;
  }
  return asGood <= MOST_AS_GOOD;
}
