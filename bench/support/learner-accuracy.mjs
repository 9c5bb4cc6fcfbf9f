// How well each learner model predicts held-out students, on every real tutor log in ../shared.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import * as causal from "@ilp/causal";
import { readShared, sharedPath } from "./shared.mjs";

const FOLDS = 3;
const WEEK_SECONDS = 604_800;

function readRows(name) {
  const bytes = readFileSync(sharedPath(`data/${name}`));
  return causal.toRows(causal.parseCsv((name.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString()));
}

const published = (name, ending) => [
  ["train", "test"].map((part) => readRows(`tutoring/${name}-${part}${ending}`)),
];

function byStudent(rows) {
  const students = [...new Set(rows.map(({ student }) => student))];
  const folds = new Map(students.map((student, place) => [student, place % FOLDS]));
  return Array.from({ length: FOLDS }, (_, fold) =>
    [false, true].map((isHeldOut) =>
      rows.filter(({ student }) => (folds.get(student) === fold) === isHeldOut),
    ),
  );
}

const dataShop = (name, skillModel) =>
  byStudent(causal.toRows(causal.parseDataShop(readShared(`data/tutoring/${name}.txt`), { skillModel }).log));

function readAlgebra() {
  return readRows("tutoring/algebra-2005.csv.gz").map(({ seconds, ...row }) => ({ ...row, time: seconds }));
}

/** Every try counts, as in ASSISTments 2017. */
function readChemistry() {
  const skills = new Map(readRows("items/chemistry-items.csv").map(({ item, group }) => [item, group]));
  return readRows("items/chemistry-attempts.csv").map(({ learner, item, correct }, order) => ({
    student: learner,
    item,
    skill: skills.get(item),
    correct,
    order,
  }));
}

/** Each gives pairs of training and test rows. */
const LOGS = {
  "ASSISTments 2017": () => published("assistments-2017", ".csv.gz"),
  "ASSISTments 2009": () => published("assistments-2009", ".csv"),
  Statics: () => published("statics", ".csv.gz"),
  "Algebra 2005": () => byStudent(readAlgebra()),
  "Algebra 2006": () => dataShop("algebra-2006-steps"),
  Geometry: () => dataShop("geometry-steps", "Original"),
  Language: () => dataShop("language-student-step", "Default"),
  Chemistry: () => byStudent(readChemistry()),
};

const tracing = (options) => (train, test) =>
  causal.predictLogisticTracing(causal.fitLogisticTracing(train, options), test);

/** AFM cannot predict a skill that it has not seen, so it is spared those few rows. */
function predictByAfm(train, test) {
  const model = causal.fitAfm(train);
  const known = new Set(model.skills.map(({ skill }) => skill));
  const isKnown = ({ skill }) =>
    skill === null ||
    String(skill)
      .split("~~")
      .every((name) => known.has(name));
  return causal.predictAfm(model, test.filter(isKnown));
}

/**
 * IRT has no batch prediction, so answers are predicted live, on the same rows as for the others. Only an item that is
 * new to the student changes the state, so the rows up to each such item are predicted in one call.
 */
function predictByIrt(train, test) {
  const model = causal.fitIrt(train, { model: "rasch" });
  const when = ({ order, time }) => order ?? new Date(time).getTime();
  const byId = new Map(test.map(({ student }) => [student, []]));
  for (const { student, item, correct } of test
    .filter(({ skill }) => skill !== null)
    .sort((a, b) => when(a) - when(b)))
    byId.get(student).push({ item, correct });
  return [...byId.values()].flatMap((rows) => {
    const [seen, chances] = [new Set(), []];
    let state = causal.startLearner(model);
    for (const [at, row] of rows.entries()) {
      if (seen.has(row.item) && at + 1 < rows.length) continue;
      chances.push(...causal.predictNext(model, state, rows.slice(chances.length, at + 1)));
      state = causal.updateLearner(model, state, row);
      seen.add(row.item);
    }
    return rows.map(({ correct }, at) => ({ correct, pCorrect: chances[at] }));
  });
}

const MODELS = {
  "Logistic tracing": tracing({}),
  PFA: tracing({ preset: "pfa" }),
  BKT: (train, test) => causal.predictBkt(causal.fitBkt(train), test),
  "Contextual BKT": (train, test) => causal.predictBkt(causal.fitContextualBkt(train), test),
  "IRT (Rasch)": predictByIrt,
  AFM: predictByAfm,
};

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

function predictHeldOut(splits, predict) {
  const rows = splits.flatMap(([train, test]) => causal.toRows(predict(train, test)));
  return rows.filter(({ pCorrect }) => pCorrect !== null);
}

function aucOf(splits, predict) {
  try {
    return causal.scorePredictions(predictHeldOut(splits, predict)).auc.toFixed(3);
  } catch (error) {
    if (error instanceof causal.CausalError) return `refused: ${error.code}`;
    throw error;
  }
}

function printAfterWeek() {
  const splits = byStudent(readAlgebra());
  console.log("\nAlgebra 2005, a week or more after the last answer on the skill\n");
  for (const header of [["Model", "Answers", "Right", "Predicted"], Array(4).fill("---")]) printRow(header);
  const models = { ...MODELS, "Logistic tracing, `forgetting: false`": tracing({ forgetting: false }) };
  for (const [name, predict] of Object.entries(models).filter(([label]) => /tracing|^BKT/.test(label))) {
    const lastTimes = new Map();
    const late = predictHeldOut(splits, predict).filter(({ student, skill, time }) => {
      const gap = time - lastTimes.get(`${student} ${skill}`);
      lastTimes.set(`${student} ${skill}`, time);
      return gap >= WEEK_SECONDS;
    });
    const share = (key) =>
      `${((100 * late.reduce((total, row) => total + row[key], 0)) / late.length).toFixed(1)}%`;
    printRow([name, late.length, share("correct"), share("pCorrect")]);
  }
}

/** The names that contain one of the parts; all of them if none does. */
function pick(names, parts) {
  const picked = names.filter((name) => parts.some((part) => name.includes(part)));
  return picked.length > 0 ? picked : names;
}

/** @param only - Parts of the names of the logs, and of the models, to score. */
export function printLearnerAccuracy(only) {
  const [logs, models] = [LOGS, MODELS].map((all) => pick(Object.keys(all), only));
  const header = ["Log", ...models];
  console.log("\nAUC on held-out students\n");
  printRow(header);
  printRow(header.map(() => "---"));
  for (const name of logs) {
    const splits = LOGS[name]();
    printRow([name, ...models.map((model) => aucOf(splits, MODELS[model]))]);
  }
  if (logs.includes("Algebra 2005") && models.includes("Logistic tracing")) printAfterWeek();
}
