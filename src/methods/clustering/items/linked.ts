// Whether students' answers tie all the items together.

import type { Note } from "../../../core/note.ts";
import { counted, quoteAll } from "../../../core/wording.ts";
import { linkedSets } from "../../../numeric/linked-sets.ts";
import { groupItems } from "../points.ts";
import type { AttemptScores } from "./vectors.ts";

/** Items that share no student look unrelated whatever their skills, so no cluster can be judged across such sets. */
export function noteUnlinked({ items, students, needed }: AttemptScores): Note[] {
  const starts = new Int32Array(students.length + 1);
  const tried = new Int32Array(needed.length);
  for (let student = 0, count = 0; student < students.length; student++) {
    for (let item = 0; item < items.length; item++)
      if (needed[item * students.length + student] > 0) tried[count++] = item;
    starts[student + 1] = count;
  }
  const setOf = linkedSets(starts, tried, items.length);
  const sets = groupItems([...items.keys()], (item) => setOf[item]);
  if (sets.length === 1) return [];
  const [first, second] = sets.map((set) =>
    quoteAll(
      set.map((item) => items[item]),
      3,
    ),
  );
  const message = `The clusters cannot be trusted: the items fall into ${counted(sets.length, "set")} that no student links, such as ${first} against ${second}. Cluster each set apart with the items option, or give the classes some common items.`;
  return [{ code: "untrusted-clusters", message }];
}
