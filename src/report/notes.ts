import type { Note } from "../core/note.ts";
import type { Audience } from "./document.ts";

/** The notes that may quote students' ids. */
const NAMING_STUDENTS = ["reference-student", "students-separated", "ids-without-match", "unmatched-ids"];
/** Quoted words, other than a column's name at the start of a message. */
const QUOTED_LIST = /(?<=(?<!^Column) )"(?:[^"\\]|\\.)*"(?:(?:,| and) "(?:[^"\\]|\\.)*")*/g;

export function wordNotes(notes: readonly Note[], { individuals }: Audience): string[] {
  return notes.map(({ code, message }) =>
    individuals || !NAMING_STUDENTS.includes(code) ? message : message.replace(QUOTED_LIST, "[withheld]"),
  );
}
