import { CausalError } from "../../../core/error.ts";
import { noteIf } from "../../../core/note.ts";
import { formatPercent } from "../../../core/number-format.ts";
import { progressFields } from "../../../core/progress.ts";
import { aFlag, aNameList, aText, keyedBy, oneOf, optional, parseOptions } from "../../../core/schema.ts";
import { counted } from "../../../core/wording.ts";
import type { Data } from "../../../data/table/types.ts";
import { type Inference, infer } from "../../../model/inference.ts";
import { mayShow, shownParts } from "../../../view/privacy.ts";
import { checkSides } from "../sides.ts";
import {
  type Average,
  averageOf,
  inferAverage,
  meanOfAverages,
  mergeTallies,
  type Tally,
} from "./average.ts";
import { type Compared, compareCohorts } from "./compare.ts";
import { concludeRollout, type Findings } from "./conclude.ts";
import { type Panel, readPanel } from "./panel.ts";
import type { DifferenceInDifferences, DifferenceInDifferencesOptions, RolloutEffect } from "./types.ts";

type Options = DifferenceInDifferencesOptions;

function readOptions(options: Options) {
  const settings = parseOptions("differenceInDifferences", options, {
    outcome: aText(),
    unit: aText(),
    time: aText(),
    cohort: optional(aText()),
    treatment: optional(aText()),
    covariates: optional(aNameList()),
    method: optional(oneOf("doublyRobust", "regression")),
    controls: optional(oneOf("notYet", "never"), "notYet"),
    basePeriod: optional(oneOf("varying", "universal"), "varying"),
    cluster: optional(aText()),
    repeats: optional(oneOf("error", "mean"), "error"),
    aggregated: optional(aFlag(), false),
    missing: optional(oneOf("drop", "error"), "drop"),
    labels: optional(keyedBy(aText())),
    ...progressFields(),
  });
  if ((settings.cohort === undefined) === (settings.treatment === undefined)) {
    throw new CausalError(
      "invalid-option",
      "Pass either cohort, the column of each unit's first treated period, or treatment, a column of 0 and 1.",
    );
  }
  if (settings.method && !settings.covariates?.length)
    throw new CausalError(
      "invalid-option",
      "method says how to adjust for covariates, and there are none. Leave it out.",
    );
  return settings;
}

/** Σ `sizes`, or else the number, of those that have a weight. */
function countWeighted(weights: Float64Array, sizes?: Float64Array): number {
  let count = 0;
  for (let i = 0; i < weights.length; i++) if (weights[i] > 0) count += sizes ? sizes[i] : 1;
  return count;
}

const studentsIn = ({ students }: Panel, { asTreated, asControl }: Tally) =>
  Math.min(countWeighted(asTreated, students), countWeighted(asControl, students));

interface Part {
  readonly at: number;
  readonly tally: Tally;
  readonly average: Average;
}

function listParts(panel: Panel, tallies: Map<number, Tally>, placeOf: (key: number) => number): Part[] {
  return [...tallies]
    .sort(([a], [b]) => a - b)
    .map(([key, tally]) => ({ at: placeOf(key), tally, average: averageOf(panel, tally) }));
}

/** @param parts - Of one whole, which is shown too. */
function describeParts(panel: Panel, parts: readonly Part[]): RolloutEffect[] {
  const students = new Map(parts.map((part) => [part, studentsIn(panel, part.tally)]));
  const shown = shownParts(parts, (part) => students.get(part) ?? 0);
  return parts.map((part) => ({
    at: part.at,
    ...inferAverage(part.average),
    units: countWeighted(part.tally.asTreated),
    shown: shown.includes(part),
  }));
}

function checkCompared({ tallies, followed }: Compared, { controls, covariates }: Options): void {
  if (tallies.period.size > 0) return;
  if (followed === 0) {
    throw new CausalError(
      "not-identified",
      'No treated unit has an outcome both in the untreated period just before its start and in one with the program. Include those rows. If the students change each period, follow their class or school as the unit, with repeats: "mean".',
    );
  }
  const remedies = [
    controls === "never" && 'let those that start later serve with controls: "notYet"',
    covariates?.length && "use fewer covariates",
  ];
  throw new CausalError(
    "not-identified",
    `Too few untreated units are seen both before and after the others start, so there are no controls. ${["Include units without the program", ...remedies.filter(Boolean)].join(", or ")}.`,
  );
}

/** The cells before the start, per period that they span. */
function trendOf(panel: Panel, earlier: Tally): Inference {
  const { estimate, se, intervalSe, df } = inferAverage(averageOf(panel, earlier));
  const elapsed = earlier.elapsed / earlier.weight;
  return infer(estimate / elapsed, {
    se: se / Math.abs(elapsed),
    intervalSe: intervalSe / Math.abs(elapsed),
    df,
  });
}

