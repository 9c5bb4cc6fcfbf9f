// R's model formulas (Wilkinson and Rogers 1973), as a response and a list of interactions.

import { CausalError } from "../../core/error.ts";
import { aText, checkValue } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";

/** A column, or a function of columns. */
export interface ModelVariable {
  /** As R prints it, such as `log(hours + 1)`. */
  readonly name: string;
  /** The column itself, if it is just one. */
  readonly column: string | null;
  /** Otherwise, its formula in the language of `constructVariables`. */
  readonly formula: string | null;
  /** Whether it was wrapped in `factor()`. */
  readonly isFactor: boolean;
  /** The level that `relevel()` puts first. */
  readonly baseline?: string;
}

/** A term such as `(x | g)`, in lme4's notation. */
export interface RandomFormula extends Pick<ModelFormula, "terms" | "intercept"> {
  /** The columns that together name a group. */
  readonly group: readonly string[];
  /** False for `||`. */
  readonly isCorrelated: boolean;
}

export interface ModelFormula {
  readonly response: ModelVariable;
  /** Those of the right side, in order of appearance. */
  readonly variables: readonly ModelVariable[];
  /** Each term's positions among the variables: main effects first, then interactions by their order. */
  readonly terms: readonly (readonly number[])[];
  readonly intercept: boolean;
  readonly offsets: readonly ModelVariable[];
  readonly random: readonly RandomFormula[];
}

type Terms = readonly (readonly number[])[];

const MOST_CHARACTERS = 50_000;
const MOST_TERMS = 1000;
const MOST_DEPTH = 40;
const NAME = /^[\p{L}._][\p{L}\p{M}\p{N}._]*$/u;
const TOKEN =
  /`(?:[^`\\]|\\.)*`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[\p{L}._][\p{L}\p{M}\p{N}._]*|[<>=!]=|\|\||%in%|\S/gu;
const SPACED = ["=", "+", "-", "*", "<", ">", "<=", ">=", "==", "!=", "&", "|", "and", "or", "?", ":"];
/** Words of R, and of our own formulas, that are no columns. */
const KEYWORDS = new Map(
  Object.entries({
    TRUE: "true",
    FALSE: "false",
    true: "true",
    false: "false",
    null: "null",
    and: "and",
    or: "or",
    not: "not",
    "&": "and",
    "|": "or",
  }),
);

/** A column's name as a model formula spells it. */
export function spellColumn(name: string): string {
  return NAME.test(name) && name !== "." && !KEYWORDS.has(name)
    ? name
    : `\`${name.replace(/[`\\]/g, "\\$&")}\``;
}

function columnIn(token: string): string | undefined {
  if (token.length > 1 && token[0] === "`") return token.slice(1, -1).replace(/\\(.)/g, "$1");
  return NAME.test(token) && !/^\.\d/.test(token) && !KEYWORDS.has(token) ? token : undefined;
}

/** Spaces tokens as R's `deparse` does. */
function printTokens(tokens: readonly string[]): string {
  const isOperand = (token = "(") => !["(", ",", "^", "/", ...SPACED].includes(token);
  return tokens
    .map((token, at) =>
      SPACED.includes(token) && isOperand(tokens[at - 1])
        ? ` ${token} `
        : token === "," || token === "not"
          ? `${token} `
          : token,
    )
    .join("");
}

/** The position of the bracket that closes the one at `open`, or -1. */
function closingOf(tokens: readonly string[], open: number): number {
  for (let at = open, depth = 0; at < tokens.length; at++) {
    depth += tokens[at] === "(" ? 1 : tokens[at] === ")" ? -1 : 0;
    if (depth === 0) return at;
  }
  return -1;
}

const isCallOf = (tokens: readonly string[], ...names: string[]) =>
  names.includes(tokens[0]) && tokens[1] === "(" && closingOf(tokens, 1) === tokens.length - 1;

/** What to write for functions of R that our formulas lack. */
function checkFunction(name: string): void {
  const remedy = ["poly", "ns", "bs"].includes(name)
    ? "Write a curve as x + I(x^2), or in steps as factor(cut(...))"
    : name === "scale"
      ? "Write standardize(x)"
      : name === "relevel"
        ? 'Write a whole term as relevel(track, "general")'
        : undefined;
  if (remedy)
    throw new CausalError("invalid-formula", `A model formula cannot use ${name}() here. ${remedy}.`);
}

