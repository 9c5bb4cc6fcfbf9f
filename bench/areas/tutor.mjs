import * as causal from "@ilp/causal";
import { timeCalls } from "../support/clock.mjs";

const FITS = {
  BKT: causal.fitBkt,
  "contextual BKT": causal.fitContextualBkt,
  "logistic tracing": causal.fitLogisticTracing,
  IRT: causal.fitIrt,
};

/** A student with 40 answers, and 1,000 rows of others as both the answers and the candidates. */
function prepare(fitTo) {
  const rows = causal.toRows(causal.simulateTutor({ students: 200, skills: 20, items: 50 }).log);
  const model = fitTo(rows);
  const past = rows.filter((_, at) => at % 5 === 0).slice(0, 40);
  const state = past.reduce((own, row) => causal.updateLearner(model, own, row), causal.startLearner(model));
  return { model, state, candidates: rows.slice(1000, 2000) };
}

/** Each update starts from the same state, which so stays small. */
const updateAll = ({ model, state, candidates }) =>
  candidates.map((row) => causal.updateLearner(model, state, row));

export const workloads = Object.entries(FITS).map(([name, fitTo]) => ({
  name: `chooseNext among 1,000 candidates, ${name}`,
  prepare: () => prepare(fitTo),
  run: ({ model, state, candidates }) => causal.chooseNext(model, state, candidates),
  check: ({ ranking }) => ({ ok: ranking.length > 0, text: `${ranking.length} ranked` }),
  goal: 1,
  peer: {
    name: "1,000 of our updates",
    time: async (input) => (await timeCalls(() => updateAll(input))).best,
  },
}));
