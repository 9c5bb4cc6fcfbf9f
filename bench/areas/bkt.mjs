import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { fitBkt, fitContextualBkt, parseCsv, practiceBkt, startBkt } from "@ilp/causal";
import { readShared, sharedPath } from "../support/shared.mjs";

const assistments = () => parseCsv(readShared("data/tutoring/assistments-2009-train.csv"));

function assistments2017() {
  const packed = readFileSync(sharedPath("data/tutoring/assistments-2017-train.csv.gz"));
  return parseCsv(gunzipSync(packed).toString());
}

function simulated() {
  const generator = sharedPath("reference/tutoring/simulate-bkt.mjs");
  return parseCsv(execFileSync(process.execPath, [generator], { encoding: "utf8", maxBuffer: 2 ** 27 }));
}

const reaches =
  (least) =>
  ({ logLikelihood }) => ({
    ok: logLikelihood >= least,
    text: `log-likelihood ${logLikelihood.toFixed(1)}`,
  });

// Both peers must be compiled from their sources, so their recorded times are scaled instead.
export const workloads = [
  {
    name: "fitBkt, ASSISTments",
    prepare: assistments,
    run: (log) => fitBkt(log, { shrinkage: 0 }),
    check: reaches(-123_760),
    goal: 4,
    peer: { name: "pyBKT (C++), five starts", recordedSeconds: 1.265 },
  },
  {
    name: "fitBkt, ASSISTments, one start",
    prepare: assistments,
    run: (log) => fitBkt(log, { starts: 1, shrinkage: 0 }),
    check: reaches(-124_321),
    goal: 2,
    peer: { name: "hmm-scalable", recordedSeconds: 0.135 },
  },
  {
    name: "fitBkt, 5M simulated answers",
    prepare: simulated,
    run: (log) => fitBkt(log, { shrinkage: 0 }),
    check: reaches(-2_380_760),
    goal: 2,
    peer: { name: "hmm-scalable", recordedSeconds: 2.82 },
  },
  {
    name: "practiceBkt, the 93 skills of ASSISTments 2017",
    prepare: () => fitBkt(assistments2017()),
    run: (model) => practiceBkt(model, startBkt(model)),
    goal: 100,
    peer: { name: "release 0.1.0", recordedSeconds: 4.5 },
  },
  {
    name: "fitContextualBkt, 737,000 answers",
    prepare: assistments2017,
    run: (log) => fitContextualBkt(log),
    goal: 4,
    peer: { name: "release 0.1.0", recordedSeconds: 10.5 },
  },
];
