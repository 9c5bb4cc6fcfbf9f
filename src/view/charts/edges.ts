// Edges with their endpoint marks. The marks are plain shapes, because SVG markers need ids.

import type { EdgeType } from "../../graph/graph.ts";
import { element } from "../markup.ts";
import type { Layout, Link, Size } from "./dagre.ts";
import { INK } from "./labels.ts";
import { drawSymbol, type Point, pair } from "./marks.ts";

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

// Routes that cross each rank straight and bend only in the gaps, so that no edge passes through a box.

interface Arrangement {
  readonly boxes: readonly (Size & { readonly round: boolean })[];
  readonly ranks: readonly number[];
  readonly links: readonly Link[];
  readonly layout: Layout;
  readonly sideways: boolean;
}

/** The straight run at each end, which holds the endpoint mark. */
const STUB = 11;

const flip = ({ x, y }: Point): Point => ({ x: y, y: x });
const flipSize = <T extends Size>(size: T): T => ({ ...size, width: size.height, height: size.width });

/** Dagre gives a point on every rank and in every gap. Those in gaps matter only where a label stands. */
function waypoints({ ranks, links, layout }: Arrangement, index: number, depths: readonly number[]): Point[] {
  const { points, label } = layout.routes[index];
  const { from, width, height } = links[index];
  return points.slice(1, -1).flatMap(({ x, y }, step) => {
    const isOnRank = step % 2 === 1;
    const isLabel = width > 0 && Math.abs(y - label.y) < 0.5;
    const reach = isOnRank ? depths[ranks[from] + (step + 1) / 2] : height / 2;
    return isOnRank || isLabel
      ? [
          { x, y: y - reach },
          { x, y: y + reach },
        ]
      : [];
  });
}

function routeDownward(arrangement: Arrangement): Point[][] {
  const { boxes, ranks, links, layout } = arrangement;
  const depths: number[] = [];
  for (const [box, rank] of ranks.entries())
    depths[rank] = Math.max(depths[rank] ?? 0, boxes[box].height / 2);
  const middles = links.map((_, index) => waypoints(arrangement, index, depths));

  // The edges at one side of a box spread along it, in the order of where they go.
  const port = (index: number, end: "from" | "to"): Point[] => {
    const [box, side] = [links[index][end], end === "from" ? 1 : -1];
    const heading = (link: number) =>
      (middles[link].at(side > 0 ? 0 : -1) ?? layout.centers[links[link][side > 0 ? "to" : "from"]]).x;
    const fellows = [...links.keys()]
      .filter((link) => links[link][end] === box)
      .sort((a, b) => heading(a) - heading(b));
    const [{ width, height, round }, center] = [boxes[box], layout.centers[box]];
    const offset = (fellows.indexOf(index) + 1) / (fellows.length + 1) - 0.5;
    const depth = (height / 2) * (round ? Math.sqrt(1 - 4 * offset ** 2) : 1);
    return [depth, depths[ranks[box]] + STUB].map((reach) => ({
      x: center.x + offset * width,
      y: center.y + side * reach,
    }));
  };
  return middles.map((middle, index) => [...port(index, "from"), ...middle, ...port(index, "to").reverse()]);
}

export function routeLinks(arrangement: Arrangement): Point[][] {
  if (!arrangement.sideways) return routeDownward(arrangement);
  const { boxes, links, layout } = arrangement;
  const routes = layout.routes.map(({ points, label }) => ({ points: points.map(flip), label: flip(label) }));
  const turned = { ...layout, centers: layout.centers.map(flip), routes };
  return routeDownward({
    ...arrangement,
    boxes: boxes.map(flipSize),
    links: links.map(flipSize),
    layout: turned,
  }).map((path) => path.map(flip));
}
