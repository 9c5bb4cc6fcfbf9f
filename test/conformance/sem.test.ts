import { expect, it } from "vitest";
import { parseCsv } from "../../src/data/csv/csv.ts";
import { createMoments } from "../../src/data/moments.ts";
import { createGraph } from "../../src/graph/graph.ts";
import { fitSem } from "../../src/methods/sem/index.ts";
import { parameterOf } from "../sem/support.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";
import { describeShared, readShared, readSharedJson } from "../support/shared.ts";

function fitCase({ data, covariance, syntax, call, options }, model = syntax) {
  const input = covariance
    ? createMoments({ names: covariance.names, covariance: covariance.matrix, rows: covariance.n })
    : parseCsv(readShared(data));
  return fitSem(input, model, {
    growth: call === "growth",
    stdLv: options["std.lv"],
    fixedX: options["fixed.x"],
    meanStructure: options.meanstructure,
    estimator: options.estimator?.toLowerCase(),
    missing: options.missing ?? "drop",
    modificationIndices: true,
  });
}

const nameOf = ({ lhs, op, rhs }) => (op === ":=" ? lhs : lhs + op + rhs);

function expectEstimates(fit, rows) {
  for (const row of rows) {
    const ours = parameterOf(fit, nameOf(row));
    expectClose(ours.estimate, row.est, 5e-4, nameOf(row));
    expectClose(row.se ? ours.se / row.se : ours.se + 1, 1, 1e-3, `se of ${nameOf(row)}`);
    expectClose(ours.standardized, row["std.all"], 5e-4, `std.all of ${nameOf(row)}`);
  }
}

function expectIndices({ fit }, expected) {
  const ours = {
    chisq: fit.chiSquare,
    df: fit.df,
    pvalue: fit.pValue,
    "baseline.chisq": fit.baselineChiSquare,
    "baseline.df": fit.baselineDf,
    cfi: fit.cfi,
    tli: fit.tli,
    rmsea: fit.rmsea,
    "rmsea.ci.lower": fit.rmseaInterval?.[0],
    "rmsea.ci.upper": fit.rmseaInterval?.[1],
    srmr: fit.srmr,
    logl: fit.logLikelihood,
    "unrestricted.logl": fit.saturatedLogLikelihood,
    aic: fit.aic,
    bic: fit.bic,
    "chisq.scaled": fit.scaled?.chiSquare,
    "pvalue.scaled": fit.scaled?.pValue,
    "chisq.scaling.factor": fit.scaled?.scalingFactor,
  };
  for (const [name, value] of Object.entries(expected)) {
    const tolerance = /chisq(.scaled)?$|logl|ic$/.test(name) ? 1e-3 : 1e-5;
    if (value === null) expect(ours[name], name).toBeNull();
    else expectClose(ours[name] - value, 0, tolerance, name);
  }
}

function expectModifications(fit, expected = []) {
  // lavaan leaves out any index whose information per row is below an absolute bound, which depends on the units.
  const listed = fit.modificationIndices.filter(
    ({ index, expectedChange }) => index / expectedChange ** 2 / fit.rows >= Number.EPSILON ** (1 / 3),
  );
  for (const [rank, row] of expected.entries()) {
    const ours = parameterOf({ parameters: fit.modificationIndices }, nameOf(row));
    expectClose([ours.index, listed[rank].index], [row.mi, row.mi], 1e-3, nameOf(row));
    expectClose(ours.expectedChange, row.epc, 5e-4, `epc of ${nameOf(row)}`);
  }
}

describeShared("fitSem against lavaan", 30, () => {
  const { cases } = readSharedJson("reference/sem/sem.json");

  it.each(cases.filter((one) => one.expect !== "unidentified"))("$id", (reference) => {
    const fit = fitCase(reference);
    expect([fit.rows, fit.fit.freeParameters, fit.improper]).toEqual([
      reference.n,
      reference.npar,
      reference.expect === "improper",
    ]);
    expect(fit.parameters).toHaveLength(reference.parameters.length);
    for (const { label, free, added, exo, ...row } of reference.parameters) {
      expect(parameterOf(fit, nameOf(row)), nameOf(row)).toMatchObject({
        label,
        free,
        added,
        exogenous: exo,
      });
    }
    expectEstimates(fit, reference.parameters);
    expectIndices(fit, reference.fit);
    expect(Object.keys(fit.r2).sort()).toEqual(Object.keys(reference.r2).sort());
    for (const [name, r2] of Object.entries(reference.r2)) expectClose(fit.r2[name], r2, 5e-4, name);
    expectModifications(fit, reference.modificationIndices);
    expectPlainData(fit);
  });

  it.each([
    ["unidentified-count", ["G2 ~ G1", "G1 ~ G2"]],
    ["unidentified-scale", ["visual =~ x1", "visual ~~ visual"]],
    ["unidentified-bow", ["G2 ~ G1", "G1 ~~ G2"]],
  ])("%s", (id, culprits) => {
    expectRefusal(() => fitCase(cases.find((one) => one.id === id)), "not-identified", ...culprits);
  });

  it.each(["path-recursive", "path-two-sinks-dag"])("%s as a graph", (id) => {
    const reference = cases.find((one) => one.id === id);
    const edges = reference.parameters.filter(({ op }) => op === "~").map(({ lhs, rhs }) => [rhs, lhs]);
    const fit = fitCase(reference, createGraph({ edges }));
    expectEstimates(
      fit,
      reference.parameters.filter(({ free, exo }) => free || exo),
    );
    expectIndices(fit, reference.fit);
  });
});
