import { LOAN, REPAYABLE, TOO_SMALL } from "./likelihood.ts";
import { FORGET, GUESS, LEARN, PRIOR, SLIP } from "./problem.ts";
import type { Sequences } from "./sequences.ts";

/** Which value of each parameter applies where. */
interface Levels {
  /** Per sequence. */
  readonly prior: Int32Array;
  /** Per answer; it governs the chance to learn after that answer. */
  readonly learn: Int32Array;
  /** Per answer. */
  readonly guessSlip: Int32Array;
}

/** A two-state chain over some sequences. `rates`, `events` and `trials` are indexed by parameter, then by level. Forgetting is not counted. */
export interface Chain {
  readonly sequences: Sequences;
  readonly levels: Levels;
  readonly rates: readonly Float64Array[];
  readonly events: readonly Float64Array[];
  readonly trials: readonly Float64Array[];
  /** Per sequence: the likelihood ratio of its answers for "known from the start". */
  readonly startEvidence: Float64Array;
  /** Per answer: P(known) and P(unknown) given the answers up to it. */
  readonly filtered: Float64Array;
}

export function createChain(
  sequences: Sequences,
  rates: Float64Array[],
  levels: Partial<Levels> = {},
): Chain {
  const only = new Int32Array(sequences.answers.length);
  return {
    sequences,
    levels: { prior: levels.prior ?? only, learn: levels.learn ?? only, guessSlip: levels.guessSlip ?? only },
    rates,
    events: rates.map(({ length }) => new Float64Array(length)),
    trials: rates.map(({ length }) => new Float64Array(length)),
    startEvidence: new Float64Array(sequences.counts.length),
    filtered: new Float64Array(2 * sequences.answers.length),
  };
}

/** Fills `filtered` for one sequence and returns its log-likelihood. */
function filterForward({ sequences, levels, rates, filtered }: Chain, sequence: number): number {
  const { answers, starts } = sequences;
  const learns = rates[LEARN];
  const guesses = rates[GUESS];
  const slips = rates[SLIP];
  const forget = rates[FORGET][0];
  let known = rates[PRIOR][levels.prior[sequence]];
  let unknown = 1 - known;
  let logLikelihood = 0;
  let product = 1;
  let loans = 0;
  for (let at = starts[sequence]; at < starts[sequence + 1]; at++) {
    const level = levels.guessSlip[at];
    known *= Math.abs(answers[at] - slips[level]);
    unknown *= Math.abs(1 - answers[at] - guesses[level]);
    const likelihood = known + unknown;
    product *= likelihood;
    if (product < TOO_SMALL) {
      logLikelihood += Math.log(product);
      product = 1;
    }
    const knownNow = known / likelihood;
    const unknownNow = unknown / likelihood;
    filtered[2 * at] = knownNow;
    filtered[2 * at + 1] = unknownNow;
    const learn = learns[levels.learn[at]];
    known = knownNow * (1 - forget) + unknownNow * learn;
    unknown = knownNow * forget + unknownNow * (1 - learn);
    if (unknown < TOO_SMALL) {
      unknown *= LOAN;
      loans++;
    } else if (loans > 0 && unknown > REPAYABLE) {
      unknown /= LOAN;
      loans--;
    }
  }
  return logLikelihood + Math.log(product);
}

/** Adds one sequence's expected events and trials, smoothing backward from its last answer (Rauch's recursion). */
function smoothBackward(chain: Chain, sequence: number): void {
  const { sequences, levels, rates, events, trials, filtered } = chain;
  const { answers, starts, counts } = sequences;
  const forget = rates[FORGET][0];
  const last = starts[sequence + 1] - 1;
  let known = counts[sequence] * filtered[2 * last];
  let unknown = counts[sequence] * filtered[2 * last + 1];
  for (let at = last; ; ) {
    const level = levels.guessSlip[at];
    events[GUESS][level] += answers[at] * unknown;
    trials[GUESS][level] += unknown;
    events[SLIP][level] += (1 - answers[at]) * known;
    trials[SLIP][level] += known;
    if (--at < starts[sequence]) break;
    const resource = levels.learn[at];
    const learn = rates[LEARN][resource];
    const kept = filtered[2 * at] * (1 - forget);
    const gained = filtered[2 * at + 1] * learn;
    const lost = filtered[2 * at] * forget;
    const lacking = filtered[2 * at + 1] * (1 - learn);
    const perKnown = known / (kept + gained + 1e-290);
    const perUnknown = unknown / (lost + lacking + 1e-290);
    known = kept * perKnown + lost * perUnknown;
    unknown = gained * perKnown + lacking * perUnknown;
    events[LEARN][resource] += gained * perKnown;
    trials[LEARN][resource] += unknown;
  }
  const group = levels.prior[sequence];
  events[PRIOR][group] += known;
  trials[PRIOR][group] += counts[sequence];
  chain.startEvidence[sequence] = (known * (1 - rates[PRIOR][group])) / (unknown * rates[PRIOR][group]);
}

/** The expectation step at `chain.rates`: fills `events` and `trials`, and returns the log-likelihood. */
export function expectCounts(chain: Chain): number {
  const { counts } = chain.sequences;
  for (const totals of [...chain.events, ...chain.trials]) totals.fill(0);
  let logLikelihood = 0;
  for (let sequence = 0; sequence < counts.length; sequence++) {
    logLikelihood += counts[sequence] * filterForward(chain, sequence);
    smoothBackward(chain, sequence);
  }
  return logLikelihood;
}
