import { CausalError } from "../../core/error.ts";
import { aNameList, aText, optional, parseOptions } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { checkFileText } from "../../data/csv/split.ts";
import { checkLimit } from "../../data/table/limits.ts";
import { checkGraph, createGraph, type Edge, type Graph, nodeFinder } from "../../graph/graph.ts";
import { checkEdgeCount, edgeOf, joinLines, refuseName } from "./graph-text.ts";

/** A graph, with the nodes that its text marks as exposure, outcome or adjusted, if any. */
export interface DagittyGraph extends Graph {
  readonly treatments?: readonly string[];
  readonly outcomes?: readonly string[];
  readonly adjustFor?: readonly string[];
}

interface Token {
  readonly kind: "name" | "arrow" | "symbol";
  readonly text: string;
  readonly offset: number;
}

/** The tokens, the place reached in them, and what has been found so far. */
interface Reading {
  readonly text: string;
  readonly tokens: readonly Token[];
  position: number;
  /** Each node's attributes. */
  readonly nodes: Map<string, Set<string>>;
  readonly edges: Edge[];
}

const MAX_NESTING = 100;
const TOKEN =
  /[\s;,]+|(@->|<-@|--@|@--|@-@|<->|->|<-|--)|(-?[\p{L}\p{M}\p{N}_.]+)|"([^"]*(?:(?<=\\)"[^"]*)*)(?<!\\)"|([{}[\]=])/uy;

function refuse(text: string, offset: number, problem: string): never {
  const line = text.slice(0, offset).split("\n").length;
  const place = offset < text.length ? quote(text.slice(offset, offset + 20)) : "the end";
  throw new CausalError("syntax", `Cannot read the dagitty text in line ${line}, at ${place}: ${problem}.`);
}

function tokenize(text: string): Token[] {
  const pattern = new RegExp(TOKEN);
  const tokens: Token[] = [];
  while (pattern.lastIndex < text.length) {
    const offset = pattern.lastIndex;
    const match = pattern.exec(text) ?? refuse(text, offset, "put an unusual name between two double quotes");
    const [, arrow, bare, quoted, symbol] = match;
    const name = bare ?? quoted?.replaceAll('\\"', '"');
    if (name !== undefined) tokens.push({ kind: "name", text: name, offset });
    else if (arrow ?? symbol)
      tokens.push({ kind: arrow ? "arrow" : "symbol", text: arrow ?? symbol, offset });
  }
  return tokens;
}

function refuseHere({ text, tokens, position }: Reading, problem: string): never {
  return refuse(text, tokens[position]?.offset ?? text.length, problem);
}

function isSymbol(token: Token | undefined, symbol: string): boolean {
  return token?.kind === "symbol" && token.text === symbol;
}

function accept(reading: Reading, symbol: string): boolean {
  const isNext = isSymbol(reading.tokens[reading.position], symbol);
  if (isNext) reading.position++;
  return isNext;
}

function readName(reading: Reading): string {
  if (reading.tokens[reading.position]?.kind !== "name")
    refuseHere(reading, "expected a name or a closing bracket");
  return reading.tokens[reading.position++].text;
}

/** The keys of `[latent, pos="1,2"]`, if such a list comes next. */
function readAttributes(reading: Reading): string[] {
  const keys: string[] = [];
  if (!accept(reading, "[")) return keys;
  while (!accept(reading, "]")) {
    keys.push(readName(reading));
    if (accept(reading, "=")) readName(reading);
  }
  return keys;
}

/** One node, or all those of a group in braces. */
function readEnd(reading: Reading, depth: number): string[] {
  if (!accept(reading, "{")) {
    const name = readName(reading);
    if (!reading.nodes.has(name)) reading.nodes.set(name, new Set());
    return [name];
  }
  checkLimit(depth + 1, MAX_NESTING, "braces within braces", "List the edges one by one.");
  const members = new Set<string>();
  while (!accept(reading, "}")) for (const name of readStatement(reading, depth + 1)) members.add(name);
  return [...members];
}

/** An arrow in Tetrad's spelling. */
function respell(arrow: string): string {
  return arrow.length === 3 ? arrow.replaceAll("@", "o") : arrow === "->" ? "-->" : `${arrow}-`;
}

