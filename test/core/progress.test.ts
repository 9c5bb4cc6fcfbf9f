// Every public function that takes `onProgress` and `signal`, with a small call of it.
import { describe, expect, it } from "vitest";
import { createDateRewriter } from "../../src/data/time/dates.ts";
import * as causal from "../../src/index.ts";
import { expectRefusal } from "../support/assertions.ts";
import { drawColumns, graphOf } from "../support/graphs.ts";

let drawn = 0;
const data = causal.createTable(
  drawColumns(1, 240, ({ normal, uniform }) => {
    const row = drawn++;
    const [z, trait] = [uniform(), normal()];
    const x = 2 * z + uniform();
    const arm = Number(x + normal() > 1.5);
    const [a, b, c] = [0, 1, 2].map(() => trait + normal());
    const [unit, year] = [Math.floor(row / 4), row % 4];
    return { z, x, arm, a, b, c, y: x + arm + uniform(), unit, year, cohort: unit % 2 ? 2 : null };
  }),
);
const columns = ["z", "x", "y"];
const few = Object.fromEntries(columns.map((name) => [name, causal.column(data, name)]));
const gapped = { ...few, x: few.x.map((value, at) => (at % 7 ? value : null)) };
const categories = { columns: ["arm", "year"] };
const runTest = (test) => test.run(test.names[0], test.names[1], []);
const chain = graphOf("z --> x, x --> y");
const confounded = graphOf("z --> x, x --> y, x <-> y");
const pair = { treatment: "x", outcome: "y" };
const effect = { treatment: "arm", outcome: "y", adjustFor: ["x"] };
const regression = causal.fitRegression(data, "y ~ x");
const part = { bootstrap: 40, part: 0, parts: 4 };
const TEMPLATE = "Step ID\tProblem Hierarchy\tProblem Name\tStep Name\tKC (Old)\n1\tUnit 1\tP1\tarea\tcircle";
const FACTOR = "f =~ a + b + c";
const NESTED = "y ~ x + (1 | unit)";

const course = causal.simulateCourse({ students: 60 });
const { start, cutoff } = course.options;
const search = { roster: course.students, outcome: "exam", start, cutoff, crossValidate: false };
const statement = {
  actor: { mbox: "mailto:a@example.org" },
  verb: { id: "http://adlnet.gov/expapi/verbs/experienced" },
  object: { id: "https://example.org/page" },
  timestamp: "2024-01-08T10:00:00Z",
};

const term = { events: course.events, start, cutoff };
const behavior = { outcome: "y", background: ["z"], behavior: ["x"] };
const row = { z: 0.5, x: 1, y: 1.5 };
const shift = { shift: { x: 1 } };
const scm = causal.fitScm(few, chain);
const study = causal.analyze(course.students, course.options);

const roster = causal.createTable({
  odd: causal.column(course.students, "student").map((_, at) => at % 2),
  student: causal.column(course.students, "student"),
  left: causal.column(course.students, "exam").map((exam, at) => (at % 3 ? null : exam % 28)),
});
const posts = causal
  .toRows(roster)
  .flatMap(({ student }, at) => [0, at % 20].map((time) => ({ student, time })));
const spells = { roster, left: "left", timeUnit: "days", cutoff: 28, soFar: { posts: "count()" } };
const dropout = causal.fitDropout(posts, "~ posts", spells);

const answers = causal.simulateTutor({ students: 20, skills: 2, gaming: 0.3 }).log;
const practice = causal.simulateAfm({ students: 15, factors: { way: ["to", "from"] } }).log;
const quiz = causal.simulateItems({ students: 60, items: 8, objectives: 2 });
const bkt = causal.fitBkt(answers);
const tracing = causal.fitLogisticTracing(answers);
const irt = causal.fitIrt(quiz.log);
const revised = causal.simulateItems({ students: 400, items: 16, objectives: 2, misplaced: 0.15 });
const clustering = causal.clusterItems(revised.log, { embedding: "spectral" });

