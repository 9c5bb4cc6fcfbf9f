import { readFileSync } from "node:fs";
import { fitCox, parseCsv } from "@ilp/causal";
import { rPeer } from "../support/peers.mjs";
import { workloadFile } from "../support/shared.mjs";

const SURVIVAL = { logLikelihood: -1017402.825, estimate: 0.5027748106 };
const TERMS = Array.from({ length: 10 }, (_, j) => `x${j}`).join(" + ");
const pathOf = workloadFile("multilevel", "cox");

export const workloads = [
  {
    name: "fitCox, 200,000 rows",
    prepare: () => parseCsv(readFileSync(pathOf(), "utf8")),
    run: (stays) => fitCox(stays, `~ ${TERMS}`, { time: "days", event: "left" }),
    check: ({ logLikelihood, coefficients: [{ estimate }] }) => ({
      ok:
        Math.abs(logLikelihood - SURVIVAL.logLikelihood) < 0.01 &&
        Math.abs(estimate - SURVIVAL.estimate) < 1e-6,
      text: "the same likelihood and estimate",
    }),
    goal: 5,
    peer: rPeer("survival", 0.735, pathOf, `coxph(Surv(days, left) ~ ${TERMS}, rows)`),
  },
];
