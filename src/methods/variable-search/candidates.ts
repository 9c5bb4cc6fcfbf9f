// Formulas with their standardized values, and the combinations of the best.

import { dot } from "../../numeric/summary.ts";
import type { Combination } from "./options.ts";

/** A formula that the search may choose. */
export interface Proposal {
  readonly formula: string;
  /** The words of its name. */
  readonly words: readonly string[];
  /** Minus the log of its prior weight: the evidence, in nats, that it must bring beyond a formula named in advance. */
  readonly cost: number;
  /** Whether the name is the user's own. */
  readonly isGiven?: boolean;
  /** Whether it adds up two kinds of event, or two other formulas. */
  readonly isPooled?: boolean;
  /** The same measure over windows whose ends lie a few days away. */
  nearby?(): Candidate[];
}

export interface Candidate extends Proposal {
  /** One per student, standardized, with unknown values at the mean. */
  readonly values: Float64Array;
  /** The original values' mean and standard deviation. */
  readonly center: number;
  readonly sd: number;
  /** The original values, with NaN for unknown. */
  raw(): Float64Array;
}

/** Candidates, with their values as the rows of one matrix. */
export interface Pool {
  readonly candidates: readonly Candidate[];
  readonly matrix: Float64Array;
}

/** A variable must be known for this share of students, and this many must differ from the rest. */
const LEAST_KNOWN_SHARE = 0.2;
const FEWEST_DIFFERING = 5;

/** Whether enough known values differ from the commonest. If too few do, it is among the first few. */
function variesEnough(raw: Float64Array): boolean {
  let tried = 0;
  for (let guess = 0; guess < raw.length && tried < FEWEST_DIFFERING; guess++) {
    if (Number.isNaN(raw[guess])) continue;
    let differing = 0;
    for (let i = 0; i < raw.length && differing < FEWEST_DIFFERING; i++)
      differing += +(Math.abs(raw[i] - raw[guess]) > 0);
    if (differing < FEWEST_DIFFERING) return false;
    tried++;
  }
  return true;
}

/**
 * Standardizes a proposal's values into `values`; undefined if they say too little to be worth a test.
 * @param raw - Gives the values, and is called again rather than keeping a second copy of them.
 */
export function toCandidate(
  proposal: Proposal,
  raw: () => Float64Array,
  into?: Float64Array,
): Candidate | undefined {
  const original = raw();
  let known = 0;
  let total = 0;
  for (let i = 0; i < original.length; i++) {
    if (Number.isNaN(original[i])) continue;
    known++;
    total += original[i];
  }
  if (known < LEAST_KNOWN_SHARE * original.length || !variesEnough(original)) return undefined;
  const center = total / known;
  const values = into ?? new Float64Array(original.length);
  let squares = 0;
  for (let i = 0; i < original.length; i++) {
    values[i] = Number.isNaN(original[i]) ? 0 : original[i] - center;
    squares += values[i] * values[i];
  }
  const sd = Math.sqrt(squares / (known - 1));
  // Rounding alone can make equal values differ.
  if (!(sd > 1e-13 * Math.abs(center) && sd < Infinity)) return undefined;
  for (let i = 0, scale = 1 / sd; i < values.length; i++) values[i] *= scale;
  return { ...proposal, values, center, sd, raw };
}

/** A pool of these candidates, each formula once. */
export function poolOf(list: readonly Candidate[], students: number): Pool {
  const seen = new Set<string>();
  const candidates = list.filter(({ formula }) => !seen.has(formula) && seen.add(formula));
  const matrix = new Float64Array(candidates.length * students);
  for (const [index, { values }] of candidates.entries()) matrix.set(values, index * students);
  return { candidates, matrix };
}

/** Parts of a scale must measure one thing: their correlation is at least this, though they are not the same. */
const SCALE_CORRELATION = [0.3, 0.9] as const;
/** Choosing to combine at all, and how. */
const COMBINING_COST = 1;

const bracketed = (formula: string) =>
  /^\w+\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)$/.test(formula) ? formula : `(${formula})`;
const isTally = ({ formula }: Candidate) =>
  /^(count|sum|sessions|distinct)\(/.test(formula) && bracketed(formula) === formula;

function build(proposal: Proposal, values: Float64Array): Candidate[] {
  const finite = values.map((value) => (Number.isFinite(value) ? value : Number.NaN));
  const candidate = toCandidate(proposal, () => finite);
  return candidate ? [candidate] : [];
}

function transformsOf(part: Candidate): Candidate[] {
  const raw = part.raw().slice();
  if (part.formula.startsWith("log1p(") || raw.some((value) => value < 0)) return [];
  const cost = part.cost + COMBINING_COST + 1;
  const transform = (formula: string, word: string, apply: (value: number) => number) =>
    build({ formula, words: [word, ...part.words], cost, isPooled: part.isPooled }, raw.map(apply));
  return [
    ...transform(`log1p(${part.formula})`, "log", Math.log1p),
    ...transform(`sqrt(${part.formula})`, "root", Math.sqrt),
    ...transform(`${bracketed(part.formula)} ^ 2`, "squared", (value) => value * value),
  ];
}

function ratioOf(top: Candidate, bottom: Candidate, cost: number): Candidate[] {
  const divisors = bottom.raw().slice();
  const values = top.raw().map((value, i) => value / divisors[i]);
  const formula = `${top.formula} / ${bottom.formula}`;
  const words = [...top.words, "per", ...bottom.words];
  return build({ formula, words, cost, isPooled: top.isPooled || bottom.isPooled }, values);
}

/** The sum of two standardized parts, with the settings written in. An unknown part counts as average. */
function scaleOf(first: Candidate, second: Candidate, cost: number): Candidate[] {
  const correlation =
    dot(first.values, second.values) /
    Math.sqrt(dot(first.values, first.values) * dot(second.values, second.values));
  if (Math.abs(correlation) < SCALE_CORRELATION[0] || Math.abs(correlation) > SCALE_CORRELATION[1]) return [];
  const term = ({ formula, center, sd, raw }: Candidate) => {
    const standardized = `standardize(${formula}, ${Number(center.toPrecision(3))}, ${Number(sd.toPrecision(3))})`;
    return raw().some(Number.isNaN) ? `coalesce(${standardized}, 0)` : standardized;
  };
  const sign = Math.sign(correlation);
  const values = first.values.map((value, i) => value + sign * second.values[i]);
  const formula = `${term(first)} ${sign > 0 ? "+" : "-"} ${term(second)}`;
  const words = [...first.words, sign > 0 ? "plus" : "minus", ...second.words];
  return build({ formula, words, cost, isPooled: true }, values);
}

/**
 * Transforms of the leading candidates, and their ratios and scales with partners. A pair costs as much as
 * naming both parts, so that choosing them by the outcome earns it nothing.
 */
export function combineCandidates(
  leaders: readonly Candidate[],
  partners: readonly Candidate[],
  ways: readonly Combination[],
  baseCost: number,
): Candidate[] {
  return leaders.flatMap((leader) => [
    ...(ways.includes("transform") ? transformsOf(leader) : []),
    ...partners.flatMap((partner) => {
      if (partner.formula === leader.formula) return [];
      const cost = leader.cost + partner.cost + baseCost + COMBINING_COST;
      const makesRatio = ways.includes("ratio") && isTally(leader) && isTally(partner);
      return [
        ...(makesRatio ? [...ratioOf(leader, partner, cost), ...ratioOf(partner, leader, cost)] : []),
        ...(ways.includes("scale") ? scaleOf(leader, partner, cost) : []),
      ];
    }),
  ]);
}
