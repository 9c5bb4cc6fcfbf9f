import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { checkNumber, checkOptions, checkRecord } from "../core/options.ts";
import { reportProgress } from "../core/progress.ts";
import type { Data } from "../data/table/types.ts";
import { type CrossValidateStudyOptions, crossValidateStudy } from "./evaluate.ts";
import type { StudyEvaluation } from "./evaluation-result.ts";
import { daysObserved } from "./measure.ts";

export interface CompareCutoffsOptions extends Omit<CrossValidateStudyOptions, "decisionDay"> {
  /** Days from the start. One may have its own `eligible`, such as those who were still enrolled on it. */
  readonly days: readonly (number | { readonly day: number; readonly eligible?: string })[];
}

export interface CutoffComparison {
  readonly kind: "cutoffComparison";
  /** Earliest first. */
  readonly cutoffs: readonly { readonly day: number; readonly evaluation: StudyEvaluation }[];
  readonly notes: readonly Note[];
}

/**
 * Cross-validates a study's forecasts as they would have been on each of several days, to show how early a useful
 * warning is possible. Roster columns count as known on every day, so list only marks that were in by the first.
 */
export function compareCutoffs(students: Data, given: CompareCutoffsOptions): CutoffComparison {
  const { days, ...options } = checkRecord("The options of compareCutoffs", given);
  if (!Array.isArray(days) || days.length === 0 || options.events === undefined) {
    throw new CausalError("invalid-option", "compareCutoffs needs events, and days such as [14, 28, 56].");
  }
  const lastDay = daysObserved(options.events, students, options) ?? 0;
  const wanted = days.map((entry) => {
    const checked = typeof entry === "object" ? entry : { day: entry };
    checkOptions("Each of days", checked, ["day", "eligible"]);
    return {
      eligible: options.eligible,
      ...checked,
      day: checkNumber("Each of days", checked.day, { above: 0, atMost: Math.ceil(lastDay) }),
    };
  });
  const cutoffs = wanted
    .sort((a, b) => a.day - b.day)
    .map(({ day, eligible }, done) => {
      reportProgress(options, "cutoffs", done, wanted.length);
      return {
        day,
        evaluation: crossValidateStudy(students, {
          ...options,
          eligible,
          decisionDay: day < lastDay ? day : undefined,
        }),
      };
    });
  return { kind: "cutoffComparison", cutoffs, notes: [] };
}
