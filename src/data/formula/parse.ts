// A formula's text as a tree, with a remedy for each usual mistake.

import { lookUp, suggestName } from "../../core/names.ts";
import { aText, checkValue } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { type CallName, FUNCTIONS, functionNames, signatureOf } from "./functions.ts";
import { type MathNode, parseWithMathjs } from "./mathjs.ts";
import { call, columnNamed, constant, type Expression, numberIn, refuseFormula } from "./tree.ts";

const MAX_CHARACTERS = 10_000;
const MAX_BRACKET_DEPTH = 40;

const QUOTED_TEXT = /("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')/s;

/** Spellings from other languages. mathjs would give most of them a meaning that nobody intends. */
const FOREIGN_SPELLING = /[!=]==|<>|=[<>]|&&?|\|\|?|\*\*|!(?!=)|(?<![<>=!])=(?!=)|[%#;~[\]{}`"'“”‘’]/;

const REMEDIES: Readonly<Record<string, string>> = {
  "=": "Write == to compare.",
  "===": "Write == to compare.",
  "!==": "Write != instead.",
  "<>": "Write != instead.",
  "=>": "Write >= instead.",
  "=<": "Write <= instead.",
  "&": "Write and instead.",
  "&&": "Write and instead.",
  "|": "Write or instead.",
  "||": "Write or instead.",
  "!": "Write not (...) instead.",
  "**": "Write ^ for a power.",
  "%": "Write a share as a decimal, such as 0.25.",
  "[": 'Write oneOf(x, "a", "b") for a list of values.',
  '"': "The quote is never closed.",
  "'": "The quote is never closed.",
};

function checkBrackets(code: string, formula: string): void {
  let depth = 0;
  for (const character of code) {
    depth += character === "(" ? 1 : character === ")" ? -1 : 0;
    if (depth < 0) break;
    if (depth > MAX_BRACKET_DEPTH) {
      refuseFormula(
        `A formula may nest at most ${MAX_BRACKET_DEPTH} brackets. Simplify it.`,
        "limit-exceeded",
      );
    }
  }
  if (depth === 0) return;
  refuseFormula(
    `${quote(formula)} has a ${depth > 0 ? "( that is never closed" : ") that closes nothing"}.`,
    "syntax",
  );
}

/** Refuses text that must not reach the parser, and turns line breaks outside quotes into spaces. */
function scanFormula(formula: string): string {
  if (formula.length > MAX_CHARACTERS) {
    refuseFormula(
      `A formula may have at most ${MAX_CHARACTERS} characters, got ${formula.length}. Shorten it.`,
      "limit-exceeded",
    );
  }
  if (formula.trim() === "") refuseFormula("The formula is empty. Write one, such as count().", "syntax");
  const pieces = formula.split(QUOTED_TEXT);
  const isCode = (index: number) => index % 2 === 0;
  const code = pieces.filter((_, index) => isCode(index)).join(" ");
  const [foreign] = FOREIGN_SPELLING.exec(code) ?? [];
  if (foreign !== undefined) {
    const remedy =
      lookUp(REMEDIES, foreign) ??
      'Put text in straight quotes, and write col("...") for a column with an unusual name.';
    refuseFormula(`${quote(formula)} has ${foreign} where it has no meaning. ${remedy}`, "syntax");
  }
  checkBrackets(code, formula);
  return pieces.map((piece, index) => (isCode(index) ? piece.replace(/\s/g, " ") : piece)).join("");
}

const MAX_NODES = 5000;
const MAX_TREE_DEPTH = 200;

const COMPARISONS: Readonly<Record<string, CallName>> = {
  equal: "==",
  unequal: "!=",
  smaller: "<",
  smallerEq: "<=",
  larger: ">",
  largerEq: ">=",
};

const OTHER_NAMES: Readonly<Record<string, string>> = {
  avg: "mean",
  average: "mean",
  std: "sd",
  stdev: "sd",
  total: "sum",
  unique: "distinct",
  nunique: "distinct",
  ln: "log",
  lag: "previous",
  lead: "next",
};

type Convert = (node: MathNode) => Expression;

function refuseTooLarge(): never {
  return refuseFormula(
    `A formula may have at most ${MAX_NODES} parts, ${MAX_TREE_DEPTH} deep. Simplify it.`,
    "limit-exceeded",
  );
}

function convertConstant({ value }: MathNode): Expression {
  const isNumber = typeof value === "number" && Number.isFinite(value);
  if (isNumber || value === null || typeof value === "string" || typeof value === "boolean")
    return constant(value);
  return refuseFormula(`${quote(value)} is not a value. Write a finite number, or null for an unknown one.`);
}

/** The words of `Time Spent`, which mathjs reads as a product. */
function wordsOf(node: MathNode): string[] {
  if (node.type === "OperatorNode" && node.implicit) return node.args.flatMap(wordsOf);
  return [node.type === "SymbolNode" ? node.name : String(node)];
}

function refuseBareNot(operator: string, left: MathNode): void {
  if (left.type !== "OperatorNode" || left.op !== "not") return;
  const operand = String(left.args[0]);
  refuseFormula(
    `In "not ${operand} ${operator} ...", not would apply to ${operand} alone. Write not (${operand} ${operator} ...).`,
    "syntax",
  );
}

function convertOperator(node: MathNode, convert: Convert): Expression {
  const { op, args } = node;
  if (node.implicit) {
    const words = quote(wordsOf(node).join(" "));
    refuseFormula(
      `${words} lacks an operator. Write col(${words}) for a column of that name, or * to multiply.`,
      "syntax",
    );
  }
  if (args.length === 1 && op === "+") return convert(args[0]);
  if (args.length === 1 && op === "-") {
    const operand = convert(args[0]);
    const value = numberIn(operand);
    return value === undefined ? call("negate", operand) : constant(0 - value);
  }
  if (!Object.hasOwn(FUNCTIONS, op)) {
    const remedy =
      op === "in"
        ? 'Write oneOf(x, "a", "b") for a list of values.'
        : "Use + - * / ^, comparisons, and, or and not.";
    refuseFormula(`There is no operator ${op}. ${remedy}`, "syntax");
  }
  if (args.length === 2 && op !== "and" && op !== "or") refuseBareNot(op, args[0]);
  return call(op as CallName, ...args.map(convert));
}

function convertChain({ conditionals, params }: MathNode, convert: Convert): Expression {
  refuseBareNot(COMPARISONS[conditionals[0]], params[0]);
  if (conditionals.length > MAX_TREE_DEPTH) refuseTooLarge();
  return conditionals
    .map((name, index) => call(COMPARISONS[name], convert(params[index]), convert(params[index + 1])))
    .reduce((left, right) => call("and", left, right));
}

function checkArgumentCount(name: CallName, count: number): void {
  const { role, parameters, repeats, optional = [], example = `${name}()` } = signatureOf(name);
  const extra = count - parameters.length;
  if (extra === 0 || extra === (role === "aggregate" ? 1 : optional.length) || (repeats && extra > 0)) return;
  const more =
    role === "aggregate"
      ? " and perhaps a filter"
      : optional.length > 0
        ? `, or ${parameters.length + optional.length}`
        : "";
  refuseFormula(
    `${name} takes ${repeats ? "at least " : ""}${counted(parameters.length, "argument")}${more}, got ${count}. Write it like ${example}.`,
  );
}

function convertFunction({ fn, args }: MathNode, convert: Convert): Expression {
  const written = fn.type === "SymbolNode" ? fn.name : String(fn);
  if (written === "col") {
    if (args.length === 1 && args[0].type === "ConstantNode" && typeof args[0].value === "string")
      return columnNamed(args[0].value);
    refuseFormula('col takes one quoted name. Write it like col("Time spent").');
  }
  const name = functionNames().find((candidate) => candidate === written);
  if (name === undefined) {
    const remedy =
      written === "if"
        ? "Write condition ? a : b."
        : suggestName(lookUp(OTHER_NAMES, written.toLowerCase()) ?? written, functionNames());
    refuseFormula(`There is no function ${quote(written)}. ${remedy}`);
  }
  checkArgumentCount(name, args.length);
  return call(name, ...args.map(convert));
}

function convertNode(node: MathNode, convert: Convert): Expression {
  switch (node.type) {
    case "ConstantNode":
      return convertConstant(node);
    case "SymbolNode":
      return columnNamed(node.name);
    case "ParenthesisNode":
      return convert(node.content);
    case "OperatorNode":
      return convertOperator(node, convert);
    case "RelationalNode":
      return convertChain(node, convert);
    case "ConditionalNode":
      return call("if", convert(node.condition), convert(node.trueExpr), convert(node.falseExpr));
    case "FunctionNode":
      return convertFunction(node, convert);
    default:
      return refuseFormula(
        `${quote(String(node))} is not part of the language. For a column of that name, write col(${quote(String(node))}).`,
        "syntax",
      );
  }
}

/** Turns text into a tree. It needs no data: columns and types are left to `checkFormula`. */
export function parseFormula(formula: string): Expression {
  const text = scanFormula(checkValue("A formula", formula, aText()));
  let nodes = 0;
  let depth = 0;
  const convert: Convert = (node) => {
    if (++nodes > MAX_NODES || ++depth > MAX_TREE_DEPTH) refuseTooLarge();
    const expression = convertNode(node, convert);
    depth--;
    return expression;
  };
  try {
    return convert(parseWithMathjs(text));
  } catch (error) {
    if (!(error instanceof Error) || error.name === "CausalError") throw error;
    // The stack ran out on a long run of operators.
    if (error instanceof RangeError) refuseTooLarge();
    return refuseFormula(`${quote(formula)} does not parse: ${error.message}.`, "syntax");
  }
}
