import { describe, expect, it } from "vitest";
import { createMoments } from "../../src/data/moments.ts";
import { fitSem } from "../../src/methods/sem/index.ts";
import { summarizeSem } from "../../src/methods/sem/words.ts";
import { parameterOf, simulateSurvey } from "../sem/support.ts";

const survey = simulateSurvey(300);
const cellsOf = (text, start) =>
  text
    .split("\n")
    .find((line) => line.trim().startsWith(start))
    .trim()
    .split(/ {2,}/);

describe("summarizeSem", () => {
  it("gives each variable one heading, wherever its paths were written", () => {
    const text = summarizeSem(fitSem(survey, "b1 ~ a1; b2 ~ a1; b1 ~ a2; b2 ~ b1"));
    const [, table] = text.match(/Regressions:\n.*?\n(.*?)\n\n/s);
    const names = table.split("\n").map((line) => line.trim().split(/ {2,}/)[0]);
    expect(names).toEqual(["b1 ~", "a1", "a2", "b2 ~", "a1", "b1"]);
  });

  it("lists fit and estimates under lavaan's headings", () => {
    const fit = fitSem(survey, "f =~ a1 + a2 + a3; b1 ~ k*f; b2 ~ f; twice := 2*k", { estimator: "mlr" });
    const text = summarizeSem(fit);
    const { estimate, se, z, pValue, interval, standardized } = parameterOf(fit, "b1~f");
    const shown = (values) => values.map((value) => value.toFixed(3));
    expect(cellsOf(text, "f (k)").slice(1)).toEqual(
      shown([estimate, se, z, pValue, ...interval, standardized]),
    );
    expect(cellsOf(text, "Test statistic").slice(1)).toEqual(
      shown([fit.fit.chiSquare, fit.fit.scaled.chiSquare]),
    );
    expect(text).toMatch(
      /Latent Variables:.*Regressions:.*Covariances:.*\.b2 \(added\).*Variances:.*R-Square:.*Defined Parameters:/s,
    );
  });

  it("calls a saturated model untestable, and shows no indices for it", () => {
    const text = summarizeSem(fitSem(survey, "a1 ~ x + z"));
    expect(cellsOf(text, "Fit")).toEqual(["Fit", "untestable"]);
    expect(text).not.toMatch(/CFI|RMSEA/);
  });

  it("leads with an improper solution", () => {
    const covariance = [
      [1, 0.8, 0.7],
      [0.8, 1, 0.4],
      [0.7, 0.4, 1],
    ];
    const text = summarizeSem(
      fitSem(createMoments({ names: ["p", "q", "r"], covariance, rows: 99 }), "f =~ p + q + r"),
    );
    expect(text).toMatch(/^IMPROPER.*p +NA.*"p" is negative/s);
  });

  it("shows groups, thresholds, effects and modification indices", () => {
    const options = { ordered: true, group: "school", effects: true, modificationIndices: true };
    const text = summarizeSem(fitSem(survey, "f =~ u1 + u2 + u3; f ~ x", options));
    expect(text).toMatch(/Group 1 \[south\]:.*u1\|t1.*x --> u1.*Group 2 \[north\]:.*Modification/s);
    expect(text).not.toMatch(/NaN|null|undefined|Loglikelihood/);
  });

  it("keeps the digits of an estimate in small units", () => {
    const fit = fitSem({ ...survey, x: survey.x.map((x) => x * 1e6) }, "a1 ~ x");
    expect(Number(cellsOf(summarizeSem(fit), "x ")[1]) / parameterOf(fit, "a1~x").estimate).toBeCloseTo(1, 2);
  });
});