const CALLS = {
  findInstruments: (watch) => causal.findInstruments(confounded, { ...pair, ...watch }),
  identifyEffect: (watch) => causal.identifyEffect(confounded, { ...pair, ...watch }),
  impliedIndependences: (watch) => causal.impliedIndependences(chain, watch),
  listDags: (watch) => causal.listDags(causal.toCpdag(chain), watch),

  moments: (watch) => causal.moments(few, watch),
  fisherZ: (watch) => runTest(causal.fisherZ(few, watch)),
  rankTest: (watch) => runTest(causal.rankTest(few, watch)),
  mixedTest: (watch) => runTest(causal.mixedTest(few, watch)),
  nonlinearTest: (watch) => runTest(causal.nonlinearTest(few, watch)),
  gSquare: (watch) => runTest(causal.gSquare(data, { ...categories, ...watch })),
  chiSquare: (watch) => runTest(causal.chiSquare(data, { ...categories, ...watch })),
  bicScore: (watch) => causal.bicScore(few, watch).local("x", ["z"]),
  bdeuScore: (watch) => causal.bdeuScore(data, { ...categories, ...watch }).local("arm", ["year"]),

  pc: (watch) => causal.pc(few, watch),
  fci: (watch) => causal.fci(few, watch),
  fciLite: (watch) => causal.fciLite(few, watch),
  localSearch: (watch) => causal.localSearch(few, { outcome: "y", ...watch }),
  ges: (watch) => causal.ges(few, watch),
  boss: (watch) => causal.boss(few, watch),
  directLingam: (watch) => causal.directLingam(few, watch),
  testGraph: (watch) => causal.testGraph(few, chain, watch),
  bootstrapGraph: (watch) => causal.bootstrapGraph(few, causal.pc, { replicates: 3, ...watch }),

  fitSem: (watch) => causal.fitSem(data, chain, watch),
  bootstrapSemPart: (watch) => causal.bootstrapSemPart(data, FACTOR, { ...part, ...watch }),
  factorScores: (watch) => causal.factorScores(causal.fitSem(data, FACTOR), data, watch),

  estimateEffect: (watch) => causal.estimateEffect(data, { ...effect, ...watch }),
  estimateContrasts: (watch) => causal.estimateContrasts(data, { ...effect, treatment: "year", ...watch }),
  possibleEffects: (watch) => causal.possibleEffects(data, { ...pair, graph: chain, ...watch }),
  effectSensitivity: (watch) => causal.effectSensitivity(data, { ...effect, ...watch }),
  checkEffect: (watch) => causal.checkEffect(data, { ...effect, replicates: 10, ...watch }),
  drawEffectReplicates: (watch) => causal.drawEffectReplicates(data, { ...effect, ...part, ...watch }),

  analyzeTrial: (watch) => causal.analyzeTrial(data, { treatment: "arm", outcome: "y", ...watch }),
  matchRows: (watch) => causal.matchRows(data, { treatment: "arm", covariates: ["x"], ...watch }),
  regressionDiscontinuity: (watch) =>
    causal.regressionDiscontinuity(data, { outcome: "y", running: "x", cutoff: 1.5, ...watch }),
  differenceInDifferences: (watch) =>
    causal.differenceInDifferences(data, {
      outcome: "y",
      unit: "unit",
      time: "year",
      cohort: "cohort",
      ...watch,
    }),

  fitMixed: (watch) => causal.fitMixed(data, NESTED, watch),
  compareMixed: (watch) =>
    causal.compareMixed(
      [NESTED, `${NESTED} + z`].map((formula) => causal.fitMixed(data, formula)),
      { data, ...watch },
    ),
  compareGroups: (watch) => causal.compareGroups(data, { outcome: "y", groups: ["arm"], ...watch }),
  poolEffects: (watch) => causal.poolEffects(data, { effect: "y", variance: "x", ...watch }),
  constructSpells: (watch) => causal.constructSpells(posts, { ...spells, ...watch }),
  fitDropout: (watch) => causal.fitDropout(posts, "~ posts", { ...spells, ...watch }),
  predictDropout: (watch) => causal.predictDropout(dropout, posts, { roster, cutoff: 14, ...watch }),
  evaluateDropout: (watch) => causal.evaluateDropout(dropout, posts, { roster, cutoff: 28, ...watch }),
  fitRegression: (watch) => causal.fitRegression(data, "y ~ x", watch),
  predictRegression: (watch) => causal.predictRegression(regression, data, watch),
  regressionEffect: (watch) => causal.regressionEffect(regression, data, { variable: "x", ...watch }),
  survivalCurves: (watch) => causal.survivalCurves(data, { time: "z", event: "arm", by: "year", ...watch }),
  predictCox: (watch) => causal.predictCox(CALLS.fitCox({}), data, { to: 0.5, ...watch }),
  fitCox: (watch) => causal.fitCox(data, "~ x", { time: "z", event: "arm", ...watch }),

  constructVariables: (watch) =>
    causal.constructVariables(course.events, { variables: { n: "count()" }, ...watch }),
  standardVariables: (watch) => causal.standardVariables(course.events, watch),
  searchVariables: (watch) =>
    causal.searchVariables(course.events, { ...search, functions: ["count"], ...watch }),
  predictOutcome: (watch) =>
    causal.predictOutcome(CALLS.searchVariables({}), course.events, course.students, watch),

  combineLogs: (watch) => causal.combineLogs({ forum: course.events }, watch),
  createTable: (watch) => causal.createTable(few, watch),
  joinTables: (watch) => causal.joinTables(posts, roster, watch),
  filterRows: (watch) => causal.filterRows(data, "x > 1", watch),
  deriveColumns: (watch) => causal.deriveColumns(data, { twice: "2 * x" }, watch),

  fitScm: (watch) => causal.fitScm(few, chain, watch),
  counterfactualCohort: (watch) => causal.counterfactualCohort(scm, few, { ...shift, ...watch }),
  counterfactualDistribution: (watch) => causal.counterfactualDistribution(scm, row, { ...shift, ...watch }),
  simulateIntervention: (watch) => causal.simulateIntervention(scm, { ...shift, ...watch }),
  explainShortfall: (watch) => causal.explainShortfall(scm, row, { outcome: "y", ...watch }),
  recommend: (watch) =>
    causal.recommend(scm, row, { outcome: "y", atLeast: 2, actions: { x: { direction: "up" } }, ...watch }),

  analyze: (watch) => causal.analyze(few, { ...behavior, ...watch }),
  analyzeWeeks: (watch) =>
    causal.analyzeWeeks(data, {
      student: "unit",
      week: "year",
      variables: ["x", "y"],
      replicates: 20,
      ...watch,
    }),
  compareCutoffs: (watch) =>
    causal.compareCutoffs(course.students, { ...course.options, days: [21], ...watch }),
  applyStudy: (watch) => causal.applyStudy(study.model, course.students, { ...term, ...watch }),
  evaluateStudy: (watch) => causal.evaluateStudy(study.model, course.students, { ...term, ...watch }),
  planTrial: (watch) => causal.planTrial(study, { behavior: "activeDays", change: 5, ...watch }),

  fitBkt: (watch) => causal.fitBkt(answers, watch),
  crossValidateBkt: (watch) => causal.crossValidateBkt(answers, watch),
  fitContextualBkt: (watch) => causal.fitContextualBkt(answers, { duration: "duration", ...watch }),
  fitBktDetector: (watch) => causal.fitBktDetector(bkt, answers, { label: "gaming", ...watch }),
  predictBkt: (watch) => causal.predictBkt(bkt, answers, watch),
  fitLogisticTracing: (watch) => causal.fitLogisticTracing(answers, watch),
  predictLogisticTracing: (watch) => causal.predictLogisticTracing(tracing, answers, watch),
  rebuildLearners: (watch) => causal.rebuildLearners(bkt, answers, watch),
  fitAfm: (watch) => causal.fitAfm(practice, watch),
  fitRasch: (watch) => causal.fitRasch(practice, watch),
  crossValidateAfm: (watch) => causal.crossValidateAfm(practice, watch),
  compareSkillModels: (watch) =>
    causal.compareSkillModels(practice, { models: { labels: "skill", ways: "way" }, ...watch }),
  lfa: (watch) => causal.lfa(practice, { factors: ["way"], maxModels: 5, ...watch }),
  fitIrt: (watch) => causal.fitIrt(quiz.log, watch),
  scoreIrt: (watch) => causal.scoreIrt(irt, quiz.log, watch),
  analyzeItems: (watch) => causal.analyzeItems(quiz.log, watch),
  clusterItems: (watch) => causal.clusterItems(quiz.log, { embedding: "spectral", ...watch }),
  compareWithMap: (watch) =>
    causal.compareWithMap(clustering, revised.map, { levels: ["objective"], ...watch }),
  fitGmm: (watch) => causal.fitGmm(few, { components: 2, ...watch }),
  fitAutoencoder: (watch) => causal.fitAutoencoder(few, { epochs: 5, latent: 2, ...watch }),

  parseCsv: (watch) => causal.parseCsv("a,b\n1,2", watch),
  toCsv: (watch) => causal.toCsv(few, watch),
  parseTetradData: (watch) => causal.parseTetradData("a b\n1 2", watch),
  toTetradData: (watch) => causal.toTetradData(few, watch),
  toSkillModel: (watch) =>
    causal.toSkillModel(causal.parseSkillModel(TEMPLATE).map, { name: "New", template: TEMPLATE, ...watch }),
  parseCanvasGradebook: (watch) =>
    causal.parseCanvasGradebook(
      'Student,ID,SIS User ID,Section,Quiz (1)\nPoints Possible,,,,10\n"Lee, Ann",7,a7,A,8',
      watch,
    ),
  parseMoodleGradebook: (watch) => causal.parseMoodleGradebook("First name,Last name,Quiz\nAnn,Lee,8", watch),
  parseAssistments: (watch) =>
    causal.parseAssistments("order_id,user_id,skill_name,correct\n1,7,area,1", watch),
  parseDataShop: (watch) =>
    causal.parseDataShop("Anon Student Id\tProblem Name\tStep Name\tOutcome\ns1\tP1\tarea\tCORRECT", watch),
  parseMoodleLog: (watch) =>
    causal.parseMoodleLog(
      "Time,User full name,Event context,Component,Event name\n2024-03-13 10:00,Ann Lee,News,Forum,Post created",
      watch,
    ),
  parseXapi: (watch) => causal.parseXapi([statement], watch),
  randomData: (watch) => causal.randomData(chain, { rows: 5, ...watch }),
  simulateCourse: (watch) => causal.simulateCourse({ students: 3, ...watch }),
  simulateTutor: (watch) => causal.simulateTutor({ students: 3, ...watch }),
  simulateAfm: (watch) => causal.simulateAfm({ students: 3, ...watch }),
  simulateItems: (watch) => causal.simulateItems({ students: 3, ...watch }),
};

