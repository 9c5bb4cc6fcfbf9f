// From the user's columns to checked spells: when each row was at risk, and how it ended.

import { CausalError } from "../../core/error.ts";
import { indexOfName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { aText, oneOf, optional } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { labelColumn, makeTable, numberColumn, takeCells } from "../../data/table/build.ts";
import { aKey, keyName, readIds } from "../../data/table/keys.ts";
import { type Labels, labelsOf } from "../../data/table/labels.ts";
import { checkHasRows, keepComplete, refuseValue } from "../../data/table/missing.ts";
import { numbersOf, rowCount } from "../../data/table/read.ts";
import type { Column, Data, Key, Table } from "../../data/table/types.ts";
import type { Units } from "../../model/units.ts";
import { gather, groupRows } from "../../numeric/grouping.ts";
import { spellColumn } from "../regression/formula.ts";
import { evaluateOnRoster } from "../variables/evaluate.ts";
import { openStore } from "../variables/log/store.ts";
import type { Spells } from "./risk-sets.ts";
import type { SpellColumns } from "./types.ts";

export const spellFields = () => ({
  time: aText(),
  event: aText(),
  start: optional(aText()),
  student: optional(aKey()),
  missing: optional(oneOf("error", "drop"), "error"),
});

export const unitsOf = ({ codes, levels }: Labels): Units => ({ count: levels.length, unitOfRow: codes });

export interface SpellRows extends Spells {
  /** The kinds of event, if there is a `censored` label. Each row's `event` is then its position here plus 1. */
  readonly states: readonly string[];
  /** The columns that `event` reads. */
  readonly eventColumns: readonly string[];
  /** The position in the data of each row. */
  readonly kept: Int32Array;
  readonly notes: readonly Note[];
  /** One of the keys that were asked for, in these rows. */
  labelsIn(key: Key): Labels;
}

function readFlags(column: Column, name: string): Float64Array {
  if ("codes" in column) {
    const example = quote(column.levels[0] ?? "");
    throw new CausalError(
      "wrong-type",
      `The event ${quote(name)} has labels. Say which counts, as in '${name} == ${example}'. For competing risks, give survivalCurves the label for no event as censored.`,
    );
  }
  const { values } = column;
  for (let row = 0; row < values.length; row++) {
    if (values[row] * (1 - values[row]) !== 0 && !Number.isNaN(values[row]))
      refuseValue(
        name,
        row,
        values[row],
        "1 where the student left, and 0 where they were last seen enrolled",
      );
  }
  return values;
}

function readStates(column: Column, censored: string) {
  const { codes, levels } = labelsOf(column);
  const none = indexOfName(censored, levels, "level");
  const numberOf = (code: number) => (code === none ? 0 : code + Number(code < none));
  return {
    states: levels.toSpliced(none, 1),
    values: Float64Array.from(codes, (code) => (code < 0 ? Number.NaN : numberOf(code))),
  };
}

function checkOrder(time: Float64Array, start: Float64Array | undefined, options: SpellColumns): void {
  for (let row = 0; row < time.length; row++) {
    if (!(start ? time[row] <= start[row] : time[row] < 0)) continue;
    const end = `Row ${row + 1} ends at ${time[row]} (${quote(options.time)})`;
    throw new CausalError(
      "invalid-value",
      start
        ? `${end}, which is not after its start at ${start[row]} (${quote(options.start)}). Correct it, or leave out rows with no time at risk.`
        : `${end}, before the start at 0. Leave out those who left before the start, or name each row's own start.`,
    );
  }
}

/** Refuses a student who is at risk twice at one time, or again after leaving. */
function checkHistories({ start, time, event, kept }: SpellRows, { codes, levels }: Labels): void {
  const { starts, rows } = groupRows(codes, levels.length);
  for (let student = 0; student < levels.length; student++) {
    const own = rows.subarray(starts[student], starts[student + 1]).sort((a, b) => time[a] - time[b]);
    for (let at = 1; at < own.length; at++) {
      const [before, row] = [own[at - 1], own[at]];
      const overlaps = !start || start[row] < time[before];
      if (!overlaps && event[before] === 0) continue;
      throw new CausalError(
        "invalid-value",
        `Rows ${kept[before] + 1} and ${kept[row] + 1} are one student's, ${overlaps ? "and overlap in time" : "who had left by the second"}. Give each spell its own start, or add the course or term to student.`,
      );
    }
  }
}

/**
 * The complete rows as spells.
 * @param keys - Groups, strata and clusters. Those that are undefined are passed over.
 * @param predictors - Further columns that must be complete.
 */
export function readSpells(
  data: Data,
  options: SpellColumns & { readonly censored?: string | number },
  keys: readonly (Key | undefined)[],
  predictors: Pick<Table, "names" | "columns"> = { names: [], columns: [] },
): SpellRows {
  const allRows = rowCount(data);
  checkHasRows(allRows);
  const store = openStore(data);
  const readTimes = (name: string) => {
    // Where rows have starts of their own, -1 is a time like any other, and no code for a missing cell.
    if (options.start !== undefined) store.holdsDays(name);
    return numbersOf(store.read(name), name);
  };
  const time = readTimes(options.time);
  const start = options.start === undefined ? undefined : readTimes(options.start);
  checkOrder(time, start, options);
  const { column, reads } = evaluateOnRoster(data, options.event);
  const { states, values } =
    options.censored === undefined
      ? { states: [], values: readFlags(column, options.event) }
      : readStates(column, String(options.censored));

  // Names are spelled as in a formula, so that one name is one column, whose gaps are the same in all of its roles.
  const used = new Map<string, Column>([[spellColumn(options.time), numberColumn(time)]]);
  if (start) used.set(spellColumn(options.start ?? ""), numberColumn(start));
  used.set(spellColumn(options.event), numberColumn(values));
  const labels = new Map<string, Labels>();
  for (const key of [...keys, options.student]) {
    if (key === undefined || labels.has(keyName(key))) continue;
    const ids = readIds(data, key);
    labels.set(keyName(key), ids);
    used.set(spellColumn(keyName(key)), labelColumn(ids.codes, ids.levels));
  }
  for (const [j, name] of predictors.names.entries()) used.set(name, predictors.columns[j]);
  const all = makeTable([...used.keys()], [...used.values()]);
  const { kept, notes } = keepComplete(all, all.names, options.missing ?? "error");
  const take = (cells: Float64Array) => (kept.length === allRows ? cells : gather(cells, kept));
  const rows: SpellRows = {
    start: start && take(start),
    time: take(time),
    event: take(values),
    states,
    eventColumns: reads,
    kept,
    notes,
    labelsIn(key) {
      const ids = labels.get(keyName(key)) as Labels;
      return kept.length === allRows ? ids : labelsOf(takeCells(labelColumn(ids.codes, ids.levels), kept));
    },
  };
  if (!rows.event.some((flag) => flag > 0)) {
    throw new CausalError(
      "too-few-rows",
      `There are no events: ${quote(options.event)} marks none of the ${kept.length} rows used as having left. Check that column, or follow the students for longer.`,
    );
  }
  if (options.student !== undefined) checkHistories(rows, rows.labelsIn(options.student));
  return rows;
}
