import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import type { SeedOptions } from "../../../core/seed.ts";
import type { Estimate } from "../../../model/inference.ts";
import type { DesignConclusion, DesignVerdict, OutcomeScale } from "../conclusion.ts";

/** `seed` settles which of several equal controls is taken. */
export interface MatchRowsOptions extends ProgressOptions, SeedOptions {
  /** The column of who got the program: 0 and 1, false and true, or "no" and another label. */
  readonly treatment: string;
  /** Columns measured before the program, above all a pretest. */
  readonly covariates: readonly string[];
  /** Without it, the rows are matched and their balance is checked, but nothing is estimated. */
  readonly outcome?: string;
  /** The gap in the chance of treatment (the default), or the distance between the covariates themselves. */
  readonly distance?: "propensity" | "mahalanobis";
  /** The greatest gap in the chance of treatment, in its standard deviations, with either distance. 0.2 is usual. */
  readonly caliper?: number;
  /** Columns on which matches must agree, such as the school. */
  readonly exact?: readonly string[];
  /** Controls for each treated row. Default 1. Without replacement, each gets its first before any gets a second. */
  readonly ratio?: number;
  /** Whether a control may serve more than once. Default false. */
  readonly replace?: boolean;
  /**
   * Without replacement, which of the treated choose first: the likeliest to be treated, or the first in the data.
   * As is customary, the default is `"propensity"` for that distance, and `"rows"` for Mahalanobis's.
   */
  readonly order?: "propensity" | "rows";
  /** The column of groups that share their luck, such as the class. Needs `outcome`. */
  readonly cluster?: string;
  /** Default `"drop"`: rows that lack a cell are left out and counted. */
  readonly missing?: "drop" | "error";
  /** Plain words for the columns, by name. */
  readonly labels?: Readonly<Record<string, string>>;
}

export interface TermBalance {
  /** The two groups' means. */
  readonly treated: number;
  readonly control: number;
  /** Their difference, in standard deviations of all the treated. */
  readonly smd: number;
  /** The treated's variance over the controls'; null for 0 and 1. */
  readonly varianceRatio: number | null;
  /** The largest gap between the two distribution functions. */
  readonly ks: number;
}

export interface MatchBalance {
  /** The propensity, as `"distance"`, and the covariates. A level of under five students is left out. */
  readonly terms: readonly string[];
  /** The same, in the words of `labels`. */
  readonly labels: readonly string[];
  readonly before: readonly TermBalance[];
  readonly after: readonly TermBalance[];
}

type OrNull<T> = { readonly [K in keyof T]: T[K] | null };

/**
 * Its own estimate is the plain difference between the matched groups, with the customary `se`: clustered by matched
 * set, or HC3 with replacement. Its interval allows for what the groups still differ by. All are null without an outcome.
 */
export interface MatchedRows extends OrNull<Estimate>, Omit<DesignConclusion, "verdict"> {
  readonly kind: "matchedRows";
  /** It rests on `adjusted`. */
  readonly verdict: DesignVerdict | null;
  /** The effect on the matched treated, after a regression on the covariates in the matched rows. */
  readonly adjusted: Estimate | null;
  /** `estimate` in standard deviations. */
  readonly standardized: number | null;
  /** Its `sd` is pooled within the two groups, before matching. */
  readonly outcome: OutcomeScale | null;
  readonly distance: "propensity" | "mahalanobis";
  /** Positions in the data, from 0: a treated row, then its controls. Of tied controls, each is listed in its turn. */
  readonly pairs: readonly (readonly number[])[];
  /** How much each row of the data counts; 0 if it is not matched. With replacement, tied controls count alike. */
  readonly weights: readonly number[];
  readonly balance: MatchBalance;
  /** The complete rows, and the treated among them. */
  readonly rows: number;
  readonly treated: number;
  readonly matchedTreated: number;
  readonly matchedControls: number;
  /** As how many equally weighted rows the controls count. */
  readonly effectiveControls: number;
  readonly notes: readonly Note[];
}
