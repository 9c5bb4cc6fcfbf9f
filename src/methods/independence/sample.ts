// Reads and checks the columns of a test or score.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, compareText } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../../core/progress.ts";
import { aNameList, optional } from "../../core/schema.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { makeTable } from "../../data/table/build.ts";
import { checkNotCopied } from "../../data/table/copies.ts";
import { checkLimit } from "../../data/table/limits.ts";
import {
  aMissingPolicy,
  checkHasRows,
  dropIncomplete,
  findMissing,
  refuseMissing,
} from "../../data/table/missing.ts";
import { openSource, readFrom } from "../../data/table/read.ts";
import type { Column, Data, MissingPolicy } from "../../data/table/types.ts";
import { refuseConstant } from "../../model/frame.ts";

export interface TestOptions extends ProgressOptions {
  /** The columns to use. Default: all. */
  readonly columns?: readonly string[];
  /**
   * `"error"` (default) refuses a missing cell. `"drop"` drops incomplete rows. With `"perTest"`, each test drops
   * the rows that lack one of its own variables. `"ml"`, for the Gaussian, rank and mixed tests, estimates
   * covariances from every cell, and counts as each test's sample only the rows that are complete for it.
   */
  readonly missing?: MissingPolicy;
}

/** `missing` has no default here, since a search that is given a test must see that it was left out. */
export const testFields = () => ({
  columns: optional(aNameList()),
  missing: optional(aMissingPolicy("perTest", "ml")),
  ...progressFields(),
});

/** What a test or score is about. */
export interface TestVariables {
  /** In name order, so that nothing depends on the order of the columns. */
  readonly names: readonly string[];
  /** The same names, in the user's order. */
  readonly nodes: readonly string[];
  readonly rows: number;
  readonly notes: readonly Note[];
}

export interface TestSample extends TestVariables {
  readonly columns: readonly Column[];
  /** How tests should treat the missing cells that are left; null if there are none. */
  readonly gaps: "perTest" | "ml" | null;
  /** Hears of the work of preparing a test or score. */
  readonly progress: ProgressOptions;
}

export function chooseNames(
  options: TestOptions,
  all: () => readonly string[],
): Pick<TestSample, "names" | "nodes"> {
  const nodes = [...(options.columns ?? all())];
  checkDistinct(nodes, "columns");
  if (nodes.length === 0) throw new CausalError("malformed-data", "There are no columns to test.");
  return { nodes, names: [...nodes].sort(compareText) };
}

/** Tests and searches keep a number for every pair of variables. */
const MOST_VARIABLES = 5000;

export function checkVariableCount(count: number): void {
  checkLimit(
    count,
    MOST_VARIABLES,
    "variables and dummies to relate",
    "Use fewer, or give the data to localSearch.",
  );
}

export function refuseDependent(names: readonly string[]): never {
  throw new CausalError(
    "dependent-columns",
    `Of the columns ${quoteAll([...names].sort(compareText))}, one is an exact function of the rest. Leave one out.`,
  );
}

function varies(column: Column): boolean {
  const cells = "codes" in column ? column.codes : column.values;
  const gap = "codes" in column ? -1 : Number.NaN;
  let first = Number.NaN;
  for (let row = 0; row < cells.length; row++) {
    if (cells[row] === gap || Number.isNaN(cells[row])) continue;
    if (Number.isNaN(first)) first = cells[row];
    else if (cells[row] !== first) return true;
  }
  return false;
}

export function refuseUntestable(name: string, held = "ids or free text"): never {
  const message = `Column ${quote(name)} holds ${held}, which cannot be tested. Choose the others with the columns option.`;
  throw new CausalError("wrong-type", message);
}

function noteMissingCells(gapped: readonly string[], policy: "perTest" | "ml"): Note {
  const handling = policy === "ml" ? "Covariances use every cell, and each test counts" : "Each test uses";
  return {
    code: "missing-cells",
    message: `There are missing cells in ${quoteAll(gapped)}. ${handling} its own complete rows.`,
  };
}

/** Reads and checks the chosen columns, and applies the policy for missing cells. */
export function readSample(data: Data, options: TestOptions): TestSample {
  const source = openSource(data);
  checkHasRows(source.rows);
  const { names, nodes } = chooseNames(options, () => source.names());
  const { missing = "error" } = options;
  const columns = names.map((name, done) => {
    reportProgress(options, "columns", done, names.length);
    return readFrom(source, name);
  });
  checkNotCopied(data, columns);
  const gapped = names.filter((name, index) => {
    if (columns[index].type === "text") refuseUntestable(name);
    if (columns[index].type === "time") refuseUntestable(name, "times");
    const row = findMissing(columns[index]);
    if (row >= 0 && missing === "error") refuseMissing(name, row, 'pass missing: "drop" or "perTest"');
    return row >= 0;
  });
  let sample: TestSample = {
    names,
    nodes,
    columns,
    rows: source.rows,
    gaps: null,
    notes: [],
    progress: options,
  };
  if (gapped.length > 0 && (missing === "perTest" || missing === "ml")) {
    sample = { ...sample, gaps: missing, notes: [noteMissingCells(gapped, missing)] };
  } else if (gapped.length > 0) {
    const { table, notes } = dropIncomplete(makeTable(names, columns), gapped);
    sample = { ...sample, columns: table.columns, rows: table.rows, notes };
  }
  if (sample.rows < 2) {
    throw new CausalError(
      "too-few-rows",
      `Nothing can be tested on ${counted(sample.rows, "row")}. Add rows.`,
    );
  }
  for (const [index, column] of sample.columns.entries()) if (!varies(column)) refuseConstant(names[index]);
  return sample;
}
