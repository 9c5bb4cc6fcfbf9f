// One study across all five methods: from a tutor log and a forum log to what drives the exam, and what to advise.
import { mkdirSync, writeFileSync } from "node:fs";
import {
  analyze,
  applySkillModel,
  clusterItems,
  compareWithMap,
  fitBkt,
  lfa,
  renderReport,
  summarizeBktStudents,
  summary,
} from "@ilp/causal";
import { simulateTerm } from "./support/whole-term.ts";

const { roster, tutorLog, forumLog, map, start, cutoff } = simulateTerm(1200);

// 1. Item clusters check the designers' map, and propose a skill model.
const comparison = compareWithMap(clusterItems(tutorLog), map, { levels: ["objective"] });
console.log(
  "Objectives to split:",
  comparison.splits.map(({ label }) => label),
);

// 2. Learning factors analysis refines it.
const { best } = lfa(tutorLog, {
  skillModel: comparison.skillModel,
  factors: ["direction"],
  operators: ["split"],
});
console.log(
  "Refinements:",
  best.operations.map(({ description }) => description),
);

// 3. Knowledge tracing turns it into measures of each student, beside the roster's own columns.
const practice = applySkillModel(tutorLog, best.skillModel);
const students = summarizeBktStudents(fitBkt(practice), practice, { roster });

// 4 and 5. Variables are searched from the forum log, and the study finds causes and advice among them all.
const study = analyze(students, {
  outcome: "exam",
  background: ["gpa", "age", "program"],
  behavior: ["answers"],
  laterMarks: ["meanKnown"],
  events: forumLog,
  start,
  cutoff,
  variables: "search",
  goal: 55,
  actions: { answers: { direction: "up" } },
  eventActions: { post: { direction: "up" }, "*": { direction: "up" } },
});
console.log(summary(study));
mkdirSync("output", { recursive: true });
writeFileSync("output/five-methods.html", renderReport(study));
