import { describe, expect, it } from "vitest";
import { toRows } from "../../src/data/index.ts";
import { simulateAfm } from "../../src/io/simulate/afm.ts";
import { mean } from "../../src/numeric/summary.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";

const factors = { direction: ["forward", "backward"] };
const split = { skill: "area", factor: "direction", value: "backward", intercept: -1, slope: 0.3 };

describe("simulateAfm", () => {
  it("draws answers from the curve, counting practice across merged labels", () => {
    const skills = { a: { intercept: -1, slope: 0.8, slip: 0.1 }, b: { intercept: 9, slope: 9 } };
    const rows = toRows(
      simulateAfm({ skills, merges: [["a", "b"]], students: 4000, itemsPerSkill: 2, abilitySd: 0 }).log,
    );
    const shares = [1, 2, 3, 4].map((order) =>
      mean(rows.filter((row) => row.order === order).map(({ correct }) => correct)),
    );
    expectClose(
      shares,
      [0, 1, 2, 3].map((earlier) => 0.9 / (1 + Math.exp(1 - 0.8 * earlier))),
      0.025,
    );
  });

  it("hides a planted split from the labels", () => {
    const { log, truth } = simulateAfm({ factors, splits: [split], students: 2 });
    const trueSkills = new Map(truth.skillModel.map(({ item, skill }) => [item, skill]));
    for (const { item, skill, direction } of toRows(log)) {
      expect(trueSkills.get(item)).toBe(
        skill === "area" && direction === "backward" ? "area*direction=backward" : skill,
      );
    }
    expectPlainData(truth);
  });

  it("repeats for a seed", () => {
    expect(simulateAfm({ seed: 1 })).toEqual(simulateAfm({ seed: 1 }));
    expect(simulateAfm({ seed: 1 }).truth).not.toEqual(simulateAfm({ seed: 11 }).truth);
  });

  it("refuses what it cannot plant", () => {
    expectRefusal(() => simulateAfm({ splits: [split] }), "unknown-name", '"direction"');
    expectRefusal(() => simulateAfm({ merges: [["area", "raduis"]] }), "unknown-name", '"radius"');
    expectRefusal(() => simulateAfm({ skills: { a: { intercept: 1 } } }), "invalid-option", "slope");
    expectRefusal(() => simulateAfm({ students: 1e9 }), "limit-exceeded");
  });
});
