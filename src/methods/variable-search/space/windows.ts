// Formulas over windows of days, from running totals.

import { once } from "../../../core/schema.ts";
import { checkEventExpression } from "../../../data/formula/check.ts";
import { windowCondition } from "../../../data/formula/inspect.ts";
import { parseFormula } from "../../../data/formula/parse.ts";
import { printFormula } from "../../../data/formula/print.ts";
import type { Log } from "../../variables/log/open.ts";
import { remember } from "../../variables/log/store.ts";
import { medianDays } from "../../variables/log/timeline.ts";
import { evaluateEvents } from "../../variables/program.ts";
import { type Candidate, type Proposal, toCandidate } from "../candidates.ts";
import { aggregate, type Part, type Vocabulary } from "./measures.ts";

/** Per student, over the events before some day: how many there are, and the total of their amounts. */
interface Totals {
  readonly count: Float64Array;
  readonly amount: Float64Array;
}

/** The sufficient statistics of one kind of event: any window is the difference of two of these. */
type RunningTotals = (beforeDay: number) => Totals;

/** The events of one kind, by student and in time order, with each student's amounts summed up to each event. */
interface Series {
  readonly starts: Int32Array;
  readonly days: Float64Array;
  readonly running: Float64Array;
}

/** With no `values`, an event's amount is 1 if it is the first of its date, so amounts count active days. */
function collectSeries(
  log: Log,
  days: Float64Array,
  dates: Float64Array,
  filter?: Float64Array,
  values?: Float64Array,
): Series {
  const from = log.own().starts;
  const starts = new Int32Array(from.length);
  const series = { days: new Float64Array(days.length), running: new Float64Array(days.length) };
  let size = 0;
  for (let student = 0; student + 1 < from.length; student++) {
    let total = 0;
    let lastDate = Number.NaN;
    for (let i = from[student]; i < from[student + 1]; i++) {
      if ((filter && filter[i] !== 1) || (values && Number.isNaN(values[i]))) continue;
      total += values ? values[i] : +(dates[i] !== lastDate);
      lastDate = dates[i];
      series.days[size] = days[i];
      series.running[size++] = total;
    }
    starts[student + 1] = size;
  }
  return { starts, days: series.days.slice(0, size), running: series.running.slice(0, size) };
}

function totalsBefore({ starts, days, running }: Series, day: number): Totals {
  const totals = { count: new Float64Array(starts.length - 1), amount: new Float64Array(starts.length - 1) };
  for (let student = 0; student + 1 < starts.length; student++) {
    let end = starts[student];
    while (end < starts[student + 1] && days[end] < day) end++;
    totals.count[student] = end - starts[student];
    if (end > starts[student]) totals.amount[student] = running[end - 1];
  }
  return totals;
}

/** Gives the running totals for a filter and a value, either of which may be empty. Nothing is computed until asked for. */
function createRunningTotals(log: Log): (filter: string, value: string) => RunningTotals {
  const evaluate = (text: string) =>
    evaluateEvents(log, [checkEventExpression(parseFormula(text), log)])[0].values;
  const [days, dates] = [once(() => evaluate("day()")), once(() => evaluate("date()"))];
  return (filter, value) => {
    const series = once(() =>
      collectSeries(
        log,
        days(),
        dates(),
        filter ? evaluate(filter) : undefined,
        value ? evaluate(value) : undefined,
      ),
    );
    const known = new Map<number, Totals>();
    return (day) => remember(known, day, () => totalsBefore(series(), day));
  };
}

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
  const days = Math.ceil(medianDays(log.own()));
  return {
    days,
    shifts: log.roster.rows > LARGE_ROSTER ? 2 : 6,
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

const within = (filter: Part, window: string) =>
  filter.text === "" ? window : `${filter.text} and ${window}`;

function countFamilies(kind: Part, totals: RunningTotals, all: RunningTotals, transforms: boolean): Family[] {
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

function amountFamilies(kind: Part, value: Part, totals: RunningTotals): Family[] {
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
