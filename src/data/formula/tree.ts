// The tree of a formula, and how to build and walk one.

import { CausalError, type ErrorCode } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import type { CallName } from "./functions.ts";

export interface Constant {
  readonly node: "constant";
  readonly value: number | string | boolean | null;
}

interface ColumnReference {
  readonly node: "column";
  readonly name: string;
}

/** A function or an operator. `a < b < c` is stored as `a < b and b < c`, and `c ? a : b` as `if`. */
export interface Call {
  readonly node: "call";
  readonly name: CallName;
  readonly args: readonly Expression[];
}

/** A parsed formula, whose functions and argument counts are known to be right. */
export type Expression = Constant | ColumnReference | Call;

/** `"null"` is the type of `null` and of a column with no values; it fits wherever any other does. */
export type ValueType = "number" | "boolean" | "text" | "time" | "null";

/** A constant of type `"time"` holds ISO text. */
export interface CheckedConstant extends Constant {
  readonly type: ValueType;
}

/** A numeric column that is used as a condition has type `"boolean"`, and must hold only 0 and 1. */
export interface CheckedColumn extends ColumnReference {
  readonly type: ValueType;
  readonly source: "events" | "roster";
}

export interface CheckedCall extends Call {
  readonly type: ValueType;
  readonly args: readonly Checked[];
}

/** A formula whose columns are resolved and whose every node has a type. */
export type Checked = CheckedConstant | CheckedColumn | CheckedCall;

export const constant = (value: Constant["value"]): Constant => ({ node: "constant", value });
export const columnNamed = (name: string): ColumnReference => ({ node: "column", name });
export const call = (name: CallName, ...args: readonly Expression[]): Call => ({ node: "call", name, args });

export function isCall(expression: Expression | undefined, ...names: readonly CallName[]): boolean {
  return expression?.node === "call" && names.includes(expression.name);
}

/** The value of a numeric constant. */
export function numberIn(expression: Expression | undefined): number | undefined {
  return expression?.node === "constant" && typeof expression.value === "number"
    ? expression.value
    : undefined;
}

/** Every node, parents first. */
export function nodesOf(expression: Expression): Expression[] {
  return expression.node === "call" ? [expression, ...expression.args.flatMap(nodesOf)] : [expression];
}

/** Rebuilds a tree from the leaves up. */
export function rewrite(expression: Expression, change: (node: Expression) => Expression): Expression {
  if (expression.node !== "call") return change(expression);
  return change(call(expression.name, ...expression.args.map((arg) => rewrite(arg, change))));
}

/** The conditions that `and` joins. */
export function conjunctsOf(condition: Expression | undefined): Expression[] {
  if (condition === undefined) return [];
  return condition.node === "call" && condition.name === "and"
    ? condition.args.flatMap(conjunctsOf)
    : [condition];
}

/** Joins conditions with `and`; undefined if there are none. */
export function allOf(...conditions: readonly (Expression | undefined)[]): Expression | undefined {
  const given = conditions.filter((condition) => condition !== undefined);
  return given.length === 0 ? undefined : given.reduce((left, right) => call("and", left, right));
}

export function refuseFormula(message: string, code: ErrorCode = "invalid-formula"): never {
  throw new CausalError(code, message);
}

/** Runs `work`, and names the variable in any refusal. */
export function inVariable<T>(name: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof CausalError)) throw error;
    throw new CausalError(error.code, `In the formula for ${quote(name)}: ${error.message}`);
  }
}
