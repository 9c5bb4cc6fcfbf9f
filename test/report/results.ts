// One real result of every kind, from simulated data whose names come from `name`.
import * as causal from "../../src/index.ts";
import { spellColumn } from "../../src/methods/regression/formula.ts";
import { simulateLeaving } from "../survival/course.ts";

export const LONG = "the mean number of words in each post to the public forum before the first assignment";
export const MARKUP = `</text></svg><b id="x">&amp; 'a' **b**`;
const SCRIPTS = [
  "学生が提出した課題の平均点数と学習時間",
  "Среднее количество сообщений",
  "عدد المشاركات",
  "औसत अंक",
  "சராசரி மதிப்பெண்",
  "📚 WWW_MMM",
];

export const NAMINGS = {
  plain: (name) => name,
  long: (name) => `${name} ${LONG}`,
  scripts: (name) =>
    `${SCRIPTS[[...name].reduce((total, letter) => total + letter.charCodeAt(0), 0) % SCRIPTS.length]} ${name}`,
  markup: (name) => `${name}${MARKUP}`,
};

/** Every student's id starts with this. */
export const PUPIL = "pupil-";

const relabel = (table, change) =>
  causal.toRows(table).map((row) => ({ ...row, student: PUPIL + row.student, ...change?.(row) }));

function studies(name) {
  const course = causal.simulateCourse({ students: 200 });
  const students = relabel(course.students, (row) => ({
    [name("gpa")]: row.gpa,
    [name("group")]: name(row.program),
  }));
  const events = relabel(course.events);
  const rename = (record) =>
    Object.fromEntries(Object.entries(record).map(([key, value]) => [name(key), value]));
  const { start, cutoff, variables, actions } = course.options;
  const options = {
    ...course.options,
    events,
    background: [name("gpa"), name("group")],
    variables: rename(variables),
    actions: rename(actions),
  };
  const study = causal.analyze(students, options);
  return [
    course,
    causal.simulateCourse({ scenario: "dropout", students: 30 }),
    study,
    study.model,
    causal.planTrial(study, { behavior: name("activeDays"), change: 5 }),
    causal.trialPower({ design: "individual", effect: 0.25, units: 400 }),
    causal.applyStudy(study.model, students, { events, start, cutoff }),
    causal.evaluateStudy(study.model, students, { events, start, cutoff, groups: [name("group")] }),
    causal.compareCutoffs(students, { ...options, days: [21, 56] }),
    causal.searchVariables(events, { roster: students, outcome: "exam", start, cutoff }),
  ];
}

function leavers(name) {
  const course = simulateLeaving(200);
  const [gpa, track] = ["gpa", "track"].map(name);
  const roster = course.roster.map((row) => ({ ...row, [gpa]: row.gpa, [track]: name(row.track) }));
  const options = { ...course.options, roster };
  const formula = `~ ${spellColumn(gpa)} + ${spellColumn(track)} + idle`;
  const spells = causal.constructSpells(course.events, options);
  const model = causal.fitDropout(course.events, formula, options);
  return [
    causal.survivalCurves(spells, { ...spells.roles, by: track }),
    causal.fitCox(spells, formula, spells.roles),
    model,
    causal.evaluateDropout(model, course.events, { roster }),
  ];
}

