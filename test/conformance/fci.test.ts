import { expect, it } from "vitest";
import { fci } from "../../src/methods/discovery/constraint/fci.ts";
import { discoveryCases, testOfCase } from "../support/discovery-cases.ts";
import { edgeTexts } from "../support/graphs.ts";
import { describeShared } from "../support/shared.ts";

describeShared("fci against the reference", 10, () => {
  const cases = [...discoveryCases("fci"), ...discoveryCases("sewell-shah").filter(({ pag }) => pag)];
  it.each(cases)("$id", (reference) => {
    expect(edgeTexts(fci(testOfCase(reference), { alpha: reference.alpha }).graph)).toEqual(reference.pag);
  });
});
