import { CausalError } from "../../../core/error.ts";
import { reportProgress } from "../../../core/progress.ts";
import { aCount, aText, optional, parseOptions } from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
import { type Graph, nodeFinder } from "../../../graph/graph.ts";
import { type ResolvedKnowledge, resolveKnowledge, restrictKnowledge } from "../../../graph/knowledge.ts";
import { emptyMarks, setEdge, TAIL } from "../../../graph/marks.ts";
import { markovBlanket, neighborhood } from "../../../graph/relatives.ts";
import { chooseSource, type TestInput, type TestSource } from "../../independence/choose.ts";
import { openBallots, retest, verdictsOf } from "./colliders.ts";
import { orientPattern } from "./pc.ts";
import { type ConstraintSummary, summarizeSearch } from "./result.ts";
import {
  binomial,
  type ConstraintOptions,
  ConstraintSearch,
  type ConstraintSettings,
  checkTestable,
  constraintFields,
} from "./search.ts";

/** Variables are screened this many at a time, so that only a sliver of all covariances is ever computed. */
const BATCH = 24;
/** Each explored variable gets this fraction of the work limit. */
const SHARES_OF_WORK = 50;
/** Every candidate is explored in turn, so a variable with more would draw in the whole input. */
const MOST_CANDIDATES = 60;

export interface LocalSearchOptions extends ConstraintOptions {
  readonly outcome: string;
  /** The most edges between the outcome and a node of the returned graph. Default 1. */
  readonly distance?: number;
  /** An edge goes when some test's p-value is above this. Default: 0.05, or 1 / variables if that is less. */
  readonly alpha?: number;
}

export interface LocalSearchResult extends ConstraintSummary {
  readonly kind: "localSearch";
  readonly outcome: string;
  /** The outcome's neighbors: its direct causes, its direct effects, and those whose direction is not settled nearby. */
  readonly causes: readonly string[];
  readonly effects: readonly string[];
  readonly undirected: readonly string[];
  /** The neighbors, and the other causes of the outcome's effects. */
  readonly markovBlanket: readonly string[];
}

const ascending = (variables: Iterable<number>) => [...new Set(variables)].sort((a, b) => a - b);
const stop = () => true;

/** Finds the neighbors of one variable at a time. Variables keep their positions in the whole input. */
class Explorer {
  /** For each variable explored, those that no subset of the others separates from it. They include its neighbors. */
  private readonly candidates = new Map<number, readonly number[]>();
  private readonly tally = { tests: 0, untestable: 0 };
  private readonly limited = new Set<number>();
  private isDepthReached = false;
  private readonly source: TestSource;
  private readonly settings: ConstraintSettings;
  private readonly knowledge: ResolvedKnowledge;

  constructor(source: TestSource, settings: ConstraintSettings, knowledge: ResolvedKnowledge) {
    this.source = source;
    this.settings = settings;
    this.knowledge = knowledge;
  }

  private open(variables: readonly number[]): ConstraintSearch {
    const knowledge = restrictKnowledge(this.knowledge, variables);
    return new ConstraintSearch(this.source.restrict(variables), this.settings, knowledge);
  }

  /** A search of these variables that takes over the record of the work so far. */
  conclude(variables: readonly number[]): ConstraintSearch {
    const search = this.open(variables);
    Object.assign(search.scanner.tally, this.tally);
    search.isDepthReached = this.isDepthReached;
    for (const [position, variable] of variables.entries())
      if (this.limited.has(variable)) search.limited.add(position);
    return search;
  }

  /** Those of `others` that no set of them, of up to `depth` members, separates from `center` (PC-simple). */
  private thin(center: number, others: readonly number[], depth: number): number[] {
    const variables = ascending([center, ...others]);
    const search = this.open(variables);
    const x = variables.indexOf(center);
    let kept = [...variables.keys()].filter((y) => y !== x && !search.isExcluded(x, y));
    for (let size = 0; size < kept.length && size <= depth; size++) {
      const cost = SHARES_OF_WORK * kept.length * binomial(kept.length - 1, size);
      if (search.affordableCost([cost], size) < Infinity) {
        this.limited.add(center);
        break;
      }
      const pool = size > 0 ? kept : [];
      kept = kept.filter((y, done, all) => {
        if (size > 0) reportProgress(this.settings, `sets of ${size}`, done, all.length);
        return search.isRequired(x, y) || !search.scanEither(x, y, pool, [], size, stop);
      });
    }
    checkTestable(search);
    this.tally.tests += search.scanner.tally.tests;
    this.tally.untestable += search.scanner.tally.untestable;
    return kept.map((y) => variables[y]);
  }

