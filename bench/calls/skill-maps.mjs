import { fitRasch, lfa, simulateAfm } from "@ilp/causal";

export const INPUTS = {
  skillMap(scale) {
    const { log } = simulateAfm({
      students: 100 * scale,
      factors: { direction: ["forward", "backward"] },
      splits: [{ skill: "area", factor: "direction", value: "backward", intercept: -1.8, slope: 0.45 }],
    });
    return { size: "4,800 answers", log, found: lfa(log, { factors: ["direction"] }), rasch: fitRasch(log) };
  },
};

export const BY_INPUT = {
  skillMap: {
    applyProposals: (run, { found }) => run(found),
    plotProposal: (run, { found }) => run(found),
    withoutStudents: (run, { found }) => run(found),
    predictRasch: (run, { rasch, log }) => run(rasch, log),
  },
};
