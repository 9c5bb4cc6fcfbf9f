import { CausalError } from "../../../core/error.ts";
import { noteIf } from "../../../core/note.ts";
import { progressFields } from "../../../core/progress.ts";
import {
  aCount,
  aFlag,
  aNameList,
  aNumber,
  aText,
  keyedBy,
  oneOf,
  optional,
  parseOptions,
} from "../../../core/schema.ts";
import { seedField } from "../../../core/seed.ts";
import { quote, quoteAll } from "../../../core/wording.ts";
import { readLabels, readNumbers, rowCount } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import { readClusters } from "../../../model/covariance.ts";
import { checkVaries, isZeroOne } from "../../../model/frame.ts";
import { type Units, unitsByCode } from "../../../model/units.ts";
import { gather } from "../../../numeric/grouping.ts";
import { dot, mean, sum } from "../../../numeric/summary.ts";
import { isUnmatchable } from "../../effects/diagnostics/overlap.ts";
import { fitPropensity } from "../../effects/estimators/propensity.ts";
import { type Arms, createArms, FROM, TO } from "../../effects/treatment.ts";
import { designFrame, readSwitch } from "../columns.ts";
import { labelColumns, labelOf } from "../conclusion.ts";
import { pooledDeviation } from "../factor.ts";
import { measureMatch } from "./balance.ts";
import { concludeMatch } from "./conclude.ts";
import { estimateMatched } from "./estimate.ts";
import { choosesInRowOrder, findPairs, type MatchSample, orderByValues } from "./pairs.ts";
import type { MatchedRows, MatchRowsOptions } from "./types.ts";

const MOST_RATIO = 100;

function checkCanAct({ covariates, replace, order, cluster, outcome }: MatchRowsOptions): void {
  const fault =
    (covariates.length === 0 && "covariates must name at least one column, such as a pretest.") ||
    (replace && order && "With replace, nobody competes for a control, so order cannot act. Leave it out.") ||
    (cluster !== undefined &&
      outcome === undefined &&
      "cluster only changes the interval, so it needs an outcome.");
  if (fault) throw new CausalError("invalid-option", fault);
}

function readArms(table: Data, name: string): Arms {
  const arms = createArms(new Int32Array(readSwitch(table, name)), [0, 1]);
  const empty = arms.members.findIndex((members) => members.length === 0);
  if (empty < 0) return arms;
  throw new CausalError(
    "constant-column",
    `Column ${quote(name)} has no ${empty === TO ? "treated" : "untreated"} row with complete data. Include the rows of both groups.`,
  );
}

/** Numbered by their labels, so that the order of the rows does not count. */
function readStrata(table: Data, names: readonly string[], arms: Arms): Units {
  let strata: Units = { count: 1, unitOfRow: new Int32Array(rowCount(table)) };
  const columns = names.map((name) => Float64Array.from(readLabels(table, name).codes));
  for (const codes of orderByValues(columns, arms))
    strata = unitsByCode(codes.map((code, row) => code * strata.count + strata.unitOfRow[row]));
  return strata;
}

function readSample(data: Data, options: MatchRowsOptions) {
  const { covariates: names, exact = [], outcome, cluster, missing = "drop" } = options;
  const ids = [...new Set([...exact, cluster])].filter((name) => name !== undefined && !names.includes(name));
  const frame = designFrame(data, { values: [options.treatment, outcome], ids, covariates: names, missing });
  const { table, kept } = frame;
  const known = {
    rows: kept.length,
    treatment: readArms(table, options.treatment),
    covariates: frame.matrixOf(),
  };
  const { fits, from, to } = fitPropensity(known, { ...options, target: "treated" });
  const [controls, treated] = known.treatment.members;
  const isStranded = (row: number) => isUnmatchable(from[row], controls.length / kept.length);
  if (fits[0].separated && treated.filter(isStranded).length > treated.length / 2) {
    throw new CausalError(
      "poor-overlap",
      `Who has ${quote(options.treatment)} follows from ${quoteAll(names)}, so the treated have no comparable controls. If a cutoff decided it, use regressionDiscontinuity.`,
    );
  }
  const sample: MatchSample = {
    ...known,
    outcome: outcome === undefined ? undefined : readNumbers(table, outcome),
    clusters: cluster === undefined ? undefined : readClusters(table, cluster),
    strata: readStrata(table, exact, known.treatment),
    chances: to,
  };
  if (sample.outcome) checkVaries(sample.outcome, outcome ?? "");
  return { sample, frame, isStranded };
}

