// A grid of colored cells. Columns whose long names do not fit above them are numbered, and those that do not fit across go on below.

import { sum } from "../../numeric/summary.ts";
import { element } from "../markup.ts";
import {
  createFigure,
  drawAtWidths,
  drawFootnote,
  drawLegend,
  drawSymbol,
  type Figure,
  MARGIN,
  type Point,
  type VegaLiteSpec,
  withTooltip,
} from "./figure.ts";
import { drawLabel, MUTED, oneLine, PAPER, textWidth, wrapLabel } from "./labels.ts";

export interface HeatKind {
  readonly name: string;
  readonly color: string;
  /** A symbol that repeats what the color says: an index into `SHAPES`. */
  readonly shape?: number;
  /** Of its sample in the legend. Default 1. */
  readonly strength?: number;
}

export interface HeatCell {
  readonly kind: HeatKind;
  /** The opacity of its color. */
  readonly strength: number;
  readonly text?: string;
  /** Shown under the pointer. */
  readonly detail: string;
}

export interface HeatMap {
  readonly title: string;
  readonly rows: readonly string[];
  readonly columns: readonly string[];
  /** By row, then by column. */
  readonly cells: readonly (readonly HeatCell[])[];
  readonly legend: readonly HeatKind[];
  readonly description: string;
  readonly footnote: string;
}

const WIDTH = 720;
const CELL = 22;
const GAP = 2;
const PAD = 6;
/** A name this narrow, such as a numeric id, is its own best heading. */
const SHORT_NAME = 2 * CELL;

function drawCell(
  { kind, strength, text }: Omit<HeatCell, "detail">,
  { x, y }: Point,
  width: number,
  height: number,
): string {
  const box = { x: x - width / 2, y: y - height / 2, width, height };
  return (
    element("rect", {
      ...box,
      fill: kind.color,
      ...(strength < 1 && { "fill-opacity": strength.toFixed(2) }),
    }) +
    (kind.shape === undefined ? "" : drawSymbol({ x, y }, { color: PAPER, shape: kind.shape })) +
    (text === undefined ? "" : drawLabel(oneLine(text), x, y, "middle"))
  );
}

/** Each column is as wide as its longest word, if all of them then fit in `room`. */
function layOutColumns({ columns, cells }: HeatMap, room: number) {
  const widthOf = (words: readonly string[], column: number) =>
    Math.max(
      CELL,
      ...[...words, ...cells.map((row) => row[column].text ?? "")].map((word) => textWidth(word) + PAD),
    );
  const named = columns.map((name, column) => widthOf(name.split(" "), column));
  const isNamed =
    (sum(named) <= room || named.every((width) => width <= SHORT_NAME)) &&
    columns.every((name) => name.split(" ").length <= 3);
  const headings = isNamed ? columns : columns.map((_, column) => String(column + 1));
  const widths = isNamed ? named : headings.map((heading, column) => widthOf([heading], column));
  const bands: number[][] = [];
  let used = Infinity;
  for (const [column, width] of widths.entries()) {
    used += width;
    if (used > room) {
      bands.push([]);
      used = width;
    }
    bands[bands.length - 1].push(column);
  }
  return {
    isNamed,
    widths,
    bands,
    headings: headings.map((heading, column) => wrapLabel(heading, widths[column])),
  };
}

/** Users' names are only ever values: Vega-Lite reads field names and expressions as code. */
function specOf({ title, rows, columns, cells }: HeatMap): VegaLiteSpec {
  const values = cells.flatMap((own, row) =>
    own.map(({ kind, strength, detail }, column) => ({
      row: rows[row],
      column: columns[column],
      kind: kind.name,
      strength,
      detail,
    })),
  );
  const colors = new Map(cells.flat().map(({ kind }) => [kind.name, kind.color]));
  const along = (field: string) => ({ field, type: "nominal", sort: null, title: null });
  const encoding = {
    x: along("column"),
    y: along("row"),
    color: {
      field: "kind",
      type: "nominal",
      title: null,
      scale: { domain: [...colors.keys()], range: [...colors.values()] },
    },
    opacity: { field: "strength", type: "quantitative", scale: null },
    tooltip: { field: "detail", type: "nominal" },
  };
  return { title, data: { values }, mark: "rect", encoding };
}

/** Rows' names stand beside their cells, or above them if only that lets a grid of counts keep its headings. */
function layOut(map: HeatMap, width: number) {
  const labels = map.rows.map((row) => wrapLabel(row, 0.33 * width, 2));
  const left = MARGIN + Math.max(0, ...labels.map((label) => label.width)) + PAD;
  const beside = { ...layOutColumns(map, width - MARGIN - left), labels, left, isStacked: false };
  if (beside.isNamed || map.cells[0]?.[0]?.text === undefined) return beside;
  const room = width - 2 * MARGIN;
  const above = layOutColumns(map, room);
  if (!above.isNamed) return beside;
  return { ...above, labels: map.rows.map((row) => wrapLabel(row, room, 2)), left: MARGIN, isStacked: true };
}

function drawGrid(map: HeatMap, width: number): Figure {
  const { isNamed, widths, bands, headings, labels, left, isStacked } = layOut(map, width);
  const title = wrapLabel(map.title, width - 2 * MARGIN);
  const samples = map.legend.map((kind) => ({
    text: kind.name,
    sample: (at: Point) => drawCell({ kind, strength: kind.strength ?? 1 }, at, CELL - GAP, CELL - 2 * GAP),
  }));
  const legend = drawLegend(samples, MARGIN + title.height + 4, width);
  const parts = [drawLabel(title, MARGIN, MARGIN + title.height / 2), legend.body];
  let bottom = legend.bottom;
  for (const band of bands) {
    bottom += PAD;
    for (const column of isNamed ? [] : band) {
      const name = wrapLabel(`${column + 1}. ${map.columns[column]}`, width - 2 * MARGIN, 2);
      parts.push(drawLabel(name, MARGIN, bottom + name.height / 2, "start", MUTED));
      bottom += name.height;
    }
    const middles = band.map((column, at) =>
      band.slice(0, at).reduce((x, before) => x + widths[before], left + widths[column] / 2),
    );
    bottom += PAD + Math.max(...band.map((column) => headings[column].height));
    for (const [at, column] of band.entries())
      parts.push(
        drawLabel(headings[column], middles[at], bottom - headings[column].height / 2, "middle", MUTED),
      );
    for (const [row, label] of labels.entries()) {
      if (isStacked) bottom += label.height + GAP;
      const height = isStacked ? CELL : Math.max(CELL, label.height + GAP);
      const y = bottom + height / 2;
      parts.push(
        isStacked
          ? drawLabel(label, left, bottom - label.height / 2)
          : drawLabel(label, left - PAD, y, "end"),
      );
      for (const [at, column] of band.entries()) {
        const cell = map.cells[row][column];
        const marks = drawCell(cell, { x: middles[at], y }, widths[column] - GAP, height - GAP);
        parts.push(withTooltip(`${map.rows[row]}, ${map.columns[column]}: ${cell.detail}`, marks));
      }
      bottom += height;
    }
  }
  const footnote = drawFootnote(map.footnote.trim(), bottom, width);
  const alt = `${map.title}. ${map.description} ${map.footnote}`.trim();
  return createFigure({
    body: parts.join("") + footnote.body,
    alt,
    width,
    height: footnote.bottom + MARGIN,
    vegaLite: specOf(map),
  });
}

export const drawHeatMap = (map: HeatMap): Figure => drawAtWidths(WIDTH, (width) => drawGrid(map, width));
