import { expect, it } from "vitest";
import { pc } from "../../src/methods/discovery/constraint/pc.ts";
import { discoveryCases, testOfCase } from "../support/discovery-cases.ts";
import { edgeTexts, skeletonTexts } from "../support/graphs.ts";
import { describeShared } from "../support/shared.ts";

describeShared("pc against the reference", 175, () => {
  it.each(discoveryCases("pc"))("$id", (reference) => {
    const { alpha, colliderRule: colliders, tiers, skeleton, skeletonVariants, cpdag } = reference;
    const options = { alpha, colliders, knowledge: { tiers }, untestable: "independent" };
    const { graph, limitReached } = pc(testOfCase(reference), options);
    expect(limitReached).toBe(false);
    expect(skeletonTexts(graph)).toEqual(skeletonVariants?.notAfterBoth ?? skeleton);
    if (cpdag) expect(edgeTexts(graph)).toEqual(cpdag);
  });

  it.each(discoveryCases("sewell-shah").filter(({ cpdag }) => cpdag))("college plans, $id", (reference) => {
    const { graph } = pc(testOfCase(reference), { alpha: reference.alpha, colliders: "sepset" });
    expect(edgeTexts(graph)).toEqual(reference.cpdag);
  });
});
