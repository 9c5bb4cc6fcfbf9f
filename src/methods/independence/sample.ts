import { CausalError } from "../../core/error.ts";
import { checkDistinct, compareText } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { checkChoice, checkNames } from "../../core/options.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import { makeTable } from "../../data/table/build.ts";
import { checkLimit } from "../../data/table/limits.ts";
import { checkHasRows, findMissing, keepComplete, refuseMissing } from "../../data/table/missing.ts";
import { openSource, readFrom } from "../../data/table/read.ts";
import type { Column, Data, MissingPolicy } from "../../data/table/types.ts";

export interface TestOptions {
  /** The columns to use. Default: all. */
  readonly columns?: readonly string[];
  /**
   * `"error"` (default) refuses a missing cell. `"drop"` drops incomplete rows. With `"perTest"`, each test drops
   * the rows that lack one of its own variables. `"ml"`, for the Gaussian, rank and mixed tests, estimates
   * covariances from every cell, and counts as each test's sample only the rows that are complete for it.
   */
  readonly missing?: MissingPolicy;
}

export const TEST_KEYS = ["columns", "missing"] as const;

/** The columns of a test, in name order. */
export interface Sample {
  readonly names: readonly string[];
  /** The same names, in the user's order. */
  readonly nodes: readonly string[];
  readonly columns: readonly Column[];
  readonly rows: number;
  /** How tests should treat the missing cells that are left; null if there are none. */
  readonly gaps: "perTest" | "ml" | null;
  readonly notes: readonly Note[];
}

export function chooseNames(
  options: TestOptions,
  all: () => readonly string[],
): Pick<Sample, "names" | "nodes"> {
  checkChoice("missing", options.missing ?? "error", ["error", "drop", "perTest", "ml"]);
  const nodes = [...(options.columns === undefined ? all() : checkNames("columns", options.columns))];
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

export function refuseConstant(name: string): never {
  throw new CausalError("constant-column", `Column ${quote(name)} never varies. Leave it out.`);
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

function noteGaps(gapped: readonly string[], policy: "perTest" | "ml"): Note {
  const handling = policy === "ml" ? "Covariances use every cell, and each test counts" : "Each test uses";
  return {
    code: "missing-cells",
    message: `There are missing cells in ${quoteAll(gapped)}. ${handling} its own complete rows.`,
  };
}

/** Reads and checks the chosen columns, and applies the policy for missing cells. */
export function readSample(data: Data, options: TestOptions): Sample {
  const source = openSource(data);
  checkHasRows(source.rows);
  const { names, nodes } = chooseNames(options, () => source.names());
  const { missing = "error" } = options;
  const columns = names.map((name) => readFrom(source, name));
  const gapped = names.filter((name, index) => {
    if (columns[index].type === "text") refuseUntestable(name);
    if (columns[index].type === "time") refuseUntestable(name, "times");
    const row = findMissing(columns[index]);
    if (row >= 0 && missing === "error") refuseMissing(name, row, 'pass missing: "drop" or "perTest"');
    return row >= 0;
  });
  let sample: Sample = { names, nodes, columns, rows: source.rows, gaps: null, notes: [] };
  if (gapped.length > 0 && (missing === "perTest" || missing === "ml")) {
    sample = { ...sample, gaps: missing, notes: [noteGaps(gapped, missing)] };
  } else if (gapped.length > 0) {
    const { table, notes } = keepComplete(makeTable(names, columns), names, "drop");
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
