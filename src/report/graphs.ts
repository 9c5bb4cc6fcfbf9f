// Graphs, the searches that find them, and the questions asked of them.

import { formatPercent } from "../core/number-format.ts";
import { counted, listWords } from "../core/wording.ts";
import type { GraphComparison } from "../graph/compare.ts";
import { type Edge, type EdgeType, formatEdge, type Graph } from "../graph/graph.ts";
import type { Identification } from "../graph/identify/identify.ts";
import type { Instrument, InstrumentSearch } from "../graph/identify/instruments.ts";
import type { LocalSearchResult } from "../methods/discovery/constraint/local-search.ts";
import type { Absence, ConstraintSummary } from "../methods/discovery/constraint/result.ts";
import type { DirectLingamResult } from "../methods/discovery/lingam.ts";
import type { ScoreSearchResult } from "../methods/discovery/scores/choose.ts";
import type { GraphBootstrap } from "../methods/discovery/stability.ts";
import type { GraphTest } from "../methods/discovery/test-graph.ts";
import { fitsDiagram } from "../view/charts/diagram.ts";
import {
  type Content,
  type Description,
  facts,
  figure,
  formatP,
  list,
  paragraph,
  section,
  table,
} from "../view/document.ts";
import { plotGraph } from "./figures/graph.ts";

const MOST_EDGES = 300;
const MEANINGS: Readonly<Record<EdgeType, string>> = {
  "-->": "the first causes the second",
  "---": "one causes the other, and the direction is unsettled",
  "<->": "a hidden common cause",
  "o->": "the first causes the second, or they share a hidden cause",
  "o-o": "either may cause the other, or they share a hidden cause",
};

export const namesOrNone = (names: readonly string[]): string => listWords(names, 20) || "nothing";

export function graphFigure(source: { readonly graph: Graph }): Content {
  const { nodes, edges } = source.graph;
  return fitsDiagram(nodes.length, edges.length)
    ? figure(() => plotGraph(source))
    : paragraph("The graph is too large to draw. Plot a part of it, such as a node's neighborhood.");
}

export function describeEdges(source: { readonly graph: Graph }): Content {
  const { nodes, edges, latent } = source.graph;
  return [
    paragraph(
      `The graph has ${counted(nodes.length, "variable")} and ${counted(edges.length, "edge")}.`,
      latent?.length > 0 && `Not measured: ${listWords(latent)}.`,
    ),
    graphFigure(source),
    table(
      edges,
      [
        ["Edge", formatEdge],
        ["What the graph says", ({ type }) => MEANINGS[type]],
      ],
      MOST_EDGES,
    ),
  ];
}

export const describeGraph = (graph: Graph): Description => ({
  title: "Graph",
  content: describeEdges({ graph }),
});

const NO_HIDDEN_CAUSES = "This search assumes that no two variables share a hidden cause.";

function describeLimit(limitReached: boolean): Content {
  return list([limitReached && "A limit cut the search short, so the graph may be wrong."], "cautions");
}

export function describeConstraintSearch(
  name: string,
  search: ConstraintSummary,
  allowsHidden: boolean,
  findings: Content = false,
): Description {
  const { test, alpha, rows, tests, conflicts, ambiguous } = search;
  return {
    title: `${name} search`,
    content: [
      describeLimit(search.limitReached),
      findings,
      describeEdges(search),
      section(
        "How it was found",
        facts({
          Test: test,
          Alpha: alpha,
          Rows: rows || null,
          "Tests run": tests,
          "Undecided triples": ambiguous.length,
        }),
        paragraph(!allowsHidden && NO_HIDDEN_CAUSES, "A missing edge is not proof of no effect."),
      ),
      section("Conflicts", table(conflicts, [["Conflict", ({ message }) => message]])),
    ],
  };
}

export function describeLocalSearch(search: LocalSearchResult): Description {
  const findings = list([
    `Direct causes of ${search.outcome}: ${namesOrNone(search.causes)}.`,
    `Direct effects: ${namesOrNone(search.effects)}.`,
    `Linked in an unsettled direction: ${namesOrNone(search.undirected)}.`,
  ]);
  return describeConstraintSearch("Local", search, false, findings);
}

