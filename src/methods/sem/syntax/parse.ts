// From lavaan's model syntax to terms, defined parameters and equality constraints.

import { quote } from "../../../core/wording.ts";
import { checkLimit } from "../../../data/table/limits.ts";
import type { SemOperator } from "../types.ts";
import { type Expression, evaluate, labelsIn, readExpression } from "./expression.ts";
import {
  refuseFeature,
  refuseSyntax,
  spellName,
  splitStatements,
  type Token,
  TokenCursor,
} from "./tokens.ts";

/** What stands before a term's `*`. Each list has one entry for all groups, or one per group. */
interface Modifiers {
  /** A fixed value, or null for a free parameter. */
  fixed?: readonly (number | null)[];
  labels?: readonly string[];
  start?: readonly (number | null)[];
}

/** A number, a label, or null for `NA`. */
type Entry = number | string | null;

function readConstant(cursor: TokenCursor): number {
  const expression = readExpression(cursor);
  if (labelsIn(expression).length > 0) refuseFeature(cursor.line, "arithmetic on labels in a modifier");
  return evaluate(expression, () => [0, 0])[0];
}

function readNumber(cursor: TokenCursor, isEnclosed: boolean): number {
  if (isEnclosed) return readConstant(cursor);
  const sign = cursor.accept("-") ? -1 : 1;
  if (cursor.accept("(")) {
    const value = readConstant(cursor);
    cursor.expect(")");
    return sign * value;
  }
  const value = sign * Number(cursor.take("number", "a variable, a label or a number"));
  return cursor.accept("/") ? value / Number(cursor.take("number", "a number")) : value;
}

function readEntry(cursor: TokenCursor, isEnclosed: boolean): Entry {
  const type = cursor.peek()?.type;
  if (type === "string") return cursor.take(type, "a label");
  if (type === "name" && !cursor.sees("(", 1)) {
    const name = cursor.take(type, "a label");
    return name === "NA" ? null : name;
  }
  const value = readNumber(cursor, isEnclosed);
  return Number.isFinite(value) ? value : refuseSyntax(cursor.line, "a modifier is not a finite number");
}

const seesCall = (cursor: TokenCursor) => cursor.peek()?.type === "name" && cursor.sees("(", 1);

function readList(cursor: TokenCursor, mayNest: boolean): Entry[] {
  cursor.expect("(");
  const entries: Entry[] = [];
  do {
    if (mayNest && seesCall(cursor) && cursor.peek()?.text === "c") {
      cursor.take("name", "c");
      for (const entry of readList(cursor, false)) entries.push(entry);
    } else entries.push(readEntry(cursor, true));
  } while (cursor.accept(","));
  cursor.expect(")");
  return entries;
}

function classify(entries: readonly Entry[], role: string, line: number): Modifiers {
  const numbers = entries.map((entry) => (typeof entry === "number" ? entry : null));
  const labels = entries.map((entry) => (typeof entry === "string" ? entry : ""));
  const hasLabel = entries.some((entry) => typeof entry === "string");
  const hasNumber = numbers.some((entry) => entry !== null);
  if (role === "start")
    return hasLabel ? refuseSyntax(line, "start values must be numbers") : { start: numbers };
  if (role !== "c") return hasNumber ? refuseSyntax(line, `${role}() takes names, not numbers`) : { labels };
  if (!hasLabel) return { fixed: numbers };
  return hasNumber ? { labels, fixed: numbers } : { labels };
}

/** Reads one modifier and the `*` or `?` after it. */
function readModifier(cursor: TokenCursor): Modifiers {
  const { line } = cursor;
  const isCall = seesCall(cursor);
  const role = isCall ? cursor.take("name", "a modifier") : "c";
  if (!["c", "start", "label", "equal"].includes(role)) refuseFeature(line, `the modifier ${role}()`);
  const entries = isCall ? readList(cursor, true) : [readEntry(cursor, false)];
  if (cursor.accept("?")) return classify(entries, "start", line);
  cursor.expect("*");
  return classify(entries, role, line);
}

export type Operator = Exclude<SemOperator, ":=">;

export interface Relation {
  readonly lhs: string;
  readonly op: Operator;
  /** Empty for an intercept. */
  readonly rhs: string;
}

