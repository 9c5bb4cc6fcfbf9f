// The command line of analyze-course.ts.
import { parseArgs } from "node:util";
import type { AnalyzeOptions, ScoringOptions } from "@ilp/causal";
import type { Spelling } from "./files.ts";
import { renameOptions } from "./option-names.ts";
import { UsageError } from "./usage.ts";

export const HELP = `Usage: npm start [-- flags]. With no --students, it analyzes a simulated course.

Another term, with a model that --model saved
  --apply FILE             List this term's students for advisers, as CSV and as a page
  --list FILE              Where to write that CSV (default: output/list.csv)
  --evaluate FILE          Score the model's forecasts against a finished term
  --groups LIST            Columns for whose levels the scores are repeated
  --contact NUMBER         How many students staff can contact (default: a tenth)
  Both take the files, --start and --cutoff; and --student, --eligible and --left if they have changed.

Files (delimited text, or .xlsx; name one of several sheets as in 'book.xlsx#Roster')
  --students FILE          One row per student, or a Canvas gradebook
  --events FILE            One row per event, with the columns student and time; repeat for more
  --assessments FILE       One row per mark, with the columns student, assessment, time and mark
  --report FILE            Where to write the page (default: output/report.html, list.html or evaluation.html)
  --model FILE             Also save the model, for --apply and --evaluate
  --individuals            Name students in the report
  --encoding NAME          Of text files, such as windows-1252 or utf-16le (default: utf-8)
  --decimal MARK           . or , where a file does not show it
  --date-order ORDER       dmy, mdy or ymd, where a file does not show it

A Canvas gradebook
  --due TITLE=TIME         When an assignment was due, which makes it an assessment; repeat for more
  --canvas-id NAME         The column that holds the log's ids (default: ID)

Columns (lists are separated by commas)
  --outcome NAME           A column, or a formula such as 'oneOf(result, "Pass", "Distinction")'
  --better WAY             higher or lower: which way the outcome is good (default: higher)
  --label NAME=WORDS       What reports and lists call a variable or the outcome; repeat for more
  --background LIST        What students brought with them
  --behavior LIST          What they did
  --marks LIST             Assessments before or during the behavior, in time order
  --later-marks LIST       Assessments after it
  --categories LIST        Numbers that are codes, not quantities
  --numbers LIST           Columns whose odd values, such as 999, are real
  --ordered NAME[=LIST]    A category whose levels have an order, lowest first; repeat for more
  --by LIST                Groups for which to show each supported effect
  --ignore LIST            Columns not to read, though standard or searched behaviors might use them
  --left NAME              When each student left, in the log's time; empty if never
  --eligible FORMULA       Who is studied, such as 'credits >= 30'
  --missing-outcome VALUE  drop, or the number to use for a missing outcome
  --cluster NAME           Classes or sections
  --student LIST           The id column (default: student), or a key such as module,term,student

The log
  --variable NAME=FORMULA  A behavior; repeat for more (default: a standard set)
  --search                 Search for the behaviors instead
  --mark-columns LIST      Its columns that hold marks; '' for none
  --time NAME              The time column (default: time)
  --time-unit UNIT         days, seconds or milliseconds, where times are numbers
  --start TIME             The start of the course
  --cutoff TIME            Events from here on are unseen
  --zone ZONE              Such as Europe/Dublin (default: UTC)
  --decision-day DAY       The day on which next term's students will be advised

Advice
  --goal NUMBER            The outcome that students should reach or, if lower is better, not exceed
  --action NAME:WAY        A behavior that may be advised: up, down or any; repeat for more
  --event-action KIND:WAY  The same for a kind of event, with --search
  --bound NAME:MIN:MAX     Limits on a final value; repeat for more
  --max-actions NUMBER     The most behaviors that a plan may change
  --probability NUMBER     How sure a plan must be (default: 0.8)
  --replicates NUMBER      Resamples behind the graph (default: 100)
  --seed NUMBER            (default: 0)`;

const TEXTS = ["outcome", "better", "eligible", "left", "cluster", "time", "time-unit", "zone"];
const NUMBERS = ["goal", "max-actions", "probability", "decision-day", "replicates", "contact", "seed"];
const NUMBERS_OR_TEXTS = ["start", "cutoff", "missing-outcome"];
const LISTS = ["student", "background", "behavior", "marks", "later-marks", "mark-columns", "by", "groups"];
const OTHERS = ["encoding", "decimal", "date-order", "canvas-id", "categories", "numbers", "ignore"];
const FILES = ["students", "events", "assessments", "report", "model", "apply", "evaluate", "list"];
const PAIRS = ["variable", "action", "event-action", "bound", "due", "label", "ordered"];
const REPEATABLE = [...LISTS, ...PAIRS, "events", "categories", "numbers", "ignore"];

/** A saved model settles all else. */
const TERM_FLAGS = [
  ...OTHERS,
  "students",
  "events",
  "report",
  "start",
  "cutoff",
  "student",
  "eligible",
  "left",
];
const TASK_FLAGS = {
  apply: ["apply", "list"],
  evaluate: ["evaluate", "groups", "contact"],
};
const ALSO_TAKEN = { apply: ["individuals"], evaluate: ["missing-outcome", "seed"] };

