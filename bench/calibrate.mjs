// Runs analyze with its defaults on simulated courses whose truth is known, and prints the table of docs/trust.md.
// Usage: npm run calibrate [-- courses per cell [first seed [pattern]]]. Exits with 1 if a target is missed.
//
// With given variables, a course has three background columns (one a category), a mark, and 4 to 8 behaviors, half of
// them skewed counts. Cells are missing more often for students with a low outcome. With searched variables, the exam
// depends on the counts of two of five kinds of event, one of them in an early window, and a cause counts as found if
// a supported formula correlates with it above 0.8. A course's students share its errors, so the advice's figure is
// good to about 7 points in one row, and to about 4 over all courses.

import { analyze, column, constructVariables, estimateEffect } from "@ilp/causal";
import { logCourse, rosterCourse } from "./support/courses.mjs";

const [courses = 100, firstSeed = 1] = process.argv.slice(2, 4).map(Number);
const pattern = RegExp(process.argv[4] ?? "");
const SIZES = [150, 400, 800, 2000];
const STRONG = 0.2;

const average = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const covers = ({ interval }, value) => interval[0] <= value && value <= interval[1];
const claimsAny = ({ effects }) => effects.some(({ supported }) => supported);

function correlation(a, b) {
  const [x, y] = [a, b].map((values) => {
    const center = average(values.filter((value) => value !== null));
    return values.map((value) => (value ?? center) - center);
  });
  const product = (u, v) => average(u.map((value, row) => value * v[row]));
  return product(x, y) / Math.sqrt(product(x, x) * product(y, y));
}

function judgeGiven(seed, settings) {
  const { students, options, truth } = rosterCourse(seed, settings);
  const { effects, advice } = analyze(students, options);
  const plans = advice.filter(({ feasible }) => feasible);
  const gainOf = ({ changes }) =>
    Object.entries(changes).reduce((sum, [name, change]) => sum + truth[name].effect * change, 0);
  const inert = effects.filter(({ variable }) => truth[variable].effect === 0);
  const empty = rosterCourse(seed, { ...settings, isNull: true });
  return {
    covered: effects.map((effect) => covers(effect, truth[effect.variable].effect)),
    found: effects
      .filter(({ variable }) => Math.abs(truth[variable].standardized) >= STRONG)
      .map(({ supported }) => supported),
    wrong: [inert.some(({ supported }) => supported)],
    claimed: [claimsAny(analyze(empty.students, empty.options))],
    // Students of one course share its errors, so each course counts once.
    stated: plans.length > 0 ? [average(plans.map(({ probability }) => probability))] : [],
    reached:
      plans.length > 0 ? [average(plans.map((plan) => plan.before.exam + gainOf(plan) >= options.goal))] : [],
  };
}

/** A searched formula's true effect is its adjusted slope on the exam without its noise, over all students. */
function judgeSearched(seed, settings) {
  const { students, options, causes, expectedExam, complete } = logCourse(seed, settings);
  const { effects, variables: studied } = analyze(students, options);
  const variables = Object.fromEntries(
    studied.filter(({ formula }) => formula).map(({ name, formula }) => [name, formula]),
  );
  const table = constructVariables(options.events, {
    roster: students,
    variables,
    timeUnit: "days",
    cutoff: options.cutoff,
  });
  const built = Object.fromEntries(Object.keys(variables).map((name) => [name, column(table, name)]));
  const slopeOf = ({ variable, adjustedFor }) =>
    estimateEffect(
      { ...complete, ...built, expectedExam },
      {
        treatment: variable,
        outcome: "expectedExam",
        adjustFor: adjustedFor,
        se: "classical",
        missing: "drop",
      },
    ).estimate;
  const likeness = (effect, { values }) => Math.abs(correlation(built[effect.variable], values));
  const claims = effects.filter(({ supported }) => supported);
  const empty = logCourse(seed, { ...settings, isNull: true });
  return {
    covered: effects.map((effect) => covers(effect, slopeOf(effect))),
    found: causes
      .filter(({ standardized }) => standardized >= STRONG)
      .map((cause) => claims.some((effect) => likeness(effect, cause) > 0.8)),
    wrong: [claims.some((effect) => causes.every((cause) => likeness(effect, cause) < 0.3))],
    claimed: [claimsAny(analyze(empty.students, empty.options))],
    stated: [],
    reached: [],
  };
}

const FIGURES = ["covered", "claimed", "wrong", "found", "stated", "reached"];
const SETTINGS = [
  ...SIZES.map((students) => ({ name: "given", judge: judgeGiven, students })),
  ...SIZES.map((students) => ({ name: "searched", judge: judgeSearched, students })),
  { name: "given, hidden cause", judge: judgeGiven, students: 800, hidden: 0.5 },
];

function printRow(name, students, results) {
  const figures = Object.fromEntries(
    FIGURES.map((figure) => [figure, average(results.flatMap((result) => result[figure]))]),
  );
  const cells = FIGURES.map((figure) =>
    Number.isNaN(figures[figure]) ? "" : `${(100 * figures[figure]).toFixed(1)}%`,
  );
  console.log(`| ${[name, students, results.length, ...cells].join(" | ")} |`);
  return figures;
}

function miss(target) {
  console.error(`Missed: ${target}`);
  process.exitCode = 1;
}

console.log(
  "| Variables | Students | Courses | Intervals cover | Any claim, no causes | Any false claim, some causes | Strong causes found | Advice: stated | Advice: reached |",
);
console.log(`${"|---".repeat(9)}|`);
const byName = new Map();
for (const { name, judge, ...settings } of SETTINGS) {
  if (!pattern.test(`${name} ${settings.students}`)) continue;
  const results = Array.from({ length: courses }, (_, index) =>
    judge(`${settings.students} ${firstSeed + index}`, settings),
  );
  const { found } = printRow(name, settings.students, results);
  if (name === "given" && settings.students === 800 && !(found >= 0.9))
    miss("90% of strong causes at 800 students");
  if (!settings.hidden) byName.set(name, [...(byName.get(name) ?? []), ...results]);
}
for (const [name, results] of byName) {
  const { covered, claimed, stated, reached } = printRow(name, "all", results);
  if (!(covered >= 0.9)) miss(`90% coverage with ${name} variables`);
  if (!(claimed <= 0.05)) miss(`at most 5% of null studies with a claim, with ${name} variables`);
  if (Math.abs(stated - reached) > 0.05) miss("advice within 5 points of its stated probability");
}
