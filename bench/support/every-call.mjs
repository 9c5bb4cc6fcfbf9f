// One call of each public function, for every-function.mjs, under the name of its input in every-input.mjs.
// A call gets the function itself first, so that it cannot time another by mistake.
import { bicScore, ges } from "@ilp/causal";
import { METHODS } from "./method-calls.mjs";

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

const PAIR = { treatment: "x", outcome: "y" };
const QUESTION = { ...PAIR, adjustFor: ["a", "b"] };
const PART = { bootstrap: 40, part: 0, parts: 2 };
const SHIFT = { shift: { x: 1 } };
const CONTEXT = { duration: "duration", hints: "hints" };

const each = (names, call) => Object.fromEntries(names.split(" ").map((name) => [name, call]));
const onField = (field, names, ...rest) => each(names, (run, input) => run(input[field], ...rest));
const onTest = (names) => each(names, (run, { data }) => run(data).run("x", "y", ["a", "m"]));
const onScore = (names) => each(names, (run, { data }) => run(data).local("y", ["a", "m"]));

const BY_INPUT = {
  numbers: {
    ...onField("data", "moments toTetradData toTetradCovariance pc fci fciLite ges boss directLingam"),
    ...onField("data", "localSearch", { outcome: "y" }),
    ...onTest("fisherZ rankTest nonlinearTest"),
    ...onScore("bicScore"),
    ...each("testGraph fitSem fitScm", (run, { data, graph }) => run(data, graph)),
    scoreGraph: (run, { data, graph }) => run(bicScore(data), graph),
    possibleEffects: (run, { data, graph }) => run(data, { ...PAIR, graph }),
    ...onField("data", "effectSensitivity", QUESTION),
  },
  fewNumbers: {
    bootstrapGraph: (run, { data }) => run(data, (resample) => ges(resample), { replicates: 20 }),
    bootstrapSemPart: (run, { data, graph }) => run(data, graph, PART),
    ...onField("data", "drawEffectReplicates", { ...QUESTION, ...PART }),
    ...onField("data", "checkEffect", QUESTION),
  },
  categories: {
    ...onTest("gSquare chiSquare"),
    ...onScore("bdeuScore"),
  },
  mixed: {
    ...onTest("mixedTest"),
    ...onField("data", "fitRegression", "y ~ x * b + a"),
    ...onField("data", "estimateContrasts", { treatment: "b", outcome: "y", adjustFor: ["a"] }),
    ...onField("data", "estimateEffect", { ...QUESTION, method: "doublyRobust" }),
  },
  counts: onField("data", "expandCounts"),
  fits: {
    counterfactualCohort: (run, { scm, data }) => run(scm, data, SHIFT),
    predictRegression: (run, { regression, data }) => run(regression, data),
    regressionEffect: (run, { regression, data }) => run(regression, data, { variable: "x" }),
    factorScores: (run, { fit, data }) => run(fit, data),
  },
  weeks: onField("data", "analyzeWeeks", { variables: ["x", "m", "y"], replicates: 20 }),
  roster: {
    joinTables: (run, { data, other }) => run(data, other),
    ...onField("data", "column", "gpa"),
    ...onField("data", "filterRows", "gpa > 0"),
    ...onField("data", "deriveColumns", { scaled: "2 * gpa + 1" }),
  },
  covariances: {
    createMoments: (run, { moments: { names, covariance, rows } }) => run({ names, covariance, rows }),
    mergeMoments: (run, { moments }) => run([moments, moments]),
    ...onField("text", "parseTetradCovariance"),
  },
  momentRows: onField("data", "momentsFromSql"),

  graph: {
    ...onField("graph", "createGraph topologicalOrder toCpdag toDot toMermaid toDagitty toTetradGraph"),
    ...onField("graph", "ancestors markovBlanket neighborhood", "y"),
    ...onField("graph", "descendants", "z"),
    ...onField("graph", "isDSeparated", "z", "y", ["m"]),
    ...onField("graph", "adjustmentSets canonicalAdjustmentSet optimalAdjustmentSet identifyEffect", PAIR),
    ...onField("graph", "findFrontDoor findInstruments", PAIR),
    ...onField("graph", "randomData", { rows: 100 }),
    ...onField("cpdag", "toDag"),
    ...onField("cpdag", "listDags", { limit: 5 }),
    ...onField("cpdag", "possibleParentSets", "x"),
    isAdjustmentSet: (run, { graph, confounder }) => run(graph, { ...PAIR, adjustFor: [confounder] }),
    compareGraphs: (run, { graph, cpdag }) => run(cpdag, graph),
    dSeparationOracle: (run, { graph }) => run(graph).run("z", "y", ["m"]),
  },
  smallGraph: onField("graph", "toMag toPag plotGraph"),
  pairGraph: onField("graph", "impliedIndependences toLavaan"),
  graphTexts: {
    ...onField("dagitty", "parseDagitty"),
    ...onField("tetrad", "parseTetradGraph"),
    ...onField("knowledge", "toTetradKnowledge"),
    ...onField("knowledgeText", "parseTetradKnowledge"),
  },
  graphModels: {
    createScm: (run, { scm }) => run({ equations: scm.equations }),
    abduct: (run, { scm, row }) => run(scm, row),
    ...each("counterfactual counterfactualDistribution", (run, { scm, row }) => run(scm, row, SHIFT)),
    ...onField("scm", "simulateIntervention", SHIFT),
    explainShortfall: (run, { scm, row }) => run(scm, row, { outcome: "y" }),
    recommend: (run, { scm, row }) =>
      run(scm, row, { outcome: "y", atLeast: row.y + 0.2, actions: { x: { direction: "any" } } }),
    ...onField("search", "whyAbsent", "z", "y"),
    ...onField("parts", "mergeBootstraps"),
    compareSem: (run, { fits }) => run(...fits),
    plotPathDiagram: (run, { fits }) => run(fits[0]),
    ...onField("shortfall", "plotShortfall"),
    ...onField("distribution", "plotCounterfactual"),
  },

  course: {
    ...onField("events", "createTable toRows toCsv"),
    combineLogs: (run, { events }) => run({ forum: events, clicks: events }),
    standardVariables: (run, { events, students, term }) => run(events, { roster: students, ...term }),
    constructVariables: (run, { events, students, term, settings }) =>
      run(events, { roster: students, ...term, variables: settings.variables }),
    searchVariables: (run, { events, students, term }) =>
      run(events, { roster: students, outcome: "exam", ...term }),
    analyze: (run, { events, students, settings }) => run(students, { ...settings, events }),
    compareCutoffs: (run, { events, students, settings }) =>
      run(students, { ...settings, events, days: [21, 56] }),
  },
  courseModels: {
    ...each("applyStudy evaluateStudy", (run, { model, students, events, term }) =>
      run(model, students, { events, ...term }),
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

  tutor: { ...onField("log", "fitBkt crossValidateBkt"), ...onField("log", "fitContextualBkt", CONTEXT) },
  tutorModels: {
    ...each("predictBkt diagnoseBkt summarizeBktStudents", (run, { model, log }) => run(model, log)),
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
    updateBkt: (run, { model, state }) => run(model, state, { skill: "skill7", correct: false }),
    ...each("masteryBkt practiceBkt", (run, { model, state }) => run(model, state)),
  },

  practice: {
    ...onField("log", "fitAfm crossValidateAfm fitRasch fitLogisticTracing"),
    ...onField("log", "lfa", { factors: ["direction"], maxModels: 20 }),
    ...onField("log", "mergeSkills", { into: { solid: ["radius", "volume"] } }),
    applySkillModel: (run, { log, skillModel }) => run(log, skillModel),
    compareSkillModels: (run, { log, skillModel }) => run(log, { models: { labels: "skill", skillModel } }),
  },
  practiceModels: {
    predictAfm: (run, { afm, log }) => run(afm, log),
    predictLogisticTracing: (run, { tracing, log }) => run(tracing, log),
  },
  practiceResults: {
    ...onField("afm", "studentAbilities plotLearningCurves"),
    ...onField("search", "plotLfaSearch"),
  },

  items: onField("log", "clusterItems itemVectors"),
  itemMap: {
    compareWithMap: (run, { clustering, map }) => run(clustering, map, { levels: ["objective"] }),
    ...onField("clustering", "plotItemMap"),
  },
  points: {
    ...onField("data", "fitGmm", { components: 3 }),
    ...onField("data", "fitAutoencoder", { epochs: 20, latent: 2 }),
    silhouette: (run, { data, labels }) => run(data, labels),
  },
  pointModels: {
    predictGmm: (run, { mixture, data }) => run(mixture, data),
    encodePoints: (run, { network, data }) => run(network, data),
  },
  pointResults: { ...onField("mixture", "plotMixture"), ...onField("network", "plotLoss") },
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

export const CALLS = Object.fromEntries(
  [BY_INPUT, ...METHODS.map((method) => method.BY_INPUT)]
    .flatMap(Object.entries)
    .flatMap(([input, calls]) => Object.entries(calls).map(([name, call]) => [name, { input, call }])),
);
