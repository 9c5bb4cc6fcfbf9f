import { checkEventExpression } from "../formula/check.ts";
import { parseFormula } from "../formula/parse.ts";
import { evaluateEvents } from "../variables/event-program.ts";
import type { Log } from "../variables/log.ts";
import { once, remember } from "../variables/store.ts";

/** Per student, over the events before some day: how many there are, and the total of their amounts. */
interface Totals {
  readonly count: Float64Array;
  readonly amount: Float64Array;
}

/** The sufficient statistics of one kind of event: any window is the difference of two of these. */
export type RunningTotals = (beforeDay: number) => Totals;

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
export function createRunningTotals(log: Log): (filter: string, value: string) => RunningTotals {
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
