// The operators and plain functions of formulas, as SQL.

import { lookUp } from "../../core/names.ts";
import { type Columns, checkFormula, type FormulaSources } from "../../data/formula/check.ts";
import { isAggregate } from "../../data/formula/inspect.ts";
import { instantOf } from "../../data/formula/options.ts";
import {
  type Checked,
  type CheckedCall,
  type CheckedColumn,
  type CheckedConstant,
  type Expression,
  isCall,
  type ValueType,
} from "../../data/formula/tree.ts";
import { DAY } from "../../data/time/iso.ts";
import type { Zone } from "../../data/time/zone.ts";
import { castDouble, castText, finite, foldSql, textSql, whiteSpace } from "./cells.ts";
import { inferTypes, type SqlColumnType, type SqlTypes } from "./column-types.ts";
import type { Dialect } from "./dialects.ts";
import type { SqlLog } from "./log.ts";
import { toWallClock } from "./log.ts";
import type { Stage } from "./stage.ts";

/** Where an expression is computed: on events or on students. */
export interface Scope {
  readonly stage: Stage;
  readonly zone: Zone;
  /** Compiles the columns and functions that depend on which of the two it is. */
  compileSpecial(node: CheckedColumn | CheckedCall): string;
}

/** The logarithms of the greatest and least positive doubles. */
const LOG_GREATEST = 709.782712893384;
const LOG_LEAST = -744.44;
/** Every double from here on is whole. */
const LEAST_WHOLE = 2 ** 52;

const INFIX: Readonly<Record<string, string>> = {
  "==": "=",
  "!=": "<>",
  "<": "<",
  "<=": "<=",
  ">": ">",
  ">=": ">=",
};

function nullOf(dialect: Dialect, type: ValueType): string {
  if (type === "boolean") return "CAST(NULL AS BOOLEAN)";
  return (type === "text" ? castText : castDouble)(dialect, "NULL");
}

function compileConstant({ stage: { dialect }, zone }: Scope, { value, type }: CheckedConstant): string {
  if (value === null) return nullOf(dialect, type);
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  if (typeof value === "number") return dialect.number(value);
  if (type === "time") return dialect.number(instantOf("A time", value, undefined, zone));
  return castText(dialect, textSql(dialect, value));
}

/** Compiles a node for a place that takes `type`: a condition counts as 0 or 1, and null fits anywhere. */
export function compileAs(scope: Scope, node: Checked, type: ValueType): string {
  const { dialect } = scope.stage;
  if (node.type === "null") return nullOf(dialect, type);
  const sql = compile(scope, node);
  return node.type === "boolean" && type === "number" ? castDouble(dialect, `CAST(${sql} AS INTEGER)`) : sql;
}

/** One of the values that a call picks from. A bare NULL also fits a column that keeps its stored type. */
function compileChoice(scope: Scope, node: Checked, type: ValueType): string {
  return node.type === "null" ? "NULL" : compileAs(scope, node, type);
}

function compileAlike(scope: Scope, args: readonly Checked[]): string[] {
  const type = args.find((arg) => arg.type !== "boolean" && arg.type !== "null")?.type ?? "boolean";
  return args.map((arg) => compileAs(scope, arg, type));
}

/** Arithmetic that may be infinite. An infinity never turns finite again in it, so one test at the end is enough. */
function compileArithmetic(scope: Scope, node: Checked): string {
  if (node.node !== "call" || !isCall(node, "+", "-", "*", "/")) return compileAs(scope, node, "number");
  const { stage } = scope;
  const [left, right] = node.args;
  const first = compileArithmetic(scope, left);
  if (node.name === "/") return `(${first} / NULLIF(${stage.bind(compileAs(scope, right, "number"))}, 0))`;
  const second = compileArithmetic(scope, right);
  if (left.type !== "time" && right.type !== "time") return `(${first} ${node.name} ${second})`;
  const [later, earlier] = [first, second].map((time) => toWallClock(stage, scope.zone, time));
  return `((${later} - ${earlier}) / ${stage.dialect.number(DAY)})`;
}

/** Tests first for each case in which an engine would stop the query. */
function power(stage: Stage, base: string, exponent: string): string {
  const { number, floor } = stage.dialect;
  const logarithm = `${exponent} * ln(abs(${base}))`;
  return [
    `CASE WHEN ${base} = 0 THEN CASE WHEN ${exponent} > 0 THEN ${number(0)} WHEN ${exponent} = 0 THEN ${number(1)} END`,
    `WHEN ${base} < 0 AND abs(${exponent}) < ${number(LEAST_WHOLE)} AND ${exponent} <> ${floor(exponent)} THEN NULL`,
    `WHEN ${logarithm} < ${number(LOG_LEAST)} THEN ${number(0)}`,
    `WHEN ${logarithm} < ${number(LOG_GREATEST)} THEN power(${base}, ${exponent}) END`,
  ].join(" ");
}

