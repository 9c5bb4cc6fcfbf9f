// Sparse design matrices, and the likelihood of 0/1 outcomes on them.

import { groupRows, rowsWhere } from "../grouping.ts";
import {
  type Accumulate,
  type Arrow,
  type ArrowLikelihood,
  arrowLikelihood,
  cellOf,
  createArrow,
  type Links,
} from "./arrow.ts";

/** A design matrix by rows. Each row also has the intercept of its one group. */
export interface SparseRows {
  readonly columns: number;
  readonly groups: number;
  /** Each row's group, or -1 for none. */
  readonly group: Int32Array;
  /** Row r has the entries from `starts[r]` up to `starts[r + 1]`, with columns in rising order. */
  readonly starts: Int32Array;
  readonly entryColumns: Int32Array;
  readonly entryValues: Float64Array;
  /**
   * The columns from `firstColumn` on, plus `offset`, make a second logit. Its probability multiplies the
   * first, and so is a ceiling on it (MacLellan, Liu and Koedinger 2015).
   */
  readonly ceiling: { readonly firstColumn: number; readonly offset: number } | null;
}

/** The slots of a row's terms: the outcome's log-probability, its derivative and its information. */
const LOG_PROBABILITY = 0;
const RESIDUAL = 1;
export const WEIGHT = 2;

function logitOf(design: SparseRows, row: number, coefficients: Float64Array, end: number): number {
  const { entryColumns, entryValues } = design;
  const group = design.group[row];
  let logit = group < 0 ? 0 : coefficients[design.columns + group];
  for (let i = design.starts[row]; i < end; i++) logit += coefficients[entryColumns[i]] * entryValues[i];
  return logit;
}

/** Where the row's entries for the ceiling begin. */
function ceilingStart({ starts, entryColumns, ceiling }: SparseRows, row: number): number {
  let at = starts[row + 1];
  if (ceiling) while (at > starts[row] && entryColumns[at - 1] >= ceiling.firstColumn) at--;
  return at;
}

function ceilingLogitOf(design: SparseRows, row: number, coefficients: Float64Array, from: number): number {
  let logit = design.ceiling ? design.ceiling.offset : Infinity;
  for (let i = from; i < design.starts[row + 1]; i++) {
    logit += coefficients[design.entryColumns[i]] * design.entryValues[i];
  }
  return logit;
}

function predictRow(design: SparseRows, row: number, coefficients: Float64Array): number {
  const split = ceilingStart(design, row);
  const chance = 1 / (1 + Math.exp(-logitOf(design, row, coefficients, split)));
  return design.ceiling ? chance / (1 + Math.exp(-ceilingLogitOf(design, row, coefficients, split))) : chance;
}

export function predictRows(design: SparseRows, coefficients: Float64Array): Float64Array {
  const predictions = new Float64Array(design.group.length);
  for (let row = 0; row < predictions.length; row++) predictions[row] = predictRow(design, row, coefficients);
  return predictions;
}

/** Sums of a pass over the rows, for either kind of solver. */
interface RowPass {
  readonly design: SparseRows;
  readonly outcomes: Uint8Array;
  /** The current row's terms. */
  readonly terms: Float64Array;
  /** The current row's derivatives by its entries, then by its group. */
  readonly slopes: Float64Array;
}

export function createRowPass(design: SparseRows, outcomes: Uint8Array): RowPass {
  return { design, outcomes, terms: new Float64Array(3), slopes: new Float64Array(design.columns + 1) };
}

function differentiatePlain({ design, outcomes, terms, slopes }: RowPass, row: number, at: Float64Array) {
  const from = design.starts[row];
  const count = design.starts[row + 1] - from;
  const sign = 2 * outcomes[row] - 1;
  const margin = sign * logitOf(design, row, at, from + count);
  const tail = Math.exp(-Math.abs(margin));
  const larger = 1 / (1 + tail);
  terms[LOG_PROBABILITY] = Math.log(larger) + Math.min(margin, 0);
  terms[RESIDUAL] = sign * (margin < 0 ? larger : tail * larger);
  terms[WEIGHT] = tail * larger * larger;
  for (let i = 0; i < count; i++) slopes[i] = design.entryValues[from + i];
  slopes[count] = 1;
}

/** With p = a b, the derivatives of log p are (1 - a) x and (1 - b) x, and the information is Fisher's. */
function differentiateCapped({ design, outcomes, terms, slopes }: RowPass, row: number, at: Float64Array) {
  const from = design.starts[row];
  const count = design.starts[row + 1] - from;
  const split = ceilingStart(design, row);
  const oddsAgainst = Math.exp(Math.min(300, -logitOf(design, row, at, split)));
  const oddsOfSlip = Math.exp(Math.min(300, -ceilingLogitOf(design, row, at, split)));
  const oddsOfWrong = oddsAgainst + oddsOfSlip + oddsAgainst * oddsOfSlip;
  terms[LOG_PROBABILITY] = -Math.log1p(outcomes[row] ? oddsOfWrong : 1 / oddsOfWrong);
  terms[RESIDUAL] = outcomes[row] ? 1 : -1 / oddsOfWrong;
  terms[WEIGHT] = 1 / oddsOfWrong;
  const unknown = oddsAgainst / (1 + oddsAgainst);
  const slip = oddsOfSlip / (1 + oddsOfSlip);
  for (let i = 0; i < count; i++)
    slopes[i] = design.entryValues[from + i] * (from + i < split ? unknown : slip);
  slopes[count] = unknown;
}

