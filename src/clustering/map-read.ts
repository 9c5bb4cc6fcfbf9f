// A clustering and a knowledge map, checked and joined by item.
import { CausalError } from "../core/error.ts";
import { checkDistinct } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { aNumber, aProbability, arrayOf, aText, objectWith, optional, shapeOf } from "../core/saved.ts";
import { counted, quote, quoteAll } from "../core/wording.ts";
import { refuseMissing } from "../table/missing.ts";
import { readLabels } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import type { ClusteredItem, ItemClustering } from "./item-types.ts";

export interface LabeledItem extends ClusteredItem {
  readonly label: string;
  /** Its position in the clustering. */
  readonly index: number;
}

export interface MapLevel {
  readonly level: string;
  /** Every labeled item of the map, clustered or not. */
  readonly labelOf: ReadonlyMap<string, string>;
  /** The clustered items that have a label. */
  readonly items: readonly LabeledItem[];
}

export function checkClustering(clustering: ItemClustering): void {
  const item = objectWith({
    item: aText,
    cluster: aNumber,
    stability: aProbability,
    difficulty: aNumber,
    x: aNumber,
    y: aNumber,
  });
  objectWith({ items: arrayOf(item), notes: arrayOf(objectWith({ code: aText })) })(clustering, "clustering");
  const { length } = clustering.items;
  const attempts = shapeOf(
    `${length} counts`,
    (value) =>
      Array.isArray(value) &&
      value.length === length &&
      value.every((count) => Number.isInteger(count) && count >= 0),
  );
  optional(arrayOf(objectWith({ student: aText, attempts })))(clustering.students, "clustering.students");
  checkDistinct(
    clustering.items.map(({ item: name }) => name),
    "the clustering",
  );
}

function readLevel(map: Data, level: string, ids: readonly string[], clustering: ItemClustering): MapLevel {
  const { codes, levels } = readLabels(map, level);
  const labelOf = new Map(
    ids.flatMap((id, row) => (codes[row] < 0 ? [] : [[id, levels[codes[row]]] as const])),
  );
  const items = clustering.items.flatMap((item, index) => {
    const label = labelOf.get(item.item);
    return label === undefined ? [] : { ...item, label, index };
  });
  if (items.length >= 2) return { level, labelOf, items };
  throw new CausalError(
    "too-few-rows",
    `Level ${quote(level)} labels ${counted(items.length, "clustered item")}. It needs two or more.`,
  );
}

export function readMap(clustering: ItemClustering, map: Data, itemName: string, names: readonly string[]) {
  const { codes, levels: mapped } = readLabels(map, itemName);
  if (codes.includes(-1)) refuseMissing(itemName, codes.indexOf(-1), "remove the row");
  const ids = Array.from(codes, (code) => mapped[code]);
  checkDistinct(ids, "the map, which needs one row per item");
  const listed = new Set(ids);
  const unlisted = clustering.items.map(({ item }) => item).filter((item) => !listed.has(item));
  if (unlisted.length === clustering.items.length) {
    throw new CausalError(
      "unmatched-ids",
      `The map lists none of the clustered items, such as ${quoteAll(unlisted, 3)}. Use the same ids in column ${quote(itemName)}.`,
    );
  }
  const levels = names.map((level) => readLevel(map, level, ids, clustering));
  const notes: Note[] = [];
  const note = (count: number, code: string, message: string) => count > 0 && notes.push({ code, message });
  const matched = clustering.items.length - unlisted.length;
  note(
    unlisted.length,
    "items-not-in-map",
    `The map leaves out ${counted(unlisted.length, "clustered item")}: ${quoteAll(unlisted)}.`,
  );
  note(
    ids.length - matched,
    "items-not-clustered",
    `The clustering leaves out ${counted(ids.length - matched, "item")} of the map, whose labels stay as they are.`,
  );
  for (const { level, items } of levels) {
    note(
      matched - items.length,
      "items-unlabeled",
      `Level ${quote(level)} has no label for ${counted(matched - items.length, "item")}.`,
    );
  }
  return { levels, notes };
}
