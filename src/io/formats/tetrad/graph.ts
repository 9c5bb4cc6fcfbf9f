// Reads and writes Tetrad's graphs and knowledge.

import { CausalError } from "../../../core/error.ts";
import { isRecord } from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
import { checkGraph, createGraph, type Edge, type Graph } from "../../../graph/graph.ts";
import { type Knowledge, resolveKnowledge } from "../../../graph/knowledge.ts";
import {
  checkEdgeCount,
  createSpeller,
  edgeOf,
  joinLines,
  type Line,
  type NamingOptions,
  quoteWord,
  readLines,
  refuseLine,
  splitWords,
} from "../graph-text.ts";

const ARROW = /^[<o-]-[>o-]$/;
const NODE = /\(((?:"[^"]*")+|[^\s,;()]+)\)(?=[\s,;]|$)|(?:"[^"]*")+|[^\s,;]+/g;

/** Parentheses mark a latent node. */
function readNodes(line: Line): { name: string; isLatent: boolean }[] {
  return Array.from(line.text.matchAll(NODE), ([word, latent]) => {
    if (/^\[.*\]$/.test(word)) {
      throw new CausalError(
        "unsupported",
        `${word} is a selection variable, which a graph cannot hold. Remove it.`,
      );
    }
    return { name: splitWords({ ...line, text: latent ?? word })[0].text, isLatent: latent !== undefined };
  });
}

/** After an edge come marks such as `dd nl` and bootstrap shares, which are not kept. */
function readEdge(line: Line): Edge {
  const words = splitWords(line);
  const at = words.findIndex(({ text, isQuoted }) => !isQuoted && ARROW.test(text));
  const isNumbered = at === 2 && /^\d+\.$/.test(words[0].text);
  if ((at !== 1 && !isNumbered) || at + 1 >= words.length)
    refuseLine(line, 'expected an edge such as "1. A --> B"');
  const extra = words.slice(at + 2).find(({ text }) => !/^(?:dd|pd|nl|pl)$/.test(text));
  if (extra && !/^[[(\d]/.test(extra.text))
    refuseLine(
      line,
      `${quote(extra.text)} follows the edge. Write one edge a line, and quote a name with spaces`,
    );
  return edgeOf(words[at - 1].text, words[at].text, words[at + 1].text);
}

/**
 * Reads a graph that Tetrad or causal-learn saved as text. Sections after the edges are skipped.
 *
 * @remarks
 * Latent nodes are in parentheses. Marks after an edge and bootstrap shares are skipped. Selection (`[name]`, or an
 * edge with a circle and a tail) is refused.
 *
 * @example
 * ```ts
 * const graph = parseTetradGraph(text);
 * ```
 */
export function parseTetradGraph(text: string): Graph {
  const lines = readLines("parseTetradGraph", text);
  const [nodesAt, edgesAt] = [/^Graph Nodes:/i, /^Graph Edges:/i].map((title) =>
    lines.findIndex((line) => title.test(line.text)),
  );
  if (nodesAt < 0 || edgesAt < nodesAt) {
    throw new CausalError(
      "syntax",
      'A Tetrad graph has a line "Graph Nodes:" and, below it, a line "Graph Edges:".',
    );
  }
  for (const title of [lines[nodesAt], lines[edgesAt]])
    if (!/^[^:]*:$/.test(title.text)) refuseLine(title, "start a new line after the colon");
  const nodes = lines.slice(nodesAt + 1, edgesAt).flatMap(readNodes);
  const rest = lines.slice(edgesAt + 1);
  const end = rest.findIndex((line) => /^\p{L}[^>]*:$/u.test(line.text) && !/ [<o-]-[o-] /.test(line.text));
  const edgeLines = end < 0 ? rest : rest.slice(0, end);
  checkEdgeCount(edgeLines.length);
  return createGraph({
    nodes: nodes.map(({ name }) => name),
    edges: edgeLines.map(readEdge),
    latent: nodes.filter(({ isLatent }) => isLatent).map(({ name }) => name),
  });
}

/**
 * Writes a graph as Tetrad's text. Tetrad itself splits names at spaces: for such names, pass `names: "plain"`.
 *
 * @example
 * ```ts
 * const file = toTetradGraph(pc(data).graph, { names: "plain" });
 * ```
 */
export function toTetradGraph(graph: Graph, options: NamingOptions = {}): string {
  const { nodes, edges, latent } = checkGraph(graph, "toTetradGraph");
  const spell = createSpeller("toTetradGraph", options, nodes, (name) =>
    ARROW.test(name) ? `"${name}"` : quoteWord(name),
  );
  const hidden = new Set(latent);
  return joinLines([
    "Graph Nodes:",
    nodes.map((name) => (hidden.has(name) ? `(${spell(name)})` : spell(name))).join(";"),
    "",
    "Graph Edges:",
    ...edges.map(({ from, to, type }, index) => `${index + 1}. ${spell(from)} ${type} ${spell(to)}`),
  ]);
}

type Pair = [string, string];

interface Tier {
  readonly number: number;
  /** `*` forbids edges within the tier, and `-` those that reach past the next one. */
  readonly marks: string;
  readonly names: string[];
}

const SECTION = /^(?:addtemporal|forbiddirect|requiredirect|forbiddengroup|requiredgroup)$/i;

function readNames(line: Line, skipped = 0): string[] {
  const words = splitWords(line).slice(skipped);
  const pattern = words.find(({ text, isQuoted }) => !isQuoted && text.includes("*"));
  if (pattern === undefined) return words.map(({ text }) => text);
  throw new CausalError(
    "unsupported",
    `Line ${line.number} has the wildcard ${quote(pattern.text)}. List the names instead.`,
  );
}

function splitSections(lines: readonly Line[]): (title: string) => Line[] {
  const sections = new Map<string, Line[]>();
  let current: Line[] | undefined;
  for (const line of lines) {
    if (SECTION.test(line.text)) {
      current = sections.get(line.text.toLowerCase()) ?? [];
      sections.set(line.text.toLowerCase(), current);
    } else if (current) current.push(line);
    else if (!/^\/knowledge$/i.test(line.text))
      refuseLine(line, "expected addtemporal, forbiddirect or requiredirect");
  }
  if (sections.size > 0) return (title) => sections.get(title) ?? [];
  throw new CausalError(
    "syntax",
    "A knowledge file has a section addtemporal, forbiddirect or requiredirect.",
  );
}

/** Tiers in order. Lines with one number make one tier. */
function readTiers(lines: readonly Line[]): Tier[] {
  const tiers = new Map<number, Tier>();
  for (const line of lines) {
    const match =
      /^(\d+)([*-]{0,2})(?:[\s,;]|$)/.exec(line.text) ?? refuseLine(line, "expected a tier's number");
    const number = Number(match[1]);
    const tier = tiers.get(number) ?? { number, marks: "", names: [] };
    for (const name of readNames(line, 1)) tier.names.push(name);
    tiers.set(number, { ...tier, marks: tier.marks + match[2] });
  }
  return [...tiers.values()].filter(({ names }) => names.length > 0).sort((a, b) => a.number - b.number);
}

function addPairs(pairs: Pair[], causes: readonly string[], effects: readonly string[]): void {
  checkEdgeCount(pairs.length + causes.length * effects.length);
  for (const cause of causes) for (const effect of effects) if (cause !== effect) pairs.push([cause, effect]);
}

/** A group is a line of causes and then a line of effects. */
function readPairs(direct: readonly Line[], groups: readonly Line[]): Pair[] {
  const pairs = direct.map((line): Pair => {
    const names = readNames(line);
    return names.length === 2 ? [names[0], names[1]] : refuseLine(line, "expected a cause and an effect");
  });
  for (let index = 0; index < groups.length; index += 2) {
    const effects = groups[index + 1] ?? refuseLine(groups[index], "a line of effects must follow");
    addPairs(pairs, readNames(groups[index]), readNames(effects));
  }
  return pairs;
}

/** Checks the knowledge against itself, and gives the names in it. */
function checkKnowledge(knowledge: Knowledge): string[] {
  const mentioned: unknown[] = isRecord(knowledge) ? Object.values(knowledge).flat(2) : [];
  const names = [...new Set(mentioned.filter((name) => typeof name === "string"))];
  resolveKnowledge(knowledge ?? null, names);
  return names;
}

/**
 * Reads a Tetrad knowledge file. Groups, and the tier marks `*` (no edges within) and `-` (only into the next tier),
 * become lists of edges. Wildcards are refused.
 *
 * @example
 * ```ts
 * const { graph } = pc(data, { knowledge: parseTetradKnowledge(text) });
 * ```
 */
export function parseTetradKnowledge(text: string): Required<Knowledge> {
  const section = splitSections(readLines("parseTetradKnowledge", text));
  const tiers = readTiers(section("addtemporal"));
  const forbidden = readPairs(section("forbiddirect"), section("forbiddengroup"));
  for (const { number, marks, names } of tiers) {
    if (marks.includes("*")) addPairs(forbidden, names, names);
    if (!marks.includes("-")) continue;
    for (const later of tiers) if (later.number > number + 1) addPairs(forbidden, names, later.names);
  }
  const required = readPairs(section("requiredirect"), section("requiredgroup"));
  const knowledge = { tiers: tiers.map(({ names }) => names), required, forbidden };
  checkKnowledge(knowledge);
  return knowledge;
}

/**
 * Writes knowledge as a Tetrad knowledge file.
 *
 * @example
 * ```ts
 * const file = toTetradKnowledge({ tiers: [["gpa"], ["posts"], ["exam"]] });
 * ```
 */
export function toTetradKnowledge(knowledge: Knowledge, options: NamingOptions = {}): string {
  const spell = createSpeller("toTetradKnowledge", options, checkKnowledge(knowledge), quoteWord);
  const spellAll = (names: readonly string[]) => names.map(spell).join(" ");
  return joinLines([
    "/knowledge",
    "addtemporal",
    ...(knowledge.tiers ?? []).map((names, index) => `${index + 1} ${spellAll(names)}`),
    "",
    "forbiddirect",
    ...(knowledge.forbidden ?? []).map(spellAll),
    "",
    "requiredirect",
    ...(knowledge.required ?? []).map(spellAll),
  ]);
}
