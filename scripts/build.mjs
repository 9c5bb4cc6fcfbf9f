// Writes dist, and the two files that follow from others: src/index.ts and THIRD-PARTY-NOTICES.md.
//
// Bundlers drop whole files best, and Node pays for each file that it opens, so there are two layouts:
//   dist/modules   a file for each source file, which bundlers reach through the "module" condition
//   dist/chunks    a few large files, as ESM and as CommonJS, for Node and Deno
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { posix, relative, resolve } from "node:path";
import { rolldown } from "rolldown";
import { listDeclarations } from "./declarations.mjs";
import { entries, rootSource } from "./manifest.mjs";
import { noticesFor } from "./notices.mjs";

/** Importing mathjs's parser takes Node 440 ms, against 15 ms once it is bundled. */
const BUNDLED = ["mathjs"];
const IMPORTED = Object.keys(JSON.parse(readFileSync("package.json", "utf8")).dependencies).filter(
  (name) => !BUNDLED.includes(name),
);

/** Packages that are published as CommonJS. */
const COMMONJS = ["jstat", "ml-matrix", "papaparse", "seedrandom/lib/alea.js"];

const INPUT = {
  platform: "browser",
  external: IMPORTED.map((name) => RegExp(`^${name}(/|$)`)),
  transform: { target: "es2022" },
  treeshake: { moduleSideEffects: false },
  onLog(level, log, handle) {
    handle(level === "warn" && log.code !== "PLUGIN_TIMINGS" ? "error" : level, log);
  },
};
// The maps point into src, which the package ships, so that it need not hold the source once for each build.
const OUTPUT = { sourcemap: true, sourcemapExcludeSources: true, comments: { jsdoc: false } };

const pathOf = (id) => relative(".", id).replaceAll("\\", "/");
const isOwn = (id) => pathOf(id).startsWith("src/");
const moduleOf = (source) => source.replace(/^src(.*)\.ts$/, "modules$1");

/** Users' copies of the bundled packages are elsewhere, or of other versions, so a map holds their source. */
const embedBundledSources = {
  name: "embed-bundled-sources",
  writeBundle(_, files) {
    for (const name of Object.keys(files).filter((name) => name.endsWith(".map"))) {
      const map = JSON.parse(files[name].source);
      const paths = map.sources.map((source) => posix.join("dist", name, "..", source));
      if (paths.every(isOwn)) continue;
      map.sourcesContent = paths.map((path) => (isOwn(path) ? null : readFileSync(path, "utf8")));
      write(`dist/${name}`, JSON.stringify(map));
    }
  },
};

function write(path, text) {
  mkdirSync(posix.dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Returns the ids of the modules that were copied in. */
async function buildModules() {
  const sources = readdirSync("src", { recursive: true })
    .map((path) => `src/${path.replaceAll("\\", "/")}`)
    .filter((path) => /(?<!\.d|\.as)\.ts$/.test(path));
  const keepFilesApart = {
    name: "keep-files-apart",
    resolveId: (id, importer) =>
      importer && isOwn(importer) && id.startsWith(".")
        ? { id: id.replace(/\.ts$/, ".js"), external: true }
        : null,
  };
  const build = await rolldown({
    ...INPUT,
    input: Object.fromEntries(sources.map((source) => [moduleOf(source), source])),
    plugins: [keepFilesApart, embedBundledSources],
    makeAbsoluteExternalsRelative: false,
  });
  const { output } = await build.write({
    ...OUTPUT,
    dir: "dist",
    chunkFileNames: "modules/[name]-[hash].js",
  });
  return output.flatMap((file) => file.moduleIds ?? []).filter((id) => !isOwn(id));
}

/**
 * A chunk for each set of entries that share a file would cut the lowest layers into dozens. So they form one chunk,
 * less the files that lead to a dependency outside core, which a subpath should load only if it needs it.
 */
function isFoundation(id, context) {
  const reached = new Set([id]);
  for (const next of reached) {
    if (!/^src\/(core|numeric|data|graph|model)\/(?!.*index\.ts)/.test(pathOf(next))) return false;
    if (pathOf(next).startsWith("src/core/")) continue;
    for (const imported of context.getModuleInfo(next).importedIds) reached.add(imported);
  }
  return true;
}

const FOUNDATION = {
  debugName: "foundation",
  name: (id, context) => (isFoundation(id, context) ? "foundation" : null),
};

/**
 * Before ESM may import a CommonJS file, Node scans all of it for the names that it exports. That costs 90 ms for
 * these packages, against 18 ms through a small file that requires one and lists its names. Returns that file's path.
 */
async function writeLoader(specifier) {
  const names = Object.keys(await import(specifier)).filter((name) => /^(?!default$)\w+$/.test(name));
  const path = `./require-${specifier.split("/")[0]}.cjs`;
  const lines = [
    `const loaded = require("${specifier}");`,
    "module.exports = loaded;",
    `0 && (module.exports = { ${names.join(", ")} });`,
  ];
  write(`dist/chunks/${path}`, `${lines.join("\n")}\n`);
  return path;
}

async function buildChunks() {
  // Were the indexes themselves the entries, the root would load the file of every subpath.
  const wrapEntries = {
    name: "wrap-entries",
    resolveId: (id) => (id.startsWith("entry:") ? id : null),
    load: (id) => (id.startsWith("entry:") ? `export * from ${JSON.stringify(resolve(id.slice(6)))};` : null),
  };
  const build = await rolldown({
    ...INPUT,
    input: Object.fromEntries(
      entries.map(({ source, output }) => [posix.join(output, "index"), `entry:${source}`]),
    ),
    plugins: [wrapEntries, embedBundledSources],
    // A constant from another chunk would be a variable inside hot loops.
    optimization: { inlineConst: { mode: "all" } },
  });
  const writeAs = (format, extension, paths) =>
    build.write({
      ...OUTPUT,
      dir: "dist",
      format,
      paths,
      strict: true,
      entryFileNames: `[name].${extension}`,
      chunkFileNames: `chunks/[name]-[hash].${extension}`,
      codeSplitting: { groups: [FOUNDATION] },
    });
  const loaders = await Promise.all(COMMONJS.map(async (name) => [name, await writeLoader(name)]));
  await writeAs("esm", "js", Object.fromEntries(loaders));
  await writeAs("cjs", "cjs", {});
}

function writeDeclarations() {
  for (const { path, esm, cjs } of listDeclarations()) {
    write(`dist/modules/${path}.d.ts`, esm);
    write(`dist/modules/${path}.d.cts`, cjs);
  }
}

/** Gives each entry the files that package.json's exports name, beside its index.js and index.cjs. */
function writeEntries() {
  for (const { source, output } of entries) {
    const target = `./${posix.relative(output, moduleOf(source))}`.replace("./../", "../");
    write(`dist/${output}/module.js`, `export * from "${target}.js";\n`);
    write(`dist/${output}/index.d.ts`, `export * from "${target}.js";\n`);
    write(`dist/${output}/index.d.cts`, `export * from "${target}.cjs";\n`);
  }
}

write("src/index.ts", rootSource());
rmSync("dist", { recursive: true, force: true });
write("THIRD-PARTY-NOTICES.md", noticesFor(await buildModules()));
await buildChunks();
writeDeclarations();
writeEntries();
