import { expect, it } from "vitest";
import { formatCount, formatFixed } from "../../src/core/number-format.ts";
import { estimateEffect, fitRegression, summary } from "../../src/index.ts";

const rows = Array.from({ length: 5200 }, (_, row) => ({
  year: 2023 + (row % 2),
  tutored: Number(row % 3 === 0),
  exam: row < 1125 ? null : (row * 37) % 101,
}));

it("separates thousands in sentences, tables and notes, but not in a year", () => {
  const fit = summary(fitRegression(rows, "exam ~ tutored", { missing: "drop" }));
  expect(fit).toContain("fitted to 4,075 rows");
  expect(fit).toContain("Dropped 1,125 of 5,200 rows");
  const effect = summary(
    estimateEffect(rows, {
      treatment: "tutored",
      outcome: "exam",
      adjustFor: [],
      by: "year",
      missing: "drop",
    }),
  );
  expect(effect).toMatch(/Rows +4,075/);
  expect(effect).toMatch(/2023 +2,037/);
});

it("leaves decimals whole, and gives zero no sign", () => {
  expect([999, 1000, 1234567, 0.12345].map(formatCount)).toEqual(["999", "1,000", "1,234,567", "0.12345"]);
  expect([-0.004, -0.006, 0].map((value) => formatFixed(value))).toEqual(["0.00", "-0.01", "0.00"]);
});
