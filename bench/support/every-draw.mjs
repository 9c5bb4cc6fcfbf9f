// Data of any shape for the sweep's inputs, simulated or cut from real files.
import { existsSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import * as causal from "@ilp/causal";
import seedrandom from "seedrandom";
import { sharedPath } from "./shared.mjs";

export const SEED = 41;
export const HAS_REAL_FILES = existsSync(sharedPath("data"));
export const series = (length, make) => Array.from({ length }, (_, index) => make(index));

export function createRandom() {
  const uniform = seedrandom.alea("sweep");
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal };
}

export function readText(file) {
  const bytes = readFileSync(sharedPath(`data/${file}`));
  return (file.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString();
}

export const columnsOf = (table) =>
  Object.fromEntries(table.names.map((name) => [name, causal.column(table, name)]));

/** A real table, in which each column that `roles` names takes the name of its role. */
export function readTable(file, roles = {}) {
  const roleOf = Object.fromEntries(Object.entries(roles).map(([role, name]) => [name, role]));
  const columns = Object.entries(columnsOf(causal.parseCsv(readText(file))));
  return causal.createTable(
    Object.fromEntries(columns.map(([name, cells]) => [roleOf[name] ?? name, cells])),
  );
}

export const withHoles = (cells, share, { uniform }) =>
  cells.map((cell) => (uniform() < share ? null : cell));

/**
 * Students with number covariates, a category `track`, a `school`, a `dose` and a `tutored` flag that depend on them,
 * an instrument `offer`, and the outcomes `exam` and `passed`. Three covariates lack the `missing` share of cells.
 */
export function drawRoster({ rows = 20_000, columns = 3, levels = 3, clusters = 40, missing = 0 }) {
  const random = createRandom();
  const { normal, uniform } = random;
  const numbers = series(columns, () => series(rows, normal));
  const [ofSchool, ofTrack] = [series(clusters, normal), series(levels, normal)];
  const [school, track] = [
    series(rows, (row) => row % clusters),
    series(rows, () => Math.floor(levels * uniform())),
  ];
  const ability = series(rows, (row) => numbers[0][row] + 0.5 * numbers[1][row] + 0.2 * ofTrack[track[row]]);
  const offer = series(rows, () => uniform() < 0.5);
  const dose = ability.map((own, row) => 0.3 * own + offer[row] + normal());
  const tutored = dose.map((own) => own > 1);
  const exam = ability.map((own, row) => 60 + 4 * own + dose[row] + 2 * ofSchool[school[row]] + 8 * normal());
  const names = numbers.map((_, at) => `v${at}`);
  const data = causal.createTable({
    ...Object.fromEntries(
      names.map((name, at) => [name, withHoles(numbers[at], at < 3 ? missing : 0, random)]),
    ),
    ...{ student: series(rows, (row) => `s${row}`), offer, dose, tutored, exam },
    ...{ school: school.map((at) => `school ${at}`), track: track.map((at) => `track ${at}`) },
    passed: exam.map((mark) => mark > 58),
  });
  return { data, numbers: names, covariates: [...names, "track"] };
}

/** The inputs of functions that take a roster. A level or a cluster needs rows of its own, so each has its base. */
export const ROSTERS = ["roster", "rosterLevels", "rosterClusters"];
export const onRosters = (calls) => Object.fromEntries(ROSTERS.map((input) => [input, calls]));

const simulatedAnswers = () =>
  causal.simulateTutor({ students: 2500, skills: 10, answers: [2, 14], items: 100, seed: SEED }).log;

/**
 * The first answers of ASSISTments 2009, or of a simulated tutor. Its labels are then merged or split, so that
 * each count grows while the rows stay the same. `length` joins that many students into one.
 */
export function drawAnswers({ rows, skills, items, length }) {
  const source = HAS_REAL_FILES ? readTable("tutoring/assistments-2009-train.csv") : simulatedAnswers();
  const coded = (name) => {
    const codes = new Map();
    return causal
      .column(source, name)
      .slice(0, rows)
      .map((label) => codes.get(label) ?? codes.set(label, codes.size).get(label));
  };
  const [student, skill, item] = ["student", "skill", "item"].map(coded);
  const [parts, itemsOfSkill] = [Math.ceil(skills / new Set(skill).size), Math.ceil(items / skills)];
  const ownSkill = skill.map((code, row) => (code * parts + (item[row] % parts)) % skills);
  const ownItem = item.map(
    (code, row) => ownSkill[row] * itemsOfSkill + (Math.floor(code / parts) % itemsOfSkill),
  );
  const correct = causal.column(source, "correct").slice(0, rows).map(Number);
  return causal.createTable({
    student: student.map((code) => `s${Math.floor(code / length)}`),
    skill: ownSkill.map((code) => `k${code}`),
    item: ownItem.map((code) => `i${code}`),
    order: series(correct.length, (row) => row),
    correct,
    duration: correct.map((own, row) => 12 + 6 * own + 10 * Math.sin(row * row)),
    direction: ownItem.map((code) => (code % 2 ? "forward" : "backward")),
    gaming: correct.map((own, row) => !own && row % 3 === 0),
  });
}
