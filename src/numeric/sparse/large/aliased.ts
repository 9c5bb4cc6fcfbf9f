// Collinear columns of a large arrow. What a solve cannot recover of a random vector lies in the null space, and so
// shows which columns take part in any dependency. Only those are then factored.

import { CausalError } from "../../../core/error.ts";
import { createRandom } from "../../../core/random.ts";
import { groupRows } from "../../grouping.ts";
import { type Dependency, findDependencies, RANK_TOLERANCE } from "../../linalg/cholesky.ts";
import { linkedSets } from "../../linked-sets.ts";
import { invertGroups, type Links } from "../arrow.ts";
import { type LinearMap, solveIteratively } from "../conjugate-gradients.ts";
import {
  curvatureOf,
  factorPairs,
  type LargeArrow,
  liftDiagonal,
  multiplyReduced,
  type ReducedSystem,
  solvePairs,
  sumPairs,
} from "./reduced.ts";

/** In a null vector drawn with entries of about 1, a smaller entry is the solver's error. */
const NEGLIGIBLE = 1e-6;
const MOST_ENTANGLED = 4000;

/** Two random vectors of the null space, in units of each column's length. None if it is empty. */
function drawNullVectors(system: ReducedSystem, isSettled: Uint8Array, onStep: () => void): Float64Array[] {
  const { arrow } = system;
  const lengths = system.lift.map((_, j) => Math.sqrt(curvatureOf(arrow, j)));
  const damped = sumPairs({ ...system, lift: liftDiagonal(arrow, system.lift, 1e-4) });
  const precondition = solvePairs(factorPairs(damped, isSettled));
  const multiply: LinearMap = (vector, out) => {
    onStep();
    multiplyReduced(system, vector, out);
  };
  const random = createRandom(0, "null space");
  const draw = () => {
    const vector = lengths.map((length, j) => (isSettled[j] ? 0 : random.normal() / length));
    const recovered = new Float64Array(vector.length);
    multiply(vector, recovered);
    solveIteratively({ multiply, precondition, reduction: 1e-22, maxIterations: 5000 }, recovered, recovered);
    return vector.map((value, j) => (value - recovered[j]) * lengths[j]);
  };
  const first = draw();
  return first.some((value) => Math.abs(value) > NEGLIGIBLE) ? [first, draw()] : [];
}

/** The lists, each with only the columns that are suspects. `entries` says where those were. */
function keepSuspects({ starts, columns }: Links, isSuspect: Uint8Array, isUsed: (list: number) => boolean) {
  const kept = new Int32Array(starts.length);
  const entries: number[] = [];
  for (let list = 0; list + 1 < starts.length; list++) {
    if (isUsed(list))
      for (let at = starts[list]; at < starts[list + 1]; at++) if (isSuspect[columns[at]]) entries.push(at);
    kept[list + 1] = entries.length;
  }
  return { starts: kept, entries, columns: Int32Array.from(entries, (at) => columns[at]) };
}

type SuspectLists = ReturnType<typeof keepSuspects>;

/** The reduced system over one set of columns, which shares no cell and none of `groups` with another. */
function cutOut(
  { arrow, groupInverse }: ReducedSystem,
  { cells, links }: Record<"cells" | "links", SuspectLists>,
  members: Int32Array,
  groups: Int32Array,
): Float64Array {
  const size = members.length;
  const placeOf = new Map(Array.from(members, (column, place) => [column, place]));
  const placesIn = ({ starts, columns }: SuspectLists, list: number) =>
    columns.subarray(starts[list], starts[list + 1]).map((column) => placeOf.get(column) ?? 0);
  const matrix = new Float64Array(size * size);
  for (const [row, column] of members.entries()) {
    for (const [at, place] of placesIn(cells, column).entries())
      matrix[row * size + place] = arrow.block[cells.entries[cells.starts[column] + at]];
  }
  for (const group of groups) {
    const places = placesIn(links, group);
    const values = Array.from(places, (_, at) => arrow.linkValues[links.entries[links.starts[group] + at]]);
    for (let i = 0; i < places.length; i++)
      for (let j = 0; j <= i; j++)
        matrix[places[i] * size + places[j]] -= groupInverse[group] * values[i] * values[j];
  }
  return matrix;
}

