import { expect, it } from "vitest";
import { createGraph } from "../../src/graph/graph.ts";
import { ges } from "../../src/methods/discovery/score-search.ts";
import { bdeuScore } from "../../src/methods/discovery/scores/bdeu.ts";
import { bicScore } from "../../src/methods/discovery/scores/bic.ts";
import { scoreGraph } from "../../src/methods/discovery/scores/score.ts";
import { expectClose } from "../support/assertions.ts";
import { discoveryCases } from "../support/discovery-cases.ts";
import { dataOfCase } from "../support/score-cases.ts";
import { edgesOf } from "../support/score-search.ts";
import { describeShared } from "../support/shared.ts";

describeShared("ges.json", 46, () => {
  it.each(discoveryCases("ges"))("$id", (reference) => {
    const data = dataOfCase(reference);
    const score =
      reference.score === "bic"
        ? bicScore(data, { penalty: reference.penalty })
        : bdeuScore(data, { sampleSize: reference.ess });
    expectClose(scoreGraph(score, createGraph({ edges: [] })), reference.emptyScore, 1e-8);
    expectClose(scoreGraph(score, createGraph({ edges: reference.dag })), reference.dagScore, 1e-8);
    if (reference.cpdag !== null) {
      const plain = ges(score, { extended: false });
      expect(edgesOf(plain)).toEqual(reference.cpdag);
      expectClose(plain.score, reference.dagScore, 1e-8);
    }
    expect(ges(score).score).toBeGreaterThanOrEqual(reference.dagScore * (1 + 1e-8));
  });
});
