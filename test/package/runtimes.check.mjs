// The built package must give the same results everywhere. It needs the build: npm run check:runtimes
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import * as causal from "@ilp/causal";
import { buildSync } from "esbuild";
import { POLICY, serveFiles } from "../../examples/playground/server.mjs";
import { run } from "../../scripts/support.mjs";
import { launchChromium, openPage } from "./browser.mjs";
import { runWorkload } from "./workload.mjs";

/** Engines may round Math.exp and Math.log differently in the last bit, and optimizers carry that along. */
const TOLERANCE = 1e-6;
const expected = runWorkload(causal);

function assertClose(actual, wanted, path = "result") {
  if (typeof wanted === "number" && typeof actual === "number") {
    const isClose = Math.abs(actual - wanted) <= TOLERANCE * Math.max(1, Math.abs(wanted));
    assert.ok(isClose, `${path} is ${actual}, not ${wanted}`);
  } else if (typeof wanted === "object" && wanted !== null) {
    assert.deepEqual(Object.keys(actual), Object.keys(wanted), path);
    for (const key of Object.keys(wanted)) assertClose(actual[key], wanted[key], `${path}.${key}`);
  } else assert.equal(actual, wanted, path);
}

const assertSameResults = (json) => assertClose(JSON.parse(json), JSON.parse(expected));

/** The one file for a page, made as docs/apps/browser.md says. Our own tsconfig.json would lead to the source instead. */
function bundleForPage() {
  const settings = { bundle: true, minify: true, format: "esm", write: false, tsconfigRaw: {} };
  return buildSync({ entryPoints: ["@ilp/causal"], ...settings }).outputFiles[0].text;
}

/** Runs the workload in a page, and tells whether the policy lets scripts use eval and WebAssembly. */
async function runInChromium(policy) {
  const script = `
    import * as causal from "./causal.js";
    import { runWorkload } from "./workload.js";
    const works = (action) => { try { action(); return true; } catch { return false; } };
    const emptyModule = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0);
    window.outcome = {
      allowsEval: works(() => new Function("")),
      allowsWebAssembly: works(() => new WebAssembly.Module(emptyModule)),
      results: runWorkload(causal),
    };`;
  const files = new Map()
    .set("causal.js", bundleForPage())
    .set("index.html", '<!doctype html><script type="module" src="main.js"></script>')
    .set("main.js", script)
    .set("workload.js", readFileSync("test/package/workload.mjs"));
  const browser = await launchChromium();
  const server = await serveFiles(files, { policy });
  try {
    const page = await openPage(browser);
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack));
    await page.goto(server.url);
    assert.deepEqual(errors, []);
    return await page.evaluate(() => window.outcome);
  } finally {
    await browser.close();
    server.close();
  }
}

test("CommonJS gives exactly the results of ESM", () => {
  assert.equal(runWorkload(createRequire(import.meta.url)("@ilp/causal")), expected);
});

test("the source, which the tests cover, gives exactly the results of the build", () => {
  assert.equal(
    run("node_modules/.bin/tsx", ["test/package/print-workload.mjs", "src/index.ts"]).trim(),
    expected,
  );
});

test("Deno, with no permission but reading the package, gives the same results", () => {
  const program = ["test/package/print-workload.mjs", "dist/index.js"];
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1" };
  assertSameResults(
    run("node_modules/.bin/deno", ["run", "--no-lock", "--allow-read=dist", ...program], { env }),
  );
});

test("Chromium gives the same results", async () => {
  const { allowsWebAssembly, results } = await runInChromium("script-src 'self' 'wasm-unsafe-eval'");
  assert.equal(allowsWebAssembly, true);
  assertSameResults(results);
});

test("Chromium gives the same results under the playground's policy, without eval or WebAssembly", async () => {
  const { results, ...permissions } = await runInChromium(POLICY);
  assert.deepEqual(permissions, { allowsEval: false, allowsWebAssembly: false });
  assertSameResults(results);
});
