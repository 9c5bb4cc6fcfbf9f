// Chooses among the candidates: a test against noise, then stepwise selection.

import { recordOf } from "../../core/names.ts";
import type { Random } from "../../core/random.ts";
import { aNumber, checkValue } from "../../core/schema.ts";
import { gather, rowNumbers } from "../../numeric/grouping.ts";
import { dot, sum } from "../../numeric/summary.ts";
import { type Candidate, combineCandidates, poolOf } from "./candidates.ts";
import type { Settings, VariableObjective } from "./options.ts";
import type { SearchSample } from "./sample.ts";
import { createScorer, extendBasis, residualize, type Scorer, type Training } from "./scorer.ts";
import type { Space } from "./space/space.ts";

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
function beatsNoise(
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

/** The evidence that a variable needs beside the others, once there is known to be something to find. */
const THRESHOLDS = {
  /** A p-value of 0.2, corrected for the whole search: a doubtful predictor costs little. */
  prediction: 1.61,
  /** The same at 0.05. */
  causal: 3,
} as const;

/** Differences of evidence below this are rounding error, and the earlier, simpler candidate wins. */
const TIE = 1e-7;
const MOST_ROUNDS = 40;
const RUNNERS_UP = 6;
const SIMPLEST_PARTNERS = 12;
const SHORTLIST = 60;
/** The log-likelihood that one needless variable seldom adds by chance. */
const CHANCE_GAIN = 2;

function bestOf(evidence: Float64Array): number {
  let best = 0;
  for (let c = 1; c < evidence.length; c++) if (evidence[c] > evidence[best] + TIE) best = c;
  return best;
}

/** The `count` candidates with the most evidence. */
function leadersBy(evidence: Float64Array, candidates: readonly Candidate[], count: number): Candidate[] {
  const least = evidence.slice().sort()[Math.max(0, evidence.length - count)];
  const leaders = rowNumbers(evidence.length).filter((c) => evidence[c] >= least && evidence[c] > -Infinity);
  return Array.from(leaders.sort((a, b) => evidence[b] - evidence[a]).slice(0, count), (c) => candidates[c]);
}

/** Replaces one variable by a better one given the rest, or drops one that the rest make needless: a proxy loses here. */
function revise(scorer: Scorer, chosen: readonly number[], threshold: number): number[] | undefined {
  for (const member of chosen) {
    const others = chosen.filter((c) => c !== member);
    const evidence = scorer.evidence(others);
    const best = bestOf(evidence);
    if (others.length > 0 && evidence[best] < threshold) return others;
    if (evidence[best] > evidence[member] + TIE) return chosen.map((c) => (c === member ? best : c));
  }
  return undefined;
}

function logLikelihoodOf(chosen: readonly Candidate[], { basis, rows, outcome }: Training): number {
  const columns = chosen.map(({ values }) => values);
  const residuals = residualize(outcome, rows, extendBasis(basis, columns, rows));
  return -0.5 * rows.length * Math.log(dot(residuals, residuals));
}

/** Replaces two variables by one that fits as well, as a window does its whole less its complement. */
function replacePair(scorer: Scorer, chosen: readonly number[]): number[] | undefined {
  if (chosen.length < 2) return undefined;
  const fitOf = (members: readonly number[]) =>
    logLikelihoodOf(
      members.map((c) => scorer.pool.candidates[c]),
      scorer.training,
    );
  const fitToBeat = fitOf(chosen) - CHANCE_GAIN;
  for (const [position, first] of chosen.entries()) {
    for (const second of chosen.slice(position + 1)) {
      const others = chosen.filter((c) => c !== first && c !== second);
      const fewer = [...others, bestOf(scorer.evidence(others))];
      if (fitOf(fewer) > fitToBeat) return fewer;
    }
  }
  return undefined;
}

/** Stepwise selection with swaps, until no single change helps. */
function stepwise(
  scorer: Scorer,
  from: readonly number[],
  { objective, maxVariables: most }: Settings,
): number[] {
  const threshold = THRESHOLDS[objective === "causal" ? "causal" : "prediction"];
  let chosen = [...from];
  for (let round = 0; round < MOST_ROUNDS + most; round++) {
    const revised =
      revise(scorer, chosen, threshold) ?? (objective === "causal" ? replacePair(scorer, chosen) : undefined);
    if (revised) {
      chosen = revised;
      continue;
    }
    if (chosen.length >= most) break;
    const evidence = scorer.evidence(chosen);
    const best = bestOf(evidence);
    if (!(evidence[best] > threshold)) break;
    chosen.push(best);
  }
  return chosen;
}

/** Selects from the whole space, then among variants of the best. */
function selectWith(scorer: Scorer, space: Space, settings: Settings): Candidate[] {
  const { training } = scorer;
  const indices = stepwise(scorer, [bestOf(scorer.evidence([]))], settings);
  const refine = (chosen: readonly Candidate[], variants: readonly Candidate[]) => {
    const pool = poolOf(
      [...chosen, ...variants.filter(({ formula, isGiven }) => isGiven || space.allows(formula))],
      training.outcome.length,
    );
    const selected = stepwise(
      createScorer(pool, training, space.baseCost),
      chosen.map((_, index) => index),
      settings,
    );
    return selected.map((c) => pool.candidates[c]);
  };
  const nearby = (list: readonly Candidate[]) => list.flatMap((candidate) => candidate.nearby?.() ?? []);
  const chosen = indices.map((c) => space.candidates[c]);
  const next = leadersBy(scorer.evidence(indices), space.candidates, SHORTLIST);
  const rivals = indices.flatMap((member) =>
    leadersBy(scorer.evidence(indices.filter((c) => c !== member)), space.candidates, RUNNERS_UP),
  );
  const partners = [
    ...new Set([
      ...chosen,
      ...rivals,
      ...next.slice(0, RUNNERS_UP),
      ...space.candidates.slice(0, SIMPLEST_PARTNERS),
    ]),
  ];
  const combined = combineCandidates(chosen, partners, settings.combine, space.baseCost);
  const refined = refine(chosen, [
    ...rivals,
    ...next,
    ...nearby([...chosen, ...next.slice(0, 1)]),
    ...combined,
  ]);
  const moved = refined.filter((candidate) => !chosen.includes(candidate));
  return moved.length === 0 ? refined : refine(refined, [...next, ...nearby(moved)]);
}

/** Chooses variables on the training students alone. */
export function selectVariables(
  space: Space,
  training: Training,
  settings: Settings,
  random: Random,
): Candidate[] {
  if (space.candidates.length === 0) return [];
  const scorer = createScorer(space, training, space.baseCost);
  const alone = scorer.evidence([]);
  const first = bestOf(alone);
  if (!beatsNoise(scorer, first, alone[first], space.baseCost, random)) return [];
  const chosen = selectWith(scorer, space, settings);
  if (settings.objective !== "causal" || !chosen.some(({ isPooled }) => isPooled)) return chosen;
  // The sum of two causes is a cheap proxy for both, so it stays only if it clearly fits better than they do apart.
  const evidence: Scorer["evidence"] = (given) =>
    scorer.evidence(given).map((value, c) => (space.candidates[c].isPooled ? -Infinity : value));
  const apart = selectWith({ ...scorer, evidence }, space, {
    ...settings,
    combine: settings.combine.filter((way) => way !== "scale"),
  });
  const allowance = CHANCE_GAIN * (1 + Math.max(0, chosen.length - apart.length));
  return logLikelihoodOf(chosen, training) > logLikelihoodOf(apart, training) + allowance ? chosen : apart;
}

/** At each step the objective sees this many of the best linear candidates, and as many of the simplest. */
const OBJECTIVE_SHORTLIST = 50;

/** Forward selection under the user's own objective, while it improves. */
export function selectByObjective(
  space: Space,
  training: Training,
  sample: SearchSample,
  objective: VariableObjective,
  { maxVariables }: Settings,
): Candidate[] {
  if (space.candidates.length === 0) return [];
  const { rows } = training;
  const background = recordOf(sample.background.names, (_, j) => gather(sample.filled[j], rows));
  const score = (set: readonly Candidate[]) => {
    const variables = Object.fromEntries(set.map(({ formula, values }) => [formula, gather(values, rows)]));
    const trial = { variables, background, outcome: gather(sample.outcome, rows) };
    return checkValue("The objective's result", objective(trial), aNumber());
  };
  const scorer = createScorer(space, training, space.baseCost);
  const chosen: Candidate[] = [];
  for (let current = score([]); chosen.length < maxVariables; ) {
    const evidence = scorer.evidence(chosen.map((candidate) => space.candidates.indexOf(candidate)));
    const shortlist = new Set([
      ...space.candidates.slice(0, OBJECTIVE_SHORTLIST),
      ...leadersBy(evidence, space.candidates, OBJECTIVE_SHORTLIST),
    ]);
    let best: Candidate | undefined;
    for (const candidate of [...shortlist]
      .filter((other) => !chosen.includes(other))
      .sort((a, b) => a.cost - b.cost)) {
      training.onPass();
      const value = score([...chosen, candidate]);
      if (value > current + 1e-12 * Math.abs(current)) [best, current] = [candidate, value];
    }
    if (!best) break;
    chosen.push(best);
  }
  return chosen;
}
