import { CausalError } from "../core/error.ts";
import { quote } from "../core/wording.ts";
import { DAY, parseIsoTime } from "../table/time.ts";
import type { Zone } from "../table/zone.ts";
import { MILLISECONDS_PER, type PointInTime, type TimeUnit } from "./options.ts";

/** About the year 10,000. */
export const LATEST_TIME = 2.5e14;

/** An option's time in milliseconds. */
export function instantOf(
  name: string,
  point: PointInTime,
  timeUnit: TimeUnit | undefined,
  zone: Zone,
): number {
  if (point instanceof Date) return point.getTime();
  if (typeof point === "number") {
    const instant =
      timeUnit === "days" ? Math.round(point * DAY) : point * MILLISECONDS_PER[timeUnit ?? "milliseconds"];
    if (Math.abs(instant) <= LATEST_TIME) return instant;
    throw new CausalError(
      "invalid-option",
      `${name} is ${point} ${timeUnit}, which is thousands of years away. Check timeUnit.`,
    );
  }
  const time = parseIsoTime(point);
  if (time) return time.wallClock ? zone.toInstant(time.value) : time.value;
  throw new CausalError(
    "invalid-option",
    `${name} must be an ISO date or time that exists, such as "2024-01-08", got ${quote(point)}.`,
  );
}
