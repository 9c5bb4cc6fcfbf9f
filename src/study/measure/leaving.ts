// Who left the course. What they did not do afterwards is a result of leaving, and never a cause.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { noteIf } from "../../core/note.ts";
import { formatCount } from "../../core/number-format.ts";
import { counted, quote } from "../../core/wording.ts";
import type { KeyedLogOptions } from "../../data/formula/options.ts";
import type { Labels } from "../../data/table/labels.ts";
import { readColumn, readLabels } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { DAY } from "../../data/time/iso.ts";
import { readTimes } from "../../methods/variables/log/clock.ts";
import type { Log } from "../../methods/variables/log/open.ts";
import { isZeroOne } from "../../model/frame.ts";
import { gather, groupRows } from "../../numeric/grouping.ts";
import { observedValues } from "../../numeric/missing.ts";
import { countBelow, extent, quantile } from "../../numeric/summary.ts";
import {
  FEWEST_IN_BLOCK,
  FEWEST_STUDENTS,
  FEWEST_VALUES,
  FINISHERS_SILENCE_SHARE,
  FLOOR_GAP,
  LEAST_SILENT_DAYS,
  LEAST_SILENT_SHARE,
  SILENCE_RATIO,
  SILENCE_Z,
  UNDATED_SHARE,
} from "../policy.ts";
import type { Spec } from "../spec.ts";
import type { Population } from "./population.ts";
import { daysBetween, type Measured } from "./variables.ts";

export interface Leaving {
  /** 1 for each leaver whom the roster lists; null if it has no such column. */
  readonly listed: Uint8Array | null;
  /** For every row of the roster: 1 if the student is left out of the effects. */
  readonly hasLeft: Uint8Array;
  /** After a silence: 1 for the students who were surely there to the end. */
  readonly wasThere: Uint8Array | null;
}

/** The day, from their start, on which each student left: Infinity if never, and NaN if the roster does not say when. */
export function readLeavingDays(
  students: Data,
  name: string,
  log: Log | null,
  { timeUnit }: KeyedLogOptions,
): Float64Array {
  const column = readColumn(students, name);
  if (column.type === "boolean" || (column.type === "number" && isZeroOne(column.values)))
    return column.values.map((flag) => (flag === 1 ? Number.NaN : Infinity));
  if (!log?.timed) {
    const { codes } = readLabels(students, name);
    if ("codes" in column && !codes.includes(-1)) {
      throw new CausalError(
        "wrong-type",
        `Column ${quote(name)} has a label for every student, so it does not say who left. Leave it empty for those who stayed, or make it true or false.`,
      );
    }
    return Float64Array.from(codes, (code) => (code < 0 ? Infinity : Number.NaN));
  }
  const { values, scale } = readTimes(log.roster, name, timeUnit, log.clock.zone);
  return log.clock.start.map((start, row) => {
    const time = values[row] * scale;
    return Number.isNaN(time) ? Infinity : daysBetween(log.clock.zone, start, time);
  });
}

/** Each student's days without an event, up to a day of the course or else the cutoff; Infinity if they have none. */
export function silentDays(log: Log, day = Infinity): Float64Array {
  const { starts, times, start, cutoff } = log.own();
  return cutoff.map((last, student) => {
    const end = Math.min(last, start[student] + day * DAY);
    const own = times.subarray(starts[student], starts[student + 1]);
    const before = countBelow(own, end);
    return before > 0 ? (end - own[before - 1]) / DAY : Infinity;
  });
}

export const leastSilence = (days: number): number => Math.min(LEAST_SILENT_DAYS, LEAST_SILENT_SHARE * days);

/**
 * The silence that best sets the students in one class of the outcome apart from the others, if it clearly does.
 * Whoever is silent for as long goes, whatever their outcome, so the choice itself biases no slope.
 */
