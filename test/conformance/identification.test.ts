import { expect, it } from "vitest";
import { createGraph } from "../../src/graph/graph.ts";
import {
  adjustmentSets,
  isAdjustmentSet,
  optimalAdjustmentSet,
} from "../../src/graph/identify/adjustment.ts";
import { findInstruments } from "../../src/graph/identify/instruments.ts";
import { describeShared, readSharedJson } from "../support/shared.ts";

const asText = (sets) => sets.map((set) => [...set].sort().join()).sort();
const listed = (instruments) =>
  instruments.map(({ instrument, minimalGiven }) => [instrument, asText(minimalGiven)]);

describeShared("graphs.json: identification", 60, () => {
  for (const { id, nodes, edges, latent, exposure, outcome, ...expected } of readSharedJson(
    "reference/sem/graphs.json",
  ).cases) {
    it(id, () => {
      const graph = createGraph({ nodes, edges, latent });
      const query = { treatment: exposure, outcome };
      expect(asText(adjustmentSets(graph, query))).toEqual(asText(expected.minimalAdjustmentSets));
      for (const { set, valid } of expected.adjustmentQueries) {
        expect(isAdjustmentSet(graph, { ...query, adjustFor: set }), set.join()).toBe(valid);
      }
      if (expected.minimalDirectEffectSets) {
        expect(asText(adjustmentSets(graph, { ...query, effect: "direct" }))).toEqual(
          asText(expected.minimalDirectEffectSets),
        );
      }
      if (expected.optimalAdjustmentSet)
        expect(optimalAdjustmentSet(graph, query)).toEqual(expected.optimalAdjustmentSet);
      if (expected.instruments) {
        const { instruments, complete } = findInstruments(graph, query);
        expect(listed(instruments)).toEqual(listed(expected.instruments));
        expect(complete).toBe(true);
      }
    });
  }
});
