// Lints the packed tarball. Then installs it, and the repository's git URL, into empty folders and uses each.
import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { attempt, inTemporaryFolder, run } from "./support.mjs";

const tool = (name) => resolve("node_modules/.bin", name);

function installAndUse(source, cwd) {
  mkdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), '{ "private": true }');
  run("npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", source], { cwd });
  cpSync("test/package/consumer", cwd, { recursive: true });
  // As .mts and .cts, one program checks and runs both the ESM and the CommonJS build.
  for (const extension of ["mts", "cts"]) cpSync(join(cwd, "analyze.ts"), join(cwd, `use.${extension}`));
  run(tool("tsc"), ["--strict", "--module", "node16", "--target", "es2022", "use.mts", "use.cts"], { cwd });
  for (const program of ["use.mjs", "use.cjs"]) run(process.execPath, [program], { cwd });
}

inTemporaryFolder((folder) => {
  run("npm", ["pack", "--silent", "--pack-destination", folder]);
  const tarball = join(folder, readdirSync(folder)[0]);
  attempt("publint", () => run(tool("publint"), ["run", tarball, "--strict"]));
  attempt("attw", () => run(tool("attw"), [tarball, "--profile", "node16"]));
  attempt("install from the tarball", () => installAndUse(tarball, join(folder, "tarball")));
  attempt("install from git", () =>
    installAndUse(`git+${pathToFileURL(".")}`.replace(/\/$/, ""), join(folder, "git")),
  );
});
