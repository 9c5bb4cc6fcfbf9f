// What may be shown of survival curves, and their sentences. These are worked out here to keep `summary` small.

import { formatNumber, formatPercent, roundStep } from "../../core/number-format.ts";
import { listWords, quote } from "../../core/wording.ts";
import { keyColumns } from "../../data/table/keys.ts";
import { countBelow, sum } from "../../numeric/summary.ts";
import { formatP, spellOut } from "../../view/document.ts";
import { FEWEST_SHOWN, joinSmallParts, mayShow, shownParts, WITHHELD } from "../../view/privacy.ts";
import type { LifeTable } from "./kaplan-meier.ts";
import { countUpTo } from "./risk-sets.ts";
import type { Interval, ShownCurve, ShownPoint, SurvivalCurves, SurvivalOptions, Worded } from "./types.ts";

export interface Cohort {
  readonly group: string;
  readonly table: LifeTable;
  readonly rows: number;
  readonly students: number | null;
  /** `students`, or as many as the spells prove. */
  readonly fewestStudents: number;
}

const MOST_TABLE_TIMES = 6;
const MOST_STEPS = 200;

/** What to call a time: "day" for a column `days`, and "time" where the name gives no unit. */
export const unitOfTime = (column: string): string =>
  /(?:^|[ _])(day|week|month|term|semester|year)s?(?:$|[ _])/.exec(spellOut(column))?.[1] ?? "time";

function chooseTimes([origin, followed]: Interval, asked: readonly number[] = []): number[] {
  const distinct = [...new Set(asked)].sort((a, b) => a - b);
  if (distinct.length > 0 && distinct.length <= MOST_TABLE_TIMES) return distinct;
  if (!(followed > origin)) return [followed];
  const rough = roundStep((followed - origin) / 4);
  const step = Number.isInteger(origin) && Number.isInteger(followed) ? Math.max(1, rough) : rough;
  const times: number[] = [];
  for (let count = Math.ceil(origin / step + 0.5); (count + 0.5) * step < followed; count++)
    times.push(Number((count * step).toPrecision(15)));
  return [...times, followed];
}

/**
 * The times at which a curve may be read. The table's times are settled first and the steps fitted between them, so
 * that no subtraction between table and figure ends at fewer than five students.
 */
function findShownTimes(table: LifeTable, events: Float64Array, times: readonly number[]): number[] {
  const periods = [...times, Infinity].map((until, at) => {
    const first = at === 0 ? 1 : countUpTo(table.times, times[at - 1]);
    const slots = Array.from({ length: countUpTo(table.times, until) - first }, (_, step) => first + step);
    return { until, slots: slots.filter((slot) => events[slot] > 0) };
  });
  // No total is shown, so a few who leave after the table's last time need not be joined to it.
  const runs = [periods.slice(0, -1), periods.slice(-1)].flatMap((parts) =>
    joinSmallParts(parts, ({ slots }) => sum(slots.map((slot) => events[slot]))),
  );
  const stride = Math.ceil(table.times.length / MOST_STEPS / FEWEST_SHOWN);
  const shown = runs.flatMap((run) => {
    const steps = joinSmallParts(
      run.flatMap(({ slots }) => slots),
      (slot) => events[slot],
    ).filter((_, at, all) => (all.length - 1 - at) % stride === 0);
    return [...steps.map((slots) => table.times[slots[slots.length - 1]]), run[run.length - 1].until];
  });
  return [...new Set(shown)].filter((time) => {
    const slot = countUpTo(table.times, time) - 1;
    const staying = table.pointAt(time).atRisk - (table.times[slot] === time ? table.events[slot] : 0);
    // A curve is at 0 for good only if nobody enters later.
    const hasEnded = table.survival[slot] === 0 && slot === table.times.length - 1;
    return time < Infinity && (mayShow(staying) || hasEnded);
  });
}

export function showCurves(
  cohorts: readonly Cohort[],
  states: readonly string[],
  span: Interval,
  asked?: readonly number[],
): Omit<SurvivalCurves["shown"], "unit"> {
  const times = chooseTimes(span, asked);
  const origin: ShownPoint = { time: span[0], share: 0, interval: [0, 0], isJump: true };
  const curves = shownParts(cohorts, ({ fewestStudents }) => fewestStudents).flatMap(
    ({ group, table, students }) =>
      (states.length > 0 ? states : [null]).map((state, at): ShownCurve => {
        const { events, pointAt } = table.incidenceOf(at + 1);
        const steps = findShownTimes(table, events, times).map((time, step, all) => {
          const { probability, interval } = pointAt(time);
          const justBefore = pointAt(table.times[countBelow(table.times, time) - 1]).probability;
          const isJump = justBefore === pointAt(all[step - 1] ?? -Infinity).probability;
          return { time, share: probability, interval, isJump };
        });
        const later = steps.filter(({ time }) => time >= origin.time);
        return { group, state, students, steps: later.length > 0 ? [origin, ...later] : [] };
      }),
  );
  return { times, curves: curves.filter(({ steps }) => steps.length > 0) };
}