describe("progress", () => {
  it.each(Object.keys(CALLS))("%s reports its steps, and stops at the first and at the last", (name) => {
    const call = CALLS[name];
    const steps = [];
    expect(call({ onProgress: (step) => steps.push(step) })).toEqual(call({}));
    expect(steps.length).toBeGreaterThan(0);
    expect(steps.filter(({ stage, done, total }) => !(stage && done >= 0 && done <= total))).toEqual([]);
    for (const last of [1, steps.length]) {
      const signal = { aborted: false };
      let seen = 0;
      const onProgress = () => Object.assign(signal, { aborted: ++seen >= last });
      expectRefusal(() => call({ onProgress, signal }), "aborted");
    }
  });
});

function stagesOf(call) {
  const stages = [];
  call({ onProgress: ({ stage }) => stages.push(stage) });
  return stages;
}

describe("stages that are long on large input", () => {
  const { moments, pc, fci, fciLite, ges, boss, fisherZ, bicScore } = causal;
  it.each(Object.entries({ moments, pc, fci, fciLite, ges, boss, fisherZ, bicScore }))(
    "%s reports each round of EM",
    (_, call) => {
      const stages = stagesOf((watch) => call(gapped, { missing: "ml", ...watch }));
      expect(stages.filter((stage) => stage === "missing cells").length).toBeGreaterThan(3);
    },
  );

  it.each([
    ["pc", "covariances"],
    ["ges", "covariances"],
    ["rankTest", "ranks"],
    ["compareWithMap", "agreement"],
    ["survivalCurves", "log-rank test"],
    ["fitBktDetector", "fitting"],
  ])("%s reports on %s", (name, stage) => {
    expect(stagesOf(CALLS[name])).toContain(stage);
  });

  const long = causal.simulateTutor({ students: 2000, skills: 5 }).log;
  it.each(
    Object.entries({
      fitBkt: causal.fitBkt,
      fitAfm: causal.fitAfm,
      fitRasch: causal.fitRasch,
      fitIrt: causal.fitIrt,
      fitLogisticTracing: causal.fitLogisticTracing,
      lfa: (log, watch) => causal.lfa(log, { factors: [], ...watch }),
      predictBkt: (log, watch) => causal.predictBkt(bkt, log, watch),
    }),
  )("%s stops while it reads a long log", (_, call) => {
    const signal = { aborted: false };
    const onProgress = ({ stage, done }) =>
      Object.assign(signal, { aborted: stage === "reading" && done === 3 });
    expectRefusal(() => call(long, { onProgress, signal }), "aborted");
  });

  it("reports on spells without soFar", () => {
    const plain = { ...spells, soFar: undefined };
    const model = causal.fitDropout(posts, "~ odd", plain);
    for (const call of [
      (watch) => causal.constructSpells(posts, { ...plain, ...watch }),
      (watch) => causal.predictDropout(model, posts, { roster, cutoff: 14, ...watch }),
      (watch) => causal.evaluateDropout(model, posts, { roster, cutoff: 28, ...watch }),
    ])
      expect(stagesOf(call)).toEqual(expect.arrayContaining(["reading", "enrollment", "spells"]));
  });

  it("hears of each written date as it is read and as it is rewritten", () => {
    let heard = 0;
    const dates = createDateRewriter()(["13/01/2024", "14/01/2024  9:05"], "day", () => heard++);
    expect([dates, heard]).toEqual([["2024-01-13", "2024-01-14T09:05"], 4]);
  });

  it.each([{}, { maxModels: 2 }])("lfa stops while it lists the merges of many skills, with %o", (limits) => {
    const log = Array.from({ length: 40 * 150 }, (_, at) => ({
      student: at % 40,
      skill: `k${Math.floor(at / 40)}`,
      correct: Number(Math.sin(at * at) > 0),
    }));
    const signal = { aborted: false };
    const onProgress = ({ stage }) => Object.assign(signal, { aborted: stage === "listing changes" });
    expectRefusal(() => causal.lfa(log, { factors: [], ...limits, onProgress, signal }), "aborted");
  });

  it("fitAfm stops while it counts the opportunities of a long log", () => {
    const signal = { aborted: false };
    const onProgress = ({ stage }) => Object.assign(signal, { aborted: stage === "opportunities" });
    expectRefusal(() => causal.fitAfm(long, { onProgress, signal }), "aborted");
  });

  it("analyze reports, and stops, within a path model with gaps", () => {
    const call = (watch) => causal.analyze(gapped, { ...behavior, ...watch });
    expect(stagesOf(call).filter((stage) => stage === "path model").length).toBeGreaterThan(3);
    const signal = { aborted: false };
    let seen = 0;
    const onProgress = ({ stage }) =>
      Object.assign(signal, { aborted: stage === "path model" && ++seen === 3 });
    expectRefusal(() => call({ onProgress, signal }), "aborted");
  });
});

it("lets a callback use the library in the middle of a product", () => {
  const wide = causal.randomData(causal.randomDag(200), { rows: 7000 }).data;
  const [outcome, ...others] = Object.keys(wide);
  const slopes = (watch) =>
    causal.fitRegression(wide, `${outcome} ~ ${others.join(" + ")}`, watch).coefficients;
  const onProgress = ({ stage }) => stage === "fitting" && causal.moments(few);
  expect(slopes({ onProgress })).toEqual(slopes({}));
});
