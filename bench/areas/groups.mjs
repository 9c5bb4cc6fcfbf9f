import { compareGroups } from "@ilp/causal";
import seedrandom from "seedrandom";

/** The last band is 4 marks above the first. */
function simulateRoster() {
  const uniform = seedrandom.alea("groups");
  return Array.from({ length: 100_000 }, (_, row) => {
    const gpa = uniform();
    return { sex: "fm"[row % 2], band: "abcde"[row % 5], gpa, exam: 10 * gpa + (row % 5) + 20 * uniform() };
  });
}

export const workloads = [
  {
    name: "compareGroups, 100,000 students, two groups crossed",
    prepare: simulateRoster,
    run: (roster) => compareGroups(roster, { outcome: "exam", groups: ["sex", "band"], adjustFor: ["gpa"] }),
    check({ comparisons }) {
      const { estimate } = comparisons[1].levels[4].adjusted;
      return { ok: Math.abs(estimate - 4) < 0.3, text: `a gap of ${estimate.toFixed(2)}, for a true 4` };
    },
    limitSeconds: 1,
  },
];