function structures(name) {
  const [a, b, c, d, level] = ["prior", "posts", "exam", "sleep", "track"].map(name);
  const graph = causal.createGraph({
    edges: [
      [a, b],
      [a, c],
      [b, c],
      [d, b],
    ],
  });
  const random = causal.randomData(graph, { rows: 300 });
  const rows = causal.toRows(random.data).map((row, at) => ({
    ...row,
    [level]: name("xyz"[at % 3]),
    student: PUPIL + (at % 30),
    week: Math.floor(at / 30),
  }));
  const { data } = random;
  const question = { treatment: b, outcome: c, adjustFor: [a] };
  const [search, scm, fit] = [causal.pc(data), causal.fitScm(data, graph), causal.fitSem(data, graph)];
  const student = causal.toRows(data)[0];
  const [outcome, treatment] = [question.outcome, question.treatment].map(spellColumn);
  const regression = causal.fitRegression(rows, `${outcome} ~ ${treatment}`, { joint: [treatment] });
  const mixed = ["1", treatment].map((fixed) =>
    causal.fitMixed(rows, `${outcome} ~ ${fixed} + (1 | student)`),
  );
  return [
    graph,
    random,
    search,
    scm,
    fit,
    causal.createTable(rows),
    causal.moments(data),
    causal.fisherZ(data),
    causal.bicScore(data),
    causal.fci(data),
    causal.fciLite(data),
    causal.ges(data),
    causal.boss(data),
    causal.directLingam(data),
    causal.localSearch(data, { outcome: c }),
    causal.bootstrapGraph(data, (resample) => causal.pc(resample), { replicates: 20 }),
    causal.testGraph(data, causal.createGraph({ nodes: graph.nodes, edges: [[a, b]] })),
    causal.compareGraphs(search.graph, graph),
    causal.whyAbsent(search, a, d),
    causal.identifyEffect(graph, { treatment: b, outcome: c }),
    causal.findInstruments(graph, { treatment: b, outcome: c }),
    causal.estimateEffect(rows, { ...question, by: level }),
    regression,
    mixed[1],
    causal.compareMixed(mixed, { data: rows }),
    causal.compareGroups(rows, { outcome: c, groups: [level], adjustFor: [a] }),
    causal.poolEffects(
      rows.slice(0, 6).map((row) => ({ ...row, variance: 0.1 })),
      { effect: c, variance: "variance", label: level },
    ),
    causal.analyzeTrial(rows, { outcome: c, treatment: level, covariates: [a] }),
    causal.differenceInDifferences(
      rows.map((row, at) => ({ ...row, start: [4, 7, 20][at % 3] })),
      { outcome: c, unit: "student", time: "week", cohort: "start" },
    ),
    causal.regressionDiscontinuity(rows, { outcome: c, running: a, cutoff: 0, covariates: [d] }),
    causal.matchRows(
      rows.map((row, at) => ({ ...row, [b]: at % 4 === 0 })),
      { treatment: b, outcome: c, covariates: [a, level] },
    ),
    causal.regressionEffect(regression, rows, { variable: question.treatment }),
    causal.estimateContrasts(rows, { treatment: level, outcome: c, adjustFor: [], from: name("x") }),
    causal.possibleEffects(data, { treatment: b, outcome: c, graph }),
    causal.effectSensitivity(data, question),
    causal.checkEffect(data, question),
    causal.drawEffectReplicates(data, { ...question, bootstrap: 200, part: 0, parts: 4 }),
    causal.bootstrapSemPart(data, graph, { bootstrap: 200, part: 0, parts: 4 }),
    causal.compareSem(fit, causal.fitSem(data, causal.createGraph({ edges: [...graph.edges, [d, c]] }))),
    causal.recommend(scm, student, {
      outcome: c,
      atLeast: student[c] + 0.2,
      actions: { [b]: { direction: "any" } },
    }),
    causal.counterfactualDistribution(scm, { [a]: 1, [c]: 0 }, { shift: { [b]: 1 } }),
    causal.explainShortfall(scm, student, { outcome: c }),
    causal.analyzeWeeks(rows, { variables: [a, b, c], replicates: 20 }),
  ];
}

function learners(name) {
  const tutor = causal.simulateTutor({ students: 60, skills: 3, gaming: 0.2 });
  const log = relabel(tutor.log, ({ skill }) => ({ skill: name(skill) }));
  const [model, contextual] = [causal.fitBkt(log), causal.fitContextualBkt(log, { duration: "duration" })];
  const splits = [{ skill: "area", factor: "direction", value: "backward", intercept: -1.8, slope: 0.45 }];
  const practice = relabel(
    causal.simulateAfm({ students: 50, factors: { direction: ["forward", "backward"] }, splits }).log,
    ({ skill }) => ({ skill: name(skill) }),
  );
  const [rates, answers] = [{ prior: 0.2, learn: 0.15, guess: 0.2, slip: 0.1 }, [0, 0, 1, 0, 1, 1, 1, 1]];
  return [
    tutor,
    model,
    contextual,
    causal.diagnoseBkt(model, log),
    causal.traceBkt(rates, answers),
    causal.labelGuessAndSlip(rates, answers),
    causal.updateBkt(model, causal.startBkt(model), { skill: log[0].skill, correct: true }),
    causal.startLearner(model),
    causal.assessLearner(model, causal.startLearner(model)),
    causal.chooseNext(model, causal.startLearner(model), [{ skill: log[0].skill }]),
    causal.tabulateSkills(model, log),
    causal.crossValidateBkt(log),
    causal.fitBktDetector(contextual, log, { label: "gaming" }),
    causal.scorePredictions(causal.predictBkt(model, log)),
    causal.fitAfm(practice, { penalty: "none" }),
    causal.lfa(practice, { factors: ["direction"], maxModels: 40 }),
    causal.lfa(practice, { factors: ["direction"] }),
    causal.compareSkillModels(practice, { models: { [name("labels")]: "skill", direction: "direction" } }),
    causal.crossValidateAfm(practice),
    causal.fitRasch(practice, { penalty: "none" }),
    causal.fitLogisticTracing(practice),
  ];
}

