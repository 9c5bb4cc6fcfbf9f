// Writes THIRD-PARTY-NOTICES.md from the license files of the packages that the last build bundled.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

const read = (path) => readFileSync(path, "utf8").replaceAll("\r\n", "\n");

/** These ship without a license file, or with code of other packages built in. */
const FURTHER_NOTICES = {
  seedrandom: () => read("node_modules/seedrandom/lib/alea.js").split("\n\n\n")[0],
  "@dagrejs/dagre": () => read("node_modules/@dagrejs/graphlib/LICENSE"),
};

function listBundledPackages() {
  const { outputs } = JSON.parse(read("dist/metafile-esm.json"));
  const inputs = Object.values(outputs).flatMap((output) => Object.keys(output.inputs));
  const names = inputs.flatMap((path) => path.match(/(?<=node_modules\/)(?:@[^/]+\/)?[^/]+/) ?? []);
  return [...new Set(names)].sort();
}

function describePackage(name) {
  const folder = `node_modules/${name}`;
  const { version } = JSON.parse(read(`${folder}/package.json`));
  const files = readdirSync(folder).filter((file) => /^(licen[sc]e|notice)/i.test(file));
  const texts = files.sort().map((file) => read(`${folder}/${file}`));
  if (name in FURTHER_NOTICES) texts.push(FURTHER_NOTICES[name]());
  if (texts.length === 0) throw new Error(`${name} has no license file. Add it to FURTHER_NOTICES.`);
  return [
    `## ${name} ${version}`,
    ...[...new Set(texts)].map((text) => `\`\`\`text\n${text.trim()}\n\`\`\``),
  ];
}

const parts = [
  "# Third-party notices",
  "The files in `dist` contain code from these packages. `npm run notices` writes this page.",
  ...listBundledPackages().flatMap(describePackage),
];
writeFileSync("THIRD-PARTY-NOTICES.md", `${parts.join("\n\n")}\n`);
