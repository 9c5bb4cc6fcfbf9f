import { readFileSync } from "node:fs";
import { join } from "node:path";
import { analyzeTrial, parseCsv } from "@ilp/causal";
import { generatedWorkloads } from "../support/shared.mjs";

/** estimatr's time goes with a yardstick of 0.0307, and recorded times with one of 0.04. */
const ESTIMATR_SECONDS = (1.779 * 0.04) / 0.0307;
const ESTIMATR = { estimate: 0.170409562, se: 0.04093153468, df: 397.9997141 };

export const workloads = [
  {
    name: "analyzeTrial, 400 schools of 250, Lin and CR2",
    prepare() {
      const folder = generatedWorkloads("designs", "designs/make-workloads.mjs");
      return parseCsv(readFileSync(join(folder, "cluster-trial.csv"), "utf8"));
    },
    run: (pupils) =>
      analyzeTrial(pupils, {
        outcome: "y",
        treatment: "a",
        covariates: ["x1", "x2", "x3"],
        cluster: "school",
      }),
    check(trial) {
      const ok = Object.entries(ESTIMATR).every(([name, value]) => Math.abs(trial[name] / value - 1) < 1e-6);
      return {
        ok,
        text: ok ? "the same estimate, error and df" : `estimate ${trial.estimate}, error ${trial.se}`,
      };
    },
    goal: 20,
    peer: { name: "estimatr", recordedSeconds: ESTIMATR_SECONDS },
  },
];
