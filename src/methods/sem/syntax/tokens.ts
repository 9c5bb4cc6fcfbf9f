// Splits model text into statements of tokens.

import { CausalError } from "../../../core/error.ts";
import { quote } from "../../../core/wording.ts";
import { checkLimit } from "../../../data/table/limits.ts";

export interface Token {
  /** A `string` is in quotes; a name in backticks is a `name`. */
  readonly type: "name" | "number" | "string" | "operator" | "symbol" | "break";
  readonly text: string;
  readonly line: number;
}

const MAX_CHARACTERS = 1_000_000;
const TOKEN =
  /[^\S\r\n]+|[#!][^\r\n]*|(\r\n?|\n|;)|((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|([\p{L}_.][\p{L}\p{M}\p{N}_.]*)|`([^`\r\n]+)`|"([^"\r\n]*)"|'([^'\r\n]*)'|(~\*~|~~|=~|<~|\|~|:~|:=|==|<=|>=|[~|<>%])|([-+*/^(),?:])/uy;
const PLAIN_NAME = /^(?!\.\d)[\p{L}_.][\p{L}\p{M}\p{N}_.]*$/u;
const TYPES = ["break", "number", "name", "name", "string", "string", "operator", "symbol"] as const;

export function refuseSyntax(line: number, problem: string): never {
  throw new CausalError("syntax", `The model has an error on line ${line}: ${problem}.`);
}

export function refuseFeature(line: number, feature: string): never {
  throw new CausalError("unsupported", `The model uses ${feature} on line ${line}, which is not supported.`);
}

/** A name as it must be written in model text. */
export function spellName(name: string): string {
  return PLAIN_NAME.test(name) ? name : `\`${name}\``;
}

function refuseCharacter(character: string, line: number): never {
  if ("`\"'".includes(character)) refuseSyntax(line, `a ${character} is not closed, or holds nothing`);
  if (character === "=") refuseSyntax(line, 'a lone "=" is no operator. Use =~, := or ==');
  refuseSyntax(line, `${quote(character)} is not allowed here. Put unusual names in backticks`);
}

function tokenize(text: string): Token[] {
  const pattern = new RegExp(TOKEN);
  const tokens: Token[] = [];
  for (let line = 1; pattern.lastIndex < text.length; ) {
    const start = pattern.lastIndex;
    const match = pattern.exec(text) ?? refuseCharacter(text[start], line);
    const found = TYPES.findIndex((_, index) => match[index + 1] !== undefined);
    if (found >= 0) tokens.push({ type: TYPES[found], text: match[found + 1], line });
    if (found === 0 && match[1] !== ";") line++;
  }
  return tokens;
}

/** A line goes on where it stops at an operator, or where the next one starts with one. */
function isContinued(last: Token, next: Token): boolean {
  const joins = (token: Token, except: string) =>
    token.type === "operator" || (token.type === "symbol" && token.text !== except);
  return joins(last, ")") || joins(next, "(");
}

/** The tokens of each statement, without comments and line breaks. */
export function splitStatements(text: string): Token[][] {
  checkLimit(text.length, MAX_CHARACTERS, "characters in the model text", "Shorten it.");
  const statements: Token[][] = [];
  let current: Token[] = [];
  let gap: "none" | "line" | "semicolon" = "semicolon";
  for (const token of tokenize(text)) {
    if (token.type === "break") {
      if (gap !== "semicolon") gap = token.text === ";" ? "semicolon" : "line";
      continue;
    }
    if (gap === "semicolon" || (gap === "line" && !isContinued(current[current.length - 1], token))) {
      current = [];
      statements.push(current);
    }
    current.push(token);
    gap = "none";
  }
  return statements;
}

/** Reads one side of a statement from left to right. */
export class TokenCursor {
  private position = 0;
  private readonly tokens: readonly Token[];
  private readonly fallbackLine: number;

  constructor(tokens: readonly Token[], fallbackLine: number) {
    this.tokens = tokens;
    this.fallbackLine = fallbackLine;
  }

  get line(): number {
    return (this.peek() ?? this.tokens.at(-1))?.line ?? this.fallbackLine;
  }

  peek(ahead = 0): Token | undefined {
    return this.tokens[this.position + ahead];
  }

  sees(symbol: string, ahead = 0): boolean {
    const token = this.peek(ahead);
    return token?.type === "symbol" && token.text === symbol;
  }

  accept(symbol: string): boolean {
    const isThere = this.sees(symbol);
    if (isThere) this.position++;
    return isThere;
  }

  expect(symbol: string): void {
    if (!this.accept(symbol)) this.refuse(quote(symbol));
  }

  take(type: Token["type"], wanted: string): string {
    return this.peek()?.type === type ? this.tokens[this.position++].text : this.refuse(wanted);
  }

  expectEnd(wanted: string): void {
    if (this.peek()) this.refuse(wanted);
  }

  refuse(wanted: string): never {
    const token = this.peek();
    const hint = token?.type === "name" ? ". Put a name with spaces or signs in backticks" : "";
    refuseSyntax(this.line, `expected ${wanted}, but found ${token ? quote(token.text) : "nothing"}${hint}`);
  }
}
