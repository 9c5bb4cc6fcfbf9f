import { fitRasch, lfa, simulateAfm } from "@ilp/causal";

const FACTORS = { factors: ["direction"] };

export const INPUTS = {
  skillMap: {
    dimensions: { students: 100, items: 12 },
    build({ students, items }) {
      const { log } = simulateAfm({
        students,
        itemsPerSkill: items,
        factors: { direction: ["forward", "backward"] },
        splits: [{ skill: "area", factor: "direction", value: "backward", intercept: -1.8, slope: 0.45 }],
      });
      return { found: lfa(log, FACTORS), search: lfa(log, { ...FACTORS, maxModels: 20 }) };
    },
  },
  rasch: { from: "answerLog", build: ({ log }) => ({ log, rasch: fitRasch(log) }) },
};

const forFound = (run, { found }) => run(found);

export const BY_INPUT = {
  answerLog: { "lfa/proposals": (run, { log }) => run(log, FACTORS) },
  skillMap: {
    applyProposals: forFound,
    plotProposal: forFound,
    withoutStudents: forFound,
    plotLfaSearch: (run, { search }) => run(search),
  },
  rasch: { predictRasch: (run, { rasch, log }) => run(rasch, log) },
};
