import { describe, it } from "vitest";
import { moments } from "../../src/data/moments.ts";
import {
  bicScore,
  boss,
  directLingam,
  fci,
  ges,
  localSearch,
  pc,
} from "../../src/methods/discovery/index.ts";
import { fisherZ } from "../../src/methods/independence/index.ts";
import { expectRefusal } from "../support/assertions.ts";

const data = { a: [1, 2, 3, 4, 5, 6, 7, 8], b: [2, 1, 4, 3, 7, 5, 9, 6] };

describe("the input of a search", () => {
  it("says that a test is no score", () => {
    for (const search of [ges, boss])
      expectRefusal(() => search(fisherZ(data)), "invalid-option", "Got a test", "pc");
    expectRefusal(() => directLingam(fisherZ(data)), "wrong-type", "rows of data");
  });

  it("says that a score is no test", () => {
    const ownScore = { names: ["a", "b"], local: () => 0 };
    for (const search of [pc, fci, (score) => localSearch(score, { outcome: "a" })])
      for (const score of [bicScore(data), ownScore])
        expectRefusal(() => search(score), "invalid-option", "Got a score", "ges");
  });

  it("refuses moments whose sharedRows cannot be", () => {
    for (const search of [pc, ges])
      for (const sharedRows of [9, -1, "many"])
        expectRefusal(() => search({ ...moments(data), sharedRows }), "invalid-option", "sharedRows");
  });
});
