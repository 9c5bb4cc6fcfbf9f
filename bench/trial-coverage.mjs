// Usage: npx tsx bench/trial-coverage.mjs [pattern] [simulations] [seed]. Prints the tables in docs/programs/trials.md.
// It fails if a coverage is outside 93 to 97%, or a planned power is missed by over 5 points.
import { createRandom } from "../src/core/random.ts";
import {
  analyze,
  analyzeTrial,
  assignTrial,
  planTrial,
  simulateCourse,
  simulatePlan,
  toRows,
  trialPower,
} from "../src/index.ts";
import { mean } from "../src/numeric/summary.ts";
import { drawStudents, PRETEST_R2, simulateTrial } from "./support/trials.mjs";

const [pattern = "", simulations = 2000, seed = "report"] = process.argv.slice(2);
const select = (designs) => Object.entries(designs).filter(([name]) => RegExp(pattern).test(name));
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const repeat = (count, size) => new Array(count).fill(size);

const EQUAL = repeat(12, 25);
const UNEQUAL = [8, 10, 12, 15, 18, 20, 24, 28, 32, 38, 45, 50];
const byClass = { assign: { cluster: "room" } };
const inBlocks = { assign: { cluster: "room", block: "block" } };
const pretest = { covariates: ["pretest"] };

const COVERAGE = {
  "12 classes of 25": { sizes: EQUAL, ...byClass },
  "12 classes of 8 to 50": { sizes: UNEQUAL, ...byClass },
  "12 classes of 8 to 50, a pretest": { sizes: UNEQUAL, ...byClass, options: pretest },
  "12 classes of 8 to 50, a covariate of the class": {
    sizes: UNEQUAL,
    ...byClass,
    options: { covariates: ["pretest", "experience"] },
  },
  "12 classes of 25, 70% pass": { sizes: EQUAL, passRate: 0.7, ...byClass },
  "12 classes of 8 to 50, 85% pass, a pretest": {
    sizes: UNEQUAL,
    passRate: 0.85,
    ...byClass,
    options: pretest,
  },
  "12 classes of 8 to 50, 4 treated": { sizes: UNEQUAL, assign: { cluster: "room", shares: [2, 1] } },
  "12 classes of 8 to 50, in pairs": { sizes: UNEQUAL, perBlock: 2, ...inBlocks, options: pretest },
  "12 classes of 8 to 50, three arms": {
    sizes: UNEQUAL,
    assign: { cluster: "room", arms: ["control", "a", "b"] },
  },
  "12 classes of 8 to 50, 60% take it up": {
    sizes: UNEQUAL,
    uptake: 0.6,
    ...byClass,
    options: { ...pretest, treatment: "took", assigned: "arm" },
  },
  "11 classes of 20 and one of 200": { sizes: [...repeat(11, 20), 200], ...byClass },
  "6 classes of 10 to 45": { sizes: [10, 15, 20, 28, 38, 45], ...byClass },
  "40 students, a pretest": { sizes: [40], icc: 0, options: pretest },
  "60 students, 70% pass": { sizes: [60], icc: 0, passRate: 0.7 },
  "100 students, 10 treated, varying effects": {
    sizes: [100],
    icc: 0,
    spread: 1,
    assign: { shares: [9, 1] },
    options: pretest,
  },
  "Students within 12 classes, a pretest": {
    sizes: UNEQUAL,
    perBlock: 1,
    assign: { block: "block" },
    options: pretest,
  },
};

function runTrial(design, random) {
  const { rows, truth } = simulateTrial(design, random);
  const { block, cluster } = design.assign ?? {};
  return {
    truth,
    ...analyzeTrial(rows, { outcome: "outcome", treatment: "arm", block, cluster, ...design.options }),
  };
}

console.log("| Trial | Coverage | Untrusted | Coverage of the rest |\n|---|---|---|---|");
for (const [name, design] of select(COVERAGE)) {
  const random = createRandom(seed, name);
  let [covered, trusted, both] = [0, 0, 0];
  for (let run = 0; run < simulations; run++) {
    const { truth, interval, verdict } = runTrial(design, random);
    const [covers, isTrusted] = [interval[0] <= truth && truth <= interval[1], verdict !== "untrusted"];
    [covered, trusted, both] = [covered + covers, trusted + isTrusted, both + (covers && isTrusted)];
  }
  const shares = [covered / simulations, 1 - trusted / simulations, both / trusted];
  console.log(
    `| ${name} | ${shares.map((share) => (Number.isNaN(share) ? "–" : percent(share))).join(" | ")} |`,
  );
  if (trusted > simulations / 2 && Math.abs(both / trusted - 0.95) > 0.02) process.exitCode = 1;
}

