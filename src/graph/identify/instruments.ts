// Instruments, and the sets that they must be conditioned on.

import { CausalError } from "../../core/error.ts";
import { compareText } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress } from "../../core/progress.ts";
import { aText, parseOptions } from "../../core/schema.ts";
import { quoteAll } from "../../core/wording.ts";
import type { Graph } from "../graph.ts";
import { reachFrom } from "../links.ts";
import { areSeparated, connectedNodes } from "../separation.ts";
import {
  type AdjustmentProblem,
  compareSets,
  type EffectQuery,
  flagged,
  poseAdjustment,
  sortedNames,
} from "./problem.ts";
import { listSeparators, moralize } from "./separators.ts";

export interface Instrument {
  readonly instrument: string;
  /** Each minimal set to adjust for so that it is an instrument, smallest first. `[[]]` if none is needed. */
  readonly minimalGiven: readonly (readonly string[])[];
}

/** What `findInstruments` returns. */
export interface InstrumentSearch {
  readonly kind: "instrumentSearch";
  readonly instruments: readonly Instrument[];
  /** False if the work limit was reached: what is listed holds, but there may be more. */
  readonly complete: boolean;
  readonly notes: readonly Note[];
}

/** The sets tried per candidate are this over the squared number of nodes, since a try costs more in a large graph. */
const WORK = 2_000_000;
const FEWEST_TRIES = 20;

/** Refuses a class of graphs, for methods that are defined on one. */
export function checkSingleGraph({ isSingleGraph }: AdjustmentProblem, caller: string): void {
  if (isSingleGraph) return;
  throw new CausalError(
    "invalid-graph",
    `${caller} needs a graph with only --> and <-> edges. Direct the others.`,
  );
}

/** Flags the measured nodes that the treatment does not affect, the outcome aside. */
export function unaffectedNodes({ links, treatment, allowed }: AdjustmentProblem): Uint8Array {
  return reachFrom(links.children, [treatment]).map((flag, node) => (flag ? 0 : allowed[node]));
}

/** Whether the node moves the treatment, and is tied to the outcome in no other way, given `given`. */
export function isInstrument(problem: AdjustmentProblem, node: number, given: readonly number[]): boolean {
  const unaffected = unaffectedNodes(problem);
  return (
    [node, ...given].every((other) => unaffected[other]) &&
    !given.includes(node) &&
    !areSeparated(problem.links, [node], [problem.treatment], given) &&
    areSeparated(problem.backDoors, [node], [problem.outcome], given)
  );
}

const isSubset = (a: readonly number[], b: readonly number[]) => a.every((node) => b.includes(node));

/**
 * Starts from the minimal sets that separate the candidate from the outcome. One that also separates it from
 * the treatment grows, by a node that may open a collider and by whatever then closes the paths to the outcome.
 * That second part is NP-hard (van der Zander, Textor and Liśkiewicz 2015), hence the limit on `tries`.
 */
function findConditions(
  problem: AdjustmentProblem,
  unaffected: Uint8Array,
  candidate: number,
  tries: number,
) {
  const { links, backDoors, treatment, outcome } = problem;
  const queue = new Map<string, number[]>();
  let left = tries;
  const enqueueSeparators = (given: number[]) => {
    const isEnough = areSeparated(backDoors, [candidate], [outcome], given);
    const additions = isEnough
      ? [[]]
      : listSeparators(moralize(backDoors, candidate, outcome, unaffected, given), left);
    left -= Math.max(1, additions.length);
    for (const addition of additions) {
      const set = [...given, ...addition].sort((a, b) => a - b);
      queue.set(set.join(), set);
    }
  };
  enqueueSeparators([]);
  const found: number[][] = [];
  for (const set of queue.values()) {
    if (found.some((smaller) => isSubset(smaller, set))) continue;
    const connected = connectedNodes(links, [candidate], set);
    if (connected[treatment]) found.push(set);
    else
      for (const node of flagged(connected)) {
        if (left > 0 && unaffected[node] && node !== candidate && !set.includes(node))
          enqueueSeparators([...set, node]);
      }
  }
  const sets = found.filter((set) => !found.some((other) => other !== set && isSubset(other, set)));
  return { sets, isComplete: left > 0 };
}

export function searchInstruments(problem: AdjustmentProblem, progress: ProgressOptions): InstrumentSearch {
  const { nodes } = problem.linked.graph;
  const unaffected = unaffectedNodes(problem);
  const tries = Math.max(FEWEST_TRIES, Math.floor(WORK / nodes.length ** 2));
  const candidates = problem.causalNodes.length > 0 ? flagged(unaffected) : [];
  const searches = candidates
    .map((node, done) => {
      reportProgress(progress, "instruments", done, candidates.length);
      return { name: nodes[node], ...findConditions(problem, unaffected, node, tries) };
    })
    .sort((a, b) => compareText(a.name, b.name));
  const unfinished = searches.filter(({ isComplete }) => !isComplete).map(({ name }) => name);
  const message = `The search for conditioning sets stopped early for ${quoteAll(unfinished)}, so there may be more instruments, and smaller sets.`;
  return {
    kind: "instrumentSearch",
    instruments: searches
      .filter(({ sets }) => sets.length > 0)
      .map(({ name, sets }) => ({
        instrument: name,
        minimalGiven: sets.map((set) => sortedNames(problem, set)).sort(compareSets),
      })),
    complete: unfinished.length === 0,
    notes: unfinished.length === 0 ? [] : [{ code: "limit-reached", message }],
  };
}

/**
 * Finds the instruments in a DAG: measured variables that move the treatment, and reach the outcome only through it.
 * Each comes with the minimal sets that it must be adjusted for. Neither the instruments nor those sets hold an effect
 * of the treatment. In a large graph the search can stop early, with `complete: false`.
 *
 * @example
 * ```ts
 * const graph = createGraph({ edges: ["invited --> tutored", "tutored --> exam", "tutored <-> exam"] });
 * findInstruments(graph, { treatment: "tutored", outcome: "exam" }).instruments;
 * ```
 */
export function findInstruments(
  graph: Graph,
  options: Pick<EffectQuery, "treatment" | "outcome"> & ProgressOptions,
): InstrumentSearch {
  parseOptions("findInstruments", options, { treatment: aText(), outcome: aText(), ...progressFields() });
  const problem = poseAdjustment(graph, options, "findInstruments");
  checkSingleGraph(problem, "findInstruments");
  return searchInstruments(problem, options);
}
