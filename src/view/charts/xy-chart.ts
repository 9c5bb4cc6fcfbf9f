// Lines and points against two axes, in one panel or a grid of them.

import { element } from "../markup.ts";
import {
  type Axis,
  across,
  createFigure,
  createScale,
  drawAtWidths,
  drawFootnote,
  drawLegend,
  drawLevel,
  drawLine,
  drawSymbol,
  type Figure,
  MARGIN,
  type Point,
  SHAPES,
  type SymbolStyle,
  spacedTicks,
  type VegaLiteSpec,
  widestTick,
  withTooltip,
} from "./figure.ts";
import { drawLabel, GRID, LINE_HEIGHT, MUTED, wrapLabel } from "./labels.ts";

// One panel of a chart: axes, series, and the names of points where there is room.

export interface NamedPoint extends Point {
  readonly name?: string;
  /** An upright bar through the point. */
  readonly interval?: readonly [number, number];
}

export interface Series extends SymbolStyle {
  readonly name: string;
  readonly points: readonly NamedPoint[];
  readonly line?: "solid" | "dashed";
  readonly symbols?: boolean;
}

export interface Panel {
  readonly title?: string;
  readonly series: readonly Series[];
}

interface PanelAxes {
  readonly x: Axis;
  readonly y: Axis;
  /** A map: its coordinates mean nothing, so it has no ticks, and its points are named. */
  readonly map?: boolean;
  /** Names the points of a chart that is no map. */
  readonly named?: boolean;
  /** Where an upright line stands, and a level one. */
  readonly rules?: Partial<Point>;
}

interface Frame {
  readonly left: number;
  readonly top: number;
  readonly width: number;
  readonly height: number;
}

const MOST_NAMED = 80;

function drawSeries(series: Series, along: readonly Point[], at: readonly NamedPoint[]): string {
  const dashes = series.line === "dashed" ? "6 4" : undefined;
  const line = series.line
    ? drawLine(along, series.color, {
        "stroke-width": 2,
        "stroke-dasharray": dashes,
        "stroke-linejoin": "round",
      })
    : "";
  // A line of one point would not show.
  const marked = series.symbols || along.length === 1 ? at : [];
  return (
    line +
    marked
      .map((point) =>
        point.name ? withTooltip(point.name, drawSymbol(point, series)) : drawSymbol(point, series),
      )
      .join("")
  );
}

const overlaps = (a: Frame, b: Frame) =>
  a.left < b.left + b.width &&
  b.left < a.left + a.width &&
  a.top < b.top + b.height &&
  b.top < a.top + a.height;

/** Each name takes the first free place beside its point, or is left to the tooltip. */
function drawNames(points: readonly NamedPoint[], plot: Frame): string {
  if (points.length > MOST_NAMED) return "";
  const taken: Frame[] = points.map(({ x, y }) => ({ left: x - 5, top: y - 5, width: 10, height: 10 }));
  const isInside = ({ left, top, width, height }: Frame) =>
    left >= plot.left &&
    top >= plot.top &&
    left + width <= plot.left + plot.width &&
    top + height <= plot.top + plot.height;
  return points
    .map(({ x, y, name = "" }) => {
      const label = wrapLabel(name, 160, 1);
      if (label.lines[0] !== name) return "";
      const { width, height } = label;
      const corners = [
        [x + 7, y - height / 2],
        [x - 7 - width, y - height / 2],
        [x - width / 2, y - 6 - height],
        [x - width / 2, y + 6],
      ];
      const place = corners
        .map(([left, top]) => ({ left, top, width, height }))
        .find((frame) => isInside(frame) && !taken.some((other) => overlaps(frame, other)));
      if (!place) return "";
      taken.push(place);
      return drawLabel(label, place.left + width / 2, place.top + height / 2, "middle", MUTED);
    })
    .join("");
}

