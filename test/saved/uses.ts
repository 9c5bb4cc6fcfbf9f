// What users do with each saved file of this folder. A file holds a `model`, the `inputs` of its use, and the
// `expected` outputs of the release that wrote it. NEVER regenerate or edit one: later releases must open them all.
// A new format version gets a new file beside the old one.
import * as causal from "../../src/index.ts";

const pick = (rows, ...keys) => rows.map((row) => keys.map((key) => row[key]));
const cells = (table, ...names) => pick(causal.toRows(table), ...names);

function traceLive(model, { log }) {
  const { skill, correct } = log[0];
  const state = causal.updateBkt(model, causal.startBkt(model), { skill, correct });
  return pick(causal.masteryBkt(model, state), "skill", "known", "pCorrect");
}

const tracing = {
  predictBkt: (model, { log }) => cells(causal.predictBkt(model, log), "pCorrect", "knownAfter"),
  explainBkt: (model, { log }) => cells(causal.explainBkt(model, log), "pGuess", "pSlip"),
  summarizeBktStudents: (model, { log }) => cells(causal.summarizeBktStudents(model, log), "meanKnown"),
  diagnoseBkt: (model, { log }) => pick(causal.diagnoseBkt(model, log).skills, "skill", "wastedAnswers"),
  updateBkt: traceLive,
};
const studentAbilities = (model) => cells(causal.studentAbilities(model), "student", "ability");

/** By kind, then by the function that takes the model. */
export const USES = {
  bkt: { ...tracing, mergeBkt: (model) => pick(causal.mergeBkt([model]).skills, "skill", "learn") },
  contextualBkt: tracing,
  bktDetector: {
    predictBktDetector: (detector, { log }) => cells(causal.predictBktDetector(detector, log), "pDetected"),
  },
  bktState: {
    masteryBkt: (state, { tracer }) => pick(causal.masteryBkt(tracer, state), "skill", "known", "answers"),
    practiceBkt: (state, { tracer }) => pick(causal.practiceBkt(tracer, state, { inARow: 1 }), "practice"),
    updateBkt: (state, { tracer, answer }) =>
      pick(causal.masteryBkt(tracer, causal.updateBkt(tracer, state, answer)), "known"),
  },
  learner: {
    predictNext: (state, { tracer, answer }) => causal.predictNext(tracer, state, [answer]),
    updateLearner: (state, { tracer, answer }) =>
      pick(
        causal.assessLearner(tracer, causal.updateLearner(tracer, state, answer)).skills,
        "skill",
        "known",
        "mastered",
      ),
  },
  afm: { predictAfm: (model, { log }) => cells(causal.predictAfm(model, log), "pCorrect"), studentAbilities },
  irt: {
    scoreIrt: (model, { log }) => cells(causal.scoreIrt(model, log), "ability", "se"),
    irtInformation: (model) => cells(causal.irtInformation(model, { abilities: [-1, 1] }), "information"),
  },
  rasch: {
    predictRasch: (model, { log }) => cells(causal.predictRasch(model, log), "pCorrect"),
    studentAbilities,
  },
  regression: {
    predictRegression: (model, { rows }) =>
      cells(causal.predictRegression(model, rows), "predicted", "lower"),
    regressionEffect: (model, { rows }) => causal.regressionEffect(model, rows, { variable: "gpa" }).interval,
  },
  mixed: {
    predictMixed: (model, { rows }) => cells(causal.predictMixed(model, rows), "predicted", "lower"),
    groupEffects: (model) => cells(causal.groupEffects(model), "level", "estimate", "se", "conditionalSd"),
  },
  cox: {
    predictCox: (model, { rows }) => cells(causal.predictCox(model, rows, { from: 2, to: 6 }), "chance"),
  },
  dropoutModel: {
    predictDropout: (model, { events, roster }) =>
      cells(causal.predictDropout(model, events, { roster, cutoff: 21 }), "student", "throughWeek", "chance"),
  },
  logisticTracing: {
    predictLogisticTracing: (model, { log }) => cells(causal.predictLogisticTracing(model, log), "pCorrect"),
  },
  gmm: { predictGmm: (model, { rows }) => causal.predictGmm(model, rows).memberships },
  autoencoder: { encodePoints: (model, { rows }) => causal.encodePoints(model, rows) },
  scm: {
    counterfactual: (scm, { rows, change }) => pick([causal.counterfactual(scm, rows[0], change)], "m", "y"),
    counterfactualCohort: (scm, { rows, change }) =>
      cells(causal.counterfactualCohort(scm, rows, change), "y"),
    abduct: (scm, { rows }) => pick([causal.abduct(scm, rows[0])], "m", "y"),
    recommend: (scm, { rows, goal }) => pick([causal.recommend(scm, rows[0], goal).after], "m", "y"),
  },
  semFit: {
    factorScores: (fit, { rows }) => cells(causal.factorScores(fit, rows), "f"),
    compareSem: (fit, { nested }) => causal.compareSem(fit, nested).pValue,
  },
  semBootstrapPart: {
    fitSem: (part, { rows, text, options }) =>
      pick(causal.fitSem(rows, text, { ...options, bootstrapParts: [part] }).parameters, "interval"),
  },
  effectReplicates: {
    estimateEffect: (part, { rows, options }) =>
      causal.estimateEffect(rows, { ...options, bootstrap: [part] }).interval,
  },
  graphBootstrap: {
    mergeBootstraps: (part, { other }) =>
      pick(causal.mergeBootstraps([part, other]).edges, "from", "to", "type", "share"),
  },
  studyModel: {
    applyStudy: (model, { roster, term }) =>
      causal
        .applyStudy(model, roster, term)
        .students.map(({ predicted, interval, risk, plans }) => [predicted, interval, risk, plans.length]),
    evaluateStudy: (model, { roster, term }) => causal.evaluateStudy(model, roster, term).overall.r2.estimate,
  },
  variableSearch: {
    predictOutcome: (found, { roster, term: { events, ...dates } }) =>
      causal.predictOutcome(found, events, roster, dates),
  },
};

/** Saved formulas are text, with no kind or version. */
export const useFormulas = (variables, { roster, term: { events, ...dates } }) =>
  cells(causal.constructVariables(events, { roster, ...dates, variables }), ...Object.keys(variables));
