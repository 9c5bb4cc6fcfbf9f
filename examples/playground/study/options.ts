// From the form's answers to the call of `analyze`.
import { type AnalyzeOptions, column, createTable, deriveColumns, type Table } from "@ilp/causal";
import { BLANK, type Course, fromSerialDates, isTicked, readTime } from "./course.ts";
import { atField, named } from "./explain.ts";
import {
  BY_FORMULA,
  choiceOf,
  fieldOf,
  type Layout,
  Mistake,
  NOBODY,
  numberIn,
  type Question,
  type Role,
  split,
} from "./question.ts";
import {
  bandsOf,
  findColumn,
  inTimeOrder,
  isBehavior,
  isCategorical,
  isLeavingTime,
  isNumericOutcome,
  listVariables,
  mayBeAdvised,
  mayBeCompared,
  mayBeOutcome,
  mayShowLeaving,
  suggestLeaving,
  tickedIn,
  type Variable,
} from "./roles.ts";
import { columnOf, flagColumn, freeName, keyReader, labelsOf, spellColumn, withColumn } from "./tables.ts";

export interface Call {
  readonly students: Table;
  readonly options: AnalyzeOptions;
  /** Sentences on what was settled before the call, which a reader of the report must know. */
  readonly preface: readonly string[];
}

const either = new Intl.ListFormat("en-GB", { type: "disjunction" });
const both = new Intl.ListFormat("en-GB");
const count = (rows: number) => rows.toLocaleString("en");

function describePopulation({ survey }: Course, { filters }: Question): string[] {
  const conditions = survey.filters.flatMap((facts) => {
    const { values, least, most } = filters.get(facts.name) ?? {};
    const ticked = tickedIn(facts, values);
    if (ticked.length > 0) return `${facts.name} is ${either.format(ticked).replace(BLANK, "blank")}`;
    if (survey.layout.courses.includes(facts.name) && isTicked(facts)) {
      const present = facts.values?.filter(([, rows]) => rows > 0) ?? [];
      if (present.length === 1) return `${facts.name} is ${present[0][0]}`;
      const field = fieldOf("filter", facts.name);
      throw new Mistake(field, `The roster holds more than one "${facts.name}". Tick those to study.`);
    }
    const bounds = [least && `at least ${least}`, most && `at most ${most}`].filter(Boolean);
    return bounds.length > 0 ? `${facts.name} is ${bounds.join(" and ")}` : [];
  });
  const message = `The study is of the ${count(survey.rows)} students, out of ${count(survey.rosterRows)} in the file, whose ${both.format(conditions)}.`;
  return survey.rows < survey.rosterRows ? [message] : [];
}

function describePassing({ survey }: Course, question: Question): string[] {
  const facts = findColumn(survey, question.outcome);
  if (!facts || isNumericOutcome(survey, question)) return [];
  const { passing, better, passMark, label } = choiceOf(question, facts.name);
  const values = isCategorical(facts)
    ? either.format(tickedIn(facts, passing))
    : `at ${better === "lower" ? "most" : "least"} ${passMark}`;
  return [`“${label?.trim() || "Passing"}” means that ${facts.name} is ${values}.`];
}

/** The outcome as a column or a formula, in which 1 is passing if it is pass/fail. */
function readMeasure(
  { survey, students }: Course,
  question: Question,
): Pick<AnalyzeOptions, "outcome" | "better"> {
  const { passing, better, passMark } = choiceOf(question, question.outcome ?? "");
  const facts = findColumn(survey, question.outcome);
  if (question.outcome !== BY_FORMULA && !(facts && mayBeOutcome(facts)))
    throw new Mistake("outcome", "Choose the outcome: the result that you want to explain.");
  if (facts && isCategorical(facts)) {
    const ticked = tickedIn(facts, passing);
    if (ticked.length === 0) throw new Mistake("passing", "Tick the results that count as passing.");
    if (ticked.length === facts.distinct && facts.missing === 0)
      throw new Mistake(
        "passing",
        "With every result ticked everyone passed, and there is nothing to explain.",
      );
    const hasLabels = "codes" in columnOf(students, facts.name);
    const values = ticked.map((value) => (hasLabels ? JSON.stringify(value) : value.toLowerCase()));
    const name = spellColumn(facts.name);
    return {
      outcome: values.length > 1 ? `oneOf(${name}, ${values.join(", ")})` : `${name} == ${values[0]}`,
    };
  }
  const outcome = facts?.name ?? question.formula?.trim() ?? "";
  if (!outcome) throw new Mistake("formula", "Write the outcome's formula, or choose a column.");
  if (!facts) atField("formula", () => deriveColumns(students, { [freeName("outcome", students)]: outcome }));
  if (!better) throw new Mistake("better", `Say whether a higher or a lower "${outcome}" is better.`);
  const mark = numberIn(passMark);
  if (mark === undefined) return { outcome, better };
  const [least, most] = facts?.range ?? [-Infinity, Infinity];
  const isHigher = better === "higher";
  if (!(isHigher ? mark > least && mark <= most : mark >= least && mark < most))
    throw new Mistake(
      "passMark",
      `"${outcome}" runs from ${least} to ${most}, so with this pass mark everyone passed, or nobody did.`,
    );
  return { outcome: `${facts ? spellColumn(outcome) : `(${outcome})`} ${isHigher ? ">=" : "<="} ${mark}` };
}

