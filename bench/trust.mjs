// Runs analyze with its defaults on courses that go wrong as real ones do, and prints the tables of docs/trust.md.
// Usage: npm run trust [-- courses per row [first seed [pattern]]]. Needs ../shared for the first six scenarios.
import { pathToFileURL } from "node:url";
import { analyze, createTable, simulateCourse, simulatePlan } from "@ilp/causal";
import { sharedPath } from "./support/shared.mjs";

const { makeCourse, SCENARIOS } = await import(pathToFileURL(sharedPath("reference/trust/course.mjs")).href);
const [courses = 100, firstSeed = 1] = process.argv.slice(2, 4).map(Number);
const pattern = RegExp(process.argv[4] ?? "");
const GOAL = 55;
const average = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

const BREAKING = ["twoTraits", "everyCause", "lasting"];

function drawCourse(scenario, settings) {
  if (!BREAKING.includes(scenario)) return makeCourse({ ...SCENARIOS[scenario], ...settings });
  const { causes, ...others } = settings;
  const course = simulateCourse({ scenario, ...others, ...(scenario !== "everyCause" && { causes }) });
  const { goal: _goal, actions: _actions, assessments: _assessments, ...options } = course.options;
  return {
    ...course,
    options,
    causes: course.truth.causes,
    examWith: (student, changes) => simulatePlan(course, student, changes),
  };
}

const SETTINGS = [
  { name: "800 students", students: 800 },
  { name: "200 students", students: 200 },
  { name: "pass/fail", students: 800, isPassFail: true },
  { name: "standard variables", students: 800, variables: "standard" },
  { name: "searched variables", students: 800, variables: "search" },
];

/** With given variables, every other course has two causes. With others, none has any. */
function judge(seed, scenario, { students, isPassFail, variables }, hasMarks) {
  const course = drawCourse(scenario, { students, seed, causes: variables || seed % 2 ? 0 : 2 });
  const actions = Object.fromEntries(
    Object.keys(course.options.variables).map((kind) => [kind, { direction: "up" }]),
  );
  const { effects, advice } = analyze(course.students, {
    ...course.options,
    events: createTable(course.events),
    ...(hasMarks && { assessments: course.assessments }),
    ...(variables
      ? { variables: variables === "search" ? variables : undefined }
      : isPassFail
        ? { outcome: `exam >= ${GOAL}`, actions }
        : { goal: GOAL, actions }),
  });
  const claims = effects.filter(({ supported }) => supported).map(({ variable }) => variable);
  const plans = advice.filter(({ feasible }) => feasible);
  // Students of one course share its errors, so each course counts once.
  const perCourse = (measure) => (plans.length > 0 ? [average(plans.map(measure))] : []);
  return {
    wrong: [claims.some((name) => !course.causes.includes(name))],
    found: course.causes.map((name) => claims.includes(name)),
    stated: perCourse(({ probability }) => probability),
    reached: perCourse(({ student, changes }) => course.examWith(student, changes) >= GOAL),
  };
}

console.log("| Study | Evidence | Scenario | False claim | Causes found | Plans: stated | Plans: reached |");
console.log(`${"|---".repeat(7)}|`);
for (const setting of SETTINGS) {
  for (const evidence of ["exam alone", "assessments"]) {
    for (const scenario of [...Object.keys(SCENARIOS), ...(setting === SETTINGS[0] ? BREAKING : [])]) {
      const labels = [setting.name, evidence, scenario];
      if (!pattern.test(labels.join(", "))) continue;
      const results = Array.from({ length: courses }, (_, index) =>
        judge(firstSeed + index, scenario, setting, evidence === "assessments"),
      );
      const cells = ["wrong", "found", "stated", "reached"]
        .map((figure) => average(results.flatMap((result) => result[figure])))
        .map((share) => (Number.isNaN(share) ? "" : `${(100 * share).toFixed(0)}%`));
      console.log(`| ${[...labels, ...cells].join(" | ")} |`);
    }
  }
}
