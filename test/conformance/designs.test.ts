import { expect, it } from "vitest";
import {
  differenceInDifferences,
  fitRegression,
  matchRows,
  parseCsv,
  regressionDiscontinuity,
  toRows,
} from "../../src/index.ts";
import { expectClose, expectPlainData } from "../support/assertions.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

const casesOf = (name) => readSharedJson(`reference/designs/${name}.json`).cases;

/** Every field of `expected`, through arrays and objects. */
function expectFields(found, expected, tolerance = 1e-6, label = "result") {
  if (expected === null || typeof expected !== "object")
    return expectClose(found, expected, tolerance, label);
  if (Array.isArray(expected)) expect(found, label).toHaveLength(expected.length);
  for (const [key, value] of Object.entries(expected))
    expectFields(found[key], value, tolerance, `${label}.${key}`);
}

describeShared("differenceInDifferences against did and fixest", 8, () => {
  const cases = casesOf("did");

  it.each(cases.filter(({ kind }) => kind === "groupTime"))("$id", (reference) => {
    const { outcome, unit, time, cohort, covariates, basePeriod } = reference;
    const found = differenceInDifferences(parseCsv(readShared(reference.data)), {
      outcome,
      unit,
      time,
      cohort,
      covariates,
      basePeriod,
      controls: reference.control === "nevertreated" ? "never" : "notYet",
      method: covariates && reference.method === "reg" ? "regression" : undefined,
    });
    expectFields(found, {
      ...reference.simple,
      rows: reference.n,
      cells: reference.cells,
      preTest: reference.preTest,
    });
    // A universal base is 0 by definition, and is not listed.
    const estimated = (summary) => ({ ...summary, by: summary.by.filter(({ se }) => se !== null) });
    expectFields(found, {
      byTimeSince: estimated(reference.dynamic),
      byCohort: reference.group,
      byPeriod: reference.calendar,
    });
    expectPlainData(found);
  });

  it.each(cases.filter(({ kind }) => kind !== "groupTime"))("$id, as a regression", (reference) => {
    const { outcome, unit, time, cohort, events, subset } = reference;
    const rows = toRows(parseCsv(readShared(reference.data))).filter(
      (row) => !subset || ([1996, 1997].includes(row.year) && [0, 1997].includes(row.cohort)),
    );
    const terms = (events ?? [reference]).map((_, j) => `d${j}`);
    for (const row of rows) {
      const since = row[cohort] === 0 ? -1 : row[time] - row[cohort];
      for (const [j, term] of terms.entries())
        row[term] = Number(events ? since === events[j].since : since >= 0);
    }
    const fit = fitRegression(rows, `${outcome} ~ ${terms.join(" + ")}`, {
      absorb: [unit, time],
      cluster: unit,
      se: "cr1",
    });
    expectFields(
      fit.coefficients,
      (events ?? [reference]).map(({ estimate, se }) => ({ estimate, se })),
    );
    if (subset)
      expectClose(
        differenceInDifferences(rows, { outcome, unit, time, cohort }).estimate,
        reference.estimate,
        1e-6,
      );
  });
});

describeShared("regressionDiscontinuity against rdrobust and rddensity", 7, () => {
  it.each(casesOf("rd"))("$id", (reference) => {
    const { outcome, running, cutoff, treatment, covariates, cluster, kernel, h, b, densityTest } = reference;
    const data = parseCsv(readShared(reference.data));
    const options = {
      outcome,
      running,
      cutoff,
      treatment,
      covariates,
      cluster,
      kernel,
      bandwidth: h && { h, b },
    };
    const found = regressionDiscontinuity(data, options);
    const {
      bandwidth,
      estimate,
      biasCorrected,
      se,
      seRobust,
      lower,
      upper,
      p,
      firstStage = null,
    } = reference;
    const sides = reference.n.map((rows, side) => ({ rows, inside: reference.inside[side] }));
    expectFields(
      found,
      {
        bandwidth,
        estimate,
        biasCorrected,
        se,
        seRobust,
        interval: [lower, upper],
        pValue: p,
        firstStage,
        sides,
      },
      1e-5,
    );
    expect(found.checks.filter(({ passed }) => !passed)).toEqual([]);
    expectPlainData(found);
    if (!densityTest) return;
    const { density, z, p: pValue } = densityTest;
    const tested = regressionDiscontinuity(data, { ...options, densityBandwidth: densityTest.h });
    expectFields(tested.densityTest, { density, z, pValue }, 1e-5);
  });
});

describeShared("matchRows against MatchIt", 5, () => {
  it.each(casesOf("matching"))("$id", (reference) => {
    const { treatment, outcome, covariates, caliper, replace, ratio, balance } = reference;
    const distance = reference.distance === "glm" ? "propensity" : "mahalanobis";
    const found = matchRows(parseCsv(readShared(reference.data)), {
      treatment,
      outcome,
      covariates,
      distance,
      caliper,
      replace,
      ratio,
    });
    const { n, matchedTreated, matchedControls, effectiveControls, estimate, se } = reference;
    expect(found.pairs).toEqual(reference.pairs);
    expectFields(found, { rows: n, matchedTreated, matchedControls, effectiveControls, estimate, se });
    expect(found.balance.terms).toEqual(balance.terms);
    expectFields(found.balance, { before: balance.before, after: balance.after });
    expectPlainData(found);
  });
});
