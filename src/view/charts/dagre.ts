// The one file that imports dagre: boxes on given ranks, and routes for the links between them.
import { Graph, layout } from "@dagrejs/dagre";
import { clamp } from "../../numeric/summary.ts";
import type { Point } from "./figure.ts";

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** From a lower rank to a higher one. Its size is its label's. */
export interface Link extends Size {
  readonly from: number;
  readonly to: number;
}

export interface Layout extends Size {
  readonly centers: readonly Point[];
  readonly routes: readonly { readonly points: readonly Point[]; readonly label: Point }[];
}

/** One box of each connected part. */
function findAnchors(ranks: readonly number[], links: readonly Link[]): number[] {
  const parts = ranks.map((_, box) => box);
  const partOf = (box: number): number => (parts[box] === box ? box : partOf(parts[box]));
  for (const { from, to } of links) {
    const [upper, lower] = [partOf(from), partOf(to)].sort((a, b) => ranks[a] - ranks[b]);
    parts[lower] = upper;
  }
  return parts.filter((part, box) => part === box);
}

/** Dagre takes no ranks, but it keeps every link at its least length if it can; an unseen root ties the parts together. */
export function layOut(
  boxes: readonly Size[],
  ranks: readonly number[],
  links: readonly Link[],
  sideways: boolean,
): Layout {
  const graph = new Graph({ multigraph: true });
  // The more edges cross a gap, the deeper it must be for the eye to follow them.
  const ranksep = (links.some(({ width }) => width > 0) ? 76 : 56) + clamp(2 * (links.length - 15), 0, 70);
  graph.setGraph({ rankdir: sideways ? "LR" : "TB", nodesep: 16, edgesep: 14, ranksep });
  for (const [box, { width, height }] of boxes.entries()) graph.setNode(`n${box}`, { width, height });
  for (const [index, { from, to, width, height }] of links.entries()) {
    const minlen = ranks[to] - ranks[from];
    graph.setEdge(`n${from}`, `n${to}`, { minlen, width, height, labelpos: "c", weight: 4 }, `e${index}`);
  }
  graph.setNode("root", { width: 1, height: 1 });
  for (const box of findAnchors(ranks, links))
    graph.setEdge("root", `n${box}`, { minlen: ranks[box] + 1, weight: 1 }, "tie");
  layout(graph);
  const centers: Point[] = boxes.map((_, box) => graph.node(`n${box}`));
  const routes = links.map(({ from, to }, index) => {
    const { points, x, y } = graph.edge(`n${from}`, `n${to}`, `e${index}`);
    return { points: points as Point[], label: { x: x ?? points[1].x, y: y ?? points[1].y } };
  });
  const corners = [
    ...centers.flatMap((center, box) => cornersOf(center, boxes[box])),
    ...routes.flatMap(({ points, label }, index) => [...points, ...cornersOf(label, links[index])]),
  ];
  const [left, top] = [Math.min(...corners.map(({ x }) => x)), Math.min(...corners.map(({ y }) => y))];
  const move = ({ x, y }: Point) => ({ x: x - left, y: y - top });
  return {
    width: Math.max(...corners.map(({ x }) => x)) - left,
    height: Math.max(...corners.map(({ y }) => y)) - top,
    centers: centers.map(move),
    routes: routes.map(({ points, label }) => ({ points: points.map(move), label: move(label) })),
  };
}

function cornersOf({ x, y }: Point, { width, height }: Size): Point[] {
  return [-0.5, 0.5].map((side) => ({ x: x + side * width, y: y + side * height }));
}
