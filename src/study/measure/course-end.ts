// Where a course ends in a log that runs on: events after the outcome are no causes of it.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { formatPercent } from "../../core/number-format.ts";
import { counted } from "../../core/wording.ts";
import type { KeyedLogOptions, PointInTime } from "../../data/formula/options.ts";
import { DAY, formatIsoTime } from "../../data/time/iso.ts";
import type { Log } from "../../methods/variables/log/open.ts";
import type { Timeline } from "../../methods/variables/log/timeline.ts";
import { clamp, extent, quantile, sum } from "../../numeric/summary.ts";
import {
  FEWEST_STUDENTS,
  QUIET_SHARE,
  QUIET_WEEKS,
  STEP_SHARE,
  STRAY_SHARE,
  UNCLEAR_SHARE,
} from "../policy.ts";

/** The students and the events of each stretch of `days`, counted from `origin`. */
function countByStretch({ starts, times }: Timeline, origin: number, days: number, length: number) {
  const [students, events] = [new Float64Array(length), new Float64Array(length)];
  for (let student = 0; student + 1 < starts.length; student++) {
    for (let at = starts[student], last = -1; at < starts[student + 1]; at++) {
      const stretch = clamp(Math.floor((times[at] - origin) / (days * DAY)), 0, length - 1);
      events[stretch]++;
      if (stretch !== last) students[stretch]++;
      last = stretch;
    }
  }
  return { students, events };
}

const isBusyIn = (students: Float64Array, share: number) => {
  const least =
    share *
    quantile(
      students.filter((count) => count > 0),
      0.9,
    );
  return (count: number) => count >= least;
};

function askForCutoff(pattern: string, share: number): never {
  throw new CausalError(
    "ambiguous-data",
    `The log ${pattern}, with ${formatPercent(share)} of its events still to come. If those came after the outcome they are not its causes. Set cutoff to a time just before the outcome.`,
  );
}

/** Refuses a log in which much of a steadily active class stops at once, and the rest go on: a resit, or another course. */
function checkNoStep({ students, events }: ReturnType<typeof countByStretch>, last: number): void {
  for (let week = QUIET_WEEKS; week + 2 <= last; week++) {
    const before = Math.min(...students.subarray(week - QUIET_WEEKS, week));
    // The week of the step itself may be partly on either side.
    const after = Math.max(...students.subarray(week + 1, last + 1));
    const share = sum(events.subarray(week + 1, last + 1)) / sum(events);
    if (before >= FEWEST_STUDENTS && after < STEP_SHARE * before && share >= STRAY_SHARE)
      askForCutoff(`drops from ${before} active students to ${after} or fewer after week ${week + 1}`, share);
  }
}

/** The last busy week that belongs to the course. */
function findLastWeek({ students, events }: ReturnType<typeof countByStretch>): number {
  const isBusy = isBusyIn(students, QUIET_SHARE);
  const busy = [...students.keys()].filter((week) => isBusy(students[week]));
  const total = sum(events);
  for (;;) {
    const resumptions = busy.filter((week, i) => i > 0 && week - busy[i - 1] > QUIET_WEEKS);
    const resumed = resumptions.at(-1) ?? Infinity;
    const share = sum(events.subarray(Math.min(resumed, events.length))) / total;
    if (resumptions.length > 0 && share < STRAY_SHARE) busy.length = busy.indexOf(resumed);
    // In a log of assignments, weeks of quiet are the rule, and say nothing of the end.
    else if (resumptions.length !== 1 || share >= UNCLEAR_SHARE || busy.length < 0.5 * (resumed - busy[0]))
      return busy[busy.length - 1];
    else
      askForCutoff(
        `goes quiet after week ${busy[busy.indexOf(resumed) - 1] + 1} and resumes in week ${resumed + 1}`,
        share,
      );
  }
}

/** A cutoff at the end of the class's activity, if the log has events well past it. */
export function findCourseEnd(
  log: Log,
  { timeUnit }: KeyedLogOptions,
): { cutoff: PointInTime; note: Note } | undefined {
  const timeline = log.own();
  if (!log.timed || timeline.times.length === 0) return undefined;
  const [origin] = extent(timeline.start);
  const days = Math.ceil((log.clock.end - origin) / DAY);
  if (!(days > 7 * QUIET_WEEKS)) return undefined;
  const weekly = countByStretch(timeline, origin, 7, Math.ceil(days / 7));
  const week = findLastWeek(weekly);
  checkNoStep(weekly, week);
  const daily = countByStretch(timeline, origin, 1, days);
  const isBusy = isBusyIn(daily.students, QUIET_SHARE / 2);
  const end = Math.max(7 * week, daily.students.subarray(0, 7 * week + 7).findLastIndex(isBusy)) + 1;
  if (days - end < 7) return undefined;
  const time = origin + end * DAY;
  const when = timeUnit === "days" ? `day ${time / DAY}` : formatIsoTime(time + DAY / 2).slice(0, 10);
  const message = `The class's activity ends by ${when}, so that is taken as the end of the course, and ${counted(sum(daily.events.subarray(end)), "later event")} went unread. If the outcome came earlier, set cutoff.`;
  return { cutoff: timeUnit === "days" ? time / DAY : new Date(time), note: { code: "course-end", message } };
}
