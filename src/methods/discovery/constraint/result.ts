// The result of a constraint-based search, and why it lacks an edge.

import { CausalError } from "../../../core/error.ts";
import { compareText, indexOfName } from "../../../core/names.ts";
import type { Note } from "../../../core/note.ts";
import { isRecord } from "../../../core/schema.ts";
import { counted, quote, quoteAll } from "../../../core/wording.ts";
import { formatEdge, type Graph } from "../../../graph/graph.ts";
import { fromMarks, type MarkedGraph, type Pair, type Triple } from "../../../graph/marks.ts";
import type { SeparatingSet } from "./search.ts";
import { type ColliderRule, type ConstraintSearch, type Skeleton, trianglePlace } from "./search.ts";

/** A place where tests contradict each other or the knowledge. */
export interface Conflict {
  /**
   * `"collider"`: a collider was not drawn, since it contradicts an equally or better supported one.
   * `"knowledge"`: a collider or an edge was not drawn, since knowledge rules it out.
   * `"direction"`: the orientation rules disagree on an edge, which is left undecided.
   */
  readonly type: "collider" | "knowledge" | "direction";
  /** A collider's three nodes, with the middle one second, or an edge's two. */
  readonly nodes: readonly string[];
  readonly message: string;
}

export interface IndexedConflict {
  readonly type: Conflict["type"];
  readonly nodes: Pair | Triple;
}

/** Two variables, and a set given which they look independent. */
export interface Separation {
  readonly x: string;
  readonly y: string;
  readonly given: readonly string[];
  readonly pValue: number;
}

/** What every search on independence tests reports. */
export interface ConstraintSummary {
  readonly graph: Graph;
  readonly conflicts: readonly Conflict[];
  /** Unshielded triples, with the middle node second, that the tests leave undecided. Nothing is inferred from them. */
  readonly ambiguous: readonly (readonly string[])[];
  /** The function that made the test, such as `"fisherZ"`. */
  readonly test: string;
  readonly alpha: number;
  /** The rows of the data; 0 for a test that uses none. */
  readonly rows: number;
  /** How many tests were run. */
  readonly tests: number;
  /** Whether `depth` or `maxTests` cut the search short. A note says which. */
  readonly limitReached: boolean;
  readonly notes: readonly Note[];
}

/** What `pc` and `fci` both return. */
export interface ConstraintResult extends ConstraintSummary {
  readonly colliders: ColliderRule;
  /** The edges that a nonempty set removed. `whyAbsent` explains any pair. */
  readonly separations: readonly Separation[];
  /**
   * For `whyAbsent`. With the nodes sorted by name, the pair at positions i < j has place j (j - 1) / 2 + i.
   * It holds their p-value given nothing if that removed their edge, and otherwise 0.
   */
  readonly marginalPValues: readonly number[];
}

export interface Orientation {
  readonly conflicts: readonly IndexedConflict[];
  readonly ambiguous: readonly Triple[];
}

function compareLists(a: readonly number[], b: readonly number[]): number {
  return a[0] - b[0] || a[1] - b[1] || (a[2] ?? -1) - (b[2] ?? -1);
}

function describeConflict(type: Conflict["type"], nodes: readonly string[]): Conflict {
  const [a, b, c] = nodes.map(quote);
  const rival = type === "knowledge" ? "the knowledge" : "other tests";
  const finding = c ? `${a} --> ${b} <-- ${c}` : `a direction or an edge between ${a} and ${b}`;
  return {
    type,
    nodes,
    message: `Tests suggest ${finding}, which was not drawn, as it conflicts with ${rival}.`,
  };
}

function notesOn(search: ConstraintSearch, conflicts: number): Note[] {
  const { engine, scanner, limited, settings } = search;
  const notes = [...engine.notes];
  if (limited.size > 0) {
    const names = [...limited].sort((a, b) => a - b).map((node) => engine.names[node]);
    const message = `The work limit was reached around ${quoteAll(names)}, so some edges may be spurious. Raise maxTests, or use boss.`;
    notes.push({ code: "limit-reached", message });
  }
  if (search.isDepthReached) {
    const message = `The depth limit of ${settings.depth} was reached, so some edges may be spurious. Raise depth.`;
    notes.push({ code: "depth-reached", message });
  }
  if (scanner.tally.untestable > 0) {
    const outcome = settings.untestable === "keep" ? "removed no edge" : "counted as independence";
    const message = `${counted(scanner.tally.untestable, "test")} had too few rows to tell, and ${outcome}.`;
    notes.push({ code: "untestable", message });
  }
  if (conflicts > 0) {
    const message = `Tests conflict on directions in ${counted(conflicts, "place")}, by chance or through hidden causes. See conflicts.`;
    notes.push({ code: "conflicts", message });
  }
  return notes;
}