/** `frame.height` is the plot's own; titles and ticks come on top of it. */
function drawPanel({ series }: Panel, axes: PanelAxes, frame: Frame): { body: string; bottom: number } {
  const points = series.flatMap((one) => one.points);
  const xScale = createScale(
    points.map(({ x }) => x).concat(axes.rules?.x ?? []),
    axes.x,
    axes.map ? 12 : frame.width > 400 ? 7 : 4,
  );
  const yScale = createScale(
    points.flatMap(({ y, interval = [] }) => [y, ...interval]).concat(axes.rules?.y ?? []),
    axes.y,
    axes.map ? 12 : 4,
  );
  const yTitle = wrapLabel(axes.y.title, frame.width);
  const left = frame.left + (axes.map ? 16 : Math.max(widestTick(yScale) + 9, widestTick(xScale) / 2));
  const right = frame.left + frame.width - (axes.map ? 16 : widestTick(xScale) / 2 + 2);
  const top = frame.top + (axes.map ? 20 : yTitle.height + 11);
  const bottom = top + frame.height;
  const xOf = (x: number) => left + xScale.share(x) * (right - left);
  const yOf = (y: number) => bottom - yScale.share(y) * frame.height;
  const placed = series.map((one) =>
    one.points.map((point) => ({ ...point, x: xOf(point.x), y: yOf(point.y) })),
  );
  const marks = series.map((one, index) => drawSeries(one, placed[index], placed[index])).join("");
  if (axes.map) {
    const plot = { ...frame, top: top - 16, height: frame.height + 32 };
    const border = element("rect", {
      x: plot.left,
      y: plot.top,
      width: plot.width,
      height: plot.height,
      fill: "none",
      stroke: GRID,
    });
    return { body: border + marks + drawNames(placed.flat(), plot), bottom: bottom + 18 };
  }
  const upright = (x: number, ends: readonly number[]) => ends.map((y) => ({ x: xOf(x), y }));
  const bars = series.flatMap(({ points: own, color }) =>
    own.map(({ x, interval }) =>
      drawLine(upright(x, interval?.map(yOf) ?? []), color, { "stroke-width": 2 }),
    ),
  );
  const xTitle = wrapLabel(axes.x.title, right - left);
  const body = [
    drawLabel(yTitle, frame.left, frame.top + yTitle.height / 2, "start", MUTED),
    ...yScale.ticks.map(({ value }) => drawLevel([left, right], yOf(value), GRID)),
    ...spacedTicks(yScale, frame.height, LINE_HEIGHT).map(({ value, label }) =>
      drawLabel(label, left - 8, yOf(value), "end", MUTED),
    ),
    ...spacedTicks(xScale, right - left).map(({ value, label }) =>
      drawLabel(label, xOf(value), bottom + LINE_HEIGHT - 2, "middle", MUTED),
    ),
    drawLabel(xTitle, (left + right) / 2, bottom + 26 + xTitle.height / 2, "middle", MUTED),
    axes.rules?.x === undefined ? "" : drawLine(upright(axes.rules.x, [top, bottom]), MUTED),
    axes.rules?.y === undefined ? "" : drawLevel([left, right], yOf(axes.rules.y), MUTED),
    bars.join(""),
    marks,
    axes.named
      ? drawNames(
          placed.flat().filter(({ name }) => name),
          { left, top, width: right - left, height: frame.height },
        )
      : "",
  ].join("");
  return { body, bottom: bottom + 26 + xTitle.height };
}

interface XyChart extends PanelAxes {
  readonly title: string;
  readonly panels: readonly Panel[];
  /** Full-width panels, each with its own legend, in place of a grid with one. */
  readonly stacked?: boolean;
  /** What the chart shows, for those who cannot see it. */
  readonly description: string;
  readonly footnote?: string;
}

const WIDTH = 600;
const WIDE = 780;
const GAP = 14;

const namedSeries = (panels: readonly Panel[]): Series[] => [
  ...new Map(
    panels.flatMap(({ series }) =>
      series.filter(({ points }) => points.length > 0).map((one) => [one.name, one] as const),
    ),
  ).values(),
];

function legendOf(panels: readonly Panel[], top: number, width: number) {
  const entries = namedSeries(panels).map((series) => ({
    text: series.name,
    sample: (at: { x: number; y: number }) => drawSeries(series, across(at), [at]),
  }));
  return drawLegend(entries, top, width);
}