function compileNumeric(scope: Scope, node: CheckedCall): string {
  const { stage } = scope;
  const { number, floor } = stage.dialect;
  const x = stage.bind(compileAs(scope, node.args[0], "number"));
  const rest = node.args.slice(1).map((arg) => compileAs(scope, arg, "number"));
  switch (node.name) {
    case "^":
      return power(stage, x, stage.bind(rest[0]));
    case "log":
      return `CASE WHEN ${x} > 0 THEN ln(${x}) END`;
    case "log1p": {
      const sum = `(${number(1)} + ${x})`;
      // The quotient undoes the rounding of 1 + x (Goldberg 1991, theorem 4).
      return `CASE WHEN ${sum} = 1 THEN ${x} WHEN ${x} > -1 THEN ln(${sum}) * (${x} / (${sum} - ${number(1)})) END`;
    }
    case "sqrt":
      return `CASE WHEN ${x} >= 0 THEN sqrt(${x}) END`;
    case "floor":
      return `CASE WHEN abs(${x}) < ${number(LEAST_WHOLE)} THEN ${floor(x)} ELSE ${x} END`;
    default: {
      const bins = rest.map((edge, index) => `WHEN ${x} <= ${edge} THEN ${number(index + 1)}`);
      return `CASE ${bins.join(" ")} WHEN ${x} IS NOT NULL THEN ${number(rest.length + 1)} END`;
    }
  }
}

function compileText(scope: Scope, { name, args }: CheckedCall): string {
  const { dialect } = scope.stage;
  const [text, part] = args.map((arg) => compileAs(scope, arg, "text"));
  if (name === "contains") return dialect.contains(text, part);
  return castDouble(dialect, dialect.countMatches(text, dialect.quoteText(`[^${whiteSpace(dialect)}]+`)));
}

/** Whether the first character shows `text` to be no spelling of `choices`. It settles most rows, and saves folding them. */
function startsOtherwise(stage: Stage, text: string, choices: readonly string[]): string {
  if (!choices.every((choice) => /^[!-~]/.test(choice))) return "FALSE";
  const code = stage.bind(`ascii(${text})`);
  const initials = new Set(choices.flatMap(([initial]) => [initial.toLowerCase(), initial.toUpperCase()]));
  const others = [...initials].map((initial) => ` AND ${code} <> ${initial.charCodeAt(0)}`);
  return `${code} BETWEEN 33 AND 126${others.join("")}`;
}

/** `oneOf`, `==` or `!=` of text and constants. As in memory, a value that misses only by its spelling stops the query. */
function compileMembership(scope: Scope, { name, args }: CheckedCall): string | undefined {
  const [subject, ...choices] = name !== "oneOf" && args[0].node === "constant" ? args.toReversed() : args;
  const texts = choices.flatMap((arg) =>
    arg.node === "constant" && typeof arg.value === "string" ? [arg.value] : [],
  );
  if (subject.type !== "text" || subject.node === "constant" || texts.length < choices.length)
    return undefined;
  const { dialect } = scope.stage;
  const [value, ...written] = compileAlike(scope, [subject, ...choices]);
  const text = subject.node === "column" ? value : scope.stage.bind(value);
  const isAmong = (fold: (text: string) => string) => `${fold(text)} IN (${written.map(fold).join(", ")})`;
  // A regular expression is slow, and plain ASCII needs none.
  const isNear = `CASE WHEN bit_length(${text}) = 8 * length(${text}) THEN ${isAmong((part) => `lower(trim(${part}))`)} ELSE ${isAmong((part) => foldSql(dialect, part))} END`;
  const problem =
    "A value differs from a formula's only by case, spaces or invisible characters. Spell them alike, or list every spelling in oneOf: ";
  const fail = dialect.fail(`${textSql(dialect, problem)} || ${text}`);
  const [yes, no] = name === "!=" ? ["FALSE", "TRUE"] : ["TRUE", "FALSE"];
  const isFar = startsOtherwise(scope.stage, text, texts);
  return `CASE WHEN ${isAmong(String)} THEN ${yes} WHEN ${isFar} THEN ${no} WHEN ${isNear} THEN ${fail} WHEN ${text} IS NOT NULL THEN ${no} END`;
}

