import { fitCox } from "@ilp/causal";
import seedrandom from "seedrandom";

/** survival's time goes with a yardstick of 0.0315, and recorded times with one of 0.04. */
const SURVIVAL_SECONDS = (0.735 * 0.04) / 0.0315;
const SLOPES = Array.from({ length: 10 }, (_, j) => (j % 2 ? -0.5 : 0.5) / (j + 1));
const NAMES = SLOPES.map((_, j) => `x${j}`);

/** Seven numbers and three flags for each student. Times are whole days, so ties are heavy. */
function simulateStays(rows = 200_000) {
  const uniform = seedrandom.alea("stays");
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  const data = Object.fromEntries([...NAMES, "days", "left"].map((name) => [name, new Float64Array(rows)]));
  for (let row = 0; row < rows; row++) {
    let logHazard = 0;
    for (const [j, name] of NAMES.entries()) {
      data[name][row] = j < 7 ? normal() : Number(uniform() < 0.5);
      logHazard += SLOPES[j] * data[name][row];
    }
    const leaves = Math.ceil((-400 * Math.log(1 - uniform())) / Math.exp(logHazard));
    const ends = 100 + Math.floor(266 * uniform());
    data.days[row] = Math.min(leaves, ends);
    data.left[row] = Number(leaves <= ends);
  }
  return data;
}

export const workloads = [
  {
    name: "fitCox, 200,000 rows",
    prepare: simulateStays,
    run: (stays) => fitCox(stays, `~ ${NAMES.join(" + ")}`, { time: "days", event: "left" }),
    check({ coefficients }) {
      const worst = Math.max(
        ...coefficients.map(({ estimate, se }, j) => Math.abs(estimate - SLOPES[j]) / se),
      );
      return { ok: worst < 4, text: `within ${worst.toFixed(1)} standard errors of the truth` };
    },
    goal: 5,
    peer: { name: "survival", recordedSeconds: SURVIVAL_SECONDS },
  },
];