/** Adds one row to the gradient and returns its log-probability. `pass` then holds its information. */
export function addRowGradient(pass: RowPass, row: number, at: Float64Array, gradient: Float64Array): number {
  const { design, terms, slopes } = pass;
  if (design.ceiling) differentiateCapped(pass, row, at);
  else differentiatePlain(pass, row, at);
  const from = design.starts[row];
  const count = design.starts[row + 1] - from;
  const residual = terms[RESIDUAL];
  for (let i = 0; i < count; i++) gradient[design.entryColumns[from + i]] += residual * slopes[i];
  if (design.group[row] >= 0) gradient[design.columns + design.group[row]] += residual * slopes[count];
  return terms[LOG_PROBABILITY];
}

function addRowInformation(pass: RowPass, row: number, slots: Int32Array, arrow: Arrow): void {
  const { design, slopes } = pass;
  const { entryColumns } = design;
  const { block, linkValues } = arrow;
  const from = design.starts[row];
  const count = design.starts[row + 1] - from;
  const weight = pass.terms[WEIGHT];
  const group = design.group[row];
  for (let i = 0; i < count; i++) {
    const weighted = weight * slopes[i];
    const column = entryColumns[from + i];
    for (let j = 0; j <= i; j++) block[cellOf(arrow, column, entryColumns[from + j])] += weighted * slopes[j];
    if (group >= 0) linkValues[slots[from + i]] += weighted * slopes[count];
  }
  if (group >= 0) arrow.groupDiagonal[group] += weight * slopes[count] * slopes[count];
}

/** The columns that each group touches. */
function linkGroups({ columns, groups, group, starts, entryColumns }: SparseRows): Links {
  const byGroup = groupRows(group, groups);
  const linkStarts = new Int32Array(groups + 1);
  const linkColumns = new Int32Array(entryColumns.length);
  const seenBy = new Int32Array(columns).fill(-1);
  for (let g = 0, end = 0; g < groups; g++) {
    for (let k = byGroup.starts[g]; k < byGroup.starts[g + 1]; k++) {
      for (let i = starts[byGroup.rows[k]], last = starts[byGroup.rows[k] + 1]; i < last; i++) {
        if (seenBy[entryColumns[i]] === g) continue;
        seenBy[entryColumns[i]] = g;
        linkColumns[end++] = entryColumns[i];
      }
    }
    linkColumns.subarray(linkStarts[g], end).sort();
    linkStarts[g + 1] = end;
  }
  return { starts: linkStarts, columns: linkColumns.slice(0, linkStarts[groups]) };
}

/** For each entry of the rows in use, its slot among its group's links. */
function findSlots(
  { columns, groups, group, starts, entryColumns }: SparseRows,
  links: Links,
  used?: Uint8Array,
) {
  const byGroup = groupRows(group, groups, used && rowsWhere(used.length, (row) => used[row] === 1));
  const slots = new Int32Array(entryColumns.length);
  const slotOf = new Int32Array(columns);
  for (let g = 0; g < groups; g++) {
    for (let slot = links.starts[g]; slot < links.starts[g + 1]; slot++) slotOf[links.columns[slot]] = slot;
    for (let k = byGroup.starts[g]; k < byGroup.starts[g + 1]; k++)
      for (let i = starts[byGroup.rows[k]]; i < starts[byGroup.rows[k] + 1]; i++)
        slots[i] = slotOf[entryColumns[i]];
  }
  return slots;
}

/** The arrow of 0/1 outcomes over the rows where `used` is 1 (all of them by default), and what fills it. */
export function sumRows(design: SparseRows, outcomes: Uint8Array, used?: Uint8Array, cells?: Links) {
  const links = linkGroups(design);
  // Found at the first pass, since a caller may narrow `used` once it has seen the links.
  let slots: Int32Array | undefined;
  const arrow = createArrow(design.columns, links, cells);
  const pass = createRowPass(design, outcomes);
  const accumulate: Accumulate = (coefficients, gradient) => {
    slots ??= findSlots(design, links, used);
    let logLikelihood = 0;
    for (let row = 0; row < outcomes.length; row++) {
      if (used && !used[row]) continue;
      logLikelihood += addRowGradient(pass, row, coefficients, gradient);
      addRowInformation(pass, row, slots, arrow);
    }
    return logLikelihood;
  };
  return { arrow, accumulate };
}

export function rowLikelihood(design: SparseRows, outcomes: Uint8Array, used?: Uint8Array): ArrowLikelihood {
  const { arrow, accumulate } = sumRows(design, outcomes, used);
  return arrowLikelihood(arrow, accumulate);
}
