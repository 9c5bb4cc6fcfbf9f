import { analyze, applyStudy, parseCsv, renderReport, simulateCourse, toCsv } from "@ilp/causal";

function courseAsText(students) {
  const course = simulateCourse({ seed: 1, students });
  return { ...course, studentsText: toCsv(course.students), eventsText: toCsv(course.events) };
}

function fromTextToReport({ studentsText, eventsText, options }) {
  const study = analyze(parseCsv(studentsText), { ...options, events: parseCsv(eventsText) });
  return { study, page: renderReport(study) };
}

function check({ study }, { events }) {
  const claims = study.effects.filter(({ supported }) => supported).map(({ variable }) => variable);
  const ok = claims.includes("activeDays") && claims.includes("wordsPerPost") && !claims.includes("views");
  return { ok, text: `${events.rows} events; claims ${claims.join(", ")}` };
}

/** A model with twelve supported behaviors in whole numbers, and a term of which most need a plan. */
function twelveActions() {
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
  const { model } = analyze(draw(1000), { outcome: "exam", behavior, actions, goal: 85, replicates: 20 });
  return { model, roster: draw(500) };
}

function checkPlans({ students }) {
  const plans = students.flatMap((student) => student.plans.slice(0, 1));
  const ok = plans.every(
    ({ changes, probability }) => probability > 0.799 && Object.values(changes).every(Number.isInteger),
  );
  return { ok: ok && plans.length > 200, text: `${plans.length} students with a plan` };
}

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
    prepare: twelveActions,
    run: ({ model, roster }) => applyStudy(model, roster),
    check: checkPlans,
    limitSeconds: 1,
  },
];
