// `npm start`: analyzes a course from CSV files, or a simulated one, and writes the report.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { analyze, type Progress, parseCsv, renderReport, simulateCourse, summary } from "@ilp/causal";
import { HELP, readFlags, UsageError } from "./support/flags.ts";

// npm runs scripts in the package's folder, but paths are typed in the user's.
const locate = (path: string) => resolve(process.env.INIT_CWD ?? ".", path);

function write(path: string, text: string): void {
  mkdirSync(dirname(locate(path)), { recursive: true });
  writeFileSync(locate(path), text);
  console.error(`Wrote ${path}`);
}

let shownStage = "";
function showProgress({ stage, done, total }: Progress): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${stage} ${Math.round((100 * done) / total)}%\r`);
  else if (stage !== shownStage) console.error(`${stage}...`);
  shownStage = stage;
}

function main(): void {
  const { help, files, spelling, categories, options } = readFlags(process.argv.slice(2));
  if (help) {
    console.log(HELP);
    return;
  }
  const read = (path: string, types = {}) => {
    showProgress({ stage: `reading ${path}`, done: 0, total: 1 });
    return parseCsv(readFileSync(locate(path), "utf8"), { ...spelling, types });
  };
  const course = files.students
    ? {
        students: read(files.students, Object.fromEntries(categories.map((name) => [name, "category"]))),
        options: { events: files.events ? read(files.events) : undefined, outcome: "" },
      }
    : simulateCourse({ seed: options.seed });
  const study = analyze(course.students, { ...course.options, ...options, onProgress: showProgress });
  console.log(summary(study));
  write(files.report, renderReport(study, { individuals: files.individuals }));
  if (files.model) write(files.model, JSON.stringify(study.model));
}

try {
  main();
} catch (error) {
  const isExpected = error instanceof UsageError || (error instanceof Error && "code" in error);
  if (!isExpected) throw error;
  console.error(
    `\n${error.message}\nOptions are flags here, as in --missing-outcome. To list them: npm start -- --help`,
  );
  process.exitCode = 1;
}
