// The CPU time of importing the built package, in fresh processes. CI does not run it: check-size.mjs counts instead.
import { report, run } from "./support.mjs";

const LIMITS = { "@ilp/causal": 200, "@ilp/causal/bkt": 30 };
const LOADERS = { module: "await import", commonjs: "require" };
const RUNS = 11;

for (const [specifier, limit] of Object.entries(LIMITS)) {
  for (const [type, load] of Object.entries(LOADERS)) {
    const code = `
      const start = process.cpuUsage();
      ${load}("${specifier}");
      const { user, system } = process.cpuUsage(start);
      console.log(String((user + system) / 1000));`;
    const time = () => Number(run(process.execPath, [`--input-type=${type}`, "--eval", code]));
    const median = Array.from({ length: RUNS }, time).sort((a, b) => a - b)[RUNS >> 1];
    report(median < limit, `${load}("${specifier}"): median ${median.toFixed(1)} ms of CPU, of ${limit}`);
  }
}
