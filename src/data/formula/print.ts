// A formula's tree as text.

import { type CallName, ORDERINGS } from "./functions.ts";
import { type Call, type Expression, isCall, numberIn } from "./tree.ts";

const COMPARISON = 4;
const UNARY = 7;
const ATOM = 9;

const BINDING: Partial<Record<CallName, number>> = {
  if: 1,
  or: 2,
  and: 3,
  "==": COMPARISON,
  "!=": COMPARISON,
  "<": COMPARISON,
  "<=": COMPARISON,
  ">": COMPARISON,
  ">=": COMPARISON,
  // Bracketed inside any comparison or sum, where a bare `not` is refused.
  not: COMPARISON,
  "+": 5,
  "-": 5,
  "*": 6,
  "/": 6,
  negate: UNARY,
  "^": 8,
};

const PLAIN_NAME = /^[\p{L}_][\p{L}\p{M}_0-9]*$/u;
const RESERVED_WORD = /^(and|or|not|xor|mod|to|in|true|false|null|undefined|NaN|Infinity)$/;

/** A column's name as a formula must spell it. */
export function printColumn(name: string): string {
  return PLAIN_NAME.test(name) && !RESERVED_WORD.test(name) ? name : `col(${JSON.stringify(name)})`;
}

/** The two halves of `a <= x and x < b`, which reads better as `a <= x < b`. */
function chainIn(expression: Expression): readonly [Call, Call] | undefined {
  if (expression.node !== "call" || expression.name !== "and") return undefined;
  const [left, right] = expression.args;
  if (left.node !== "call" || right.node !== "call") return undefined;
  if (!isCall(left, ...ORDERINGS) || !isCall(right, ...ORDERINGS) || left.name[0] !== right.name[0])
    return undefined;
  const middleOf = (side: Expression) => JSON.stringify(side);
  return middleOf(left.args[1]) === middleOf(right.args[0]) ? [left, right] : undefined;
}

/** How tightly a node holds together; a looser one needs brackets inside a tighter one. */
export function bindingOf(expression: Expression): number {
  if (expression.node !== "call") return (numberIn(expression) ?? 0) < 0 ? UNARY : ATOM;
  return chainIn(expression) ? COMPARISON : (BINDING[expression.name] ?? ATOM);
}

function printAbove(binding: number, expression: Expression): string {
  return bindingOf(expression) > binding ? printFormula(expression) : `(${printFormula(expression)})`;
}

function printCall(expression: Call): string {
  const { name, args } = expression;
  const binding = bindingOf(expression);
  if (binding === ATOM) return `${name}(${args.map(printFormula).join(", ")})`;
  const [left, right] = chainIn(expression) ?? [];
  if (left && right) return `${printFormula(left)} ${right.name} ${printAbove(COMPARISON, right.args[1])}`;
  if (name === "not") return `not ${printAbove(ATOM - 1, args[0])}`;
  if (name === "negate") return `-${printAbove(UNARY, args[0])}`;
  if (name === "if")
    return `${printAbove(binding, args[0])} ? ${printAbove(binding, args[1])} : ${printAbove(binding, args[2])}`;
  const groupsLeft = binding !== COMPARISON && name !== "^";
  return `${printAbove(groupsLeft ? binding - 1 : binding, args[0])} ${name} ${printAbove(binding, args[1])}`;
}

/** Text that parses back to the same tree. */
export function printFormula(expression: Expression): string {
  if (expression.node === "constant") return JSON.stringify(expression.value);
  return expression.node === "column" ? printColumn(expression.name) : printCall(expression);
}
