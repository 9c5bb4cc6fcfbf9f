// From a finding to a trial: study one term, plan and assign a trial of its advice, and read the next term's result.
import {
  analyze,
  analyzeTrial,
  assignTrial,
  planTrial,
  simulateCourse,
  simulatePlan,
  summary,
  toRows,
} from "@ilp/causal";
import { uniform } from "./support/random.ts";

const [LAST_TERM, CHANGE, UPTAKE] = [500, 24, 0.6];
const course = { scenario: "trait", seed: 3 } as const;

const lastTerm = simulateCourse({ ...course, students: LAST_TERM });
const study = analyze(lastTerm.students, lastTerm.options);
const [finding] = study.effects
  .filter(({ supported }) => supported)
  .sort((a, b) => b.standardized - a.standardized);
const behavior = finding.variable;

// The offer is a weekly reminder. Six in ten are expected to follow it, with two more events a week.
const plan = planTrial(study, { behavior, change: CHANGE, uptake: UPTAKE });
console.log(summary(plan));

// A seed fixes a simulated course's habits, so its further students stand for the next term.
const nextTerm = simulateCourse({ ...course, students: LAST_TERM + plan.students });
const roster = toRows(nextTerm.students)
  .slice(LAST_TERM)
  .map(({ student, gpa }) => ({ student, gpa }));
const assigned = assignTrial(roster, { seed: "spring" });
console.log(assigned.notes.map(({ message }) => message).join("\n"));

const examOf = (student: unknown, change: number) =>
  simulatePlan(nextTerm, String(student), { [behavior]: change });
const results = toRows(assigned).map((row) => {
  const followed = row.arm === "treatment" && uniform() < UPTAKE;
  return { ...row, followed, exam: examOf(row.student, followed ? CHANGE : 0) };
});

const trial = analyzeTrial(results, {
  outcome: "exam",
  assigned: "arm",
  treatment: "followed",
  covariates: plan.covariates,
  labels: { followed: "the reminders" },
});
console.log(summary(trial));

const gains = roster.map(({ student }) => examOf(student, CHANGE) - examOf(student, 0));
const truth = gains.reduce((total, gain) => total + gain, 0) / gains.length;
console.log(`The simulation's true effect of following the reminders is ${truth.toFixed(2)}.`);
