import { findDependencies, submatrix } from "../numeric/cholesky.ts";

/** Above this many columns, the cubic check of all of them would outlast a sparse search, which refuses what it meets. */
export const MOST_CHECKED_COLUMNS = 250;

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
