import { describe, expect, it } from "vitest";
import { CausalError } from "../../src/core/error.ts";
import {
  joinParts,
  keepSuccesses,
  rangeOfPart,
  resampleWeights,
  runReplicates,
} from "../../src/model/resample.ts";
import { unitsByPosition } from "../../src/model/units.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

const refusing = (code, isRefused) => (replicate) => {
  if (isRefused(replicate)) throw new CausalError(code, "No estimate.");
  return replicate;
};

describe("the loop over replicates", () => {
  it("gives a mean the variance that theory gives it", () => {
    const meanOf = (replicate) =>
      resampleWeights(unitsByPosition(20), 0, replicate).reduce(
        (sum, weight, row) => sum + (weight * row) / 20,
        0,
      );
    const { draws } = runReplicates(4000, meanOf);
    const variance = draws.reduce((sum, draw) => sum + (draw - 9.5) ** 2 / 4000, 0);
    expectClose(variance / ((20 ** 2 - 1) / 12 / 20), 1, 0.07);
  });

  it("counts the refusals that a resample can cause, and lets other errors through", () => {
    expect(
      runReplicates(
        [3, 6],
        refusing("constant-column", (replicate) => replicate === 4),
      ),
    ).toEqual({
      draws: [3, null, 5],
      failures: [{ replicate: 4, code: "constant-column", message: "No estimate." }],
    });
    expectRefusal(
      () =>
        runReplicates(
          3,
          refusing("unknown-column", () => true),
        ),
      "unknown-column",
    );
    expect(() => runReplicates(3, () => JSON.parse("{"))).toThrow(SyntaxError);
  });

  it("notes up to a fifth of failed replicates, and refuses more", () => {
    expect(keepSuccesses([0, 1], "Merge levels.")).toEqual({ draws: [0, 1], failed: 0, notes: [] });
    expect(keepSuccesses([0, 1, null, 3, 4], "Merge levels.")).toMatchObject({
      draws: [0, 1, 3, 4],
      failed: 1,
      notes: [{ code: "replicates-failed" }],
    });
    expectRefusal(() => keepSuccesses([0, 1, null, 3], "Merge levels."), "too-few-rows", "1 of 4");
  });

  it("reports progress within its range, and stops when aborted", () => {
    const [steps, signal] = [[], { aborted: false }];
    runReplicates([5, 7], Number, { onProgress: ({ done, total }) => steps.push(`${done}/${total}`) });
    expect(steps).toEqual(["0/2", "1/2", "2/2"]);
    expectRefusal(
      () => runReplicates(9, () => Object.assign(signal, { aborted: true }), { signal }),
      "aborted",
    );
  });
});

describe("parts of a bootstrap", () => {
  const split = (parts) =>
    Array.from({ length: parts }, (_, part) => {
      const range = rangeOfPart({ part, parts }, 7);
      return { first: range[0], ...runReplicates(range, Number) };
    });

  it("join into the whole run in any order, even if some are empty", () => {
    for (const parts of [1, 3, 7, 10])
      expect(joinParts(split(parts).reverse(), 7)).toEqual([0, 1, 2, 3, 4, 5, 6]);
  });

  it("name the first replicate that is missing or repeated", () => {
    const [a, b, c] = split(3);
    expectRefusal(() => joinParts([a, c], 7), "invalid-option", "replicate 2 is missing");
    expectRefusal(() => joinParts([b, c], 7), "invalid-option", "replicate 0 is missing");
    expectRefusal(() => joinParts([a, b, c, c], 7), "invalid-option", "replicate 4");
    expectRefusal(() => joinParts([a, b, c], 4), "invalid-option", "7 replicates");
  });
});
