// The likelihood of long rows whose groups share few columns. Such a group's rows make a small dense panel, and
// the product kernel finds its information several times sooner than a loop over each row's pairs of entries.

import { groupRows } from "../grouping.ts";
import { productWorkspace } from "../linalg/product.ts";
import type { Arrow } from "./arrow.ts";
import { rowLikelihood, type SparseRows } from "./rows.ts";

const PANEL_ROWS = 120;
/** A group with fewer rows does not repay scattering its panel's product. */
const FEWEST_ROWS = 4;
/** Nor does one whose panel is mostly zeros: this many lines per entry of a row. */
const MOST_LINES = 3;
const ROWS_PER_REPORT = 100_000;

interface PanelPass {
  readonly design: SparseRows;
  readonly outcomes: Uint8Array;
  readonly arrow: Arrow;
  readonly gradient: Float64Array;
  /** Each column's line in the current panel. */
  readonly lineOf: Int32Array;
}

/**
 * Adds a row to the gradient, writes it into a panel times the root of its weight, and returns its log-probability.
 * @param first - The row's place in the panel's first line. Each later one is `depth` further on.
 * @param groupLine - The line of the group's intercept.
 */
function packRow(
  { design, outcomes, gradient, lineOf }: PanelPass,
  row: number,
  coefficients: Float64Array,
  heap: Float64Array,
  first: number,
  depth: number,
  groupLine: number,
): number {
  const { entryColumns, entryValues } = design;
  const from = design.starts[row];
  const to = design.starts[row + 1];
  const intercept = design.columns + design.group[row];
  let logit = coefficients[intercept];
  for (let i = from; i < to; i++) logit += coefficients[entryColumns[i]] * entryValues[i];
  const sign = 2 * outcomes[row] - 1;
  const tail = Math.exp(-Math.abs(logit));
  const larger = 1 / (1 + tail);
  const residual = sign * (sign * logit < 0 ? larger : tail * larger);
  const root = Math.sqrt(tail) * larger;
  for (let i = from; i < to; i++) {
    gradient[entryColumns[i]] += residual * entryValues[i];
    heap[first + lineOf[entryColumns[i]] * depth] = root * entryValues[i];
  }
  gradient[intercept] += residual;
  heap[first + groupLine * depth] = root;
  return Math.log(larger) + Math.min(sign * logit, 0);
}

/** Adds the rows of one group to the gradient and the arrow, and returns their log-likelihood. */
function addGroup(pass: PanelPass, group: number, rows: Int32Array, coefficients: Float64Array): number {
  const { columns, block, links, linkValues, groupDiagonal } = pass.arrow;
  const linked = links.columns;
  const from = links.starts[group];
  const count = links.starts[group + 1] - from;
  for (let line = 0; line < count; line++) pass.lineOf[linked[from + line]] = line;
  const lines = 4 * Math.ceil((count + 1) / 4);
  const panel = lines * lines;
  const { functions, buffer } = productWorkspace(8 * (panel + lines * PANEL_ROWS));
  const heap = new Float64Array(buffer).fill(0, 0, panel);
  let logLikelihood = 0;
  for (let first = 0; first < rows.length; first += PANEL_ROWS) {
    const size = Math.min(PANEL_ROWS, rows.length - first);
    const depth = size + (size % 2);
    heap.fill(0, panel, panel + lines * depth);
    for (let at = 0; at < size; at++) {
      logLikelihood += packRow(pass, rows[first + at], coefficients, heap, panel + at, depth, count);
    }
    functions.addProduct(panel, panel, 0, lines, lines, depth, true);
  }
  for (let i = 0; i < count; i++) {
    const blockRow = linked[from + i] * columns;
    for (let j = 0; j <= i; j++) block[blockRow + linked[from + j]] += heap[i * lines + j];
    linkValues[from + i] += heap[count * lines + i];
  }
  groupDiagonal[group] += heap[count * lines + count];
  return logLikelihood;
}

/** The log-likelihood, gradient and arrow that `rowLikelihood` gives, for a design with no ceiling. */
export function panelLikelihood(design: SparseRows, outcomes: Uint8Array, onPass?: () => void) {
  const isSingle = new Uint8Array(outcomes.length).fill(1);
  const singles = rowLikelihood(design, outcomes, isSingle);
  const { arrow, gradient } = singles;
  const { rows, starts } = groupRows(design.group, design.groups);
  const rowLength = design.entryColumns.length / outcomes.length;
  const panels: { group: number; rows: Int32Array }[] = [];
  for (let group = 0; group < design.groups; group++) {
    const own = rows.subarray(starts[group], starts[group + 1]);
    const lines = arrow.links.starts[group + 1] - arrow.links.starts[group];
    if (own.length < FEWEST_ROWS || lines > MOST_LINES * rowLength) continue;
    panels.push({ group, rows: own });
    for (const row of own) isSingle[row] = 0;
  }
  const pass = { design, outcomes, arrow, gradient, lineOf: new Int32Array(design.columns) };
  const evaluate = (coefficients: Float64Array) => {
    let logLikelihood = singles.evaluate(coefficients);
    for (let at = 0, unreported = 0; at < panels.length; at++) {
      logLikelihood += addGroup(pass, panels[at].group, panels[at].rows, coefficients);
      unreported += panels[at].rows.length;
      if (unreported < ROWS_PER_REPORT) continue;
      onPass?.();
      unreported = 0;
    }
    return logLikelihood;
  };
  return { arrow, gradient, evaluate };
}
