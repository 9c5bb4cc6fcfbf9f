import { expect, it } from "vitest";
import { dealFolds, mapFolds, predictHeldOut, readFolds } from "../../src/model/folds.ts";
import { resampleRows, resampleWeights } from "../../src/model/resample.ts";
import { readUnits, unitsByPosition } from "../../src/model/units.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

const rows = Array.from({ length: 40 }, (_, row) => ({
  id: `u${row % 9}`,
  x: (row * 7) % 5 || null,
  y: row,
}));
const unitsOf = (data, cluster?) => readUnits(data, ["y", "x", "id"], cluster);

it("folds are even, and keep a cluster together", () => {
  expect([...dealFolds(unitsByPosition(7), 3).unitOfRow].sort()).toEqual([0, 0, 0, 1, 1, 2, 2]);
  const folds = dealFolds(unitsOf(rows, "id"), 3);
  for (const row of rows.keys()) expect(folds.unitOfRow[row]).toBe(folds.unitOfRow[row % 9]);
  const { train, test, weights } = mapFolds(folds, (split) => split)[1];
  expect([...test]).toEqual([...rows.keys()].filter((row) => folds.unitOfRow[row] === 1));
  expect([...train]).toEqual([...rows.keys()].filter((row) => !test.includes(row)));
  expect([...weights]).toEqual(rows.map((_, row) => Number(train.includes(row))));
  expectRefusal(() => dealFolds(unitsByPosition(3), 5, 0, "student"), "too-few-rows", "3 students");
});

it("leave-one-out predictions of a mean match their closed form", () => {
  const total = (39 * 40) / 2;
  const meanOf = ({ train }) =>
    rows.map(() => train.reduce((sum, row) => sum + rows[row].y, 0) / train.length);
  const steps = [];
  const heldOut = predictHeldOut(dealFolds(unitsOf(rows), 40), meanOf, {
    onProgress: ({ done }) => steps.push(done),
  });
  expectClose(
    [...heldOut],
    rows.map(({ y }) => (total - y) / 39),
    1e-12,
  );
  expect(steps).toEqual([...rows.keys(), 40]);
  expectRefusal(
    () => mapFolds(dealFolds(unitsOf(rows), 2), meanOf, { signal: { aborted: true } }),
    "aborted",
  );
});

it("given folds are read at the rows in use, and renumbered", () => {
  const source = { units: () => unitsByPosition(3), noun: "row", rows: Int32Array.of(3, 0, 2), inputRows: 4 };
  expect(readFolds([10, null, 10, 2], source)).toEqual({ count: 2, unitOfRow: Int32Array.of(0, 1, 1) });
  expect(readFolds(3, source).count).toBe(3);
  expectRefusal(() => readFolds([0, 1], source), "invalid-option", "4 rows");
  expectRefusal(() => readFolds([0, 1, 0.5, 1], source), "invalid-option", "folds[2]");
  expectRefusal(() => readFolds([0, 1, -1, 1], source), "invalid-option", "folds[2]");
  expectRefusal(() => readFolds([1, 0, 1, 1], source), "invalid-option", "two folds");
  for (const wrong of [1, 2.5, "3", null, {}])
    expectRefusal(() => readFolds(wrong, source), "invalid-option");
});

it("the order of the rows changes no fold and no resample", () => {
  for (const cluster of [undefined, "id"]) {
    const [forward, backward] = [rows, rows.toReversed()].map((data) => unitsOf(data, cluster));
    expect(dealFolds(backward, 4, 1).unitOfRow.reverse()).toEqual(dealFolds(forward, 4, 1).unitOfRow);
    expect(resampleWeights(backward, 1, 3).reverse()).toEqual(resampleWeights(forward, 1, 3));
  }
});

it("a resample is the same as weights and as rows, and draws each unit once on average", () => {
  const units = unitsOf(rows, "id");
  const drawn = [...resampleRows(units, 0, 2)];
  expect([...resampleWeights(units, 0, 2)]).toEqual(
    rows.map((_, row) => drawn.filter((other) => other === row).length),
  );
  const replicates = Array.from({ length: 2000 }, (_, replicate) => resampleWeights(units, 0, replicate));
  expectClose(
    rows.map((_, row) => replicates.reduce((sum, weights) => sum + weights[row] / 2000, 0)),
    rows.map(() => 1),
    0.08,
  );
});
