// Counterfactual advice after Smith (2023): search under prior knowledge, cut the graph down to the outcome's
// neighborhood, adjust by the back door, then find the smallest change that would have let one student pass.
import {
  abduct,
  bootstrapGraph,
  constructVariables,
  counterfactual,
  createTable,
  estimateEffect,
  explainShortfall,
  fitScm,
  formatEdge,
  ges,
  neighborhood,
  pc,
  recommend,
  simulateCourse,
  toDag,
  toRows,
} from "@ilp/causal";

const course = simulateCourse({ seed: 3, students: 878 });
const { variables, start, cutoff } = course.options;
const knowledge = { tiers: [["gpa", "age", "program"], Object.keys(variables), ["exam"]] };
const table = constructVariables(course.events, { roster: course.students, variables, start, cutoff });
const rows = toRows(createTable(table, { columns: knowledge.tiers.flat() })).filter(
  (row) => row.wordsPerPost !== null,
);

const { graph } = ges(rows, { knowledge });
console.log("PC: ", pc(rows, { knowledge }).graph.edges.map(formatEdge).join(", "));
console.log("GES:", graph.edges.map(formatEdge).join(", "));
const { edges } = bootstrapGraph(rows, (resample) => ges(resample, { knowledge }), { replicates: 100 });
console.log(
  "In 20 to 90% of resamples:",
  edges.filter(({ share }) => share > 0.2 && share < 0.9).map(formatEdge),
);

const dag = toDag(neighborhood(graph, "exam", { distance: 2 }));
for (const treatment of ["activeDays", "views"]) {
  const adjusted = estimateEffect(rows, { treatment, outcome: "exam", graph: dag }).estimate;
  const unadjusted = estimateEffect(rows, { treatment, outcome: "exam", adjustFor: [] }).estimate;
  console.log(
    `${treatment}: ${adjusted.toFixed(2)} adjusted, ${unadjusted.toFixed(2)} unadjusted, ${course.truth.effects[treatment]} in truth`,
  );
}

const PASS_MARK = 55;
const scm = fitScm(rows, dag);
const [student] = rows.filter(({ exam }) => Number(exam) < PASS_MARK - 5);
console.log("One student's exam:", student.exam, "of which noise:", abduct(scm, student).exam);
console.log("Why it fell short:", explainShortfall(scm, student, { outcome: "exam" }).contributions);
console.log("With 5 more active days:", counterfactual(scm, student, { shift: { activeDays: 5 } }).exam);

const plan = recommend(scm, student, {
  outcome: "exam",
  atLeast: PASS_MARK,
  actions: { activeDays: { direction: "up" }, wordsPerPost: { direction: "up" } },
  probability: 0.9,
});
console.log(
  plan.reason,
  plan.changes,
  "Or:",
  plan.alternatives.map(({ changes }) => changes),
);
