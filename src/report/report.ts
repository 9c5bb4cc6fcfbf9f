import { checkFlag, checkOptions } from "../core/options.ts";
import type { Graph } from "../graph/graph.ts";
import type { SemFit } from "../methods/sem/types.ts";
import { type Figure, showInNotebooks } from "../view/charts/figure.ts";
import type { Audience } from "../view/document.ts";
import { renderArticle, renderPage } from "../view/html.ts";
import { kindOf, readingResult } from "../view/input.ts";
import { renderText } from "../view/text.ts";
import { describe } from "./describe.ts";
import { summarizeSem } from "./sem-summary.ts";

/** Any result of the library that has a `kind`, a graph, a table, or an array of row objects. */
export type Reportable = { readonly kind: string } | Graph | readonly object[];

export interface ReportOptions {
  /** Whether to name students and show their own values, a table's cells included. Default false. */
  readonly individuals?: boolean;
}

/** As the last value of a cell in a Deno notebook, it shows itself. */
export interface Display {
  /** A fragment with its own styles, for a page of your own. */
  readonly html: string;
  readonly text: string;
}

function readAudience(caller: string, options: ReportOptions, byDefault = false): Audience {
  checkOptions(caller, options, ["individuals"]);
  return { individuals: checkFlag("individuals", options.individuals ?? byDefault) };
}

/**
 * Describes a result as plain text. It never names a student. A fitted SEM is laid out as lavaan does it.
 *
 * @example
 * console.log(summary(analyze(students, options)));
 */
export function summary(result: Reportable): string {
  return readingResult("summary", result, () =>
    kindOf(result) === "semFit"
      ? summarizeSem(result as SemFit)
      : renderText(describe("summary", result, { individuals: false })),
  );
}

/** Describes a result as one self-contained HTML page with its figures. The page has no script and makes no request. */
export function renderReport(result: Reportable, options: ReportOptions = {}): string {
  const audience = readAudience("renderReport", options);
  return readingResult("renderReport", result, () => renderPage(describe("renderReport", result, audience)));
}

const isFigure = (value: unknown): value is Figure =>
  typeof (value as Partial<Figure> | null)?.svg === "string";

/**
 * Shows a result in a Deno notebook, as its report. A table or an array of rows shows its first 20 rows, unless
 * `individuals` is false. A figure needs no `display`, and is passed through.
 */
export function display(result: Figure): Figure;
export function display(result: Reportable, options?: ReportOptions): Display;
export function display(result: Reportable | Figure, options: ReportOptions = {}): Display | Figure {
  const audience = readAudience("display", options, Array.isArray(result) || kindOf(result) === "table");
  if (isFigure(result)) return result;
  return readingResult("display", result, () => {
    const description = describe("display", result, audience);
    const [html, text] = [renderArticle(description), renderText(description)];
    return showInNotebooks({ html, text }, { "text/html": html, "text/plain": text });
  });
}
