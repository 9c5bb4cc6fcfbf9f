// Resolves a formula's columns, and checks its types.

import { suggestName } from "../../core/names.ts";
import { quote } from "../../core/wording.ts";
import { DAY, parseIsoTime } from "../time/iso.ts";
import { functionNames, ORDERINGS, type Parameter, signatureOf } from "./functions.ts";
import { printColumn, printFormula } from "./print.ts";
import {
  type Call,
  type Checked,
  type Constant,
  type Expression,
  isCall,
  numberIn,
  refuseFormula,
  type ValueType,
} from "./tree.ts";

const TYPE_WORDS: Readonly<Record<ValueType, string>> = {
  number: "a number",
  boolean: "true or false",
  text: "text",
  time: "a time",
  null: "empty",
};

const REQUIREMENTS: Readonly<Record<Exclude<Parameter, "any" | "alike">, readonly [string, ...ValueType[]]>> =
  {
    number: ["a number", "number", "boolean", "null"],
    ordered: ["a number or a time", "number", "boolean", "time", "null"],
    condition: ["a condition, such as x > 0", "boolean", "null"],
    text: ["text", "text", "null"],
    fixedNumber: ["a number written out", "number"],
    fixedText: ["text in quotes", "text"],
  };

/** Refuses an argument that does not suit its parameter. */
function conform(arg: Checked, parameter: Parameter, parent: Call): Checked {
  if (parameter === "any" || parameter === "alike") return arg;
  if (parameter === "condition" && arg.node === "column" && arg.type === "number")
    return { ...arg, type: "boolean" };
  const [requirement, ...types] = REQUIREMENTS[parameter];
  const mustBeFixed = parameter === "fixedNumber" || parameter === "fixedText";
  if (types.includes(arg.type) && (!mustBeFixed || arg.node === "constant")) return arg;
  const actual = types.includes(arg.type) ? "" : `, but it is ${TYPE_WORDS[arg.type]}`;
  return refuseFormula(
    `In ${printFormula(parent)}, ${printFormula(arg)} must be ${requirement}${actual}.`,
    arg.node === "column" && actual ? "wrong-type" : "invalid-formula",
  );
}

/** Days since 1970 of text such as "2024-01-08", if that date exists. */
function dateNumberOf(text: string): number | undefined {
  const time = parseIsoTime(text);
  return time?.wallClock && time.value % DAY === 0 ? time.value / DAY : undefined;
}

/** A constant takes the type of what it is compared with, so `section == 7` and `section == "7"` agree. */
function adaptConstant(arg: Checked, other: Checked): Checked {
  if (arg.node !== "constant" || arg.value === null || arg.type === other.type) return arg;
  const text = String(arg.value);
  if (other.type === "text") return { ...arg, value: text, type: "text" };
  if (arg.type !== "text") return arg;
  if (other.type === "time") return parseIsoTime(text) ? { ...arg, type: "time" } : arg;
  if (other.type === "boolean")
    return /^(true|false)$/i.test(text) ? { ...arg, value: /^t/i.test(text), type: "boolean" } : arg;
  const value = isCall(other, "date") ? dateNumberOf(text) : text.trim() === "" ? undefined : Number(text);
  return value !== undefined && Number.isFinite(value) ? { ...arg, value, type: "number" } : arg;
}

