import { dot } from "../../../numeric/summary.ts";
import type { Combination } from "../options.ts";
import { type Candidate, type Proposal, toCandidate } from "../pool.ts";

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