export function summarizeSearch(
  search: ConstraintSearch,
  graph: MarkedGraph,
  orientation: Orientation,
): ConstraintSummary {
  const { names, nodes, method, rows } = search.engine;
  const named = (indices: readonly number[]) => indices.map((node) => names[node]);
  const conflicts = orientation.conflicts
    .map(({ type, nodes: at }) => ({ type, at: at[0] < at[at.length - 1] ? at : [...at].reverse() }))
    .sort((p, q) => compareLists(p.at, q.at))
    .filter(({ at }, i, sorted) => i === 0 || compareLists(at, sorted[i - 1].at) !== 0)
    .map(({ type, at }) => describeConflict(type, named(at)));
  return {
    graph: { ...fromMarks(graph, names), nodes: [...nodes] },
    conflicts,
    ambiguous: [...orientation.ambiguous].sort(compareLists).map(named),
    test: method,
    alpha: search.settings.alpha,
    rows,
    tests: search.scanner.tally.tests,
    limitReached: search.limited.size > 0 || search.isDepthReached,
    notes: notesOn(search, conflicts.length),
  };
}

export function nameSeparation(ends: Pair, set: SeparatingSet, names: readonly string[]): Separation {
  const given = set.given.map((node) => names[node]).sort(compareText);
  return { x: names[ends[0]], y: names[ends[1]], given, pValue: Math.exp(set.logPValue) };
}

export function constraintResult(
  search: ConstraintSearch,
  skeleton: Skeleton,
  orientation: Orientation,
  colliders: ColliderRule,
): ConstraintResult {
  const { size, engine } = search;
  const separations = Array.from(skeleton.separations, ([key, set]) =>
    nameSeparation([Math.floor(key / size), key % size], set, engine.names),
  );
  const { marginalPValues } = skeleton;
  return { ...summarizeSearch(search, skeleton.graph, orientation), colliders, separations, marginalPValues };
}

/** Why a search left two variables without an edge. */
export interface Absence {
  readonly kind: "absence";
  readonly x: string;
  readonly y: string;
  /** A test found them independent, or knowledge rules out both directions. */
  readonly reason: "independent" | "forbidden";
  /** The separating set and its p-value; null when the reason is knowledge. */
  readonly given: readonly string[] | null;
  readonly pValue: number | null;
  readonly message: string;
  readonly notes: readonly Note[];
}

function checkApart(result: ConstraintResult, x: string, y: string): void {
  if (x === y) throw new CausalError("invalid-option", `x and y are both ${quote(x)}. Name two variables.`);
  const edge = result.graph.edges.find(
    ({ from, to }) => (from === x && to === y) || (from === y && to === x),
  );
  if (edge === undefined) return;
  const message = `The graph has ${quote(formatEdge(edge))}. Name a pair without an edge.`;
  throw new CausalError("invalid-option", message);
}

/**
 * Says why a result of `pc` or `fci` has no edge between two variables. It also reads a result parsed from JSON.
 *
 * @example
 * ```ts
 * whyAbsent(pc(students), "logins", "exam"); // { given: ["prior"], pValue: 0.62, ... }
 * ```
 */
export function whyAbsent(result: ConstraintResult, x: string, y: string): Absence {
  if (!isRecord(result) || !Array.isArray(result.separations) || !Array.isArray(result.marginalPValues)) {
    throw new CausalError(
      "invalid-option",
      `whyAbsent takes a whole result of pc or fci, got ${quote(result)}.`,
    );
  }
  const names = [...result.graph.nodes].sort(compareText);
  const [a, b] = [x, y].map((name) => indexOfName(name, names, "variable"));
  checkApart(result, x, y);
  const [first, second] = a < b ? [x, y] : [y, x];
  const { given, pValue } = result.separations.find((found) => found.x === first && found.y === second) ?? {
    given: [],
    pValue: result.marginalPValues[trianglePlace(a, b)],
  };
  const pair = quoteAll([x, y]);
  if (pValue === 0) {
    const message = `The knowledge rules out an edge between ${pair} in either direction.`;
    return { kind: "absence", x, y, reason: "forbidden", given: null, pValue: null, message, notes: [] };
  }
  const condition = given.length > 0 ? ` given ${quoteAll(given)}` : "";
  const message = `${pair} look independent${condition} (p = ${pValue.toPrecision(2)}). A weak effect could still be there.`;
  return { kind: "absence", x, y, reason: "independent", given, pValue, message, notes: [] };
}
