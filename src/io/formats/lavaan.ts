// Writes a graph as a lavaan model.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { checkLimit } from "../../data/table/limits.ts";
import { checkEdgeTypes, checkGraph, type Graph } from "../../graph/graph.ts";
import { createSpeller, joinLines, type NamingOptions, refuseName } from "./graph-text.ts";

type Term = readonly [left: string, operator: "=~" | "~" | "~~", right: string];

const MAX_COVARYING = 1000;

function quoteName(name: string): string {
  if (/[`\r\n]|^$/.test(name)) refuseName(name, "lavaan's syntax");
  return /^(?!NA$)(?:\p{L}|\.(?!\d))[\p{L}\p{N}_.]*$/u.test(name) ? name : `\`${name}\``;
}

/** A latent node's edges are loadings, except those to other latent nodes when it has observed children too. */
function listTerms({ edges, latent }: Graph): Term[] {
  const hidden = new Set(latent);
  const arrows = edges.filter(({ type }) => type === "-->");
  const causes = new Set(arrows.map(({ from }) => from));
  const childless = latent.find((name) => !causes.has(name));
  if (childless !== undefined) {
    throw new CausalError(
      "invalid-graph",
      `lavaan needs children to define the latent node ${quote(childless)}. Add some.`,
    );
  }
  const measured = new Set(arrows.filter(({ to }) => !hidden.has(to)).map(({ from }) => from));
  return edges.map(({ from, to, type }): Term => {
    if (type === "<->") return [from, "~~", to];
    return hidden.has(from) && !(hidden.has(to) && measured.has(from)) ? [from, "=~", to] : [to, "~", from];
  });
}

/** The nodes whose errors lavaan's `sem()` lets covary unasked: latent roots, and final outcomes. */
function listCorrelatedByDefault({ nodes, latent }: Graph, terms: readonly Term[]): string[][] {
  const side = (operator: string, index: 0 | 2) =>
    new Set(terms.filter((term) => term[1] === operator).map((term) => term[index]));
  const [indicators, outcomes, predictors] = [side("=~", 2), side("~", 0), side("~", 2)];
  return [
    latent.filter((name) => !indicators.has(name) && !outcomes.has(name)),
    nodes.filter((name) => outcomes.has(name) && !predictors.has(name) && !indicators.has(name)),
  ];
}

function listPairs(names: readonly string[]): Term[] {
  checkLimit(
    names.length,
    MAX_COVARYING,
    "roots or final outcomes to write out in pairs",
    "Pass the graph to fitSem.",
  );
  return names.flatMap((a, index) => names.slice(index + 1).map((b): Term => [a, "~~", b]));
}

/** One line for each left side and operator. */
function spellTerms(terms: readonly Term[], spell: (name: string) => string): string[] {
  const lines = new Map<string, string[]>();
  for (const operator of ["=~", "~", "~~"]) {
    for (const [left, , right] of terms.filter((term) => term[1] === operator)) {
      const start = `${spell(left)} ${operator} `;
      if (!lines.has(start)) lines.set(start, []);
      lines.get(start)?.push(spell(right));
    }
  }
  return Array.from(lines, ([start, rights]) => start + rights.join(" + "));
}

/**
 * Writes a graph of `-->` and `<->` edges as lavaan text for the model that `fitSem` makes of the graph: the
 * covariances that `sem()` would add are fixed at zero. lavaan itself takes no backticks, so for a name such as
 * "time on task", pass `names: "plain"`.
 *
 * @remarks
 * It writes out the covariances of up to 1,000 roots or final outcomes. Two names that would become one plain name
 * are an error.
 *
 * @example
 * ```ts
 * toLavaan(graph, { names: "plain" }); // exam ~ gpa + time.on.task
 * ```
 */
export function toLavaan(graph: Graph, options: NamingOptions = {}): string {
  const checked = checkGraph(graph, "toLavaan");
  checkEdgeTypes(checked, ["-->", "<->"], "toLavaan");
  const spell = createSpeller("toLavaan", options, checked.nodes, quoteName);
  const terms = listTerms(checked);
  const covariances = terms.filter((term) => term[1] === "~~");
  const stated = new Set(covariances.flatMap(([a, , b]) => [JSON.stringify([a, b]), JSON.stringify([b, a])]));
  const pairsOf = (names: readonly string[]) =>
    listPairs(names).filter(([a, , b]) => !stated.has(JSON.stringify([a, b])));
  const zeros = listCorrelatedByDefault(checked, terms).flatMap(pairsOf);
  // Observed roots covary freely, which sem() sees to only while all are predictors that no ~~ line names.
  const children = checked.edges.filter(({ type }) => type === "-->").map(({ to }) => to);
  const dependent = new Set([...checked.latent, ...children]);
  const roots = checked.nodes.filter((name) => !dependent.has(name));
  const predictors = new Set(terms.flatMap((term) => (term[1] === "~" ? [term[2]] : [])));
  const named = new Set(covariances.flatMap(([a, , b]) => [a, b]));
  const areImplied = roots.every((name) => predictors.has(name) && !named.has(name));
  const rootTerms = areImplied ? [] : [...roots.map((name): Term => [name, "~~", name]), ...pairsOf(roots)];
  return joinLines([
    ...spellTerms([...terms, ...rootTerms], spell),
    ...zeros.map(([a, , b]) => `${spell(a)} ~~ 0*${spell(b)}`),
  ]);
}
