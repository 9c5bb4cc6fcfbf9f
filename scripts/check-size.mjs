// What a user's bundler keeps of the built package, and how much Node reads to import it. Nothing here is timed.
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { report } from "./support.mjs";

const BUNDLES = [
  { names: "{ traceBkt }", from: ["@ilp/causal", "@ilp/causal/bkt"], kilobytes: 2 },
  { names: "{ pc }", from: ["@ilp/causal", "@ilp/causal/discovery"], kilobytes: 25 },
  { names: "{ fitBkt }", from: ["@ilp/causal", "@ilp/causal/bkt"], kilobytes: 25 },
];

// The whole library misses its goal: see docs/browser.md. Until it meets it, each run says so, and fails on growth.
const EVERYTHING = { goal: 200, ceiling: 455 };

// These counts stand in for the import times of 200 and 30 ms, which `npm run time:import` measures.
const IMPORTS = [
  { entry: "dist/index.js", files: 80, kilobytes: 3000 },
  { entry: "dist/methods/bkt/index.js", files: 12, kilobytes: 400 },
];

function bundledKilobytes(contents) {
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: process.cwd() },
    // Our own tsconfig.json maps the package's name to its source.
    tsconfigRaw: {},
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  return gzipSync(outputFiles[0].contents, { level: 9 }).length / 1000;
}

function listLoaded(entry) {
  const { metafile } = buildSync({ entryPoints: [entry], bundle: true, metafile: true, write: false });
  return Object.values(metafile.inputs);
}

for (const { names, from, kilobytes } of BUNDLES) {
  for (const specifier of from) {
    const size = bundledKilobytes(`export ${names} from "${specifier}";`);
    report(size <= kilobytes, `${names} from ${specifier}: ${size} kB minified and gzipped, of ${kilobytes}`);
  }
}

const everything = bundledKilobytes('export * from "@ilp/causal";');
if (everything > EVERYTHING.goal) console.log(`MISSED the goal of ${EVERYTHING.goal} kB for everything`);
report(
  everything <= EVERYTHING.ceiling,
  `everything: ${everything} kB, and may not grow past ${EVERYTHING.ceiling}`,
);

for (const { entry, files, kilobytes } of IMPORTS) {
  const loaded = listLoaded(entry);
  const size = Math.round(loaded.reduce((total, { bytes }) => total + bytes, 0) / 1000);
  report(
    loaded.length <= files && size <= kilobytes,
    `${entry} loads ${loaded.length} files of ${files}, and ${size} kB of ${kilobytes}`,
  );
}
