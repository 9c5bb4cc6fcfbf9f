// Parts of a description that several methods share: a table's outline, a graph, scores, verdicts.

import { formatCount } from "../core/number-format.ts";
import { counted, listWords } from "../core/wording.ts";
import { takeRows } from "../data/table/build.ts";
import { cellsOf } from "../data/table/table.ts";
import type { Cell, Table } from "../data/table/types.ts";
import { type EdgeType, formatEdge, type Graph } from "../graph/graph.ts";
import type { Estimate } from "../model/inference.ts";
import type { BinaryScores } from "../model/metrics.ts";
import { rowNumbers } from "../numeric/grouping.ts";
import {
  type Audience,
  type Column,
  type Content,
  type Description,
  facts,
  formatP,
  formatScore,
  list,
  longTable,
  type Page,
  paragraph,
  spellOut,
  table,
} from "./document.ts";
import { mayShow } from "./privacy.ts";

const SHOWN_ROWS = 20;
const SHOWN_COLUMNS = 40;
const LONGEST_CELL = 120;

function countCells(column: Table["columns"][number]): { missing: number; distinct: number } {
  const cells: Iterable<number> = "codes" in column ? column.codes : column.values;
  const seen = new Set<number>();
  let missing = 0;
  for (const cell of cells) {
    if ("codes" in column ? cell < 0 : Number.isNaN(cell)) missing++;
    else seen.add(cell);
  }
  return { missing, distinct: seen.size };
}

/** Whole numbers may be ids or years, so they are written in full. */
function showCell(cell: Cell): string {
  if (typeof cell === "number" && !Number.isInteger(cell))
    return String(Number(cell.toPrecision(Math.abs(cell) < 1e5 ? 6 : 15)));
  const text = String(cell ?? "");
  return text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL).replace(/\p{Cs}$/u, "")}…` : text;
}

function showRows(data: Table): Content {
  const head = takeRows(data, rowNumbers(Math.min(data.rows, SHOWN_ROWS)));
  const columns = head.columns.slice(0, SHOWN_COLUMNS);
  const cells = columns.map((column) => cellsOf(column));
  return [
    {
      type: "table",
      header: head.names.slice(0, SHOWN_COLUMNS),
      rows: Array.from({ length: head.rows }, (_, row) => cells.map((column) => showCell(column[row]))),
      numeric: columns.map(({ type }) => type === "number"),
    },
    paragraph(
      data.rows > SHOWN_ROWS && `The first ${SHOWN_ROWS} rows are shown.`,
      data.names.length > SHOWN_COLUMNS && `The first ${SHOWN_COLUMNS} columns are shown.`,
    ),
  ];
}

/** Any cell may be a student's, so cells are shown only with `individuals`. */
export function outline(data: Table, { individuals }: Audience): Content {
  const size = paragraph(`${counted(data.rows, "row")} and ${counted(data.names.length, "column")}.`);
  if (individuals) return [size, showRows(data)];
  const columns = data.columns.map((column, index) => ({
    name: data.names[index],
    type: column.type,
    ...countCells(column),
  }));
  return [
    size,
    longTable(columns, [
      ["Column", ({ name }) => name],
      ["Type", ({ type }) => type],
      ["Distinct", ({ distinct }) => distinct],
      ["Missing", ({ missing }) => missing],
    ]),
  ];
}

/** The most that one diagram holds. */
export const MOST_NODES = 150;
export const MOST_EDGES = 300;

export const fitsDiagram = (nodes: number, edges: number): boolean =>
  nodes <= MOST_NODES && edges <= MOST_EDGES;

const MEANINGS: Readonly<Record<EdgeType, string>> = {
  "-->": "the first causes the second",
  "---": "one causes the other, and the direction is unsettled",
  "<->": "a hidden common cause",
  "o->": "the first causes the second, or they share a hidden cause",
  "o-o": "either may cause the other, or they share a hidden cause",
};

export function placeGraph({ nodes, edges }: Graph, page: Page<"graph">): Content {
  return fitsDiagram(nodes.length, edges.length)
    ? page.figure("graph")
    : paragraph("The graph is too large to draw. Plot a part of it, such as a node's neighborhood.");
}

export function describeEdges(graph: Graph, page: Page<"graph">): Content {
  const { nodes, edges, latent } = graph;
  return [
    paragraph(
      `The graph has ${counted(nodes.length, "variable")} and ${counted(edges.length, "edge")}.`,
      latent?.length > 0 && `Not measured: ${listWords(latent)}.`,
    ),
    placeGraph(graph, page),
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

export function describeScores(
  title: string,
  scores: BinaryScores,
  page: Page<"calibration">,
  introduction: string | false = false,
): Description {
  const { rows, auc, rmse, logLoss, calibration } = scores;
  return {
    title,
    content: [
      paragraph(introduction),
      facts({ Rows: rows, AUC: auc, RMSE: rmse, "Log loss": logLoss }),
      paragraph("An AUC of 0.5 is chance, and 1 is perfect. For RMSE and log loss, lower is better."),
      calibration.length > 0 && mayShow(rows) && page.figure("calibration"),
    ],
  };
}

export const criteriaOf = ({
  logLikelihood,
  parameters,
  aic,
  bic,
}: Readonly<Record<"logLikelihood" | "parameters" | "aic" | "bic", number>>) => ({
  "Log-likelihood": formatScore(logLikelihood),
  Parameters: parameters,
  AIC: formatScore(aic),
  BIC: formatScore(bic),
});

/** One sentence for each verdict that some skill has. */
export function listVerdicts(
  skills: readonly { readonly skill: string; readonly verdict: string }[],
): Content {
  const verdicts = [...new Set(skills.map(({ verdict }) => verdict))];
  return list(
    verdicts.map((wanted) => {
      const names = skills.filter(({ verdict }) => verdict === wanted).map(({ skill }) => skill);
      return `${counted(names.length, "skill")} judged "${spellOut(wanted)}": ${listWords(names)}.`;
    }),
  );
}

export function describeBootstrapPart(first: number, draws: readonly unknown[]): Description {
  const failed = draws.filter((draw) => draw === null).length;
  return {
    title: "Part of a bootstrap",
    content: paragraph(
      `It holds ${counted(draws.length, "replicate")} from number ${first} on, of which ${formatCount(failed)} failed. Combine it with the other parts to get intervals.`,
    ),
  };
}

export const ESTIMATE_COLUMNS: readonly Column<Pick<Estimate, "estimate" | "interval" | "pValue">>[] = [
  ["Estimate", ({ estimate }) => estimate],
  ["95% interval", ({ interval }) => interval],
  ["p", ({ pValue }) => formatP(pValue)],
];
