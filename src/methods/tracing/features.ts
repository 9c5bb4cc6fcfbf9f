// The features of a student's next answer. They are read from the history alone, so they see only the past.
// Columns are some per skill, then the terms that all skills share.

import { addRamps } from "./forgetting.ts";
import {
  ANSWER_KINDS,
  ATTEMPTS,
  DECAYS,
  emptyTally,
  FIRST_DECAYED,
  type History,
  isRetry,
  PATTERNS,
  STREAK,
  type Step,
  SUCCESSES,
  SURPRISE,
  wasRight,
} from "./history.ts";

export type TracingPreset = "pfa" | "best";

/** Shrinks the rates of a short history toward zero, as if this many unsurprising answers came first. */
const PRIOR_ANSWERS = 2;
/** Longer runs of tries on an item count as this long. */
export const LONGEST_RUN = 8;
/** Counts are kept for this many items, so that a student's state stays small. */
const ITEM_MEMORY = 100;
/** Tallies rarely pass this, and below it their logarithms are looked up. */
const TABLED_COUNTS = 2048;

/** The names of what `addTally` writes, in its order. */
function tallyTerms(): string[] {
  const counts = [
    "logAttempts",
    "logSuccesses",
    "logFailures",
    "isFirst",
    "logRightStreak",
    "logWrongStreak",
  ];
  return [...counts, "surprise", ...DECAYS.flatMap((decay) => [`balance ${decay}`, `surprise ${decay}`])];
}

const SKILL_TALLY = 5;
const OVERALL_TALLY = 18;
/** With the intercept, which comes first. */
const COUNT_TERMS = 31;

function countTerms(): string[] {
  return [
    "item logAttempts",
    "item logSuccesses",
    "same skill after right",
    "same skill after wrong",
    ...["skill", "overall"].flatMap((scope) => tallyTerms().map((term) => `${scope} ${term}`)),
  ];
}

function patternTerm(pattern: number): string {
  const kinds = ["none", "wrong", "right", "wrong retry", "right retry"];
  const digits = [2, 1, 0].map((place) => Math.floor(pattern / ANSWER_KINDS ** place) % ANSWER_KINDS);
  return `after ${digits.map((digit) => kinds[digit]).join(", ")}`;
}

/** Whether a history can end so: no answer is followed by none, and the first is not a retry. */
function canOccur(pattern: number): boolean {
  return !/(?:wrong|right|retry), none|none, \w+ retry/.test(patternTerm(pattern));
}

/** The kinds of shared term, which differ in their penalty. */
export type TermKind = "intercept" | "count" | "indicator" | "skillGap" | "overallGap";

/** Which features a model has, and where they lie among the shared terms. */
export interface Layout {
  readonly preset: TracingPreset;
  /** An intercept, and weights on successes and failures; with `weighsRetries`, also a shift for retries. */
  readonly skillColumns: number;
  /** Whether the last answers count one by one. Not in version 1. */
  readonly hasSequence: boolean;
  /** Whether a retry has weights of its own, in place of those of a first try. */
  readonly weighsRetries: boolean;
  readonly itemMemory: number;
  /** The knots of the forgetting curve; none for a model that takes no account of time. */
  readonly gaps: readonly number[];
  readonly terms: readonly { readonly term: string; readonly kind: TermKind }[];
  /** Each pattern's place after the count terms. */
  readonly patternPlaces: Int32Array;
  readonly firstRetryTerm: number;
  readonly firstRunTerm: number;
  readonly firstGapTerm: number;
  readonly logOfOnePlus: Float64Array;
  // Scratch space.
  readonly counts: Float64Array;
  readonly ramps: Float64Array;
  readonly noAnswers: readonly number[];
}

/** What fades with time: anything, what was going well on the skill, and all skills in a break from the tutor. */
const GAP_SCOPES = ["skill gap", "skill gap x recent success", "overall gap"];

/** Starts the name of each term that only a retry has. */
export const RETRY = "retry: ";

export function createLayout(
  preset: TracingPreset,
  version: number,
  gaps: readonly number[],
  weighsRetries: boolean,
): Layout {
  const hasSequence = preset === "best" && version > 1;
  const terms: Layout["terms"][number][] = [];
  const add = (kind: TermKind, names: readonly string[], prefix = "") =>
    terms.push(...names.map((name) => ({ term: prefix + name, kind })));
  const patterns = hasSequence ? Array.from({ length: PATTERNS }, (_, code) => code).filter(canOccur) : [];
  const runs = Array.from({ length: weighsRetries ? LONGEST_RUN : 0 }, (_, run) => `try ${run + 2} after`);
  const addCounts = (prefix: string) => {
    add("intercept", ["intercept"], prefix);
    add("count", countTerms(), prefix);
  };
  if (preset === "best") addCounts("");
  const firstRetryTerm = add("indicator", patterns.map(patternTerm));
  if (weighsRetries) addCounts(RETRY);
  const firstRunTerm = add("indicator", weighsRetries ? patterns.map(patternTerm) : [], RETRY);
  const runTerms = runs.flatMap((run) => [`${run} wrong`, `${run} right`]);
  const firstGapTerm = add("indicator", runTerms, RETRY);
  for (const scope of GAP_SCOPES) {
    const names = gaps.slice(1).map((_, ramp) => `${scope} ${ramp + 1}`);
    add(scope.startsWith("skill") ? "skillGap" : "overallGap", names);
  }
  return {
    preset,
    skillColumns: weighsRetries ? 4 : 3,
    hasSequence,
    weighsRetries,
    itemMemory: hasSequence ? ITEM_MEMORY : Infinity,
    gaps,
    terms,
    patternPlaces: Int32Array.from({ length: PATTERNS }, (_, code) => Math.max(0, patterns.indexOf(code))),
    firstRetryTerm,
    firstRunTerm,
    firstGapTerm,
    logOfOnePlus: new Float64Array(TABLED_COUNTS).map((_, count) => Math.log(1 + count)),
    counts: new Float64Array(COUNT_TERMS),
    ramps: new Float64Array(terms.length - firstGapTerm),
    noAnswers: emptyTally(),
  };
}

