import { readdirSync, readFileSync } from "node:fs";

const read = (path) => readFileSync(path, "utf8").replaceAll("\r\n", "\n");

function describePackage(name) {
  const folder = `node_modules/${name}`;
  const { version } = JSON.parse(read(`${folder}/package.json`));
  const files = readdirSync(folder).filter((file) => /^(licen[sc]e|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} is copied into the build, but has no license file.`);
  const texts = files.sort().map((file) => read(`${folder}/${file}`));
  return [`## ${name} ${version}`, ...texts.map((text) => `\`\`\`text\n${text.trim()}\n\`\`\``)];
}

/** The text of THIRD-PARTY-NOTICES.md, from the license files of the packages that hold these paths. */
export function noticesFor(paths) {
  const names = paths.flatMap(
    (path) => path.replaceAll("\\", "/").match(/.*node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? [],
  );
  const parts = [
    "# Third-party notices",
    "The files in `dist` contain mathjs's parser, and what it needs of the other packages here. " +
      "Every other dependency is installed with its own license. `npm run build` writes this page.",
    ...[...new Set(names)].sort().flatMap(describePackage),
  ];
  return `${parts.join("\n\n")}\n`;
}
