// The standard set of behaviors for a log.

import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import { anInput, optional, parseOptions } from "../../core/schema.ts";
import { type KeyedLogOptions, keyedLogFields } from "../../data/formula/options.ts";
import { printColumn } from "../../data/formula/print.ts";
import type { Data } from "../../data/table/types.ts";
import { addToBasis } from "../../numeric/linalg/gram-schmidt.ts";
import { dot, mean, quantile } from "../../numeric/summary.ts";
import { valuesOf } from "./evaluate.ts";
import { type Log, openLog } from "./log/open.ts";
import { hasTimesOfDay, medianDays } from "./log/timeline.ts";
import { type Category, camelCase, claimName, type Profile, profileLog } from "./profile.ts";

export interface StandardVariablesOptions extends KeyedLogOptions, ProgressOptions {
  /** The students to judge by. Names of its columns are avoided. */
  readonly roster?: Data;
}

type Proposal = readonly [name: string, formula: string];

const MOST_KINDS = 4;
/** A behavior must be known for this share of the students who have events. */
const LEAST_KNOWN_SHARE = 0.5;
/** It must differ from its commonest value for this share of them. */
const LEAST_VARYING_SHARE = 0.05;
/** Earlier behaviors may explain at most this share of its variance. */
const MOST_EXPLAINED = 0.9;

const findNamed = (categories: readonly Category[], ...patterns: readonly RegExp[]) =>
  patterns
    .map((pattern) => categories.find(({ name, size }) => size > 1 && pattern.test(name)))
    .find((category) => category !== undefined);

/** Columns that record how well the student did, rather than what they did. */
const RESULT_NAME = /grade|mark|score|correct|result|outcome|pass|fail|success|status/i;

/** The column that says what kind of event each is. */
export function findKindColumn({ categories }: Profile): Category | undefined {
  return (
    findNamed(
      categories,
      /^type$/i,
      /type$/i,
      /^(action|verb|activity|component|event|event ?name|kind|source|forum)$/i,
    ) ?? categories.find(({ name, size }) => size > 1 && size <= 12 && !RESULT_NAME.test(name))
  );
}

function proposeKinds(profile: Profile, students: number): Proposal[] {
  const kind = findKindColumn(profile);
  if (!kind) return [];
  const common = kind.levels
    .filter((level) => level.students >= students * LEAST_VARYING_SHARE)
    .sort((a, b) => b.events - a.events);
  return common
    .slice(0, MOST_KINDS)
    .map(({ value }) => [
      camelCase(value, "events"),
      `count(${printColumn(kind.name)} == ${JSON.stringify(value)})`,
    ]);
}

function proposeRhythm(log: Log): Proposal[] {
  if (!log.timed) return [];
  const days = medianDays(log.own());
  const early = days >= 28 ? 14 : Math.floor(days / 2);
  const proposals: Proposal[] = [["activeDays", "distinct(date())"]];
  if (early > 0) proposals.push(["earlyShare", `share(day() < ${early})`]);
  proposals.push(["daysSinceLast", "min(daysLeft())"]);
  if (hasTimesOfDay(log.own())) proposals.push(["eventsPerSession", "count() / sessions(30)"]);
  return proposals;
}

function proposeAll(log: Log, profile: Profile): Proposal[] {
  const resource = findNamed(
    profile.categories,
    /^resource/i,
    /^(item|page|url|object|event ?context|chapter|module)/i,
  );
  const kinds = proposeKinds(profile, log.roster.rows);
  const [activeDays, ...timing] = proposeRhythm(log);
  const words = profile.texts
    .slice(0, 1)
    .map((name): Proposal => ["meanWords", `mean(wordCount(${printColumn(name)}))`]);
  const breadth: Proposal[] = resource ? [["resourcesUsed", `distinct(${printColumn(resource.name)})`]] : [];
  const volume: Proposal[] = kinds.length > 0 ? kinds : [["events", "count()"]];
  return [...(activeDays ? [activeDays] : []), ...words, ...timing, ...volume, ...breadth];
}

function isInformative(values: Float64Array, active: number): boolean {
  const known = values.filter((value) => !Number.isNaN(value));
  if (known.length < Math.max(2, active * LEAST_KNOWN_SHARE)) return false;
  const middle = quantile(known, 0.5);
  return known.filter((value) => value !== middle).length >= Math.max(1, known.length * LEAST_VARYING_SHARE);
}

/** Adds the part of `values` that the orthonormal `basis` does not explain to it, if that part is large enough. */
function addsInformation(values: Float64Array, basis: Float64Array[]): boolean {
  const center = mean(values.filter((value) => !Number.isNaN(value)));
  const centered = values.map((value) => (Number.isNaN(value) ? 0 : value - center));
  return addToBasis(basis, centered, (1 - MOST_EXPLAINED) * dot(centered, centered));
}

/**
 * Proposes a standard set of behaviors for a log, as formulas for `constructVariables`: active days, words per text,
 * the share of early activity, days since the last event, events per session, counts of the commonest kinds of
 * event, and resources used. It reads no numeric column, since that may hold marks, and leaves out any behavior
 * that hardly varies or nearly repeats earlier ones.
 *
 * @remarks
 * It counts up to four kinds of event. A behavior nearly repeats earlier ones if they explain over 90% of its variance.
 *
 * @example
 * ```ts
 * const variables = standardVariables(events, { roster: students });
 * constructVariables(events, { roster: students, variables });
 * ```
 */
export function standardVariables(
  events: Data,
  options: StandardVariablesOptions = {},
): Record<string, string> {
  parseOptions("standardVariables", options, {
    roster: optional(anInput()),
    ...keyedLogFields(),
    ...progressFields(),
  });
  return proposeStandard(openLog(events, options.roster, options, options), options);
}

/** `standardVariables` on a log that was opened with these options. */
export function proposeStandard(log: Log, options: KeyedLogOptions): Record<string, string> {
  const proposals = proposeAll(log, profileLog(log, options));
  const formulas = proposals.map(([, formula]) => ({ formula }));
  const results = valuesOf(log, formulas);
  const { starts, start } = log.own();
  const active = start.filter((_, student) => starts[student] < starts[student + 1]).length;
  const basis: Float64Array[] = [];
  const taken = [...log.roster.names()];
  const kept = proposals.filter(
    (_, index) => isInformative(results[index], active) && addsInformation(results[index], basis),
  );
  return Object.fromEntries(kept.map(([name, formula]) => [claimName(name, taken), formula]));
}
