import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fitIrt, parseCsv } from "@ilp/causal";
import { generatedWorkloads } from "../support/shared.mjs";

/** mirt was timed at a yardstick of 0.0315, and run.mjs scales from 0.04. */
const TO_USUAL_YARDSTICK = 0.04 / 0.0315;

const workload = (name, size, goal, seconds, logLikelihood) => ({
  name: `fitIrt, 2PL, ${size}`,
  prepare: () =>
    parseCsv(readFileSync(join(generatedWorkloads("irt", "irt/make-workloads.mjs"), `${name}.csv`), "utf8")),
  run: (log) => fitIrt(log, { student: "learner", score: "score" }),
  check: (fit) => ({
    ok: fit.logLikelihood >= logLikelihood - 0.01 && fit.errors === "full",
    text: `log-likelihood ${fit.logLikelihood.toFixed(3)}, with standard errors`,
  }),
  goal,
  peer: { name: "mirt", recordedSeconds: seconds * TO_USUAL_YARDSTICK },
});

export const workloads = [
  workload("dense", "20,000 students and 60 items", 10, 3.659, -648262.8965),
  workload("sparse", "50,000 students, each with 30 of 500 items", 20, 25.097, -838764.8525),
];
