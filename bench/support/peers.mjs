import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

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
