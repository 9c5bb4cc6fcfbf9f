import { printFormula } from "../formula/print.ts";
import { windowCondition } from "../formula/restrict.ts";
import { quantile } from "../numeric/summary.ts";
import { DAY } from "../table/time.ts";
import type { Log } from "../variables/log.ts";
import { remember } from "../variables/store.ts";
import { aggregate } from "./measures.ts";
import { type Candidate, type Proposal, toCandidate } from "./pool.ts";
import { createRunningTotals, type RunningTotals } from "./running-totals.ts";
import type { Term, Vocabulary } from "./vocabulary.ts";

/** A proposal that computes its own values. They last until the next such call. */
interface WindowProposal extends Proposal {
  raw(): Float64Array;
}

/** One measure of one kind of event, which any window completes. */
interface Family {
  readonly cost: number;
  readonly words: readonly string[];
  formula(window: string): string;
  fill(out: Float64Array, from: number, to: number): void;
}

/** Windows begin and end on multiples of `step` days, up to `days`. */
interface Grid {
  readonly step: number;
  readonly days: number;
  /** The positions tried on each side of an end when a window is fine-tuned. */
  readonly shifts: number;
}

const MOST_STEPS = 12;
/** Above this many students, fine-tuning is coarser, to bound its memory. */
const LARGE_ROSTER = 10_000;

function gridOf(log: Log): Grid {
  const { start, cutoff } = log.own();
  const days = Math.ceil(
    quantile(
      cutoff.map((instant, student) => instant - start[student]),
      0.5,
    ) / DAY,
  );
  return {
    days,
    shifts: start.length > LARGE_ROSTER ? 2 : 6,
    step: days < 21 ? Math.max(1, Math.ceil(days / MOST_STEPS)) : 7 * Math.ceil(days / 7 / MOST_STEPS),
  };
}

function subtract(out: Float64Array, later: Float64Array, earlier: Float64Array): void {
  for (let i = 0; i < out.length; i++) out[i] = later[i] - earlier[i];
}

/** Divides by `later - earlier`, or by `later` alone. */
function divide(out: Float64Array, later: Float64Array, earlier?: Float64Array): void {
  for (let i = 0; i < out.length; i++) {
    const count = earlier ? later[i] - earlier[i] : later[i];
    out[i] = count > 0 ? out[i] / count : Number.NaN;
  }
}

const within = (filter: Term, window: string) =>
  filter.text === "" ? window : `${filter.text} and ${window}`;

function countFamilies(kind: Term, totals: RunningTotals, all: RunningTotals, transforms: boolean): Family[] {
  const count: Family["fill"] = (out, from, to) => subtract(out, totals(to).count, totals(from).count);
  const family = (
    cost: number,
    words: string[],
    formula: Family["formula"],
    finish?: Family["fill"],
  ): Family => ({
    cost: cost + kind.cost,
    words,
    formula,
    fill(out, from, to) {
      count(out, from, to);
      finish?.(out, from, to);
    },
  });
  const families = [
    family(0, [...kind.words, "events"], (window) => `count(${within(kind, window)})`),
    family(
      0,
      [...kind.words, "share"],
      (window) => aggregate("share", window, kind.text),
      (out) => divide(out, totals(Infinity).count),
    ),
    family(
      0.5,
      [...kind.words, "active days"],
      (window) => `distinct(date(), ${within(kind, window)})`,
      (out, from, to) => subtract(out, totals(to).amount, totals(from).amount),
    ),
  ];
  const ofAll = family(
    1,
    [...kind.words, "share of events"],
    (window) => `share(${kind.text}, ${window})`,
    (out, from, to) => divide(out, all(to).count, all(from).count),
  );
  const logged = family(
    0.5,
    ["log", ...kind.words, "events"],
    (window) => `log1p(count(${within(kind, window)}))`,
    (out) => {
      for (let i = 0; i < out.length; i++) out[i] = Math.log1p(out[i]);
    },
  );
  return [...families, ...(kind.text === "" ? [] : [ofAll]), ...(transforms ? [logged] : [])];
}

