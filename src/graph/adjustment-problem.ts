import { CausalError } from "../core/error.ts";
import { checkDistinct, compareText } from "../core/names.ts";
import { checkChoice, checkFlag, checkNames, checkText } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { type EffectKind, type Reading, readForEffect, withoutNode } from "./adjustment-readings.ts";
import { EDGE_TYPES, type Graph } from "./graph.ts";
import { type LinkedGraph, type Links, reachFrom, readAcyclic } from "./links.ts";

/** Which effect is asked about. */
export interface EffectQuery {
  readonly treatment: string;
  readonly outcome: string;
  /** `"direct"` is the coefficient of the edge from treatment to outcome in a linear model. Default `"total"`. */
  readonly effect?: EffectKind;
  /**
   * Whether the graph is a PAG, in which even a `-->` edge may hide a common cause.
   * Default: true if any edge has a circle.
   */
  readonly pag?: boolean;
}

export const EFFECT_QUERY_KEYS = ["treatment", "outcome", "effect", "pag"] as const;

/** A set is valid if it holds only `allowed` nodes, and separates treatment from outcome in `backDoors`. */
export interface AdjustmentProblem extends Reading {
  readonly linked: LinkedGraph;
  readonly treatment: number;
  readonly outcome: number;
  readonly effect: EffectKind;
  /** The graph without the edges by which the effect leaves the treatment. */
  readonly backDoors: Links;
  readonly allowed: Uint8Array;
  /** The nodes after the treatment that may carry the effect, the outcome included. Empty if it has none. */
  readonly carriers: readonly number[];
  /** Whether the graph is a DAG, perhaps with `<->` edges, and not a class. */
  readonly isSingleGraph: boolean;
}

/** `links` without the arrows for which `isCut` holds. */
export function cutArrows(links: Links, isCut: (from: number, to: number) => boolean): Links {
  return {
    parents: links.parents.map((list, to) => list.filter((from) => !isCut(from, to))),
    children: links.children.map((list, from) => list.filter((to) => !isCut(from, to))),
    spouses: links.spouses,
  };
}

/** The nodes that are flagged. */
export function flagged(flags: Uint8Array): number[] {
  return [...flags.keys()].filter((node) => flags[node]);
}

function findCarriers({ causal }: Reading, treatment: number, outcome: number, effect: EffectKind): number[] {
  if (effect === "direct") return causal.children[treatment].includes(outcome) ? [outcome] : [];
  const below = reachFrom(withoutNode(causal.children, treatment), causal.children[treatment]);
  return flagged(reachFrom(withoutNode(causal.parents, treatment), [outcome])).filter((node) => below[node]);
}

function findObserved(linked: LinkedGraph, role: string, name: string): number {
  const node = linked.find(checkText(role, name));
  if (!linked.graph.latent.includes(name)) return node;
  throw new CausalError(
    "invalid-option",
    `The ${role} ${quote(name)} is latent in the graph, but must be measured.`,
  );
}

export function poseAdjustment(graph: Graph, query: EffectQuery, caller: string): AdjustmentProblem {
  const effect = checkChoice("effect", query.effect ?? "total", ["total", "direct"]);
  const linked = readAcyclic(graph, caller, EDGE_TYPES);
  const treatment = findObserved(linked, "treatment", query.treatment);
  const outcome = findObserved(linked, "outcome", query.outcome);
  if (treatment === outcome) {
    throw new CausalError("invalid-option", `${quote(query.outcome)} cannot be both treatment and outcome.`);
  }
  const isPag = checkFlag("pag", query.pag ?? linked.graph.edges.some(({ type }) => type.startsWith("o")));
  const reading = readForEffect(linked, treatment, outcome, effect, isPag);
  const carriers = findCarriers(reading, treatment, outcome, effect);
  const downstream = withoutNode(reading.causal.children, effect === "total" ? treatment : outcome);
  const allowed = reachFrom(downstream, effect === "total" ? carriers : [outcome]).map((flag) => 1 - flag);
  for (const node of [treatment, outcome, ...linked.graph.latent.map(linked.find)]) allowed[node] = 0;
  const backDoors = cutArrows(reading.links, (from, to) => from === treatment && carriers.includes(to));
  const isSingleGraph = reading.links === linked;
  return { ...reading, linked, treatment, outcome, effect, backDoors, allowed, carriers, isSingleGraph };
}

/** The nodes that an option names. */
export function findNodes({ linked }: AdjustmentProblem, option: string, names: unknown): number[] {
  const checked = checkNames(option, names);
  checkDistinct(checked, option);
  return checked.map(linked.find);
}

export function sortedNames({ linked }: AdjustmentProblem, nodes: readonly number[]): string[] {
  return nodes.map((node) => linked.graph.nodes[node]).sort();
}

/** Smaller sets first, then by their sorted names. */
export function compareSets(a: readonly string[], b: readonly string[]): number {
  let order = a.length - b.length;
  for (let i = 0; order === 0 && i < a.length; i++) order = compareText(a[i], b[i]);
  return order;
}
