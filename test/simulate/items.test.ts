import { expect, it } from "vitest";
import { toRows } from "../../src/data/index.ts";
import { simulateItems } from "../../src/io/simulate/items.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

it("ends every tried item with one right answer, and misplaces the stated share", () => {
  const { log, map, truth } = simulateItems({ students: 200, skip: 0.2, misplaced: 0.1 });
  const rows = toRows(log);
  const begun = rows.filter(({ attempt }) => attempt === 1).length;
  expect(rows.filter(({ correct }) => correct)).toHaveLength(begun);
  expectClose(begun / (200 * 40), 0.8, 0.02);
  expect(truth.filter(({ misplaced }) => misplaced)).toHaveLength(4);
  expect(map.map(({ objective }, index) => objective !== truth[index].objective)).toEqual(
    truth.map(({ misplaced }) => misplaced),
  );
  expectRefusal(() => simulateItems({ items: 3, objectives: 4 }), "invalid-option", "objectives");
});
