// Checks on real logs that following the default proposals of lfa and compareWithMap does not worsen prediction, for
// docs/learning/skill-maps.md. The call sees three quarters of the students; AFM and BKT, fitted to those under the present
// map and under the revised one, predict the rest. Small logs hold out each quarter in turn.
// Usage: npx tsx bench/held-out-proposals.mjs [pattern of cases]
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import * as causal from "@ilp/causal";
import { sharedPath } from "./support/shared.mjs";

const QUARTERS = 4;
const SMALL_LOG = 20_000;
/** A larger log is cut to its first students, and clustering to its most answered items. */
const MOST_ROWS = 150_000;
const MOST_ITEMS = 200;

function read(path) {
  const bytes = readFileSync(sharedPath(`data/${path}`));
  return String(path.endsWith(".gz") ? gunzipSync(bytes) : bytes);
}
const readRows = (path) => causal.toRows(causal.parseCsv(read(path)));

function fromDataShop(file, skillModel) {
  const { log, factors } = causal.parseDataShop(read(`tutoring/${file}`), skillModel ? { skillModel } : {});
  return { rows: causal.toRows(log), factors };
}

function fromCsv(file) {
  const rows = readRows(`tutoring/${file}`).slice(0, MOST_ROWS);
  return { rows: rows.map((row) => ({ ...row, skill: String(row.skill) })), factors: [] };
}

/** A test or a log of attempts, with its published groups as skills and its Q-matrix as factors. */
function fromItems(name, layout) {
  const items = new Map(readRows(`items/${name}-items.csv`).map((row) => [row.item, row]));
  const given = readRows(`items/${name}-${layout}.csv`);
  const answersOf = ({ learner, ...cells }) =>
    Object.entries(cells).flatMap(([item, correct]) => (correct === null ? [] : { learner, item, correct }));
  const rows = (layout === "responses" ? given.flatMap(answersOf) : given).map(({ learner, ...answer }) => {
    const { group, ...qMatrix } = items.get(answer.item);
    return { student: learner, ...qMatrix, ...answer, skill: group };
  });
  const [first] = items.values();
  return { rows, factors: Object.keys(first).filter((key) => key !== "item" && key !== "group") };
}

const LOGS = {
  "Geometry, Original": () => fromDataShop("geometry-steps.txt", "Original"),
  "Geometry, Textbook": () => fromDataShop("geometry-steps.txt", "Textbook"),
  "Geometry, DecompArithDiam": () => fromDataShop("geometry-steps.txt", "DecompArithDiam"),
  "Geometry, Single-KC": () => fromDataShop("geometry-steps.txt", "Single-KC"),
  Language: () => fromDataShop("language-student-step.txt", "Default"),
  "Algebra 2006": () => fromDataShop("algebra-2006-steps.txt"),
  "ASSISTments, two skills": () => {
    const { log } = causal.parseAssistments(read("tutoring/assistments-2009-two-skills.csv"));
    return { rows: causal.toRows(log), factors: [] };
  },
  ECPE: () => fromItems("ecpe", "responses"),
  TIMSS: () => fromItems("timss07", "responses"),
  Fractions: () => fromItems("fractions", "responses"),
  "Statics, 135 items": () => fromItems("statics", "attempts"),
  Chemistry: () => fromItems("chemistry", "attempts"),
  "Statics, whole": () => fromCsv("statics-train.csv.gz"),
  "Algebra 2005": () => fromCsv("algebra-2005.csv.gz"),
  "ASSISTments 2009": () => fromCsv("assistments-2009-train.csv"),
  "ASSISTments 2017": () => fromCsv("assistments-2017-train.csv.gz"),
};

/** Each gives its proposals, and how to relabel rows by them. */
const METHODS = {
  lfa(rows, factors) {
    const found = causal.lfa(rows, { factors, crossValidate: [] });
    return { proposals: found.proposals, relabel: (some) => relabelBy(found.best.skillModel, some) };
  },
  compareWithMap(rows) {
    const byItem = new Map(rows.map(({ item, skill }) => [item, { item: String(item), skill, answers: 0 }]));
    for (const { item } of rows) byItem.get(item).answers++;
    const map = [...byItem.values()].sort((a, b) => b.answers - a.answers).slice(0, MOST_ITEMS);
    const clustering = causal.clusterItems(rows, { items: map.map(({ item }) => item) });
    const { proposals, skillModel, presentMap } = causal.compareWithMap(clustering, map, {
      levels: ["skill"],
    });
    const changed = skillModel.filter(({ skill }, at) => skill !== presentMap.rows[at].skill);
    return { proposals, relabel: (some) => relabelBy(changed, some) };
  },
};

/** A step that the table does not list keeps its skill, and one with no skill stays out. */
function relabelBy(skillModel, rows) {
  const skills = causal.column(causal.applySkillModel(rows, skillModel, { missing: "drop" }), "skill");
  return rows.map((row, at) => ({ ...row, skill: row.skill && (skills[at] ?? row.skill) }));
}

const JUDGES = {
  AFM: (train, test) => causal.predictAfm(causal.fitAfm(train), test),
  BKT: (train, test) => causal.predictBkt(causal.fitBkt(train), test),
};

function predict(judge, train, test) {
  const chances = causal.column(JUDGES[judge](train, test), "pCorrect");
  return test.flatMap(({ correct }, at) => (chances[at] === null ? [] : { correct, pCorrect: chances[at] }));
}

function check(method, { rows, factors }) {
  const quarterOf = new Map(
    [...new Set(rows.map(({ student }) => student))].map((id, at) => [id, at % QUARTERS]),
  );
  const counts = [];
  const pooled = Object.keys(JUDGES).map((judge) => ({ judge, before: [], after: [] }));
  for (let quarter = 0; quarter < (rows.length <= SMALL_LOG ? QUARTERS : 1); quarter++) {
    const [train, test] = [false, true].map((isOut) =>
      rows.filter(({ student }) => (quarterOf.get(student) === quarter) === isOut),
    );
    const { proposals, relabel } = METHODS[method](train, factors);
    counts.push(proposals.length);
    if (proposals.length === 0) continue;
    for (const { judge, before, after } of pooled) {
      before.push(predict(judge, train, test));
      after.push(predict(judge, relabel(train), relabel(test)));
    }
  }
  const cells = pooled.flatMap(({ before, after }) => {
    if (before.length === 0) return ["–", "–"];
    const scores = [before, after].map((parts) => causal.scorePredictions(parts.flat()));
    return ["logLoss", "auc"].map((measure) => scores.map((one) => one[measure].toFixed(4)).join(" → "));
  });
  return [counts.join(", "), ...cells];
}

const pattern = new RegExp(process.argv[2] ?? "");
console.log(
  "| Log | Call | Proposals | AFM log loss | AFM AUC | BKT log loss | BKT AUC |\n|---|---|---|---|---|---|---|",
);
for (const [name, load] of Object.entries(LOGS)) {
  const methods = Object.keys(METHODS).filter((method) => pattern.test(`${name} ${method}`));
  const log = methods.length > 0 && load();
  for (const method of methods) console.log(`| ${[name, method, ...check(method, log)].join(" | ")} |`);
}
