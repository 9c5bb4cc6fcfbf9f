import { expect, test } from "vitest";
import { fitSem, parseCsv, sequencesSql } from "../../src/index.ts";

test("a target that is no object is named as the target", () => {
  expect(() => sequencesSql({}, "duckdb" as never)).toThrow(/^The target of sequencesSql must be an object/);
});

test("a file in pieces says which piece is no text", () => {
  expect(() => parseCsv(["a\n", null] as never)).toThrow(/got an array that holds null\./);
});

test("the remedy for too few clusters suits a model with no treatment", () => {
  const data = { x: [1, 2, 3, 4, 5, 6], y: [2, 1, 4, 3, 7, 5], school: [..."aabbcc"] };
  expect(() => fitSem(data, "y ~ x", { cluster: "school" })).toThrow(
    /put "school" in the model as a category/,
  );
});
