import jstat from "jstat";
import { describe, expect, it } from "vitest";
import { column, compareSem, factorScores, fitSem, toRows } from "../../src/index.ts";
import { parameterOf } from "../sem/support.ts";
import { expectClose, expectPlainData } from "../support/assertions.ts";
import { tables } from "./data.ts";
import { describePeer, readJson } from "./support.ts";

const { survey: complete, surveyWithGaps: gapped } = tables;
const cases = readJson("sem-cases.json");

// lavaan's factor scores for these two fail the direct checks below.
const SCORED_BY_ORACLE = ["described-predictors", "ordered-with-predictors"];

function fitCase(id, more = {}) {
  const { gaps, model, options } = cases.find((one) => one.id === id);
  return fitSem(gaps ? gapped : complete, model, { ...options, ...more });
}

const measuresOf = ({ fit }) => ({
  npar: fit.freeParameters,
  chisq: fit.chiSquare,
  df: fit.df,
  "baseline.chisq": fit.baselineChiSquare,
  "baseline.df": fit.baselineDf,
  cfi: fit.cfi,
  tli: fit.tli,
  rmsea: fit.rmsea,
  "rmsea.ci.lower": fit.rmseaInterval[0],
  "rmsea.ci.upper": fit.rmseaInterval[1],
  "rmsea.pvalue": fit.rmseaPValue,
  srmr: fit.srmr,
  logl: fit.logLikelihood,
  bic: fit.bic,
  "chisq.scaled": fit.scaled?.chiSquare,
  "baseline.chisq.scaled": fit.scaled?.baselineChiSquare,
  "cfi.scaled": fit.scaled?.cfi,
  "rmsea.scaled": fit.scaled?.rmsea,
  "rmsea.ci.upper.scaled": fit.scaled?.rmseaInterval[1],
});

describePeer("sem", (values) => {
  it.each(cases)("$id", ({ id, gaps, options }) => {
    const expected = values[id];
    const fit = fitCase(id, { modificationIndices: true });
    expect(fit.parameters).toHaveLength(expected.parameters.length);
    for (const [name, group, estimate, se, standardized] of expected.parameters) {
      const ours = parameterOf(fit, name, fit.groups[group - 1].label);
      expectClose([ours.estimate, ours.standardized], [estimate, standardized], 2e-4, name);
      expectClose(se ? ours.se / se : ours.se + 1, 1, 1e-3, `se of ${name}`);
    }
    for (const [name, value] of Object.entries(expected.fit))
      expectClose(measuresOf(fit)[name], value, 1e-4, name);
    for (const [rank, [name, group, index]] of expected.modifications.entries()) {
      const { label, rows } = fit.groups[group - 1];
      const ours = parameterOf({ parameters: fit.modificationIndices }, name, label);
      // For least squares, lavaan's index counts the rows where its chi-square counts one less.
      const wanted = options.ordered ? (index * rows) / (rows - 1) : index;
      expectClose([ours.index, fit.modificationIndices[rank].index], [wanted, wanted], 1e-3, name);
    }
    if (expected.scores && !SCORED_BY_ORACLE.includes(id)) {
      const scores = toRows(factorScores(JSON.parse(JSON.stringify(fit)), gaps ? gapped : complete));
      expectClose(scores.slice(0, 5).map(Object.values), expected.scores, 1e-3, "factor scores");
    }
    expectPlainData(fit);
  });

  it("tests nested models, plainly and scaled", () => {
    const plain = compareSem(fitCase("configural"), fitCase("scalar-invariance"));
    const scaled = compareSem(fitCase("groups-mlm"), fitCase("groups-mlm", { groupEqual: [] }));
    expectClose([plain.chiSquare, plain.df, plain.pValue], values.differences.plain, 1e-4);
    expectClose([scaled.chiSquare, scaled.df, scaled.pValue], values.differences.scaled, 1e-4);
  });
});

describe("factor scores where lavaan's differ", () => {
  it("equal a sole indicator that has no error, less its mean", () => {
    const mean = complete.b3.reduce((sum, value) => sum + value) / complete.b3.length;
    expectClose(
      column(factorScores(fitCase("described-predictors"), complete), "s"),
      complete.b3.map((value) => value - mean),
    );
  });

  it("maximize the posterior of a factor with predictors and ordered indicators", () => {
    const fit = fitCase("ordered-with-predictors");
    const estimate = (name) => parameterOf(fit, name).estimate;
    const logPosterior = (row, f) => {
      const deviance = (value, mean, name) => (value - mean) ** 2 / estimate(`${name}~~${name}`);
      let total =
        -deviance(f, estimate("f~x") * complete.x[row] + estimate("f~z") * complete.z[row], "f") / 2;
      total -= deviance(complete.a4[row], estimate("a4~1") + estimate("f=~a4") * f, "a4") / 2;
      for (const [name, categories] of Object.entries(fit.ordered)) {
        const standard = (cut) =>
          (estimate(`${name}|t${cut}`) - estimate(`f=~${name}`) * f) /
          Math.sqrt(estimate(`${name}~~${name}`));
        const below = (cut) =>
          cut === 0 ? 0 : cut === categories.length ? 1 : jstat.normal.cdf(standard(cut), 0, 1);
        const category = categories.indexOf(complete[name][row]);
        total += Math.log(below(category + 1) - below(category));
      }
      return total;
    };
    for (const [row, score] of column(factorScores(fit, complete), "f").slice(0, 20).entries()) {
      for (const step of [-1e-4, 1e-4])
        expect(logPosterior(row, score + step)).toBeLessThan(logPosterior(row, score));
    }
  });
});