/** Brings arguments to one type. Conditions mix with numbers as 0 and 1. */
function unify(given: readonly Checked[], parent: Call): { args: readonly Checked[]; type: ValueType } {
  const compares = isCall(parent, "==", "!=", "oneOf", ...ORDERINGS);
  if (compares && given.some((arg) => arg.node === "constant" && arg.value === null)) {
    refuseFormula(`${printFormula(parent)} is never true or false. Write isMissing(...) to test for null.`);
  }
  const model = given.find((arg) => arg.node !== "constant" && arg.type !== "null");
  const adapts = (arg: Checked) => compares || (model?.type === "time" && numberIn(arg) === undefined);
  const args = given.map((arg) => (model && adapts(arg) ? adaptConstant(arg, model) : arg));
  const typed = args.filter((arg) => arg.type !== "null");
  const familyOf = ({ type }: Checked) => (type === "boolean" ? "number" : type);
  const stranger = typed.find((arg) => familyOf(arg) !== familyOf(typed[0]));
  if (stranger) {
    const [one, other] = [typed[0], stranger].map((arg) => `${printFormula(arg)} is ${TYPE_WORDS[arg.type]}`);
    refuseFormula(`In ${printFormula(parent)}, ${one} but ${other}. They must have one type.`, "wrong-type");
  }
  return { args, type: (typed.find((arg) => arg.type !== "boolean") ?? typed[0])?.type ?? "null" };
}

/** The columns of one table. `typeOf` is asked only about those that a formula reads. */
export interface Columns {
  /** Whether any name is taken to exist, as in a log with no rows. */
  readonly open?: boolean;
  names(): readonly string[];
  /** The table's own spelling of a name, if it has that column. */
  find(name: string): string | undefined;
  typeOf(name: string): ValueType;
  /** Whether a column of numbers has cells such as 1.1 and 1.10, which differ only as labels. */
  hasLookalikes?(name: string): boolean;
}

export interface FormulaSources {
  readonly events?: Columns;
  readonly roster?: Columns;
  /** Whether the log has times. */
  readonly timed: boolean;
}

const MAX_BINS = 100;

function checkConstant(expression: Constant): Checked {
  const { value } = expression;
  const type =
    value === null
      ? "null"
      : typeof value === "string"
        ? "text"
        : typeof value === "number"
          ? "number"
          : "boolean";
  return { ...expression, type };
}

/** Inside an aggregate a name is the log's column, or else the roster's; outside, only the roster's. */
function checkColumn(name: string, { events, roster }: FormulaSources, inAggregate: boolean): Checked {
  const found = (source: "events" | "roster", columns: Columns, spelling: string): Checked => ({
    node: "column",
    name: spelling,
    source,
    type: columns.typeOf(spelling),
  });
  const inRoster = roster?.find(name);
  const inLog = inAggregate || inRoster === undefined ? events?.find(name) : undefined;
  if (events && inAggregate && inLog !== undefined) return found("events", events, inLog);
  if (roster && inRoster !== undefined) return found("roster", roster, inRoster);
  if (events?.open && inAggregate) return found("events", events, name);
  if (roster?.open) return found("roster", roster, name);
  if (inLog !== undefined) {
    refuseFormula(
      `${quote(name)} is a column of the log, with one value per event. Put it in an aggregate, such as last(${printColumn(name)}).`,
    );
  }
  const choices = [...new Set([...(events?.names() ?? []), ...(roster?.names() ?? [])])];
  const lacksBrackets = functionNames().some(
    (known) => known === name && signatureOf(known).parameters.length === 0,
  );
  const remedy = lacksBrackets ? `Did you mean ${name}()?` : suggestName(name, choices);
  return refuseFormula(`There is no column ${quote(name)}. ${remedy}`, "unknown-column");
}

function checkPlace(expression: Call, sources: FormulaSources, inAggregate: boolean): void {
  const { role, timed } = signatureOf(expression.name);
  const refuse = (problem: string) => refuseFormula(`${printFormula(expression)} ${problem}`);
  if ((role === "aggregate" || role === "student") && inAggregate)
    refuse("has one value per student, so it cannot stand inside an aggregate.");
  if (role === "event" && !inAggregate)
    refuse("has one value per event. Put it in an aggregate, such as mean(...) or count(...).");
  if ((role === "aggregate" || expression.name === "received") && !sources.events)
    refuse("needs a log, but this formula may use only the students' own columns.");
  if (timed && !sources.timed) refuse("needs the time of each event. Name that column with the option time.");
}