/** `relevel(x, "a")` or `relevel(x, ref = "a")`. */
function relevelOf(tokens: readonly string[]): ModelVariable | undefined {
  const comma = tokens.lastIndexOf(",");
  const [, level] = /^(?:ref=)?("[^"]*"|'[^']*')$/.exec(tokens.slice(comma + 1, -1).join("")) ?? [];
  if (!isCallOf(tokens, "relevel") || comma < 3 || !level || tokens.lastIndexOf("relevel") > 0)
    return undefined;
  return {
    ...variableOf(tokens.slice(2, comma)),
    name: printTokens(tokens),
    isFactor: true,
    baseline: level.slice(1, -1),
  };
}

function variableOf(tokens: readonly string[]): ModelVariable {
  const releveled = relevelOf(tokens);
  if (releveled) return releveled;
  const isFactor = isCallOf(tokens, "factor", "as.factor");
  const inner = isFactor || isCallOf(tokens, "offset") ? tokens.slice(2, -1) : tokens;
  const column = inner.length === 1 ? columnIn(inner[0]) : undefined;
  const name = tokens.length === 1 && column !== undefined ? spellColumn(column) : printTokens(tokens);
  if (column !== undefined) return { name, column, formula: null, isFactor };
  const words = inner.map((token, at) => {
    if (inner[at + 1] === "(" && !KEYWORDS.has(token)) {
      checkFunction(token);
      return token === "I" ? "" : token === "ifelse" ? "if" : token;
    }
    const read = columnIn(token);
    return read === undefined ? (KEYWORDS.get(token) ?? token) : `col(${JSON.stringify(read)})`;
  });
  return { name, column: null, formula: words.join(" "), isFactor };
}

function distinct(terms: Terms): Terms {
  const kept = [...new Map(terms.map((term) => [String(term), term])).values()];
  if (kept.length <= MOST_TERMS) return kept;
  throw new CausalError(
    "limit-exceeded",
    `A model may have at most ${MOST_TERMS} terms. Use fewer interactions.`,
  );
}

const union = (...variables: readonly number[]) => [...new Set(variables)].sort((a, b) => a - b);
const interact = (left: Terms, right: Terms) =>
  distinct(left.flatMap((a) => right.map((b) => union(...a, ...b))));
const cross = (left: Terms, right: Terms) => distinct([...left, ...right, ...interact(left, right)]);

/** The position of a `|` or `||` directly inside the bracket at `open`, or -1. */
function barOf(tokens: readonly string[], open: number): number {
  for (let at = open + 1, end = closingOf(tokens, open); at < end; at++) {
    if (tokens[at] === "|" || tokens[at] === "||") return at;
    if (tokens[at] === "(") at = closingOf(tokens, at);
  }
  return -1;
}

/** The groupings right of a bar. As in lme4, `a / b` is `a` and `b:a`. */
function parseGroups(tokens: readonly string[], refuse: (problem: string) => never): string[][] {
  const right = tokens.includes("|") || tokens.includes("||") ? undefined : parseRightSide(tokens, refuse);
  if (
    !right?.terms.length ||
    right.offsets.length > 0 ||
    right.variables.some(({ column }) => column === null)
  )
    return refuse("needs columns after its |, as in (1 | school) or (1 | school / class)");
  return right.terms.map((term) =>
    (tokens.includes("/") ? term.toReversed() : term).map((at) => right.variables[at].column ?? ""),
  );
}