function readMissingOutcome({ survey }: Course, question: Question): AnalyzeOptions["missingOutcome"] {
  const { missing, fill } = choiceOf(question, question.outcome ?? "");
  if (!missing || findColumn(survey, question.outcome)?.missing === 0) return undefined;
  if (missing === "drop") return "drop";
  const value = isNumericOutcome(survey, question) ? numberIn(fill) : 0;
  if (value === undefined)
    throw new Mistake("fill", "Give the outcome that these students should get, such as 0.");
  return value;
}

function checkClock(field: string, name: string, hasDates: boolean, { timeUnit }: Layout): void {
  if (timeUnit !== (hasDates ? "days" : "dates")) return;
  const [own, logged] = hasDates ? ["dates", "days of the course"] : ["numbers", "dates"];
  throw new Mistake(
    field,
    `"${name}" holds ${own}, but the log has ${logged}. Use one kind of time in all files.`,
  );
}

function markLeavers({ survey, students }: Course, question: Question): { students: Table; left?: string } {
  const facts = findColumn(survey, question.left);
  if (!facts || !mayShowLeaving(facts)) {
    const suggested = suggestLeaving(survey).map((name) => `"${name}"`);
    if (question.left === NOBODY || suggested.length === 0) return { students };
    throw new Mistake(
      "left",
      `${either.format(suggested)} may show who left. Choose under ${named("left")}.`,
    );
  }
  const { name } = facts;
  if (isLeavingTime(facts)) checkClock("left", name, facts.kind === "dates", survey.layout);
  if (isLeavingTime(facts))
    return {
      students: survey.layout.timeUnit === "serial" ? fromSerialDates(students, name) : students,
      left: name,
    };
  const leavers = tickedIn(facts, choiceOf(question, name).leavers);
  if (leavers.length === 0) throw new Mistake("leavers", "Tick the values that mean that a student left.");
  const [left, labelAt] = [freeName("left", students), keyReader(students, [name])];
  const flags = flagColumn(students.rows, (row) => leavers.includes(labelAt(row)));
  return { students: withColumn(students, left, flags), left };
}

/** Several columns, such as campus and section, name a class together. */
function markClusters(students: Table, names: readonly string[]): { students: Table; cluster?: string } {
  if (names.length < 2) return { students, cluster: names[0] };
  const [cluster, keyAt] = [freeName(names.join(" and "), students), keyReader(students, names)];
  const labels = Array.from({ length: students.rows }, (_, row) => keyAt(row).replaceAll("\n", " "));
  const [combined] = createTable({ labels }, { types: { labels: "category" } }).columns;
  return { students: withColumn(students, cluster, combined), cluster };
}

/** A row per student and dated mark. */
function listAssessments(
  { survey, students, markTimes }: Course,
  names: readonly string[],
  question: Question,
) {
  if (names.length === 0) return undefined;
  const key = [...survey.layout.courses, survey.layout.student];
  const ids = key.map((name) => [name, labelsOf(students, name)] as const);
  const rows = names.flatMap((assessment) => {
    const [field, times] = [fieldOf("date", assessment), markTimes.get(assessment)];
    const due = times ? null : readTime(field, choiceOf(question, assessment).date, survey.layout);
    if (due === undefined) throw new Mistake(field, `Say when "${assessment}" was due.`);
    // Work that is due on a date may be done until that day ends.
    const time = typeof due === "string" ? `${due}T23:59:59` : due;
    return column(students, assessment).flatMap((mark, row) => {
      const id = Object.fromEntries(ids.map(([name, { codes, levels }]) => [name, levels[codes[row]]]));
      return mark === null ? [] : { ...id, assessment, time: times ? times[row] : time, mark };
    });
  });
  const table = createTable(rows, { types: Object.fromEntries(key.map((name) => [name, "text"])) });
  checkClock("markTime", survey.layout.markTime, columnOf(table, "time").type === "time", survey.layout);
  return survey.layout.timeUnit === "serial" ? fromSerialDates(table, "time") : table;
}

