import { evaluate, labelsIn, readExpression } from "./expression.ts";
import { refuseFeature, refuseSyntax, type TokenCursor } from "./syntax-tokens.ts";

/** What stands before a term's `*`. Each list has one entry for all groups, or one per group. */
export interface Modifiers {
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
export function readModifier(cursor: TokenCursor): Modifiers {
  const { line } = cursor;
  const isCall = seesCall(cursor);
  const role = isCall ? cursor.take("name", "a modifier") : "c";
  if (!["c", "start", "label", "equal"].includes(role)) refuseFeature(line, `the modifier ${role}()`);
  const entries = isCall ? readList(cursor, true) : [readEntry(cursor, false)];
  if (cursor.accept("?")) return classify(entries, "start", line);
  cursor.expect("*");
  return classify(entries, role, line);
}