function amountFamilies(kind: Term, value: Term, totals: RunningTotals): Family[] {
  if (totals(Infinity).count.every((count) => count === 0)) return [];
  return ["mean", "sum"].map((name) => ({
    cost: kind.cost + value.cost + (name === "sum" ? 0.5 : 0),
    words: [name === "sum" ? "total" : name, ...kind.words, ...value.words],
    formula: (window) => `${name}(${value.text}, ${within(kind, window)})`,
    fill(out, from, to) {
      subtract(out, totals(to).amount, totals(from).amount);
      if (name === "mean") divide(out, totals(to).count, totals(from).count);
    },
  }));
}

function windowWords(from: number, to: number): string {
  if (from === -Infinity) return `before day ${to}`;
  return to === Infinity ? `from day ${from}` : `days ${from} to ${to}`;
}

/** Windows that reach an end of the period share one weight, and the many inner ones another. Ends off the grid cost more. */
function windowCost(from: number, to: number, { step, days }: Grid): number {
  const ends = [from, to].filter(Number.isFinite);
  const positions = Math.max(1, Math.ceil(days / step) - 1);
  const choices = ends.length === 1 ? 2 * positions : Math.max(1, (positions * (positions - 1)) / 2);
  return 0.5 + Math.log(choices) + ends.filter((day) => day % step !== 0).length * Math.log(step);
}

function shiftsOf(end: number, { step, days, shifts }: Grid, isStart: boolean): number[] {
  const stride = Math.ceil((step - 1) / shifts) || 1;
  const center = Number.isFinite(end) ? end : isStart ? 0 : days;
  const shifted = Array.from({ length: 2 * shifts + 1 }, (_, index) => center + (index - shifts) * stride);
  return [...new Set(shifted.map((day) => (day <= 0 ? -Infinity : day >= days ? Infinity : day)))];
}

const isWindow = (from: number, to: number) => from < to && (Number.isFinite(from) || Number.isFinite(to));

/** Every measure of every broad kind of event over every window of the grid. */
export function proposeWindows(
  log: Log,
  { kinds, values }: Vocabulary,
  transforms: boolean,
): WindowProposal[] {
  const grid = gridOf(log);
  const totalsFor = createRunningTotals(log);
  const all = totalsFor("", "");
  const families = kinds.flatMap((kind) => [
    ...countFamilies(kind, kind.text === "" ? all : totalsFor(kind.text, ""), all, transforms),
    ...values.flatMap((value) => amountFamilies(kind, value, totalsFor(kind.text, value.text))),
  ]);
  const scratch = new Float64Array(log.roster.rows);
  const texts = new Map<string, string>();
  const propose = (family: Family, from: number, to: number): WindowProposal => {
    const words = windowWords(from, to);
    const window = remember(texts, words, () =>
      printFormula(windowCondition(from, to) ?? { node: "constant", value: true }),
    );
    return {
      formula: family.formula(window),
      words: [...family.words, words],
      cost: family.cost + windowCost(from, to, grid),
      raw() {
        family.fill(scratch, from, to);
        return scratch;
      },
      nearby: () => fineTune(family, from, to),
    };
  };
  const fineTune = (family: Family, from: number, to: number): Candidate[] =>
    shiftsOf(from, grid, true)
      .flatMap((first) =>
        shiftsOf(to, grid, false)
          .filter((last) => isWindow(first, last))
          .map((last) => propose(family, first, last)),
      )
      .flatMap((proposal) => toCandidate(proposal, proposal.raw) ?? []);
  const inner = Array.from(
    { length: Math.max(0, Math.ceil(grid.days / grid.step) - 1) },
    (_, index) => (index + 1) * grid.step,
  );
  const windows = [-Infinity, ...inner].flatMap((from) =>
    [...inner, Infinity].filter((to) => isWindow(from, to)).map((to) => [from, to]),
  );
  return families.flatMap((family) => windows.map(([from, to]) => propose(family, from, to)));
}
