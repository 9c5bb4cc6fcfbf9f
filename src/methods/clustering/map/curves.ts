// Learning curves before and after a change to the map, from the order in which students met the items.

import { rowNumbers } from "../../../numeric/grouping.ts";
import { fitCurves, ifPracticed } from "../../afm/proposals/curves.ts";
import {
  editMap,
  type MapChange,
  type MapProposal,
  type SkillModelRow,
} from "../../afm/proposals/proposal.ts";
import type { ItemClustering } from "../items/cluster.ts";
import type { ItemMap } from "./edits.ts";

/** The first attempts at the items in use, as AFM takes them, and the item of each. */
function listFirstAttempts({ students }: ItemClustering, isUsed: readonly boolean[]) {
  const [owners, items, rights]: number[][] = [[], [], []];
  for (const [student, { attempts, sequence }] of students.entries()) {
    for (const item of sequence ?? []) {
      if (!isUsed[item]) continue;
      owners.push(student);
      items.push(item);
      rights.push(Number(attempts[item] === 1));
    }
  }
  const answers = {
    studentNames: students.map(({ student }) => student),
    student: Int32Array.from(owners),
    correct: Uint8Array.from(rights),
    row: rowNumbers(items.length),
  };
  return { answers, item: Int32Array.from(items) };
}

/** The curves of the skills that a change touches, were it the only one made. Null if the order is unknown. */
export function traceChange(
  clustering: ItemClustering,
  map: ItemMap,
  change: MapChange,
): MapProposal["curves"] {
  const labelItems = (rows: readonly SkillModelRow[]) => {
    const labelOf = new Map(rows.map(({ item, skill }) => [item, skill]));
    return clustering.items.map(({ item }) => labelOf.get(item) ?? "");
  };
  const touched = [...new Set(change.edits.flatMap(({ from, into }) => [from, into]))];
  const present = labelItems(map.rows);
  const { answers, item } = listFirstAttempts(
    clustering,
    present.map((label) => touched.includes(label)),
  );
  if (item.length === 0) return null;
  const [before, after] = [present, labelItems(editMap(map, [change]))].map((labels) => {
    const codes = labels.map((label) => touched.indexOf(label));
    return fitCurves(
      answers,
      item.map((position) => codes[position]),
      touched,
    );
  });
  return ifPracticed({ before, after });
}
