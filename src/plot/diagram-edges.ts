// Edges with their endpoint marks. The marks are plain shapes, because SVG markers need ids.
import type { EdgeType } from "../graph/graph.ts";
import { drawSymbol, type Point, pair } from "./marks.ts";
import { element } from "./markup.ts";
import { INK } from "./theme.ts";

export interface EdgeStyle {
  readonly type: EdgeType;
  readonly color?: string;
  readonly dashed?: boolean;
  readonly thickness?: number;
}

const MARK_LENGTH = 9;

function toward(from: Point, to: Point, distance: number): Point {
  const share = distance / (Math.hypot(to.x - from.x, to.y - from.y) || 1);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/** `mark` is the first or last character of an edge's type. */
function drawEnd(mark: string, tip: Point, previous: Point, color: string): string {
  if (mark === "-") return "";
  if (mark === "o") return drawSymbol(toward(tip, previous, 5), { color, hollow: true });
  const base = toward(tip, previous, MARK_LENGTH + 1);
  const wing = (side: number) =>
    pair({ x: base.x + side * (tip.y - base.y), y: base.y - side * (tip.x - base.x) });
  return element("path", { d: `M${pair(tip)}L${wing(0.45)}L${wing(-0.45)}z`, fill: color });
}

/** Level with the flow at every point, so the curve between two ranks stays in the gap between them. */
function smoothPath(points: readonly Point[], sideways: boolean): string {
  const curves = points.slice(1).map((end, index) => {
    const start = points[index];
    const handle = (near: Point) =>
      sideways ? { x: (start.x + end.x) / 2, y: near.y } : { x: near.x, y: (start.y + end.y) / 2 };
    return `C${pair(handle(start))} ${pair(handle(end))} ${pair(end)}`;
  });
  return `M${pair(points[0])}${curves.join("")}`;
}

export function drawEdge(
  points: readonly Point[],
  { type, color = INK, dashed, thickness = 1.4 }: EdgeStyle,
  sideways = true,
): string {
  const last = points.length - 1;
  const shorten = (mark: string, tip: Point, previous: Point) =>
    mark === "-" ? tip : toward(tip, previous, MARK_LENGTH);
  const line = [
    shorten(type[0], points[0], points[1]),
    ...points.slice(1, -1),
    shorten(type[2], points[last], points[last - 1]),
  ];
  const attributes = {
    d: smoothPath(line, sideways),
    fill: "none",
    stroke: color,
    "stroke-width": thickness,
    "stroke-dasharray": dashed ? "5 4" : undefined,
  };
  return (
    element("path", attributes) +
    drawEnd(type[0], points[0], points[1], color) +
    drawEnd(type[2], points[last], points[last - 1], color)
  );
}
