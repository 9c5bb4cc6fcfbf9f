// All computing happens here, off the page's thread. A worker does one job.
import {
  type AnalyzeOptions,
  analyze,
  column,
  constructVariables,
  type Progress,
  parseCsv,
  renderReport,
  type Study,
  simulateCourse,
  type Table,
  toCsv,
} from "@ilp/causal";
import type { WhatIf } from "./what-if.ts";

export type Jobs = typeof jobs;
export type Reply = { progress: Progress } | { result: unknown } | { error: string };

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
  const ids = cells(options.student ?? "student");
  return {
    outcome: study.outcome,
    passFail: study.passFail,
    outcomeRange: study.model.outcomeRange,
    students: Array.from({ length: table.rows }, (_, row) => String(ids[row] ?? row + 1)),
    outcomes: numbers(study.outcome),
    behaviors: study.effects
      .filter(({ supported, level }) => supported && level === null)
      .map((effect) => ({ effect, values: numbers(effect.variable) }))
      .filter(({ values }) => values.some((value) => value !== null)),
  };
}

const jobs = {
  inspect(text: string) {
    const { names, rows } = parseCsv(text);
    return { names, rows };
  },

  simulate() {
    const { students, options } = simulateCourse({ seed: 1 });
    const { events, ...question } = options;
    const describe = (table: Table) => ({ text: toCsv(table), names: table.names, rows: table.rows });
    return { roster: describe(students), log: describe(events), question };
  },

  analyze(input: { roster: string; log?: string; question: AnalyzeOptions }) {
    const roster = parseCsv(input.roster);
    const options = { ...input.question, events: input.log === undefined ? undefined : parseCsv(input.log) };
    const study = analyze(roster, { ...options, onProgress: (progress) => reply({ progress }) });
    return { report: renderReport(study), whatIf: prepareWhatIf(roster, study, options) };
  },
};

addEventListener("message", ({ data: { job, input } }: MessageEvent<{ job: keyof Jobs; input: never }>) => {
  try {
    reply({ result: jobs[job](input) });
  } catch (error) {
    reply({ error: (error as Error).message });
  }
});