function clusters(name) {
  const simulated = causal.simulateItems({ students: 150 });
  const log = relabel(simulated.log, ({ item }) => ({ item: name(item) }));
  const clustering = causal.clusterItems(log, { embedding: "spectral" });
  const map = clustering.items.map(({ item, cluster }, at) => ({
    item,
    objective: name(`goal ${at % 9 === 0 ? 0 : cluster}`),
  }));
  const points = Array.from({ length: 60 }, (_, at) => [
    5 * (at % 2) + Math.sin(at),
    Math.cos(at * at),
    Math.sin(3 * at * at),
  ]);
  const mixture = causal.fitGmm(points);
  return [
    simulated,
    clustering,
    mixture,
    causal.predictGmm(mixture, points.slice(0, 1)),
    causal.simulateAfm({ students: 5, skills: { [name("area")]: { intercept: 0, slope: 0.1 } } }),
    causal.compareWithMap(clustering, map, { levels: ["objective"] }),
    causal.itemVectors(log),
    causal.fitIrt(log),
    causal.analyzeItems(log),
    causal.fitAutoencoder(points, { epochs: 30, latent: 1 }),
    causal.silhouette(
      points,
      points.map((_, at) => at % 2),
    ),
  ];
}

function files(name) {
  const [student, skill] = [`${PUPIL}1`, name("area").replaceAll('"', "")];
  const statement = {
    actor: { account: { homePage: "https://school.example", name: student } },
    verb: { id: "http://adlnet.gov/expapi/verbs/answered" },
    object: { id: "https://school.example/q1" },
    result: { success: true },
    timestamp: "2024-03-01T10:00:00Z",
  };
  return [
    causal.parseDataShop(
      `Anon Student Id\tTime\tProblem Name\tStep Name\tOutcome\tKC (Default)\n${student}\t2024-03-01 10:00:00\tP1\tside\tCORRECT\t${skill}`,
    ),
    causal.parseSkillModel(
      `Step ID\tProblem Hierarchy\tProblem Name\tStep Name\tKC (Default)\na1\tUnit 1\tP1\tside\t${skill}`,
    ),
    causal.parseDataShopValues(
      `AIC\tBIC\tLog Likelihood\tNumber of Parameters\tNumber of Observations\n10\t12\t-3\t2\t9\n\nKC Name\tIntercept (logit)\tSlope\n${skill}\t0.5\t0.1\n\nAnon Student Id\tIntercept\n${student}\t0.3`,
    ),
    causal.parseAssistments(
      `order_id,user_id,problem_id,original,correct,skill_id,skill_name\n1,${student},7,1,1,3,area`,
    ),
    causal.parseMoodleLog(
      `Time,User full name,Affected user,Event context,Component,Event name,Description,Origin,IP address\n"25/03/24, 10:00",${student},-,Forum: News,Forum,Post created,The user with id '5' has created the post.,web,`,
    ),
    causal.parseCanvasGradebook(
      `Student,ID,SIS Login ID,Section,Quiz (7)\nPoints Possible,,,,10\nA,${student},a,B,8`,
    ),
    causal.parseXapi([statement]),
  ];
}

/** By kind. */
export function buildResults(name) {
  const results = [studies, structures, leavers, learners, clusters, files].flatMap((build) => build(name));
  return new Map(
    results
      .map((result) => [result.kind ?? (result.edges ? "graph" : "none"), result])
      .filter(([kind]) => kind !== "none"),
  );
}
