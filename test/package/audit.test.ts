import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";

const version = JSON.parse(readFileSync("package.json", "utf8")).dependencies.jstat;

/** Runs the audit against a registry of our own, which gives this answer to the request for advisories. */
async function audit(status, advisories) {
  const server = createServer((request, response) => {
    const isAudit = request.method === "POST";
    const body = isAudit ? advisories : { name: "jstat", versions: { [version]: { version } } };
    response
      .writeHead(isAudit ? status : 200, { "Content-Type": "application/json" })
      .end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cache = mkdtempSync(join(tmpdir(), "ilp-causal-"));
  const env = {
    ...process.env,
    npm_config_registry: `http://127.0.0.1:${server.address().port}/`,
    npm_config_noproxy: "127.0.0.1",
    npm_config_cache: cache,
    npm_config_loglevel: "silent",
    npm_config_update_notifier: "false",
  };
  const result = await new Promise((resolve) => {
    execFile(process.execPath, ["scripts/check-audit.mjs"], { env }, (error, printed) =>
      resolve({ passed: !error, printed }),
    );
  });
  server.close();
  rmSync(cache, { recursive: true });
  return result;
}

describe("the audit of dependencies", () => {
  it("passes when the registry knows no advisory", async () => {
    expect(await audit(200, {})).toEqual({ passed: true, printed: expect.stringMatching(/^ok/) });
  });

  it("fails on an advisory, however mild", async () => {
    const advisory = { id: 1, title: "A made-up flaw", severity: "low", vulnerable_versions: "*" };
    expect(await audit(200, { jstat: [advisory] })).toEqual({
      passed: false,
      printed: "FAILED jstat (low): A made-up flaw\n",
    });
  });

  it("says so when the registry does not answer", async () => {
    expect(await audit(405, {})).toEqual({ passed: true, printed: expect.stringMatching(/^NOT AUDITED/) });
  });
});
