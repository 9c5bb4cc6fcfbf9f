import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const sharedPath = (path) => fileURLToPath(new URL(`../../../shared/${path}`, import.meta.url));
export const readShared = (path) => readFileSync(sharedPath(path), "utf8");

/** A scratch folder that `fill(folder)` writes once, and later runs reuse. */
export function scratchFolder(name, fill) {
  const folder = join(tmpdir(), "ilp-causal-bench", name);
  const marker = join(folder, "complete");
  if (!existsSync(marker)) {
    mkdirSync(folder, { recursive: true });
    fill(folder);
    mkdirSync(marker);
  }
  return folder;
}

/** Runs one of the reference workload generators; `argumentsFor(folder)` gives its command line. */
export function generatedWorkloads(name, script, argumentsFor = (folder) => [folder]) {
  return scratchFolder(name, (folder) =>
    execFileSync(process.execPath, [sharedPath(`reference/${script}`), ...argumentsFor(folder)]),
  );
}

/** Gives the path of one generated file of a reference area, when it is needed. */
export const workloadFile = (area, name) => () =>
  join(generatedWorkloads(area, `${area}/make-workloads.mjs`), `${name}.csv`);
