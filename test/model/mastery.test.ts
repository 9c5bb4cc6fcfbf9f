import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { isDue, isMastered, isStuck, NO_PRACTICE, recordAnswer } from "../../src/model/mastery.ts";

const recordOf = (outcomes: string, known = 0.5) =>
  [...outcomes].reduce((record, digit) => recordAnswer(record, digit === "1", known, known), NO_PRACTICE);

const RULE = { mastery: 0.95, inARow: 1 };

describe("the rule of mastery", () => {
  it("is awarded only by a right answer, and kept only while the estimate holds, at any threshold", () => {
    const random = createRandom(1);
    for (const [threshold, inARow] of [
      [0.3, 1],
      [0.6, 1],
      [0.95, 1],
      [0.3, 2],
      [0.6, 3],
    ]) {
      const rule = { mastery: threshold, inARow };
      let [record, wasMastered, outcomes] = [NO_PRACTICE, false, ""];
      expect(isMastered(record, 1, rule)).toBe(false);
      for (let answer = 0; answer < 500; answer++) {
        const [isRight, before, after] = [
          random.uniform() < 0.4,
          random.uniform() ** 0.2,
          random.uniform() ** 0.2,
        ];
        record = recordAnswer(record, isRight, before, after);
        wasMastered = after >= threshold && (isRight || (wasMastered && before >= threshold));
        outcomes = `${outcomes}${Number(isRight)}`.slice(-10);
        expect(isMastered(record, after, rule)).toBe(wasMastered && outcomes.includes("1".repeat(inARow)));
      }
    }
  });

  it("calls a skill due only if it had been mastered", () => {
    expect(isDue(recordOf("1", 0.99), 0.8, RULE)).toBe(true);
    expect(isDue(recordOf("1", 0.99), 0.96, RULE)).toBe(false);
    expect(isDue(recordOf("0", 0.99), 0.8, RULE)).toBe(false);
  });

  it.each([
    ["000000000", false],
    ["0000000000", true],
    ["0101010101", true],
    ["0000000111", false],
    ["1101101101", false],
    ["1110000000000", true],
  ])("judges %s as stuck: %s", (outcomes, stuck) => {
    expect(isStuck(recordOf(outcomes), RULE)).toBe(stuck);
  });

  it("never calls a student stuck on a mastered skill", () => {
    expect(isStuck(recordOf("0101010101", 0.99), RULE)).toBe(false);
  });
});
