import { existsSync } from "node:fs";
import * as current from "@ilp/causal";
import { againstRelease } from "../support/peers.mjs";
import { readShared, sharedPath } from "../support/shared.mjs";
import { drawWideRoster, judgeClaims } from "../support/wide-roster.mjs";

const { analyze, applyStudy, renderReport, simulateCourse, toCsv } = current;

function courseAsText(students) {
  const course = simulateCourse({ seed: 1, students });
  return { ...course, studentsText: toCsv(course.students), eventsText: toCsv(course.events) };
}

function fromText({ studentsText, eventsText, options }, causal = current) {
  const events = causal.parseCsv(eventsText);
  return { study: causal.analyze(causal.parseCsv(studentsText), { ...options, events }) };
}

function fromTextToReport(course) {
  const { study } = fromText(course);
  return { study, page: renderReport(study) };
}

function check({ study }, { events }) {
  const claims = study.effects.filter(({ supported }) => supported).map(({ variable }) => variable);
  const ok = claims.includes("activeDays") && claims.includes("wordsPerPost") && !claims.includes("views");
  return { ok, text: `${events.rows} events; claims ${claims.join(", ")}` };
}

/** A model with twelve supported behaviors in whole numbers, and a term of which most need a plan. */
function twelveActions(options) {
  let state = 1;
  const uniform = () => {
    state = (48_271 * state) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const behavior = [..."abcdefghijkl"];
  const draw = (length) =>
    Array.from({ length }, () => {
      const values = behavior.map(() => Math.floor(30 * uniform()));
      const exam = values.reduce((total, value, j) => total + value * (0.3 + 0.03 * j), 7 * uniform());
      return { ...Object.fromEntries(behavior.map((name, j) => [name, values[j]])), exam };
    });
  const actions = Object.fromEntries(behavior.map((name) => [name, { direction: "up" }]));
  const { model } = analyze(draw(1000), {
    outcome: "exam",
    behavior,
    actions,
    goal: 85,
    replicates: 20,
    ...options,
  });
  return { model, roster: draw(500) };
}

function checkPlans({ students }, _, fewest = 200) {
  const plans = students.flatMap((student) => student.plans.slice(0, 1));
  const ok = plans.every(
    ({ changes, probability }) => probability > 0.799 && Object.values(changes).every(Number.isInteger),
  );
  return { ok: ok && plans.length > fewest, text: `${plans.length} students with a plan` };
}

function rosterStudy(name, setting, recordedSeconds, goal, advises = false) {
  return againstRelease({
    name: `analyze, ${name}`,
    recordedSeconds,
    goal,
    prepare(causal) {
      const roster = drawWideRoster(setting);
      const actions = Object.fromEntries(roster.options.behavior.map((own) => [own, { direction: "up" }]));
      const options = { ...roster.options, ...(advises && { actions, goal: 60 }) };
      return { ...roster, options, table: causal.createTable(roster.rows) };
    },
    run: ({ table, options }, causal) => causal.analyze(table, options),
    check(study, roster) {
      const { found, wrong } = judgeClaims(study, roster);
      // In a graph, a cause with several children can pass for a hidden trait, and then goes unclaimed.
      const fewest = setting.shape === "sparse" ? 4 : 5;
      return {
        ok: found >= fewest && wrong === 0,
        text: `${found} of 5 causes, ${wrong} false claims`,
      };
    },
  });
}

const wideStudy = (words, shape, variables, recordedSeconds, advises) =>
  rosterStudy(
    `${variables} variables, ${words}`,
    { shape, variables },
    recordedSeconds,
    variables < 120 ? 1 : 10,
    advises,
  );

const realCourse = againstRelease({
  name: "analyze, a real course (OULAD DDD) from CSV text",
  recordedSeconds: 2.1,
  goal: 0.5,
  prepare() {
    const [studentsText, eventsText] = ["students", "events"].map((part) =>
      readShared(`data/lms/oulad-ddd-${part}.csv`),
    );
    const background = [
      "gender",
      "education",
      "deprivation",
      "age",
      "previousAttempts",
      "credits",
      "disability",
    ];
    const outcome = 'oneOf(result, "Pass", "Distinction")';
    return { studentsText, eventsText, options: { outcome, background, timeUnit: "days", cutoff: 126 } };
  },
  run: fromText,
  check: ({ study }) => ({ ok: study.effects.length > 0, text: `${study.rows} students` }),
});

const simulatedCourse = (students, recordedSeconds, isCold = false) =>
  againstRelease({
    name: `analyze, ${students.toLocaleString("en")} students from CSV text${isCold ? ", first call" : ""}`,
    isCold,
    recordedSeconds,
    goal: 0.5,
    prepare: () => courseAsText(students),
    run: fromText,
    check,
  });

/** At 300 variables the release takes over 300 s, so a tenth of that is the limit. */
function widestStudy(words, shape, advises) {
  const { peer: _peer, goal: _goal, ...workload } = wideStudy(words, shape, 300, Infinity, advises);
  return { ...workload, limitSeconds: 30 };
}

const againstTheRelease = [
  wideStudy("independent", "independent", 60, 3.3),
  wideStudy("independent", "independent", 150, 40),
  widestStudy("independent", "independent"),
  wideStudy("a sparse graph, with advice", "sparse", 60, 3.8, true),
  wideStudy("a sparse graph, with advice", "sparse", 150, 65, true),
  widestStudy("a sparse graph, with advice", "sparse", true),
  wideStudy("nearly all background", "background", 150, 5.6),
  wideStudy("one trait behind all", "trait", 60, 15),
  widestStudy("one trait behind all", "trait"),
  rosterStudy(
    "pass/fail, 20,000 students with missing cells and 50 levels",
    { shape: "independent", variables: 6, students: 20_000, passFail: true, missing: 0.05, levels: 50 },
    20,
    5,
  ),
  rosterStudy("a roster of 2,000 students and 10 variables", { shape: "sparse", variables: 10 }, 0.13, 0.5),
  simulatedCourse(815, 0.1),
  simulatedCourse(815, 0.45, true),
  simulatedCourse(8150, 0.93),
  realCourse,
];

export const workloads = [
  {
    name: "CSV text to report, 815 students",
    prepare: () => courseAsText(815),
    run: fromTextToReport,
    check,
    limitSeconds: 1,
  },
  {
    name: "The same, 8,150 students",
    prepare: () => courseAsText(8150),
    run: fromTextToReport,
    check,
    limitSeconds: 10,
  },
  {
    name: "applyStudy, 500 students and 12 actions in whole steps",
    prepare: () => twelveActions(),
    run: ({ model, roster }) => applyStudy(model, roster),
    check: checkPlans,
    limitSeconds: 1,
  },
  {
    name: "The same, with at most 3 actions in a plan",
    prepare: () => twelveActions({ maxActions: 3 }),
    run: ({ model, roster }) => applyStudy(model, roster),
    check: (forecast, input) => checkPlans(forecast, input, 100),
    limitSeconds: 1,
  },
  ...(existsSync(sharedPath("reference")) ? againstTheRelease : []),
];
