import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { fitIrt, parseCsv } from "@ilp/causal";
import { rPeer } from "../support/peers.mjs";
import { sharedPath, workloadFile } from "../support/shared.mjs";

const WIDEN =
  "with(rows, replace(matrix(NA, max(learner) + 1, max(item) + 1, dimnames = list(NULL, paste0('i', 0:max(item)))), cbind(learner, item) + 1, score))";

function workload(name, size, goal, seconds, logLikelihood) {
  const pathOf = workloadFile("irt", name);
  return {
    name: `fitIrt, 2PL, ${size}`,
    prepare: () => parseCsv(readFileSync(pathOf(), "utf8")),
    run: (log) => fitIrt(log, { student: "learner", score: "score" }),
    check: (fit) => ({
      ok: fit.logLikelihood >= logLikelihood - 0.01 && fit.errors === "full",
      text: `log-likelihood ${fit.logLikelihood.toFixed(3)}, with standard errors`,
    }),
    goal,
    peer: rPeer("mirt", seconds, pathOf, "mirt(rows, 1, '2PL', verbose = FALSE)", WIDEN),
  };
}

export const workloads = [
  workload("dense", "20,000 students and 60 items", 10, 3.659, -648262.8965),
  workload("sparse", "50,000 students, each with 30 of 500 items", 20, 25.097, -838764.8525),
  {
    name: "fitIrt, 2PL, the 48,080 items of Algebra 2005",
    prepare: () =>
      parseCsv(gunzipSync(readFileSync(sharedPath("data/tutoring/algebra-2005.csv.gz"))).toString()),
    run: (log) => fitIrt(log),
    check: ({ converged }) => ({ ok: converged, text: converged ? "converged" : "not converged" }),
    limitSeconds: 8,
  },
];
