// Does tutoring raise exam marks? Weaker students seek it out, so a raw comparison hides its true effect of 5 points.
import { checkEffect, createGraph, effectSensitivity, estimateEffect, identifyEffect } from "@ilp/causal";
import { normal, uniform } from "./support/random.ts";

const students = Array.from({ length: 2000 }, (_, index) => {
  const prior = 60 + 10 * normal();
  const working = index % 3 === 0;
  const tutored = uniform() < 1 / (1 + Math.exp((prior - 55) / 12 + (working ? 0.5 : 0)));
  const practice = 4 + (tutored ? 2 : 0) + normal();
  const exam = 0.8 * prior + 2.5 * practice - (working ? 3 : 0) + 6 * normal();
  return { prior, working, tutored, practice, exam, entryTest: prior + 5 * normal() };
});

const graph = createGraph({
  edges: [
    "prior --> tutored",
    "prior --> exam",
    "working --> tutored",
    "working --> exam",
    "tutored --> practice",
    "practice --> exam",
  ],
});
const question = { graph, treatment: "tutored", outcome: "exam" };
const points = (value: number) => value.toFixed(1);
const percent = (share: number) => `${Math.round(100 * share)}%`;

console.log(identifyEffect(graph, { treatment: "tutored", outcome: "exam" }).reason);
console.log(`Raw difference: ${points(estimateEffect(students, question).unadjusted)}`);
for (const method of ["regression", "standardization", "weighting", "doublyRobust", "matching"] as const) {
  const { estimate, interval } = estimateEffect(students, { ...question, method });
  console.log(`${method}: ${points(estimate)} (${interval.map(points).join(" to ")})`);
}

const { subgroups = [] } = estimateEffect(students, { ...question, by: "working" });
for (const { level, estimate } of subgroups) console.log(`Where working is ${level}: ${points(estimate)}`);

const { robustnessValue } = effectSensitivity(students, question);
console.log(
  `To erase it, a hidden cause must explain ${percent(robustnessValue)} of both tutoring and the exam.`,
);

const { passed } = checkEffect(students, { ...question, placeboOutcomes: ["entryTest"] });
console.log(`Placebo and subset checks ${passed ? "passed" : "failed"}.`);
