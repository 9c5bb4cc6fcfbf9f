// Usage: npx tsx bench/coverage.mjs [pattern]. Prints the tables in docs/causes/effects.md; fails if coverage is off.
import { coverageStudies, runStudy, wrongModelStudies } from "./support/coverage-studies.mjs";

const SIMULATIONS = 2000;
const pattern = RegExp(process.argv[2] ?? "");

function printTable(studies, isSound) {
  console.log("\n| Estimator | Coverage | Bias | SD | Bias unadjusted |\n|---|---|---|---|---|");
  for (const study of studies.filter(({ name }) => pattern.test(name))) {
    const result = runStudy(study, SIMULATIONS);
    const figures = [result.bias, result.sd, result.unadjustedBias].map((value) => value.toFixed(3));
    console.log(`| ${study.name} | ${(100 * result.coverage).toFixed(1)}% | ${figures.join(" | ")} |`);
    if (!isSound(result, study)) process.exitCode = 1;
  }
}

printTable(coverageStudies, ({ coverage }) => coverage >= 0.93 && coverage <= 0.97);
printTable(
  wrongModelStudies,
  ({ bias, sd }, { options }) => options.method !== "doublyRobust" || Math.abs(bias) < 0.1 * sd,
);
