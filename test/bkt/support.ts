import { toRows } from "../../src/data/index.ts";
import { simulateTutor } from "../../src/io/simulate/tutor.ts";

export const PARAMS = { prior: 0.3, learn: 0.1, guess: 0.2, slip: 0.1 };

export const simulateRows = (options) => toRows(simulateTutor(options).log);

/** A log of one skill from one text of answers per student. */
export const logOf = (texts, skill = "a") =>
  texts.flatMap((text, student) => [...text].map((digit) => ({ student, skill, correct: Number(digit) })));

/** The oracle: the probability of the answers jointly with each path of hidden states. */
export function enumeratePaths({ prior, learn, guess, slip, forget = 0 }, answers) {
  return Array.from({ length: 2 ** answers.length }, (_, bits) => {
    const states = answers.map((_, at) => (bits >> at) & 1);
    const probability = states.reduce((product, state, at) => {
      const toKnown = at === 0 ? prior : states[at - 1] ? 1 - forget : learn;
      const right = state ? 1 - slip : guess;
      return product * (state ? toKnown : 1 - toKnown) * (answers[at] ? right : 1 - right);
    }, 1);
    return { states, probability };
  });
}

export const totalOf = (paths) => paths.reduce((sum, { probability }) => sum + probability, 0);

/** Each student's answers on a skill, from rows that are in order. */
export function sequencesOf(rows, skill) {
  const byStudent = new Map();
  for (const row of rows.filter((row) => row.skill === skill)) {
    byStudent.set(row.student, [...(byStudent.get(row.student) ?? []), row.correct]);
  }
  return [...byStudent.values()];
}
