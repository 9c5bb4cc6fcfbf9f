// Lints the packed tarball. Then installs it, and the repository's git URL, into empty folders and uses each.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { entries } from "./manifest.mjs";
import { findBrokenLinks, listPages } from "./manual.mjs";
import { attempt, inTemporaryFolder, run } from "./support.mjs";

const tool = (name) => resolve("node_modules/.bin", name);

/** Compiles only if each subpath declares every name that it was released with, and runs only if it exports them. */
function useReleasedNames() {
  const released = JSON.parse(readFileSync("test/package/released-names.json", "utf8"));
  const exports = Object.entries(released).map(([subpath, { values, types }]) => {
    const names = [...values, ...types.map((name) => `type ${name}`)];
    return `export { ${names.join(", ")} } from "@ilp/causal/${subpath}";\n`;
  });
  return exports.join("");
}

/** The top of a refusal's stack must lead to the line of the shipped source that made it. */
function checkSourceMap(type, load, cwd) {
  const code = `try { (${load}("@ilp/causal")).parseCsv('a\\n"1'); } catch (error) { console.log(error.stack); }`;
  const stack = run(process.execPath, ["--enable-source-maps", `--input-type=${type}`, "--eval", code], {
    cwd,
  });
  const [, path, line] = stack.match(/^ +at .*(node_modules.+\.ts):(\d+):/m) ?? assert.fail(stack);
  assert.match(readFileSync(join(cwd, path), "utf8").split("\n")[line - 1], /new CausalError/);
}

/** Every page must be installed, with all that it shows or links to. */
function checkManual(installed) {
  const pages = [...listPages(), "CHANGELOG.md"].map((page) => join(installed, page));
  assert.deepEqual(pages.flatMap(findBrokenLinks), []);
}

function installAndUse(source, cwd) {
  mkdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), '{ "private": true }');
  run("npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", source], { cwd });
  cpSync("test/package/consumer", cwd, { recursive: true });
  // As .mts and .cts, one program checks and runs both the ESM and the CommonJS build.
  const programs = ["use.mts", "use.cts", "names.mts", "names.cts"];
  for (const extension of ["mts", "cts"]) {
    cpSync(join(cwd, "analyze.ts"), join(cwd, `use.${extension}`));
    writeFileSync(join(cwd, `names.${extension}`), useReleasedNames());
  }
  run(tool("tsc"), ["--strict", "--module", "node16", "--target", "es2022", ...programs], { cwd });
  for (const program of programs) run(process.execPath, [program.replace(/ts$/, "js")], { cwd });
  run(tool("deno"), ["run", "--no-lock", "use.mjs"], {
    cwd,
    env: { ...process.env, DENO_NO_UPDATE_CHECK: "1" },
  });
  checkSourceMap("module", "await import", cwd);
  checkSourceMap("commonjs", "require", cwd);
  checkManual(join(cwd, "node_modules/@ilp/causal"));
}

inTemporaryFolder((folder) => {
  run("npm", ["pack", "--silent", "--pack-destination", folder]);
  const tarball = join(folder, readdirSync(folder)[0]);
  attempt("publint", () => run(tool("publint"), ["run", tarball, "--strict"]));
  attempt("attw", () =>
    run(tool("attw"), [tarball, "--profile", "node16", "--entrypoints", ...entries.map(({ name }) => name)]),
  );
  attempt("install from the tarball", () => installAndUse(tarball, join(folder, "tarball")));
  attempt("install from git", () =>
    installAndUse(`git+${pathToFileURL(".")}`.replace(/\/$/, ""), join(folder, "git")),
  );
});
