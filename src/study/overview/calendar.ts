// The dates that a study covers, and when its students left.

import { DAY, formatIsoTime } from "../../data/time/iso.ts";
import { gather } from "../../numeric/grouping.ts";
import { extent, quantile, sum } from "../../numeric/summary.ts";
import { joinSmallParts, mayShow } from "../../view/privacy.ts";
import { readLeavingDays, silentDays } from "../measure/leaving.ts";
import type { Prepared } from "../measure/measure.ts";

/** From the earliest start to the latest cutoff, which is not included. Each is a local date or a course day. */
export interface StudyPeriod {
  readonly start: string | number;
  readonly cutoff: string | number;
  /** Whether some students have other dates, as in several courses. */
  readonly varies: boolean;
  /** The day, counted from the start, before which behavior counts as history. */
  readonly decisionDay: number | null;
}

export interface Departures {
  /** The leavers whom the roster lists. The others went silent. */
  readonly listed: number;
  /** Those who are studied although the roster says that they left: they had finished, or leaving is the outcome. */
  readonly later: number;
  /** The day from the start by which half had gone; for those who went silent, that of their last event. */
  readonly medianDay: number | null;
  /** From day `from` to just before day `to`; null leaves a side open. None holds only a few students. */
  readonly periods: readonly {
    readonly from: number | null;
    readonly to: number | null;
    readonly students: number;
  }[];
}

const MOST_PERIODS = 8;

export function findPeriod({ measured: { log }, population, spec }: Prepared): StudyPeriod | null {
  if (!log?.timed) return null;
  const { clock } = log;
  const [starts, cutoffs] = [clock.start, clock.cutoff].map((times) =>
    extent(gather(times, population.rows)),
  );
  const state = (time: number) => {
    if (spec.log.timeUnit === "days") return time / DAY;
    const minute = formatIsoTime(clock.zone.toWallClock(time)).slice(0, 16);
    return minute.replace("T00:00", "").replace("T", " ");
  };
  return {
    start: state(starts[0]),
    cutoff: state(Math.min(cutoffs[1], clock.end)),
    varies: starts[0] < starts[1] || cutoffs[0] < cutoffs[1],
    decisionDay: spec.decisionDay ?? null,
  };
}

/** Leavers in stretches of whole weeks, after one for those who never began. */
function countByPeriod(days: Float64Array): Departures["periods"] {
  const last = Math.max(0, extent(days)[1]);
  const length = 7 * Math.ceil((last + 1) / (7 * MOST_PERIODS));
  const stretches = Array.from({ length: Math.floor(last / length) + 2 }, (_, at) => ({
    to: at * length,
    students: 0,
  }));
  for (const day of days) stretches[day < 0 ? 0 : Math.floor(day / length) + 1].students++;
  const runs = joinSmallParts(stretches, ({ students }) => students);
  return runs.map((run, at) => ({
    from: at > 0 ? run[0].to - length : null,
    to: at + 1 < runs.length ? run[run.length - 1].to : null,
    students: sum(run.map(({ students }) => students)),
  }));
}

export function findDepartures({
  measured: { log, table },
  population,
  leaving,
  stayed,
  spec,
}: Prepared): Departures | null {
  if (!leaving) return null;
  const leavers = population.eligible.filter((row) => leaving.hasLeft[row] === 1);
  const listed = leavers.filter((row) => leaving.listed?.[row] === 1).length;
  const stated = spec.left === undefined ? undefined : readLeavingDays(table, spec.left, log, spec.log);
  const later = stated ? stayed.filter((row) => stated[row] !== Infinity).length : 0;
  if (!log?.timed) return { listed, later, medianDay: null, periods: [] };
  const [silences, { start, cutoff }] = [silentDays(log), log.clock];
  const days = Float64Array.from(leavers, (row) =>
    // A leaver with no event at all never began.
    stated && Number.isFinite(stated[row])
      ? stated[row]
      : Math.max(-1, (cutoff[row] - start[row]) / DAY - silences[row]),
  );
  return {
    listed,
    later,
    medianDay: mayShow(days.length) ? Math.ceil(quantile(days, 0.5)) : null,
    periods: countByPeriod(days),
  };
}
