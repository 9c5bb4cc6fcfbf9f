import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bicScore, boss, compareGraphs, createGraph, fciLite, ges, parseCsv, scoreGraph } from "@ilp/causal";
import { generatedWorkloads, readShared } from "../support/shared.mjs";

/** Each peer's recorded time, score gain and errors on workload seed 1. */
function recorded(peer, algorithm, workload) {
  const lines = readShared("reference/discovery/timings.jsonl").trim().split("\n");
  const isWanted = (row) => row.peer === peer && row.algorithm === algorithm && row.workload === workload;
  return lines.map((line) => JSON.parse(line)).find(isWanted);
}

function load(workload) {
  const folder = generatedWorkloads("discovery-1", "discovery/make-workloads.mjs", (target) => ["1", target]);
  const read = (suffix) => readFileSync(join(folder, workload + suffix), "utf8");
  const { nodes, cpdag, pag } = JSON.parse(read(".truth.json"));
  return { data: parseCsv(read(".csv")), truth: createGraph({ nodes, edges: cpdag ?? pag }) };
}

function errorsAtMost(limit) {
  return ({ graph }, { truth }) => {
    const { shd } = compareGraphs(graph, truth);
    return { ok: shd <= limit, text: `SHD ${shd}, at most ${limit}` };
  };
}

function gainWithin(share, { scoreGain }) {
  return ({ graph }, { data, truth }) => {
    const score = bicScore(data, { penalty: 2 });
    const gain = scoreGraph(score, graph) - scoreGraph(score, createGraph({ edges: [] }));
    const text = `gain ${gain.toFixed(1)}, peer ${scoreGain.toFixed(1)}; SHD ${compareGraphs(graph, truth).shd}`;
    return { ok: gain >= scoreGain * (1 - share), text };
  };
}

const PEERS = {
  XGES: ["xges", "xges"],
  "XGES-0": ["xges", "xges0"],
  "Tetrad BOSS": ["tetrad", "boss"],
  "Tetrad FGES": ["tetrad", "ges-faithful"],
  "pcalg RFCI": ["pcalg", "rfci"],
};

/** @param goals - How many times faster than the peer, by workload. */
function rows(label, search, peerName, goals, checkFor) {
  return Object.entries(goals).map(([workload, goal]) => {
    const figures = recorded(...PEERS[peerName], workload);
    return {
      name: `${label}, ${workload}`,
      prepare: () => load(workload),
      run: ({ data }) => search(data),
      check: checkFor(figures, workload),
      goal,
      peer: { name: peerName, recordedSeconds: figures.cpuSeconds },
    };
  });
}

export const workloads = [
  ...rows(
    "ges, penalty 2",
    (data) => ges(data, { penalty: 2 }),
    "XGES",
    { p40: 2, dense50: 2, p100: 2, p500: 5, p1000: 5 },
    (figures, workload) => gainWithin(workload === "dense50" ? 0.01 : 0.001, figures),
  ),
  ...rows(
    "ges, not extended",
    (data) => ges(data, { penalty: 2, extended: false }),
    "XGES-0",
    { p500: 2, p1000: 2 },
    (figures) => gainWithin(0.001, figures),
  ),
  ...rows(
    "boss, penalty 2",
    (data) => boss(data, { penalty: 2 }),
    "Tetrad BOSS",
    { dense50: 10, p100: 10, p500: 10 },
    ({ shd }) => errorsAtMost(shd + 10),
  ),
  ...rows(
    "fciLite",
    (data) => fciLite(data, { alpha: 0.01, penalty: 2 }),
    "pcalg RFCI",
    { latent50: 2 },
    () => errorsAtMost(19),
  ),
  ...rows(
    "fciLite, defaults",
    (data) => fciLite(data),
    "pcalg RFCI",
    { latent50: 2 },
    () => errorsAtMost(19),
  ),
  ...rows(
    "ges, defaults",
    (data) => ges(data),
    "Tetrad FGES",
    { p500: 5, p1000: 5 },
    (_, workload) => errorsAtMost(workload === "p500" ? 15 : 30),
  ),
];
