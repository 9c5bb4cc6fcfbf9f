import { readFileSync } from "node:fs";
import { fitRegression, parseCsv } from "@ilp/causal";
import { rPeer } from "../support/peers.mjs";
import { workloadFile } from "../support/shared.mjs";

const FIXEST = { estimate: 0.2983040998, se: 0.001060312125 };
const pathOf = workloadFile("multilevel", "absorbed");

export const workloads = [
  {
    name: "fitRegression, 1M rows, two absorbed factors",
    prepare: () => parseCsv(readFileSync(pathOf(), "utf8")),
    run: (marks) =>
      fitRegression(marks, "y ~ x1 + x2 + x3", { absorb: ["pupil", "teacher"], cluster: "teacher" }),
    check: ({ coefficients: [first] }) => ({
      ok: Object.entries(FIXEST).every(([key, value]) => Math.abs(first[key] / value - 1) < 1e-6),
      text: "the same estimate and error",
    }),
    goal: 2,
    peer: rPeer(
      "fixest",
      0.405,
      pathOf,
      "feols(y ~ x1 + x2 + x3 | pupil + teacher, rows, cluster = ~teacher, nthreads = 1)",
    ),
  },
];
