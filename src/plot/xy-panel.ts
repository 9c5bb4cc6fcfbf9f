// One panel of a chart: axes, series, and the names of points where there is room.
import { withTooltip } from "./figure.ts";
import { drawLine, drawSymbol, type Point, type SymbolStyle } from "./marks.ts";
import { element } from "./markup.ts";
import { type Axis, createScale, spacedTicks, widestTick } from "./scale.ts";
import { drawLabel, LINE_HEIGHT, wrapLabel } from "./text.ts";
import { GRID, MUTED } from "./theme.ts";

export interface NamedPoint extends Point {
  readonly name?: string;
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

export interface PanelAxes {
  readonly x: Axis;
  readonly y: Axis;
  /** A map: its coordinates mean nothing, so it has no ticks, and its points are named. */
  readonly map?: boolean;
}

interface Frame {
  readonly left: number;
  readonly top: number;
  readonly width: number;
  readonly height: number;
}

const MOST_NAMED = 80;

export function drawSeries(series: Series, along: readonly Point[], at: readonly NamedPoint[]): string {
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
export function drawPanel(
  { series }: Panel,
  axes: PanelAxes,
  frame: Frame,
): { body: string; bottom: number } {
  const points = series.flatMap((one) => one.points);
  const xScale = createScale(
    points.map(({ x }) => x),
    axes.x,
    axes.map ? 12 : frame.width > 400 ? 7 : 4,
  );
  const yScale = createScale(
    points.map(({ y }) => y),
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
  const xTitle = wrapLabel(axes.x.title, right - left);
  const body = [
    drawLabel(yTitle, frame.left, frame.top + yTitle.height / 2, "start", MUTED),
    ...yScale.ticks.map(({ value }) =>
      drawLine(
        [left, right].map((x) => ({ x, y: yOf(value) })),
        GRID,
      ),
    ),
    ...spacedTicks(yScale, frame.height, LINE_HEIGHT).map(({ value, label }) =>
      drawLabel(label, left - 8, yOf(value), "end", MUTED),
    ),
    ...spacedTicks(xScale, right - left).map(({ value, label }) =>
      drawLabel(label, xOf(value), bottom + LINE_HEIGHT - 2, "middle", MUTED),
    ),
    drawLabel(xTitle, (left + right) / 2, bottom + 26 + xTitle.height / 2, "middle", MUTED),
    marks,
  ].join("");
  return { body, bottom: bottom + 26 + xTitle.height };
}
