import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { fitBkt, parseCsv, practiceBkt, startBkt } from "@ilp/causal";
import { againstRelease } from "../support/peers.mjs";
import { readShared, sharedPath } from "../support/shared.mjs";

const assistments = () => parseCsv(readShared("data/tutoring/assistments-2009-train.csv"));

function assistments2017(causal) {
  const packed = readFileSync(sharedPath("data/tutoring/assistments-2017-train.csv.gz"));
  return causal.parseCsv(gunzipSync(packed).toString());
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

/** On one skill alone, `practiceBkt` follows every answer. */
function agreesSkillBySkill(practices, model) {
  const gaps = model.skills.map((skill, at) => {
    const alone = {
      ...model,
      skills: [skill],
      parameters: skill.parameters,
      logLikelihood: skill.logLikelihood,
    };
    const [{ practice }] = practiceBkt(alone, startBkt(alone));
    return practice === practices[at].practice ? 0 : Math.abs(practices[at].practice / practice - 1);
  });
  const [typical, worst] = [gaps.toSorted((a, b) => a - b)[gaps.length >> 1], Math.max(...gaps)];
  const text = `typically ${(100 * typical).toFixed(1)}% from each skill alone, at most ${(100 * worst).toFixed(1)}%`;
  return { ok: typical < 0.01 && worst < 0.05, text };
}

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
  againstRelease({
    name: "practiceBkt, the 93 skills of ASSISTments 2017",
    prepare: (causal) => causal.fitBkt(assistments2017(causal)),
    run: (model, causal) => causal.practiceBkt(model, causal.startBkt(model)),
    check: agreesSkillBySkill,
    goal: 100,
    recordedSeconds: 4.5,
  }),
  againstRelease({
    name: "fitContextualBkt, 737,000 answers",
    prepare: assistments2017,
    run: (log, causal) => causal.fitContextualBkt(log),
    // The release, which regresses on every answer, reaches -459,475.
    check: reaches(-459_600),
    goal: 4,
    recordedSeconds: 10.5,
  }),
];
