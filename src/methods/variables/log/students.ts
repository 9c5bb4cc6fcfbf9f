import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import { counted, quote, quoteAll } from "../../../core/wording.ts";
import { makeTable, takeCells } from "../../../data/table/build.ts";
import { countLevels, labelsOf } from "../../../data/table/labels.ts";
import { checkHasRows, refuseMissing } from "../../../data/table/missing.ts";
import type { LabelColumn, Table } from "../../../data/table/types.ts";
import type { Store } from "./store.ts";

/** A roster of this size that matches nobody is a mistake, not chance. */
const FEWEST_TO_EXPECT_A_MATCH = 10;

/** Whose each event is: roster row `rowOfCode[codes[event]]`, which is -1 for a stranger. Code -1 is a missing id. */
export interface Owners {
  readonly codes: Int32Array;
  readonly rowOfCode: Int32Array;
  readonly notes: readonly Note[];
}

function idsIn(store: Store, name: string): Omit<LabelColumn, "type"> {
  if (store.rows === 0) return { codes: new Int32Array(0), levels: [] };
  const column = store.read(name, "text");
  return "codes" in column ? column : labelsOf(column);
}

/** A roster of everyone in the log, sorted by id. */
export function rosterFromLog(events: Store, student: string): Table {
  checkHasRows(events.rows);
  const { codes, levels } = labelsOf(events.read(student, "text"));
  const anEventOf = new Int32Array(levels.length);
  for (let row = 0; row < codes.length; row++) if (codes[row] >= 0) anEventOf[codes[row]] = row;
  return makeTable([events.find(student) ?? student], [takeCells(events.read(student), anEventOf)]);
}

/** Each id's row in the roster. */
export function indexRoster(roster: Store, student: string): Map<string, number> {
  if (roster.rows === 0) throw new CausalError("malformed-data", "The roster has no rows.");
  const { codes, levels } = idsIn(roster, student);
  const rowOfId = new Map<string, number>();
  for (let row = 0; row < codes.length; row++) {
    if (codes[row] < 0) refuseMissing(student, row, "take that row off the roster");
    const id = levels[codes[row]];
    const earlier = rowOfId.get(id);
    if (earlier !== undefined) {
      throw new CausalError(
        "duplicate-name",
        `The roster has student ${quote(id)} in rows ${earlier + 1} and ${row + 1}. Keep one row per student.`,
      );
    }
    rowOfId.set(id, row);
  }
  return rowOfId;
}

const simplifyId = (id: string) =>
  id
    .toLowerCase()
    .replace(/\s/g, "")
    .replace(/^0+(?=.)/, "");

function checkStrangers(
  strangers: readonly string[],
  matchesNobody: boolean,
  rowOfId: ReadonlyMap<string, number>,
  name: string,
): void {
  const rosterIds = [...rowOfId.keys()];
  const spellings = new Map(rosterIds.map((id) => [simplifyId(id), id]));
  const nearMiss = strangers.find((id) => spellings.has(simplifyId(id)));
  if (nearMiss !== undefined) {
    throw new CausalError(
      "unmatched-ids",
      `Column ${quote(name)} of the log has ${quote(nearMiss)} where the roster has ${quote(spellings.get(simplifyId(nearMiss)))}. They differ only by case, spaces or leading zeros: spell ids the same way in both.`,
    );
  }
  if (matchesNobody && rowOfId.size >= FEWEST_TO_EXPECT_A_MATCH) {
    throw new CausalError(
      "unmatched-ids",
      `No id in column ${quote(name)} of the log is on the roster. The log has ${quoteAll(strangers, 3)}; the roster has ${quoteAll(rosterIds, 3)}. Use the same ids in both.`,
    );
  }
}

/** Matches a column of the log to the roster, comparing ids as text. */
export function matchOwners(events: Store, name: string, rowOfId: ReadonlyMap<string, number>): Owners {
  const { codes, levels } = idsIn(events, name);
  const rowOfCode = Int32Array.from(levels, (id) => rowOfId.get(id) ?? -1);
  if (!rowOfCode.includes(-1)) return { codes, rowOfCode, notes: [] };
  const counts = countLevels(codes, levels.length);
  const strangers = levels.filter((_, code) => counts[code] > 0 && rowOfCode[code] < 0).sort();
  if (strangers.length === 0) return { codes, rowOfCode, notes: [] };
  checkStrangers(
    strangers,
    counts.every((count, code) => count === 0 || rowOfCode[code] < 0),
    rowOfId,
    name,
  );
  const strayEvents = counts.reduce((total, count, code) => total + (rowOfCode[code] < 0 ? count : 0), 0);
  const message = `Column ${quote(name)} of the log has ${counted(strangers.length, "id")} not on the roster, with ${counted(strayEvents, "event")} left out.`;
  return { codes, rowOfCode, notes: [{ code: "unmatched-ids", message }] };
}
