import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import { aNumber, arrayOf, aText, keyedBy, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { aKey } from "../../data/table/keys.ts";
import type { Data } from "../../data/table/types.ts";
import { applyMatrix } from "../../numeric/linalg/matrix.ts";
import { dot } from "../../numeric/summary.ts";
import { mayShow } from "../../view/privacy.ts";
import { findConcordance } from "./concordance.ts";
import { noteFewEvents, wordConcordance, wordRatios } from "./cox-findings.ts";
import { type CoxFit, createCoefficients, fitPartial } from "./cox-fit.ts";
import { type CoxProblem, poseCox } from "./cox-problem.ts";
import { unitOfTime } from "./curve-findings.ts";
import { chiSquareTest, scoreTest } from "./log-rank.ts";
import { hazardAt } from "./predict.ts";
import { checkProportionalHazards } from "./proportional-hazards.ts";
import { accumulate } from "./risk-sets.ts";
import { spellFields } from "./rows.ts";
import type { Cox, CoxOptions } from "./types.ts";

function listBaselines(
  { spells, strata, strataNames }: CoxProblem,
  { likelihood, state }: CoxFit,
): Cox["baselines"] {
  const { firsts, times } = likelihood.sets;
  const hazards = accumulate(likelihood.sets, state.hazard);
  const ends = new Float64Array(strataNames.length).fill(-Infinity);
  for (let row = 0; row < spells.time.length; row++) {
    const stratum = strata ? strata.unitOfRow[row] : 0;
    if (spells.time[row] > ends[stratum]) ends[stratum] = spells.time[row];
  }
  return strataNames.map((stratum, at) => {
    const own = (values: Float64Array) => Array.from(values.subarray(firsts[at] + 1, firsts[at + 1]));
    return { stratum, times: own(times), hazards: own(hazards), end: ends[at] };
  });
}

function readBaselines(
  baselines: Cox["baselines"],
  scale: number,
  times?: readonly number[],
): Cox["baselineHazard"] {
  const isKnown = scale > 0 && scale < Infinity;
  return baselines.map((baseline) => ({
    stratum: baseline.stratum,
    at: (times ?? baseline.times).map((time) => ({
      time,
      cumulativeHazard: isKnown ? scale * hazardAt(baseline, time) : null,
    })),
  }));
}

/**
 * Who leaves sooner? Fits Cox's proportional hazards model from the right side of an R formula, and checks that the
 * hazards are proportional. For covariates that change over time, give a row per spell and its `start`, as
 * `constructSpells` does. The result is plain JSON, which `predictCox` takes.
 *
 * @remarks
 * A hazard ratio of 2 means twice the rate of leaving, among students who are still enrolled. `coefficients` are its
 * logs, per unit, and `ratios` are for a difference of a size that occurs. Words and figures withhold a ratio that
 * rests on fewer than 5 who left. A level that nobody leaves has no finite ratio, and is refused: merge it with
 * another.
 *
 * Each ratio is tested for a trend over time (`proportionalHazards`). Where that fails, the report says so, and gives
 * one ratio for the first half of the events and one for the rest if those clearly differ.
 *
 * That test is R's `cox.zph` with `transform = "identity"`. With `cluster`, `se` is R's robust error, and intervals
 * are widened where clusters are few; `tests` and `proportionalHazards` ignore it. A student's own spells need no
 * cluster.
 *
 * @throws CausalError `invalid-value` for an end before a start, `too-few-rows` if there is no event, and
 * `not-converged` if a term separates those who leave from those who stay.
 * @example
 * ```ts
 * fitCox(students, "~ gpa + program", { time: "days", event: "withdrew", strata: "course" }).coefficients;
 * ```
 */
export function fitCox(data: Data, formula: string, given: CoxOptions & ProgressOptions): Cox {
  const options = parseOptions("fitCox", given, {
    ...spellFields(),
    strata: optional(aKey()),
    cluster: optional(aKey()),
    ties: optional(oneOf("efron", "breslow"), "efron"),
    times: optional(arrayOf(aNumber())),
    labels: optional(keyedBy(aText())),
    ...progressFields(),
  });
  const problem = poseCox(data, formula, options);
  const { likelihood, names, events, spells } = problem;
  const fit = fitPartial(likelihood, names);
  const { slopes, state, atZero } = fit;
  const coefficients = names.map(createCoefficients(fit, problem.clusters));
  const concordance = findConcordance(likelihood.sets, likelihood.counts, state.linear);
  const proportionalHazards = checkProportionalHazards(problem, fit);
  const baselines = listBaselines(problem, fit);
  const { ratios, findings, cautions } = wordRatios(problem, {
    coefficients,
    proportionalHazards,
    leavers: events,
    rare: problem.rareAmong(spells.event),
    unit: unitOfTime(options.time),
    labels: options.labels,
  });
  const holds = proportionalHazards?.terms.every((term) => term.holds);
  const checks = [...wordConcordance(concordance), ...(holds ? ["No ratio clearly changes over time."] : [])];
  return {
    kind: "cox",
    version: 1,
    formula,
    ties: options.ties,
    coefficients,
    ratios,
    rows: spells.time.length,
    events,
    clusters: problem.clusters?.count ?? null,
    logLikelihood: state.logLikelihood,
    nullLogLikelihood: atZero.state.logLikelihood,
    tests: {
      likelihoodRatio: chiSquareTest(
        Math.max(0, 2 * (state.logLikelihood - atZero.state.logLikelihood)),
        names.length,
      ),
      wald: chiSquareTest(dot(slopes, applyMatrix(fit.information, slopes)), names.length),
      score: scoreTest(atZero.scores, atZero.information) ?? chiSquareTest(0, names.length),
    },
    concordance,
    proportionalHazards,
    baselineHazard: readBaselines(baselines, Math.exp(-dot(slopes, likelihood.centers)), options.times),
    equation: { ...problem.equation, slopes: Array.from(slopes) },
    strata: typeof options.strata === "object" ? [...options.strata] : (options.strata ?? null),
    baselines,
    findings: mayShow(events) ? [...findings, ...checks] : [],
    cautions,
    notes: [...spells.notes, ...noteFewEvents(events, names.length)],
  };
}
