// Standard errors of a large arrow. The exact ones can cost the cube of its shorter side, so they are estimated
// where that is both much quicker and accurate, or where the factor would not fit in memory.

import { errorFrom, losePrecision, type StandardErrors } from "../arrow.ts";
import { factorSparse, invertSparse } from "../cholesky.ts";
import { analyzePattern } from "../pattern.ts";
import { createProber } from "./probes.ts";
import { curvatureOf, type LargeArrow, type ReducedSystem } from "./reduced.ts";

/** The standard deviation, as a share of itself, that the least certain standard error may have. */
const GOAL = 0.003;
const FEWEST_PROBES = 32;
const MOST_PROBES = 512;
/** In steps of a plain loop: exact errors are worth so many in any case, and so many more per entry. */
const EXACT_WORK = 5e7;
const EXACT_WORK_PER_ENTRY = 200;
/** Past this, even finding the factor's pattern takes too long. */
const MOST_UPDATES = 2e9;

/** The work of eliminating one side first: that side's updates, and a bound on the whole. */
function planElimination({ columns, groups, links, cells }: LargeArrow) {
  const columnsLead = groups < columns;
  const degrees = new Float64Array(columnsLead ? columns : groups);
  if (columnsLead) for (let i = 0; i < links.columns.length; i++) degrees[links.columns[i]]++;
  else for (let g = 0; g < groups; g++) degrees[g] = links.starts[g + 1] - links.starts[g];
  const updates = degrees.reduce((total, degree) => total + degree * degree, 0);
  const arePairsApart = cells.columns.length <= 1.5 * columns;
  const tail = columnsLead ? groups + (arePairsApart ? 0 : columns) : columns;
  return { columnsLead, updates, work: 3 * updates + tail ** 3 / 16 };
}

/** The whole matrix's lower triangle, and where each coefficient's diagonal entry is listed. */
function listEntries({ arrow, groupInverse, lift }: ReducedSystem, columnsLead: boolean) {
  const { columns: width, groups, cells, links } = arrow;
  const [firstColumn, firstGroup] = columnsLead ? [0, width] : [groups, 0];
  const count = cells.columns.length + links.columns.length + groups;
  const [rows, columns, values] = [new Int32Array(count), new Int32Array(count), new Float64Array(count)];
  const diagonals = new Int32Array(width + groups);
  let at = 0;
  const add = (row: number, column: number, value: number) => {
    rows[at] = row;
    columns[at] = column;
    values[at] = value;
    return at++;
  };
  for (let j = 0; j < width; j++) {
    for (let cell = cells.starts[j]; cell < cells.starts[j + 1]; cell++)
      diagonals[j] = add(firstColumn + j, firstColumn + cells.columns[cell], arrow.block[cell]);
    values[diagonals[j]] += lift[j];
  }
  for (let g = 0; g < groups; g++) {
    const isFree = groupInverse[g] > 0;
    for (let i = links.starts[g]; i < links.starts[g + 1]; i++)
      add(firstGroup + g, firstColumn + links.columns[i], isFree ? arrow.linkValues[i] : 0);
    diagonals[width + g] = add(firstGroup + g, firstGroup + g, isFree ? 1 / groupInverse[g] : 1);
  }
  return { size: width + groups, rows, columns, values, diagonals };
}

/** The diagonal of the inverse, or null if the factor would be too large. */
export function findExactVariances(system: ReducedSystem, onStep: () => void): Float64Array | null {
  const { columnsLead, updates } = planElimination(system.arrow);
  if (updates > MOST_UPDATES) return null;
  const entries = listEntries(system, columnsLead);
  const pattern = analyzePattern(entries, columnsLead ? system.arrow.columns : system.arrow.groups);
  if (!pattern) return null;
  const [factor, inverse] = [new Float64Array(pattern.rows.length), new Float64Array(pattern.rows.length)];
  for (let e = 0; e < entries.values.length; e++) factor[pattern.slots[e]] = entries.values[e];
  if (Number.isNaN(factorSparse(pattern, factor, onStep))) losePrecision();
  invertSparse(pattern, factor, inverse, onStep);
  return Float64Array.from(entries.diagonals, (entry) => inverse[pattern.slots[entry]]);
}

/** What `standardErrors` gives for a dense block. */
export function findLargeErrors(system: ReducedSystem, onStep: () => void): StandardErrors {
  const { arrow, groupInverse } = system;
  const { columns, groupDiagonal, links, cells } = arrow;
  const errorOf = (variance: number, j: number) => {
    if (j < columns) return errorFrom(variance, curvatureOf(arrow, j));
    return groupInverse[j - columns] > 0 ? errorFrom(variance, groupDiagonal[j - columns]) : Number.NaN;
  };
  const findExact = () => {
    const variances = findExactVariances(system, onStep);
    return variances && { errors: variances.map(errorOf), uncertainty: 0 };
  };
  const entries = links.columns.length + cells.columns.length;
  const cheap = planElimination(arrow).work <= EXACT_WORK + EXACT_WORK_PER_ENTRY * entries && findExact();
  if (cheap) return cheap;

  const probe = createProber(system, onStep);
  for (let hasTriedExact = false; ; ) {
    const { probes, variances, deviations } = probe();
    if (probes < FEWEST_PROBES) continue;
    const errors = variances.map(errorOf);
    let uncertainty = 0;
    for (let j = 0; j < errors.length; j++)
      if (errors[j] > 0) uncertainty = Math.max(uncertainty, deviations[j] / variances[j] / 2);
    if (!hasTriedExact && probes * (uncertainty / GOAL) ** 2 > MOST_PROBES) {
      const exact = findExact();
      if (exact) return exact;
      hasTriedExact = true;
    }
    if (uncertainty <= GOAL || probes >= MOST_PROBES) return { errors, uncertainty };
  }
}
