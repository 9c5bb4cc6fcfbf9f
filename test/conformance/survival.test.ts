import { expect, it } from "vitest";
import {
  evaluateDropout,
  filterRows,
  fitCox,
  fitDropout,
  parseCsv,
  survivalCurves,
} from "../../src/index.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

function expectRelative(actual, expected, label, tolerance = 1e-6) {
  if (Array.isArray(expected)) {
    expect(actual, label).toHaveLength(expected.length);
    for (const [at, value] of expected.entries())
      expectRelative(actual[at], value, `${label}[${at}]`, tolerance);
  } else if (expected === null || expected === 0) expect(actual, label).toBe(expected);
  else expect(Math.abs(actual / expected - 1), `${label}: ${actual} for ${expected}`).toBeLessThan(tolerance);
}

const pick = (rows, ...keys) => rows.map((row) => keys.flatMap((key) => row[key]));

function checkCurves(data, reference) {
  const { time, event, start, by, strata, times, horizon, censored } = reference;
  const { curves, logRank } = survivalCurves(data, {
    time,
    event,
    start,
    by,
    strata,
    times,
    horizon,
    censored,
  });
  expect(pick(curves, "group", "rows")).toEqual(pick(reference.curves, "group", "n"));
  for (const [g, expected] of reference.curves.entries()) {
    const { at, states, quantiles, events, restrictedMean } = curves[g];
    for (const { state, probability, se } of expected.states ?? []) {
      const found =
        state === censored
          ? pick(at, "survival", "se")
          : pick(states.find((own) => own.state === state).at, "probability", "se");
      expectRelative(
        found,
        probability.map((value, step) => [value, se[step]]),
        state,
      );
    }
    if (expected.states) continue;
    expect(events).toBe(expected.events);
    expectRelative(
      pick(at, "time", "survival", "se", "interval", "cumulativeHazard"),
      pick(expected.at, "time", "survival", "se", "lower", "upper", "cumulativeHazard"),
      "at",
    );
    expect(pick(quantiles.slice(0, 2), "p", "time", "interval")).toEqual(
      pick(expected.quantiles, "p", "time", "lower", "upper"),
    );
    if (horizon)
      expectRelative(
        pick([restrictedMean], "estimate", "se"),
        pick([expected.restrictedMean], "estimate", "se"),
        "mean",
      );
  }
  if (!reference.logRank) return;
  expectRelative(
    pick([logRank], "statistic", "df", "pValue", "observed", "expected"),
    pick([reference.logRank], "chisq", "df", "p", "observed", "expected"),
    "logRank",
  );
}

function checkCox(data, reference) {
  const { formula, time, event, start, strata, ties, times, cluster = "student", coefficients } = reference;
  const fit = fitCox(data, formula, { time, event, start, strata, ties, times });
  const robust = fitCox(data, formula, { time, event, start, strata, ties, cluster });
  expect(pick(fit.coefficients, "term")).toEqual(pick(coefficients, "term"));
  expectRelative(pick(fit.coefficients, "estimate", "se"), pick(coefficients, "estimate", "se"), "classical");
  expectRelative(
    pick(robust.coefficients, "estimate", "se"),
    pick(coefficients, "estimate", "seRobust"),
    "robust",
  );
  expectRelative(
    [
      ...pick([fit], "rows", "events", "nullLogLikelihood", "logLikelihood", "concordance")[0],
      fit.tests.wald.statistic,
      fit.tests.score.statistic,
    ],
    pick([reference], "n", "events", "logLikNull", "logLik", "concordance", "wald", "score")[0],
    "fit",
  );
  const { terms, global } = fit.proportionalHazards;
  expectRelative(
    pick([...terms, global], "statistic", "df"),
    pick(reference.proportionalHazards, "chisq", "df"),
    "zph",
    1e-4,
  );
  if (times)
    expectRelative(
      pick(fit.baselineHazard[0].at, "cumulativeHazard").flat(),
      reference.baselineHazard,
      "baseline",
    );
}

describeShared("time to dropout against R's survival", 10, () => {
  it.each(readSharedJson("reference/multilevel/survival.json").cases)("$id", (reference) => {
    (reference.kind === "cox" ? checkCox : checkCurves)(parseCsv(readShared(reference.data)), reference);
  });
});

describeShared("chances of leaving, in a term of the Open University that the model has not seen", 1, () => {
  it("are calibrated, and rank students better than chance", () => {
    const [students, events] = ["students", "events"].map((name) =>
      parseCsv(readShared(`data/lms/oulad-terms-${name}.csv`)),
    );
    const model = fitDropout(events, "~ credits + previousAttempts + disability + submitted + mark", {
      roster: filterRows(students, 'term != "2014J"'),
      student: ["module", "term", "student"],
      left: "unregistered",
      timeUnit: "days",
      cutoff: 238,
      soFar: { submitted: "count()", mark: "coalesce(mean(value), 70)" },
      strata: "module",
    });
    const roster = filterRows(students, 'term == "2014J"');
    const { ratio, auc, calibration } = evaluateDropout(model, events, { roster, cutoff: 238 });
    expect(Math.abs(Math.log(ratio.estimate))).toBeLessThan(Math.log(1.2));
    expect(auc).toBeGreaterThan(0.65);
    for (const { predicted, observed } of calibration)
      expect(Math.abs(observed - predicted)).toBeLessThan(0.025);
  }, 60_000);
});
