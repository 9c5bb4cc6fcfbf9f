import { describe, expect, it } from "vitest";
import { joinParts, rangeOfPart } from "../../src/model/resample.ts";

const replicates = [0, 1, 2, 3, 4, 5, 6];
const refuse = (replicate) => {
  throw new Error(`replicate ${replicate}`);
};
const split = (parts) =>
  Array.from({ length: parts }, (_, part) => {
    const [first, end] = rangeOfPart(part, parts, replicates.length);
    return { first, draws: replicates.slice(first, end) };
  });

describe("parts of a bootstrap", () => {
  it("join into the whole run in any order, even if some are empty", () => {
    for (const parts of [1, 3, 7, 10]) expect(joinParts(split(parts).reverse(), refuse)).toEqual(replicates);
  });

  it("name the first replicate that is missing or repeated", () => {
    const [a, b, c] = split(3);
    expect(() => joinParts([a, c], refuse)).toThrow("replicate 2");
    expect(() => joinParts([a, b, c, c], refuse)).toThrow("replicate 4");
  });
});
