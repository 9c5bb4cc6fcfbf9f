// One row per thing, on a shared axis: a point, its interval, and a second point to compare with.

import { formatInterval, formatNumber } from "../../core/number-format.ts";
import {
  type Axis,
  createFigure,
  createScale,
  drawAtWidths,
  drawFootnote,
  drawLegend,
  drawLevel,
  drawLine,
  drawSymbol,
  type Figure,
  type LegendEntry,
  MARGIN,
  type Point,
  spacedTicks,
  type VegaLiteSpec,
  widestTick,
  withTooltip,
} from "./figure.ts";
import { BLUE, drawLabel, GRID, LINE_HEIGHT, MUTED, RED, wrapLabel } from "./labels.ts";

export interface ChartRow {
  readonly label: string;
  readonly value: number;
  readonly interval?: readonly [number, number] | null;
  readonly other?: number | null;
  /** Drawn hollow and gray. */
  readonly weak?: boolean;
}

export interface RowChart {
  readonly title: string;
  readonly axis: Axis;
  readonly rows: readonly ChartRow[];
  /** What the legend calls each kind of point. */
  readonly names: { readonly value: string; readonly weak?: string; readonly other?: string };
  /** Where a vertical line stands. */
  readonly reference?: number;
  /** Bars from zero, for counts and amounts. */
  readonly bars?: boolean;
}

const WIDTH = 530;
const MOST_ROWS = 60;
const STRONG = { color: BLUE };
const WEAK = { color: MUTED, hollow: true };
const OTHER = { color: RED, shape: 1, hollow: true };

function describeRow({ names }: RowChart, { label, value, interval, other, weak }: ChartRow): string {
  const range = interval ? ` (${formatInterval(interval)})` : "";
  const compared = typeof other === "number" ? `; ${names.other}: ${formatNumber(other)}` : "";
  return `${label}: ${formatNumber(value)}${range}${weak ? `, ${names.weak}` : ""}${compared}.`;
}

function legendOf({ rows, names }: RowChart): LegendEntry[] {
  if (!names.weak && !rows.some(({ other }) => typeof other === "number")) return [];
  const kinds = [
    { text: names.value, style: STRONG, isUsed: rows.some(({ weak }) => !weak) },
    { text: names.weak, style: WEAK, isUsed: rows.some(({ weak }) => weak) },
    { text: names.other, style: OTHER, isUsed: rows.some(({ other }) => typeof other === "number") },
  ];
  return kinds.flatMap(({ text, style, isUsed }) =>
    text && isUsed ? [{ text, sample: (at: Point) => drawSymbol(at, style) }] : [],
  );
}

/** Users' names are only ever values: Vega-Lite reads field names and expressions as code. */
function specOf({ title, axis, rows, names, reference, bars }: RowChart): VegaLiteSpec {
  const values = rows.map(({ label, value, interval, other, weak }) => ({
    label,
    value,
    low: interval?.[0] ?? null,
    high: interval?.[1] ?? null,
    other: other ?? null,
    series: (weak && names.weak) || names.value,
  }));
  const y = { field: "label", type: "nominal", sort: null, title: null };
  const x = (field: string) => ({
    field,
    type: "quantitative",
    title: axis.title,
    scale: axis.log ? { type: "log" } : { zero: bars === true },
  });
  const color = {
    field: "series",
    type: "nominal",
    title: null,
    scale: { domain: [names.value, names.weak ?? []].flat(), range: [BLUE, MUTED] },
  };
  const layer = [
    ...(reference === undefined
      ? []
      : [
          {
            mark: { type: "rule", color: MUTED },
            encoding: { x: { datum: reference, type: "quantitative" } },
          },
        ]),
    { mark: "rule", encoding: { y, x: x("low"), x2: { field: "high" }, color } },
    { mark: { type: "point", shape: "diamond", color: RED }, encoding: { y, x: x("other") } },
    {
      mark: { type: bars ? "bar" : "point", filled: true, tooltip: true },
      encoding: { y, x: x("value"), color },
    },
  ];
  const subtitle = values.some(({ other }) => other !== null) ? `Diamonds: ${names.other}` : "";
  return { title: { text: title, subtitle }, data: { values }, layer };
}

function drawMarks(
  { value, interval, other, weak }: ChartRow,
  y: number,
  xOf: (value: number) => number,
): string {
  const style = weak ? WEAK : STRONG;
  const at = (number: number) => ({ x: xOf(number), y });
  return (
    drawLevel((interval ?? []).map(xOf), y, style.color, { "stroke-width": 2.5 }) +
    (typeof other === "number" ? drawSymbol(at(other), OTHER) : "") +
    drawSymbol(at(value), style)
  );
}

function drawRows(chart: RowChart, width: number): Figure {
  const rows = chart.rows.slice(0, MOST_ROWS);
  const labels = rows.map(({ label }) => wrapLabel(label, 0.36 * width, width < WIDTH ? 6 : 4));
  const numbers = rows.flatMap(({ value, interval, other }) => [value, other ?? value, ...(interval ?? [])]);
  const scale = createScale(numbers.concat(chart.reference ?? []), chart.axis, 5);
  const overhang = widestTick(scale) / 2;
  const labelEnd = MARGIN + Math.max(overhang, ...labels.map((label) => label.width));
  const [left, right] = [labelEnd + 16, width - MARGIN - overhang];
  const xOf = (value: number) => left + scale.share(value) * (right - left);
  const title = wrapLabel(chart.title, width - 2 * MARGIN);
  const top = MARGIN + title.height + 8;
  let [marks, bottom] = ["", top];
  for (const [index, row] of rows.entries()) {
    const y = bottom + labels[index].height / 2 + 6;
    marks += withTooltip(
      describeRow(chart, row),
      drawLabel(labels[index], labelEnd, y, "end") +
        (chart.bars
          ? drawLevel([0, row.value].map(xOf), y, BLUE, { "stroke-width": 14 })
          : drawMarks(row, y, xOf)),
    );
    bottom += labels[index].height + 12;
  }
  const upright = (value: number, color: string) =>
    drawLine(
      [top, bottom].map((y) => ({ x: xOf(value), y })),
      color,
    );
  const axisTitle = wrapLabel(chart.axis.title, right - left, 6);
  const legend = drawLegend(legendOf(chart), bottom + LINE_HEIGHT + axisTitle.height + 14, width);
  const cut =
    chart.rows.length > MOST_ROWS ? `The first ${MOST_ROWS} of ${chart.rows.length} are shown. ` : "";
  const footnote = drawFootnote(cut, legend.bottom, width);
  const body = [
    drawLabel(title, MARGIN, MARGIN + title.height / 2),
    ...scale.ticks.map(({ value }) => upright(value, GRID)),
    chart.reference === undefined ? "" : upright(chart.reference, MUTED),
    ...spacedTicks(scale, right - left).map(({ value, label }) =>
      drawLabel(label, xOf(value), bottom + 12, "middle", MUTED),
    ),
    drawLabel(
      axisTitle,
      (left + right) / 2,
      bottom + LINE_HEIGHT + 5 + axisTitle.height / 2,
      "middle",
      MUTED,
    ),
    marks,
    legend.body,
    footnote.body,
  ].join("");
  const alt = [`${chart.title}.`, `${chart.axis.title}.`, ...rows.map((row) => describeRow(chart, row)), cut]
    .join(" ")
    .trim();
  return createFigure({ body, alt, width, height: footnote.bottom + MARGIN, vegaLite: specOf(chart) });
}

export const drawRowChart = (chart: RowChart): Figure =>
  drawAtWidths(WIDTH, (width) => drawRows(chart, width));
