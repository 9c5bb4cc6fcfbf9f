// The inputs of every-function.mjs. An input has `dimensions` with their base values, real `files` of ../shared/data
// if there are any, and `build(size)`, where `size` holds each dimension and perhaps a `file`. Or it is made `from`
// another, whose cases it shares, by `build(other, size)`.
// Only data that a call reads may be a top-level table, since those are converted to each form.
import * as causal from "@ilp/causal";
import {
  columnsOf,
  createRandom,
  drawAnswers,
  drawRoster,
  HAS_REAL_FILES,
  readTable,
  SEED,
  series,
  withHoles,
} from "./every-draw.mjs";
import * as texts from "./every-text.mjs";
import { METHODS } from "./method-calls.mjs";

const FORMS = { table: (table) => table, columns: columnsOf, rows: causal.toRows };
const isTable = (value) => value?.kind === "table";
export const formsOf = (input) => (Object.values(input).some(isTable) ? Object.keys(FORMS) : ["table"]);
export const inForm = (input, form) =>
  Object.fromEntries(
    Object.entries(input).map(([key, value]) => [key, isTable(value) ? FORMS[form](value) : value]),
  );

/** The base size, then each dimension ten times as large, then each real file. */
export function casesOf(name) {
  const { from, dimensions, files = [] } = INPUTS[name];
  if (from) return casesOf(from);
  return [
    { dimension: "base", size: dimensions },
    ...Object.entries(dimensions).map(([dimension, base]) => ({
      ...{ dimension, isGrown: true },
      size: { ...dimensions, [dimension]: 10 * base },
    })),
    ...(HAS_REAL_FILES ? files : []).map((file) => ({ dimension: file, size: { ...dimensions, file } })),
  ];
}

const built = new Map();

export function buildInput(name, size) {
  const key = JSON.stringify([name, size]);
  const { from, build } = INPUTS[name];
  if (!built.has(key)) built.set(key, from ? build(buildInput(from, size), size) : build(size));
  return built.get(key);
}

const sized = (dimensions, build, files) => ({ dimensions, build, files });
const derived = (from, build) => ({ from, build });

const RATES = { prior: 0.2, learn: 0.15, guess: 0.2, slip: 0.1 };
const ROLES = {
  "discovery/sachs.csv": { x: "raf", y: "erk", m: "mek", z: "pkc", a: "pka", b: "plc" },
  "discovery/hepar2.csv": { x: "X1", y: "X2", m: "X3", z: "X4", a: "X5", b: "X6" },
  "discovery/student-performance.csv": { x: "paid", y: "G3", m: "G2", z: "Medu", a: "G1", b: "Mjob" },
};

/** A sparse DAG with a confounded, mediated effect of x on y set into it. */
function drawGraph({ nodes, degree = 2 }) {
  const random = causal.randomDag(nodes - 6, { degree, seed: SEED });
  const order = causal.topologicalOrder(random);
  const planted = ["z --> x", "x --> m", "m --> y", "a --> x", "a --> y", "b --> y"];
  const joined = order.length > 0 ? [`${order.at(-1)} --> a`, `${order.at(-2)} --> b`] : [];
  return causal.createGraph({
    nodes: [...random.nodes, ..."zxmyab"],
    edges: [...random.edges, ...planted, ...joined],
  });
}

function drawRows({ rows, columns, levels, missing = 0, file }, types) {
  const graph = drawGraph({ nodes: file ? 9 : columns });
  if (file) {
    const edges = graph.edges.filter(({ from }) => from in ROLES[file]);
    return { graph: causal.createGraph({ edges }), data: readTable(file, ROLES[file]) };
  }
  // Past 26 levels, each is split by the row.
  const parts = Math.ceil((levels ?? 1) / 10);
  const options = { rows, types, seed: SEED, ...(levels && { levels: levels / parts }) };
  const random = createRandom();
  const drawn = Object.entries(causal.randomData(graph, options).data).map(([name, cells]) => [
    name,
    withHoles(
      cells.map((cell) => (typeof cell === "string" ? cell + Math.floor(parts * random.uniform()) : cell)),
      missing,
      random,
    ),
  ]);
  return { graph, data: causal.createTable(Object.fromEntries(drawn)) };
}

