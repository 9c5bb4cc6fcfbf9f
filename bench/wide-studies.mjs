// False claims and power of analyze on rosters that are wide enough for its quicker route.
// Usage: node bench/wide-studies.mjs [rosters per row [first seed [pattern]]]. $LIBRARY names another build to run.
import { pathToFileURL } from "node:url";
import { drawWideRoster, judgeClaims } from "./support/wide-roster.mjs";

const { analyze } = await import(
  process.env.LIBRARY ? pathToFileURL(process.env.LIBRARY).href : "@ilp/causal"
);
const [rosters = 100, firstSeed = 1] = process.argv.slice(2, 4).map(Number);
const pattern = RegExp(process.argv[4] ?? "");
const percent = (share) => `${(100 * share).toFixed(1)}%`;

// Strengths are such that some causes are missed.
const SETTINGS = {
  "Sparse graph": { shape: "sparse", students: 1000, strength: 0.14 },
  "Sparse graph, 250 students": { shape: "sparse", students: 250, strength: 0.3 },
  "Sparse graph, pass/fail": { shape: "sparse", students: 1000, strength: 0.2, passFail: true },
  "Sparse graph, pass/fail, 300 students": { shape: "sparse", students: 300, strength: 0.5, passFail: true },
  Chain: { shape: "chain", students: 1000, strength: 0.16 },
  "One trait": { shape: "trait", students: 600, strength: 0.2 },
};

console.log(
  "| 48 variables | Studies with a false claim | Direct causes found | Intervals that hold the effect |",
);
console.log("|---|---|---|---|");
for (const [name, setting] of Object.entries(SETTINGS).filter(([own]) => pattern.test(own))) {
  let [misled, found, covered] = [0, 0, 0];
  for (let seed = firstSeed; seed < firstSeed + rosters; seed++) {
    const roster = drawWideRoster({ ...setting, variables: 48, seed });
    const study = analyze(roster.rows, { ...roster.options, replicates: 20 });
    const judged = judgeClaims(study, roster);
    misled += Number(judged.wrong > 0);
    found += judged.found / roster.causes.length;
    // A pass/fail outcome has its effects on another scale, so only those of zero are known.
    const known = study.effects.filter(({ variable }) => !setting.passFail || roster.effects[variable] === 0);
    const holds = ({ variable, interval: [low, high] }) =>
      low <= roster.effects[variable] && roster.effects[variable] <= high;
    covered += known.filter(holds).length / known.length;
  }
  console.log(
    `| ${name} | ${misled} of ${rosters} | ${percent(found / rosters)} | ${percent(covered / rosters)} |`,
  );
}
