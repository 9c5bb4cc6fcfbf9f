// One group's curve (Kaplan and Meier 1958), and the incidence of competing events (Aalen and Johansen 1978).

import { Z_95 } from "../../numeric/distributions/tails.ts";
import { countBelow } from "../../numeric/summary.ts";
import { countAtRisk, countUpTo, findRiskSets, type Spells, sumAtRisk } from "./risk-sets.ts";
import type { IncidencePoint, Interval, SurvivalCurve, SurvivalPoint } from "./types.ts";

/** Each array has an entry for the time before any event, and then one for each time of an event. */
export interface LifeTable {
  readonly times: Float64Array;
  readonly atRisk: Float64Array;
  readonly events: Float64Array;
  readonly survival: Float64Array;
  /** The last time at which anyone was at risk. */
  readonly end: number;
  pointAt(time: number): SurvivalPoint;
  /** For the rows whose `event` is this number. */
  incidenceOf(state: number): { events: Float64Array; pointAt(time: number): IncidencePoint };
}

/** The log-log interval of a chance, which stays between 0 and 1. */
function intervalOf(chance: number, se: number): Interval | null {
  if (chance === 0) return null;
  if (chance >= 1) return [1, 1];
  const power = Math.exp((Z_95 * se) / (chance * -Math.log(chance)));
  return [chance ** power, chance ** (1 / power)];
}

const complement = (interval: Interval | null): Interval | null =>
  interval && [1 - interval[1], 1 - interval[0]];

/** A time's part in Greenwood's sum. Once all have left, the curve has nothing more to vary. */
const greenwoodTerm = (atRisk: number, events: number) =>
  atRisk > events ? events / (atRisk * (atRisk - events)) : 0;

/** The variance is the delta method's, which equals the infinitesimal jackknife where all enter together. */
function accumulateIncidence({ atRisk, events, survival }: LifeTable, own: Float64Array) {
  const probabilities = new Float64Array(own.length);
  const variances = new Float64Array(own.length);
  // Σ g (F - F_k)^m for m = 0, 1, 2 and Σ c (F - F_k)^m for m = 0, 1, carried forward as F rises.
  let [g0, g1, g2, c0, c1, direct] = [0, 0, 0, 0, 0, 0];
  for (let slot = 1; slot < own.length; slot++) {
    const hazard = own[slot] / atRisk[slot];
    const rise = survival[slot - 1] * hazard;
    g2 += rise * (2 * g1 + rise * g0);
    g1 += rise * g0;
    c1 += rise * c0;
    g0 += greenwoodTerm(atRisk[slot], events[slot]);
    c0 += rise / atRisk[slot];
    direct += (survival[slot - 1] * rise * (1 - hazard)) / atRisk[slot];
    probabilities[slot] = Math.min(1, probabilities[slot - 1] + rise);
    variances[slot] = Math.max(0, direct + g2 - 2 * c1);
  }
  return { probabilities, variances };
}

export function buildLifeTable(spells: Spells): LifeTable {
  const sets = findRiskSets(spells);
  const { times } = sets;
  const { atRisk, leaving: events } = countAtRisk(sets);
  const [survival, greenwood, hazards] = [1, 0, 0].map((first) => new Float64Array(times.length).fill(first));
  for (let slot = 1; slot < times.length; slot++) {
    survival[slot] = survival[slot - 1] * (1 - events[slot] / atRisk[slot]);
    greenwood[slot] = greenwood[slot - 1] + greenwoodTerm(atRisk[slot], events[slot]);
    hazards[slot] = hazards[slot - 1] + events[slot] / atRisk[slot];
  }
  const ends = spells.time.toSorted();
  const starts = spells.start?.toSorted();
  const table: LifeTable = {
    times,
    atRisk,
    events,
    survival,
    end: ends[ends.length - 1],
    pointAt(time) {
      const slot = countUpTo(times, time) - 1;
      const se = survival[slot] * Math.sqrt(greenwood[slot]);
      return {
        time,
        atRisk: (starts ? countBelow(starts, time) : ends.length) - countBelow(ends, time),
        survival: survival[slot],
        se: survival[slot] > 0 ? se : null,
        interval: intervalOf(survival[slot], se),
        cumulativeHazard: hazards[slot],
      };
    },
    incidenceOf(state) {
      const isOwn = spells.event.map((event) => Number(event === state));
      const own = sumAtRisk(sets, isOwn).leaving;
      const { probabilities, variances } = accumulateIncidence(table, own);
      return {
        events: own,
        pointAt(time) {
          const slot = countUpTo(times, time) - 1;
          const [probability, se] = [probabilities[slot], Math.sqrt(variances[slot])];
          return { time, probability, se, interval: complement(intervalOf(1 - probability, se)) };
        },
      };
    },
  };
  return table;
}

const ROUNDING = 1e-9;

/** The first time at which a curve is at or below a level, or the middle of a stretch that lies exactly there. */
function timeOfLevel({ times, end }: LifeTable, curve: readonly number[], level: number): number | null {
  const reached = curve.findIndex((value) => value <= level + ROUNDING);
  if (reached < 0) return null;
  const passed = curve.findIndex((value) => value < level - ROUNDING);
  return (times[reached] + (passed < 0 ? end : times[passed])) / 2;
}

/** With Brookmeyer and Crowley's (1982) intervals. */
export function findQuantiles(table: LifeTable): SurvivalCurve["quantiles"] {
  const intervals = Array.from(table.times, (time) => table.pointAt(time).interval);
  const [lower, upper] = [0, 1].map((side) => intervals.map((interval) => interval?.[side] ?? Number.NaN));
  const survival = Array.from(table.survival);
  return [0.25, 0.5, 0.75].map((p) => ({
    p,
    time: timeOfLevel(table, survival, 1 - p),
    interval: [timeOfLevel(table, lower, 1 - p), timeOfLevel(table, upper, 1 - p)],
  }));
}

export function findRestrictedMean(
  table: LifeTable,
  from: number,
  to: number,
): SurvivalCurve["restrictedMean"] {
  const { times, survival, atRisk, events } = table;
  let [area, variance, until] = [0, 0, to];
  for (let slot = countUpTo(times, to) - 1; slot > 0; slot--) {
    area += survival[slot] * (until - times[slot]);
    variance += area * area * greenwoodTerm(atRisk[slot], events[slot]);
    until = times[slot];
  }
  const [estimate, se] = [area + until - from, Math.sqrt(variance)];
  const interval = [Math.max(0, estimate - Z_95 * se), Math.min(to - from, estimate + Z_95 * se)] as const;
  return { from, to, estimate, se, interval };
}
