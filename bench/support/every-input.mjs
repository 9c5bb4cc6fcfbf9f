// The simulated inputs of every-function.mjs. Each takes a scale, 1 or 10, and says its `size` in words.
// Only data that a call reads may be a top-level table, since those are converted to each form.
import * as causal from "@ilp/causal";
import * as texts from "./every-text.mjs";
import { METHODS } from "./method-calls.mjs";

const SEED = 41;
const built = new Map();

export function buildInput(name, scale) {
  const key = `${name} ${scale}`;
  if (!built.has(key)) built.set(key, INPUTS[name](scale));
  return built.get(key);
}

const series = (length, make) => Array.from({ length }, (_, index) => make(index));
const resultOf = (size, result) => ({ size, result });
const withRowCount = (log, rest) => ({ size: `${log.rows} rows`, log, ...rest });

const DAG_EDGES = ["a --> x", "a --> y", "x --> m", "m --> y", "z --> x", "b --> y", "b --> c", "a --> d"];
const RATES = { prior: 0.2, learn: 0.15, guess: 0.2, slip: 0.1 };

function drawRows(rows, types) {
  const graph = causal.createGraph({ edges: DAG_EDGES });
  const data = causal.createTable(causal.randomData(graph, { rows, types, seed: SEED }).data);
  return { size: `${rows} x ${graph.nodes.length}`, graph, data };
}

/** A sparse DAG with a confounded, mediated effect of x on y set into it. */
function drawGraph(nodes) {
  const random = causal.randomDag(nodes - 4, { seed: SEED });
  const [first, second] = causal.topologicalOrder(random);
  const planted = ["z --> x", "x --> m", "m --> y", `${first} --> x`, `${first} --> y`, `${second} --> y`];
  const graph = causal.createGraph({
    nodes: [...random.nodes, "z", "x", "m", "y"],
    edges: [...random.edges, ...planted],
  });
  return { size: `${nodes} nodes`, graph, cpdag: causal.toCpdag(graph), confounder: first };
}

function drawCourse(count) {
  const { students, events, options } = causal.simulateCourse({ students: count, seed: SEED });
  const { events: _, ...settings } = options;
  const term = { start: options.start, cutoff: options.cutoff };
  return { size: `${count} students, ${events.rows} events`, students, events, settings, term };
}

