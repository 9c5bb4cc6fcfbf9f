// A survey in two schools: does interest raise the exam mark through effort, and do the Likert items
// measure interest in the same way in both?
import { compareSem, fitSem, summary } from "@ilp/causal";
import { normal } from "./support/random.ts";

const likert = (response: number) => 1 + [-1.2, -0.3, 0.5, 1.3].filter((cut) => response > cut).length;

const students = Array.from({ length: 800 }, (_, row) => {
  const interest = normal();
  const hours = 6 + 1.2 * interest + 1.5 * normal();
  const [q1, q2, q3, q4] = [0.9, 0.8, 0.7, 0.8].map((loading) => likert(loading * interest + 0.6 * normal()));
  const exam = 50 + 2.5 * hours + 2 * interest + 8 * normal();
  return { school: row < 350 ? "north" : "south", q1, q2, q3, q4, "hours a week": hours, exam };
});

const scale = "interest =~ q1 + q2 + q3 + q4";
const ordered = ["q1", "q2", "q3", "q4"];

const mediation = `${scale}
  \`hours a week\` ~ a*interest
  exam ~ b*\`hours a week\` + interest
  indirect := a*b  # 1.2 x 2.5 = 3 in the simulation`;
console.log(summary(fitSem(students, mediation, { ordered, stdLv: true })));

const configural = fitSem(students, scale, { ordered, group: "school" });
const invariant = fitSem(students, scale, {
  ordered,
  group: "school",
  groupEqual: ["thresholds", "loadings"],
});
const { chiSquare, df, pValue } = compareSem(configural, invariant);
console.log(
  `\nEqual thresholds and loadings: chi-square ${chiSquare.toFixed(2)} on ${df} df, p = ${pValue.toFixed(3)}`,
);
