// From two terms' CSV files to a list for advisers: study last term, then apply it on day 28 of this one.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import {
  adviserList,
  analyze,
  applyStudy,
  evaluateStudy,
  parseCsv,
  renderReport,
  simulateCourse,
  summary,
  toCsv,
  toRows,
} from "@ilp/causal";

const folder = "output/advisers";
const read = (name: string) => parseCsv(readFileSync(`${folder}/${name}.csv`, "utf8"));
const write = (name: string, text: string) => writeFileSync(`${folder}/${name}`, text);

// Stand-ins for your exports. This term has no exam yet, and four weeks of events.
mkdirSync(folder, { recursive: true });
const past = simulateCourse({ seed: 1, start: "2024-01-08" });
const present = simulateCourse({ seed: 2, start: "2025-01-06" });
write("last-students.csv", toCsv(past.students));
write("last-events.csv", toCsv(past.events));
write("this-students.csv", toCsv(toRows(present.students).map(({ exam: _exam, ...known }) => known)));
write("this-events.csv", toCsv(toRows(present.events).filter(({ time }) => String(time) < "2025-02-03")));

const options = {
  events: read("last-events"),
  start: "2024-01-08",
  cutoff: "2024-03-04",
  decisionDay: 28,
  outcome: "exam",
  background: ["gpa", "age", "program"],
  variables: { activeDays: "distinct(date())", wordsPerPost: 'mean(wordCount(content), type == "post")' },
  labels: { exam: "the final exam" },
  goal: 55,
  actions: { activeDays: { direction: "up" }, wordsPerPost: { direction: "up" } },
} as const;
const lastTerm = read("last-students");
write("model.json", JSON.stringify(analyze(lastTerm, options).model));

// Before anyone is contacted: how good are the forecasts, and are they as good for each group?
const evaluation = evaluateStudy(lastTerm, { ...options, groups: ["program"], contact: 40 });
console.log(summary(evaluation));
write("evaluation.html", renderReport(evaluation));

const model = JSON.parse(readFileSync(`${folder}/model.json`, "utf8"));
const forecast = applyStudy(model, read("this-students"), {
  events: read("this-events"),
  start: "2025-01-06",
  cutoff: "2025-02-03",
});
write("list.csv", toCsv(adviserList(forecast)));
write("list.html", renderReport(forecast, { individuals: true }));
console.log(summary(forecast), `\n\nThe whole list is in ${folder}/list.csv and list.html`);
