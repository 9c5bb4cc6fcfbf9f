// Whether a term's log holds the days that a forecast reads.

import { CausalError } from "../../core/error.ts";
import { counted, roundForText } from "../../core/wording.ts";
import type { Log } from "../../methods/variables/log/open.ts";
import { gather } from "../../numeric/grouping.ts";
import { extent } from "../../numeric/summary.ts";
import { mayShow } from "../../view/privacy.ts";
import { silentDays } from "../measure/leaving.ts";
import { MISSING_LOG } from "../policy.ts";
import type { StudyLog } from "./model.ts";

const countActive = (silences: Float64Array, days: number) =>
  silences.reduce((count, silence) => count + Number(silence <= days), 0);

/** For stretches of several lengths, the least share of the students who were active in one that ended near `day`. */
export function measureLeastActive(log: Log, rows: Int32Array, day: number): StudyLog["leastActive"] {
  const silences = Array.from({ length: Math.min(MISSING_LOG.daysBack, Math.ceil(day)) }, (_, back) =>
    gather(silentDays(log, day - back), rows),
  );
  return MISSING_LOG.stretches
    .filter((days) => days <= day)
    .flatMap((days) => {
      const counts = silences.filter((_, back) => day - back >= days).map((own) => countActive(own, days));
      const least = Math.min(...counts);
      return mayShow(least) ? [{ days, share: least / rows.length }] : [];
    });
}

function refuse(problem: string): never {
  throw new CausalError(
    "malformed-data",
    `${problem}, so students would look inactive who are not. Pass this term's whole log as events, and check start and cutoff.`,
  );
}

/**
 * Refuses a log that ends early, or is another term's. A quiet stretch is judged by the study's own quietest, since a
 * log of assignments rests for weeks. Returns the day up to which silences count: today, or where the log ends.
 */
export function checkCoverage(studied: StudyLog, log: Log, rows: Int32Array, today: number): number {
  const day = Math.min(studied.decisionDay ?? today, today);
  const [quiet] = extent(gather(silentDays(log), rows));
  const lastSeen = today - quiet;
  const isStale = quiet > Math.max(MISSING_LOG.staleDays, studied.lastDay ?? 0);
  // A few students may all have done nothing, in a log that is the right one.
  const isClass = rows.length >= MISSING_LOG.expected;
  const hasEnded = log.clock.end <= extent(log.clock.start)[0] && log.events.rows > 0;
  if (hasEnded || (isClass && quiet < Infinity && (lastSeen < 0 || isStale))) {
    const gap =
      isStale && quiet < Infinity ? `${Math.floor(quiet)} days before the cutoff` : "before the start";
    refuse(`The log ends ${gap}, as an earlier term's would`);
  }
  const silences = gather(silentDays(log, day), rows);
  for (const { days, share } of studied.leastActive.toReversed()) {
    const [expected, active] = [share * rows.length, countActive(silences, days)];
    if (expected < MISSING_LOG.expected || active > MISSING_LOG.share * expected) continue;
    const end = lastSeen >= 0 && lastSeen < day - 1 ? `ends on day ${Math.floor(lastSeen)}, and ` : "";
    refuse(
      `The log ${end}has events for ${active > 0 ? "hardly any" : "none"} of the ${counted(rows.length, "student")} in the ${days} days before day ${roundForText(day, 3)}, where the study always had many`,
    );
  }
  return Math.min(today, Math.max(day, Math.floor(lastSeen) + 1));
}
