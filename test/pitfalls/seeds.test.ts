// Every seeded function together, since one call of Math.random anywhere would spoil the repeatability of all.
import { afterEach, describe, expect, it, vi } from "vitest";
import * as causal from "../../src/index.ts";

const graph = causal.createGraph({ edges: ["x --> m", "m --> y", "x --> y", "x --> w"] });
const { data } = causal.randomData(graph, { rows: 80 });
const question = { treatment: "m", outcome: "y", adjustFor: ["x"] };
const scm = causal.fitScm(data, graph);
const { log } = causal.simulateTutor({ students: 30, skills: 2 });
const items = causal.simulateItems({ students: 100, items: 20 }).log;
const course = causal.simulateCourse({ students: 120 });
const { events, start, cutoff } = course.options;

/** Each gives a part of its result that depends on the draws, and that does not hold the seed itself. */
const DRAWING = {
  randomDag: (seed) => causal.randomDag(10, { seed }).edges,
  randomData: (seed) => causal.randomData(graph, { rows: 10, seed }).data,
  simulateCourse: (seed) => causal.toRows(causal.simulateCourse({ students: 20, seed }).students),
  simulateTutor: (seed) => causal.toRows(causal.simulateTutor({ students: 3, seed }).log),
  simulateAfm: (seed) => causal.toRows(causal.simulateAfm({ students: 3, seed }).log),
  simulateItems: (seed) => causal.toRows(causal.simulateItems({ students: 20, seed }).log),
  simulateIntervention: (seed) => causal.simulateIntervention(scm, { shift: { m: 1 }, seed }).after,
  bootstrapGraph: (seed) =>
    causal.bootstrapGraph(data, (rows) => causal.pc(rows), { replicates: 30, seed }).edges,
  fitSem: (seed) => causal.fitSem(data, graph, { bootstrap: 20, seed }).parameters,
  estimateEffect: (seed) => causal.estimateEffect(data, { ...question, bootstrap: 40, seed }).interval,
  checkEffect: (seed) => causal.checkEffect(data, { ...question, seed }).placebo,
  crossValidateBkt: (seed) => causal.crossValidateBkt(log, { seed }).rmse,
  crossValidateAfm: (seed) => causal.crossValidateAfm(log, { seed }).rmse,
  fitAutoencoder: (seed) => causal.fitAutoencoder(data, { epochs: 5, latent: 2, seed }).codes,
  searchVariables: (seed) =>
    causal.searchVariables(events, { roster: course.students, outcome: "exam", start, cutoff, seed })
      .baselineR2,
  analyze: (seed) =>
    causal
      .analyze(course.students, { ...course.options, seed })
      .effects.map((effect) => effect.resampledInterval),
};

/** These search from random starts, and may well reach one answer from any seed. */
const SEARCHING = {
  boss: (seed) => causal.boss(data, { seed }),
  fitBkt: (seed) => causal.fitBkt(log, { seed }),
  fitGmm: (seed) => causal.fitGmm(data, { components: 2, seed }),
  clusterItems: (seed) => causal.clusterItems(items, { embedding: "spectral", seed }),
};

afterEach(() => vi.restoreAllMocks());

describe("seeded functions", () => {
  it.each(Object.entries({ ...DRAWING, ...SEARCHING }))(
    "Seeds: %s repeats with seed 0, and leaves global randomness alone",
    (_, call) => {
      const random = vi.spyOn(Math, "random");
      const [first, second] = [call(0), call(0)];
      expect(random).not.toHaveBeenCalled();
      expect(Math.random).toBe(random);
      expect(second).toEqual(first);
    },
  );

  it.each(Object.entries(DRAWING))('Seeds: "1" and "11" give %s different streams', (_, call) => {
    expect(call("1")).not.toEqual(call("11"));
  });
});
