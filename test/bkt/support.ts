import { createRandom } from "../../src/core/random.ts";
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

/** Sessions 1 to 30 days apart on three skills, which are forgotten with a half-life. `days` marks the gap before a session. */
export function simulateSessions({ students, halfLife, seed }) {
  const random = createRandom(seed);
  const rows = [];
  for (let student = 0; student < students; student++) {
    const known = { a: false, b: false, c: false };
    let time = Date.UTC(2026, 0, 5);
    for (let session = 0; session < 4; session++) {
      const days = session === 0 ? 0 : [1, 3, 10, 30][random.below(4)];
      time += days * 86_400_000;
      for (const skill of Object.keys(known)) {
        known[skill] &&= random.uniform() < 0.5 ** ((days * 86_400_000) / halfLife);
        for (let answer = 0; answer < 5; answer++) {
          time += 20_000 + random.below(60_000);
          const correct = Number(random.uniform() < (known[skill] ? 0.9 : 0.2));
          rows.push({ student, skill, correct, time, days: answer === 0 ? days : 0 });
          known[skill] ||= random.uniform() < 0.25;
        }
      }
    }
  }
  return rows;
}
