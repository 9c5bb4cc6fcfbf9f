// The live tutor, for every-function.mjs.
import { fitLogisticTracing, rebuildLearners, simulateTutor, tabulateSkills, toRows } from "@ilp/causal";

export const INPUTS = {
  liveTutor(scale) {
    const log = toRows(simulateTutor({ students: 100 * scale }).log);
    const model = fitLogisticTracing(log);
    const [state] = Object.values(rebuildLearners(model, log));
    return { size: "100 students", log, model, state, table: tabulateSkills(model, log) };
  },
};

const forLog = (run, { model, log }) => run(model, log);
const forCandidates = (run, { model, state, log }) => run(model, state, log);

export const BY_INPUT = {
  liveTutor: {
    startLearner: (run, { model }) => run(model),
    updateLearner: (run, { model, state, log }) => run(model, state, log[0]),
    assessLearner: (run, { model, state }) => run(model, state),
    predictNext: forCandidates,
    chooseNext: forCandidates,
    rebuildLearners: forLog,
    tabulateSkills: forLog,
    plotSkillTable: (run, { table }) => run(table, { individuals: true }),
  },
};