type Computed = Pick<SurvivalCurves, "by" | "curves" | "logRank" | "shown">;

const withInterval = ({ share, interval }: ShownPoint) =>
  formatPercent(share) + (interval ? ` (95% interval ${interval.map(formatPercent).join(" to ")})` : "");

/** The curves' values at the latest time of the table that as many of them as possible have. */
function readTogether(curves: readonly ShownCurve[], times: readonly number[]) {
  const readings = times.map((time) =>
    curves.flatMap(({ group, steps }) => {
      const point = steps.findLast((step) => step.time === time);
      return point ? [{ ...point, group, steps }] : [];
    }),
  );
  return readings.reduce((best, reading) => (reading.length >= best.length ? reading : best));
}

function wordState({ by, curves, shown }: Computed, state: string | null): string[] {
  const own = shown.curves.filter((curve) => curve.state === state);
  const readings = readTogether(own, shown.times).sort((a, b) => b.share - a.share);
  if (readings.length === 0) return [];
  const [highest, lowest] = [readings[0], readings[readings.length - 1]];
  const when = (time: number) => `${shown.unit} ${formatNumber(time, 4)}`;
  const lead = `By ${when(highest.time)}, ${state === null ? "the share who had left" : `the share who had reached ${quote(state)} first`}`;
  if (by === null) {
    const half = highest.steps.find(({ share }) => share >= highest.share / 2);
    const isTelling = half && highest.steps.filter(({ time }) => time < highest.time).length > 4;
    const timing =
      isTelling && highest.share > 0 ? ` About half of them had done so by ${when(half.time)}.` : "";
    return [`${lead} was ${withInterval(highest)}.${timing}`];
  }
  const inGroup = (reading: typeof highest) =>
    `${withInterval(reading)} where ${by} is ${quote(reading.group)}`;
  // A group that is withheld may lie outside the range.
  const rest =
    readings.length < curves.length
      ? ` That leaves out ${curves.length - readings.length} of the ${curves.length} groups, with too few students to show.`
      : "";
  if (readings.length > 2) return [`${lead} ran from ${inGroup(lowest)} to ${inGroup(highest)}.${rest}`];
  return [`${lead} was ${readings.map(inGroup).join(", against ")}.${rest}`];
}

function wordLengthOfStay({ curves: [curve], shown }: Computed): string[] {
  const { from, to, estimate } = curve.restrictedMean;
  const median = curve.quantiles[1].time;
  const units = shown.unit === "time" ? "" : ` ${shown.unit}s`;
  return [
    `From ${shown.unit} ${formatNumber(from, 4)} to ${shown.unit} ${formatNumber(to, 4)}, a student stayed for ${formatNumber(estimate)}${units} on average.`,
    ...(median === null
      ? []
      : [`Half of all students had left by ${shown.unit} ${formatNumber(median, 4)}.`]),
  ];
}

function wordLogRank({ logRank }: Computed, { strata, censored }: SurvivalOptions): string {
  if (!logRank) return "The groups were never at risk side by side, so they cannot be compared.";
  const within = strata === undefined ? "" : `, among students of the same ${listWords(keyColumns(strata))},`;
  const subject = censored === undefined ? "how soon students leave" : "how soon any of these comes";
  const verdict = logRank.pValue < 0.05 ? "is more than" : "is no more than";
  const limit = censored === undefined ? "" : " That is no test of which comes first.";
  return `The difference between the groups in ${subject}${within} ${verdict} chance would explain (log-rank test, p ${formatP(logRank.pValue).replace(/^\d/, "= $&")}).${limit}`;
}

export function wordCurves(result: Computed, options: SurvivalOptions): Omit<Worded, "notes"> {
  const { by, curves, shown } = result;
  if (shown.curves.length === 0) return { findings: [], cautions: [WITHHELD] };
  const states = curves[0].states.map(({ state }) => state);
  const findings = [
    ...(states.length > 0 ? states : [null]).flatMap((state) => wordState(result, state)),
    ...(by === null && states.length === 0 ? wordLengthOfStay(result) : []),
    ...(by === null ? [] : [wordLogRank(result, options)]),
  ];
  const hasGaps =
    shown.curves.length < curves.length * Math.max(1, states.length) ||
    shown.curves.some(({ steps }) => shown.times.some((time) => !steps.some((step) => step.time === time)));
  return {
    findings,
    cautions: [
      ...(by === null ? [] : ["A difference between groups says who leaves, and not why."]),
      ...(hasGaps ? [WITHHELD] : []),
    ],
  };
}
