import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { column, fitAfm, lfa, parseCsv, parseDataShop } from "@ilp/causal";
import { checkOptimum, simulateSkills } from "../support/afm-optimum.mjs";
import { againstRelease, timePeerScript } from "../support/peers.mjs";
import { readShared, scratchFolder } from "../support/shared.mjs";

const FACTORS = ["embeddedness", "backward", "repeat", "figure-part"].map((name) => `CF (Factor ${name})`);
/** What forty expansions score. */
const MODELS = 1102;

const readGeometry = () =>
  parseDataShop(readShared("data/tutoring/geometry-steps.txt"), { skillModel: "Original" }).log;
const searchSplits = (log) => lfa(log, { factors: FACTORS, operators: ["split"], maxModels: MODELS });

function toCodes(cells) {
  const codes = new Map([...new Set(cells)].map((cell, code) => [cell, code]));
  return cells.map((cell) => codes.get(cell));
}

/** Times a peer on the log as integer codes, with one column per skill model. */
function timePeer(script, name, log, skillModels = [column(log, "skill")]) {
  const folder = scratchFolder(`afm-${name}`, (target) => {
    const columns = [toCodes(column(log, "student")), column(log, "correct"), ...skillModels.map(toCodes)];
    const header = ["student", "correct", ...skillModels.map((_, index) => `skill${index + 1}`)];
    const rows = columns[0].map((_, row) => columns.map((cells) => cells[row]));
    writeFileSync(join(target, "log.csv"), `${[header, ...rows].join("\n")}\n`);
  });
  return timePeerScript(script, join(folder, "log.csv"));
}

/** The peer scores the start's children, and its time is scaled to as many models as we score. */
function timePeerSearch(log) {
  const children = searchSplits(log).tree.filter(({ parent }) => parent === 0);
  const skillModels = children.map(({ operation: { skill, factor, value, into } }) => {
    const values = column(log, factor);
    return column(log, "skill").map((cell, row) =>
      cell === skill && String(values[row]) === value ? into : cell,
    );
  });
  const secondsPerModel = timePeer("afm.py", "splits", log, skillModels);
  return secondsPerModel && secondsPerModel * MODELS;
}

const near = (label, value, expected, tolerance) => ({
  ok: Math.abs(value - expected) <= tolerance,
  text: `${label} ${value.toFixed(2)}`,
});

const manySkills = (name, course, recordedSeconds) =>
  againstRelease({
    name: `fitAfm, 200,000 rows: ${name}`,
    prepare: () => simulateSkills(course),
    run: (log, causal) => causal.fitAfm(log),
    check: checkOptimum,
    goal: 20,
    recordedSeconds,
  });

export const workloads = [
  {
    name: "fitAfm, geometry",
    prepare: readGeometry,
    run: (log) => fitAfm(log),
    check: ({ aic }) => near("AIC", aic, 5180.0227, 1e-3),
    goal: 2,
    peer: {
      name: "scikit-learn",
      recordedSeconds: 0.0031,
      time: (log) => timePeer("afm.py", "geometry", log),
    },
  },
  {
    name: "fitAfm, ASSISTments",
    prepare: () => parseCsv(readShared("data/tutoring/assistments-2009-train.csv")),
    run: (log) => fitAfm(log),
    check: ({ logLikelihood }) => near("log-likelihood", logLikelihood, -119098.43, 0.1),
    goal: 5,
    peer: { name: "glmnet", recordedSeconds: 0.587, time: (log) => timePeer("afm.R", "assistments", log) },
  },
  {
    name: `lfa, ${MODELS} splits on geometry`,
    prepare: readGeometry,
    run: searchSplits,
    check({ best, modelsScored }) {
      const { ok, text } = near("BIC", best.model.bic, 5715.57, 0.01);
      return { ok: ok && modelsScored === MODELS, text };
    },
    goal: 10,
    peer: { name: "scikit-learn in a loop", recordedSeconds: MODELS / 128, time: timePeerSearch },
  },
  manySkills("1,000 skills", { skills: 1000, students: 2000 }, 6.7),
  manySkills("2,000 skills", { skills: 2000, students: 2000 }, 50),
  manySkills("1,000 skills and 20,000 students", { skills: 1000, students: 20_000 }, 16),
  manySkills("1,000 skills, up to three a step", { skills: 1000, students: 2000, most: 3 }, 26),
  {
    name: "fitAfm, 2M rows: 50,000 skills and 20,000 students",
    prepare: () => simulateSkills({ rows: 2e6, skills: 50_000, students: 20_000 }),
    run: (log) => fitAfm(log),
    check: checkOptimum,
    limitSeconds: 12,
  },
  againstRelease({
    name: "fitRasch, the 17,339 items of ASSISTments",
    prepare: (causal) => causal.parseCsv(readShared("data/tutoring/assistments-2009-train.csv")),
    run: (log, causal) => causal.fitRasch(log),
    check: ({ objective }) => near("objective", objective, -105719.283, 0.01),
    goal: 1,
    recordedSeconds: 0.51,
  }),
];
