import { expect, it } from "vitest";
import { fci } from "../../src/methods/discovery/constraint/fci.ts";
import { pc } from "../../src/methods/discovery/constraint/pc.ts";
import { boss, ges } from "../../src/methods/discovery/score-search.ts";
import { bdeuScore } from "../../src/methods/discovery/scores/bdeu.ts";
import { expectClose } from "../support/assertions.ts";
import { discoveryCases, testOfCase } from "../support/discovery-cases.ts";
import { dataOfCase } from "../support/score-cases.ts";
import { edgesOf, everyDag, isAllowed, sumOfLocals } from "../support/score-search.ts";
import { describeShared } from "../support/shared.ts";

describeShared("sewell-shah.json", 6, () => {
  const cases = discoveryCases("sewell-shah");
  const heckerman = cases.find(({ id }) => id === "heckerman");
  const { discrete: names, noParents, noChildren, best } = heckerman;
  const score = bdeuScore(dataOfCase(heckerman), { sampleSize: heckerman.ess });
  const forbidden = names
    .flatMap((from) => names.map((to) => [from, to]))
    .filter(([from, to]) => noParents.includes(to) || noChildren.includes(from));

  it("ranks the same two DAGs first among all that the knowledge allows", () => {
    const ranked = everyDag(names)
      .filter((dag) => dag.every((pair) => isAllowed({ forbidden }, ...pair)))
      .map((dag) => ({ dag: dag.map((pair) => pair.join(" --> ")).sort(), total: sumOfLocals(score, dag) }))
      .sort((a, b) => b.total - a.total);
    expect(ranked).toHaveLength(heckerman.candidates);
    for (const [rank, { dag, dagScore }] of best.entries()) {
      expect(ranked[rank].dag).toEqual(dag);
      expectClose(ranked[rank].total, dagScore, 1e-8);
    }
  });

  it.each([ges, boss])("%o finds the best of them", (search) => {
    const found = search(score, { knowledge: { forbidden } });
    expect(edgesOf(found)).toEqual(best[0].dag);
    expectClose(found.score, best[0].dagScore, 1e-8);
  });

  it.each(cases.filter(({ test }) => test))("$id", (reference) => {
    const found = (reference.pag ? fci : pc)(testOfCase(reference), { alpha: reference.alpha });
    expect(edgesOf(found)).toEqual(reference.pag ?? reference.cpdag);
  });
});