function checkSettings(expression: Call): void {
  const [first = 0, second = 1] = expression.args.map(numberIn).slice(expression.name === "sessions" ? 0 : 1);
  const demand = (holds: boolean, requirement: string) =>
    holds || refuseFormula(`In ${printFormula(expression)}, ${requirement}.`);
  switch (expression.name) {
    case "quantile":
      return void demand(first >= 0 && first <= 1, "the probability must be from 0 to 1");
    case "sessions":
      return void demand(first >= 0, "the minutes must be at least 0");
    case "bin":
      return void demand(
        Number.isInteger(first) && first >= 2 && first <= MAX_BINS,
        `the number of bins must be a whole number from 2 to ${MAX_BINS}`,
      );
    case "standardize":
      return void demand(second > 0, "the standard deviation must be above 0");
    case "cut": {
      const edges = expression.args.slice(1).map((edge) => numberIn(edge) ?? 0);
      return void demand(
        edges.every((edge, index) => index === 0 || edge > edges[index - 1]),
        "the edges must rise",
      );
    }
    case "oneOf":
      return void demand(
        expression.args.slice(1).every((choice) => choice.node === "constant"),
        "the choices must be written out, with text in quotes",
      );
  }
}

function parametersOf({ name, args }: Call): Parameter[] {
  const { role, parameters, optional = [] } = signatureOf(name);
  const listed = [...parameters, ...(role === "aggregate" ? (["condition"] as const) : optional)];
  return args.map((_, index) => listed[Math.min(index, listed.length - 1)]);
}

/** What is only told apart, and never measured, is read as it was written. */
function asLabels(arg: Checked, sources: FormulaSources): Checked {
  if (arg.type !== "number" || arg.node === "constant") return arg;
  if (arg.node === "column")
    return sources[arg.source]?.hasLookalikes?.(arg.name) ? { ...arg, type: "text" } : arg;
  if (!isCall(arg, "previous", "next", "first", "last")) return arg;
  const operand = asLabels(arg.args[0], sources);
  return { ...arg, args: arg.args.with(0, operand), type: operand.type };
}

function checkCall(expression: Call, sources: FormulaSources, inAggregate: boolean): Checked {
  checkPlace(expression, sources, inAggregate);
  const { role, result } = signatureOf(expression.name);
  const parameters = parametersOf(expression);
  const tellsApart =
    isCall(expression, "distinct", "entropy", "==", "!=", "oneOf") &&
    expression.args.every((arg) => numberIn(arg) === undefined);
  const given = expression.args.map((arg, index) => {
    const checked = conform(
      checkNode(arg, sources, inAggregate || role === "aggregate"),
      parameters[index],
      expression,
    );
    return tellsApart ? asLabels(checked, sources) : checked;
  });
  checkSettings(expression);
  const firstAlike = parameters.indexOf("alike");
  const alike = firstAlike < 0 ? undefined : unify(given.slice(firstAlike), expression);
  const args = alike ? [...given.slice(0, firstAlike), ...alike.args] : given;
  if (isCall(expression, "-", ...ORDERINGS)) for (const arg of args) conform(arg, "ordered", expression);
  return { ...expression, args, type: result === "same" ? (alike ?? args[0]).type : result };
}

function checkNode(expression: Expression, sources: FormulaSources, inAggregate: boolean): Checked {
  if (expression.node === "constant") return checkConstant(expression);
  if (expression.node === "column") return checkColumn(expression.name, sources, inAggregate);
  return checkCall(expression, sources, inAggregate);
}

/** Resolves a formula's columns and gives each node a type. The formula has one value per student. */
export function checkFormula(expression: Expression, sources: FormulaSources): Checked {
  return checkNode(expression, sources, false);
}

/** The same for an expression with one value per event, such as a filter. */
export function checkEventExpression(expression: Expression, sources: FormulaSources): Checked {
  return checkNode(expression, sources, true);
}
