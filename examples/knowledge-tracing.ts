// Baker's use of knowledge tracing on a simulated tutor: fit it, add contextual guess and slip,
// then use the model as an instrument on the course and on its students.
import {
  crossValidateBkt,
  diagnoseBkt,
  explainBkt,
  fitBkt,
  fitBktDetector,
  fitContextualBkt,
  practiceBkt,
  simulateTutor,
  startBkt,
  summarizeBktStudents,
  toRows,
  updateBkt,
} from "@ilp/causal";

const rounded = (row: object) =>
  Object.fromEntries(
    Object.entries(row).map(([key, value]) => [
      key,
      typeof value === "number" ? Number(value.toFixed(3)) : value,
    ]),
  );
const show = (title: string, rows: readonly object[], columns?: string[]) => {
  console.log(`\n${title}`);
  console.table(rows.map(rounded), columns);
};

// Students already know counting and hardly learn ratios. Some are more careful than others, and some game the tutor.
const { log, skills: truth } = simulateTutor({
  students: 400,
  skills: {
    counting: { prior: 0.98, learn: 0.2, guess: 0.2, slip: 0.08 },
    fractions: { prior: 0.3, learn: 0.2, guess: 0.2, slip: 0.1 },
    percents: { prior: 0.2, learn: 0.12, guess: 0.25, slip: 0.1 },
    ratios: { prior: 0.25, learn: 0.01, guess: 0.2, slip: 0.1 },
  },
  studentSpread: 0.6,
  gaming: 0.15,
});
const context = { duration: "duration", hints: "hints" };

const standard = fitBkt(log);
const parameters = ["skill", "prior", "learn", "guess", "slip"];
show("True parameters", truth, parameters);
show("Fitted parameters", standard.skills, parameters);

const scores = [crossValidateBkt(log), crossValidateBkt(log, context)];
show("Predicting held-out students", scores, ["contextual", "auc", "rmse"]);

const { skills } = diagnoseBkt(standard, log, context);
show("The course", skills, ["skill", "verdict", "masteredStudents", "wastedAnswers", "wastedTime"]);

const contextual = fitContextualBkt(log, context);
const actions = toRows(explainBkt(contextual, log)).filter(
  ({ student, skill }) => student === "s1" && skill === "fractions",
);
show("One student's fractions, in hindsight", actions, [
  "correct",
  "duration",
  "hints",
  "pGuess",
  "pSlip",
  "known",
]);

// The simulator's own record of gaming stands in for labels that observers would give.
const detector = fitBktDetector(contextual, log, { label: "gaming" });
console.log(`\nGaming detector, AUC on held-out students: ${detector.validation.auc?.toFixed(3)}`);

const students = toRows(summarizeBktStudents(contextual, log, { detectors: [detector] }));
const quickest = students.sort((a, b) => Number(b.rapidGuessRate) - Number(a.rapidGuessRate)).slice(0, 5);
show("Most rapid guessing", quickest, [
  "student",
  "meanKnown",
  "rapidGuessRate",
  "needlessHelpRate",
  "gamingRate",
]);

let state = startBkt(contextual);
state = updateBkt(contextual, state, { skill: "fractions", correct: false, duration: 25, hints: 1 });
state = updateBkt(contextual, state, { skill: "fractions", correct: true, duration: 12, hints: 0 });
show("A new student after two answers", practiceBkt(contextual, state), [
  "skill",
  "known",
  "pCorrect",
  "practice",
]);
