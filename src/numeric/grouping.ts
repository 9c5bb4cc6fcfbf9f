/** Rows sorted by group: those of group g are `rows[starts[g]]` up to, but not including, `rows[starts[g + 1]]`. */
interface Groups {
  readonly starts: Int32Array;
  readonly rows: Int32Array;
}

/** 0, 1, ..., count - 1. */
export function rowNumbers(count: number): Int32Array {
  const rows = new Int32Array(count);
  for (let row = 0; row < count; row++) rows[row] = row;
  return rows;
}

/**
 * A stable counting sort of rows by their code. Rows with a negative code are left out.
 * @param within - The rows to sort, in the order that ties keep. By default, all of them.
 */
export function groupRows(codes: Int32Array, groups: number, within?: Int32Array): Groups {
  const count = (within ?? codes).length;
  const starts = new Int32Array(groups + 1);
  for (let i = 0; i < count; i++) starts[codes[within ? within[i] : i] + 1]++;
  starts[0] = 0;
  for (let group = 0; group < groups; group++) starts[group + 1] += starts[group];
  const next = starts.slice(0, groups);
  const rows = new Int32Array(starts[groups]);
  for (let i = 0; i < count; i++) {
    const row = within ? within[i] : i;
    if (codes[row] >= 0) rows[next[codes[row]]++] = row;
  }
  return { starts, rows };
}

/** `values` at the given rows. */
export function gather(values: Float64Array, rows: ArrayLike<number>): Float64Array {
  const gathered = new Float64Array(rows.length);
  for (let i = 0; i < gathered.length; i++) gathered[i] = values[rows[i]];
  return gathered;
}

/** The rows, out of `count`, for which the condition holds. */
export function rowsWhere(count: number, holds: (row: number) => boolean): Int32Array {
  const rows = new Int32Array(count);
  let kept = 0;
  for (let row = 0; row < count; row++) if (holds(row)) rows[kept++] = row;
  return rows.slice(0, kept);
}
