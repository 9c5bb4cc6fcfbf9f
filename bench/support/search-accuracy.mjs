// Prints the accuracy tables of docs/causes/search.md when it is imported.
import {
  boss,
  compareGraphs,
  directLingam,
  fci,
  fciLite,
  ges,
  pc,
  randomDag,
  randomData,
  rankTest,
  toCpdag,
  toPag,
} from "@ilp/causal";

const STUDIES = 30;
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

/** A few hundred students: three tiers, weak effects, and skewed, boolean and categorical columns. */
function smallStudy(variables, rows, types) {
  const names = Array.from({ length: variables }, (_, index) => `X${index + 1}`);
  const tiers = [
    names.slice(0, 0.3 * variables),
    names.slice(0.3 * variables, 0.9 * variables),
    names.slice(0.9 * variables),
  ];
  return (seed) => {
    const dag = randomDag(names, { degree: seed % 2 === 0 ? 2 : 4, tiers, seed });
    const noise = seed % 4 < 2 ? "gaussian" : "exponential";
    const { data } = randomData(dag, { rows, types, noise, strength: [0.15, 0.6], seed });
    return { data, knowledge: { tiers }, truth: toCpdag(dag, { knowledge: { tiers } }), variables, rows };
  };
}

function plainStudy(truthOf, { variables = 20, degree = 3, hidden = 0, ...options }) {
  return (seed) => {
    const dag = randomDag(variables, { degree, hidden, seed });
    return {
      data: randomData(dag, { rows: 1000, seed, ...options }).data,
      truth: truthOf(dag),
      types: options.types,
    };
  };
}

/** Wrong edges per 100 true ones; with `withRates`, also the precision and recall of adjacencies over all columns. */
function printTable(title, designs, searches, withRates = false) {
  const header = ["Search", ...Object.keys(designs), ...(withRates ? ["Mean", "Precision", "Recall"] : [])];
  const columns = Object.values(designs).map((design) =>
    Array.from({ length: STUDIES }, (_, seed) => design(seed)),
  );
  console.log(`\n${title}\n`);
  printRow(header);
  printRow(header.map(() => "---"));
  for (const [name, search] of Object.entries(searches)) {
    const scores = columns.map((studies) =>
      studies.flatMap((study) => {
        const found = search(study);
        return found ? [{ ...compareGraphs(found.graph, study.truth), edges: study.truth.edges.length }] : [];
      }),
    );
    const errors = scores.map(
      (some) => (100 * total(some.map(({ shd }) => shd))) / total(some.map(({ edges }) => edges)),
    );
    const rate = (key) =>
      (total(scores.flat().map((score) => score[key] ?? 1)) / scores.flat().length).toFixed(2);
    const rates = withRates
      ? [(total(errors) / errors.length).toFixed(0), rate("adjacencyPrecision"), rate("adjacencyRecall")]
      : [];
    printRow([name, ...errors.map((error) => (Number.isNaN(error) ? "" : error.toFixed(0))), ...rates]);
  }
}

const using =
  (search, options) =>
  ({ data, knowledge }) =>
    search(data, { knowledge, ...options });
const isNumeric = ({ types }) => types === undefined || types === "count";

const sizes = [10, 20, 40].flatMap((variables) => [150, 300, 800].map((rows) => [variables, rows]));
printTable(
  "Small mixed studies, as variables / rows",
  Object.fromEntries(sizes.map((size) => [size.join(" / "), smallStudy(...size, "mixed")])),
  {
    "`ges`, `ranks: true`": using(ges, { ranks: true }),
    "`boss`, `ranks: true`": using(boss, { ranks: true }),
    "`ges`": using(ges),
    "`boss`": using(boss),
    "`ges`, not extended": using(ges, { extended: false }),
    "`ges`, penalty 1": using(ges, { penalty: 1 }),
    "`ges`, penalty 2": using(ges, { penalty: 2 }),
    "`ges`, penalty 1 + 3 ln(variables) / ln(rows)": (study) =>
      using(ges, { penalty: 1 + (3 * Math.log(study.variables)) / Math.log(study.rows) })(study),
    "`pc`, alpha 0.01": using(pc, { alpha: 0.01 }),
    "`pc`": using(pc),
  },
  true,
);

printTable(
  "By kind of data, without knowledge",
  {
    Gaussian: plainStudy(toCpdag, {}),
    "Gaussian, degree 7": plainStudy(toCpdag, { degree: 7 }),
    "Skewed counts": plainStudy(toCpdag, { types: "count" }),
    Mixed: plainStudy(toCpdag, { types: "mixed" }),
    Categories: plainStudy(toCpdag, { types: "category" }),
  },
  {
    "`ges`": using(ges),
    "`boss`": using(boss),
    "`ges`, `ranks: true`": (study) => study.types !== "category" && ges(study.data, { ranks: true }),
    "`ges`, penalty 1": using(ges, { penalty: 1 }),
    "`ges`, not extended": using(ges, { extended: false }),
    "`pc`, alpha 0.01": using(pc, { alpha: 0.01 }),
    "`pc` with `rankTest`, alpha 0.01": (study) =>
      isNumeric(study) && pc(rankTest(study.data), { alpha: 0.01 }),
  },
);

printTable(
  "With three hidden causes, against the true PAG",
  {
    "300 rows": plainStudy(toPag, { hidden: 3, rows: 300 }),
    "1,000 rows": plainStudy(toPag, { hidden: 3 }),
    "5,000 rows": plainStudy(toPag, { hidden: 3, rows: 5000 }),
    "Mixed, 1,000 rows": plainStudy(toPag, { hidden: 3, types: "mixed" }),
  },
  {
    "`fciLite`": using(fciLite),
    '`fci`, alpha 0.01, `"majority"`': using(fci, { alpha: 0.01, colliders: "majority" }),
    "`fci`, alpha 0.01": using(fci, { alpha: 0.01 }),
  },
);

const noises = ["exponential", "uniform", "laplace", "gaussian"];
printTable(
  "By noise, against the true DAG",
  Object.fromEntries(
    noises.map((noise) => [noise, plainStudy((dag) => dag, { variables: 10, degree: 2, noise })]),
  ),
  { "`directLingam`": using(directLingam), "`ges`": using(ges) },
);
