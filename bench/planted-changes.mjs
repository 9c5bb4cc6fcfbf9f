// How often lfa and compareWithMap find planted changes, and how many others they propose, for docs/learning/skill-maps.md.
// Usage: npx tsx bench/planted-changes.mjs [first seed] [seeds] [pattern of cases] [another build's dist/index.js]
import { pathToFileURL } from "node:url";

const [first = 1000, seeds = 40, pattern = "", build] = process.argv.slice(2);
const { clusterItems, compareWithMap, lfa, simulateAfm, simulateItems } = await import(
  build ? pathToFileURL(build).href : "@ilp/causal"
);

const FACTORS = { direction: ["forward", "backward"], figure: ["alone", "embedded"] };
const backward = (intercept, slope) => [
  { skill: "area", factor: "direction", value: "backward", intercept, slope },
];
const twins = (slope) => ({ a: { intercept: -0.5, slope }, b: { intercept: -0.5, slope } });
const TWELVE = Object.fromEntries(
  Array.from({ length: 12 }, (_, at) => [`skill ${at}`, { intercept: -2 + 0.3 * at, slope: 0.2 }]),
);

/** The planted changes and the proposed ones, as texts that can be compared. */
const inTutor = (options) => (seed) => {
  const { log } = simulateAfm({ seed, factors: FACTORS, ...options });
  const { operations } = lfa(log, { factors: Object.keys(FACTORS), crossValidate: [] }).best;
  const spell = ({ skill, factor, skills }) => (skills ? skills.toSorted().join() : `${skill} by ${factor}`);
  const planted = [...(options.splits ?? []), ...(options.merges ?? []).map((skills) => ({ skills }))];
  return [planted.map(spell), operations.map(spell)];
};

const inCourse = (options, relabel, changes) => (seed) => {
  const { log, map, truth } = simulateItems({ seed, ...options });
  const given = map.map(({ item, objective }, index) => ({
    item,
    unit: relabel?.(objective, index) ?? objective,
  }));
  const { misplaced, splits, merges } = compareWithMap(clusterItems(log), given, { levels: ["unit"] });
  return [
    changes ?? truth.filter((item) => item.misplaced).map(({ item, objective }) => `${item} to ${objective}`),
    [
      ...misplaced.map(({ item, suggested }) => `${item} to ${suggested}`),
      ...splits.map(({ label }) => label),
      ...merges.map(({ labels }) => labels.join()),
    ],
  ];
};
const confuse = (objective, index) =>
  ({ "objective 1": "both", "objective 2": "both", "objective 4": index < 20 ? "early" : "late" })[objective];

const CASES = {
  "lfa, nothing planted": inTutor({}),
  "lfa, nothing planted, two flat curves alike": inTutor({ skills: twins(0) }),
  "lfa, nothing planted, two rising curves alike": inTutor({ skills: twins(0.2) }),
  "lfa, split of 2.6 logits": inTutor({ splits: backward(-1.8, 0.45) }),
  "lfa, split of 2.6 logits, 30 students": inTutor({ splits: backward(-1.8, 0.45), students: 30 }),
  "lfa, split of 1 logit": inTutor({ splits: backward(-0.2, 0.2) }),
  "lfa, split of 0.6 logits": inTutor({ splits: backward(0.2, 0.2) }),
  "lfa, merge at slope 0.25": inTutor({ merges: [["perimeter", "volume"]] }),
  "lfa, merge at slope 0.2": inTutor({ merges: [["radius", "volume"]] }),
  "lfa, merge at slope 0.1": inTutor({ merges: [["area", "perimeter"]] }),
  "lfa, split and merge": inTutor({
    splits: backward(-1.8, 0.45),
    merges: [["radius", "volume"]],
    students: 150,
  }),
  "lfa, merge among 12 skills": inTutor({ skills: TWELVE, merges: [["skill 3", "skill 8"]] }),
  "clusters, right map": inCourse({ students: 300 }),
  "clusters, misplaced, 500 students": inCourse({ students: 500, misplaced: 0.1 }),
  "clusters, misplaced, 150 students": inCourse({ students: 150, misplaced: 0.1 }),
  "clusters, misplaced, skills correlate 0.7": inCourse({ skillCorrelation: 0.7, misplaced: 0.1 }),
  "clusters, split and merge, 150 students": inCourse({ students: 150 }, confuse, ["both", "early,late"]),
};

console.log("| Case | Planted | Found | Others |\n|---|---|---|---|");
for (const [name, run] of Object.entries(CASES).filter(([name]) => new RegExp(pattern).test(name))) {
  let [planted, found, proposed] = [0, 0, 0];
  for (let seed = Number(first); seed < Number(first) + Number(seeds); seed++) {
    const [truth, changes] = run(seed);
    planted += truth.length;
    found += truth.filter((change) => changes.includes(change)).length;
    proposed += changes.length;
  }
  console.log(`| ${name} | ${planted} | ${found} | ${proposed - found} |`);
}
