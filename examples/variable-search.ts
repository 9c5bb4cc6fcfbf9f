// Fancsali's method on a simulated forum: build variables by hand, search for the graph under time-order tiers and
// fit it as a path model; then search for the variables themselves, which the paper proposes.
import {
  constructVariables,
  createTable,
  fitSem,
  pc,
  searchVariables,
  simulateCourse,
  toDag,
  toRows,
} from "@ilp/causal";

const { events, students, options, truth } = simulateCourse({ seed: 1 });
const dates = { start: options.start, cutoff: options.cutoff };
const background = ["gpa", "age"];

function studyGraph(roster: readonly object[], variables: Record<string, string>) {
  const tiers = [background, Object.keys(variables), ["exam"]];
  const table = createTable(constructVariables(events, { roster, variables, ...dates }), {
    columns: tiers.flat(),
  });
  const { graph } = pc(table, { knowledge: { tiers }, missing: "drop" });
  const { fit, parameters } = fitSem(table, toDag(graph), { missing: "drop" });
  for (const { lhs, op, rhs, estimate } of parameters) {
    if (lhs === "exam" && op === "~") console.log(`  ${rhs} -> exam: ${estimate.toFixed(3)}`);
  }
  console.log(`  chi-square ${fit.chiSquare?.toFixed(1)} on ${fit.df} degrees of freedom`);
}

const everyone = toRows(students);
console.log("Variables made by hand, which count messages and views:");
studyGraph(everyone, {
  publicMessages: 'count(type == "post" and forum == "public")',
  otherMessages: 'count(type == "post" and forum != "public")',
  views: 'count(type == "view")',
});

// Estimates from the students who chose the variables would be too large, so each half does one job.
const [choosing, estimating] = [0, 1].map((half) => everyone.filter((_, row) => row % 2 === half));
const search = searchVariables(events, {
  roster: choosing,
  outcome: "exam",
  background,
  objective: "causal",
  ...dates,
});
console.log(`\nOf ${search.formulasTried} formulas, the search kept:`);
for (const { name, formula, description } of search.found)
  console.log(`  ${name} = ${formula}\n    ${description}`);
console.log(
  `Out-of-sample R² ${search.r2.toFixed(2)}, against ${search.baselineR2.toFixed(2)} for the background alone.`,
);

console.log("\nTheir effects, on the other half of the students:");
studyGraph(estimating, search.variables);
console.log("\nThe simulated effects:", truth.effects);
