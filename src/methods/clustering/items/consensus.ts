// What many runs agree on (Monti, Tamayo, Mesirov and Golub 2003).

import { groupsOf, numberBySize } from "../points.ts";

/** For each pair of items, the share of runs that put them together. */
function shareTogether(runs: readonly Int32Array[]): Float64Array {
  const count = runs[0].length;
  const together = new Float64Array(count * count);
  for (const labels of runs) {
    for (const group of groupsOf(labels))
      for (const i of group) for (const j of group) together[i * count + j] += 1;
  }
  return together.map((times) => times / runs.length);
}

/** The groups of items that every run put together, those of one item included. */
export function findSharedGroups(runs: readonly Int32Array[]): number[][] {
  return groupsOf(Array.from(runs[0], (_, item) => runs.map((labels) => labels[item]).join()));
}

/** Average linkage, up from the groups that all runs share. Labels count from the largest cluster. */
export function findConsensus(runs: readonly Int32Array[], clusters: number): Int32Array {
  const groups = findSharedGroups(runs);
  const count = groups.length;
  const links = shareTogether(runs.map((labels) => Int32Array.from(groups, (group) => labels[group[0]])));
  const open = [...groups.keys()];
  // Each group's strongest link to a later one, and which that is: the first of equals.
  const [partners, strengths] = [new Int32Array(count), new Float64Array(count)];
  const findPartner = (group: number) => {
    strengths[group] = -1;
    for (const other of open) {
      if (other > group && links[group * count + other] > strengths[group])
        [partners[group], strengths[group]] = [other, links[group * count + other]];
    }
  };
  open.forEach(findPartner);
  while (open.length > clusters) {
    const kept = open.reduce((best, group) => (strengths[group] > strengths[best] ? group : best));
    const gone = partners[kept];
    const share = groups[kept].length / (groups[kept].length + groups[gone].length);
    for (const other of open) {
      links[kept * count + other] =
        share * links[kept * count + other] + (1 - share) * links[gone * count + other];
      links[other * count + kept] = links[kept * count + other];
    }
    groups[kept] = groups[kept].concat(groups[gone]);
    open.splice(open.indexOf(gone), 1);
    for (const group of open) {
      const isStale = partners[group] === kept || partners[group] === gone;
      if (isStale || (group < kept && links[group * count + kept] >= strengths[group])) findPartner(group);
    }
  }
  return numberBySize(
    open.map((index) => groups[index]),
    runs[0].length,
  );
}

/** Pairs a run's clusters with the consensus's, one to one and largest overlap first. */
function matchClusters(run: Int32Array, consensus: Int32Array): Map<number, number> {
  const overlaps = groupsOf(Array.from(run, (label, item) => label * run.length + consensus[item]));
  const matches = new Map<number, number>();
  const taken = new Set<number>();
  for (const [item] of overlaps.sort((a, b) => b.length - a.length)) {
    if (matches.has(run[item]) || taken.has(consensus[item])) continue;
    matches.set(run[item], consensus[item]);
    taken.add(consensus[item]);
  }
  return matches;
}

/** For each item, the share of runs in which it stayed with its cluster. */
export function measureStability(runs: readonly Int32Array[], consensus: Int32Array): Float64Array {
  const stayed = new Float64Array(consensus.length);
  for (const run of runs) {
    const matches = matchClusters(run, consensus);
    for (const [item, label] of run.entries()) if (matches.get(label) === consensus[item]) stayed[item]++;
  }
  return stayed.map((times) => times / runs.length);
}
