import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compareGraphs, createGraph, fci, parseCsv, pc } from "@ilp/causal";
import { timePeerScript } from "../support/peers.mjs";
import { generatedWorkloads } from "../support/shared.mjs";

function load(name, isDiscrete = false) {
  const folder = generatedWorkloads("discovery-1", "discovery/make-workloads.mjs", (target) => ["1", target]);
  const path = join(folder, `${name}.csv`);
  const { nodes, cpdag, pag } = JSON.parse(readFileSync(join(folder, `${name}.truth.json`), "utf8"));
  const types = Object.fromEntries(isDiscrete ? nodes.map((node) => [node, "category"]) : []);
  const data = parseCsv(readFileSync(path, "utf8"), { types });
  return { path, data, truth: createGraph({ nodes, edges: cpdag ?? pag }) };
}

const shdAtMost =
  (most) =>
  ({ graph, limitReached }, { truth }) => {
    const { shd } = compareGraphs(graph, truth);
    return { ok: shd <= most && !limitReached, text: `SHD ${shd} (at most ${most})` };
  };

/** Only the size and the errors of pcalg's skeleton were recorded, so those are what is compared. */
const sameSkeleton =
  (edges, wrong) =>
  ({ graph }, { truth }) => {
    const { extra, missing } = compareGraphs(graph, truth);
    const found = [graph.edges.length, extra.length + missing.length];
    const text = `${found[0]} adjacencies, ${found[1]} wrong (pcalg: ${edges}, ${wrong})`;
    return { ok: found[0] === edges && found[1] === wrong, text };
  };

const GAUSSIAN = [
  { name: "p40", alpha: 0.01, seconds: 0.014, goal: 5, edges: 39, wrong: 3 },
  { name: "dense50", alpha: 0.01, seconds: 0.205, goal: 5, edges: 121, wrong: 91 },
  { name: "p100", alpha: 0.01, seconds: 0.185, goal: 5, edges: 198, wrong: 6 },
  { name: "p500", alpha: 0.001, seconds: 0.97, goal: 10, edges: 510, wrong: 10, shd: 90 },
  { name: "p1000", alpha: 0.001, seconds: 3.99, goal: 10, edges: 1033, wrong: 41, shd: 322 },
];

const DISCRETE = [
  { name: "alarm", seconds: 0.9, goal: 10, shd: 13 },
  { name: "hepar2", seconds: 4.3, goal: 15, shd: 110 },
];

function gaussianWorkloads({ name, alpha, seconds, goal, edges, wrong, shd }) {
  const common = { prepare: () => load(name), goal, peer: { name: "pcalg", recordedSeconds: seconds } };
  const bySepset = {
    ...common,
    name: `pc, sepset, ${name}`,
    run: ({ data }) => pc(data, { alpha, colliders: "sepset" }),
    check: sameSkeleton(edges, wrong),
  };
  if (shd === undefined) return [bySepset];
  const run = ({ data }) => pc(data, { alpha });
  return [bySepset, { ...common, name: `pc, ${name}`, run, check: shdAtMost(shd - 1) }];
}

export const workloads = [
  ...GAUSSIAN.flatMap(gaussianWorkloads),
  ...DISCRETE.map(({ name, seconds, goal, shd }) => ({
    name: `pc, G², ${name}`,
    prepare: () => load(name, true),
    run: ({ data }) => pc(data, { alpha: 0.01 }),
    check: shdAtMost(shd),
    goal,
    peer: {
      name: "bnlearn",
      recordedSeconds: seconds,
      time: ({ path }) => timePeerScript("pc-discrete.R", path, "0.01"),
    },
  })),
  {
    name: "fci, latent50",
    prepare: () => load("latent50"),
    run: ({ data }) => fci(data, { alpha: 0.01 }),
    check: shdAtMost(24),
    goal: 10,
    peer: { name: "Tetrad", recordedSeconds: 0.46 },
  },
];
