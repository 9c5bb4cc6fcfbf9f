import { checkFlag, checkOptions } from "../core/options.ts";
import type { Study } from "../study/types.ts";
import { renderPage } from "./render-html.ts";
import { renderText } from "./render-text.ts";
import { describeStudy } from "./study.ts";

export interface ReportOptions {
  /** Whether to name students and show their own values. Default false. */
  readonly individuals?: boolean;
}

/** A result as plain text. It never names a student. */
export function summary(result: Study): string {
  return renderText(describeStudy(result, { individuals: false }));
}

/** A result as one self-contained HTML page, with no script and no external request. */
export function renderReport(result: Study, options: ReportOptions = {}): string {
  checkOptions("renderReport", options, ["individuals"]);
  return renderPage(
    describeStudy(result, { individuals: checkFlag("individuals", options.individuals ?? false) }),
  );
}
