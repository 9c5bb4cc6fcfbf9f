import { expect, it } from "vitest";
import { createGraph, toCpdag, toMag, toPag } from "../../src/graph/index.ts";
import { fci } from "../../src/methods/discovery/constraint/fci.ts";
import { pc } from "../../src/methods/discovery/constraint/pc.ts";
import { dSeparationOracle } from "../../src/methods/independence/index.ts";
import { discoveryCases } from "../support/discovery-cases.ts";
import { edgeTexts } from "../support/graphs.ts";
import { describeShared } from "../support/shared.ts";

describeShared("equivalence classes against the reference", 120, () => {
  it.each(discoveryCases("oracle-cpdag"))("$id", ({ nodes, dag: edges, cpdag }) => {
    const dag = createGraph({ nodes, edges });
    expect(edgeTexts(toCpdag(dag))).toEqual(cpdag);
    for (const colliders of ["sepset", "conservative", "majority", "maxP"]) {
      expect(edgeTexts(pc(dSeparationOracle(dag), { colliders }).graph), colliders).toEqual(cpdag);
    }
  });

  it.each(discoveryCases("oracle-pag"))("$id", ({ nodes, latents, dag: edges, mag, pag }) => {
    const dag = createGraph({ nodes: [...nodes, ...latents], edges, latent: latents });
    expect(edgeTexts(toMag(dag))).toEqual(mag);
    expect(edgeTexts(toPag(dag))).toEqual(pag);
    expect(edgeTexts(toPag(toMag(dag)))).toEqual(pag);
    expect(edgeTexts(fci(dSeparationOracle(dag)).graph)).toEqual(pag);
  });
});
