// Groups within groups: a row has the intercept of its group, and of every group above that one.
// `parents` gives each group's parent, which comes before it, or -1.

import type { Likelihood } from "../optimize/maximize.ts";
import { type Arrow, arrowLikelihood, createArrow, type Links } from "./arrow.ts";
import { panelLikelihood } from "./panels.ts";
import type { SparseRows } from "./rows.ts";

/** A copy of the coefficients in which each group's intercept includes those above it. */
export function addAncestors(coefficients: Float64Array, parents: Int32Array): Float64Array {
  const totals = coefficients.slice();
  const groups = totals.subarray(totals.length - parents.length);
  for (let g = 0; g < parents.length; g++) if (parents[g] >= 0) groups[g] += groups[parents[g]];
  return totals;
}

/** The same model with no groups: each is a column, in the place that its coefficient had. */
export function groupsAsColumns(design: SparseRows, parents: Int32Array): SparseRows {
  const { columns, group } = design;
  const depths = new Int32Array(parents.length);
  for (let g = 0; g < parents.length; g++) depths[g] = parents[g] < 0 ? 1 : depths[parents[g]] + 1;
  const starts = new Int32Array(design.starts.length);
  for (let row = 0, added = 0; row < group.length; row++) {
    if (group[row] >= 0) added += depths[group[row]];
    starts[row + 1] = design.starts[row + 1] + added;
  }
  const entryColumns = new Int32Array(starts[group.length]);
  const entryValues = new Float64Array(entryColumns.length).fill(1);
  for (let row = 0; row < group.length; row++) {
    for (let i = design.starts[row], at = starts[row]; i < design.starts[row + 1]; i++, at++) {
      entryColumns[at] = design.entryColumns[i];
      entryValues[at] = design.entryValues[i];
    }
    for (let g = group[row], at = starts[row + 1]; g >= 0; g = parents[g]) entryColumns[--at] = columns + g;
  }
  const ungrouped = { columns: columns + parents.length, groups: 0, group: group.map(() => -1) };
  return { ...ungrouped, starts, entryColumns, entryValues, ceiling: null };
}

/** For each group, the columns that it or any group below it touches. */
function inheritLinks({ columns, links }: Arrow, parents: Int32Array): Links {
  const lists = Array.from(parents, (_, g) => [links.columns.subarray(links.starts[g], links.starts[g + 1])]);
  const lastGroup = new Int32Array(columns).fill(-1);
  const found = new Int32Array(columns);
  for (let g = parents.length - 1; g >= 0; g--) {
    if (lists[g].length > 1) {
      let count = 0;
      for (const list of lists[g]) {
        for (const column of list) {
          if (lastGroup[column] !== g) found[count++] = column;
          lastGroup[column] = g;
        }
      }
      lists[g] = [found.slice(0, count).sort()];
    }
    if (parents[g] >= 0) lists[parents[g]].push(lists[g][0]);
  }
  const starts = new Int32Array(parents.length + 1);
  for (let g = 0; g < parents.length; g++) starts[g + 1] = starts[g] + lists[g][0].length;
  const linked = new Int32Array(starts[parents.length]);
  for (let g = 0; g < parents.length; g++) linked.set(lists[g][0], starts[g]);
  return { starts, columns: linked };
}

/** Adds `share` of one group's information to that of another, whose links include the first's. */
function addInformation(from: Arrow, source: number, share: number, to: Arrow, target: number): void {
  const { starts, columns } = from.links;
  to.groupDiagonal[target] += share * from.groupDiagonal[source];
  for (let i = starts[source], slot = to.links.starts[target]; i < starts[source + 1]; i++, slot++) {
    while (to.links.columns[slot] !== columns[i]) slot++;
    to.linkValues[slot] += share * from.linkValues[i];
  }
}

/**
 * The likelihood of 0/1 outcomes with nested groups. Eliminating a group with information d and ridge λ hands
 * the share λ / (d + λ) of its information to its parent, so from the leaves up the system is an arrow again,
 * and a Newton step costs little more than with plain groups.
 *
 * @param ridge - That of the fit. It must be positive for a group that has a parent, and no group may be held.
 */
export function nestedLikelihood(
  design: SparseRows,
  outcomes: Uint8Array,
  parents: Int32Array,
  ridge: Float64Array,
  onPass?: () => void,
): Likelihood {
  const { columns, groups } = design;
  const flat = panelLikelihood(design, outcomes, onPass);
  const arrow = createArrow(columns, inheritLinks(flat.arrow, parents));
  // d / (d + λ): how much of a move in the groups above it each group takes back.
  const absorbed = new Float64Array(groups);
  const above = new Float64Array(groups);
  const folded = arrowLikelihood(arrow, (coefficients, gradient) => {
    const logLikelihood = flat.evaluate(addAncestors(coefficients, parents));
    gradient.set(flat.gradient);
    arrow.block.set(flat.arrow.block);
    for (let g = groups - 1; g >= 0; g--) {
      addInformation(flat.arrow, g, 1, arrow, g);
      if (parents[g] < 0) continue;
      absorbed[g] = arrow.groupDiagonal[g] / (arrow.groupDiagonal[g] + ridge[columns + g]);
      addInformation(arrow, g, 1 - absorbed[g], arrow, parents[g]);
      gradient[columns + parents[g]] += gradient[columns + g];
    }
    return logLikelihood;
  });
  return {
    gradient: folded.gradient,
    evaluate: folded.evaluate,
    solve(_, held, ascent, step, isNear) {
      const reduced = ascent.slice();
      for (let g = groups - 1; g >= 0; g--) {
        const taken = absorbed[g] * reduced[columns + g];
        for (let up = parents[g]; up >= 0; up = parents[up]) reduced[columns + up] -= taken;
      }
      folded.solve(ridge, held, reduced, step, isNear);
      for (let g = 0; g < groups; g++) {
        if (parents[g] < 0) continue;
        above[g] = above[parents[g]] + step[columns + parents[g]];
        step[columns + g] -= absorbed[g] * above[g];
      }
    },
  };
}
