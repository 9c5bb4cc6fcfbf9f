// Usage: npm run bench [-- area [pattern]]. Prints a Markdown table per file of bench/areas.
//
// An area exports `workloads`, each with:
//   name
//   prepare()               builds the input, untimed
//   run(input)              the timed call
//   check(result, input)    optional: { ok, text } on whether the result is as good as the peer's
//   goal                    how many times faster than the peer; or `limitSeconds` where there is no peer
//   isCold                  optional: the ratio is of first calls
//   peer                    { name, recordedSeconds, time(input) }; `time` is optional, and gives
//                           undefined where the peer is not installed
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { timeCalls } from "./support/clock.mjs";
import { sharedPath } from "./support/shared.mjs";

const RECORDED_YARDSTICK = 0.04;
const round = (value) => Number(value.toPrecision(3));
const workloadsOf = async (area) => (await import(`./areas/${area}.mjs`)).workloads;

async function measureYardstick() {
  const { yardstick } = await import(pathToFileURL(sharedPath("reference/yardstick.mjs")).href);
  return yardstick();
}

async function timePeer(peer, input, yardstickBefore) {
  const seconds = await peer.time?.(input);
  if (seconds !== undefined) return { seconds, mark: "" };
  // A full heap slows the yardstick, which would flatter us, so the quicker reading counts.
  const yardstick = Math.min(yardstickBefore, await measureYardstick());
  return { seconds: (peer.recordedSeconds * yardstick) / RECORDED_YARDSTICK, mark: " (est.)" };
}

async function measure({ name, prepare, run, check, goal, limitSeconds, isCold, peer }) {
  const yardstick = peer && (await measureYardstick());
  const input = await prepare();
  const { first, best, result } = await timeCalls(() => run(input));
  const quality = (await check?.(result, input)) ?? { ok: true, text: "" };
  let comparison = ["", "", "", `${limitSeconds} s`];
  let isFastEnough = best <= limitSeconds;
  if (peer) {
    const { seconds, mark } = await timePeer(peer, input, yardstick);
    const ratio = seconds / (isCold ? first : best);
    comparison = [peer.name, `${round(seconds)}${mark}`, `${round(ratio)}x`, `${goal}x`];
    isFastEnough = ratio >= goal;
  }
  const verdict = isFastEnough && quality.ok ? "yes" : "NO";
  console.log(`| ${[name, round(first), round(best), ...comparison, quality.text, verdict].join(" | ")} |`);
}

async function runArea(area, pattern) {
  console.log(`\n### ${area}\n`);
  console.log("| Work | First call, s | Best, s | Peer | Peer, s | Ratio | Goal | Result | Met |");
  console.log(`${"|---".repeat(9)}|`);
  for (const [index, { name }] of (await workloadsOf(area)).entries()) {
    if (!pattern.test(name)) continue;
    // A process each, so that the first call is cold and no workload inherits another's heap.
    const args = [...process.execArgv, fileURLToPath(import.meta.url), "--one", area, String(index)];
    if (spawnSync(process.execPath, args, { stdio: "inherit" }).status !== 0) process.exitCode = 1;
  }
}

const [first, second, third] = process.argv.slice(2);
if (first === "--one") {
  await measure((await workloadsOf(second))[Number(third)]);
} else {
  const everyArea = readdirSync(new URL("areas", import.meta.url)).map((file) => file.replace(".mjs", ""));
  const hasShared = existsSync(sharedPath("reference"));
  if (!hasShared) console.log("Without ../shared, only the simulated study is timed.");
  for (const area of first ? [first] : hasShared ? everyArea : ["study"])
    await runArea(area, RegExp(second ?? ""));
}
