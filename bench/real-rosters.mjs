// How many at-risk students of real courses get a plan, and how their risks held. Prints a table of docs/trust.md.
// Usage: npm run build && node bench/real-rosters.mjs
import { analyze, applyStudy, evaluateStudy, filterRows, parseCsv } from "@ilp/causal";
import { readShared } from "./support/shared.mjs";

const DECISION_DAY = 56;
const [students, events] = ["students", "events"].map((name) =>
  parseCsv(readShared(`data/lms/oulad-terms-${name}.csv`)),
);
const options = {
  timeUnit: "days",
  cutoff: 230,
  decisionDay: DECISION_DAY,
  left: "unregistered",
  outcome: 'oneOf(result, "Pass", "Distinction")',
  background: ["education", "previousAttempts", "credits"],
  variables: {
    submitted: "count()",
    late: 'count(type == "late")',
    earlyMark: `mean(value, day() < ${DECISION_DAY})`,
  },
  marks: ["earlyMark"],
  actions: { submitted: { direction: "up" }, late: { direction: "down" } },
};
const percent = (share) => `${Math.round(100 * share)}%`;

console.log("| Module | Students | Mean risk | Did not pass | At risk | With a plan that is enough |");
console.log("|---|---|---|---|---|---|");
for (const module of ["AAA", "DDD", "EEE"]) {
  const [last, next] = ["2013J", "2014J"].map((term) => {
    const isChosen = `module == "${module}" and term == "${term}"`;
    return { students: filterRows(students, isChosen), events: filterRows(events, isChosen) };
  });
  const { model } = analyze(last.students, { ...options, events: last.events });
  const forecast = applyStudy(model, next.students, { events: next.events, cutoff: DECISION_DAY });
  const atRisk = forecast.students.filter(({ risk }) => risk > 1 - forecast.probability);
  const { rows, meanRisk, missed } = evaluateStudy(model, next.students, { events: next.events }).overall;
  const planned = atRisk.filter(({ plans }) => plans.length > 0);
  const cells = [module, rows, percent(meanRisk), percent(missed.estimate), atRisk.length, planned.length];
  console.log(`| ${cells.join(" | ")} |`);
}
