// The library's messages, in the words of the page's fields.
import { renameOptions } from "../../support/option-names.ts";
import { FIELDS, fieldOf, Mistake, type Problem, ROLES, type Role, type Slot } from "./question.ts";

type Field = keyof typeof FIELDS;

/** The options of a file's reader. Each file has its own fields for them. */
const FILE_OPTIONS: Readonly<Record<string, Field>> = {
  decimal: "decimal",
  dateOrder: "dateOrder",
  dateLocale: "dateLocale",
  percent: "percent",
  missingValues: "missingValues",
  headerLine: "headerLine",
  skipRows: "skipRows",
  identifyBy: "identifyBy",
};

const STUDY_OPTIONS: Readonly<Record<string, Field>> = {
  student: "courses",
  time: "time",
  timeUnit: "timeUnit",
  zone: "zone",
  start: "start",
  cutoff: "cutoff",
  left: "left",
  eligible: "filters",
  outcome: "outcome",
  missingOutcome: "missing",
  markColumns: "markColumn",
  variables: "formulas",
  goal: "goal",
  better: "better",
  knowledge: "tiers",
  events: "log",
  assessments: "gradebook",
};

const ROLE_OPTIONS: Readonly<Record<string, Role>> = {
  background: "background",
  behavior: "behavior",
  marks: "marks",
  laterMarks: "laterMarks",
  cluster: "cluster",
  ordered: "ordered",
};

export const named = (field: Field) => `“${FIELDS[field]}”`;

/** Remedies that the page offers in another form than the library, and the fields that they lead to. */
export const REMEDIES: readonly (readonly [RegExp, string, Field?])[] = [
  [/Set the encoding.*/, `Choose its ${named("encoding")}.`, "encoding"],
  [/Save one in a file of its own.*/, `Type the name of one under ${named("sheet")}.`, "sheet"],
  [/Set the option (dateOrder|decimal|percent|identifyBy) to .*/, "Choose it under the option $1."],
  [/Set missingOutcome to .*/, `Choose what to do under ${named("missing")}.`, "missing"],
  [/Set timeUnit to .*/, `Say what they are under ${named("timeUnit")}.`, "timeUnit"],
  [
    /^timeUnit is "days", but (.*?)\. .*/,
    "The log counts course days, but $1. Use one kind of time in all files.",
    "timeUnit",
  ],
  [/pass missing: "drop"/, `tick ${named("dropsBlanks")}`, "dropsBlanks"],
  [
    /or (?:list in the option student|pass cluster:) .*/,
    `or tick the ${named("courses")} that tell the rows apart.`,
    "courses",
  ],
  [/Add ("[^"]*") to student, .*/, `Tick $1 under ${named("courses")}.`, "courses"],
  [
    /Use the same ids in both, .*/,
    `Check ${named("student")} and ${named("logStudent")}, and that both files are of one course.`,
    "logStudent",
  ],
  [
    /Check the options on and otherOn.*/,
    `Check ${named("gradebookStudent")} and ${named("gradebookMatch")}.`,
    "gradebookStudent",
  ],
  [
    /Leave it empty, set parseCsv's option missingValues.*/,
    `List it under the file's ${named("missingValues")}, or tick ${named("trustsNumbers")}.`,
    "missingValues",
  ],
  [/Correct it, leave .*/, `Correct it, or list it under ${named("missingValues")}.`, "missingValues"],
  [
    /(?:[Dd]eclare|[Ss]et|[Gg]ive|[Pp]ass)\b[^.]*\btypes\b.*/,
    `tick the file's ${named("trustsNumbers")}.`,
    "trustsNumbers",
  ],
  [
    /List the lines that are no data in parseCsv's option skipRows, as in \[(\d+)\].*/,
    `Type $1 under ${named("skipRows")} to leave it out, or "none" to keep every line.`,
    "skipRows",
  ],
  [/Rename one, or leave both out with the option columns\./, "Rename one."],
  [/set the option delimiter or headerLine/, "set the option headerLine"],
  [
    / If they are a spreadsheet's serial dates.*/,
    ` If they are a spreadsheet's dates, say so under ${named("timeUnit")}.`,
    "timeUnit",
  ],
  [
    /List columns under behavior or background, or pass events\./,
    "Give some columns a role, or add a log.",
    "roles",
  ],
  [/List fewer( variables)?\./, `Set some to “${ROLES.unused}”.`, "roles"],
  [/Take it out of the list of \w+ variables\./, `Set it to “${ROLES.unused}”.`, "roles"],
  [/Add clusters, .*/, `Set some behaviors to “${ROLES.unused}”, and check any “${ROLES.cluster}”.`, "roles"],
  [/Add students\./, `Check ${named("filters")} and ${named("left")}.`, "filters"],
  [/or for variables give a cutoff/, "or give a cutoff"],
  [
    /has ("[^"]*") where the formula has ("[^"]*")\. They differ only by (.*?)\..*/,
    "has $1, which differs from $2 only by $3. Spell them alike in the file.",
  ],
  [/^The cutoff .* comes before the start/, "$&", "cutoff"],
  [/^In the formula for /, "$&", "formulas"],
  [/^There is no variable /, "$&", "tiers"],
  [/(?<=[Gg]ive a )cutoff/, named("cutoff"), "cutoff"],
];

const isFileField = (field: string) =>
  ["encoding", "sheet", "trustsNumbers", ...Object.values(FILE_OPTIONS)].includes(field);

/** A message in the page's words, with the first field that it names. `slot` is the file that it is about. */
export function reword(message: string, slot: Slot = "roster"): Problem {
  const remedies = REMEDIES.filter(([pattern]) => pattern.test(message));
  const options = { ...FILE_OPTIONS, ...STUDY_OPTIONS };
  const names: Record<string, string> = Object.fromEntries([
    ...Object.entries(options).map(([option, field]) => [option, named(field)]),
    ...Object.entries(ROLE_OPTIONS).map(([option, role]) => [option, `“${ROLES[role]}”`]),
    ["actions", "“Advise”"],
  ]);
  const plain = remedies.reduce((text, [pattern, remedy]) => text.replace(pattern, remedy), message);
  const renamed = renameOptions(plain.replaceAll("parseCsv's option", "the option"), names);
  const mentioned = Object.entries(names)
    .filter(([, name]) => renamed.includes(name))
    .sort(([, a], [, b]) => renamed.indexOf(a) - renamed.indexOf(b))
    .map(([option]) => options[option] ?? "roles");
  const field = remedies.find(([, , field]) => field)?.[2] ?? mentioned[0];
  return { message: renamed, field: field && isFileField(field) ? fieldOf(field, slot) : field };
}

/** @param fallback - The field to point at if the message names none. */
export function explain(error: unknown, fallback?: string, slot?: Slot): Problem {
  if (error instanceof Mistake) return { message: error.message, field: error.field };
  const { message, field = fallback } = reword((error as Error).message, slot);
  return { message, field };
}

/** Runs a step whose refusals are about one field, unless they name another. */
export function atField<T>(
  fallback: string | ((message: string) => string | undefined),
  step: () => T,
  slot?: Slot,
): T {
  try {
    return step();
  } catch (error) {
    const usual = typeof fallback === "string" ? fallback : fallback((error as Error).message);
    const { field, message } = explain(error, usual, slot);
    throw new Mistake(field, message);
  }
}
