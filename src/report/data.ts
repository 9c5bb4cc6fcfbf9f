// Tables, moments, logs read from other tools, and the live tests and scores.

import { withoutResidue } from "../core/number-format.ts";
import { counted, listWords } from "../core/wording.ts";
import type { Moments } from "../data/moments.ts";
import { takeRows } from "../data/table/build.ts";
import { cellsOf } from "../data/table/table.ts";
import type { Cell, Column, Table } from "../data/table/types.ts";
import type { DataShopValues } from "../io/formats/datashop/values.ts";
import type { DataScore } from "../methods/discovery/scores/score.ts";
import type { IndependenceTest } from "../methods/independence/test.ts";
import {
  type Audience,
  type Content,
  type Description,
  facts,
  formatScore,
  MOST_ENTRIES,
  paragraph,
  section,
  table,
} from "../view/document.ts";

const SHOWN_ROWS = 20;
const SHOWN_COLUMNS = 40;
const LONGEST_CELL = 120;
const MOST_CORRELATED = 12;

function countCells(column: Column): { missing: number; distinct: number } {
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
  const head = takeRows(
    data,
    Int32Array.from({ length: Math.min(data.rows, SHOWN_ROWS) }, (_, row) => row),
  );
  const columns = head.columns.slice(0, SHOWN_COLUMNS);
  const cells = columns.map(cellsOf);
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
    table(
      columns,
      [
        ["Column", ({ name }) => name],
        ["Type", ({ type }) => type],
        ["Distinct", ({ distinct }) => distinct],
        ["Missing", ({ missing }) => missing],
      ],
      MOST_ENTRIES,
    ),
  ];
}

export const describeTable = (data: Table, audience: Audience): Description => ({
  title: "Table",
  content: outline(data, audience),
});

export function describeImport(
  title: string,
  data: Table,
  audience: Audience,
  lists: Readonly<Record<string, readonly string[]>> = {},
): Description {
  const named = Object.entries(lists).map(
    ([name, items]) => items.length > 0 && `${name}: ${listWords(items, 20)}.`,
  );
  return { title, content: [paragraph(...named), outline(data, audience)] };
}

export function describeXapi(
  { log, events }: { log: Table; events: Table },
  audience: Audience,
): Description {
  return {
    title: "xAPI statements",
    content: [section("Answers", outline(log, audience)), section("Events", outline(events, audience))],
  };
}

export function describeDataShopValues(values: DataShopValues, { individuals }: Audience): Description {
  const { aic, bic, penalizedLogLikelihood, parameters, rows, skills, students } = values;
  return {
    title: "DataShop's model values",
    content: [
      facts({
        Answers: rows,
        Parameters: parameters,
        "Penalized log-likelihood": formatScore(penalizedLogLikelihood),
        AIC: formatScore(aic),
        BIC: formatScore(bic),
      }),
      table(
        skills,
        [
          ["Skill", ({ skill }) => skill],
          ["Intercept", ({ intercept }) => intercept],
          ["Slope", ({ slope }) => slope],
        ],
        MOST_ENTRIES,
      ),
      individuals &&
        table(
          students,
          [
            ["Student", ({ student }) => student],
            ["Ability", ({ ability }) => ability],
          ],
          Infinity,
        ),
    ],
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
              ? (covariance[index][other] / sds[index] / sds[other]).toFixed(2)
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
