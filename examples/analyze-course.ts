// `npm start`: analyzes a course from its files, or a simulated one, and writes the report; or applies or
// evaluates a saved model on another term.
import { closeSync, mkdirSync, openSync, readFileSync, readSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import {
  adviserList,
  analyze,
  applyStudy,
  evaluateStudy,
  type Progress,
  renderReport,
  simulateCourse,
  summary,
  toCsv,
} from "@ilp/causal";
import { createReader, type InputFile } from "./support/files.ts";
import { HELP, nameFlags, readFlags } from "./support/flags.ts";
import { describeModel, readModel } from "./support/saved-model.ts";
import { UsageError } from "./support/usage.ts";

const CHUNK_BYTES = 1 << 16;

// npm runs scripts in the package's folder, but paths are typed in the user's.
const locate = (path: string) => resolve(process.env.INIT_CWD ?? ".", path);

function write(path: string, text: string): void {
  mkdirSync(dirname(locate(path)), { recursive: true });
  writeFileSync(locate(path), text);
  console.error(`Wrote ${path}`);
}

const shownStages = new Set<string>();
function showProgress({ stage, done, total }: Progress): void {
  if (process.stderr.isTTY)
    process.stderr.write(`\r\x1b[K${stage} ${Math.round((100 * done) / (total || 1))}%\r`);
  else if (!shownStages.has(stage)) console.error(`${stage}...`);
  shownStages.add(stage);
}

function* readChunks(path: string) {
  const file = openSync(path, "r");
  try {
    for (;;) {
      const chunk = new Uint8Array(CHUNK_BYTES);
      const length = readSync(file, chunk);
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}

function openFile(given: string, encoding?: string): InputFile {
  const [, name = given, sheet] = /^(.+\.xls[xm])#(.+)$/i.exec(given) ?? [];
  const path = locate(name);
  showProgress({ stage: `reading ${given}`, done: 0, total: 1 });
  if (statSync(path).isFile()) return { name, sheet, encoding, chunks: () => readChunks(path) };
  // A pipe can be read only once.
  const chunks = [...readChunks(path)];
  return { name, sheet, encoding, chunks: () => chunks };
}

let reader: ReturnType<typeof createReader> | undefined;

type Flags = ReturnType<typeof readFlags>;

async function readCourse(roster: string, flags: Flags) {
  const { files } = flags;
  const open = (path: string) => openFile(path, files.encoding);
  reader = createReader(flags.options, flags.spelling, flags.ignored);
  const { students, assessments: fromRoster } = await reader.roster(open(roster), flags.roster);
  const events = await reader.events(files.events.map(open));
  const assessments = files.assessments ? await reader.assessments(open(files.assessments)) : fromRoster;
  for (const table of [students, events, assessments])
    for (const note of table?.notes ?? []) console.error(note.message);
  return { students, options: { events, assessments, outcome: "" } };
}

/** Refuses to write over a file that is read, or that is written twice. */
function checkOutputs({ task, files }: Flags): void {
  const outputs = [files.report, files.model, task === "apply" && files.list];
  const inputs = [files.students, files.assessments, files.saved, ...files.events];
  const taken = new Set(inputs.flatMap((path) => (path ? locate(path) : [])));
  for (const path of outputs) {
    if (!path) continue;
    if (taken.has(locate(path))) throw new UsageError(`${path} would be written over. Give another name.`);
    taken.add(locate(path));
  }
}

async function useModel(saved: string, roster: string, flags: Flags): Promise<void> {
  const { files, options, spelling } = flags;
  const model = readModel(saved, readFileSync(locate(saved)));
  const { question, categories } = describeModel(model, flags.task === "evaluate");
  const { students, options: course } = await readCourse(roster, {
    ...flags,
    options: { ...question, ...options },
    roster: { ...flags.roster, categories: [...categories, ...flags.roster.categories] },
  });
  const term = { ...options, events: course.events };
  if (flags.task === "evaluate") {
    const evaluation = evaluateStudy(model, students, term);
    console.log(summary(evaluation));
    return write(files.report, renderReport(evaluation));
  }
  const forecast = applyStudy(model, students, { ...term, onProgress: showProgress });
  console.log(summary(forecast));
  // Without the mark at its start, Excel reads a file in the machine's own encoding.
  write(files.list, `\uFEFF${toCsv(adviserList(forecast), { decimal: spelling.decimal })}`);
  write(files.report, renderReport(forecast, { individuals: true }));
}

async function main(): Promise<void> {
  const flags = readFlags(process.argv.slice(2));
  const { files, options } = flags;
  if (flags.help) return console.log(HELP);
  checkOutputs(flags);
  if (files.saved && files.students) return useModel(files.saved, files.students, flags);
  const course = files.students
    ? await readCourse(files.students, flags)
    : simulateCourse({ seed: options.seed });
  const study = analyze(course.students, { ...course.options, ...options, onProgress: showProgress });
  console.log(summary(study));
  write(files.report, renderReport(study, { individuals: files.individuals }));
  if (files.model) write(files.model, JSON.stringify(study.model));
}

try {
  await main();
} catch (error) {
  const isExpected = error instanceof UsageError || (error instanceof Error && "code" in error);
  if (!isExpected) throw error;
  const message = reader?.explain(error) ?? error.message;
  console.error(
    `\n${error.name === "CausalError" ? nameFlags(message) : message}\nTo list the flags: npm start -- --help`,
  );
  process.exitCode = 1;
}
