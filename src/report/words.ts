// The results of data/, graph/ and model/ in words. Those folders lie below view/, so they cannot hold their own.

import type { Note } from "../core/note.ts";
import { formatFixed, withoutResidue } from "../core/number-format.ts";
import { counted, listWords } from "../core/wording.ts";
import type { Moments } from "../data/moments.ts";
import type { Table } from "../data/table/types.ts";
import type { GraphComparison } from "../graph/compare.ts";
import { type Edge, formatEdge, type Graph } from "../graph/graph.ts";
import type { Identification } from "../graph/identify/identify.ts";
import type { Instrument, InstrumentSearch } from "../graph/identify/instruments.ts";
import type { PredictionScores } from "../model/score-predictions.ts";
import {
  type Audience,
  type Content,
  type Description,
  facts,
  list,
  namesOrNone,
  type Page,
  paragraph,
  section,
  table,
  wordNotes,
} from "../view/document.ts";
import { describeEdges, describeScores, outline } from "../view/sections.ts";

export type BasicResult =
  Table | Moments | GraphComparison | Identification | InstrumentSearch | PredictionScores;

const MOST_CORRELATED = 12;

/** What `assignTrial` returns is a table too, whose notes are its findings. */
export function describeTable(
  data: Table & { readonly notes?: readonly Note[] },
  audience: Audience,
): Description {
  if (!data.notes?.some(({ code }) => code === "arms-drawn"))
    return { title: "Table", content: outline(data, audience) };
  return {
    title: "The arms of a trial",
    content: [
      list(wordNotes(data.notes, audience), "findings"),
      section("The roster", outline(data, audience)),
    ],
    hasNotes: true,
  };
}

export function describeMoments({ names, means, covariance, rows }: Moments): Description {
  const sds = names.map((_, index) => Math.sqrt(covariance[index][index]));
  const correlations =
    names.length > MOST_CORRELATED
      ? []
      : names.map((name, other) => {
          const read = (index: number) =>
            sds[index] * sds[other] > 0
              ? formatFixed(covariance[index][other] / sds[index] / sds[other])
              : null;
          return [name, read] as const;
        });
  return {
    title: "Moments",
    content: [
      paragraph(
        `${counted(names.length, "variable")} over ${counted(rows, "row")}.`,
        correlations.length > 0 && "The last columns are correlations.",
      ),
      table(
        [...names.keys()],
        [
          ["Variable", (index) => names[index]],
          ["Mean", (index) => means && withoutResidue(means[index], sds[index])],
          ["SD", (index) => sds[index]],
          ...correlations,
        ],
      ),
    ],
  };
}

export const describeGraph = (graph: Graph, page: Page<"graph">): Description => ({
  title: "Graph",
  content: describeEdges(graph, page),
});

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

export const describePredictions = (scores: PredictionScores, page: Page<"calibration">): Description =>
  describeScores("Scores of predictions", scores, page);
