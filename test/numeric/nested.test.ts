import { expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { fitSparseGlm } from "../../src/model/sparse-glm.ts";
import { groupsAsColumns } from "../../src/numeric/sparse/nested.ts";
import { expectClose } from "../support/assertions.ts";

/** Groups of every size, from none to several panels, in a forest of any depth. */
function randomProblem(seed: number) {
  const random = createRandom(seed);
  const [rows, columns, groups] = [900, 7, 40];
  const parents = Int32Array.from({ length: groups }, (_, g) => (g < 3 ? -1 : random.below(g)));
  const group = Int32Array.from(
    { length: rows },
    () => Math.floor(41 * random.uniform() ** 4) - Number(random.uniform() < 0.5),
  ).map((g) => Math.min(g, groups - 1));
  const lists = Array.from(group, () => [0, 1, 2, 3, 4, 5, 6].filter(() => random.uniform() < 0.5));
  const starts = new Int32Array(rows + 1);
  for (let row = 0; row < rows; row++) starts[row + 1] = starts[row] + lists[row].length;
  const entryColumns = Int32Array.from(lists.flat());
  const entryValues = Float64Array.from(entryColumns, () => random.normal());
  return {
    design: { columns, groups, group, starts, entryColumns, entryValues, ceiling: null },
    outcomes: Uint8Array.from(group, (g) => Number(random.uniform() < 0.2 + 0.3 * ((g + 1) % 3))),
    ridge: Float64Array.from({ length: columns + groups }, () => 0.1 + random.uniform()),
    parents,
  };
}

it.each([1, 2, 3])("takes the Newton steps of a design with a column for each group: seed %i", (seed) => {
  const { design, outcomes, ridge, parents } = randomProblem(seed);
  const plain = fitSparseGlm(groupsAsColumns(design, parents), outcomes, { ridge });
  const nested = fitSparseGlm(design, outcomes, { ridge, parents });
  expectClose([...nested.coefficients], [...plain.coefficients], 1e-7);
  expect(nested.iterations).toBe(plain.iterations);
  const iterative = fitSparseGlm(design, outcomes, { ridge, parents, isIterative: true });
  expectClose(iterative.objective, plain.objective, 1e-7);
});
