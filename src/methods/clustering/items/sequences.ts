// The order in which each student met the items, which learning curves need and clusters do not.

import { readSortKeys } from "../../../data/responses/cells.ts";
import { resolveColumns } from "../../../data/responses/read.ts";
import type { Responses, TutorLogOptions } from "../../../data/responses/types.ts";
import type { Data } from "../../../data/table/types.ts";

/** Where more of a student's successive items than this share a time, as under a column of dates, it gives no order. */
const MOST_TIED = 0.2;

/**
 * Per student, the items in the order of their first attempts. Null if the log does not say: the order of its rows
 * counts only where the caller asks for it, and settles no tie, so that it cannot change a clustering.
 *
 * @param among - The items to list, by their positions here.
 */
export function listSequences(
  log: Data,
  options: TutorLogOptions,
  { students, studentStart, items, item, rows }: Responses,
  among: readonly string[],
): number[][] | null {
  const { order, time } = resolveColumns(log, options);
  const name = order ?? time;
  if (name === null && options.order !== null && options.time !== null) return null;
  const keys = name === null ? null : readSortKeys(log, name);
  const positions = new Map(among.map((id, position) => [id, position]));
  const positionOf = items.map((id) => positions.get(id) ?? -1);
  let [ties, met] = [0, 0];
  const sequences = students.map((_, student) => {
    const firstKeys = new Map<number, number>();
    for (let answer = studentStart[student]; answer < studentStart[student + 1]; answer++) {
      const position = positionOf[item[answer]];
      if (position >= 0 && !firstKeys.has(position))
        firstKeys.set(position, keys?.[rows[answer]] ?? rows[answer]);
    }
    met += firstKeys.size;
    ties += firstKeys.size - new Set(firstKeys.values()).size;
    return [...firstKeys].sort((a, b) => a[1] - b[1] || a[0] - b[0]).map(([position]) => position);
  });
  return ties > MOST_TIED * met ? null : sequences;
}
