// All computing happens here, off the page's thread. A worker does one job.
import {
  type AnalyzeOptions,
  analyze,
  column,
  constructVariables,
  type Progress,
  renderReport,
  type Study,
  simulateCourse,
  type Table,
  toCsv,
} from "@ilp/causal";
import { createReader, type InputFile, inspectFile, keyOf } from "../support/files.ts";
import type { WhatIf } from "./what-if.ts";

export type Jobs = typeof jobs;
export type Reply = { progress: Progress } | { result: unknown } | { error: string };

/** Workers have it, but the DOM's types do not. */
declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

const CHUNK_BYTES = 1 << 22;

const open = ({ file, encoding }: Upload): InputFile => ({
  name: file.name,
  encoding,
  *chunks() {
    for (let at = 0; at < file.size; at += CHUNK_BYTES)
      yield new Uint8Array(new FileReaderSync().readAsArrayBuffer(file.slice(at, at + CHUNK_BYTES)));
  },
});

/** A file that the user chose, with the encoding that was set at the time. */
export interface Upload {
  readonly file: File;
  readonly encoding?: string;
}

const reply = (message: Reply) => postMessage(message);

/** The roster's rows with the behaviors that the study built from the log. */
function addBehaviors(roster: Table, study: Study, options: AnalyzeOptions): Table {
  const formulas = study.variables.flatMap(({ name, formula }) => (formula ? [[name, formula]] : []));
  if (!options.events || formulas.length === 0) return roster;
  const { events, student, time, timeUnit, start, cutoff, zone } = options;
  const variables = Object.fromEntries(formulas);
  return constructVariables(events, { roster, variables, student, time, timeUnit, start, cutoff, zone });
}

function prepareWhatIf(roster: Table, study: Study, options: AnalyzeOptions): WhatIf {
  const table = addBehaviors(roster, study, options);
  const cells = (name: string) => (table.names.includes(name) ? column(table, name) : []);
  const numbers = (name: string) => cells(name).map((cell) => (typeof cell === "number" ? cell : null));
  const ids = keyOf(options).map(cells);
  return {
    outcome: study.outcome,
    passFail: study.passFail,
    outcomeRange: study.model.outcomeRange,
    students: Array.from({ length: table.rows }, (_, row) =>
      ids.map((part) => part[row] ?? row + 1).join("|"),
    ),
    outcomes: numbers(study.outcome),
    behaviors: study.effects
      .filter(({ supported, level }) => supported && level === null)
      .map((effect) => ({ effect, values: numbers(effect.variable) }))
      .filter(({ values }) => values.some((value) => value !== null)),
  };
}

const jobs = {
  inspect: (upload: Upload) => inspectFile(open(upload)),

  simulate() {
    const { students, options } = simulateCourse({ seed: 1 });
    const { events, ...question } = options;
    const describe = (table: Table) => ({
      file: new File([toCsv(table)], "simulated.csv"),
      names: table.names,
      rows: table.rows,
    });
    return { roster: describe(students), log: describe(events), question };
  },

  async analyze(input: { roster: Upload; log?: Upload; question: AnalyzeOptions }) {
    const reader = createReader(input.question);
    try {
      const { students } = await reader.roster(open(input.roster));
      const options = { ...input.question, events: await reader.events(input.log ? [open(input.log)] : []) };
      const study = analyze(students, { ...options, onProgress: (progress) => reply({ progress }) });
      return { report: renderReport(study), whatIf: prepareWhatIf(students, study, options) };
    } catch (error) {
      throw new Error(reader.explain(error as Error));
    }
  },
};

addEventListener(
  "message",
  async ({ data: { job, input } }: MessageEvent<{ job: keyof Jobs; input: never }>) => {
    try {
      reply({ result: await jobs[job](input) });
    } catch (error) {
      reply({ error: (error as Error).message });
    }
  },
);
