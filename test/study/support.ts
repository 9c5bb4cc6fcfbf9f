import { createRandom } from "../../src/core/random.ts";

export const up = { direction: "up" };

/** prior -> hours -> quizzes -> exam, with prior -> exam; clicks only follow prior. */
export function drawRoster(seed, count = 600, change = (row) => row) {
  const random = createRandom(seed);
  const { normal, below } = random;
  return Array.from({ length: count }, (_, index) => {
    const prior = normal();
    const hours = 10 + 2 * prior + 2 * normal();
    const quizzes = Math.max(0, Math.round(0.6 * hours + 1.5 * normal()));
    const clicks = 100 + 20 * prior + 10 * normal();
    const exam = 45 + 5 * prior + 2 * quizzes + 5 * normal();
    return change(
      { student: `s${index}`, prior, track: ["a", "b", "c"][below(3)], hours, quizzes, clicks, exam },
      random,
    );
  });
}

export const ROSTER_OPTIONS = {
  outcome: "exam",
  background: ["prior", "track"],
  behavior: ["hours", "quizzes", "clicks"],
  replicates: 40,
};
export const TRUE_EFFECTS = { hours: 1.2, quizzes: 2, clicks: 0 };

export const effectOf = ({ effects }, name) => effects.find(({ variable }) => variable === name);
export const claimsOf = ({ effects }) =>
  effects.filter(({ supported }) => supported).map(({ variable }) => variable);
export const noteOf = ({ notes }, wanted) =>
  notes
    .filter(({ code }) => code === wanted)
    .map(({ message }) => message)
    .join("\n");
export const covers = ({ interval }, value) => interval[0] <= value && value <= interval[1];
