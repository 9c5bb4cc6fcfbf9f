// Prints the tables of docs/learning/clustering.md: how well clusterItems recovers simulated and published groups.
// Usage: npx tsx bench/item-clusters.mjs [simulated | autoencoders | real] [first seed]
import { clusterItems, comparePartitions, parseCsv, simulateItems, toRows } from "@ilp/causal";
import { readShared } from "./support/shared.mjs";

const [part, first = 7000] = process.argv.slice(2);

/** Each is a name, a number of courses, what differs from 1,000 students on 40 items of 4 skills, and any options. */
const COURSES = [
  ["As above", 20, {}],
  ["Equal difficulty", 20, { difficultySd: 0 }],
  ["40% dropout", 20, { dropout: 0.4 }],
  ["Skills correlate 0.7", 40, { skillCorrelation: 0.7 }],
  ["150 students", 100, { students: 150 }],
  ["200 items, 8 skills, 5,000 students", 3, { items: 200, objectives: 8, students: 5000 }],
  ["One skill", 20, { objectives: 1 }],
];
const AUTOENCODERS = ["ae", "vae", "wae"].map((embedding) => [
  `150 students, ${embedding}`,
  10,
  { students: 150 },
  { embedding, clusters: 4 },
]);
const REAL = [
  ["fractions", "responses", { matrix: "correct" }],
  ["ecpe", "responses", { matrix: "correct" }],
  ["timss07", "responses", { matrix: "correct" }],
  ["statics", "attempts", {}],
];

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

function indexWith(groups, { items }) {
  const [given, found] = [items.map(({ item }) => groups.get(item)), items.map(({ cluster }) => cluster)];
  return comparePartitions(given, found).ari;
}

function printSimulated(courses) {
  printRow(["Simulated courses", "Number", "Right number of clusters", "Mean index", "Lowest", "Exact"]);
  for (const [name, count, options, method] of courses) {
    const settings = { students: 1000, items: 40, objectives: 4, ...options };
    const results = Array.from({ length: count }, (_, at) => {
      const { log, truth } = simulateItems({ ...settings, seed: Number(first) + at });
      const found = clusterItems(log, method);
      const groups = new Map(truth.map(({ item, objective }) => [item, objective]));
      return { isCounted: found.clusters === settings.objectives, index: indexWith(groups, found) };
    });
    const indices = results.map(({ index }) => index);
    printRow([
      name,
      count,
      results.filter(({ isCounted }) => isCounted).length,
      (indices.reduce((total, index) => total + index) / count).toFixed(3),
      Math.min(...indices).toFixed(2),
      indices.filter((index) => index > 0.9999).length,
    ]);
  }
}

function printReal() {
  const read = (name) => parseCsv(readShared(`data/items/${name}.csv`));
  printRow(["Data", "Items", "Groups", "Index, given that number", "trustworthy", "Clusters chosen"]);
  for (const [name, layout, reading] of REAL) {
    const map = toRows(read(`${name}-items`)).filter(({ group }) => group !== null);
    const groups = new Map(map.map(({ item, group }) => [String(item), group]));
    const clusters = new Set(groups.values()).size;
    const [answers, options] = [
      read(`${name}-${layout}`),
      { ...reading, student: "learner", items: [...groups.keys()] },
    ];
    const given = clusterItems(answers, { ...options, clusters });
    const index = indexWith(groups, given).toFixed(2);
    printRow([
      name,
      groups.size,
      clusters,
      index,
      given.trustworthy,
      clusterItems(answers, options).clusters,
    ]);
  }
}

const PARTS = {
  simulated: () => printSimulated(COURSES),
  autoencoders: () => printSimulated(AUTOENCODERS),
  real: printReal,
};
if (part !== undefined && !Object.hasOwn(PARTS, part))
  throw new Error(`The parts are ${Object.keys(PARTS).join(", ")}.`);
for (const print of part ? [PARTS[part]] : Object.values(PARTS)) print();
