import type { Responses } from "./types.ts";

/**
 * For each entry, the student's earlier answers on its skill, from 0. An answer with two skills advances both.
 * Any other assignment of skills to the same answers may be passed, such as a split of one skill.
 */
export function countOpportunities(
  responses: Pick<Responses, "studentStart" | "skillStart" | "skill">,
  skillCount: number,
): Int32Array {
  const { studentStart, skillStart, skill } = responses;
  const opportunities = new Int32Array(skill.length);
  const seen = new Int32Array(skillCount);
  for (let student = 0; student + 1 < studentStart.length; student++) {
    const from = skillStart[studentStart[student]];
    const to = skillStart[studentStart[student + 1]];
    for (let entry = from; entry < to; entry++) opportunities[entry] = seen[skill[entry]]++;
    for (let entry = from; entry < to; entry++) seen[skill[entry]] = 0;
  }
  return opportunities;
}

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