/** Reads a node, a chain of edges or a setting of the drawing, and gives the nodes in it. */
function readStatement(reading: Reading, depth: number): string[] {
  const { tokens, edges } = reading;
  const following = tokens[reading.position + 1];
  if (isSymbol(following, "=") || (tokens[reading.position]?.text === "graph" && isSymbol(following, "["))) {
    readName(reading);
    if (accept(reading, "=")) readName(reading);
    else readAttributes(reading);
    return [];
  }
  const ends = [readEnd(reading, depth)];
  while (tokens[reading.position]?.kind === "arrow") {
    const arrow = respell(tokens[reading.position++].text);
    const [lefts, rights] = [ends[ends.length - 1], readEnd(reading, depth)];
    checkEdgeCount(edges.length + lefts.length * rights.length);
    for (const left of lefts) for (const right of rights) edges.push(edgeOf(left, arrow, right));
    ends.push(rights);
  }
  const keys = new Set(readAttributes(reading));
  if (ends.length === 1 && ends[0].length === 1)
    for (const key of keys) reading.nodes.get(ends[0][0])?.add(key);
  return ends.flat();
}

/**
 * Reads dagitty's syntax, such as `dag { u [latent] u -> {x y} x -> y }`. Positions are not kept.
 *
 * @throws CausalError `syntax`, naming the line.
 */
export function parseDagitty(text: string): DagittyGraph {
  const source = checkFileText("parseDagitty", text);
  const tokens = tokenize(source);
  const reading: Reading = { text: source, tokens, position: 0, nodes: new Map(), edges: [] };
  const opening = tokens.findIndex(({ kind }) => kind !== "name");
  const hasType = /^\s*(?:strict\s+)?(?:p?dag|[mp]ag|(?:di)?graph)\b/i.test(source);
  if (hasType && opening <= 3 && isSymbol(tokens[opening], "{")) {
    reading.position = opening;
    readEnd(reading, 0);
    if (reading.position < tokens.length) refuseHere(reading, "the graph has already ended");
  } else {
    if (!tokens.some(({ kind }) => kind === "arrow"))
      refuseHere(reading, 'expected a graph such as "dag { a -> b }"');
    while (reading.position < tokens.length) readStatement(reading, 0);
  }
  const nodes = [...reading.nodes.keys()];
  const marked = (...keys: string[]) =>
    nodes.filter((name) => keys.some((key) => reading.nodes.get(name)?.has(key)));
  const roles = {
    treatments: marked("exposure", "source", "e"),
    outcomes: marked("outcome", "target", "o"),
    adjustFor: marked("adjusted", "a"),
  };
  return {
    ...createGraph({ nodes, edges: reading.edges, latent: marked("latent", "unobserved", "l", "u") }),
    ...Object.fromEntries(Object.entries(roles).filter(([, names]) => names.length > 0)),
  };
}

export interface ToDagittyOptions {
  /** The node to mark as the exposure. Default: none. */
  readonly treatment?: string;
  /** Default: none. */
  readonly outcome?: string;
  /** The nodes to mark as adjusted. Default: none. */
  readonly adjustFor?: readonly string[];
}

const ARROWS = { "-->": "->", "---": "--", "<->": "<->", "o->": "@->", "o-o": "@-@" };

/** dagitty's strings escape only the quote, and its parser takes a node named "graph" for the drawing's settings. */
function quoteName(name: string): string {
  if (/\p{Cc}|\\$|^graph$/u.test(name)) refuseName(name, "dagitty's syntax");
  return /^[\w.]+$/.test(name) ? name : `"${name.replaceAll('"', '\\"')}"`;
}

/** Writes a graph in dagitty's syntax, as a `dag`, a `pdag` or a `pag`, whichever its edges call for. */
export function toDagitty(graph: Graph, options: ToDagittyOptions = {}): string {
  const { treatment, outcome, adjustFor } = parseOptions("toDagitty", options, {
    treatment: optional(aText()),
    outcome: optional(aText()),
    adjustFor: optional(aNameList(), []),
  });
  const { nodes, edges, latent } = checkGraph(graph, "toDagitty");
  const listed = (name?: string) => (name === undefined ? [] : [name]);
  const roles = { latent, exposure: listed(treatment), outcome: listed(outcome), adjusted: adjustFor };
  const find = nodeFinder(nodes);
  const attributes = nodes.map((): string[] => []);
  for (const [role, names] of Object.entries(roles))
    for (const name of names) attributes[find(name)].push(role);
  const types = new Set(edges.map(({ type }) => type));
  const kind = types.has("o->") || types.has("o-o") ? "pag" : types.has("---") ? "pdag" : "dag";
  return joinLines([
    `${kind} {`,
    ...nodes.map(
      (name, index) =>
        quoteName(name) + (attributes[index].length > 0 ? ` [${attributes[index].join(",")}]` : ""),
    ),
    ...edges.map(({ from, to, type }) => `${quoteName(from)} ${ARROWS[type]} ${quoteName(to)}`),
    "}",
  ]);
}
