import type { Responses } from "./types.ts";

/** The student of each answer. */
export function studentOfAnswers({
  studentStart,
  count,
}: Pick<Responses, "studentStart" | "count">): Int32Array {
  const students = new Int32Array(count);
  for (let student = 0; student + 1 < studentStart.length; student++) {
    students.fill(student, studentStart[student], studentStart[student + 1]);
  }
  return students;
}

/** Values per answer as a column of the input's length, NaN in the rows that were not used. */
export function toInputRows(
  { rows, inputRows }: Pick<Responses, "rows" | "inputRows">,
  values: ArrayLike<number>,
): Float64Array {
  const column = new Float64Array(inputRows).fill(Number.NaN);
  for (let answer = 0; answer < rows.length; answer++) column[rows[answer]] = values[answer];
  return column;
}
