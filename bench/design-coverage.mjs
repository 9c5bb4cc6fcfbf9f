// Usage: npx tsx bench/design-coverage.mjs [pattern] [simulations] [seed]. Prints the tables in docs/programs/designs.md.
// It fails if, in a sound design that is mostly trusted, the trusted intervals cover outside 93 to 97%.
import { createRandom } from "../src/core/random.ts";
import { differenceInDifferences, matchRows, regressionDiscontinuity } from "../src/methods/designs/index.ts";
import { simulatePlacement, simulateRollout, simulateTutoring } from "./support/designs.mjs";

const [pattern = "", simulations = 2000, seed = "report"] = process.argv.slice(2);
const repeat = (count, value) => new Array(count).fill(value);

const rollout = (design, options) => (random) => {
  const { rows, truth } = simulateRollout(design, random);
  return {
    truth,
    ...differenceInDifferences(rows, {
      outcome: "score",
      unit: "unit",
      time: "year",
      cohort: "cohort",
      ...options,
    }),
  };
};
const cutoff = (design, options) => (random) => {
  const { rows, truth } = simulatePlacement(design, random);
  return {
    truth,
    ...regressionDiscontinuity(rows, {
      outcome: "exam",
      running: "mark",
      cutoff: 45,
      treated: "below",
      ...options,
    }),
  };
};
/** The conclusion rests on the adjusted estimate. With `plain`, the result's own is judged. */
const matching =
  (design, { plain, ...options } = {}) =>
  (random) => {
    const { rows, truth } = simulateTutoring(design, random);
    const matched = matchRows(rows, {
      treatment: "tutored",
      outcome: "exam",
      covariates: ["pretest", "gpa", "works"],
      ...options,
    });
    return { truth, ...matched, ...(plain ? {} : matched.adjusted) };
  };

const HALF = [...repeat(6, 3), ...repeat(6, 0)];
const STAGGERED = [3, 3, 4, 4, 4, 5, 5, 5, 0, 0, 0, 0];
const SIZES = [8, 50, 12, 38, 18, 28, 10, 45, 15, 32, 20, 24];
const poverty = { covariates: ["poverty"] };

const SOUND = {
  "Rollout: 12 schools, two years": rollout({ cohorts: HALF.map((year) => year && 2), years: 2 }),
  "Rollout: 12 schools, 4 start at once": rollout({ cohorts: [...repeat(4, 4), ...repeat(8, 0)], years: 6 }),
  "Rollout: 12 schools, staggered": rollout({ cohorts: STAGGERED, years: 6 }),
  "Rollout: 12 schools, staggered, a growing effect": rollout({ cohorts: STAGGERED, years: 6, growth: 0.15 }),
  "Rollout: 12 schools, all start in the end": rollout({
    cohorts: [3, 4, 5, 6].flatMap((year) => repeat(3, year)),
    years: 6,
  }),
  "Rollout: 12 schools, 10% of years missed": rollout({ cohorts: STAGGERED, years: 6, missed: 0.1 }),
  "Rollout: 12 schools, adopters twice as noisy": rollout({ cohorts: HALF, years: 5, noise: 2 }),
  "Rollout: 12 schools, a covariate": rollout({ cohorts: HALF, years: 4, slope: 0.2 }, poverty),
  "Rollout: 12 classes of 8 to 50 students": rollout(
    { cohorts: HALF, years: 4, students: SIZES },
    { cluster: "school" },
  ),
  "Rollout: 60 schools, staggered, a covariate": rollout(
    { cohorts: repeat(5, STAGGERED).flat(), years: 5, slope: 0.2 },
    poverty,
  ),
  "Cutoff: 300 students in all": cutoff({ students: 300 }),
  "Cutoff: 800 students, about 300 near it": cutoff({ students: 800 }),
  "Cutoff: 800, a bending trend": cutoff({ students: 800, bend: 1 }),
  "Cutoff: 800, a covariate, 12 schools": cutoff(
    { students: 800, schools: 12 },
    { covariates: ["gpa"], cluster: "school" },
  ),
  "Cutoff: 800, a covariate": cutoff({ students: 800 }, { covariates: ["gpa"] }),
  "Cutoff: 800, 80% keep to the rule": cutoff({ students: 800, followed: 0.8 }, { treatment: "course" }),
  "Cutoff: 800, pass or fail": cutoff({ students: 800, passMark: 58 }),
  "Cutoff: 800, whole marks": cutoff({ students: 800, step: 1 }),
  "Cutoff: 800, about 20 distinct marks": cutoff({ students: 800, step: 3, bend: 0.5 }),
  "Matching: 300 students": matching({ students: 300 }),
  "Matching: 300, the plain difference": matching({ students: 300 }, { plain: true }),
  "Matching: 300, strong selection, a caliper": matching(
    { students: 300, selection: 1.2, bend: 0.1 },
    { caliper: 0.2 },
  ),
  "Matching: 300, two each, with replacement": matching({ students: 300 }, { replace: true, ratio: 2 }),
  "Matching: 300, Mahalanobis": matching({ students: 300 }, { distance: "mahalanobis" }),
  "Matching: 12 classes of 25": matching({ students: 300, classes: 12 }, { cluster: "room", caliper: 0.2 }),
};

const BROKEN = {
  "Rollout: 12 schools, adopters already gaining 0.3 a year": rollout({
    cohorts: STAGGERED,
    years: 6,
    drift: 0.3,
  }),
  "Rollout: 60 schools, adopters already gaining 0.15 a year": rollout({
    cohorts: repeat(5, STAGGERED).flat(),
    years: 6,
    drift: 0.15,
  }),
  "Cutoff: 2,000 students, half of near misses marked up": cutoff({ students: 2000, lifted: 0.5 }),
  "Cutoff: 800, whole marks, half of near misses marked up": cutoff({ students: 800, step: 1, lifted: 0.5 }),
  "Matching: 300, strong selection, no caliper": matching({ students: 300, selection: 2, bend: 0.1 }),
};

const percent = (share) => (Number.isNaN(share) ? "–" : `${(100 * share).toFixed(1)}%`);

for (const [heading, designs] of Object.entries({ "Sound design": SOUND, "Broken design": BROKEN })) {
  console.log(`\n| ${heading} | Coverage | Untrusted | Coverage of the rest |\n|---|---|---|---|`);
  for (const [name, run] of Object.entries(designs).filter(([own]) => RegExp(pattern).test(own))) {
    const random = createRandom(seed, name);
    let [covered, trusted, both] = [0, 0, 0];
    for (let count = 0; count < simulations; count++) {
      const { truth, interval, verdict } = run(random);
      const [covers, isTrusted] = [interval[0] <= truth && truth <= interval[1], verdict !== "untrusted"];
      [covered, trusted, both] = [covered + covers, trusted + isTrusted, both + (covers && isTrusted)];
    }
    const shares = [covered / simulations, 1 - trusted / simulations, both / trusted];
    console.log(`| ${name} | ${shares.map(percent).join(" | ")} |`);
    if (designs === SOUND && trusted > simulations / 2 && Math.abs(both / trusted - 0.95) > 0.02)
      process.exitCode = 1;
  }
}
