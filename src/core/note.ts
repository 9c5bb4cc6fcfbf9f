/** What a note is about. Codes are stable; messages are not. Reuse a code that fits before adding one. */
// biome-ignore format: a row for each folder
export type NoteCode =
  /* shared */ | "few-clusters" | "limit-reached" | "missing-cells" | "one-outcome" | "rows-dropped"
    | "unmatched-ids" | "work-limit"
  /* afm */ | "children-screened" | "factor-unlabeled" | "factors-skipped" | "items-separated" | "no-slope"
    | "not-validated" | "reference-student" | "rows-not-shared" | "skills-always-together"
    | "skills-not-identified" | "skills-separated" | "students-separated" | "validated-after-search"
    | "negative-slopes" | "slopes-at-zero"
  /* bkt */ | "all-right" | "all-wrong" | "at-bound" | "degenerate" | "few-students"
    | "no-standard-errors" | "not-converged" | "not-identified" | "not-recorded" | "one-answer-each"
    | "unlabeled" | "unseen-skills"
  /* clustering */ | "cluster-limit" | "collapsed-component" | "component-limit" | "idle-codes"
    | "items-not-clustered" | "items-not-in-map" | "items-skipped" | "items-unlabeled" | "iteration-limit"
    | "level-unrelated" | "linear-codes" | "no-evidence" | "students-numbered" | "too-few-students"
    | "unstable-clusters" | "untrusted-clusters" | "coarse-columns"
  /* counterfactual */ | "heuristic-plan" | "values-drawn"
  /* data */ | "column-left-out" | "column-unusable" | "ids-without-match" | "missing-at-random" | "retries-skipped"
    | "rows-without-skill" | "shared-rows" | "title-skipped" | "totals-skipped" | "units-skipped"
  /* designs */ | "arms-drawn" | "assumed-value" | "balance" | "blocks-left-out" | "covariates-pooled"
    | "several-arms" | "unequal-chances"
  /* discovery */ | "conflicts" | "dependent-noise" | "depth-reached" | "few-rows" | "gaussian-noise"
    | "nothing-implied" | "partial-run" | "untestable"
  /* effects */ | "classical-errors" | "contrast-chosen" | "extrapolation" | "imbalance" | "impossible-bound"
    | "instruments-disagree" | "no-adjustment-needed" | "no-causal-path" | "not-linear" | "perfect-fit"
    | "placebo-effect" | "poor-overlap" | "rows-trimmed" | "subgroups-untested" | "subgroup-left-out" | "thin-overlap"
    | "weak-instrument"
  /* graph */ | "different-nodes" | "undefined-share"
  /* groups */ | "narrow-interval"
  /* io */ | "no-skill" | "pages-remain" | "rows-merged" | "time-left-out"
  /* mixed */ | "overdispersion" | "refitted" | "singular-fit"
  /* model */ | "replicates-failed"
  /* regression */ | "aliased-terms" | "no-standard-error" | "separation" | "slopes-corrected"
  /* sem */ | "dummy-coded" | "group-order" | "improper-fit" | "jackknife-failures" | "negative-variance"
    | "never-observed-together" | "no-scaled-test" | "not-positive-definite" | "predictors-modeled"
    | "saturated" | "undetermined-moments"
  /* tracing */ | "no-items"
  /* variable-search */ | "background-imputed" | "copied-students" | "no-better-than-background" | "no-cutoff"
    | "not-cross-validated" | "nothing-found" | "outcome-in-log"
  /* variables */ | "absent-value" | "bins-merged" | "events-before-start" | "partial-week"
    | "students-without-events" | "undefined-values"
  /* study */ | "action-unsupported" | "behavior-past" | "block-of-rows" | "cells-imputed" | "curved-effect"
    | "distribution-shift" | "fit-imputed" | "fit-partial" | "factors-removed" | "group-concern" | "levels-merged" | "measures-marks"
    | "impossible-value" | "near-outcome" | "no-goal" | "not-eligible" | "outcomes-dropped" | "outcomes-filled"
    | "possible-leavers" | "sign-against-direction" | "similar-levels" | "students-split" | "unseen-levels"
    | "values-undefined" | "variable-set-aside" | "assessments-unused" | "course-end" | "students-left"
    | "background-only" | "known-throughout" | "outcome-direction" | "stale-risks" | "weak-ranking";

/** A caveat that leaves the result right. */
export interface Note {
  readonly code: NoteCode;
  /** It never holds a student's id, so it can be shown to anyone. */
  readonly message: string;
  /** The ids of the students that it is about, if any. */
  readonly students?: readonly string[];
}

/** The note if it applies, as a list to return or to spread among others. */
export function noteIf(applies: boolean, code: NoteCode, message: string): Note[] {
  return applies ? [{ code, message }] : [];
}
