// A k-d tree for nearest neighbors (Friedman, Bentley and Finkel 1977), with the running distances of Arya and Mount (1993).

import { gather, rowNumbers } from "./grouping.ts";
import type { Columns } from "./least-squares.ts";
import { gatherCodes, sortedOrder } from "./order.ts";
import { variance } from "./summary.ts";

export interface KdTree {
  /** Offers each point within `bound` of `query` to `visit`, which returns the bound from then on. */
  search(query: ArrayLike<number>, bound: number, visit: (point: number, distance: number) => number): void;
  remove(point: number): void;
}

interface Node {
  /** Its points' places. */
  readonly first: number;
  readonly end: number;
  readonly axis: number;
  readonly cut: number;
  /** Null in a leaf. */
  readonly low: Node | null;
  readonly high: Node | null;
}

const MOST_IN_LEAF = 16;
/** Coordinates are summed this many at a time. */
const STRIDE = 4;

/** Splits at the median of the axis that varies most, and arranges `order` so that each node's points are neighbors. */
function split(columns: Columns, order: Int32Array, first: number, end: number): Node {
  if (end - first <= MOST_IN_LEAF) return { first, end, axis: 0, cut: 0, low: null, high: null };
  const own = order.subarray(first, end);
  const values = columns.map((column) => gather(column, own));
  const spreads = values.map(variance);
  const axis = spreads.indexOf(Math.max(...spreads));
  own.set(gatherCodes(own, sortedOrder(values[axis])));
  const middle = (first + end) >>> 1;
  const cut = (columns[axis][order[middle - 1]] + columns[axis][order[middle]]) / 2;
  return {
    first,
    end,
    axis,
    cut,
    low: split(columns, order, first, middle),
    high: split(columns, order, middle, end),
  };
}

export function createKdTree(columns: Columns): KdTree {
  const order = rowNumbers(columns[0].length);
  const root = split(columns, order, 0, order.length);
  const width = STRIDE * Math.ceil(columns.length / STRIDE);
  const points = new Float64Array(order.length * width);
  const places = new Int32Array(order.length);
  for (let place = 0; place < order.length; place++) {
    places[order[place]] = place;
    for (let j = 0; j < columns.length; j++) points[place * width + j] = columns[j][order[place]];
  }
  // The query, its distance from the current node along each axis, and the squared bound.
  const [target, offsets, most] = [width, width, 1].map((size) => new Float64Array(size));
  let report: (point: number, distance: number) => number;

  function scan({ first, end }: Node): void {
    for (let place = first, at = first * width; place < end; place++) {
      let squares = 0;
      for (let j = 0; j < width; j += STRIDE, at += STRIDE) {
        const a = points[at] - target[j];
        const b = points[at + 1] - target[j + 1];
        const c = points[at + 2] - target[j + 2];
        const d = points[at + 3] - target[j + 3];
        squares += a * a + b * b + (c * c + d * d);
      }
      if (squares <= most[0]) most[0] = report(order[place], Math.sqrt(squares)) ** 2;
    }
  }

  function descend(node: Node, squares: number): void {
    const { axis, low, high } = node;
    if (!low || !high) {
      scan(node);
      return;
    }
    const offset = target[axis] - node.cut;
    descend(offset < 0 ? low : high, squares);
    const before = offsets[axis];
    const beyond = squares - before * before + offset * offset;
    if (beyond > most[0]) return;
    offsets[axis] = offset;
    descend(offset < 0 ? high : low, beyond);
    offsets[axis] = before;
  }

  return {
    search(query, bound, visit) {
      target.set(query);
      most[0] = bound * bound;
      report = visit;
      descend(root, 0);
    },
    remove(point) {
      points[places[point] * width] = Number.NaN;
    },
  };
}
