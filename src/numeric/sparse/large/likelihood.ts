// An arrow with too many columns to factor at every step. Time and memory grow with its entries alone.

import { groupRows } from "../../grouping.ts";
import {
  type Accumulate,
  type Arrow,
  type ArrowLikelihood,
  arrowLikelihood,
  clearArrow,
  DAMPING,
  invertGroups,
  type Links,
  reduceAscent,
  stepGroups,
} from "../arrow.ts";
import { type LinearMap, NEWTON_ACCURACY, solveIteratively } from "../conjugate-gradients.ts";
import type { SparseRows } from "../rows.ts";
import { findLargeAliased } from "./aliased.ts";
import { findLargeErrors } from "./errors.ts";
import {
  factorPairs,
  type LargeArrow,
  liftDiagonal,
  multiplyReduced,
  solvePairs,
  sumPairs,
} from "./reduced.ts";

/** For each column, itself and the earlier ones with which it shares a row. */
export function listCells({ columns, starts, entryColumns }: SparseRows): Links {
  const firstOfRow = new Int32Array(entryColumns.length);
  for (let row = 0; row + 1 < starts.length; row++)
    for (let i = starts[row]; i < starts[row + 1]; i++) firstOfRow[i] = starts[row];
  const byColumn = groupRows(entryColumns, columns);
  const cellStarts = new Int32Array(columns + 1);
  const seenBy = new Int32Array(columns).fill(-1);
  const found: number[] = [];
  for (let column = 0; column < columns; column++) {
    for (let at = byColumn.starts[column]; at < byColumn.starts[column + 1]; at++) {
      for (let entry = byColumn.rows[at], i = firstOfRow[entry]; i < entry; i++) {
        if (seenBy[entryColumns[i]] !== column) found.push(entryColumns[i]);
        seenBy[entryColumns[i]] = column;
      }
    }
    cellStarts[column + 1] = found.push(column);
  }
  const cells = Int32Array.from(found);
  for (let j = 0; j < columns; j++) cells.subarray(cellStarts[j], cellStarts[j + 1]).sort();
  return { starts: cellStarts, columns: cells };
}

function largeLikelihood(arrow: LargeArrow, accumulate: Accumulate, onStep: () => void): ArrowLikelihood {
  const { columns, groups } = arrow;
  const gradient = new Float64Array(columns + groups);
  const evaluate = (coefficients: Float64Array) => {
    clearArrow(arrow);
    return accumulate(coefficients, gradient.fill(0));
  };
  const reduce = (ridge: Float64Array, held: Uint8Array) => ({
    arrow,
    groupInverse: invertGroups(arrow, ridge, held),
    lift: liftDiagonal(arrow, ridge, DAMPING),
  });
  return {
    arrow,
    gradient,
    evaluate,
    solve(ridge, held, ascent, step) {
      const system = reduce(ridge, held);
      const precondition = solvePairs(factorPairs(sumPairs(system), held));
      const multiply: LinearMap = (vector, out) => {
        onStep();
        multiplyReduced(system, vector, out);
      };
      reduceAscent(arrow, system.groupInverse, ascent, step);
      const own = step.subarray(0, columns);
      solveIteratively({ multiply, precondition, ...NEWTON_ACCURACY }, own, own);
      stepGroups(arrow, system.groupInverse, ascent, step);
    },
    findAliased({ ridge, pinned }) {
      evaluate(new Float64Array(ridge.length));
      return findLargeAliased(arrow, ridge, pinned, onStep);
    },
    standardErrors: ({ ridge, pinned }) => findLargeErrors(reduce(ridge, pinned), onStep),
  };
}

/**
 * `arrowLikelihood` for an arrow with either kind of block.
 * @param onStep - Called at every pass or so over the entries, as for progress.
 */
export function anyArrowLikelihood(arrow: Arrow, accumulate: Accumulate, onStep = () => {}): ArrowLikelihood {
  const { cells } = arrow;
  const pass: Accumulate = (coefficients, gradient) => {
    onStep();
    return accumulate(coefficients, gradient);
  };
  return cells ? largeLikelihood({ ...arrow, cells }, pass, onStep) : arrowLikelihood(arrow, pass);
}
