// Held-out AUC for passing the OULAD course in ../shared, beside scikit-learn's on the same variables and folds.
// Usage: npm run build && node bench/early-warning.mjs
import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  analyze,
  applyStudy,
  constructVariables,
  parseCsv,
  scorePredictions,
  standardVariables,
  toCsv,
  toRows,
} from "@ilp/causal";
import { timePeerScript as runPeerScript } from "./support/peers.mjs";
import { readShared } from "./support/shared.mjs";

const events = parseCsv(readShared("data/lms/oulad-ddd-events.csv"));
const everyone = toRows(parseCsv(readShared("data/lms/oulad-ddd-students.csv")));
const background = [
  "gender",
  "region",
  "education",
  "deprivation",
  "age",
  "previousAttempts",
  "credits",
  "disability",
  "registered",
];
const WITH_MARKS = {
  submitted: "count()",
  late: 'count(type == "late")',
  meanMark: "mean(value)",
  daysEarly: "mean(due - day())",
};

console.log("| Day | Variables | Students | AUC | scikit-learn |\n|---|---|---|---|---|");
for (const cutoff of [56, 126]) {
  const log = { timeUnit: "days", start: 0, cutoff };
  const roster = everyone
    .filter(({ unregistered }) => unregistered === null || unregistered >= cutoff)
    .map((row, index) => ({
      ...row,
      fold: index % 5,
      passed: Number(["Pass", "Distinction"].includes(row.result)),
    }));
  for (const [name, variables] of Object.entries({
    standard: standardVariables(events, { ...log, roster }),
    "with marks": WITH_MARKS,
  })) {
    const heldOut = [0, 1, 2, 3, 4].flatMap((fold) => {
      const [train, test] = [false, true].map((isTest) =>
        roster.filter((row) => (row.fold === fold) === isTest),
      );
      const { model } = analyze(train, {
        ...log,
        events,
        variables,
        background,
        outcome: "passed",
        replicates: 20,
      });
      return applyStudy(model, test, { events, cutoff }).students.map(({ predicted }, row) => ({
        predicted,
        passed: test[row].passed,
      }));
    });
    const { auc } = scorePredictions(heldOut, { observed: "passed", predicted: "predicted" });
    const path = join(tmpdir(), "ilp-causal-early-warning.csv");
    const columns = ["fold", "passed", ...background, ...Object.keys(variables)];
    writeFileSync(path, toCsv(constructVariables(events, { ...log, roster, variables }), { columns }));
    console.log(
      `| ${cutoff} | ${name} | ${roster.length} | ${auc.toFixed(4)} | ${runPeerScript("held-out-auc.py", path)?.toFixed(4) ?? "not installed"} |`,
    );
  }
}