function summarize(
  panel: Panel,
  { tallies, cells }: Compared,
  since: readonly Part[][],
): Pick<Findings, "byTimeSince" | "byCohort" | "byPeriod"> {
  const [cohorts, periods] = [tallies.cohort, tallies.period].map((own) =>
    listParts(panel, own, (at) => panel.periods[at]),
  );
  const meanOf = (parts: readonly Part[]) =>
    inferAverage(meanOfAverages(parts.map(({ average }) => average)));
  const perPeriod = cohorts.map(
    ({ at }) => 1 / cells.filter(({ cohort, time }) => cohort === at && time >= at).length,
  );
  const bySize = mergeTallies(
    panel,
    cohorts.map(({ tally }) => tally),
    (index) => perPeriod[index],
  );
  return {
    byTimeSince: { ...meanOf(since[1]), by: since.flatMap((parts) => describeParts(panel, parts)) },
    byCohort: { ...inferAverage(averageOf(panel, bySize)), by: describeParts(panel, cohorts) },
    byPeriod: { ...meanOf(periods), by: describeParts(panel, periods) },
  };
}

/**
 * The effect of a program that some units started, at one time or at several: their change, less that of units that
 * had not started. Each cohort is compared in each period and the results are averaged, so that no treated unit serves
 * as a control. It holds if both groups would otherwise have changed alike, which the earlier periods test.
 *
 * @remarks
 * `estimate` averages over all treated units and periods. `byTimeSince` is the event study, which `plot` draws, and
 * `byCohort`, `byPeriod` and `cells` give the other breakdowns. A unit may miss periods: each comparison uses those
 * seen at both of its ends. `se` is the customary one; the interval widens it for few units (`intervalSe`, `df`).
 *
 * If units may react before they start, give an earlier `cohort`, or `controls: "never"`. For two-way fixed effects,
 * use `fitRegression` with `absorb`.
 *
 * | Check | Fails when | The conclusion then |
 * |---|---|---|
 * | `size` | There are under 3.5 degrees of freedom | Is `"untrusted"` |
 * | `earlierTrends` | A steady drift, or a single earlier period, has p < 0.05 after correction | Is `"untrusted"`. With one earlier period, says that nothing was checked |
 * | `followUp` | Over 20% of the treated periods have no change to compare | Holds only for the rest; past 50%, is `"untrusted"` |
 * | `overlap` | Over 5% of the treated have a propensity above 0.995 | Rests on a straight line |
 *
 * @throws CausalError `invalid-value` if the treatment switches off, and `not-identified` without an untreated period
 * or untreated units.
 * @example
 * ```ts
 * const rollout = differenceInDifferences(years, { outcome: "math", unit: "school", time: "year", cohort: "adopted" });
 * rollout.byTimeSince.by; // the event study
 * ```
 * @see Callaway and Sant'Anna (2021), "Difference-in-differences with multiple time periods".
 */
export function differenceInDifferences(
  data: Data,
  options: DifferenceInDifferencesOptions,
): DifferenceInDifferences {
  const settings = readOptions(options);
  const panel = readPanel(data, settings);
  const compared = compareCohorts(panel, settings);
  checkCompared(compared, settings);
  const parts = listParts(panel, compared.tallies.since, (elapsed) => elapsed * panel.spacing);
  const since = [parts.filter(({ at }) => at < 0), parts.filter(({ at }) => at >= 0)];
  const [earlier, later] = since.map((own) =>
    mergeTallies(
      panel,
      own.map(({ tally }) => tally),
    ),
  );
  const overall = averageOf(panel, later);
  checkSides([overall.asTreated, overall.asControl], settings.cluster === undefined ? "unit" : "cluster");
  const findings: Findings = {
    ...inferAverage(overall),
    outcome: panel.scale,
    standardized: panel.scale.sd > 0 ? overall.estimate / panel.scale.sd : null,
    ...summarize(panel, compared, since),
    cells: compared.cells,
    basePeriod: settings.basePeriod,
    earlierTrend: earlier.weight > 0 ? trendOf(panel, earlier) : null,
    preTest: compared.preTest,
    rows: panel.rows,
    units: { treated: countWeighted(later.asTreated), controls: countWeighted(later.asControl) },
  };
  const facts = {
    ...compared,
    used: later.weight,
    elapsed: later.elapsed / later.weight,
    isShown: mayShow(studentsIn(panel, later)),
    isTrendShown: mayShow(studentsIn(panel, earlier)),
  };
  return {
    kind: "differenceInDifferences",
    ...findings,
    ...concludeRollout(findings, facts, settings),
    notes: [
      ...panel.notes,
      ...noteIf(
        compared.uncontrolled > 0,
        "rows-dropped",
        `Left out, as too few controls remained by then: ${counted(compared.uncontrolled, "period")} of treated units.`,
      ),
      ...noteIf(
        compared.unweighted > 0,
        "separation",
        `In ${formatPercent(compared.unweighted / later.weight)} of the estimate, the controls are few, or the covariates tell them from the treated exactly. There, they are adjusted by regression but not weighted.`,
      ),
    ],
  };
}