function readAdvice({ survey }: Course, variables: readonly Variable[], question: Question) {
  const actions = variables.filter(mayBeAdvised).flatMap(({ name }) => {
    const direction = choiceOf(question, name).advise;
    return direction ? [[name, { direction }] as const] : [];
  });
  const isNumeric = isNumericOutcome(survey, question);
  const goal = isNumeric ? numberIn(choiceOf(question, question.outcome ?? "").goal) : undefined;
  // A formula may give pass and fail, which needs no goal. `analyze` knows.
  if (isNumeric && goal === undefined && actions.length > 0 && question.outcome !== BY_FORMULA)
    throw new Mistake("goal", "Advice needs a goal: the outcome that students should reach.");
  return {
    goal,
    actions: actions.length > 0 ? Object.fromEntries(actions) : undefined,
  };
}

/** @throws Mistake for the first answer that is missing or cannot hold, in the order of the form. */
export function prepareCall(course: Course, question: Question): Call {
  const { survey, reading } = course;
  const population = describePopulation(course, question);
  if (survey.problem) throw new Mistake(survey.problem.field, survey.problem.message);
  const { outcome, better } = readMeasure(course, question);
  const missingOutcome = readMissingOutcome(course, question);
  const { students: marked, left } = markLeavers(course, question);

  const variables = listVariables(survey, question).filter(({ role }) => role !== "unused");
  const namesOf = (...roles: Role[]) =>
    variables.flatMap(({ name, role }) => (roles.includes(role) ? name : []));
  if (!variables.some(isBehavior)) {
    const remedy = survey.log ? "" : ", or add a log";
    throw new Mistake(
      "roles",
      `Nothing is set to “Behavior”, so there is no effect to look for. Say what students did${remedy}.`,
    );
  }
  const { students: grouped, cluster } = markClusters(marked, namesOf("cluster"));
  const students = namesOf("code").reduce(
    (table, name) => withColumn(table, name, { ...labelsOf(table, name), type: "category" }),
    grouped,
  );
  const formulas = variables.flatMap(({ name, behavior }) => (behavior ? [[name, behavior.formula]] : []));
  const ordered = variables.flatMap(({ name, role, facts }) =>
    role === "ordered" && facts ? [[name, bandsOf(facts, question)]] : [],
  );
  const labelOf = (name: string) => choiceOf(question, name).label?.trim();
  const labels = [
    [
      outcome,
      labelOf(question.outcome ?? "") || (isNumericOutcome(survey, question) ? undefined : "passing"),
    ],
    ...variables.filter(({ role }) => role !== "dated").map(({ name }) => [name, labelOf(name)]),
  ];
  const marksOf = (role: Role) => inTimeOrder(variables, role, question).map(({ name }) => name);
  const tiers = split(question.tiers, "\n").map((line) => split(line, ","));
  const options: AnalyzeOptions = {
    ...reading,
    outcome,
    better,
    missingOutcome,
    left,
    cluster,
    background: namesOf("background", "ordered", "code"),
    by: variables.flatMap((variable) =>
      mayBeCompared(variable) && choiceOf(question, variable.name).compares ? variable.name : [],
    ),
    ordered: Object.fromEntries(ordered),
    marks: marksOf("marks"),
    behavior: namesOf("behavior"),
    laterMarks: marksOf("laterMarks"),
    variables: reading.events && Object.fromEntries(formulas),
    markColumns: survey.layout.markColumn ? [survey.layout.markColumn] : undefined,
    assessments: listAssessments(course, namesOf("dated"), question),
    labels: Object.fromEntries(labels.filter(([, label]) => label)),
    knowledge: tiers.length > 0 ? { tiers } : undefined,
    ...readAdvice(course, variables, question),
  };
  return { students, options, preface: [...population, ...describePassing(course, question)] };
}

/** The field of the first column that a message quotes, for a refusal that names no option. */
export function findQuotedField(message: string, { survey }: Course, question: Question): string | undefined {
  const fields = new Map([
    ...listVariables(survey, question).map(({ name }) => [name, fieldOf("role", name)] as const),
    [survey.layout.student, "student"],
    [question.left, "left"],
    [question.outcome, "outcome"],
  ]);
  return [...message.matchAll(/"([^"]+)"/g)].map(([, name]) => fields.get(name)).find(Boolean);
}
