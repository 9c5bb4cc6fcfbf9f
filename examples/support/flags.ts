// The command line of analyze-course.ts.
import { parseArgs } from "node:util";
import type { AnalyzeOptions } from "@ilp/causal";
import type { Spelling } from "./files.ts";
import { UsageError } from "./usage.ts";

export const HELP = `Usage: npm start [-- flags]. With no --students, it analyzes a simulated course.

Files (delimited text, or .xlsx; name one of several sheets as in 'book.xlsx#Roster')
  --students FILE          One row per student, or a Canvas gradebook
  --events FILE            One row per event, with the columns student and time; repeat for more
  --assessments FILE       One row per mark, with the columns student, assessment, time and mark
  --report FILE            Where to write the report (default: output/report.html)
  --model FILE             Also save the model, for applyStudy
  --individuals            Name students in the report
  --encoding NAME          Of text files, such as windows-1252 or utf-16le (default: utf-8)
  --decimal MARK           . or , where a file does not show it
  --date-order ORDER       dmy, mdy or ymd, where a file does not show it

A Canvas gradebook
  --due TITLE=TIME         When an assignment was due, which makes it an assessment; repeat for more
  --canvas-id NAME         The column that holds the log's ids (default: ID)

Columns (lists are separated by commas)
  --outcome NAME           A column, or a formula such as 'oneOf(result, "Pass", "Distinction")'
  --background LIST        What students brought with them
  --behavior LIST          What they did
  --marks LIST             Assessments before or during the behavior, in time order
  --later-marks LIST       Assessments after it
  --categories LIST        Numbers that are codes, not quantities
  --ignore LIST            Columns not to read, though standard or searched behaviors might use them
  --left NAME              When each student left, in the log's time; empty if never
  --eligible FORMULA       Who is studied, such as 'credits >= 30'
  --missing-outcome VALUE  drop, or the number to use for a missing outcome
  --cluster NAME           Classes or sections
  --student LIST           The id column (default: student), or a key such as module,term,student

The log
  --variable NAME=FORMULA  A behavior; repeat for more (default: a standard set)
  --search                 Search for the behaviors instead
  --time NAME              The time column (default: time)
  --time-unit UNIT         days, seconds or milliseconds, where times are numbers
  --start TIME             The start of the course
  --cutoff TIME            Events from here on are unseen
  --zone ZONE              Such as Europe/Dublin (default: UTC)
  --decision-day DAY       The day on which next term's students will be advised

Advice
  --goal NUMBER            The outcome that students should reach
  --action NAME:WAY        A behavior that may be advised: up, down or any; repeat for more
  --event-action KIND:WAY  The same for a kind of event, with --search
  --bound NAME:MIN:MAX     Limits on a final value; repeat for more
  --max-actions NUMBER     The most behaviors that a plan may change
  --probability NUMBER     How sure a plan must be (default: 0.8)
  --seed NUMBER            (default: 0)`;

const TEXTS = ["outcome", "eligible", "left", "cluster", "time", "time-unit", "zone"];
const NUMBERS = ["goal", "max-actions", "probability", "decision-day", "seed"];
const NUMBERS_OR_TEXTS = ["start", "cutoff", "missing-outcome"];
const LISTS = ["student", "background", "behavior", "marks", "later-marks"];
const OTHERS = ["encoding", "decimal", "date-order", "canvas-id", "categories", "ignore"];
const FILES = ["students", "events", "assessments", "report", "model"];
const PAIRS = ["variable", "action", "event-action", "bound", "due"];
const REPEATABLE = [...LISTS, ...PAIRS, "events", "categories", "ignore"];

const camelCase = (flag: string) => flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
const numberOrText = (text: string) =>
  text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : text;

export function readFlags(args: string[]) {
  const valued = [...TEXTS, ...NUMBERS, ...NUMBERS_OR_TEXTS, ...LISTS, ...OTHERS, ...FILES, ...PAIRS];
  const { values } = parseArgs({
    args,
    options: Object.fromEntries([
      ...valued.map((flag) => [flag, { type: "string", multiple: true }]),
      ...["help", "search", "individuals"].map((flag) => [flag, { type: "boolean" }]),
    ]),
  }) as { values: Record<string, string[] | boolean | undefined> };
  const all = (flag: string) => (values[flag] as string[] | undefined) ?? [];
  const last = (flag: string) => all(flag).at(-1);
  const list = (flag: string) =>
    all(flag).flatMap((text) =>
      text
        .split(",")
        .map((name) => name.trim())
        .filter(Boolean),
    );
  const record = <T>(flag: string, pattern: RegExp, example: string, make: (...parts: string[]) => T) => {
    const entries = all(flag).map((text) => {
      const [, name, ...parts] = pattern.exec(text) ?? [];
      if (name === undefined)
        throw new UsageError(`--${flag} ${text} should look like --${flag} ${example}.`);
      return [name.trim(), make(...parts)];
    });
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const actions = (flag: string) =>
    record(flag, /^(.+):(up|down|any)$/, "posts:up", (direction) => ({ direction }));

  if (!values.help && last("students") && !last("outcome"))
    throw new UsageError("--students needs --outcome.");
  const stray = ["events", "assessments", "due", ...OTHERS].find(last);
  if (stray && !last("students")) throw new UsageError(`--${stray} needs --students.`);
  const repeated = valued.find((flag) => all(flag).length > 1 && !REPEATABLE.includes(flag));
  if (repeated) throw new UsageError(`Give --${repeated} only once.`);
  if (last("assessments") && last("due")) throw new UsageError("Give --assessments or --due, not both.");
  if (values.search && last("variable")) throw new UsageError("Give --search or --variable, not both.");
  const entries = [
    ...TEXTS.map((flag) => [flag, last(flag)]),
    ...[...NUMBERS, ...NUMBERS_OR_TEXTS].map((flag) => [flag, all(flag).map(numberOrText).at(-1)]),
    ...LISTS.map((flag) => [flag, values[flag] && list(flag)]),
    [
      "variables",
      values.search
        ? "search"
        : record("variable", /^([^=]+)=(.+)$/s, "'posts=count()'", (formula) => formula),
    ],
    ["actions", actions("action")],
    ["event-actions", actions("event-action")],
    [
      "bounds",
      record("bound", /^(.+):([^:]*):([^:]*)$/, "hours:0:20", (...ends) =>
        ends.map((end) => (end ? numberOrText(end) : null)),
      ),
    ],
  ].filter(([, value]) => value !== undefined);
  return {
    help: values.help === true,
    files: {
      students: last("students"),
      events: all("events"),
      assessments: last("assessments"),
      encoding: last("encoding"),
      report: last("report") ?? "output/report.html",
      model: last("model"),
      individuals: values.individuals === true,
    },
    spelling: { decimal: last("decimal"), dateOrder: last("date-order") } as Spelling,
    roster: {
      categories: list("categories"),
      times: record("due", /^(.+)=([^=]+)$/, "'Quiz 1=2024-01-22'", numberOrText),
      identifyBy: last("canvas-id"),
    },
    ignored: list("ignore"),
    options: Object.fromEntries(
      entries.map(([flag, value]) => [camelCase(flag), value]),
    ) as Partial<AnalyzeOptions>,
  };
}
