// Prints the tables of docs/learning/tutor.md on what chooseNext saves, in practice and in an adaptive test, and what a guesser masters.
// Usage: npx tsx bench/tutor.mjs [practice | test | guessing] [FIRST SEED] [COURSES]. The defaults were chosen on seeds below 200.
import * as causal from "@ilp/causal";
import { createRandom } from "../src/core/random.ts";
import { createStudent, drawCourse, SKILLS, simulateTerm, WORLDS } from "./support/learners.mjs";
import { readShared } from "./support/shared.mjs";

const [part, first = 300, courses = 6] = process.argv.slice(2);
const SEEDS = Array.from({ length: Number(courses) }, (_, at) => Number(first) + at);
const STUDENTS = 40;
/** The items of each skill among which a model chooses. */
const CHOICES = 4;

const MODELS = {
  BKT: causal.fitBkt,
  "BKT by item": (log) => causal.fitBkt(log, { guessSlipBy: "item" }),
  "Contextual BKT": causal.fitContextualBkt,
  "Logistic tracing": causal.fitLogisticTracing,
  IRT: (log) => causal.fitIrt(log, { model: "rasch" }),
};
const RUNS = [1, 2, 3, 4, 5, 6, 8, 10];

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);
const printHeader = (cells) => [cells, cells.map(() => "---")].forEach(printRow);
const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;

const percentChange = (ratio) => `${ratio > 1 ? "+" : "-"}${Math.round(100 * Math.abs(ratio - 1))}%`;

const inARow = (wanted) => (student) => {
  for (let k = 0; k < SKILLS; k++) {
    for (let run = 0; run < wanted && student.offer(k, 1).length > 0; )
      run = student.answer(student.offer(k, 1)[0]).correct ? run + 1 : 0;
  }
};

const byModel = (model) => (student) => {
  let state = causal.startLearner(model);
  for (;;) {
    const candidates = Array.from({ length: SKILLS }, (_, k) => student.offer(k, CHOICES)).flat();
    const { choice } = causal.chooseNext(model, state, candidates, { time: student.now() });
    if (!choice) return;
    state = causal.updateLearner(model, state, student.answer(choice));
  }
};

/** The mean answers, and share of skills truly mastered at the end. `policyFor` takes a course's place in `SEEDS`. */
function teach(world, policyFor) {
  const outcomes = SEEDS.flatMap((seed, at) => {
    const course = drawCourse(seed);
    return Array.from({ length: STUDENTS }, (_, id) => {
      const student = createStudent(world, course, seed, `new ${id}`);
      policyFor(at)(student);
      return student.outcome();
    });
  });
  const [answers, needed, share] = ["answers", "needed", "share"].map((key) =>
    mean(outcomes.map((own) => own[key])),
  );
  return { answers, needed, share };
}

/** What "n right in a row" takes to reach a share, where a mixture of two neighboring n gives that share exactly. */
function matchShare(runs, share) {
  const at = runs.findIndex((run) => run.share >= share);
  if (at <= 0) return undefined;
  const [low, high] = [runs[at - 1], runs[at]];
  const between = (key) =>
    low[key] + ((high[key] - low[key]) * (share - low.share)) / (high.share - low.share);
  return { answers: between("answers"), needed: between("needed") };
}

function printPractice() {
  printHeader([
    "Students",
    "Policy",
    "Truly mastered",
    "Answers until true mastery",
    "Answers until the tutor stops",
  ]);
  for (const [name, world] of Object.entries(WORLDS)) {
    const logs = SEEDS.map((seed) => simulateTerm(world, drawCourse(seed), seed, 200));
    const runs = RUNS.map((wanted) => teach(world, () => inARow(wanted)));
    const print = (names, result, rival) => {
      const saving = (key) => (rival ? ` (${percentChange(result[key] / rival[key])})` : "");
      printRow([
        ...names,
        `${(100 * result.share).toFixed(1)}%`,
        ...["needed", "answers"].map((key) => result[key].toFixed(1) + saving(key)),
      ]);
    };
    print([name, "Three in a row"], runs[RUNS.indexOf(3)]);
    for (const [kind, fitTo] of Object.entries(MODELS)) {
      const models = logs.map((log) => fitTo(log));
      const result = teach(world, (at) => byModel(models[at]));
      print(["", kind], result, matchShare(runs, result.share));
    }
  }
}

const BANK = 200;
const FIXED_LENGTH = 40;

