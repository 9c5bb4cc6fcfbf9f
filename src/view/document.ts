// What a result has to say, once, for both the text and the page. Every string in it is plain text.

import type { Note } from "../core/note.ts";
import { formatInterval, formatNumber } from "../core/number-format.ts";
import { listWords, quoteAll } from "../core/wording.ts";
import type { Figure } from "./charts/figure.ts";
import type { Audience } from "./privacy.ts";

export type Block =
  | { readonly type: "heading" | "paragraph"; readonly text: string }
  | { readonly type: "list" | "findings" | "cautions" | "verbatim"; readonly items: readonly string[] }
  | {
      readonly type: "table";
      readonly header: readonly string[];
      readonly rows: readonly (readonly string[])[];
      readonly numeric: readonly boolean[];
    }
  /** Null where only text is wanted. */
  | { readonly type: "figure"; readonly figure: Figure | null };

/** Blocks, among which `false` and `null` stand for parts that do not apply. */
export type Content = Block | false | null | readonly Content[];

export interface Description {
  readonly title: string;
  readonly content: Content;
  /** Whether `content` holds the result's notes. Otherwise they are added at its end. */
  readonly hasNotes?: boolean;
  /** Those to add, where some of the result's would tell of a few students. */
  readonly notes?: readonly Note[];
  /** What `summary` gives instead, for a result whose field has a customary layout. */
  readonly summary?: () => string;
}

export type { Audience };

/** Words place a figure by its name in the registry, so that text never imports the code that draws. */
export interface Page<Name extends PropertyKey> extends Audience {
  readonly figure: (name: Name, options?: object) => Block;
}

type Value = string | number | boolean | null | undefined | readonly [number, number];

/** A heading, and how to read its cell from an item. */
export type Column<T> = readonly [heading: string, read: (item: T) => Value];

const MOST_ROWS = 50;
export const MOST_ENTRIES = 500;

export function blocksOf(content: Content): Block[] {
  if (!content) return [];
  return "type" in content ? [content] : content.flatMap(blocksOf);
}

type Sentence = string | false | null;

const present = (sentences: readonly Sentence[]) =>
  sentences.filter((sentence): sentence is string => Boolean(sentence));

export const join = (...sentences: Sentence[]): string => present(sentences).join(" ");

export function paragraph(...sentences: Sentence[]): Content {
  const text = join(...sentences);
  return text !== "" && { type: "paragraph", text };
}

export function list(
  sentences: readonly Sentence[],
  type: "list" | "findings" | "cautions" = "list",
): Content {
  const items = present(sentences);
  return items.length > 0 && { type, items };
}

/** Nothing at all if it has no content. */
export function section(text: string, ...content: Content[]): Content {
  return blocksOf(content).length > 0 && [{ type: "heading", text }, content];
}

/** A number is a quantity. Give a year or a code as text. */
export function formatValue(value: Value): string {
  if (value === null || value === undefined) return "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return formatNumber(value);
  return typeof value === "string" ? value : formatInterval(value);
}

export const formatP = (p: number | null): string =>
  p === null ? "–" : p < 0.001 ? "<0.001" : formatNumber(p, 2);

/** A column that no item fills is left out. */
export function table<T>(items: readonly T[], columns: readonly Column<T>[], mostRows = MOST_ROWS): Content {
  const shown = items.slice(0, mostRows);
  const filled = columns
    .map(([heading, read]) => ({ heading, cells: shown.map((item) => formatValue(read(item))) }))
    .filter(({ cells }) => cells.some((cell) => cell !== "–"));
  if (filled.length === 0) return false;
  return [
    {
      type: "table",
      header: filled.map(({ heading }) => heading),
      rows: shown.map((_, row) => filled.map(({ cells }) => cells[row])),
      numeric: filled.map(({ cells }) =>
        cells.every((cell) => /^(?:[-+<>]?\d(?:[-+\d.,e%() ]|to)*|–)$/.test(cell)),
      ),
    },
    items.length > shown.length &&
      paragraph(`The first ${shown.length} of ${formatValue(items.length)} rows are shown.`),
  ];
}

/** For the tables that are the result itself, such as one row per skill. */
export const longTable = <T>(items: readonly T[], columns: readonly Column<T>[]) =>
  table(items, columns, MOST_ENTRIES);

/** For a list of students, from which none may be cut. */
export const wholeTable = <T>(items: readonly T[], columns: readonly Column<T>[]) =>
  table(items, columns, Infinity);

export const tableSection = <T>(heading: string, items: readonly T[], columns: readonly Column<T>[]) =>
  section(heading, table(items, columns));

/** Every student's row, for an audience that may see them. */
export function studentSection<T>(
  { individuals }: Audience,
  items: readonly T[],
  columns: readonly Column<T>[],
): Content {
  return individuals && section("Students", wholeTable(items, columns));
}

/** Arrays of one length, side by side under their headings. */
export function sideBySide(arrays: Readonly<Record<string, readonly Value[]>>): Content {
  const columns = Object.entries(arrays).map(
    ([heading, cells]): Column<number> => [heading, (row) => cells[row]],
  );
  return table([...Object.values(arrays)[0].keys()], columns);
}

/** Named figures, one to a row; those that are null are left out. */
export function facts(values: Readonly<Record<string, Value>>): Content {
  const known = Object.entries(values).filter(([, value]) => value !== null && value !== undefined);
  return table(known, [
    ["Measure", ([name]) => name],
    ["Value", ([, value]) => value],
  ]);
}

/** Likelihoods and information criteria are compared by their differences, so they keep a decimal at any size. */
export const formatScore = (score: number | null): string | null => score?.toFixed(1) ?? null;

/** A camelCase or kebab-case code, such as a verdict, as words. */
export const spellOut = (code: string): string => code.replace(/-|(?=[A-Z])/g, " ").toLowerCase();

export const namesOrNone = (names: readonly string[]): string => listWords(names, 20) || "nothing";

/** The students that a note is about are named only with `individuals`. */
export function wordNotes(notes: readonly Note[], { individuals }: Audience): string[] {
  return notes.map(({ message, students = [] }) =>
    individuals && students.length > 0
      ? `${message} ${students.length > 1 ? "Students" : "Student"}: ${quoteAll(students, 20)}.`
      : message,
  );
}
