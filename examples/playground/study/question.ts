// What the user has chosen. Choices are kept by column name, so that they outlast a file that lacks the column.
// Whatever is unset is inferred from the files.

export const SLOTS = ["roster", "log", "gradebook"] as const;
export type Slot = (typeof SLOTS)[number];

/** The page's fields by id, with the labels under which both the form and its messages know them. */
export const FIELDS = {
  roster: "Roster",
  log: "Log",
  gradebook: "Gradebook",
  encoding: "Encoding",
  sheet: "Sheet",
  decimal: "Decimal mark",
  dateOrder: "Order of dates",
  dateLocale: "Language of dates",
  percent: "Percentages",
  missingValues: "Cells that mean no value",
  headerLine: "Line of the column names",
  skipRows: "Lines to skip",
  trustsNumbers: "Odd numbers are real",
  identifyBy: "Moodle knows students by",
  student: "Student id",
  courses: "Course or term columns",
  logStudent: "Student id in the log",
  time: "Time of each event",
  timeUnit: "Times are",
  zone: "Time zone",
  dropsBlanks: "Skip events with no student or time",
  markColumn: "Marks in the log",
  gradebookStudent: "Student id in the gradebook",
  gradebookMatch: "The same id in the roster",
  assessment: "Name of the work",
  mark: "Mark",
  markTime: "Time of the mark",
  filters: "Who is studied",
  outcome: "Outcome",
  formula: "Outcome formula",
  passing: "Which results count as passing",
  better: "Which way is better",
  passMark: "Pass mark",
  missing: "Students with no outcome",
  fill: "Outcome to give them",
  left: "Who left",
  leavers: "Which of these mean that a student left",
  start: "Start",
  cutoff: "Cutoff",
  roles: "What each column is",
  formulas: "Your own behaviors",
  skipsStandard: "Leave out the standard behaviors",
  goal: "Goal",
  tiers: "Order of causes",
} as const;

export const ROLES = {
  unused: "Not used",
  background: "Background",
  ordered: "Background: bands",
  code: "Background: a code",
  cluster: "Class or section",
  marks: "Earlier mark",
  behavior: "Behavior",
  assumed: "Behavior, if no mark",
  dated: "Dated mark",
  laterMarks: "Later mark",
} as const;
export type Role = keyof typeof ROLES;

/** How a file is written, where it does not show that itself. Each is the text of a field. */
export type Writing = Partial<
  Record<
    | "encoding"
    | "sheet"
    | "decimal"
    | "dateOrder"
    | "dateLocale"
    | "percent"
    | "missingValues"
    | "headerLine"
    | "skipRows"
    | "identifyBy",
    string
  >
> & { trustsNumbers?: boolean };

export type Clock = "dates" | "days" | "seconds" | "milliseconds" | "serial";

/** How the files fit together. An empty text is the choice of no column. */
export interface Layout {
  student: string;
  /** The columns that tell courses and terms apart. With `student`, they identify a row. */
  courses: readonly string[];
  logStudent: string;
  time: string;
  timeUnit: Clock | "";
  markColumn: string;
  gradebookStudent: string;
  gradebookMatch: string;
  /** Of a gradebook with a row per mark. */
  assessment: string;
  mark: string;
  markTime: string;
}

export interface Filter {
  values?: readonly string[];
  least?: string;
  most?: string;
}

export interface ColumnChoice {
  role?: Role;
  label?: string;
  advise?: "" | "up" | "down" | "any";
  /** Whether effects are also estimated within each of its groups. */
  compares?: boolean;
  /** A mark's place in time, among those of its role. */
  place?: string;
  date?: string;
  /** Of ordered bands, lowest first. */
  bands?: readonly string[];
  /** For the column as the outcome. */
  passing?: readonly string[];
  better?: "higher" | "lower";
  passMark?: string;
  goal?: string;
  missing?: "" | "drop" | "fill";
  fill?: string;
  /** For the column as the record of who left. */
  leavers?: readonly string[];
}

export interface Question {
  layout: Partial<Layout>;
  filters: Map<string, Filter>;
  columns: Map<string, ColumnChoice>;
  outcome?: string;
  formula?: string;
  /** A column, or `NOBODY`. */
  left?: string;
  start?: string;
  cutoff?: string;
  zone?: string;
  dropsBlanks?: boolean;
  /** Lines of `name = formula`. */
  formulas?: string;
  /** Whether only those are studied, without the standard behaviors. */
  skipsStandard?: boolean;
  /** A tier a line. */
  tiers?: string;
  individuals?: boolean;
}

/** Choices in menus of columns. No column has such a name, since names are trimmed. */
export const BY_FORMULA = " formula";
export const NOBODY = " nobody";

export const emptyQuestion = (): Question => ({ layout: {}, filters: new Map(), columns: new Map() });

export const choiceOf = (question: Question, name: string): ColumnChoice => question.columns.get(name) ?? {};

export function choose(question: Question, name: string, choice: ColumnChoice): void {
  question.columns.set(name, { ...choiceOf(question, name), ...choice });
}

/** The id of a field that stands once for each file or column. */
export const fieldOf = (kind: string, name: string) => `${kind}-${encodeURIComponent(name)}`;

export const split = (text: string | undefined, separator: string | RegExp) =>
  (text ?? "").split(separator).flatMap((part) => part.trim() || []);

/** A field's number, or undefined if it is empty. */
export const numberIn = (text: string | undefined) => (text?.trim() ? Number(text) : undefined);

/** What went wrong in the page's own words, and the id of the field that settles it. */
export interface Problem {
  readonly message: string;
  readonly field?: string;
}

export class Mistake extends Error implements Problem {
  readonly field?: string;

  constructor(field: string | undefined, message: string) {
    super(message);
    this.field = field;
  }
}
