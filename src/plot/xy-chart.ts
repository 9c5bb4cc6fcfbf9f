// Lines and points against two axes, in one panel or a grid of them.
import { createFigure, type Figure, MARGIN, type VegaLiteSpec } from "./figure.ts";
import { across, drawFootnote, drawLegend, SHAPES } from "./marks.ts";
import { drawLabel, wrapLabel } from "./text.ts";
import { drawPanel, drawSeries, type Panel, type PanelAxes, type Series } from "./xy-panel.ts";

interface XyChart extends PanelAxes {
  readonly title: string;
  readonly panels: readonly Panel[];
  /** Full-width panels, each with its own legend, in place of a grid with one. */
  readonly stacked?: boolean;
  /** What the chart shows, for those who cannot see it. */
  readonly reading: string;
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
function specOf({ title, panels, x, y, stacked }: XyChart, columns: number): VegaLiteSpec {
  const values = panels.flatMap((panel) =>
    panel.series.flatMap(({ name, points, line, symbols }) =>
      points.map((point) => ({
        panel: panel.title ?? "",
        series: name,
        x: point.x,
        y: point.y,
        name: point.name ?? null,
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
  const layer = [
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
  const width = columns === 3 ? WIDE : WIDTH;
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
  const alt = `${chart.title}. ${chart.reading} ${chart.footnote ?? ""}`.trim();
  return createFigure({
    body: body + footnote.body,
    alt,
    width,
    height: footnote.bottom + MARGIN,
    vegaLite: specOf(chart, columns),
  });
}
