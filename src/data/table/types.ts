// Tables, their columns, and the forms of data that functions take.

import type { ErrorCode } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";

/**
 * How cells were written, where their values do not show it: 1.10 is the number 1.1, but another id.
 * Either each cell's text, or the decimal places of those that end in a zero, and 0 for the others.
 */
export type Written = Omit<LabelColumn, "type"> | { readonly codes: Uint8Array; readonly levels?: undefined };

/** A refusal that waits until its column is used. With a `value`, it lapses once no row has that. */
export interface Fault {
  readonly code: ErrorCode;
  readonly message: string;
  readonly value?: number;
}

interface AnyColumn {
  readonly fault?: Fault;
}

/** Quantities; a missing cell is NaN. */
export interface NumberColumn extends AnyColumn {
  readonly type: "number";
  readonly values: Float64Array;
  readonly written?: Written;
  /** Whether its cells were text where other columns had numbers, as a category's are after `toRows`. */
  readonly wasText?: boolean;
}

/** True and false as 1 and 0; a missing cell is NaN. */
export interface BooleanColumn extends AnyColumn {
  readonly type: "boolean";
  readonly values: Float64Array;
  readonly written?: undefined;
}

/**
 * Labels or free text, each distinct value stored once. A missing cell has code -1.
 * `levels` is in no particular order, and may hold values that no row uses.
 */
export interface LabelColumn extends AnyColumn {
  readonly type: "category" | "text";
  readonly codes: Int32Array;
  readonly levels: readonly string[];
}

/** Milliseconds since 1970; a missing cell is NaN. */
export interface TimeColumn extends AnyColumn {
  readonly type: "time";
  readonly values: Float64Array;
  /** 1 where the cell had no offset: its value is a wall-clock reading, counted as if UTC. Null if none is. */
  readonly wallClock: Uint8Array | null;
  /** Whether some cell was written with an offset other than UTC's, so that UTC is not the calendar of these times. */
  readonly hasOffsets?: true;
  readonly written?: Written;
}

export type Column = NumberColumn | BooleanColumn | LabelColumn | TimeColumn;

export type ColumnType = "number" | "category" | "text" | "time";

/** A type to convert to; or "ids", which takes text as it stands and leaves other cells in their own type. */
export type TargetType = ColumnType | "ids";

/** Typed columns of equal length. Read one with `column` or `toRows`. */
export interface Table<Row = Record<string, Cell>> {
  readonly kind: "table";
  readonly names: readonly string[];
  readonly rows: number;
  readonly columns: readonly Column[];
  /** What reading or building the table left out, if anything. */
  readonly notes?: readonly Note[];
  /** Whether rows were drawn with replacement, so that copies among them are no mistake. */
  readonly isResample?: boolean;
  /** Never set. It tells the compiler what `toRows` gives. */
  readonly rowType?: Row;
}

/** What `toRows` gives for some data: the columns that the compiler knows, or else any. */
export type RowOf<D> = D extends { readonly kind: "table"; readonly rowType?: infer Row }
  ? Row
  : Record<string, Cell>;

type NamedColumns<Row> = { [Name in keyof Row as string extends Name ? never : Name]: Row[Name] };

/** The columns that the compiler can name in some data. */
export type KnownColumns<D> = D extends readonly (infer Row)[]
  ? Record<keyof NamedColumns<Row>, Cell>
  : D extends Readonly<Record<string, ArrayLike<unknown>>>
    ? Record<keyof NamedColumns<D>, Cell>
    : NamedColumns<RowOf<D>>;

/**
 * A tutor log with `Added` columns of numbers, which are null in the rows that are no answers, such as retries.
 * Its other columns are all there, but the compiler knows only those of `D` and the usual roles.
 */
export type AnswerTable<D, Added extends string> = Table<
  Omit<KnownColumns<D>, Added> &
    Partial<Record<"student" | "skill" | "item" | "correct" | "order" | "time" | "attempt", Cell>> &
    Record<Added, number>
>;

/** A cell as users get it back: missing is null, and a time is ISO text. */
export type Cell = number | string | boolean | null;

/** The column of ids, or several that identify together, such as `["term", "student"]`. */
export type Key = string | readonly string[];

/** What is used of a `Table` or `RecordBatch` from apache-arrow. */
export interface ArrowTable {
  readonly numRows: number;
  readonly schema: { readonly fields: readonly { readonly name: string }[] };
  getChild(name: string): unknown;
}

/** What is used of an Arquero table. */
export interface ArqueroTable {
  numRows(): number;
  columnNames(): string[];
  array(name: string): ArrayLike<unknown>;
}

/** A `Table`, an array of row objects, an object of columns (arrays or typed arrays), or an Arrow or Arquero table. */
export type Data =
  | Table<unknown>
  | readonly object[]
  | Readonly<Record<string, ArrayLike<unknown>>>
  | ArrowTable
  | ArqueroTable;

/**
 * What to do with missing cells: refuse them, drop incomplete rows, drop rows test by test,
 * or use full-information maximum likelihood.
 */
export type MissingPolicy = "error" | "drop" | "perTest" | "ml";
