import { spawnSync } from "node:child_process";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as current from "@ilp/causal";
import { timeCalls } from "./clock.mjs";

const ONE_THREAD = {
  OMP_NUM_THREADS: "1",
  OPENBLAS_NUM_THREADS: "1",
  MKL_NUM_THREADS: "1",
  POLARS_MAX_THREADS: "1",
};

/**
 * Runs a driver from bench/peers, whose last line of output is its best CPU seconds.
 * Returns undefined where the interpreter (`$PYTHON`, `$RSCRIPT`) or the peer is not installed.
 */
export function timePeerScript(script, ...args) {
  const interpreter = script.endsWith(".R")
    ? (process.env.RSCRIPT ?? "Rscript")
    : (process.env.PYTHON ?? "python3");
  const path = fileURLToPath(new URL(`../peers/${script}`, import.meta.url));
  // A pinned OpenBLAS kernel would slow the peer down.
  const { OPENBLAS_CORETYPE: _core, OPENBLAS_L2_SIZE: _cache, ...env } = process.env;
  const { status, stdout } = spawnSync(interpreter, [path, ...args], {
    encoding: "utf8",
    env: { ...env, ...ONE_THREAD },
  });
  return status === 0 ? Number(stdout.trim().split("\n").at(-1)) : undefined;
}

/**
 * An R package as a peer, timed on one call.
 * @param recordedSeconds - Its time where the yardstick read 0.0315, for where it is not installed.
 * @param pathOf - Gives the CSV file, which the call knows as `rows`.
 */
export const rPeer = (name, recordedSeconds, pathOf, ...expressions) => ({
  name,
  recordedSeconds: (recordedSeconds * 0.04) / 0.0315,
  time: () => timePeerScript("call.R", name, pathOf(), ...expressions),
});

/**
 * Release 0.1.0 as the peer of a workload whose `prepare(causal)` and `run(input, causal)` take the library.
 * `$RELEASE` names its built `dist/index.js`. A slow call is made once.
 */
export const againstRelease = ({ recordedSeconds, prepare, run, ...workload }) => ({
  ...workload,
  prepare: () => prepare(current),
  run: (input) => run(input, current),
  peer: {
    name: "release 0.1.0",
    recordedSeconds,
    async time() {
      if (!process.env.RELEASE) return undefined;
      const release = await import(pathToFileURL(process.env.RELEASE).href);
      const input = await prepare(release);
      const { first, best } = await timeCalls(() => run(input, release), 2, recordedSeconds > 2 ? 1 : 3);
      return workload.isCold ? first : best;
    },
  },
});