/** Users' names are only ever values: Vega-Lite reads field names and expressions as code. */
function specOf({ title, panels, x, y, stacked, rules = {} }: XyChart, columns: number): VegaLiteSpec {
  const values = panels.flatMap((panel) =>
    panel.series.flatMap(({ name, points, line, symbols }) =>
      points.map((point) => ({
        panel: panel.title ?? "",
        series: name,
        x: point.x,
        y: point.y,
        name: point.name ?? null,
        ...(point.interval && { low: point.interval[0], high: point.interval[1] }),
        line: Boolean(line),
        symbol: Boolean(symbols),
      })),
    ),
  );
  const series = namedSeries(panels);
  const bySeries = (range: readonly unknown[]) => ({
    field: "series",
    type: "nominal",
    title: null,
    scale: { domain: series.map(({ name }) => name), range },
  });
  const position = (field: string, axis: PanelAxes["x"]) => ({
    field,
    type: "quantitative",
    title: axis.title,
    ...(axis.percent ? { scale: { domain: [0, 1] }, axis: { format: "%" } } : { scale: { zero: false } }),
  });
  const encoding = {
    x: position("x", x),
    y: position("y", y),
    color: bySeries(series.map(({ color }) => color)),
  };
  const shape = bySeries(series.map(({ shape = 0 }) => SHAPES[shape % SHAPES.length]));
  const bars = { mark: "rule", encoding: { ...encoding, y: position("low", y), y2: { field: "high" } } };
  const layer = [
    ...Object.entries(rules).map(([axis, datum]) => ({
      mark: { type: "rule", color: MUTED },
      encoding: { [axis]: { datum, type: "quantitative" } },
    })),
    ...(values.some((value) => "low" in value) ? [bars] : []),
    { transform: [{ filter: { field: "line", equal: true } }], mark: "line", encoding },
    {
      transform: [{ filter: { field: "symbol", equal: true } }],
      mark: { type: "point", filled: true, tooltip: { content: "data" } },
      encoding: { ...encoding, shape },
    },
  ];
  if (panels.length === 1) return { title, data: { values }, layer };
  const facet = { field: "panel", type: "nominal", sort: null, title: null };
  return {
    title,
    data: { values },
    columns,
    facet,
    spec: { layer },
    resolve: { scale: { x: stacked ? "shared" : "independent" } },
  };
}

export function drawXyChart(chart: XyChart): Figure {
  const { panels, stacked } = chart;
  const columns = stacked || panels.length < 2 ? 1 : panels.length === 2 || panels.length === 4 ? 2 : 3;
  return drawAtWidths(columns === 3 ? WIDE : WIDTH, (width) =>
    drawPanels(chart, width, width < WIDTH ? Math.min(columns, 2) : columns),
  );
}

function drawPanels(chart: XyChart, width: number, columns: number): Figure {
  const { panels, stacked } = chart;
  const panelWidth = (width - 2 * MARGIN - (columns - 1) * GAP) / columns;
  const title = wrapLabel(chart.title, width - 2 * MARGIN);
  let [body, top] = [drawLabel(title, MARGIN, MARGIN + title.height / 2), MARGIN + title.height + 6];
  for (let first = 0; first < panels.length; first += columns) {
    const row = panels.slice(first, first + columns);
    const titles = row.map((panel) => (panel.title ? wrapLabel(panel.title, panelWidth, 3) : null));
    const plotTop = top + Math.max(...titles.map((label) => label?.height ?? 0));
    for (const [column, panel] of row.entries()) {
      const [left, label] = [MARGIN + column * (panelWidth + GAP), titles[column]];
      const drawn = drawPanel(panel, chart, {
        left,
        top: plotTop,
        width: panelWidth,
        height: columns > 1 ? 120 : stacked ? 320 : 240,
      });
      body += (label ? drawLabel(label, left, plotTop - label.height / 2) : "") + drawn.body;
      top = Math.max(top, drawn.bottom + GAP);
    }
    if (stacked || first + columns >= panels.length) {
      const legend = legendOf(stacked ? row : panels, top - 6, width);
      [body, top] = [body + legend.body, legend.bottom + (first + columns < panels.length ? GAP : 0)];
    }
  }
  const footnote = drawFootnote(chart.footnote, top, width);
  const alt = `${chart.title}. ${chart.description} ${chart.footnote ?? ""}`.trim();
  return createFigure({
    body: body + footnote.body,
    alt,
    width,
    height: footnote.bottom + MARGIN,
    vegaLite: specOf(chart, columns),
  });
}
