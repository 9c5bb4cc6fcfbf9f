// Asks the registry for advisories against the runtime dependencies. Any advisory fails.
// Some mirrors have no audit service: that is said, and passes.
import { spawnSync } from "node:child_process";
import { report } from "./support.mjs";

const { stdout } = spawnSync("npm", ["audit", "--omit=dev", "--json"], { encoding: "utf8" });
// npm gives a `message` for a request that failed, and only an `error` for a fault on this side.
const { vulnerabilities, message, error } = JSON.parse(stdout);

if (vulnerabilities) {
  const affected = Object.values(vulnerabilities);
  for (const { name, severity, via } of affected)
    report(
      false,
      `${name} (${severity}): ${via.map((cause) => cause.title ?? `through ${cause}`).join("; ")}`,
    );
  if (affected.length === 0) report(true, "the registry knows no advisory against a runtime dependency");
} else if (message) {
  console.log(`NOT AUDITED: the registry did not answer, so the dependencies are unchecked. ${message}`);
} else report(false, `npm audit could not run: ${error.summary}`);
