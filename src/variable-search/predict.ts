import { CausalError } from "../core/error.ts";
import { checkOptions } from "../core/options.ts";
import { aNumber, arrayOf, aText, checkSaved, objectWith, oneOf, refuseDamaged } from "../core/saved.ts";
import { quote } from "../core/wording.ts";
import { instantOf } from "../formula/instant.ts";
import {
  checkLogOptions,
  isPerStudent,
  type LogOptions,
  MILLISECONDS_PER,
  type PointInTime,
} from "../formula/options.ts";
import { extent } from "../numeric/summary.ts";
import { aCoding } from "../regression/coding.ts";
import { DAY } from "../table/time.ts";
import type { Data } from "../table/types.ts";
import { createZone } from "../table/zone.ts";
import { type Log, openLog } from "../variables/log.ts";
import { codeBackground } from "./background.ts";
import { predictRow } from "./model.ts";
import type { VariableSearch } from "./result.ts";
import { valuesOf } from "./space.ts";

/** Another term's dates. Given only one, the other follows at the same distance as in the search. Default: the search's own. */
export type PredictOutcomeOptions = Pick<LogOptions, "start" | "cutoff">;

/** The period may differ from the search's by this share, or by a day. */
const PERIOD_TOLERANCE = 0.1;
/** 120 days. */
const SHORTEST_TERM = 10_368_000_000;
/** That none of this many students did anything in the period is a mistake in its dates, not chance. */
const FEWEST_TO_EXPECT_AN_EVENT = 10;

function checkSavedSearch(found: VariableSearch<number | null>): void {
  const term = objectWith({ coefficient: aNumber, mean: aNumber, min: aNumber, max: aNumber });
  const shape = objectWith({
    found: arrayOf(objectWith({ name: aText, formula: aText })),
    background: arrayOf(aCoding),
    model: objectWith({ link: oneOf("identity", "logit"), intercept: aNumber, terms: arrayOf(term) }),
    log: objectWith({}),
  });
  checkSaved(found, { kind: "variableSearch", version: 1, madeBy: "searchVariables", shape });
  const columns = found.background.reduce(
    (total, coding) => total + (coding.type === "number" ? 1 : coding.levels.length),
    found.found.length,
  );
  if (columns !== found.model.terms.length) refuseDamaged(`model.model.terms should have ${columns} entries`);
}

/** The dates to use. Counts over a shorter or longer period would mislead the model, so the length must stay. */
function chooseDates(saved: LogOptions, given: PredictOutcomeOptions): PredictOutcomeOptions {
  const { start = saved.start, cutoff = saved.cutoff } = given;
  const { timeUnit } = saved;
  const points = [saved.start, saved.cutoff, start, cutoff].filter(
    (bound): bound is PointInTime => bound !== undefined && !isPerStudent(bound),
  );
  if (points.length < 4) return { start, cutoff };
  const zone = createZone(saved.zone);
  const [oldStart, oldCutoff, newStart, newCutoff] = points.map((point, index) =>
    instantOf(index % 2 === 0 ? "start" : "cutoff", point, timeUnit, zone),
  );
  const period = oldCutoff - oldStart;
  const asOption = (instant: number) => (timeUnit ? instant / MILLISECONDS_PER[timeUnit] : new Date(instant));
  if (given.cutoff === undefined) return { start, cutoff: asOption(newStart + period) };
  // A cutoff that is far from the search's own belongs to another term, whose start is implied.
  if (
    given.start === undefined &&
    (newCutoff <= oldStart || newCutoff - oldCutoff >= Math.max(period, SHORTEST_TERM)) &&
    timeUnit !== "days"
  )
    return { start: asOption(newCutoff - period), cutoff };
  if (Math.abs(newCutoff - newStart - period) <= Math.max(DAY, PERIOD_TOLERANCE * period))
    return { start, cutoff };
  const days = (span: number) => Number((span / DAY).toFixed(1));
  throw new CausalError(
    "invalid-option",
    `The search measured ${days(period)} days, but start and cutoff are ${days(newCutoff - newStart)} days apart. Give a period of the same length, or search again at this cutoff.`,
  );
}

function checkSameTerm(log: Log, { start, cutoff }: LogOptions): void {
  const { values = [], scale = 1 } = log.clock.times ?? {};
  const [from, to] = [extent(log.clock.start)[0], extent(log.clock.cutoff)[1]];
  let inside = 0;
  for (const value of values) inside += Number(value * scale >= from && value * scale < to);
  if (values.length === 0 || inside > 0) return;
  throw new CausalError(
    "invalid-option",
    `The log has no event from ${quote(start)} to ${quote(cutoff)}. Give this term's start and cutoff.`,
  );
}

/**
 * Predicts the outcome for each row of a roster, in order: a value, or the probability of passing.
 * An unknown variable counts as average, and one beyond the range seen in the search is held to that range.
 *
 * @throws CausalError `invalid-model` for anything but a result of `searchVariables`, `unknown-level` for a
 * background level that the search did not see, and `invalid-option` for dates that do not suit the model.
 */
export function predictOutcome(
  found: VariableSearch<number | null>,
  events: Data,
  roster: Data,
  options: PredictOutcomeOptions = {},
): number[] {
  checkSavedSearch(found);
  checkOptions("predictOutcome", options, ["start", "cutoff"]);
  checkLogOptions(found.log);
  checkLogOptions({ ...options, timeUnit: found.log.timeUnit });
  if (roster === undefined)
    throw new CausalError(
      "invalid-option",
      "predictOutcome needs the roster of the students to predict for.",
    );
  const dates = chooseDates(found.log, options);
  const log = openLog(events, roster, { ...found.log, ...dates });
  const isDated = options.start !== undefined || options.cutoff !== undefined;
  if (found.found.length > 0 && (!isDated || log.roster.rows >= FEWEST_TO_EXPECT_AN_EVENT))
    checkSameTerm(log, dates);
  const columns = valuesOf(
    log,
    found.found.map(({ formula }) => formula),
  );
  const predictors = [...codeBackground(roster, found.background), ...columns.map((values) => ({ values }))];
  return Array.from({ length: log.roster.rows }, (_, row) => predictRow(found.model, predictors, row));
}