/** Reads a right side by recursive descent: sums of products of interactions of powers. */
function parseRightSide(
  tokens: readonly string[],
  refuse: (problem: string) => never,
): Omit<ModelFormula, "response"> {
  const variables: ModelVariable[] = [];
  const offsets: ModelVariable[] = [];
  const random: RandomFormula[] = [];
  let [at, depth, intercept] = [0, 0, true];
  const take = (token: string) => tokens[at] === token && ++at > 0;

  function refuseToken(): never {
    const token = tokens[at];
    if (token === "|" || token === "||") refuse("has a | outside a term of its own, such as + (1 | school)");
    if (token === undefined) refuse("ends too soon");
    return refuse(
      `has ${quote(token)} where it has no meaning. Put arithmetic inside I(), and a name with spaces or signs in backticks`,
    );
  }

  const isAddedAlone = (end: number) =>
    depth === 0 &&
    [undefined, "+"].includes(tokens[at - 1]) &&
    [undefined, "+", "-"].includes(tokens[end + 1]);

  function readRandom(bar: number): Terms {
    const end = closingOf(tokens, at);
    if (!isAddedAlone(end)) refuse("may only add a term such as (1 | school)");
    const hasFixedIntercept = intercept;
    [at, depth, intercept] = [at + 1, 1, true];
    const terms = readSum().toSorted((a, b) => a.length - b.length);
    if (at !== bar) refuseToken();
    if (terms.length === 0 && !intercept) refuse("has no term before a |");
    for (const group of parseGroups(tokens.slice(bar + 1, end), refuse))
      random.push({ terms, intercept, group, isCorrelated: tokens[bar] === "|" });
    [at, depth, intercept] = [end + 1, 0, hasFixedIntercept];
    return [];
  }

  function readAtom(): Terms {
    const bar = tokens[at] === "(" ? barOf(tokens, at) : -1;
    if (bar >= 0) return readRandom(bar);
    if (take("(")) {
      if (++depth > MOST_DEPTH) refuse(`nests over ${MOST_DEPTH} brackets`);
      const terms = readSum();
      depth--;
      return take(")") ? terms : refuseToken();
    }
    if (tokens[at] === ".") refuse("has a dot. List the columns to use");
    if (columnIn(tokens[at] ?? "") === undefined) refuseToken();
    const end = tokens[at + 1] === "(" ? closingOf(tokens, at + 1) : at;
    if (end < 0) refuse("has a ( that is never closed");
    const own = tokens.slice(at, end + 1);
    const variable = variableOf(own);
    if (isCallOf(own, "offset")) {
      if (!isAddedAlone(end)) refuse("may only add an offset");
      offsets.push(variable);
    }
    at = end + 1;
    if (offsets.includes(variable)) return [];
    const known = variables.findIndex(({ name }) => name === variable.name);
    return [[known >= 0 ? known : variables.push(variable) - 1]];
  }

  function readPower(): Terms {
    const base = readAtom();
    if (!take("^")) return base;
    // R would take x^2 for x, and say nothing.
    if (base.length < 2) refuse("raises one term to a power. Write a square as I(x^2)");
    const power = /^[1-9]\d*$/.test(tokens[at] ?? "") ? Number(tokens[at++]) : refuseToken();
    let terms = base;
    for (let order = 1; order < Math.min(power, base.length); order++)
      terms = distinct([...terms, ...interact(base, terms)]);
    return terms;
  }

  function readInteraction(): Terms {
    let terms = readPower();
    while (take(":") || take("%in%")) terms = interact(terms, readPower());
    return terms;
  }

  function readProduct(): Terms {
    let terms = readInteraction();
    for (;;) {
      if (take("*")) terms = cross(terms, readInteraction());
      else if (take("/"))
        terms = distinct([...terms, ...interact([union(...terms.flat())], readInteraction())]);
      else return terms;
    }
  }

  function readSum(): Terms {
    let terms: Terms = [];
    let isAdded = !take("-");
    for (;;) {
      if (take("0")) intercept = !isAdded;
      else if (take("1")) intercept = isAdded;
      else {
        const next = readProduct();
        terms = isAdded
          ? distinct([...terms, ...next])
          : terms.filter((term) => !next.some((other) => String(other) === String(term)));
      }
      if (take("+")) isAdded = !take("-");
      else if (take("-")) isAdded = false;
      else return terms;
    }
  }

  const terms = readSum().toSorted((a, b) => a.length - b.length);
  if (at < tokens.length) refuseToken();
  return { variables, terms, intercept, offsets, random };
}

/** The variables that some term uses, fixed or random. */
export function predictorsOf({ variables, terms, random }: Omit<ModelFormula, "response">): ModelVariable[] {
  const used = [...terms, ...random.flatMap((own) => own.terms)].flat();
  return variables.filter((_, index) => used.includes(index));
}

function readTokens(text: string) {
  if (checkValue("The formula", text, aText()).length > MOST_CHARACTERS)
    throw new CausalError(
      "limit-exceeded",
      `A model formula may have at most ${MOST_CHARACTERS} characters. Shorten it.`,
    );
  const refuse = (problem: string): never => {
    throw new CausalError("syntax", `The formula ${quote(text)} ${problem}.`);
  };
  const tokens: string[] = text.match(TOKEN) ?? [];
  return { tokens, refuse };
}

/** A formula with no left side, for a model whose outcome is named by its options. */
export function parsePredictors(text: string): Omit<ModelFormula, "response"> {
  const { tokens, refuse } = readTokens(text);
  if (tokens[0] !== "~") refuse('must start with ~, as in "~ gpa + track". The options name the outcome');
  return parseRightSide(tokens.slice(1), refuse);
}

export function parseModelFormula(text: string): ModelFormula {
  const { tokens, refuse } = readTokens(text);
  const tilde = tokens.indexOf("~");
  if (tilde < 1) refuse('needs an outcome, a ~ and predictors, as in "exam ~ hours + track"');
  const response = variableOf(tokens.slice(0, tilde));
  const right = parseRightSide(tokens.slice(tilde + 1), refuse);
  if (predictorsOf(right).some(({ name }) => name === response.name))
    refuse("has its outcome among the predictors");
  return { response, ...right };
}
