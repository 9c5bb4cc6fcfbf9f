// One call of each public function, for every-function.mjs, under the name of its input in every-input.mjs.
// A call gets the function itself first, so that it cannot time another by mistake. A second call of
// one function on one input is named like "fitSem/ordered".
import * as causal from "@ilp/causal";
import { onRosters } from "./every-draw.mjs";
import { METHODS } from "./method-calls.mjs";

const PUBLIC = { ...causal };

/** Their work grows with no data, text or graph. */
export const CONSTANT_TIME = [
  "CausalError",
  "countsSql",
  "customTest",
  "formatEdge",
  "momentsSql",
  "sampleSql",
  "sequencesSql",
];

const square = (names, ...dimensions) =>
  names.split(" ").map((name) => [name, Object.fromEntries(dimensions.map((dimension) => [dimension, 2]))]);

/** Where the job itself grows faster than a dimension, the power at which it does. */
export const POWERS = Object.fromEntries([
  // Each pair of columns has a covariance, a test or a score.
  ...square(
    "moments createMoments mergeMoments momentsFromSql toTetradCovariance parseTetradCovariance",
    "columns",
  ),
  ...square("fisherZ rankTest bicScore scoreGraph testGraph bootstrapGraph mergeBootstraps", "columns"),
  ...square("pc fci fciLite ges boss localSearch analyzeWeeks fitGmm predictGmm", "columns"),
  // A regression has a product for each pair of columns, and a level is a column.
  ...square(
    "fitRegression estimateEffect estimateContrasts effectSensitivity checkEffect",
    "columns",
    "levels",
  ),
  ...square(
    "drawEffectReplicates analyze analyzeTrial matchRows regressionDiscontinuity",
    "columns",
    "levels",
  ),
  ...square("predictRegression fitMixed fitCox compareGroups", "columns", "levels"),
  ...square("differenceInDifferences", "columns", "years"),
  // Each pair of nodes, items or points is looked at.
  ...square("toPag impliedIndependences toLavaan findInstruments", "nodes"),
  ...square("clusterItems itemVectors compareWithMap", "items"),
  ...square("silhouette", "rows"),
  // Each step compares all pairs, or inverts a matrix of all columns.
  ...["directLingam", "fitSem", "bootstrapSemPart", "compareSem"].map((name) => [name, { columns: 3 }]),
]);

const PAIR = { treatment: "x", outcome: "y" };
const PART = { bootstrap: 40, part: 0, parts: 4 };
const SHIFT = { shift: { x: 1 } };
const DROP = { missing: "drop" };

const each = (names, call) => Object.fromEntries(names.split(" ").map((name) => [name, call]));
const onField = (field, names, ...rest) => each(names, (run, input) => run(input[field], ...rest));
const onTest = (names) => each(names, (run, { data }) => run(data).run("x", "y", ["a", "m"]));
const onScore = (names) => each(names, (run, { data }) => run(data).local("y", ["a", "m"]));

const SEARCHES = "pc fci fciLite ges boss";
const onGraph = (names, ...rest) => onField("graph", names, ...rest);

const effectWith =
  (options) =>
  (run, { data, covariates }) =>
    run(data, { treatment: "tutored", outcome: "exam", adjustFor: covariates, ...DROP, ...options });
const regressionOn =
  (outcome, options) =>
  (run, { data, covariates }) =>
    run(data, `${outcome} ~ dose + ${covariates.join("+")}`, { ...DROP, ...options });

const GRAPH_CALLS = {
  ...onGraph("createGraph topologicalOrder toCpdag toDot toMermaid toDagitty toTetradGraph"),
  ...onGraph("ancestors markovBlanket neighborhood", "y"),
  ...onGraph("descendants", "z"),
  ...onGraph("isDSeparated", "z", "y", ["m"]),
  ...onGraph("adjustmentSets canonicalAdjustmentSet optimalAdjustmentSet identifyEffect", PAIR),
  ...onGraph("findFrontDoor findInstruments", PAIR),
  ...onGraph("isAdjustmentSet", { ...PAIR, adjustFor: ["z"] }),
  ...onGraph("randomData", { rows: 100 }),
  dSeparationOracle: (run, { graph }) => run(graph).run("z", "y", ["m"]),
};

const CLASS_CALLS = {
  ...onField("cpdag", "toDag"),
  ...onField("cpdag", "listDags", { limit: 5 }),
  ...onField("cpdag", "possibleParentSets", "x"),
  compareGraphs: (run, { graph, cpdag }) => run(cpdag, graph),
};