  candidatesOf(center: number): readonly number[] {
    const known = this.candidates.get(center);
    if (known) return known;
    const { names } = this.source;
    const dependent: number[] = [];
    for (let start = 0; start < names.length; start += BATCH) {
      reportProgress(this.settings, `around ${names[center]}`, start, names.length);
      const batch = names.slice(start, start + BATCH).map((_, offset) => start + offset);
      dependent.push(...this.thin(center, batch, 0));
    }
    const found = this.thin(center, dependent, this.settings.depth);
    if (found.length > MOST_CANDIDATES) {
      throw new CausalError(
        "limit-exceeded",
        `${quote(names[center])} still depends on ${found.length} variables at the search's limits, and a local search follows at most ${MOST_CANDIDATES}. They may share a hidden cause: combine them, or lower alpha.`,
      );
    }
    this.isDepthReached ||= found.length > this.settings.depth + 1;
    this.candidates.set(center, found);
    return found;
  }

  /** Two variables are neighbors when each is the other's candidate. */
  neighborsOf(center: number): number[] {
    return this.candidatesOf(center).filter((other) => this.candidatesOf(other).includes(center));
  }
}

/** The graph among the explored variables, directed as far as they allow. */
function orientExplored(explorer: Explorer, inner: ReadonlySet<number>): ConstraintSummary {
  const variables = ascending(
    [...inner].flatMap((variable) => [variable, ...explorer.candidatesOf(variable)]),
  );
  const search = explorer.conclude(variables);
  const lists = variables.map((variable) =>
    inner.has(variable) ? explorer.candidatesOf(variable).map((other) => variables.indexOf(other)) : [],
  );
  const graph = emptyMarks(variables.length);
  for (const [a, list] of lists.entries())
    for (const b of list) if (lists[b].includes(a)) setEdge(graph, a, b, TAIL, TAIL);
  const orientation = orientPattern(graph, search.knowledge, (triples) => {
    const ballots = openBallots(search, triples);
    retest(search, ballots, lists);
    return verdictsOf(ballots, "majority");
  });
  return summarizeSearch(search, graph, orientation);
}

function sortNeighbors({ edges }: Graph, outcome: string) {
  const directed = edges.filter(({ type }) => type === "-->");
  const open = edges.filter(({ type, from, to }) => type === "---" && (from === outcome || to === outcome));
  return {
    causes: directed.filter(({ to }) => to === outcome).map(({ from }) => from),
    effects: directed.filter(({ from }) => from === outcome).map(({ to }) => to),
    undirected: open.map(({ from, to }) => (from === outcome ? to : from)),
  };
}

/**
 * Finds one outcome's neighborhood without searching the rest, in time and memory linear in the number of
 * variables. It assumes what `pc` does, and leaves an edge undirected where only far-off colliders would settle it.
 *
 * @remarks
 * Each variable that it explores gets a fiftieth of `maxTests`, and one left with over 60 possible neighbors is an
 * error.
 *
 * @param input - Data, moments or a test, as in `pc`.
 * @example
 * ```ts
 * const { causes, effects, undirected, markovBlanket } = localSearch(data, { outcome: "exam" });
 * ```
 * @see Bühlmann, Kalisch and Maathuis (2010), "Variable selection in high-dimensional linear models: partially
 * faithful distributions and the PC-simple algorithm".
 */
export function localSearch(input: TestInput, options: LocalSearchOptions): LocalSearchResult {
  const parsed = parseOptions("localSearch", options, {
    ...constraintFields(),
    outcome: aText(),
    distance: optional(aCount(1), 1),
  });
  const { outcome, distance } = parsed;
  const source = chooseSource(input, parsed);
  const settings = { ...parsed, alpha: options.alpha ?? Math.min(0.05, 1 / source.names.length) };
  const explorer = new Explorer(source, settings, resolveKnowledge(options.knowledge, source.names));
  const inner = new Set([nodeFinder(source.names, "variable", "unknown-column")(outcome)]);
  // One ring more than is returned, since its colliders direct the edges within.
  for (let ring = 0; ring <= Math.min(distance, inner.size); ring++) {
    for (const center of [...inner]) for (const other of explorer.neighborsOf(center)) inner.add(other);
  }
  const found = orientExplored(explorer, inner);
  const near = neighborhood(found.graph, outcome, { distance });
  const graph = { ...near, nodes: source.nodes.filter((name) => near.nodes.includes(name)) };
  return {
    kind: "localSearch",
    ...found,
    graph,
    outcome,
    ...sortNeighbors(graph, outcome),
    markovBlanket: markovBlanket(found.graph, outcome),
  };
}