function findTellingSilence(
  rows: Int32Array,
  silences: Float64Array,
  isMarked: (row: number) => boolean,
  least: number,
) {
  const marked = rows.filter(isMarked).length;
  const share = marked / rows.length;
  const ranked = [...rows]
    .filter((row) => silences[row] >= least)
    .sort((a, b) => silences[b] - silences[a] || 0);
  let best = { days: Infinity, excess: 0, hits: 0, count: 0 };
  let hits = 0;
  for (const [at, row] of ranked.entries()) {
    hits += Number(isMarked(row));
    const excess = hits / marked - (SILENCE_RATIO * (at + 1 - hits)) / (rows.length - marked);
    if (silences[row] !== silences[ranked[at + 1]] && excess > best.excess)
      best = { days: silences[row], excess, hits, count: at + 1 };
  }
  const z = (best.hits - share * best.count) / Math.sqrt(best.count * share * (1 - share));
  return best.hits >= FEWEST_IN_BLOCK && z > SILENCE_Z ? best : undefined;
}

/** Whether the lowest of many values stands apart from the rest, as the zeros of those who never sat an exam do. */
function isFloorApart(outcomes: Float64Array): boolean {
  const [lowest, highest] = extent(outcomes);
  const rest = outcomes.filter((value) => value > lowest);
  return (
    new Set(rest).size >= FEWEST_VALUES &&
    quantile(rest, FLOOR_GAP.quantile) - lowest > FLOOR_GAP.share * (highest - lowest)
  );
}

/** Leavers as a log shows them: a block of students who went silent, and then have the lowest of `recorded` or none. */
function findSilentLeavers(
  silences: Float64Array,
  lastDay: number,
  { eligible, recorded, passFail }: Pick<Population, "eligible" | "recorded" | "passFail">,
): Leaving | null {
  const known = observedValues(gather(recorded, eligible));
  const [lowest] = extent(known);
  const hasFloor = known.filter((value) => value === lowest).length >= FEWEST_IN_BLOCK;
  const isAtFloor = (row: number) => Number.isNaN(recorded[row]) || (hasFloor && recorded[row] === lowest);
  const least = leastSilence(lastDay);
  // An outcome of 0 and 1 may as well be dropping out as passing.
  const classes = passFail ? [isAtFloor, (row: number) => !isAtFloor(row)] : [isAtFloor];
  for (const isMarked of classes) {
    const silence = findTellingSilence(eligible, silences, isMarked, least);
    if (!silence) continue;
    // Whoever has no result, or a zero far from all others, did not finish, however late they left.
    if (!passFail && (!hasFloor || isFloorApart(known)))
      return {
        listed: null,
        hasLeft: Uint8Array.from(silences, (_, row) => Number(isAtFloor(row))),
        wasThere: null,
      };
    const others = eligible.filter((row) => !isMarked(row));
    const ofOthers = gather(silences, others).map((days) => Math.min(days, lastDay));
    const [usual, longest] = [0.5, FINISHERS_SILENCE_SHARE].map((share) =>
      Math.max(least, quantile(ofOthers, share)),
    );
    return {
      listed: null,
      hasLeft: Uint8Array.from(silences, (days) => Number(days >= silence.days || days > longest)),
      wasThere: Uint8Array.from(silences, (days) => Number(days <= usual)),
    };
  }
  return null;
}

/** Each course has its own rhythm, and so its own telling silence. One too small to show it goes by that of all. */
function findSilentByCourse(
  find: (rows: Int32Array) => Leaving | null,
  rows: Int32Array,
  courses: Labels | null,
): Leaving | null {
  const pooled = find(rows);
  if (!courses) return pooled;
  const { codes, levels } = courses;
  const grouped = groupRows(codes, levels.length, rows);
  const found = levels.map((_, code) => {
    const own = grouped.rows.subarray(grouped.starts[code], grouped.starts[code + 1]);
    return (own.length >= FEWEST_STUDENTS && find(own)) || pooled;
  });
  if (found.every((leaving) => !leaving)) return null;
  return {
    listed: null,
    hasLeft: Uint8Array.from(codes, (code, row) => found[code]?.hasLeft[row] ?? 0),
    wasThere: found.some((leaving) => leaving?.wasThere)
      ? Uint8Array.from(codes, (code, row) => found[code]?.wasThere?.[row] ?? 1)
      : null,
  };
}

