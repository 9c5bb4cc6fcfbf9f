import type { Responses } from "./types.ts";

/** The answers of some students. Every code keeps its meaning, so the others remain, with no answers. */
export function selectStudents(responses: Responses, isKept: (student: number) => boolean): Responses {
  const { students, rows, correct, item, skill } = responses;
  const answers: number[] = [];
  const studentStart = new Int32Array(students.length + 1);
  for (let student = 0; student < students.length; student++) {
    const end = isKept(student) ? responses.studentStart[student + 1] : 0;
    for (let answer = responses.studentStart[student]; answer < end; answer++) answers.push(answer);
    studentStart[student + 1] = answers.length;
  }
  const entries: number[] = [];
  const skillStart = new Int32Array(answers.length + 1);
  answers.forEach((answer, kept) => {
    const end = responses.skillStart[answer + 1];
    for (let entry = responses.skillStart[answer]; entry < end; entry++) entries.push(skill[entry]);
    skillStart[kept + 1] = entries.length;
  });
  const picked = Int32Array.from(answers);
  return {
    ...responses,
    count: picked.length,
    rows: picked.map((answer) => rows[answer]),
    correct: new Uint8Array(picked.map((answer) => correct[answer])),
    item: item.length > 0 ? picked.map((answer) => item[answer]) : item,
    studentStart,
    skillStart,
    skill: Int32Array.from(entries),
  };
}