/** One parameter as the user asked for it. */
export interface Term extends Relation {
  readonly modifiers: Modifiers;
  /** How its labels were written, if as a lone name or in `equal()`. */
  readonly labelForm?: "bare" | "equal";
  /** 0 for a term that comes from a graph. */
  readonly line: number;
}

/** `name := expression`, or an equality written as an expression that must be zero. */
export interface Formula {
  readonly name: string;
  readonly text: string;
  readonly expression: Expression;
  readonly line: number;
}

export interface Specification {
  readonly terms: readonly Term[];
  readonly definitions: readonly Formula[];
  readonly equalities: readonly Formula[];
  /** The nodes of a graph, which gets none of lavaan's added covariances. */
  readonly graph?: { readonly observed: readonly string[]; readonly latent: readonly string[] };
}

/** A term that no model text wrote. */
export function termOf(lhs: string, op: Operator, rhs: string): Term {
  return { lhs, op, rhs, modifiers: {}, line: 0 };
}

const MAX_TERMS = 20_000;
const MAX_FORMULAS = 500;
const UNSUPPORTED_OPERATORS: Readonly<Record<string, string>> = {
  "<~": "a composite",
  "|~": "an instrument list",
  ":~": "a prior on a defined parameter",
  "%": "a mixture class",
};

/** The same for `a ~~ b` and `b ~~ a`, and for `f =~ x` and `x ~ f`. */
export function keyOf({ lhs, op, rhs }: Relation): string {
  if (op === "=~") return `${rhs.length}:${rhs}~${lhs}`;
  return op === "~~" && rhs < lhs ? `${rhs.length}:${rhs}~~${lhs}` : `${lhs.length}:${lhs}${op}${rhs}`;
}

export function spellRelation({ lhs, op, rhs }: Relation): string {
  return op === "~1" ? `${spellName(lhs)} ~ 1` : `${spellName(lhs)} ${op} ${spellName(rhs)}`;
}

function readVariable(cursor: TokenCursor): string {
  const name = cursor.take("name", "a variable");
  if (cursor.sees(":"))
    refuseFeature(cursor.line, `an interaction (${name}:...) in place of a product column`);
  return name;
}

function readLeftSide(cursor: TokenCursor): string[] {
  const names: string[] = [];
  do {
    if (cursor.sees("(", 1)) refuseFeature(cursor.line, `the modifier ${cursor.peek()?.text}()`);
    names.push(readVariable(cursor));
  } while (cursor.accept("+"));
  cursor.expectEnd('"+" or an operator');
  return names;
}

function mergeModifiers(into: Modifiers, more: Modifiers, line: number): void {
  if (Object.keys(more).some((kind) => kind in into)) {
    refuseSyntax(line, "a parameter has two modifiers of the same kind");
  }
  Object.assign(into, more);
}

function readTerm(cursor: TokenCursor, op: Operator): Omit<Term, "lhs"> {
  const modifiers: Modifiers = {};
  const seesModifier = () =>
    cursor.sees("-") || cursor.sees("(") || ["*", "?", "(", "/"].some((symbol) => cursor.sees(symbol, 1));
  let labelForm: Term["labelForm"];
  while (seesModifier()) {
    const [first, isCall] = [cursor.peek(), seesCall(cursor)];
    const more = readModifier(cursor);
    mergeModifiers(modifiers, more, cursor.line);
    if (!more.labels || first?.type !== "name") continue;
    if (!isCall) labelForm = "bare";
    else if (first.text === "equal") labelForm = "equal";
  }
  const { line } = cursor;
  if (cursor.peek()?.type !== "number") return { op, rhs: readVariable(cursor), modifiers, labelForm, line };
  const constant = Number(cursor.take("number", "1"));
  if (op === "=~" && constant === 0) refuseFeature(line, "a phantom factor (=~ 0)");
  if (op !== "~" || (constant !== 0 && constant !== 1)) refuseSyntax(line, `${constant} is not a variable`);
  if (constant === 0) mergeModifiers(modifiers, { fixed: [0] }, line);
  return { op: "~1", rhs: "", modifiers, labelForm, line };
}

function readRightSide(cursor: TokenCursor, op: Operator): Omit<Term, "lhs">[] {
  const terms = [readTerm(cursor, op)];
  while (cursor.accept("+")) terms.push(readTerm(cursor, op));
  cursor.expectEnd('"+" or the end of the line');
  return terms;
}