/** Two random null vectors are proportional only if there is one dependency. */
function areProportional([first, second]: readonly Float64Array[], members: Int32Array): boolean {
  const pivot = members.reduce((best, j) => (Math.abs(first[j]) > Math.abs(first[best]) ? j : best));
  const ratio = second[pivot] / first[pivot];
  return members.every((j) => Math.abs(second[j] - ratio * first[j]) < NEGLIGIBLE * (1 + Math.abs(ratio)));
}

function sortOutSuspects(
  system: ReducedSystem,
  nulls: readonly Float64Array[],
  onStep: () => void,
): Dependency[] {
  const { arrow, lift, groupInverse } = system;
  const isSuspect = Uint8Array.from(lift, (_, j) =>
    Number(nulls.some((draw) => Math.abs(draw[j]) > NEGLIGIBLE)),
  );
  const cells = keepSuspects(arrow.cells, isSuspect, (row) => isSuspect[row] === 1);
  const links = keepSuspects(arrow.links, isSuspect, (group) => groupInverse[group] > 0);
  const setOf = linkedSets(
    Int32Array.from([...cells.starts, ...links.starts.map((start) => start + cells.columns.length)]),
    Int32Array.from([...cells.columns, ...links.columns]),
    arrow.columns,
  ).map((set, j) => (isSuspect[j] ? set : -1));
  const setOfGroup = Int32Array.from(groupInverse, (_, g) =>
    links.starts[g] < links.starts[g + 1] ? setOf[links.columns[links.starts[g]]] : -1,
  );
  const [byColumn, byGroup] = [setOf, setOfGroup].map((codes) => groupRows(codes, arrow.columns));
  return [...new Set(setOf.filter((set) => set >= 0))].flatMap((set) => {
    const [members, groups] = [byColumn, byGroup].map(({ starts, rows }) =>
      rows.subarray(starts[set], starts[set + 1]),
    );
    if (members.length > 1 && areProportional(nulls, members))
      return { column: members[members.length - 1], on: [...members.subarray(0, -1)] };
    if (members.length > MOST_ENTANGLED) {
      const message = `${members.length} coefficients stand in for each other, too many to sort out. Merge the skills that always occur together, or fit one unit at a time.`;
      throw new CausalError("not-identified", message);
    }
    onStep();
    return findDependencies(cutOut(system, { cells, links }, members, groups), members.length).map(
      ({ column, on }) => ({ column: members[column], on: on.map((place) => members[place]) }),
    );
  });
}

/** What `findAliased` gives for a dense block, at the last evaluation. */
export function findLargeAliased(
  arrow: LargeArrow,
  ridge: Float64Array,
  pinned: Uint8Array,
  onStep: () => void,
) {
  const { columns } = arrow;
  // A group with a ridge can stand in for no column.
  const groupInverse = invertGroups(arrow, ridge, pinned).map((value, g) =>
    ridge[columns + g] > 0 ? 0 : value,
  );
  const system = { arrow, groupInverse, lift: ridge.slice(0, columns) };
  const pairs = sumPairs(system);
  const isConstant = Uint8Array.from(system.lift, (_, j) =>
    Number(pairs[2 * j] <= RANK_TOLERANCE * curvatureOf(arrow, j)),
  );
  const constants = [...isConstant.keys()]
    .filter((j) => isConstant[j])
    .map((column): Dependency => ({ column, on: [] }));
  const isSettled = isConstant.map((constant, j) => constant | Number(ridge[j] > 0));
  const nulls = drawNullVectors(system, isSettled, onStep);
  const others = nulls.length > 0 ? sortOutSuspects(system, nulls, onStep) : [];
  return [...constants, ...others].sort((a, b) => a.column - b.column);
}
