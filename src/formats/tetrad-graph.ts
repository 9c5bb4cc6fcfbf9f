import { CausalError } from "../core/error.ts";
import { checkGraph, createGraph, type Edge, type Graph } from "../graph/graph.ts";
import { checkEdgeCount, edgeOf } from "./arrows.ts";
import {
  createSpeller,
  joinLines,
  type Line,
  type NamingOptions,
  quoteWord,
  readLines,
  refuseLine,
  splitWords,
} from "./words.ts";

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
  return edgeOf(words[at - 1].text, words[at].text, words[at + 1].text);
}

/** Reads a graph that Tetrad or causal-learn saved as text. Sections after the edges are skipped. */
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

/** Writes a graph as Tetrad's text. Tetrad itself splits names at spaces: for such names, pass `names: "plain"`. */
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