function compileCall(scope: Scope, node: CheckedCall): string {
  const { name, args, type } = node;
  if (isCall(node, "+", "-", "*", "/")) return finite(scope.stage, compileArithmetic(scope, node));
  if (isCall(node, "^", "log", "log1p", "sqrt", "floor", "cut")) return compileNumeric(scope, node);
  if (isCall(node, "contains", "wordCount")) return compileText(scope, node);
  const membership = isCall(node, "==", "!=", "oneOf") ? compileMembership(scope, node) : undefined;
  if (membership !== undefined) return membership;
  if (Object.hasOwn(INFIX, name)) return `(${compileAlike(scope, args).join(` ${INFIX[name]} `)})`;
  switch (name) {
    case "and":
    case "or":
      return `(${args.map((arg) => compileAs(scope, arg, "boolean")).join(` ${name.toUpperCase()} `)})`;
    case "not":
      return `(NOT ${compileAs(scope, args[0], "boolean")})`;
    case "negate":
      return `(0 - ${compileAs(scope, args[0], "number")})`;
    case "abs":
      return `abs(${compileAs(scope, args[0], "number")})`;
    case "isMissing":
      return `(${compile(scope, args[0])} IS NULL)`;
    case "oneOf": {
      const [subject, ...choices] = compileAlike(scope, args);
      return `(${subject} IN (${choices.join(", ")}))`;
    }
    case "coalesce":
      return `coalesce(${args.map((arg) => compileChoice(scope, arg, type)).join(", ")})`;
    case "if": {
      const condition = scope.stage.bind(compileAs(scope, args[0], "boolean"));
      const [yes, no] = args.slice(1).map((arg) => compileChoice(scope, arg, type));
      return `CASE WHEN ${condition} THEN ${yes} WHEN NOT ${condition} THEN ${no} END`;
    }
    default:
      return scope.compileSpecial(node);
  }
}

/** Numbers and times become doubles, and conditions booleans. */
export function compile(scope: Scope, node: Checked): string {
  if (node.type === "null") return nullOf(scope.stage.dialect, "number");
  if (node.node === "constant") return compileConstant(scope, node);
  if (node.node === "column") return scope.compileSpecial(node);
  const shrinksText =
    node.type !== "text" &&
    node.args[0]?.type === "text" &&
    node.args[0].node === "column" &&
    !isAggregate(node);
  return shrinksText ? scope.stage.bindEarly(compileCall(scope, node)) : compileCall(scope, node);
}

export interface SqlColumn extends CheckedColumn {
  /** Whether nothing shows its type, so that it is read as it is stored. It is checked as text, which allows least. */
  readonly isUntyped?: boolean;
}

type Inferred = ReadonlyMap<string, SqlColumnType>;

/** Any name may be a column, except where there is no roster to hold it, or a stated type puts it in the other table. */
function schemaOf({ stated, key, hasRoster, byWeek }: SqlLog, inferred: Inferred): FormulaSources {
  const isIn = (table: keyof SqlTypes, name: string) => lookUp(stated[table], name) !== undefined;
  const isWeek = (name: string) => byWeek && name === "week";
  const columns = (table: keyof SqlTypes, has: (name: string) => boolean): Columns => ({
    names: () => Object.keys(stated[table] ?? {}),
    find: (name) => (has(name) ? name : undefined),
    typeOf: (name) => lookUp(stated[table], name) ?? inferred.get(name) ?? "text",
  });
  return {
    events: columns(
      "events",
      (name) => isIn("events", name) || !(isWeek(name) || (hasRoster && isIn("roster", name))),
    ),
    roster: columns("roster", (name) => hasRoster || key.includes(name) || isWeek(name)),
    timed: true,
  };
}

function markUntyped(node: Checked, inferred: Inferred): Checked | SqlColumn {
  if (node.node === "call") return { ...node, args: node.args.map((arg) => markUntyped(arg, inferred)) };
  return node.node === "column" ? { ...node, isUntyped: !inferred.has(node.name) } : node;
}

/**
 * Checks formulas without their data. Each reads a column in the way that it needs, so that `count(late)` does not turn
 * `last(late)` into a condition. Only that a column holds times carries over from one formula to the others.
 */
export function createChecker(
  log: SqlLog,
  formulas: readonly Expression[],
): (formula: Expression) => Checked {
  const { time = "time", timeUnit } = log.options;
  const known: SqlTypes["events"][] = [
    log.stated.events,
    log.stated.roster,
    { [time]: timeUnit ? "number" : "time" },
    log.byWeek ? { week: "number" } : {},
  ];
  const times = Object.fromEntries([...inferTypes(formulas, known)].filter(([, type]) => type === "time"));
  return (formula) => {
    const inferred = inferTypes([formula], [...known, times]);
    return markUntyped(checkFormula(formula, schemaOf(log, inferred)), inferred);
  };
}
