// Usage: npx tsx bench/collider-rules.mjs. Prints each collider rule's mean number of wrong edges on simulated data.
import { compareGraphs, fci, pc, randomDag, randomData, toCpdag, toPag } from "@ilp/causal";

const RULES = ["sepset", "conservative", "majority", "maxP"];
const SEEDS = 50;
const SETTINGS = [
  { variables: 12, rows: 300, degree: 2, alpha: 0.05 },
  { variables: 12, rows: 300, degree: 3, alpha: 0.05 },
  { variables: 20, rows: 1000, degree: 4, alpha: 0.05 },
  { variables: 40, rows: 1000, degree: 2, alpha: 0.01 },
  { variables: 15, rows: 1000, degree: 2, alpha: 0.01, types: "mixed" },
  { variables: 15, rows: 3000, degree: 2, alpha: 0.01, types: "category" },
  { variables: 20, rows: 1000, degree: 2, alpha: 0.01, hidden: 3 },
];

console.log(`| Search | Data | Variables | Mean degree | Rows | alpha | ${RULES.join(" | ")} |`);
console.log(`${"|---".repeat(6 + RULES.length)}|`);
for (const { variables, rows, degree, alpha, types = "number", hidden = 0 } of SETTINGS) {
  const [search, classOf] = hidden > 0 ? [fci, toPag] : [pc, toCpdag];
  const errors = RULES.map(() => 0);
  for (let seed = 0; seed < SEEDS; seed++) {
    const dag = randomDag(variables, { degree, hidden, seed });
    const { data } = randomData(dag, { rows, types, seed });
    for (const [index, colliders] of RULES.entries())
      errors[index] += compareGraphs(search(data, { alpha, colliders }).graph, classOf(dag)).shd / SEEDS;
  }
  const cells = [
    search.name,
    hidden > 0 ? `${types}, ${hidden} hidden causes` : types,
    variables,
    degree,
    rows,
    alpha,
  ];
  console.log(`| ${[...cells, ...errors.map((mean) => mean.toFixed(1))].join(" | ")} |`);
}
