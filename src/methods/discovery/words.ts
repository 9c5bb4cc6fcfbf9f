// Searches for a graph, their tests and scores, and the checks on what they find, in words.

import { formatCount, formatPercent } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import { formatEdge } from "../../graph/graph.ts";
import {
  type Content,
  type Description,
  facts,
  formatP,
  list,
  namesOrNone,
  type Page,
  paragraph,
  section,
  table,
} from "../../view/document.ts";
import { describeEdges, MOST_EDGES, placeGraph } from "../../view/sections.ts";
import type { IndependenceTest } from "../independence/test.ts";
import type { GraphBootstrap } from "./bootstrap.ts";
import type { FciResult } from "./constraint/fci.ts";
import type { FciLiteResult } from "./constraint/fci-lite.ts";
import type { LocalSearchResult } from "./constraint/local-search.ts";
import type { PcResult } from "./constraint/pc.ts";
import type { Absence } from "./constraint/result.ts";
import type { DirectLingamResult } from "./lingam.ts";
import type { BossResult, GesResult } from "./score-search.ts";
import type { DataScore } from "./scores/score.ts";
import type { GraphTest } from "./test-graph.ts";

export type DiscoveryResult =
  | PcResult
  | FciResult
  | FciLiteResult
  | LocalSearchResult
  | GesResult
  | BossResult
  | DirectLingamResult
  | GraphBootstrap
  | GraphTest
  | Absence
  | IndependenceTest
  | DataScore;

const SEARCH_NAMES = {
  pcSearch: "PC",
  fciSearch: "FCI",
  fciLiteSearch: "FCI-lite",
  localSearch: "Local",
  gesSearch: "GES",
  bossSearch: "BOSS",
  lingamSearch: "DirectLiNGAM",
};

type ConstraintSearch = PcResult | FciResult | FciLiteResult | LocalSearchResult;
type ScoreSearch = GesResult | BossResult | DirectLingamResult;

function describeSearch(
  search: ConstraintSearch | ScoreSearch,
  page: Page<"graph">,
  findings: Content,
  settings: Content,
): Description {
  const allowsHidden = search.kind === "fciSearch" || search.kind === "fciLiteSearch";
  return {
    title: `${SEARCH_NAMES[search.kind]} search`,
    content: [
      list([search.limitReached && "A limit cut the search short, so the graph may be wrong."], "cautions"),
      findings,
      describeEdges(search.graph, page),
      section(
        "How it was found",
        settings,
        paragraph(
          !allowsHidden && "This search assumes that no two variables share a hidden cause.",
          "A missing edge is not proof of no effect.",
        ),
      ),
    ],
  };
}

export function describeConstraintSearch(
  search: ConstraintSearch,
  page: Page<"graph">,
  findings: Content = false,
): Description {
  const { test, alpha, rows, tests, conflicts, ambiguous } = search;
  const settings = facts({
    Test: test,
    Alpha: alpha,
    Rows: rows || null,
    "Tests run": tests,
    "Undecided triples": ambiguous.length,
  });
  const { title, content } = describeSearch(search, page, findings, settings);
  return {
    title,
    content: [content, section("Conflicts", table(conflicts, [["Conflict", ({ message }) => message]]))],
  };
}

export function describeScoreSearch(
  search: ScoreSearch,
  page: Page<"graph">,
  findings: Content = false,
): Description {
  const { scoreMethod, score, rows, steps } = search;
  const settings = facts({ "Kind of score": scoreMethod, Score: score, Rows: rows, Steps: steps });
  return describeSearch(search, page, findings, settings);
}

export function describeLocalSearch(search: LocalSearchResult, page: Page<"graph">): Description {
  const findings = list([
    `Direct causes of ${search.outcome}: ${namesOrNone(search.causes)}.`,
    `Direct effects: ${namesOrNone(search.effects)}.`,
    `Linked in an unsettled direction: ${namesOrNone(search.undirected)}.`,
  ]);
  return describeConstraintSearch(search, page, findings);
}

export function describeLingam(search: DirectLingamResult, page: Page<"graph">): Description {
  const findings = paragraph(
    `Causal order: ${listWords(search.order, 40)}.`,
    search.gaussian.length > 1 &&
      `The noise of ${listWords(search.gaussian)} looks Gaussian, so their order among themselves means nothing.`,
  );
  return describeScoreSearch(search, page, findings);
}

export function describeBootstrap(bootstrap: GraphBootstrap, page: Page<"graph">): Description {
  const { replicates, failures, plan, edges, graph } = bootstrap;
  return {
    title: "Stability of the graph",
    content: [
      paragraph(
        `The search was repeated on ${counted(replicates, "resample")}${failures.length > 0 ? `; ${formatCount(failures.length)} more failed` : ""}.`,
        `At a threshold of ${formatPercent(plan.threshold)}, the consensus has ${counted(graph.edges.length, "edge")}.`,
      ),
      placeGraph(graph, page),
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
          : `The data reject ${formatCount(failures.length)} of the ${counted(tested.length, "independence")} tested (${test}, alpha ${alpha}, with Holm's correction).`,
        failures.length > 0
          ? "Each points to a missing edge or a wrong direction."
          : "That does not prove the graph.",
        untestable.length > 0 && `There were too few rows to test ${formatCount(untestable.length)} more.`,
      ),
      table(failures, [
        ["Variables", ({ x, y }) => `${x} and ${y}`],
        ["Given", ({ given }) => namesOrNone(given)],
        ["Corrected p", ({ adjustedPValue }) => formatP(adjustedPValue)],
      ]),
    ],
  };
}

export const describeAbsence = ({ x, y, message }: Absence): Description => ({
  title: `Why no edge joins ${x} and ${y}`,
  content: paragraph(message),
});

export function describeTest({ method, names }: IndependenceTest): Description {
  return { title: "Independence test", content: paragraph(`A ${method} test over ${listWords(names, 20)}.`) };
}

export function describeScore({ method, names, rows }: DataScore): Description {
  return {
    title: "Score",
    content: paragraph(
      `A ${method.toUpperCase()} score over ${listWords(names, 20)}, from ${counted(rows, "row")}.`,
    ),
  };
}
