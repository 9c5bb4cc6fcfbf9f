// Boxes and edges in tiers: what graphs and path diagrams have in common.

import { CausalError } from "../../core/error.ts";
import { counted } from "../../core/wording.ts";
import { type Edge, type EdgeType, formatEdge, isSymmetric } from "../../graph/graph.ts";
import { sum } from "../../numeric/summary.ts";
import { element } from "../markup.ts";
import { fitsDiagram, MOST_EDGES, MOST_NODES } from "../sections.ts";
import { type Layout, type Link, layOut, type Size } from "./dagre.ts";
import {
  across,
  createFigure,
  drawAtWidths,
  drawFootnote,
  drawLegend,
  drawSymbol,
  type Figure,
  LEAST_SCALE,
  type LegendEntry,
  MARGIN,
  type Point,
  pair,
  withTooltip,
} from "./figure.ts";
import { BAND, drawLabel, INK, type Label, MUTED, oneLine, PAPER, wrapLabel } from "./labels.ts";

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

function drawEdge(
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

/** Routes cross each rank straight and turn only in the gaps, so that no edge passes through a box. */
function routeLinks(arrangement: Arrangement): Point[][] {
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

interface RankedEdge {
  readonly from: number;
  readonly to: number;
  readonly directed: boolean;
}

/** Each node after its parents, except where a cycle forbids it. */
function causalOrder(tiers: readonly number[], edges: readonly RankedEdge[]): number[] {
  const order: number[] = [];
  const seen = new Set<number>();
  const visit = (node: number) => {
    if (seen.has(node)) return;
    seen.add(node);
    for (const { from, to, directed } of edges) if (directed && to === node) visit(from);
    order.push(node);
  };
  for (const node of tiers.keys()) visit(node);
  return order.sort((a, b) => tiers[a] - tiers[b]);
}

/** Joined nodes never share a rank, and neither do tiers. */
function rankNodes(tiers: readonly number[], edges: readonly RankedEdge[]): number[] {
  const order = causalOrder(tiers, edges);
  const neighbors = tiers.map((_, node) =>
    edges.flatMap(({ from, to }) => (from === node ? [to] : to === node ? [from] : [])),
  );
  const ranks = tiers.map(() => -1);
  const lastOfTier = new Map<number, number>();
  let floor = 0;
  for (const node of order) {
    if (!lastOfTier.has(tiers[node])) floor = Math.max(-1, ...lastOfTier.values()) + 1;
    const parents = edges
      .filter(({ to, directed }) => directed && to === node)
      .map(({ from }) => ranks[from] + 1);
    let rank = Math.max(floor, ...parents);
    while (neighbors[node].some((other) => ranks[other] === rank)) rank++;
    ranks[node] = rank;
    lastOfTier.set(tiers[node], Math.max(rank, lastOfTier.get(tiers[node]) ?? 0));
  }
  // A node with nothing above it sinks to just above its nearest neighbor, which shortens its edges.
  for (const node of order.toReversed()) {
    const nearest = Math.min(...neighbors[node].map((other) => ranks[other]));
    if (nearest > ranks[node] && nearest < Infinity)
      ranks[node] = Math.min(nearest - 1, lastOfTier.get(tiers[node]) ?? 0);
  }
  const used = [...new Set(ranks)].sort((a, b) => a - b);
  return ranks.map((rank) => used.indexOf(rank));
}

interface DiagramNode {
  readonly name: string;
  readonly tier?: number;
  readonly latent?: boolean;
  readonly fill?: string;
}

export interface DiagramEdge extends Edge, EdgeStyle {
  readonly label?: string;
}

interface Diagram {
  readonly title: string;
  readonly nodes: readonly DiagramNode[];
  readonly edges: readonly DiagramEdge[];
  /** By tier. Without them, no bands are drawn. */
  readonly tierNames?: readonly string[];
  readonly legend: readonly LegendEntry[];
  readonly footnote?: string;
}

interface Box extends Size {
  readonly label: Label;
  readonly round: boolean;
}
const LEAST_WIDTH = 440;
const COMFORTABLE_WIDTH = 760;
const PAD = 10;
const PORT_SPACING = 11;

export const edgeLegend = (text: string, style: EdgeStyle): LegendEntry => ({
  text,
  sample: (at) => drawEdge(across(at), style),
});

function boxOf({ name, latent }: DiagramNode, labelWidth = 130): Box {
  const label = wrapLabel(name, labelWidth);
  // An ellipse through the corners of a rectangle is √2 times as large.
  const growth = latent ? Math.SQRT2 : 1;
  return {
    label,
    round: latent === true,
    width: Math.max(44, label.width * growth + 16),
    height: label.height * growth + 12,
  };
}

/** Top to bottom, unless that is too wide for a page and left to right is narrower. */
function runsSideways(boxes: readonly Box[], ranks: readonly number[]): boolean {
  const rows = [...new Set(ranks)].map((rank) =>
    boxes.filter((_, box) => ranks[box] === rank).map(({ width }) => width),
  );
  const upright = Math.max(...rows.map((widths) => sum(widths) + 24 * widths.length));
  return upright > COMFORTABLE_WIDTH && sum(rows.map((widths) => Math.max(...widths) + 70)) < upright;
}

function drawNode(
  { name, latent, fill = PAPER }: DiagramNode,
  { label, width, height }: Box,
  { x, y }: Point,
): string {
  const paint = { fill, stroke: MUTED };
  const outline = latent
    ? element("ellipse", { cx: x, cy: y, rx: width / 2, ry: height / 2, ...paint })
    : element("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 5, ...paint });
  return withTooltip(name, outline + drawLabel(label, x, y, "middle"));
}

/** Each tier's extent along the direction of flow, and its name. */
function findBands(
  { nodes, tierNames = [] }: Diagram,
  boxes: readonly Box[],
  { centers }: Layout,
  sideways: boolean,
) {
  return tierNames.flatMap((name, tier) => {
    const ends = nodes.flatMap((node, box) => {
      const [middle, size] = sideways
        ? [centers[box].x, boxes[box].width]
        : [centers[box].y, boxes[box].height];
      return node.tier === tier ? [middle - size / 2 - PAD, middle + size / 2 + PAD] : [];
    });
    const [start, end] = [Math.min(...ends), Math.max(...ends)];
    return ends.length > 0
      ? [{ start, end, label: wrapLabel(name, sideways ? end - start - 4 : 84, 2) }]
      : [];
  });
}

/** Long enough, across the flow, for the marks of all the edges that meet one side. */
function makeRoom(box: Box, index: number, links: readonly Link[], sideways: boolean): Box {
  const count = (end: "from" | "to") => links.filter((link) => link[end] === index).length;
  const room = PORT_SPACING * (Math.max(count("from"), count("to")) + 1);
  return sideways
    ? { ...box, height: Math.max(box.height, room) }
    : { ...box, width: Math.max(box.width, room) };
}

function arrange({ nodes, edges }: Diagram) {
  const indices = new Map(nodes.map(({ name }, index) => [name, index]));
  const ends = edges.map(({ from, to, type }) => ({
    from: indices.get(from) ?? 0,
    to: indices.get(to) ?? 0,
    directed: !isSymmetric(type),
  }));
  const ranks = rankNodes(
    nodes.map(({ tier = 0 }) => tier),
    ends,
  );
  const labels = edges.map(({ label }) => (label ? oneLine(label) : null));
  const links = ends.map(({ from, to }, index) => ({
    ...(ranks[from] < ranks[to] ? { from, to } : { from: to, to: from }),
    width: labels[index] ? labels[index].width + 4 : 0,
    height: labels[index]?.height ?? 0,
  }));
  const tight = nodes.map((node) => boxOf(node));
  const sideways = runsSideways(tight, ranks);
  const boxes = tight.map((box, index) => makeRoom(box, index, links, sideways));
  const layout =
    nodes.length > 0
      ? layOut(boxes, ranks, links, sideways)
      : { width: 0, height: 0, centers: [], routes: [] };
  const paths = routeLinks({ boxes, ranks, links, layout, sideways }).map((path, index) =>
    links[index].from === ends[index].from ? path : path.toReversed(),
  );
  return { boxes, labels, layout, paths, sideways };
}

const describeEdge = (edge: DiagramEdge): string => formatEdge(edge) + (edge.label ? ` (${edge.label})` : "");

function drawEdgeLabel(label: Label | null, { x, y }: Point): string {
  if (!label) return "";
  const backing = {
    x: x - label.width / 2 - 2,
    y: y - 8,
    width: label.width + 4,
    height: 16,
    rx: 4,
    fill: PAPER,
  };
  return element("rect", backing) + drawLabel(label, x, y, "middle");
}

const countParts = ({ nodes, edges }: Diagram): string =>
  `${counted(nodes.length, "variable")} and ${counted(edges.length, "edge")}`;

/** Adds the legend and the footnote below `bottom`. */
function finish(diagram: Diagram, body: string, bottom: number, width: number): Figure {
  const { title, edges } = diagram;
  const legend = drawLegend(diagram.legend, bottom + PAD, width);
  const footnote = drawFootnote(diagram.footnote, legend.bottom, width);
  const list = edges.length > 0 ? `: ${edges.map(describeEdge).join("; ")}` : "";
  const alt = `${title} with ${countParts(diagram)}${list}. ${diagram.footnote ?? ""}`.trim();
  return createFigure({
    body: body + legend.body + footnote.body,
    alt,
    width,
    height: footnote.bottom + MARGIN,
  });
}

/** Where there is no room for a layout: each variable, with the edges that end at it pointing up to it. */
function drawListed(diagram: Diagram, width: number): Figure {
  const nodes = diagram.nodes.toSorted((a, b) => (a.tier ?? 0) - (b.tier ?? 0));
  let [body, top] = ["", MARGIN];
  for (const node of nodes) {
    const entering = diagram.edges.filter(({ to }) => to === node.name);
    if (entering.length === 0 && diagram.edges.some(({ from }) => from === node.name)) continue;
    const box = boxOf(node, (width - 6 * MARGIN) / Math.SQRT2);
    body += drawNode(node, box, { x: MARGIN + box.width / 2, y: top + box.height / 2 });
    top += box.height + 4;
    for (const edge of entering) {
      const label = wrapLabel(edge.from + (edge.label ? ` (${edge.label})` : ""), width - 2 * MARGIN - 56);
      const y = top + label.height / 2;
      body +=
        drawEdge(
          [48, 12].map((x) => ({ x: MARGIN + x, y })),
          edge,
        ) + drawLabel(label, MARGIN + 56, y);
      top += label.height + 2;
    }
    top += PAD;
  }
  const footnote = `Under each variable are its links. ${diagram.footnote ?? ""}`.trim();
  return finish({ ...diagram, footnote }, body, top - PAD, width);
}

export function drawDiagram(diagram: Diagram): Figure {
  if (!fitsDiagram(diagram.nodes.length, diagram.edges.length)) {
    throw new CausalError(
      "limit-exceeded",
      `A figure holds at most ${MOST_NODES} variables and ${MOST_EDGES} edges, and this has ${countParts(diagram)}. Plot a part, such as neighborhood(graph, outcome).`,
    );
  }
  const arranged = arrange(diagram);
  return drawAtWidths(LEAST_WIDTH, (width) => {
    const figure = drawLaidOut(diagram, arranged, width);
    return width < LEAST_WIDTH && LEAST_SCALE * figure.width > width ? drawListed(diagram, width) : figure;
  });
}

function drawLaidOut(diagram: Diagram, arranged: ReturnType<typeof arrange>, leastWidth: number): Figure {
  const { nodes, edges } = diagram;
  const { boxes, labels, layout, paths, sideways } = arranged;
  const bands = findBands(diagram, boxes, layout, sideways);
  const gutter = Math.max(0, ...bands.map(({ label }) => (sideways ? label.height : label.width + PAD)));
  const [besides, above] = sideways ? [0, gutter] : [gutter, 0];
  const width = Math.max(leastWidth, besides + layout.width + 2 * (MARGIN + PAD));
  const [left, top] = [(width + besides - layout.width) / 2, MARGIN + PAD + above];
  const bottom = top + layout.height + PAD;
  const move = ({ x, y }: Point) => ({ x: x + left, y: y + top });
  const drawBand = ({ start, end, label }: (typeof bands)[number]) =>
    sideways
      ? element("rect", {
          x: left + start,
          y: MARGIN,
          width: end - start,
          height: bottom - MARGIN,
          rx: 6,
          fill: BAND,
        }) + drawLabel(label, left + (start + end) / 2, MARGIN + 3 + label.height / 2, "middle", MUTED)
      : element("rect", {
          x: MARGIN,
          y: top + start,
          width: width - 2 * MARGIN,
          height: end - start,
          rx: 6,
          fill: BAND,
        }) + drawLabel(label, MARGIN + 8, top + (start + end) / 2, "start", MUTED);
  const body = [
    ...bands.map(drawBand),
    ...edges.map((edge, index) =>
      withTooltip(describeEdge(edge), drawEdge(paths[index].map(move), edge, sideways)),
    ),
    ...labels.map((label, index) => drawEdgeLabel(label, move(layout.routes[index].label))),
    ...nodes.map((node, index) => drawNode(node, boxes[index], move(layout.centers[index]))),
  ].join("");
  return finish(diagram, body, bottom, width);
}
