/**
 * Which members a chain of groups links, by union-find: each member gets the lowest number in its set.
 * Group g has the members from `member[starts[g]]` up to `member[starts[g + 1]]`.
 */
export function linkedSets(starts: Int32Array, member: Int32Array, members: number): Int32Array {
  const parent = new Int32Array(members).map((_, node) => node);
  const rootOf = (start: number) => {
    let node = start;
    for (; parent[node] !== node; node = parent[node]) parent[node] = parent[parent[node]];
    return node;
  };
  let sets = members;
  for (let group = 0; sets > 1 && group + 1 < starts.length; group++) {
    for (let at = starts[group] + 1; at < starts[group + 1]; at++) {
      const [one, other] = [rootOf(member[at - 1]), rootOf(member[at])];
      if (one === other) continue;
      parent[Math.max(one, other)] = Math.min(one, other);
      sets--;
    }
  }
  return parent.map((_, node) => rootOf(node));
}