const camelCase = (flag: string) => flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
const splitList = (text: string) => text.split(",").flatMap((name) => name.trim() || []);
const numberOrText = (text: string) =>
  text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : text;

/** The flags of options whose name is not the flag's own. */
const PLURALS = {
  variables: "variable",
  actions: "action",
  eventActions: "event-action",
  bounds: "bound",
  labels: "label",
  identifyBy: "canvas-id",
  times: "due",
};

/** A message of the library, with flags in place of its options. */
export function nameFlags(message: string): string {
  const own = [
    ...TEXTS,
    ...NUMBERS,
    ...NUMBERS_OR_TEXTS,
    ...LISTS,
    ...OTHERS,
    "events",
    "assessments",
    "ordered",
    "search",
  ];
  const entries = [...own.map((flag) => [camelCase(flag), flag]), ...Object.entries(PLURALS)];
  const names = Object.fromEntries(entries.map(([option, flag]) => [option, `--${flag}`]));
  const quoted = (text: string) => (/^[\w,.:=-]+$/.test(text) ? text : `'${text}'`);
  const renamed = renameOptions(
    message,
    { ...names, types: "--categories or --numbers" },
    (option, parts) => {
      const [first, ...rest] = parts;
      if (option === "types")
        return `${rest[0] === "number" ? "--numbers" : "--categories"} ${quoted(first)}`;
      if (option === "variables" && first === "search") return "--search";
      if (option === "ordered") return `--ordered ${quoted(`${first}=${rest}`)}`;
      return `${names[option]} ${quoted(parts.join(/ctions$|^bounds$/.test(option) ? ":" : ","))}`;
    },
  );
  return (
    renamed
      // No flag sets these.
      .replace(/, set parseCsv's option missingValues,/, ",")
      // A flag takes a list with commas.
      .replace(/(?<=--\w[^.]*such as )\[("[^\]]*")\]/, (_, list) =>
        quoted(list.replace(/", "/g, ",").slice(1, -1)),
      )
  );
}

function readOrdered(texts: readonly string[]): AnalyzeOptions["ordered"] {
  if (texts.length === 0) return undefined;
  if (!texts.some((text) => text.includes("="))) return texts.flatMap(splitList);
  return Object.fromEntries(
    texts.map((text) => {
      const [, name, levels] = /^([^=]+)=(.+)$/.exec(text) ?? [];
      if (!name)
        throw new UsageError(
          `Give levels for every --ordered or for none, as in --ordered ${text}=low,high.`,
        );
      return [name.trim(), splitList(levels)];
    }),
  );
}

/** What to do, after refusing the flags that would go unused. */
function readTask(given: readonly string[]): "analyze" | keyof typeof TASK_FLAGS {
  const task = (["apply", "evaluate"] as const).find((flag) => given.includes(flag));
  if (!task) {
    for (const [needed, flags] of Object.entries(TASK_FLAGS)) {
      const stray = flags.find((flag) => given.includes(flag));
      if (stray) throw new UsageError(`--${stray} needs --${needed}.`);
    }
    return "analyze";
  }
  const taken = [...TERM_FLAGS, ...TASK_FLAGS[task], ...ALSO_TAKEN[task]];
  const stray = given.find((flag) => !taken.includes(flag));
  if (stray)
    throw new UsageError(
      `--${stray} does not go with --${task}, which follows the saved model. Leave it out.`,
    );
  if (!given.includes("students")) throw new UsageError(`--${task} needs --students.`);
  return task;
}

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
  const list = (flag: string) => all(flag).flatMap(splitList);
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

  const task = values.help ? "analyze" : readTask(Object.keys(values));
  if (!values.help && task === "analyze" && last("students") && !last("outcome"))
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
    ["labels", record("label", /^(.+)=([^=]+)$/, "'posts=forum posts'", (words) => words.trim())],
    ["ordered", readOrdered(all("ordered"))],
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
    task,
    files: {
      students: last("students"),
      events: all("events"),
      assessments: last("assessments"),
      encoding: last("encoding"),
      report:
        last("report") ?? `output/${{ analyze: "report", apply: "list", evaluate: "evaluation" }[task]}.html`,
      list: last("list") ?? "output/list.csv",
      saved: last("apply") ?? last("evaluate"),
      model: last("model"),
      individuals: values.individuals === true,
    },
    spelling: { decimal: last("decimal"), dateOrder: last("date-order") } as Spelling,
    roster: {
      categories: list("categories"),
      numbers: list("numbers"),
      times: record("due", /^(.+)=([^=]+)$/, "'Quiz 1=2024-01-22'", numberOrText),
      identifyBy: last("canvas-id"),
    },
    ignored: list("ignore"),
    options: Object.fromEntries(
      entries.map(([flag, value]) => [camelCase(flag), value]),
    ) as Partial<AnalyzeOptions> & ScoringOptions,
  };
}