/** Takes the features of one answer that are not zero, with columns in rising order. */
export interface FeatureSink {
  /** The number of skills that have columns. */
  readonly skills: number;
  add(column: number, value: number): void;
  /** Adds `values` in the columns from `first` on. */
  addAll(first: number, values: Float64Array): void;
}

function logCount({ logOfOnePlus }: Layout, count: number): number {
  return count < TABLED_COUNTS ? logOfOnePlus[count | 0] : Math.log(1 + count);
}

/** Adds `share` of each of `tallyTerms` to the layout's counts, from position `from`. */
function addTally(layout: Layout, tally: readonly number[], share: number, from: number): void {
  const { counts } = layout;
  const attempts = tally[ATTEMPTS];
  counts[from] += share * logCount(layout, attempts);
  counts[from + 1] += share * logCount(layout, tally[SUCCESSES]);
  counts[from + 2] += share * logCount(layout, attempts - tally[SUCCESSES]);
  counts[from + 3] += attempts === 0 ? share : 0;
  counts[from + (tally[STREAK] > 0 ? 4 : 5)] += share * logCount(layout, Math.abs(tally[STREAK]));
  counts[from + 6] += (share * tally[SURPRISE]) / (attempts + PRIOR_ANSWERS);
  for (let d = 0, slot = FIRST_DECAYED; d < DECAYS.length; d++, slot += 3) {
    const scale = share / (tally[slot] + PRIOR_ANSWERS);
    counts[from + 7 + 2 * d] += scale * tally[slot + 1];
    counts[from + 8 + 2 * d] += scale * tally[slot + 2];
  }
}

/** The share right of the last five or so answers, shrunk toward zero. */
function recentSuccess(tally: readonly number[]): number {
  const weight = tally[FIRST_DECAYED + 3];
  return (weight + tally[FIRST_DECAYED + 4]) / 2 / (weight + 1);
}

/** Adds `share` of the ramps of the time from `since` to `now`, in one of `GAP_SCOPES`. */
function addGap(
  layout: Layout,
  scope: number,
  since: number | null,
  now: number | null,
  share: number,
): void {
  const { gaps, ramps } = layout;
  if (since !== null && now !== null) addRamps(gaps, now - since, share, ramps, scope * (gaps.length - 1));
}

/**
 * Writes the features of a step. One with several skills gets the mean of their histories.
 * @param places - The place of each of the step's skills among the sink's.
 */
export function describeStep<Key>(
  layout: Layout,
  history: History<Key>,
  step: Step<Key>,
  places: ArrayLike<number>,
  sink: FeatureSink,
): void {
  const { skillColumns, counts, ramps, hasSequence } = layout;
  const isPfa = layout.preset === "pfa";
  const retry = layout.weighsRetries && isRetry(history, step);
  const share = 1 / step.skills.length;
  const hasGaps = ramps.length > 0 && step.time !== null;
  counts.fill(0);
  if (hasGaps) ramps.fill(0);
  for (let k = 0; k < step.skills.length; k++) {
    const at = history.skills.indexOf(step.skills[k]);
    const tally = at < 0 ? layout.noAnswers : history.tallies[at];
    const failures = tally[ATTEMPTS] - tally[SUCCESSES];
    const first = skillColumns * places[k];
    sink.add(first, 1);
    sink.add(first + 1, isPfa ? tally[SUCCESSES] : logCount(layout, tally[SUCCESSES]));
    sink.add(first + 2, isPfa ? failures : logCount(layout, failures));
    if (isPfa) continue;
    if (retry) sink.add(first + 3, 1);
    addTally(layout, tally, share, SKILL_TALLY);
    if (history.lastSkills.includes(step.skills[k])) counts[wasRight(history) ? 3 : 4] = 1;
    if (!hasGaps || at < 0) continue;
    addGap(layout, 0, history.skillTimes[at], step.time, share);
    addGap(layout, 1, history.skillTimes[at], step.time, share * recentSuccess(tally));
  }
  if (isPfa) return;
  counts[0] = 1;
  const item = step.item === null ? -1 : history.items.indexOf(step.item);
  if (item >= 0) {
    counts[1] = logCount(layout, history.itemCounts[2 * item]);
    counts[2] = logCount(layout, history.itemCounts[2 * item + 1]);
  }
  addTally(layout, history.overall, 1, OVERALL_TALLY);
  const firstShared = skillColumns * sink.skills;
  const firstCount = firstShared + (retry ? layout.firstRetryTerm : 0);
  sink.addAll(firstCount, counts);
  if (hasSequence) sink.add(firstCount + COUNT_TERMS + layout.patternPlaces[history.pattern], 1);
  if (retry) {
    const run = Math.min(history.run, LONGEST_RUN) - 1;
    sink.add(firstShared + layout.firstRunTerm + 2 * run + Number(wasRight(history)), 1);
  }
  if (!hasGaps) return;
  addGap(layout, 2, history.time, step.time, 1);
  sink.addAll(firstShared + layout.firstGapTerm, ramps);
}

/** The most features that a step has, besides those of its skills. */
export function mostSharedFeatures({ preset, ramps }: Layout): number {
  return preset === "pfa" ? 0 : COUNT_TERMS + 2 + ramps.length;
}
