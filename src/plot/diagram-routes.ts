// Routes that cross each rank straight and bend only in the gaps, so that no edge passes through a box.
import type { Layout, Link, Size } from "./dagre.ts";
import type { Point } from "./marks.ts";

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
