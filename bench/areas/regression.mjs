import { fitRegression } from "@ilp/causal";
import seedrandom from "seedrandom";

/** fixest's time goes with a yardstick of 0.0315, and recorded times with one of 0.04. */
const FIXEST_SECONDS = (0.405 * 0.04) / 0.0315;
const SLOPES = [0.3, -0.2, 0.1];

/** Ten marks for each of 100,000 pupils, from 5,000 teachers in 250 schools. One mark in twenty is from another school. */
function simulateMarks() {
  const uniform = seedrandom.alea("marks");
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  const pick = (count) => Math.floor(uniform() * count);
  const quality = Array.from({ length: 5000 }, () => 0.3 * normal());
  const [pupil, teacher, x1, x2, x3, y] = Array.from({ length: 6 }, () => new Float64Array(1_000_000));
  for (let id = 0; id < 100_000; id++) {
    const [ability, home] = [normal(), pick(250)];
    for (let row = 10 * id; row < 10 * id + 10; row++) {
      pupil[row] = id;
      teacher[row] = 20 * (uniform() < 0.05 ? pick(250) : home) + pick(20);
      x1[row] = 0.4 * ability + normal();
      x2[row] = quality[teacher[row]] + normal();
      x3[row] = pick(2);
      y[row] =
        ability +
        quality[teacher[row]] +
        SLOPES[0] * x1[row] +
        SLOPES[1] * x2[row] +
        SLOPES[2] * x3[row] +
        normal();
    }
  }
  return { pupil, teacher, x1, x2, x3, y };
}

export const workloads = [
  {
    name: "fitRegression, 1M rows, two absorbed factors",
    prepare: simulateMarks,
    run: (marks) =>
      fitRegression(marks, "y ~ x1 + x2 + x3", { absorb: ["pupil", "teacher"], cluster: "teacher" }),
    check({ coefficients }) {
      const worst = Math.max(
        ...coefficients.map(({ estimate, se }, j) => Math.abs(estimate - SLOPES[j]) / se),
      );
      return {
        ok: coefficients.length === 3 && worst < 4,
        text: `within ${worst.toFixed(1)} standard errors of the truth`,
      };
    },
    goal: 2,
    peer: { name: "fixest", recordedSeconds: FIXEST_SECONDS },
  },
];