/** Fits a 2PL bank to 1,000 past students, and tests 250 new ones in each way. Gives each way's errors and lengths. */
function sitTests(seed) {
  const random = createRandom(seed, "test");
  const bank = Array.from({ length: BANK }, (_, at) => ({
    item: `q${at}`,
    a: Math.exp(0.1 + 0.3 * random.normal()),
    b: random.normal(),
  }));
  const sit = (student, ability) =>
    bank.map(({ item, a, b }) => ({
      student,
      item,
      correct: Number(random.uniform() < 1 / (1 + Math.exp(a * (b - ability)))),
    }));
  const past = Array.from({ length: 1000 }, (_, student) =>
    random.shuffle(sit(student, random.normal())).slice(0, 60),
  );
  const model = causal.fitIrt(past.flat());
  const start = causal.startLearner(model);
  const best = causal.chooseNext(model, start, bank, { aim: "measure" }).ranking.map(({ index }) => index);
  const fixed = (places) => (rows) =>
    places.slice(0, FIXED_LENGTH).reduce((state, at) => causal.updateLearner(model, state, rows[at]), start);
  const adaptive = (options) => (rows) => {
    for (let state = start; ; ) {
      const { choice } = causal.chooseNext(model, state, rows, { aim: "measure", ...options });
      if (!choice) return state;
      state = causal.updateLearner(model, state, choice);
    }
  };
  const ways = {
    [`Fixed: ${FIXED_LENGTH} items of the bank, at random`]: fixed([...bank.keys()]),
    [`Adaptive, \`maxAnswers: ${FIXED_LENGTH / 2}\`, \`se: 0.1\``]: adaptive({
      maxAnswers: FIXED_LENGTH / 2,
      se: 0.1,
    }),
    "Adaptive, default (`se: 0.3`)": adaptive({}),
    [`Fixed: the ${FIXED_LENGTH} most informative`]: fixed(best),
  };
  return Array.from({ length: 250 }, () => random.normal()).flatMap((truth) => {
    const rows = sit("new", truth);
    return Object.entries(ways).map(([way, test]) => {
      const state = test(rows);
      const { ability, se } = causal.assessLearner(model, state);
      return { way, items: state.answers, se, error: ability - truth };
    });
  });
}

function printTest() {
  const results = SEEDS.flatMap(sitTests);
  printHeader(["Test", "Mean items", "Stated error", "True error"]);
  for (const way of new Set(results.map((result) => result.way))) {
    const own = results.filter((result) => result.way === way);
    const rms = (key) => Math.sqrt(mean(own.map((result) => result[key] ** 2))).toFixed(3);
    printRow([way, mean(own.map(({ items }) => items)).toFixed(1), rms("se"), rms("error")]);
  }
}

/** Under a real log's model, ten students on each skill, who practice until it is mastered or they are first stuck. */
function printGuessing() {
  const model = causal.fitBkt(causal.parseCsv(readShared("data/tutoring/assistments-2009-train.csv")));
  const practice = (skill, inARow, answer) => {
    for (let state = causal.startLearner(model); ; ) {
      const { choice, stop, stuck } = causal.chooseNext(model, state, [{ skill }], { inARow });
      if (!choice || stuck.length > 0)
        return { mastered: Number(stop === "mastered"), answers: state.answers };
      state = causal.updateLearner(model, state, { skill, correct: answer() });
    }
  };
  printHeader(["`inARow`", "Mastered by a student right 25% of the time", "Answers of one always right"]);
  for (const inARow of [1, 2, 3, 4]) {
    const guessers = model.skills.flatMap(({ skill }) =>
      Array.from({ length: 10 }, (_, id) => {
        const random = createRandom(Number(first), `${skill} ${id}`);
        return practice(skill, inARow, () => random.uniform() < 0.25).mastered;
      }),
    );
    const perfect = model.skills.map(({ skill }) => practice(skill, inARow, () => true).answers);
    printRow([inARow, `${(100 * mean(guessers)).toFixed(1)}%`, mean(perfect).toFixed(1)]);
  }
}

const PARTS = { practice: printPractice, test: printTest, guessing: printGuessing };
if (part !== undefined && !Object.hasOwn(PARTS, part))
  throw new Error(`The parts are ${Object.keys(PARTS).join(", ")}.`);
for (const print of part ? [PARTS[part]] : Object.values(PARTS)) print();