/** Leavers as the roster gives them. Where staying settles the outcome, leaving is the outcome, and only those who had gone by the cutoff count. */
function listLeavers(
  days: Float64Array,
  lastDay: number | null,
  { rows, outcome, passFail }: Population,
): Leaving & { isOutcome: boolean } {
  const stayers = rows.filter((row) => days[row] === Infinity);
  const usual = quantile(gather(outcome, stayers), 0.5);
  const [unusualStayers, unusual] = [stayers, rows].map(
    (some) => some.filter((row) => outcome[row] !== usual).length,
  );
  const isOutcome = unusualStayers <= UNDATED_SHARE * unusual;
  const [lowest] = extent(gather(outcome, rows));
  const hasLeft = Uint8Array.from(days, (day, row) => {
    if (day < (lastDay ?? -Infinity)) return 1;
    // Someone who left with a result to show had finished.
    return Number(
      !isOutcome && day !== Infinity && !(outcome[row] > lowest && (passFail || !Number.isNaN(day))),
    );
  });
  return { listed: hasLeft, hasLeft, wasThere: null, isOutcome };
}

/** Those whom the roster lists, and any others who went silent without saying so. */
export function findLeavers(
  population: Population,
  { log, lastDay }: Measured,
  days: Float64Array | undefined,
  { better, courses }: Pick<Spec, "better"> & { readonly courses: Labels | null },
): Leaving | null {
  const { eligible, recorded, outcome, passFail } = population;
  const worstLowest = (values: Float64Array) => (better === "lower" ? values.map((value) => -value) : values);
  const listed = days && listLeavers(days, lastDay, { ...population, outcome: worstLowest(outcome) });
  // A silence cannot be read from an outcome that is leaving itself.
  if (!log || lastDay === null || listed?.isOutcome) return listed ?? null;
  const silences = silentDays(log);
  // Where less is better, a leaver may have the worst value, or a zero since nothing more was counted.
  const readings = better === "lower" ? [worstLowest(recorded), recorded] : [recorded];
  const silent = findSilentByCourse(
    (rows) =>
      readings.reduce<Leaving | null>(
        (found, values) =>
          found ?? findSilentLeavers(silences, lastDay, { eligible: rows, recorded: values, passFail }),
        null,
      ),
    eligible.filter((row) => !listed?.hasLeft[row]),
    courses,
  );
  if (!listed || !silent) return listed ?? silent;
  return {
    ...listed,
    hasLeft: listed.hasLeft.map((hasLeft, row) => hasLeft | silent.hasLeft[row]),
    wasThere: silent.wasThere,
  };
}

export function noteLeaving(
  { listed, hasLeft, wasThere }: Leaving,
  { eligible, rows, recorded }: Population,
): Note[] {
  const left = eligible.filter((row) => hasLeft[row] === 1).length;
  const said = eligible.filter((row) => listed?.[row] === 1).length;
  const silence = wasThere
    ? "went silent as leavers do, and are left out of the effects whatever their result"
    : "have no result or one that stands apart from all others, and are taken to have left, since many of them went silent";
  const areWithoutResult = eligible.every((row) => hasLeft[row] === Number(Number.isNaN(recorded[row])));
  const who = !listed
    ? areWithoutResult
      ? "Many of those without a result went silent, so they are taken to have left"
      : `${formatCount(left)} of ${counted(eligible.length, "student")} ${silence}`
    : `${formatCount(said)} of ${counted(eligible.length, "student")} left the course${left > said ? `, and ${formatCount(left - said)} more ${silence}` : ""}`;
  const forecasts = listed
    ? `the ${formatCount(rows.length)} with an outcome who were still enrolled on the day that they are made`
    : `all ${formatCount(rows.length)} with an outcome, since the roster does not say who left when (the option left)`;
  const message = `${who}. Inactivity after leaving is no cause, so effects and advice are about those who stayed. Forecasts learn from ${forecasts}.`;
  return noteIf(left > 0, listed ? "students-left" : "possible-leavers", message);
}
