import { CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress, reportRow } from "../../core/progress.ts";
import { aNumber, arrayOf, aText, checkValue, either, optional, parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { checkNotCopied } from "../../data/table/copies.ts";
import { aKey, keyName } from "../../data/table/keys.ts";
import type { Labels } from "../../data/table/labels.ts";
import type { Data } from "../../data/table/types.ts";
import { gather, groupRows } from "../../numeric/grouping.ts";
import { extent, sum } from "../../numeric/summary.ts";
import { FEWEST_SHOWN, mayShow } from "../../view/privacy.ts";
import { type Cohort, showCurves, unitOfTime, wordCurves } from "./curve-findings.ts";
import { buildLifeTable, findQuantiles, findRestrictedMean, type LifeTable } from "./kaplan-meier.ts";
import { testLogRank } from "./log-rank.ts";
import { readSpells, type SpellRows, spellFields, unitsOf } from "./rows.ts";
import type { SurvivalCurve, SurvivalCurves, SurvivalOptions } from "./types.ts";

const MOST_GROUPS = 100;
const MOST_STATES = 20;
/** Curves are summed up only as far as this share of the students was followed. */
const LEAST_FOLLOWED_SHARE = 0.05;
/** An event among fewer than this, before most students have entered, moves the whole curve by a tenth. */
const FEWEST_EARLY = 10;

function checkCounts({ levels }: Labels, states: readonly string[], { by, event }: SurvivalOptions): void {
  if (by !== undefined && levels.length < 2) {
    throw new CausalError(
      "constant-column",
      `${quote(keyName(by))} has one group in the rows used, so there is nothing to compare. Leave out by.`,
    );
  }
  const [name, count, most] =
    states.length > MOST_STATES
      ? [event, states.length, MOST_STATES]
      : [keyName(by ?? ""), levels.length, MOST_GROUPS];
  if (count <= most) return;
  throw new CausalError(
    "limit-exceeded",
    `${quote(name)} has ${count} levels, and at most ${most} can have a curve each. Merge them, or use fitCox for a number.`,
  );
}

function splitIntoCohorts(
  spells: SpellRows,
  groups: Labels,
  ids: Labels | undefined,
  progress: ProgressOptions,
): Cohort[] {
  const { starts, rows } = groupRows(groups.codes, groups.levels.length);
  return groups.levels.map((group, code) => {
    reportProgress(progress, "life tables", code, groups.levels.length);
    const own = rows.subarray(starts[code], starts[code + 1]);
    const table = buildLifeTable({
      start: spells.start && gather(spells.start, own),
      time: gather(spells.time, own),
      event: gather(spells.event, own),
    });
    const students = ids ? new Set(own.map((row) => ids.codes[row])).size : spells.start ? null : own.length;
    const fewest = Math.max(sum(table.events), extent(table.atRisk)[1], table.pointAt(table.end).atRisk);
    return { group, table, rows: own.length, students, fewestStudents: students ?? fewest };
  });
}

/** The last time to which enough students were followed, in every group that is large enough to show. */
function findFollowUp(time: Float64Array, cohorts: readonly Cohort[]): number {
  const students = sum(cohorts.map(({ fewestStudents }) => fewestStudents));
  const rank = Math.max(FEWEST_SHOWN, Math.ceil(LEAST_FOLLOWED_SHARE * students));
  // A curve that has reached 0 is known from then on.
  const open = cohorts.filter(
    ({ fewestStudents, table }) => mayShow(fewestStudents) && table.survival.at(-1) !== 0,
  );
  const overall = time.toSorted().at(mayShow(students) ? -Math.min(rank, time.length) : -1) ?? 0;
  return Math.min(overall, ...open.map(({ table }) => table.end));
}

function hasThinStart({ atRisk }: LifeTable): boolean {
  const most = extent(atRisk)[1];
  return atRisk.subarray(1, atRisk.indexOf(most)).some((count) => count < Math.min(FEWEST_EARLY, most / 2));
}

function noteLimits(cohorts: readonly Cohort[], latest: number): Note[] {
  return [
    ...noteIf(
      cohorts.some(({ table }) => latest > table.end && table.survival.at(-1) !== 0),
      "extrapolation",
      `Not every curve has students who were followed up to ${latest}. Past its last student a curve is held level, so it is too high there.`,
    ),
    ...noteIf(
      cohorts.some(({ table }) => hasThinStart(table)),
      "few-students",
      `Some left while fewer than ${FEWEST_EARLY} had entered, which pulls the whole of their curve down. Start the clock later, when more are at risk.`,
    ),
  ];
}

/**
 * When do students leave? Kaplan-Meier curves with quantiles and restricted means, and a log-rank test between groups.
 * With `censored`, `event` names competing kinds of event, and each gets its cumulative incidence.
 *
 * @remarks
 * Each of `curves` has `at` (survival, its log-log interval and the cumulative hazard), `quantiles` and a
 * `restrictedMean`. `plot` draws the share who have left. Words and figures join a curve's steps until each holds 5
 * students, and the result holds them all.
 *
 * For competing risks, `event` holds labels such as "withdrew" and "transferred", and `censored` names the one that
 * means neither. Each curve's `states` then give the chance that each came first (Aalen-Johansen), and `logRank` tests
 * how soon any comes, not which. With late entry, their errors are the delta method's.
 *
 * @throws CausalError `invalid-value` for an end before a start, and `too-few-rows` if there is no event.
 * @example
 * ```ts
 * survivalCurves(students, { time: "days", event: "withdrew", by: "program", times: [30, 90] }).curves;
 * ```
 */
export function survivalCurves(data: Data, given: SurvivalOptions): SurvivalCurves {
  const options = parseOptions("survivalCurves", given, {
    ...spellFields(),
    by: optional(aKey()),
    strata: optional(aKey()),
    times: optional(arrayOf(aNumber())),
    horizon: optional(aNumber()),
    censored: optional(either("a label or a number", aText(), aNumber())),
    ...progressFields(),
  });
  const { by, strata, student, times } = options;
  if (strata !== undefined && by === undefined)
    throw new CausalError(
      "invalid-option",
      "strata only act in the test between groups. Name those with by.",
    );
  reportProgress(options, "reading", 0, 2);
  const spells = readSpells(data, options, [by, strata]);
  reportProgress(options, "reading", 1, 2);
  checkNotCopied(data);
  const rows = spells.time.length;
  const groups = by === undefined ? { codes: new Int32Array(rows), levels: ["all"] } : spells.labelsIn(by);
  checkCounts(groups, spells.states, options);
  const cohorts = splitIntoCohorts(
    spells,
    groups,
    student === undefined ? undefined : spells.labelsIn(student),
    options,
  );
  const origin = spells.start ? extent(spells.start)[0] : 0;
  reportProgress(options, "follow-up", 0, 1);
  const followed = findFollowUp(spells.time, cohorts);
  const horizon = checkValue("horizon", options.horizon, optional(aNumber({ above: origin }))) ?? followed;
  const curves = cohorts.map(({ group, table, rows }, done): SurvivalCurve => {
    reportProgress(options, "curves", done, cohorts.length);
    const read = times ?? Array.from(table.times.subarray(1));
    return {
      group,
      rows,
      events: sum(table.events),
      at: read.map((time, at) => {
        reportRow(options, "curve points", at, read.length);
        return table.pointAt(time);
      }),
      quantiles: findQuantiles(table),
      restrictedMean: findRestrictedMean(table, origin, horizon),
      states: spells.states.map((state, at) => ({ state, at: read.map(table.incidenceOf(at + 1).pointAt) })),
    };
  });
  const within = strata === undefined ? undefined : unitsOf(spells.labelsIn(strata));
  const logRank = by === undefined ? null : testLogRank(spells, unitsOf(groups), within, options);
  reportProgress(options, "findings", 0, 1);
  const result = {
    by: by === undefined ? null : keyName(by),
    curves,
    logRank,
    rows,
    shown: {
      unit: unitOfTime(options.time),
      ...showCurves(cohorts, spells.states, [origin, followed], times),
    },
  };
  return {
    kind: "survivalCurves",
    ...result,
    ...wordCurves(result, options),
    notes: [
      ...spells.notes,
      ...noteLimits(cohorts, Math.max(options.horizon ?? origin, extent(times ?? [])[1])),
    ],
  };
}
