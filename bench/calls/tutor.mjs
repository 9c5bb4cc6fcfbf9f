// The live tutor, for every-function.mjs.
import { rebuildLearners, tabulateSkills, toRows } from "@ilp/causal";

export const INPUTS = {
  liveTutor: {
    from: "tracing",
    build({ log, model }) {
      const candidates = toRows(log).slice(0, 1000);
      const [state] = Object.values(rebuildLearners(model, log));
      return { log, model, state, candidates, table: tabulateSkills(model, log) };
    },
  },
};

const forLog = (run, { model, log }) => run(model, log);
const forCandidates = (run, { model, state, candidates }) => run(model, state, candidates);

export const BY_INPUT = {
  liveTutor: {
    startLearner: (run, { model }) => run(model),
    updateLearner: (run, { model, state, candidates }) => run(model, state, candidates[0]),
    assessLearner: (run, { model, state }) => run(model, state),
    predictNext: forCandidates,
    chooseNext: forCandidates,
    rebuildLearners: forLog,
    tabulateSkills: forLog,
    plotSkillTable: (run, { table }) => run(table, { individuals: true }),
  },
};
