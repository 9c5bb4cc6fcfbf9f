import { describe, expect, test } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { addToBasis } from "../../src/numeric/linalg/gram-schmidt.ts";
import { countWords, joinSmallParts, shownCells, shownParts, shownRange } from "../../src/view/privacy.ts";

const total = (sizes: readonly number[]) => sizes.reduce((a, b) => a + b, 0);
const SIZES = [0, 1, 3, 4, 5, 20];
const WHOLES = SIZES.flatMap((a) =>
  SIZES.flatMap((b) => SIZES.flatMap((c) => SIZES.map((d) => [a, b, c, d]))),
);
const isFew = (students: number) => students > 0 && students < 5;

describe("the privacy rule", () => {
  test("neither a shown part nor the rest of the whole has under five students", () => {
    for (const sizes of WHOLES) {
      const parts = sizes.map((size) => ({ size }));
      const shown = shownParts(parts, ({ size }) => size).map(({ size }) => size);
      expect(shown.some(isFew)).toBe(false);
      expect(shown.length > 0 && isFew(total(sizes) - total(shown))).toBe(false);
      if (!sizes.some(isFew)) expect(total(shown)).toBe(total(sizes));
      expect(shownParts(parts, ({ size }) => size, { individuals: true })).toEqual(parts);
    }
  });

  test("joined bars keep every student, in order, and none holds only a few", () => {
    for (const sizes of WHOLES.filter((whole) => total(whole) >= 5)) {
      const runs = joinSmallParts(sizes, (size) => size);
      expect(runs.flat()).toEqual(sizes);
      expect(runs.map(total).some(isFew)).toBe(false);
    }
    expect(joinSmallParts([1, 0, 2], (size) => size)).toEqual([]);
  });

  test("a count hides a few, and all but a few", () => {
    expect([0, 4, 5, 1995, 1996, 2000].map((count) => countWords(count, 2000))).toEqual([
      "0",
      "fewer than 5",
      "5",
      "1,995",
      "all but fewer than 5",
      "2,000",
    ]);
    expect(countWords(4, 2000, { individuals: true })).toBe("4");
  });

  test("a range ends at no single student's value", () => {
    expect(shownRange([0.1, 0.1, 0.1, 0.1, 0.1, 1, 2, 3, 4, 90, Number.NaN])).toEqual([0.1, 20]);
    expect(shownRange([1, 2, 3, 4])).toBeNull();
  });
});

test("no small cell of a two-way table follows from the cells and margins that are shown", () => {
  const random = createRandom(1);
  for (let run = 0; run < 500; run++) {
    const cells = [..."abcd"]
      .flatMap((row) =>
        [..."xyz"].map((column) => ({
          labels: [row, column],
          rows: [0, 2, 6, 9, 20, 30, 50][random.below(7)],
        })),
      )
      .filter(({ rows }) => rows > 0);
    const shown = shownCells(cells);
    if (!cells.some(({ rows }) => isFew(rows))) expect(shown).toEqual(cells);
    if (shown.length === 0) continue;
    // A cell follows if its indicator lies in the span of those of the shown cells and the margins.
    const basis = [];
    const margins = [..."abcdxyz"].map((label) =>
      Float64Array.from(cells, ({ labels }) => Number(labels.includes(label))),
    );
    const indicator = (cell) => Float64Array.from(cells, (other) => Number(other === cell));
    for (const known of [...margins, ...shown.map(indicator)]) addToBasis(basis, known, 1e-9);
    for (const cell of cells.filter(({ rows }) => isFew(rows)))
      expect(addToBasis([...basis], indicator(cell), 1e-9), JSON.stringify(cells)).toBe(true);
  }
});