const BY_INPUT = {
  numbers: {
    ...onField("data", `moments toTetradData toTetradCovariance directLingam ${SEARCHES}`),
    ...onField("data", "localSearch", { outcome: "y" }),
    ...onTest("fisherZ rankTest nonlinearTest"),
    ...onScore("bicScore"),
    ...each("testGraph fitScm", (run, { data, graph }) => run(data, graph)),
    scoreGraph: (run, { data, graph }) => run(causal.bicScore(data, { columns: graph.nodes }), graph),
    possibleEffects: (run, { data, graph }) => run(data, { ...PAIR, graph }),
  },
  fewNumbers: {
    bootstrapGraph: (run, { data }) => run(data, (resample) => causal.ges(resample), { replicates: 20 }),
    bootstrapSemPart: (run, { data, graph }) => run(data, graph, PART),
  },
  holes: onField("data", "pc", { missing: "perTest" }),
  categories: {
    ...onField("data", "pc ges boss"),
    ...onTest("gSquare chiSquare"),
    ...onScore("bdeuScore"),
  },
  mixedTypes: { ...onField("data", "pc ges"), ...onTest("mixedTest") },
  counts: onField("data", "expandCounts"),
  scm: { counterfactualCohort: (run, { scm, data }) => run(scm, data, SHIFT) },
  weeks: { analyzeWeeks: (run, { data, variables }) => run(data, { variables, replicates: 20 }) },
  ...onRosters({
    fitRegression: regressionOn("exam", { cluster: "school" }),
    "fitRegression/logistic": regressionOn("passed", { family: "binomial" }),
    estimateEffect: effectWith({ cluster: "school" }),
    "estimateEffect/doublyRobust": effectWith({ method: "doublyRobust" }),
    "estimateEffect/matching": effectWith({ method: "matching" }),
    "estimateEffect/instrument": effectWith({ method: "instrument", instruments: ["offer"] }),
    effectSensitivity: effectWith({ treatment: "dose" }),
    checkEffect: effectWith({ treatment: "dose", replicates: 10 }),
    drawEffectReplicates: effectWith(PART),
    analyze: (run, { data, numbers }) =>
      run(data, { outcome: "exam", background: ["track"], behavior: ["dose", ...numbers] }),
  }),
  rosterArms: {
    estimateContrasts: (run, { data, numbers }) =>
      run(data, { treatment: "track", outcome: "exam", adjustFor: numbers }),
  },
  regression: {
    predictRegression: (run, { model, data }) => run(model, data),
    regressionEffect: (run, { model, data }) => run(model, data, { variable: "dose", ...DROP }),
  },
  twoTables: {
    joinTables: (run, { data, other }) => run(data, other),
    ...onField("data", "createTable toRows toCsv"),
    ...onField("data", "column", "exam"),
    ...onField("data", "filterRows", "exam > 60"),
    ...onField("data", "deriveColumns", { scaled: "2 * exam + 1" }),
  },
  covariances: {
    createMoments: (run, { moments: { names, covariance, rows } }) => run({ names, covariance, rows }),
    mergeMoments: (run, { moments }) => run([moments, moments]),
    ...onField("text", "parseTetradCovariance"),
  },
  momentRows: onField("data", "momentsFromSql"),

  graph: GRAPH_CALLS,
  cpdag: CLASS_CALLS,
  chain: { ...GRAPH_CALLS, ...CLASS_CALLS },
  smallGraph: onGraph("toMag toPag plotGraph impliedIndependences toLavaan"),
  graphTexts: {
    ...onField("dagitty", "parseDagitty"),
    ...onField("tetrad", "parseTetradGraph"),
    ...onField("knowledge", "toTetradKnowledge"),
    ...onField("knowledgeText", "parseTetradKnowledge"),
  },
  equations: {
    createScm: (run, { scm }) => run({ equations: scm.equations }),
    abduct: (run, { scm, row }) => run(scm, row),
    ...each("counterfactual counterfactualDistribution", (run, { scm, row }) => run(scm, row, SHIFT)),
    ...onField("scm", "simulateIntervention", SHIFT),
    explainShortfall: (run, { scm, row }) => run(scm, row, { outcome: "y" }),
    recommend: (run, { scm, row, actions }) => run(scm, row, { outcome: "y", atLeast: row.y + 0.5, actions }),
    ...onField("shortfall", "plotShortfall"),
    ...onField("distribution", "plotCounterfactual"),
  },
  searches: { ...onField("search", "whyAbsent", "z", "y"), ...onField("parts", "mergeBootstraps") },

  course: {
    combineLogs: (run, { events }) => run({ forum: events, clicks: events }),
    standardVariables: (run, { events, students, term }) => run(events, { roster: students, ...term }),
    constructVariables: (run, { events, students, term, settings }) =>
      run(events, { roster: students, ...term, variables: settings.variables }),
    searchVariables: (run, { events, students, term }) =>
      run(events, { roster: students, outcome: "exam", ...term }),
    analyze: (run, { events, students, settings }) => run(students, { ...settings, events }),
    compareCutoffs: (run, { events, students, settings }) =>
      run(students, { ...settings, events, days: [21, 42] }),
  },
  courseModels: {
    ...each("applyStudy evaluateStudy", (run, { study, students, events, term }) =>
      run(study.model, students, { events, ...term }),
    ),
    predictOutcome: (run, { found, events, students }) => run(found, events, students),
  },
  courseResults: {
    ...onField("study", "summary renderReport display plot plotEffects"),
    ...onField("forecast", "plotForecast adviserList"),
    ...onField("cutoffs", "plotCutoffs"),
  },
  formulas: {
    ...onField("formula", "describeFormula"),
    toSql: (run, { variables }) =>
      run({ variables, start: "2024-01-08" }, { dialect: "duckdb", events: "log" }),
  },

  answerLog: {
    ...onField("log", "fitBkt crossValidateBkt fitAfm crossValidateAfm fitRasch fitLogisticTracing"),
    ...onField("log", "fitContextualBkt", { duration: "duration" }),
    ...onField("log", "lfa", { factors: ["direction"], maxModels: 20 }),
    ...onField("log", "mergeSkills", { into: { joined: ["k0", "k1"] } }),
  },
  bkt: each("predictBkt diagnoseBkt summarizeBktStudents", (run, { model, log }) => run(model, log)),
  contextualBkt: {
    explainBkt: (run, { contextual, log }) => run(contextual, log),
    fitBktDetector: (run, { contextual, log }) => run(contextual, log, { label: "gaming" }),
    predictBktDetector: (run, { detector, log }) => run(detector, log),
  },
  predictions: onField("log", "scorePredictions"),
  scores: onField("result", "plotCalibration"),
  answers: {
    ...each("traceBkt labelGuessAndSlip", (run, { rates, answers }) => run(rates, answers)),
    ...onField("trace", "plotMastery"),
  },
  skills: {
    createBkt: (run, { skills }) => run({ skills }),
    ...onField("parts", "mergeBkt"),
    ...onField("model", "startBkt plotSkillRates"),
    updateBkt: (run, { model, state }) => run(model, state, { skill: "k0", correct: false }),
    ...each("masteryBkt practiceBkt", (run, { model, state }) => run(model, state)),
  },

  skillLabels: {
    applySkillModel: (run, { log, skillModel }) => run(log, skillModel),
    compareSkillModels: (run, { log, skillModel }) => run(log, { models: { labels: "skill", skillModel } }),
  },
  afm: {
    predictAfm: (run, { afm, log }) => run(afm, log),
    ...onField("afm", "studentAbilities plotLearningCurves"),
  },
  tracing: { predictLogisticTracing: (run, { model, log }) => run(model, log) },

  items: onField("log", "clusterItems itemVectors"),
  itemMap: {
    compareWithMap: (run, { clustering, map }) => run(clustering, map, { levels: ["objective"] }),
    ...onField("clustering", "plotItemMap"),
  },
  points: {
    fitGmm: (run, { data, clusters }) => run(data, { components: clusters }),
    ...onField("data", "fitAutoencoder", { epochs: 20, latent: 2 }),
    silhouette: (run, { data, labels }) => run(data, labels),
  },
  pointModels: {
    predictGmm: (run, { mixture, data }) => run(mixture, data),
    encodePoints: (run, { network, data }) => run(network, data),
    ...onField("mixture", "plotMixture"),
    ...onField("network", "plotLoss"),
  },
  labels: { comparePartitions: (run, { labels, others }) => run(labels, others) },

  csv: onField("text", "parseCsv"),
  tetradData: onField("text", "parseTetradData"),
  dataShop: onField("text", "parseDataShop"),
  dataShopValues: onField("text", "parseDataShopValues"),
  skillModel: onField("text", "parseSkillModel"),
  stepMap: { toSkillModel: (run, { map, text }) => run(map, { name: "Revised", template: text }) },
  assistments: onField("text", "parseAssistments"),
  moodle: onField("text", "parseMoodleLog"),
  moodleGrades: onField("text", "parseMoodleGradebook"),
  xapi: onField("text", "parseXapi"),
};

export const CALLS = [BY_INPUT, ...METHODS.map((method) => method.BY_INPUT)]
  .flatMap(Object.entries)
  .flatMap(([input, calls]) =>
    Object.entries(calls).map(([label, call]) => {
      const [name] = label.split("/");
      return { label, name, input, call, run: PUBLIC[name] };
    }),
  );
