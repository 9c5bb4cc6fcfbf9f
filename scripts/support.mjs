import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Runs a program and returns what it printed. Its errors go to ours, and a failure throws. */
export function run(program, args, options = {}) {
  const stdio = ["ignore", "pipe", "inherit"];
  return execFileSync(program, args, { encoding: "utf8", maxBuffer: 2 ** 28, stdio, ...options });
}

export function inTemporaryFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), "ilp-causal-"));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Prints one line of a check. A failure lets the other lines run, and fails the process at its end. */
export function report(isOk, text) {
  console.log(`${isOk ? "ok    " : "FAILED"} ${text}`);
  if (!isOk) process.exitCode = 1;
}

/** Reports whether `work` runs without throwing. */
export function attempt(title, work) {
  try {
    work();
    report(true, title);
  } catch (error) {
    report(false, `${title}\n${error.stdout?.slice(-4000) ?? ""}${error.message}`);
  }
}
