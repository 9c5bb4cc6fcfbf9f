import { expect, it } from "vitest";
import { assignFolds, dealFolds, splitFold } from "../../src/model/folds.ts";
import { resampleRows, resampleWeights } from "../../src/model/resample.ts";
import { readUnits } from "../../src/model/units.ts";
import { expectClose, expectRefusal } from "../support/assertions.ts";

const rows = Array.from({ length: 40 }, (_, row) => ({
  id: `u${row % 9}`,
  x: (row * 7) % 5 || null,
  y: row,
}));
const unitsOf = (data, cluster?) => readUnits(data, ["y", "x", "id"], cluster);

it("folds are even, and keep a cluster together", () => {
  expect([...dealFolds(7, 3)].sort()).toEqual([0, 0, 0, 1, 1, 2, 2]);
  const folds = assignFolds(unitsOf(rows, "id"), 3);
  for (const row of rows.keys()) expect(folds[row]).toBe(folds[row % 9]);
  const { train, test } = splitFold(folds, 1);
  expect([...test]).toEqual([...rows.keys()].filter((row) => folds[row] === 1));
  expect(train.length + test.length).toBe(40);
  expectRefusal(() => dealFolds(3, 5, 0, "student"), "too-few-rows", "3 students");
});

it("the order of the rows changes no fold and no resample", () => {
  for (const cluster of [undefined, "id"]) {
    const [forward, backward] = [rows, rows.toReversed()].map((data) => unitsOf(data, cluster));
    expect(assignFolds(backward, 4, 1).reverse()).toEqual(assignFolds(forward, 4, 1));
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
