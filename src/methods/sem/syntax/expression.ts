// Arithmetic on labels: its parser, and its evaluation with derivatives.

import { checkLimit } from "../../../data/table/limits.ts";
import { normalDensity, normalUpperTail } from "../../../numeric/distributions/tails.ts";
import { refuseFeature, type TokenCursor } from "./tokens.ts";

type Arithmetic = "+" | "-" | "*" | "/" | "^";
type UnaryFunction = (x: number) => readonly [value: number, slope: number];

type Step =
  | { readonly type: "number"; readonly value: number }
  | { readonly type: "label"; readonly name: string }
  | { readonly type: "call"; readonly apply: UnaryFunction }
  | { readonly type: Arithmetic };

/** Arithmetic on labels, in postfix order. */
export type Expression = readonly Step[];

/** A value with its derivative in one direction. */
export type Dual = readonly [value: number, slope: number];

const MAX_DEPTH = 50;
const negate: UnaryFunction = (x) => [-x, -1];
const FUNCTIONS: Readonly<Record<string, UnaryFunction>> = {
  exp: (x) => [Math.exp(x), Math.exp(x)],
  log: (x) => [Math.log(x), 1 / x],
  sqrt: (x) => [Math.sqrt(x), 0.5 / Math.sqrt(x)],
  abs: (x) => [Math.abs(x), Math.sign(x)],
  tanh: (x) => [Math.tanh(x), 1 - Math.tanh(x) ** 2],
  atanh: (x) => [Math.atanh(x), 1 / (1 - x * x)],
  plogis: (x) => [1 / (1 + Math.exp(-x)), 0.25 / Math.cosh(x / 2) ** 2],
  pnorm: (x) => [normalUpperTail(-x), normalDensity(x)],
};

function readAtom(cursor: TokenCursor, steps: Step[], depth: number): void {
  if (cursor.accept("(")) {
    readSum(cursor, steps, depth + 1);
    cursor.expect(")");
  } else if (cursor.peek()?.type === "number") {
    steps.push({ type: "number", value: Number(cursor.take("number", "a number")) });
  } else {
    const name = cursor.take("name", "a label or a number");
    if (!cursor.sees("(")) {
      steps.push({ type: "label", name });
      return;
    }
    if (!Object.hasOwn(FUNCTIONS, name)) refuseFeature(cursor.line, `the function ${name}()`);
    readAtom(cursor, steps, depth);
    steps.push({ type: "call", apply: FUNCTIONS[name] });
  }
}

/** As in R, `-a^2` is `-(a^2)`, and powers group to the right. */
function readFactor(cursor: TokenCursor, steps: Step[], depth: number): void {
  checkLimit(depth, MAX_DEPTH, "nested expressions", `Simplify the one on line ${cursor.line}.`);
  if (cursor.accept("+")) readFactor(cursor, steps, depth + 1);
  else if (cursor.accept("-")) {
    readFactor(cursor, steps, depth + 1);
    steps.push({ type: "call", apply: negate });
  } else {
    readAtom(cursor, steps, depth);
    if (!cursor.accept("^")) return;
    readFactor(cursor, steps, depth + 1);
    steps.push({ type: "^" });
  }
}

function readChain(cursor: TokenCursor, steps: Step[], signs: Arithmetic[], readOperand: () => void): void {
  readOperand();
  for (;;) {
    const type = signs.find((sign) => cursor.accept(sign));
    if (!type) return;
    readOperand();
    steps.push({ type });
  }
}

function readSum(cursor: TokenCursor, steps: Step[], depth: number): void {
  const readProduct = () => readChain(cursor, steps, ["*", "/"], () => readFactor(cursor, steps, depth));
  readChain(cursor, steps, ["+", "-"], readProduct);
}

export function readExpression(cursor: TokenCursor): Expression {
  const steps: Step[] = [];
  readSum(cursor, steps, 0);
  return steps;
}

export function labelsIn(expression: Expression): string[] {
  return expression.flatMap((step) => (step.type === "label" ? [step.name] : []));
}

function combine(type: Arithmetic, [a, da]: Dual, [b, db]: Dual): Dual {
  if (type === "+") return [a + b, da + db];
  if (type === "-") return [a - b, da - db];
  if (type === "*") return [a * b, da * b + a * db];
  if (type === "/") return [a / b, (da - (a / b) * db) / b];
  return [a ** b, (da === 0 ? 0 : b * a ** (b - 1) * da) + (db === 0 ? 0 : a ** b * Math.log(a) * db)];
}

/** Evaluates an expression with its derivative (forward mode). */
export function evaluate(expression: Expression, valueOfLabel: (name: string) => Dual): Dual {
  const stack: Dual[] = [];
  let top = -1;
  for (const step of expression) {
    if (step.type === "number") stack[++top] = [step.value, 0];
    else if (step.type === "label") stack[++top] = valueOfLabel(step.name);
    else if (step.type === "call") {
      const [x, dx] = stack[top];
      const [value, slope] = step.apply(x);
      stack[top] = [value, dx === 0 ? 0 : slope * dx];
    } else {
      top--;
      stack[top] = combine(step.type, stack[top], stack[top + 1]);
    }
  }
  return stack[0];
}
