// Reads and writes dagitty's syntax.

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
interface ParserState {
  readonly text: string;
  readonly tokens: readonly Token[];
  position: number;
  /** Each node's roles. */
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

function refuseHere({ text, tokens, position }: ParserState, problem: string): never {
  return refuse(text, tokens[position]?.offset ?? text.length, problem);
}

function isSymbol(token: Token | undefined, symbol: string): boolean {
  return token?.kind === "symbol" && token.text === symbol;
}

function accept(state: ParserState, symbol: string): boolean {
  const isNext = isSymbol(state.tokens[state.position], symbol);
  if (isNext) state.position++;
  return isNext;
}

function readName(state: ParserState): string {
  if (state.tokens[state.position]?.kind !== "name")
    refuseHere(state, "expected a name or a closing bracket");
  return state.tokens[state.position++].text;
}

const ROLES: Readonly<Record<string, readonly string[]>> = {
  latent: ["latent", "unobserved", "l", "u"],
  treatments: ["exposure", "source", "e"],
  outcomes: ["outcome", "target", "o"],
  adjustFor: ["adjusted", "a"],
};
/** Attributes of the drawing, and dagitty's coefficients for simulation. They leave the graph as it is. */
const DECORATION = /^(?:pos|x?label|beta|eps|style|shape|\w*colou?r|font\w+|\w*width|height|weight)$/;

/** The roles in `[latent, pos="1,2"]`, if such a list comes next. Anything else that may bear on the graph is refused. */
function readRoles(state: ParserState, subject: "nodes" | "edges" | "graph"): string[] {
  const roles: string[] = [];
  if (!accept(state, "[")) return roles;
  while (!accept(state, "]")) {
    const place = { ...state };
    const key = readName(state).toLowerCase();
    const value = accept(state, "=") ? readName(state) : "true";
    if (subject === "graph" || DECORATION.test(key)) continue;
    if (key === "selected" || key === "s") {
      throw new CausalError(
        "unsupported",
        "The dagitty text marks a node as selected, and a graph cannot hold selection. Remove the mark only if the rows were not chosen by that variable.",
      );
    }
    const role = Object.keys(ROLES).find((name) => ROLES[name].includes(key));
    if (role === undefined || subject === "edges" || !/^(?:true|1|)$/i.test(value))
      refuseHere(
        place,
        "only a node takes a mark, which is latent, exposure, outcome or adjusted, with no value",
      );
    roles.push(role);
  }
  return roles;
}

/** One node, or all those of a group in braces. */
function readEnd(state: ParserState, depth: number): string[] {
  if (!accept(state, "{")) {
    const name = readName(state);
    if (!state.nodes.has(name)) state.nodes.set(name, new Set());
    return [name];
  }
  checkLimit(depth + 1, MAX_NESTING, "braces within braces", "List the edges one by one.");
  const members = new Set<string>();
  while (!accept(state, "}")) for (const name of readStatement(state, depth + 1)) members.add(name);
  return [...members];
}

/** An arrow in Tetrad's spelling. */
function respell(arrow: string): string {
  return arrow.length === 3 ? arrow.replaceAll("@", "o") : arrow === "->" ? "-->" : `${arrow}-`;
}

/** Reads a node, a chain of edges or a setting of the drawing, and gives the nodes in it. */
function readStatement(state: ParserState, depth: number): string[] {
  const { tokens, edges } = state;
  const following = tokens[state.position + 1];
  if (isSymbol(following, "=") || (tokens[state.position]?.text === "graph" && isSymbol(following, "["))) {
    readName(state);
    if (accept(state, "=")) readName(state);
    else readRoles(state, "graph");
    return [];
  }
  const ends = [readEnd(state, depth)];
  while (tokens[state.position]?.kind === "arrow") {
    const arrow = respell(tokens[state.position++].text);
    const [lefts, rights] = [ends[ends.length - 1], readEnd(state, depth)];
    checkEdgeCount(edges.length + lefts.length * rights.length);
    for (const left of lefts) for (const right of rights) edges.push(edgeOf(left, arrow, right));
    ends.push(rights);
  }
  for (const role of readRoles(state, ends.length === 1 ? "nodes" : "edges"))
    for (const name of ends[0]) state.nodes.get(name)?.add(role);
  return ends.flat();
}

/**
 * Reads a graph in dagitty's syntax, such as `dag { u [latent] u -> {x y} x -> y }`.
 *
 * @remarks
 * It reads chains, groups in braces (up to 100 deep) and latent nodes. Positions, styles and coefficients are not
 * kept, and any other attribute is refused. A `mag` or `pag` without circles gets `pag: true`, so that it is not
 * taken for a DAG. Selection is `[selected]`, `--` in such a graph, or an edge with a circle and a tail.
 *
 * @throws CausalError `syntax`, naming the line, or `unsupported` for selection.
 * @example
 * ```ts
 * const graph = parseDagitty("dag { gpa -> { posts exam } posts -> exam }");
 * ```
 */
export function parseDagitty(text: string): DagittyGraph {
  const source = checkFileText("parseDagitty", text);
  const tokens = tokenize(source);
  const state: ParserState = { text: source, tokens, position: 0, nodes: new Map(), edges: [] };
  const opening = tokens.findIndex(({ kind }) => kind !== "name");
  const hasType = /^\s*(?:strict\s+)?(?:p?dag|[mp]ag|(?:di)?graph)\b/i.test(source);
  const isTyped = hasType && opening <= 3 && isSymbol(tokens[opening], "{");
  if (isTyped) {
    state.position = opening;
    readEnd(state, 0);
    if (state.position < tokens.length) refuseHere(state, "the graph has already ended");
  } else {
    if (!tokens.some(({ kind }) => kind === "arrow"))
      refuseHere(state, 'expected a graph such as "dag { a -> b }"');
    while (state.position < tokens.length) readStatement(state, 0);
  }
  const nodes = [...state.nodes.keys()];
  const marked = (role: string) => nodes.filter((name) => state.nodes.get(name)?.has(role));
  const roles = ["treatments", "outcomes", "adjustFor"].map((role) => [role, marked(role)] as const);
  // Circles show what kind of graph it is. Without them, only its title does.
  const isAncestral =
    isTyped && /^[mp]ag$/i.test(tokens[0].text) && !state.edges.some(({ type }) => type.startsWith("o"));
  if (isAncestral && state.edges.some(({ type }) => type === "---")) {
    const message =
      'In a mag or pag, "--" stands for selection, which a graph cannot hold. For an open direction, write "@-@".';
    throw new CausalError("unsupported", message);
  }
  return {
    ...createGraph({ nodes, edges: state.edges, latent: marked("latent") }),
    ...Object.fromEntries(roles.filter(([, names]) => names.length > 0)),
    ...(isAncestral && { pag: true }),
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

/**
 * Writes a graph in dagitty's syntax, as a `dag`, a `pdag` or a `pag`, whichever its edges call for.
 *
 * @remarks
 * dagitty cannot hold a name with a control character or a final backslash, or the name `graph`.
 *
 * @example
 * ```ts
 * toDagitty(graph, { treatment: "posts", outcome: "exam", adjustFor: ["gpa"] });
 * ```
 */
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
  const kind = graph.pag || types.has("o->") || types.has("o-o") ? "pag" : types.has("---") ? "pdag" : "dag";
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
