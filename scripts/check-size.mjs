// What a user's bundler keeps of the built package, and how much Node reads to import it. Nothing here is timed.
// Usage: npm run check:size [-- --why]. A bundle over its limit lists its largest files; with --why, all do.
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { report } from "./support.mjs";

/** Kilobytes, minified and gzipped, dependencies included. */
const JOBS = [
  { names: "traceBkt", subpath: "bkt", kilobytes: 3 },
  { names: "startBkt, updateBkt, masteryBkt", subpath: "bkt", kilobytes: 15 },
  { names: "startLearner, updateLearner, chooseNext, assessLearner", subpath: "tutor", kilobytes: 26 },
  { names: "pc", subpath: "discovery", kilobytes: 28 },
  { names: "fitBkt", subpath: "bkt", kilobytes: 28 },
  { names: "summary", subpath: "report", kilobytes: 45 },
  { names: "applyStudy", subpath: "study", kilobytes: 110 },
  { names: "analyze", subpath: "study", kilobytes: 240 },
];

// These counts, dependencies included, stand in for the import times that `npm run time:import` measures.
// In Node 20 the root takes about 100 ms with 46 files and 2,800 kB, and may take 200.
const IMPORTS = [
  { entry: "dist/index.js", files: 80, kilobytes: 4200 },
  { entry: "dist/index.cjs", files: 80, kilobytes: 4200 },
  { entry: "dist/subpaths/bkt/index.js", files: 12, kilobytes: 750 },
];

// Our own tsconfig.json maps the package's name to its source.
const SETTINGS = { bundle: true, metafile: true, write: false, tsconfigRaw: {} };
// Node reads neither the "module" condition nor `sideEffects`.
const LIKE_NODE = { platform: "node", conditions: [], ignoreAnnotations: true };

function bundle(contents) {
  const stdin = { contents, resolveDir: process.cwd() };
  const { outputFiles, metafile } = buildSync({ ...SETTINGS, stdin, minify: true, format: "esm" });
  const [{ inputs }] = Object.values(metafile.outputs);
  return { size: gzipSync(outputFiles[0].contents, { level: 9 }).length / 1000, inputs };
}

function printLargest(inputs) {
  const files = Object.entries(inputs).sort(([, a], [, b]) => b.bytesInOutput - a.bytesInOutput);
  for (const [path, { bytesInOutput }] of files.slice(0, 15).filter(([, file]) => file.bytesInOutput > 0))
    console.log(`${String(bytesInOutput).padStart(16)} bytes before gzip: ${path}`);
}

for (const { names, subpath, kilobytes } of JOBS) {
  const bundles = ["", `/${subpath}`].map((path) => bundle(`export { ${names} } from "@ilp/causal${path}";`));
  const [root, own] = bundles.map(({ size }) => size);
  const fits = Math.max(root, own) <= kilobytes;
  report(fits, `${names}: ${root} kB from the root and ${own} from /${subpath}, of ${kilobytes}`);
  if (!fits || process.argv.includes("--why")) printLargest(bundles[0].inputs);
}

for (const { entry, files, kilobytes } of IMPORTS) {
  const { metafile } = buildSync({ ...SETTINGS, ...LIKE_NODE, entryPoints: [entry] });
  const loaded = Object.values(metafile.inputs);
  const size = Math.round(loaded.reduce((total, { bytes }) => total + bytes, 0) / 1000);
  report(
    loaded.length <= files && size <= kilobytes,
    `${entry} loads ${loaded.length} files of ${files}, and ${size} kB of ${kilobytes}`,
  );
}