function drawCourse({ students: count, types, file }) {
  if (file) {
    const [events, students] = [
      readTable(file),
      readTable(file.replace("events", "students"), { exam: "finalGrade" }),
    ];
    const settings = { outcome: "exam", variables: { clicks: "count()" } };
    const term = { start: "2019-09-09", cutoff: "2019-10-21" };
    return { students, events, settings: { ...settings, ...term }, term };
  }
  const { students, events, options } = causal.simulateCourse({ students: count, seed: SEED });
  const { events: _, ...settings } = options;
  const type = causal.column(events, "type").map((own, row) => (row % 2 ? own : `kind ${(row / 2) % types}`));
  const term = { start: options.start, cutoff: options.cutoff };
  return { students, events: causal.createTable({ ...columnsOf(events), type }), settings, term };
}

const OWN_INPUTS = {
  numbers: sized({ rows: 2000, columns: 30 }, (size) => drawRows(size), ["discovery/sachs.csv"]),
  fewNumbers: sized({ rows: 300, columns: 10 }, (size) => drawRows(size)),
  holes: sized({ missing: 0.03, rows: 1000, columns: 10 }, (size) => drawRows(size)),
  categories: sized({ rows: 2000, columns: 20, levels: 3 }, (size) => drawRows(size, "category"), [
    "discovery/hepar2.csv",
  ]),
  mixedTypes: sized(
    { rows: 2000, columns: 20, levels: 30 },
    (size) => drawRows(size, { x: "boolean", b: "category" }),
    ["discovery/student-performance.csv"],
  ),
  counts: sized({ rows: 5000 }, ({ rows }) => ({
    data: causal.createTable({
      a: series(rows, (row) => `a${row % 7}`),
      count: series(rows, (row) => 1 + (row % 5)),
    }),
  })),
  scm: derived("numbers", ({ data, graph }) => ({ data, scm: causal.fitScm(data, graph) })),
  weeks: sized({ students: 60, weeks: 10, columns: 3 }, ({ students, weeks, columns }) => {
    const { data } = drawRows({ rows: students * weeks, columns: columns + 6 });
    const [student, week] = [
      series(data.rows, (at) => Math.floor(at / weeks)),
      series(data.rows, (at) => at % weeks),
    ];
    return {
      data: causal.createTable({ ...columnsOf(data), student, week }),
      variables: data.names.slice(-columns),
    };
  }),
  roster: sized({ rows: 2000, columns: 30, missing: 0.03 }, (size) =>
    drawRoster({ ...size, clusters: size.rows / 20 }),
  ),
  rosterLevels: sized({ levels: 50 }, (size) => drawRoster({ ...size, rows: 10_000 })),
  rosterArms: sized({ rows: 5000, columns: 10, levels: 5 }, drawRoster),
  rosterClusters: sized({ clusters: 1000 }, (size) => drawRoster({ ...size, rows: 30_000 })),
  regression: derived("roster", ({ data, covariates }) => ({
    data,
    model: causal.fitRegression(data, `exam ~ dose + ${covariates.join("+")}`, { missing: "drop" }),
  })),
  twoTables: derived("roster", ({ data }) => {
    const student = causal.column(data, "student").toReversed();
    return { data, other: causal.createTable({ student, ability: student.map((_, row) => Math.sin(row)) }) };
  }),
  covariances: sized({ columns: 30 }, ({ columns }) => {
    const moments = causal.moments(drawRows({ rows: 400, columns }).data);
    return { moments, text: causal.toTetradCovariance(moments) };
  }),
  momentRows: derived("covariances", ({ moments }) => {
    const rows = moments.names.map((name, row) => ({
      ...{ place: row + 1, name, used: moments.rows, dropped: 0, mean: moments.means[row] },
      ...Object.fromEntries(moments.covariance[row].map((value, at) => [`c${at + 1}`, value])),
    }));
    return { data: causal.createTable(rows) };
  }),

  graph: sized({ nodes: 500, degree: 2 }, (size) => ({ graph: drawGraph(size) })),
  cpdag: derived("graph", ({ graph }) => ({ graph, cpdag: causal.toCpdag(graph) })),
  smallGraph: sized({ nodes: 30, degree: 2 }, (size) => ({ graph: drawGraph(size) })),
  // The deepest graph: one path through every node.
  chain: sized({ nodes: 500 }, ({ nodes }) => {
    const names = ["z", "x", ...series(nodes - 4, (at) => `n${at}`), "m", "y"];
    const graph = causal.createGraph({ edges: names.slice(1).map((name, at) => `${names[at]} --> ${name}`) });
    return { graph, cpdag: causal.toCpdag(graph) };
  }),
  graphTexts: derived("graph", ({ graph }) => {
    const knowledge = { tiers: [graph.nodes], required: graph.edges.map(({ from, to }) => [from, to]) };
    const [dagitty, tetrad] = [causal.toDagitty(graph), causal.toTetradGraph(graph)];
    return { dagitty, tetrad, knowledge, knowledgeText: causal.toTetradKnowledge(knowledge) };
  }),
  equations: sized({ nodes: 40, actions: 3 }, ({ nodes, actions }) => {
    const { nodes: names, edges } = drawGraph({ nodes });
    const causes = names.slice(0, actions);
    const graph = causal.createGraph({
      nodes: names,
      edges: [...edges, ...causes.map((name) => `${name} --> y`)],
    });
    const { data } = causal.randomData(graph, { rows: 500, seed: SEED });
    const [scm, row] = [causal.fitScm(data, graph), causal.toRows(data)[0]];
    return {
      ...{ scm, row, actions: Object.fromEntries(causes.map((name) => [name, { direction: "any" }])) },
      shortfall: causal.explainShortfall(scm, row, { outcome: "y" }),
      distribution: causal.counterfactualDistribution(scm, row, { shift: { x: 1 } }),
    };
  }),
  searches: derived("fewNumbers", ({ data }) => {
    const quick = (resample) => causal.pc(resample, { alpha: 0.001, depth: 1 });
    const parts = [0, 1].map((part) =>
      causal.bootstrapGraph(data, quick, { replicates: 10, part, parts: 2 }),
    );
    return { search: quick(data), parts };
  }),

  course: sized({ students: 200, types: 10 }, drawCourse, ["lms/moodle-analytics-events.csv"]),
  courseModels: derived("course", (course) => {
    const { students, events, settings, term } = course;
    const study = causal.analyze(students, { ...settings, events });
    const found = causal.searchVariables(events, { roster: students, outcome: "exam", ...term });
    return { ...course, study, found };
  }),
  courseResults: derived("courseModels", ({ students, events, settings, term, study }) => ({
    study,
    forecast: causal.applyStudy(study.model, students, { events, ...term }),
    cutoffs: causal.compareCutoffs(students, { ...settings, events, days: [21, 42] }),
  })),
  formulas: sized({ terms: 4 }, ({ terms: count }) => {
    const terms = series(count, (at) => `count(type == "kind ${at}" and day() < ${at + 1})`);
    return {
      formula: terms.join(" + "),
      variables: Object.fromEntries(terms.map((term, at) => [`v${at}`, term])),
    };
  }),

  answerLog: sized({ rows: 10_000, skills: 50, items: 500, length: 1 }, (size) => ({
    log: drawAnswers(size),
  })),
  bkt: derived("answerLog", ({ log }) => ({ log, model: causal.fitBkt(log) })),
  contextualBkt: derived("answerLog", ({ log }) => {
    const contextual = causal.fitContextualBkt(log, { duration: "duration" });
    return { log, contextual, detector: causal.fitBktDetector(contextual, log, { label: "gaming" }) };
  }),
  predictions: derived("bkt", ({ log, model }) => ({ log: causal.predictBkt(model, log) })),
  scores: derived("predictions", ({ log }) => ({ result: causal.scorePredictions(log) })),
  answers: sized({ answers: 1000 }, (size) => {
    const answers = series(size.answers, (at) => Number(Math.sin(at * at) > -0.4));
    return { answers, rates: RATES, trace: causal.traceBkt(RATES, answers) };
  }),
  // Fitted rates, since rates near their limits are what make a forecast of practice slow.
  skills: derived("bkt", ({ model }) => {
    const names = Object.keys(model.skills);
    const ratesOf = (name) =>
      Object.fromEntries(Object.keys(RATES).map((key) => [key, model.skills[name][key]]));
    const answer = (state, skill) => causal.updateBkt(model, state, { skill, correct: false });
    return {
      model,
      skills: Object.fromEntries(names.map((name) => [name, ratesOf(name)])),
      parts: names.map((name) => causal.createBkt({ skills: { [name]: ratesOf(name) } })),
      state: names.reduce(answer, causal.startBkt(model)),
    };
  }),
  skillLabels: derived("answerLog", ({ log }) => {
    const skillOf = new Map(
      causal.toRows(log).map(({ item, skill, direction }) => [item, `${skill} ${direction}`]),
    );
    return {
      log,
      skillModel: causal.createTable({ item: [...skillOf.keys()], skill: [...skillOf.values()] }),
    };
  }),
  afm: derived("answerLog", ({ log }) => ({ log, afm: causal.fitAfm(log) })),
  tracing: derived("answerLog", ({ log }) => ({ log, model: causal.fitLogisticTracing(log) })),

  items: sized(
    { students: 200, items: 30, missing: 0.03 },
    ({ students, items, missing, file }) => {
      if (!file) return causal.simulateItems({ students, items, skip: missing, seed: SEED });
      const map = readTable(file.replace("attempts", "items"), { objective: "group" });
      return { log: causal.filterRows(readTable(file, { student: "learner" }), "attempt == 1"), map };
    },
    ["items/statics-attempts.csv"],
  ),
  itemMap: derived("items", ({ log, map }) => ({
    map: causal.createTable(map),
    clustering: causal.clusterItems(log, { embedding: "spectral" }),
  })),
  points: sized({ rows: 500, columns: 10, clusters: 3 }, ({ rows, columns, clusters }) => {
    const { normal } = createRandom();
    const labels = series(rows, (at) => at % clusters);
    const draw = (at) => [`v${at}`, labels.map((label) => 4 * Math.sin(label * (at + 1) ** 2) + normal())];
    return { data: causal.createTable(Object.fromEntries(series(columns, draw))), labels, clusters };
  }),
  pointModels: derived("points", ({ data, clusters }) => ({
    data,
    mixture: causal.fitGmm(data, { components: clusters }),
    network: causal.fitAutoencoder(data, { epochs: 20, latent: 2 }),
  })),
  labels: sized({ rows: 20_000, clusters: 500 }, ({ rows, clusters }) => ({
    labels: series(rows, (at) => at % clusters),
    others: series(rows, (at) => (at * at) % (clusters - 1)),
  })),

  csv: derived("roster", ({ data }) => ({ text: causal.toCsv(data) })),
  tetradData: derived("numbers", ({ data }) => ({ text: causal.toTetradData(data) })),
  stepMap: derived("skillModel", ({ text }) => ({ text, map: causal.parseSkillModel(text).map })),
  ...texts,
};

const NAMED = [OWN_INPUTS, ...METHODS.map((method) => method.INPUTS)].flatMap(Object.entries);
const INPUTS = Object.fromEntries(NAMED);
const twice = NAMED.find(([name, input]) => INPUTS[name] !== input);
if (twice) throw new Error(`Two inputs are named ${twice[0]}.`);
