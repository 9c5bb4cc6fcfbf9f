// Which gaps between answers are breaks, over which a skill can fade.

import { MINUTE } from "../time/iso.ts";
import type { TimeScale } from "./types.ts";

const SHORTEST_BREAK_MINUTES = 10;
/** The same in a log whose unit is unknown, in typical gaps between answers. */
const SHORTEST_BREAK_GAPS = 32;
/** Where most answers are a sitting of their own, a break must start this far below the long gaps. */
const LEAST_RANGE = 16;

/** A shorter gap is mostly the time taken to answer. Wrong answers take longer, so it would give the answer away. */
export function shortestBreak(scale: TimeScale, typicalGap: number, longGap: number): number {
  return scale === "dates"
    ? SHORTEST_BREAK_MINUTES * MINUTE
    : Math.min(SHORTEST_BREAK_GAPS * typicalGap, longGap / LEAST_RANGE);
}