/**
 * Matches each treated row with the nearest untreated ones, checks their balance and, given an outcome, estimates the
 * effect on the treated. It holds only if the covariates capture all that set the groups apart.
 *
 * @remarks
 * Each treated row takes its nearest control, the hardest to match first. With replacement, tied controls count alike.
 * `pairs` lists the matches by position, the matched rows are those whose `weights` are above 0, and `balance`
 * compares the groups before and after, which `plot` draws.
 *
 * `estimate` is the plain difference between the matched groups, and its interval allows for the gaps that remain.
 * `adjusted` removes those by regression, and the conclusion rests on it. A clear result says how much hidden bias
 * would make it unclear, which is the interval's nearer end.
 *
 * | Check | Fails when | The conclusion then |
 * |---|---|---|
 * | `size` | There are under 3.5 degrees of freedom, under 10 matches, or few of the rarer outcome | Is `"untrusted"` |
 * | `balance` | A gap of over 0.25 standard deviations remains | Is `"untrusted"` |
 * | `overlap` | Over 5% of the matched treated have next to no chance of being untreated | Is `"untrusted"` |
 * | `matches` | Over 10% of the treated have no match | Holds only for the rest |
 * | `followUp` | Over 20% of the rows lack a cell | Holds only for the rest |
 *
 * @throws CausalError `poor-overlap` if the covariates decide the treatment, or nobody finds a match.
 * @example
 * ```ts
 * const matched = matchRows(term, { treatment: "tutored", covariates: ["pretest", "gpa"], outcome: "exam", caliper: 0.2 });
 * matched.pairs[0]; // [3, 117]: a treated row and its control
 * ```
 * @see Stuart (2010), "Matching methods for causal inference", Statistical Science 25.
 */
export function matchRows(data: Data, options: MatchRowsOptions): MatchedRows {
  const settings = parseOptions("matchRows", options, {
    treatment: aText(),
    covariates: aNameList(),
    outcome: optional(aText()),
    distance: optional(oneOf("propensity", "mahalanobis"), "propensity"),
    caliper: optional(aNumber({ above: 0 })),
    exact: optional(aNameList()),
    ratio: optional(aCount(1, MOST_RATIO), 1),
    replace: optional(aFlag(), false),
    order: optional(oneOf("propensity", "rows")),
    cluster: optional(aText()),
    missing: optional(oneOf("drop", "error"), "drop"),
    labels: optional(keyedBy(aText())),
    ...seedField(),
    ...progressFields(),
  });
  checkCanAct(settings);
  const { sample, frame, isStranded } = readSample(data, settings);
  const { outcome, treatment, rows } = sample;
  const matching = findPairs(sample, settings);
  const { sets } = matching;
  if (sets.length === 0)
    throw new CausalError(
      "poor-overlap",
      "No treated row has a match. Widen the caliper, or match exactly on less.",
    );

  const matrix = frame.matrixOf(settings.covariates);
  const labels = labelColumns(settings, matrix);
  const terms = matrix.columns.map((values, j) => ({ name: matrix.names[j], label: labels[j], values }));
  if (settings.distance === "propensity")
    terms.unshift({ name: "distance", label: "the chance of treatment", values: sample.chances });
  const effects = outcome && estimateMatched(sample, outcome, matching, settings);
  const scale = outcome && {
    label: labelOf(settings, settings.outcome ?? ""),
    passFail: isZeroOne(outcome),
    sd: pooledDeviation(outcome, { count: 2, unitOfRow: treatment.codes }),
  };
  const uses = gather(matching.weights, treatment.members[FROM]);
  const weights = new Array<number>(rowCount(data)).fill(0);
  for (let row = 0; row < rows; row++) weights[frame.kept[row]] = matching.weights[row];
  const findings = {
    ...(effects?.plain ?? { estimate: null, se: null, df: null, interval: null, pValue: null }),
    adjusted: effects?.adjusted ?? null,
    standardized: effects && scale?.sd ? effects.plain.estimate / scale.sd : null,
    outcome: scale ?? null,
    distance: settings.distance,
    pairs: weights.length === rows ? sets : sets.map((set) => set.map((row) => frame.kept[row])),
    weights,
    balance: measureMatch(terms, sample, matching.weights, settings),
    rows,
    treated: treatment.members[TO].length,
    matchedTreated: sets.length,
    matchedControls: uses.reduce((count, weight) => count + Number(weight > 0), 0),
    effectiveControls: sum(uses) ** 2 / dot(uses, uses),
  };
  const rate = outcome && scale?.passFail ? mean(outcome, matching.weights) : null;
  const facts = {
    stranded: sets.filter((set) => isStranded(set[0])).length / sets.length,
    rarer: rate && Math.min(rate, 1 - rate),
  };
  return {
    kind: "matchedRows",
    ...findings,
    ...concludeMatch(findings, facts, settings),
    notes: [
      ...frame.notes,
      ...noteIf(
        settings.order === undefined && choosesInRowOrder(settings),
        "assumed-value",
        'The treated chose their matches in the order of their rows, as is customary with this distance. With order: "propensity" or replace: true, that order does not count.',
      ),
    ],
  };
}
