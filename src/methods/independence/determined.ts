import { findDependencies, submatrix } from "../../numeric/linalg/cholesky.ts";
import { type Blocks, numberColumns, Residuals } from "./blocks.ts";
import { refuseDependent, testVariables } from "./sample.ts";
import { type TestEngine, type TestResult, untestable } from "./test.ts";

/** Above this many columns, the cubic check of all of them would outlast a sparse search, which refuses what it meets. */
export const MOST_CHECKED_COLUMNS = 250;
const FEWEST_TELLING_ROWS = 30;

/**
 * A variable whose every column is a linear function of other variables, followed by those. Empty if there is
 * none, as where two categories only share a rare level.
 * @param members - Each variable's columns in the matrix.
 */
export function findDetermined(
  covariance: Float64Array,
  width: number,
  members: readonly (readonly number[])[],
): number[] {
  const involved = new Set(findDependencies(covariance, width).flatMap(({ column, on }) => [column, ...on]));
  for (const [variable, block] of members.entries()) {
    if (!block.every((column) => involved.has(column))) continue;
    const order = [...members.keys()].filter((other) => other !== variable).concat(variable);
    const owners = order.flatMap((owner) => members[owner].map(() => owner));
    const columns = order.flatMap((owner) => members[owner]);
    const own = findDependencies(submatrix(covariance, width, columns), width).filter(
      ({ column }) => owners[column] === variable,
    );
    if (own.length === block.length)
      return [...new Set([variable, ...own.flatMap(({ on }) => on.map((column) => owners[column]))])];
  }
  return [];
}

/** The names of a variable that others among those given determine, and of those others. Empty if there is none. */
function determinedAmong(blocks: Blocks, variables: readonly number[]): string[] {
  const residuals = new Residuals(blocks);
  residuals.load(variables);
  if (residuals.rows <= residuals.size + 1) return [];
  const members = numberColumns(variables.map((variable) => blocks.members[variable]));
  return findDetermined(residuals.matrix, residuals.size, members).map(
    (index) => blocks.names[variables[index]],
  );
}

/** Refuses a test whose x or y is determined in its `rows`, naming just the variables involved. */
export function handleDetermined(
  blocks: Blocks,
  rows: number,
  x: number,
  y: number,
  given: readonly number[],
): TestResult {
  // In the few rows that deletion may leave, codes agree by chance.
  if (rows < blocks.rows && rows < FEWEST_TELLING_ROWS + given.length) return untestable(rows);
  const variables = [x, y, ...given];
  const involved = determinedAmong(blocks, variables);
  return refuseDependent(
    involved.length > 1 ? involved : variables.map((variable) => blocks.names[variable]),
  );
}

/** Refuses a dependency that takes in a whole variable. Two categories may share a rare level. */
export function checkBlocks(blocks: Blocks): void {
  if (blocks.width > MOST_CHECKED_COLUMNS || blocks.correlation === null) return;
  const involved = determinedAmong(blocks, [...blocks.names.keys()]);
  if (involved.length > 1) refuseDependent(involved);
}

/** One test of x and y, from the covariances of the given variables, x and y, loaded in that order. */
type BlockTest = (residuals: Residuals, x: number, y: number, given: readonly number[]) => TestResult;

/** The engine of a test that reads nothing but covariances. */
export function blockEngine(method: string, blocks: Blocks, cost: number, test: BlockTest): TestEngine {
  const residuals = new Residuals(blocks);
  return {
    ...testVariables(blocks),
    method,
    cost,
    measure(x, y, given) {
      residuals.load([...given, x, y]);
      return test(residuals, x, y, given);
    },
    checkDependencies: () => checkBlocks(blocks),
  };
}
