// Usage: node bench/wrong-keys.mjs [tests] [first seed] [students] [items]. How often analyzeItems finds a planted
// wrong key, and how often it flags a sound item, on simulated tests with four options.
import { analyzeItems } from "@ilp/causal";
import seedrandom from "seedrandom";

const [tests = 1000, firstSeed = 0, STUDENTS = 200, ITEMS = 30] = process.argv.slice(2).map(Number);
const OPTIONS = ["A", "B", "C", "D"];
const items = Array.from({ length: ITEMS }, (_, index) => `q${index + 1}`);

/** A row per student. "A" is always right; those who neither know nor guess it pick among the others. */
function simulate(seed, guess) {
  const uniform = seedrandom(`keys ${seed}`);
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  const curves = items.map(() => ({ a: Math.exp(0.1 + 0.3 * normal()), d: normal() }));
  return Array.from({ length: STUDENTS }, () => {
    const ability = normal();
    const cells = curves.map(({ a, d }) =>
      uniform() < guess + (1 - guess) / (1 + Math.exp(-a * ability - d))
        ? "A"
        : OPTIONS[1 + Math.floor(3 * uniform())],
    );
    return Object.fromEntries(items.map((item, at) => [item, cells[at]]));
  });
}

const key = Object.fromEntries(items.map((item) => [item, item === "q1" ? "B" : "A"]));
const scored = (rows, isRight) =>
  rows.map((row) => Object.fromEntries(items.map((item) => [item, Number(isRight(row, item))])));
const CASES = {
  "A distractor keyed, choices given": (rows) => analyzeItems(rows, { items, key }),
  "A distractor keyed, scores only": (rows) =>
    analyzeItems(
      scored(rows, (row, item) => row[item] === key[item]),
      { items },
    ),
  "Right and wrong swapped": (rows) =>
    analyzeItems(
      scored(rows, (row, item) => (row[item] === "A") !== (item === "q1")),
      { items },
    ),
};

const percent = (count, total) => `${((100 * count) / total).toFixed(2)}%`;
console.log(
  "| Fault | Guessing | Found | Right option named | Sound items: key doubted | Any flag |\n|---|---|---|---|---|---|",
);
for (const [name, analyze] of Object.entries(CASES)) {
  for (const guess of [0, 0.25]) {
    const results = Array.from(
      { length: tests },
      (_, test) => analyze(simulate(firstSeed + test, guess)).items,
    );
    const [planted, sound] = [results.map(([first]) => first), results.flatMap((own) => own.slice(1))];
    const share = (among, holds) => percent(among.filter(holds).length, among.length);
    const isDoubted = ({ flagCodes }) => flagCodes.includes("wrong-key");
    const cells = [
      share(planted, isDoubted),
      share(planted, ({ likelyKey }) => likelyKey === "A"),
      share(sound, isDoubted),
      share(sound, ({ flags }) => flags.length > 0),
    ];
    console.log(`| ${[name, guess, ...cells].join(" | ")} |`);
  }
}
