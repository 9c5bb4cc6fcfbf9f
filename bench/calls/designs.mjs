import { analyze, assignTrial, createTable, simulateCourse } from "@ilp/causal";
import { simulateRollout } from "../support/designs.mjs";
import { createRandom, drawRoster, onRosters, readTable, series } from "../support/every-draw.mjs";

const DROP = { missing: "drop" };

export const INPUTS = {
  trialSize: { dimensions: { clusters: 1000 }, build: (size) => size },
  trial: {
    dimensions: { rows: 20_000, clusters: 1000, columns: 3 },
    files: ["designs/star.csv"],
    build(size) {
      if (size.file) {
        const term = readTable(size.file, { arm: "small", exam: "read" });
        return { term, cluster: "class", covariates: ["female", "freeLunch", "experience"] };
      }
      const { data, covariates } = drawRoster(size);
      return { term: assignTrial(data, { cluster: "school" }), cluster: "school", covariates };
    },
  },
  rollout: {
    dimensions: { clusters: 1000, years: 6, cohorts: 3 },
    files: ["designs/minimum-wage.csv"],
    build({ clusters, years, cohorts: count, file }) {
      if (file) return { data: readTable(file, { school: "county", score: "lemp" }) };
      const cohorts = series(clusters, (school) => school % (count + 1)).map((own) => own && own + 2);
      const { rows } = simulateRollout({ cohorts, years: Math.max(years, count + 3) }, createRandom());
      return { data: createTable(rows) };
    },
  },
  finding: {
    dimensions: { students: 200 },
    build(size) {
      const { students, options } = simulateCourse(size);
      return { study: analyze(students, options) };
    },
  },
};

export const BY_INPUT = {
  trialSize: {
    trialPower: (run, { clusters }) =>
      run({ design: "cluster", effect: 0.05, units: clusters, size: 60, icc: 0.2 }),
  },
  trial: {
    analyzeTrial: (run, { term, cluster, covariates }) =>
      run(term, { outcome: "exam", treatment: "arm", covariates, cluster, ...DROP }),
  },
  ...onRosters({
    assignTrial: (run, { data }) => run(data, { block: "school" }),
    analyzeTrial: (run, { data, covariates }) =>
      run(data, { outcome: "exam", treatment: "offer", covariates, ...DROP }),
    "analyzeTrial/blocks": (run, { data, numbers }) =>
      run(data, { outcome: "exam", treatment: "offer", covariates: numbers, block: "school", ...DROP }),
    regressionDiscontinuity: (run, { data, covariates }) =>
      run(data, {
        outcome: "exam",
        running: "dose",
        cutoff: 1,
        treated: "above",
        covariates,
        cluster: "school",
        ...DROP,
      }),
    matchRows: (run, { data, covariates }) =>
      run(data, { treatment: "tutored", outcome: "exam", covariates, ...DROP }),
  }),
  rollout: {
    differenceInDifferences: (run, { data }) =>
      run(data, { outcome: "score", unit: "school", time: "year", cohort: "cohort" }),
  },
  finding: { planTrial: (run, { study }) => run(study, { behavior: "activeDays", change: 5 }) },
};
