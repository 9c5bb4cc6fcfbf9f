// Any result as text, as a page, or as a notebook's output.

import type { Note } from "../core/note.ts";
import { aFlag, aText, optional, parseOptions } from "../core/schema.ts";
import { createTable } from "../data/table/table.ts";
import type { Graph } from "../graph/graph.ts";
import { type Figure, showInNotebooks } from "../view/charts/figure.ts";
import { type Audience, type Description, list, paragraph, section, wordNotes } from "../view/document.ts";
import { renderArticle, renderPage } from "../view/html.ts";
import { kindOf, readingResult, refuseInput } from "../view/input.ts";
import { mayShow, WITHHELD } from "../view/privacy.ts";
import { renderText } from "../view/text.ts";
import { FIGURES, type FigureTable, type Kind, type ResultOf, WORDS } from "./registry.ts";

/** Any result of the library that has a `kind`, a graph, a table, or an array of row objects. */
export type Reportable = { readonly kind: string } | Graph | readonly object[];

export interface ReportOptions {
  /** Whether to name students and show their own values, a table's cells included. Default false. */
  readonly individuals?: boolean;
  /** A paragraph of your own under the title, such as which course this is. */
  readonly preface?: string;
}

/** As the last value of a cell in a Deno notebook, it shows itself. */
export interface Display {
  /** A fragment with its own styles, for a page of your own. */
  readonly html: string;
  readonly text: string;
}

function readOptions(caller: string, options: ReportOptions, individuals = false) {
  return parseOptions(caller, options, {
    individuals: optional(aFlag(), individuals),
    preface: optional(aText()),
  });
}

/** A model saved before notes had `students` holds ids in the messages of these two. */
function withholdIds(note: Note): Note {
  if (note.students || !["reference-student", "students-separated"].includes(note.code)) return note;
  return {
    ...note,
    message: `The note "${note.code}" names students, so it is shown only with individuals: true.`,
  };
}

/** Results whose every figure is worked out from their `rows`. */
const OVER_ROWS = ["moments", "predictionScores", "regression", "semFit", "scm", "effect", "groupGaps"];

function describeKind<K extends Kind>(
  kind: K,
  result: ResultOf<K>,
  { individuals }: Audience,
  figures?: FigureTable,
): Description {
  return WORDS[kind](result, {
    individuals,
    figure: (name, options) => ({
      type: "figure",
      figure: figures?.[kind]?.[String(name)](result, options) ?? null,
    }),
  });
}

/** Without `figures`, their places stay empty. */
function describe(caller: string, given: unknown, audience: Audience, figures?: FigureTable): Description {
  const result = Array.isArray(given) ? createTable(given) : given;
  const kind = kindOf(result) ?? "";
  if (!Object.hasOwn(WORDS, kind))
    refuseInput(caller, "a result of this library, a graph, a table or an array of rows", result);
  const { rows } = result as { rows?: unknown };
  if (OVER_ROWS.includes(kind) && typeof rows === "number" && !mayShow(rows, audience))
    return { title: "Too few students", content: paragraph(WITHHELD) };
  const description = describeKind(kind as Kind, result as ResultOf<Kind>, audience, figures);
  if (description.hasNotes) return description;
  const notes = description.notes ?? (result as { notes?: readonly Note[] }).notes ?? [];
  const shown = audience.individuals ? notes : notes.map(withholdIds);
  return {
    ...description,
    content: [description.content, section("Notes", list(wordNotes(shown, audience)))],
  };
}

function describePage(
  caller: string,
  result: unknown,
  { preface, ...audience }: ReturnType<typeof readOptions>,
): Description {
  const description = describe(caller, result, audience, FIGURES);
  return { ...description, content: [paragraph(preface ?? false), description.content] };
}

/**
 * Describes a result as plain text. It never names a student. A fitted SEM is laid out as lavaan does it.
 *
 * @remarks
 * Without `individuals: true`, which only `renderReport`, `display` and some figures take, words and figures show no
 * id and no number that rests on fewer than 5 students:
 *
 * | Where under 5 students are | What is shown |
 * |---|---|
 * | A group, or a mixture's component | Nothing of it, nor of the next smallest while the total would give it away by subtraction |
 * | A level in a regression, a SEM, a causal model or a study | No coefficient for it. If it is the baseline, none for its variable, and no intercept |
 * | A mixed model's group, or one that may be a student | No name. It is left out, or averaged with its neighbors in rank |
 * | A bar of a histogram, or a bin of a calibration | It is joined to its neighbor |
 * | Those who failed, or who passed | "fewer than 5" |
 *
 * The rule does not cover head counts of who was studied or left out. A result about one student, such as a
 * recommendation, holds no id and is shown whole.
 *
 * @example
 * ```ts
 * console.log(summary(fitRegression(students, "exam ~ gpa + posts")));
 * ```
 */
export function summary(result: Reportable): string {
  return readingResult("summary", result, () => {
    const description = describe("summary", result, { individuals: false });
    return description.summary?.() ?? renderText(description);
  });
}

/**
 * Describes a result as one self-contained HTML page with its figures. The page has no script and makes no request.
 *
 * @remarks
 * On a phone the page draws its figures again at that width, lists a large graph by variable, and stacks a wide
 * table's rows. `summary` documents what is withheld without `individuals`.
 *
 * @example
 * ```ts
 * const page = renderReport(study, { preface: "Biology, spring term" }); // save it as an .html file
 * ```
 */
export function renderReport(result: Reportable, options: ReportOptions = {}): string {
  const settings = readOptions("renderReport", options);
  return readingResult("renderReport", result, () =>
    renderPage(describePage("renderReport", result, settings)),
  );
}

const isFigure = (value: unknown): value is Figure =>
  typeof (value as Partial<Figure> | null)?.svg === "string";

/**
 * Shows a result in a Deno notebook, as its report. A table or an array of rows shows its first 20 rows, unless
 * `individuals` is false. A figure needs no `display`, and is passed through.
 *
 * @example
 * ```ts
 * display(study, { individuals: true }); // as a cell's last value
 * const { html } = display(study); // a fragment for a page of your own
 * ```
 */
export function display(result: Figure): Figure;
export function display(result: Reportable, options?: ReportOptions): Display;
export function display(result: Reportable | Figure, options: ReportOptions = {}): Display | Figure {
  const settings = readOptions("display", options, Array.isArray(result) || kindOf(result) === "table");
  if (isFigure(result)) return result;
  return readingResult("display", result, () => {
    const description = describePage("display", result, settings);
    const [html, text] = [renderArticle(description), renderText(description)];
    return showInNotebooks({ html, text }, { "text/html": html, "text/plain": text });
  });
}