/** A parameter that is written twice, as in `NA*x + a*x`, gets the modifiers of both, as long as they agree. */
function mergeRepeat(earlier: Term, later: Term): Term {
  const agrees = (kind: keyof Modifiers) => {
    const [first, second] = [earlier, later].map(({ modifiers }) => modifiers[kind]);
    return !first || !second || JSON.stringify(first) === JSON.stringify(second);
  };
  if (earlier.op !== later.op || !(["fixed", "labels", "start"] as const).every(agrees)) {
    const problem = `${spellRelation(later)} gives a parameter of line ${earlier.line} in another way`;
    refuseSyntax(later.line, problem);
  }
  const labelForm = earlier.labelForm ?? later.labelForm;
  return { ...earlier, labelForm, modifiers: { ...earlier.modifiers, ...later.modifiers } };
}

function addTerm(terms: Map<string, Term>, term: Term): void {
  const { lhs, op, rhs, line } = term;
  if (lhs === rhs && (op === "~" || op === "=~")) refuseSyntax(line, `${quote(lhs)} cannot cause itself`);
  if (op === "~*~" && lhs !== rhs) refuseSyntax(line, "a scale factor needs the same variable on both sides");
  const earlier = terms.get(keyOf(term));
  terms.set(keyOf(term), earlier ? mergeRepeat(earlier, term) : term);
}

function findOperator(tokens: readonly Token[]): number {
  const [first, second] = tokens;
  if (second?.text === ":" && ["group", "level", "block", "class"].includes(first.text)) {
    refuseFeature(first.line, `a "${first.text}:" block`);
  }
  const [operator, another] = tokens.filter(({ type }) => type === "operator");
  if (!operator) refuseSyntax(first.line, "there is no operator, such as ~, ~~ or =~");
  if (!["~", "~~", "=~", "|", "~*~", ":=", "=="].includes(operator.text)) {
    const feature = UNSUPPORTED_OPERATORS[operator.text] ?? "an inequality";
    refuseFeature(operator.line, `${feature} (${operator.text})`);
  }
  if (another) refuseSyntax(another.line, `${another.text} follows an unfinished ${operator.text} statement`);
  return tokens.indexOf(operator);
}

function readWholeExpression(cursor: TokenCursor): Expression {
  const expression = readExpression(cursor);
  cursor.expectEnd("arithmetic or the end of the expression");
  return expression;
}

const spellTokens = (tokens: readonly Token[]) =>
  tokens.map(({ type, text }) => (type === "name" ? spellName(text) : text)).join("");

/** Parses lavaan model syntax. */
export function parseModel(text: string): Specification {
  const terms = new Map<string, Term>();
  const definitions: Formula[] = [];
  const equalities: Formula[] = [];
  let written = 0;
  for (const tokens of splitStatements(text)) {
    const at = findOperator(tokens);
    const { text: op, line } = tokens[at];
    const [left, right] = [tokens.slice(0, at), tokens.slice(at + 1)].map(
      (side) => new TokenCursor(side, line),
    );
    if (op === ":=") {
      const name = left.take("name", "a name");
      left.expectEnd(":=");
      const expression = readWholeExpression(right);
      definitions.push({ name, text: spellTokens(tokens.slice(2)), expression, line });
    } else if (op === "==") {
      const expression: Expression = [...[left, right].flatMap(readWholeExpression), { type: "-" }];
      equalities.push({ name: "", text: spellTokens(tokens), expression, line });
    } else {
      const names = readLeftSide(left);
      const parts = readRightSide(right, op as Operator);
      written += names.length * parts.length;
      checkLimit(written, MAX_TERMS, "terms", `The model passes it on line ${line}.`);
      for (const lhs of names) for (const part of parts) addTerm(terms, { lhs, ...part });
    }
    const formulas = definitions.length + equalities.length;
    checkLimit(formulas, MAX_FORMULAS, ":= and == statements", `The model passes it on line ${line}.`);
  }
  if (terms.size === 0) refuseSyntax(1, "it relates no variables. Write a line such as y ~ x");
  return { terms: [...terms.values()], definitions, equalities };
}
