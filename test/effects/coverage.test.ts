import { describe, expect, it } from "vitest";
import { coverageStudies, runStudy, wrongModelStudies } from "../../bench/support/coverage-studies.mjs";

const SIMULATIONS = 200;
/** Three standard errors of a share of 0.95. bench/coverage.mjs holds ten times as many runs to 93-97%. */
const MARGIN = 3 * Math.sqrt((0.95 * 0.05) / SIMULATIONS);

describe("over confounded, heteroskedastic simulations", () => {
  it.each(coverageStudies.filter(({ options }) => !options.bootstrap))("$name covers the truth", (study) => {
    const { coverage, bias, sd } = runStudy(study, SIMULATIONS, "test");
    expect(Math.abs(coverage - 0.95)).toBeLessThan(MARGIN);
    expect(Math.abs(bias)).toBeLessThan(0.3 * sd);
  });

  it.each(wrongModelStudies)("$name is biased only if it is not doubly robust", (study) => {
    const { bias, sd } = runStudy(study, SIMULATIONS, "test");
    expect(Math.abs(bias) < (3 * sd) / Math.sqrt(SIMULATIONS)).toBe(study.options.method === "doublyRobust");
  });
});
