// Nearest-neighbor matching, by Euclidean distance in one coordinate or many.
//
// Controls at one point form a site, so any number of ties costs the same. Sites are sorted along the first coordinate,
// and a search walks out from the treated row until that coordinate alone is too far (Friedman, Baskett and Shustek 1975).

import { gather } from "../numeric/grouping.ts";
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
export interface SiteShare {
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

/** A distance is summed this many coordinates at a time, and given up once it is too long. */
const STRIDE = 4;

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

export function createPool(coordinates: Columns, controls: Int32Array, options: PoolOptions): Pool {
  const { tie, reach = Infinity, admits } = options;
  const [key, ...others] = coordinates;
  const { rows, starts, count } = groupSites(coordinates, controls, options);
  const width = STRIDE * Math.ceil(others.length / STRIDE);
  const [keys, points, point] = [count, count * width, width].map((size) => new Float64Array(size));
  const left = new Int32Array(count);
  // Links over emptied sites. Site s has place s + 1, between two ends that never empty.
  const upward = new Int32Array(count + 2);
  for (let site = 0; site < count; site++) {
    const row = rows[starts[site]];
    keys[site] = key[row];
    for (let j = 0; j < others.length; j++) points[site * width + j] = others[j][row];
    left[site] = starts[site + 1] - starts[site];
    upward[site + 1] = site + 1;
  }
  upward[count + 1] = count + 1;
  const downward = upward.slice();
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

  /** Walks one way from a place, and returns the new bound. */
  function walk(treated: number, wanted: number, from: number, step: number, within: number): number {
    const links = step > 0 ? upward : downward;
    const own = key[treated];
    let bound = within;
    for (let place = follow(links, from); place > 0 && place <= count; place = follow(links, place + step)) {
      const site = place - 1;
      const most = bound * bound;
      let squares = (keys[site] - own) * (keys[site] - own);
      if (squares > most) break;
      for (let j = 0, at = site * width; j < width && squares <= most; j += STRIDE, at += STRIDE) {
        const a = points[at] - point[j];
        const b = points[at + 1] - point[j + 1];
        const c = points[at + 2] - point[j + 2];
        const d = points[at + 3] - point[j + 3];
        squares += a * a + b * b + (c * c + d * d);
      }
      if (squares <= most && (!admits || admits(treated, rows[starts[site]])))
        bound = keep(site, Math.min(bound, Math.sqrt(squares)), wanted);
    }
    return bound;
  }

  function search(treated: number, wanted: number): void {
    for (let j = 0; j < others.length; j++) point[j] = others[j][treated];
    size = 0;
    const below = countBelow(keys, key[treated]);
    walk(treated, wanted, below, -1, walk(treated, wanted, below + 1, 1, reach));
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
      if (left[site] === 0) {
        upward[site + 1] = site + 2;
        downward[site + 1] = site;
      }
      return row;
    },
  };
}

/** Gives each control the total of its site. */
export function spreadOverSites({ starts, rows }: Pool, totals: Float64Array, weights: Float64Array): void {
  for (let site = 0; site < totals.length; site++)
    for (let at = starts[site]; at < starts[site + 1]; at++) weights[rows[at]] = totals[site];
}