const INPUTS = {
  numbers: (scale) => drawRows(2000 * scale),
  fewNumbers: (scale) => drawRows(300 * scale),
  categories: (scale) => drawRows(2000 * scale, "category"),
  mixed: (scale) => drawRows(2000 * scale, { x: "boolean", b: "category" }),
  counts(scale) {
    const { data, size } = buildInput("categories", scale);
    const counts = { a: causal.column(data, "a"), count: series(data.rows, (row) => 1 + (row % 5)) };
    return { size, data: causal.createTable(counts) };
  },
  fits(scale) {
    const { data, graph, size } = buildInput("numbers", scale);
    return {
      size,
      data,
      regression: causal.fitRegression(data, "y ~ x * a + b"),
      scm: causal.fitScm(data, graph),
      fit: causal.fitSem(data, "f =~ x + m + y + a"),
    };
  },
  weeks(scale) {
    const { data, size } = buildInput("fewNumbers", scale);
    const rows = causal
      .toRows(data)
      .map((row, at) => ({ ...row, student: Math.floor(at / 10), week: at % 10 }));
    return { size, data: causal.createTable(rows) };
  },
  roster(scale) {
    const student = series(5000 * scale, (row) => `s${row}`);
    const data = causal.createTable({ student, gpa: student.map((_, row) => Math.sin(row)) });
    const other = causal.createTable({ student: student.toReversed(), ability: causal.column(data, "gpa") });
    return { size: `${data.rows} rows`, data, other };
  },
  // Ten times the cells of a covariance matrix.
  covariances(scale) {
    const width = Math.round(30 * Math.sqrt(scale));
    const { data } = causal.randomData(causal.randomDag(width, { seed: SEED }), { rows: 400, seed: SEED });
    const moments = causal.moments(data);
    return { size: `${width}² cells`, moments, text: causal.toTetradCovariance(moments) };
  },
  momentRows(scale) {
    const { size, moments } = buildInput("covariances", scale);
    const rows = moments.names.map((name, row) => ({
      ...{ place: row + 1, name, used: moments.rows, dropped: 0, mean: moments.means[row] },
      ...Object.fromEntries(moments.covariance[row].map((value, at) => [`c${at + 1}`, value])),
    }));
    return { size, data: causal.createTable(rows) };
  },

  graph: (scale) => drawGraph(100 * scale),
  smallGraph: (scale) => drawGraph(12 * scale),
  // Ten times the pairs, for results with an entry per pair.
  pairGraph: (scale) => ({ ...drawGraph(Math.round(30 * Math.sqrt(scale))), size: "30² pairs" }),
  graphTexts(scale) {
    const { graph, size } = buildInput("graph", scale);
    const knowledge = { tiers: [graph.nodes], required: graph.edges.map(({ from, to }) => [from, to]) };
    const [dagitty, tetrad] = [causal.toDagitty(graph), causal.toTetradGraph(graph)];
    return { size, dagitty, tetrad, knowledge, knowledgeText: causal.toTetradKnowledge(knowledge) };
  },
  graphModels(scale) {
    const { graph, size } = buildInput("smallGraph", scale);
    const { data } = causal.randomData(graph, { rows: 500, seed: SEED });
    const [scm, row] = [causal.fitScm(data, graph), causal.toRows(data)[0]];
    const quick = (resample) => causal.pc(resample, { alpha: 0.001, depth: 1 });
    const loose = causal.createGraph({ nodes: graph.nodes, edges: [...graph.edges, "z --> y"] });
    return {
      ...{
        size,
        scm,
        row,
        search: quick(data),
        shortfall: causal.explainShortfall(scm, row, { outcome: "y" }),
      },
      fits: [graph, loose].map((model) => causal.fitSem(data, model)),
      parts: [0, 1].map((index) =>
        causal.bootstrapGraph(data, quick, { replicates: 10, part: index, parts: 2 }),
      ),
      distribution: causal.counterfactualDistribution(scm, row, { shift: { x: 1 } }),
    };
  },

  course: (scale) => drawCourse(100 * scale),
  courseModels(scale) {
    const course = buildInput("course", scale);
    const { students, events, settings, term } = course;
    const { model } = causal.analyze(students, { ...settings, events });
    const found = causal.searchVariables(events, { roster: students, outcome: "exam", ...term });
    return { ...course, model, found };
  },
  courseResults(scale) {
    const { students, events, settings, term, size } = buildInput("course", scale);
    const study = causal.analyze(students, { ...settings, events });
    const forecast = causal.applyStudy(study.model, students, { events, ...term });
    const cutoffs = causal.compareCutoffs(students, { ...settings, events, days: [21, 56] });
    return { size, study, forecast, cutoffs };
  },
  formulas(scale) {
    const terms = series(4 * scale, (at) => `count(type == "kind ${at}" and day() < ${at + 1})`);
    const variables = Object.fromEntries(terms.map((term, at) => [`v${at}`, term]));
    return { size: `${terms.length} terms`, formula: terms.join(" + "), variables };
  },

  tutor: (scale) =>
    withRowCount(causal.simulateTutor({ students: 60 * scale, skills: 4, gaming: 0.2, seed: SEED }).log),
  tutorModels(scale) {
    const { log } = buildInput("tutor", scale);
    const [model, contextual] = [causal.fitBkt(log), causal.fitContextualBkt(log, { duration: "duration" })];
    const detector = causal.fitBktDetector(contextual, log, { label: "gaming" });
    return withRowCount(log, { model, contextual, detector });
  },
  predictions(scale) {
    const { log, model } = buildInput("tutorModels", scale);
    return withRowCount(causal.predictBkt(model, log));
  },
  scores: (scale) => resultOf("a scored log", causal.scorePredictions(buildInput("predictions", scale).log)),
  answers(scale) {
    const answers = series(1000 * scale, (at) => Number(Math.sin(at * at) > -0.4));
    return {
      size: `${answers.length} answers`,
      answers,
      rates: RATES,
      trace: causal.traceBkt(RATES, answers),
    };
  },
  skills(scale) {
    const names = series(50 * scale, (at) => `skill${at}`);
    const skills = Object.fromEntries(names.map((name) => [name, RATES]));
    const model = causal.createBkt({ skills });
    const answer = (state, skill) => causal.updateBkt(model, state, { skill, correct: true });
    const parts = names.map((name) => causal.createBkt({ skills: { [name]: RATES } }));
    return {
      size: `${names.length} skills`,
      skills,
      model,
      parts,
      state: names.reduce(answer, causal.startBkt(model)),
    };
  },

  practice(scale) {
    const splits = [{ skill: "area", factor: "direction", value: "backward", intercept: -1.8, slope: 0.45 }];
    const factors = { direction: ["forward", "backward"] };
    const { log, truth } = causal.simulateAfm({ students: 40 * scale, factors, splits, seed: SEED });
    return withRowCount(log, { skillModel: causal.createTable(truth.skillModel) });
  },
  practiceModels(scale) {
    const { log } = buildInput("practice", scale);
    return withRowCount(log, { afm: causal.fitAfm(log), tracing: causal.fitLogisticTracing(log) });
  },
  practiceResults(scale) {
    const { log, size } = buildInput("practice", scale);
    return {
      size,
      afm: causal.fitAfm(log),
      search: causal.lfa(log, { factors: ["direction"], maxModels: 20 }),
    };
  },

  items: (scale) => withRowCount(causal.simulateItems({ students: 100 * scale, items: 30, seed: SEED }).log),
  itemMap(scale) {
    const { log, map } = causal.simulateItems({ students: 100 * scale, items: 30, seed: SEED });
    const clustering = causal.clusterItems(log, { embedding: "spectral" });
    return { size: `${log.rows} rows`, map: causal.createTable(map), clustering };
  },
  points(scale) {
    const labels = series(200 * scale, (at) => at % 3);
    const rows = labels.map((label, at) => ({
      u: 5 * label + Math.sin(at),
      v: Math.cos(at * at),
      w: Math.sin(at ** 3),
    }));
    return { size: `${labels.length} points`, data: causal.createTable(rows), labels };
  },
  pointModels(scale) {
    const { data, size } = buildInput("points", scale);
    const network = causal.fitAutoencoder(data, { epochs: 20, latent: 2 });
    return { size, data, mixture: causal.fitGmm(data, { components: 3 }), network };
  },
  pointResults(scale) {
    const { size, mixture, network } = buildInput("pointModels", scale);
    return { size, mixture, network };
  },
  labels(scale) {
    const labels = series(2000 * scale, (at) => at % 7);
    return { size: `${labels.length} labels`, labels, others: labels.map((_, at) => at % 5) };
  },

  csv(scale) {
    const { events } = buildInput("course", scale);
    return { size: `${events.rows} rows`, text: causal.toCsv(events) };
  },
  tetradData(scale) {
    const { data, size } = buildInput("numbers", scale);
    return { size, text: causal.toTetradData(data) };
  },
  stepMap(scale) {
    const template = texts.skillModel(scale);
    return { ...template, map: causal.parseSkillModel(template.text).map };
  },
  ...texts,
  ...Object.fromEntries(METHODS.flatMap((method) => Object.entries(method.INPUTS))),
};