export function describeScoreSearch(
  name: string,
  search: ScoreSearchResult,
  findings: Content = false,
): Description {
  return {
    title: `${name} search`,
    content: [
      describeLimit(search.limitReached),
      findings,
      describeEdges(search),
      section(
        "How it was found",
        facts({
          "Kind of score": search.scoreMethod,
          Score: search.score,
          Rows: search.rows,
          Steps: search.steps,
        }),
        paragraph(NO_HIDDEN_CAUSES, "A missing edge is not proof of no effect."),
      ),
    ],
  };
}

export function describeLingam(search: DirectLingamResult): Description {
  const findings = paragraph(
    `Causal order: ${listWords(search.order, 40)}.`,
    search.gaussian.length > 1 &&
      `The noise of ${listWords(search.gaussian)} looks Gaussian, so their order among themselves means nothing.`,
  );
  return describeScoreSearch("DirectLiNGAM", search, findings);
}

export function describeBootstrap(bootstrap: GraphBootstrap): Description {
  const { replicates, failures, plan, edges, graph } = bootstrap;
  return {
    title: "Stability of the graph",
    content: [
      paragraph(
        `The search was repeated on ${counted(replicates, "resample")}${failures.length > 0 ? `; ${failures.length} more failed` : ""}.`,
        `At a threshold of ${formatPercent(plan.threshold)}, the consensus has ${counted(graph.edges.length, "edge")}.`,
      ),
      graphFigure(bootstrap),
      table(
        edges,
        [
          ["Edge", formatEdge],
          ["Share of resamples", ({ share }) => formatPercent(share)],
        ],
        MOST_EDGES,
      ),
    ],
  };
}

export function describeGraphTest({ failures, tested, untestable, test, alpha }: GraphTest): Description {
  return {
    title: "Test of a graph against the data",
    content: [
      paragraph(
        tested.length === 0
          ? "The graph implies no independence that could be tested."
          : `The data reject ${failures.length} of the ${counted(tested.length, "independence")} tested (${test}, alpha ${alpha}, with Holm's correction).`,
        failures.length > 0
          ? "Each points to a missing edge or a wrong direction."
          : "That does not prove the graph.",
        untestable.length > 0 && `There were too few rows to test ${untestable.length} more.`,
      ),
      table(failures, [
        ["Variables", ({ x, y }) => `${x} and ${y}`],
        ["Given", ({ given }) => namesOrNone(given)],
        ["Corrected p", ({ adjustedPValue }) => formatP(adjustedPValue)],
      ]),
    ],
  };
}

export function describeGraphComparison(comparison: GraphComparison): Description {
  const edges = (title: string, found: readonly Edge[]) =>
    section(title, table(found, [["Edge", formatEdge]]));
  return {
    title: "Comparison of two graphs",
    content: [
      facts({
        "Structural Hamming distance": comparison.shd,
        "Adjacency precision": comparison.adjacencyPrecision,
        "Adjacency recall": comparison.adjacencyRecall,
        "Arrowhead precision": comparison.arrowheadPrecision,
        "Arrowhead recall": comparison.arrowheadRecall,
      }),
      edges("Extra", comparison.extra),
      edges("Missing", comparison.missing),
      edges("With the wrong marks", comparison.misoriented),
    ],
  };
}

export const describeAbsence = ({ x, y, message }: Absence): Description => ({
  title: `Why no edge joins ${x} and ${y}`,
  content: paragraph(message),
});

function tabulateInstruments(instruments: readonly Instrument[]): Content {
  return table(instruments, [
    ["Instrument", ({ instrument }) => instrument],
    ["Adjusting for", ({ minimalGiven }) => minimalGiven.map(namesOrNone).join("; or ")],
  ]);
}

export function describeIdentification({
  reason,
  adjustFor,
  frontDoor,
  instruments,
}: Identification): Description {
  return {
    title: "Whether the effect can be estimated",
    content: [
      paragraph(reason),
      list([
        adjustFor && `The best set to adjust for: ${namesOrNone(adjustFor)}.`,
        frontDoor &&
          `The front door is ${listWords(frontDoor.mediators)}, adjusting for ${namesOrNone(frontDoor.adjustFor)}.`,
      ]),
      tabulateInstruments(instruments),
    ],
  };
}

export function describeInstruments({ instruments, complete }: InstrumentSearch): Description {
  const found = paragraph(
    `The search found ${counted(instruments.length, "instrument")}.`,
    !complete && "It reached its limit, so there may be more.",
  );
  return { title: "Instruments", content: [found, tabulateInstruments(instruments)] };
}
