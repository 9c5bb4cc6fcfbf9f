import { createRandom } from "../../src/core/random.ts";
import { sigmoid } from "../../src/numeric/distributions/logit.ts";

/** Rows from `draw(random)`. */
export function simulateRows(count, seed, draw) {
  const random = createRandom(seed);
  return Array.from({ length: count }, () => draw(random));
}

/** prior -> minutes -> quizzes -> exam, with minutes and prior also acting on the exam directly. */
export const drawLinear = ({ normal }) => {
  const prior = 50 + 10 * normal();
  const minutes = Math.max(0, 20 + prior + 25 * normal());
  const quizzes = Math.max(0, Math.round(1 + 0.05 * minutes + 1.5 * normal()));
  return { prior, minutes, quizzes, exam: 10 + 0.4 * prior + 0.1 * minutes + 2 * quizzes + 6 * normal() };
};
export const LINEAR_EDGES = [
  "prior --> minutes",
  "minutes --> quizzes",
  "prior --> exam",
  "minutes --> exam",
  "quizzes --> exam",
];

/** effort -> tutoring (0/1) and track (a category) -> exam. `lift` is added to effort with all noise kept. */
export function drawDiscrete({ normal, uniform }, lift = 0) {
  const effort = normal() + lift;
  const tutoring = Number(uniform() < sigmoid(1.5 * effort));
  const scores = [0, effort, -effort].map((score) => score - Math.log(-Math.log(uniform())));
  const track = ["core", "fast", "slow"][scores.indexOf(Math.max(...scores))];
  return {
    effort,
    tutoring,
    track,
    exam: 50 + 8 * tutoring + { core: 0, fast: 5, slow: -5 }[track] + 3 * normal(),
  };
}
export const DISCRETE_EDGES = [
  "effort --> tutoring",
  "effort --> track",
  "tutoring --> exam",
  "track --> exam",
];