/** Trials of the size that `trialPower` asks for. In whole units, their power is a little over the target. */
const fromAssumptions = (assumed, designOf) => (random) => {
  const { unitsNeeded: units } = trialPower({ ...assumed, r2: PRETEST_R2 });
  const { power } = trialPower({ ...assumed, r2: PRETEST_R2, units });
  const design = { ...designOf(units), effect: assumed.effect, options: pretest };
  return Array.from({ length: simulations / 2 }, () => ({ power, ...runTrial(design, random) }));
};

const TRIALS_PER_STUDY = 10;
const UPTAKE = 0.7;

/** Plans from each study that supports the finding, and runs the plan on new students. */
function followPlans({ study, question, enroll }, random) {
  if (!study.effects.some(({ variable, supported }) => supported && variable === question.behavior))
    return [];
  const plan = planTrial(JSON.parse(JSON.stringify(study)), { ...question, uptake: UPTAKE });
  const cluster = plan.design === "cluster" ? "section" : undefined;
  return Array.from({ length: TRIALS_PER_STUDY }, () => {
    const students = enroll(plan.unitsNeeded);
    const roster = students.map(({ section, gpa }, student) => ({ student, section, gpa }));
    const term = toRows(assignTrial(roster, { cluster, covariates: [], seed: random.below(1e9) }));
    for (const row of term)
      row.exam = students[row.student].examWith(
        row.arm === "treatment" && random.uniform() < UPTAKE ? question.change : 0,
      );
    return {
      power: plan.power,
      ...analyzeTrial(term, { outcome: "exam", treatment: "arm", covariates: plan.covariates, cluster }),
    };
  });
}

const fromStudies = (studyOf) => (random) =>
  Array.from({ length: simulations / 20 }, () => followPlans(studyOf(random), random)).flat();

const rosterStudy = (students, course, design) => (random) => {
  const roster = drawStudents({ students }, course, random).map(({ examWith, ...row }) => ({
    ...row,
    exam: examWith(0),
  }));
  const options = {
    outcome: "exam",
    background: ["gpa"],
    behavior: ["hours"],
    cluster: "section",
    replicates: 20,
  };
  return {
    study: analyze(roster, options),
    question: { behavior: "hours", change: 8, design },
    enroll: (units) =>
      drawStudents({ [design === "cluster" ? "sections" : "students"]: units }, course, random),
  };
};

/** A seed fixes a course's habits, so a larger course of that seed holds further students of it. */
const logStudy = (scenario) => (random) => {
  const settings = { scenario, seed: random.below(1e9) };
  const [course, larger] = [400, 1400].map((students) => simulateCourse({ ...settings, students }));
  const [behavior] = course.truth.causes;
  const pool = toRows(larger.students)
    .slice(400)
    .map(({ student, gpa }) => ({
      section: "",
      gpa,
      examWith: (more) => simulatePlan(larger, student, { [behavior]: more }),
    }));
  return {
    study: analyze(course.students, { ...course.options, actions: {}, replicates: 20 }),
    question: { behavior, change: scenario === "dropout" ? 48 : 18 },
    enroll: (units) => Array.from({ length: units }, () => pool[random.below(pool.length)]),
  };
};

const POWER = {
  "trialPower, students": fromAssumptions({ design: "individual", effect: 0.4 }, (units) => ({
    sizes: [units],
    icc: 0,
  })),
  "trialPower, classes": fromAssumptions(
    { design: "cluster", effect: 0.6, size: 25, icc: 0.15, r2Cluster: PRETEST_R2 },
    (units) => ({ sizes: repeat(units, 25), ...byClass }),
  ),
  "trialPower, sites": fromAssumptions(
    { design: "multisite", effect: 0.2, size: 20, icc: 0.15 },
    (units) => ({ sizes: repeat(units, 20), perBlock: 1, assign: { block: "block" } }),
  ),
  "planTrial, students": fromStudies(rosterStudy(400, { strength: 8 }, "individual")),
  "planTrial, students, a finding that is often missed": fromStudies(
    rosterStudy(200, { strength: 5 }, "individual"),
  ),
  "planTrial, students, pass/fail": fromStudies(
    rosterStudy(600, { strength: 8, passMark: 58 }, "individual"),
  ),
  "planTrial, sections": fromStudies(rosterStudy(400, { strength: 10 }, "cluster")),
  "planTrial, a log with a hidden trait": fromStudies(logStudy("trait")),
  "planTrial, a log with leavers": fromStudies(logStudy("dropout")),
};

console.log("\n| Plan | Trials | Planned power | Found the effect |\n|---|---|---|---|");
for (const [name, run] of select(POWER)) {
  const trials = run(createRandom(seed, name));
  const planned = mean(trials.map(({ power }) => power));
  const found = mean(trials.map(({ verdict }) => Number(verdict === "raised")));
  console.log(`| ${name} | ${trials.length} | ${percent(planned)} | ${percent(found)} |`);
  if (!(Math.abs(found - planned) <= 0.05)) process.exitCode = 1;
}
