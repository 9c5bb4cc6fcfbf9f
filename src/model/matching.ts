// Nearest-neighbor matching, by Euclidean distance in one coordinate or many.
//
// Controls at one point form a site, so any number of ties costs the same. On a line, a search walks out from the treated
// row along the sorted sites; in more coordinates it goes through a tree.

import { gather, rowNumbers } from "../numeric/grouping.ts";
import { createKdTree, type KdTree } from "../numeric/kd-tree.ts";
import type { Columns } from "../numeric/least-squares.ts";
import { gatherCodes, sortedOrder } from "../numeric/order.ts";
import { countBelow } from "../numeric/summary.ts";

export interface PoolOptions {
  /** Distances that differ by no more than this are equal. */
  readonly tie: number;
  /** The order in which the rows of one site are taken. */
  readonly compareTied?: (a: number, b: number) => number;
  /** The greatest distance of a match. */
  readonly reach?: number;
  /** Any further condition on a match. It must treat the rows of a site alike. */
  readonly admits?: (treated: number, control: number) => boolean;
}

/** Each row of the site makes up `share` of a treated row's match. */
interface SiteShare {
  readonly site: number;
  readonly share: number;
}

export interface Pool {
  /** The controls at site s are `rows[starts[s]]` up to, but not including, `rows[starts[s + 1]]`. */
  readonly starts: Int32Array;
  readonly rows: Int32Array;
  /** With replacement: the `wanted` nearest controls. All that tie for the last places share them equally. */
  share(treated: number, wanted: number): SiteShare[];
  /** Without: the nearest control, which leaves the pool; or -1. */
  take(treated: number): number;
}

function groupSites([key, ...others]: Columns, controls: Int32Array, { tie, compareTied }: PoolOptions) {
  const rows = gatherCodes(controls, sortedOrder(gather(key, controls)));
  const comparePoints = (a: number, b: number) => {
    for (const values of others) if (Math.abs(values[a] - values[b]) > tie) return values[a] - values[b];
    return 0;
  };
  const starts = new Int32Array(rows.length + 1);
  let count = 0;
  for (let first = 0, end = 1; first < rows.length; first = end++) {
    while (end < rows.length && key[rows[end]] - key[rows[first]] <= tie) end++;
    starts[count++] = first;
    if (end - first === 1 || (others.length === 0 && !compareTied)) continue;
    rows.subarray(first, end).sort((a, b) => comparePoints(a, b) || (compareTied?.(a, b) ?? 0));
    for (let at = first + 1; at < end; at++)
      if (comparePoints(rows[at - 1], rows[at]) !== 0) starts[count++] = at;
  }
  starts[count] = rows.length;
  return { rows, starts: starts.subarray(0, count + 1), count };
}

/** Follows links to the first place that links to itself, and halves the path. */
function follow(links: Int32Array, from: number): number {
  let at = from;
  while (links[at] !== at) {
    links[at] = links[links[at]];
    at = links[at];
  }
  return at;
}

/** The tree's twin for points in rising order on a line. */
function createLine(keys: Float64Array): KdTree {
  // Links over removed points. Point i has place i + 1, between two ends that stay.
  const upward = rowNumbers(keys.length + 2);
  const downward = upward.slice();
  return {
    search(query, within, visit) {
      const below = countBelow(keys, query[0]);
      let bound = within;
      for (let step = 1; step >= -1; step -= 2) {
        const links = step > 0 ? upward : downward;
        let place = follow(links, step > 0 ? below + 1 : below);
        for (; place > 0 && place <= keys.length; place = follow(links, place + step)) {
          const distance = Math.abs(keys[place - 1] - query[0]);
          if (distance > bound) break;
          bound = visit(place - 1, distance);
        }
      }
    },
    remove(point) {
      upward[point + 1] = point + 2;
      downward[point + 1] = point;
    },
  };
}

export function createPool(coordinates: Columns, controls: Int32Array, options: PoolOptions): Pool {
  const { tie, reach = Infinity, admits } = options;
  const { rows, starts, count } = groupSites(coordinates, controls, options);
  const firstRows = gatherCodes(rows, starts.subarray(0, count));
  const points = coordinates.map((values) => gather(values, firstRows));
  const index = points.length > 1 ? createKdTree(points) : createLine(points[0]);
  const query = new Float64Array(points.length);
  const left = new Int32Array(count);
  for (let site = 0; site < count; site++) left[site] = starts[site + 1] - starts[site];
  /** The first `size` entries are the nearest sites so far, in order. */
  const [found, distances] = [new Int32Array(count), new Float64Array(count)];
  let size = 0;

  /** Keeps a site among the nearest, and returns the distance within which others may still join. */
  function keep(site: number, distance: number, wanted: number): number {
    let at = size++;
    for (; at > 0 && distances[at - 1] > distance; at--) {
      found[at] = found[at - 1];
      distances[at] = distances[at - 1];
    }
    found[at] = site;
    distances[at] = distance;
    for (let last = 0, held = 0; last < size; last++) {
      held += left[found[last]];
      if (held < wanted) continue;
      const bound = Math.min(reach, distances[last] * (1 + 4 * Number.EPSILON) + tie);
      while (distances[size - 1] > bound) size--;
      return bound;
    }
    return reach;
  }

  function search(treated: number, wanted: number): void {
    for (let j = 0; j < query.length; j++) query[j] = coordinates[j][treated];
    size = 0;
    let bound = reach;
    index.search(query, bound, (site, distance) => {
      if (!admits || admits(treated, firstRows[site])) bound = keep(site, Math.min(bound, distance), wanted);
      return bound;
    });
  }

  return {
    starts,
    rows,
    share(treated, wanted) {
      search(treated, wanted);
      let [nearer, tied] = [0, 0];
      const isTied = (at: number) => distances[size - 1] - distances[at] <= 2 * tie;
      for (let at = 0; at < size; at++) {
        if (isTied(at)) tied += left[found[at]];
        else nearer += left[found[at]];
      }
      const places = Math.min(wanted, nearer + tied);
      const shares: SiteShare[] = [];
      for (let at = 0; at < size; at++)
        shares.push({ site: found[at], share: (isTied(at) ? (places - nearer) / tied : 1) / places });
      return shares;
    },
    take(treated) {
      search(treated, 1);
      if (size === 0) return -1;
      let site = found[0];
      for (let at = 1; at < size; at++) site = Math.min(site, found[at]);
      const row = rows[starts[site + 1] - left[site]];
      left[site]--;
      if (left[site] === 0) index.remove(site);
      return row;
    },
  };
}

/** Gives each control the total of its site. */
export function spreadOverSites({ starts, rows }: Pool, totals: Float64Array, weights: Float64Array): void {
  for (let site = 0; site < totals.length; site++)
    for (let at = starts[site]; at < starts[site + 1]; at++) weights[rows[at]] = totals[site];
}
