import { createRandom } from "../../src/core/random.ts";
import { formatEdge } from "../../src/graph/graph.ts";
import { randomDag, randomData } from "../../src/io/simulate/random-data.ts";

export const edgesOf = ({ graph }) => graph.edges.map(formatEdge).sort();

export function simulated(seed, { variables = 8, degree = 2, hidden = 0, ...options } = {}) {
  const dag = randomDag(variables, { degree, hidden, seed });
  return { dag, ...randomData(dag, { rows: 300, seed, ...options }) };
}

/** The same data with its rows and columns in another order. */
export function shuffled(data, seed) {
  const random = createRandom(seed, "shuffle");
  const rows = random.shuffle([...Object.values(data)[0].keys()]);
  const columns = random.shuffle(Object.entries(data));
  return Object.fromEntries(columns.map(([name, cells]) => [name, rows.map((row) => cells[row])]));
}

/** Knowledge that is consistent with itself, and drawn without regard to the truth. */
export function randomKnowledge(names, seed) {
  const random = createRandom(seed, "knowledge");
  const order = random.shuffle([...names]);
  const [tiers, required, forbidden] = [[[], [], []], [], []];
  const tieredShare = random.uniform() < 0.5 ? 0 : 0.7;
  for (const [i, from] of order.entries()) {
    if (random.uniform() < tieredShare) tiers[Math.floor((3 * i) / order.length)].push(from);
    for (const [j, to] of order.entries()) {
      const draw = random.uniform();
      if (i < j && draw < 0.06) required.push([from, to]);
      else if (i !== j && draw > 0.88) forbidden.push([from, to]);
    }
  }
  return { tiers, required, forbidden };
}

export function isAllowed({ tiers = [], forbidden = [] }, from, to) {
  const tierOf = (name) => tiers.findIndex((tier) => tier.includes(name));
  return (
    !(tierOf(to) >= 0 && tierOf(from) > tierOf(to)) && !forbidden.some(([a, b]) => a === from && b === to)
  );
}

/** The ways in which a graph breaks the knowledge: it lacks a required edge, or leaves a forbidden one possible. */
export function breaches(graph, knowledge) {
  const lacking = (knowledge.required ?? [])
    .map((pair) => pair.join(" --> "))
    .filter((edge) => !edgesOf({ graph }).includes(edge));
  const open = graph.edges.filter(
    ({ from, to, type }) =>
      (type !== "<->" && !isAllowed(knowledge, from, to)) ||
      (!type.endsWith(">") && !isAllowed(knowledge, to, from)),
  );
  return [...lacking, ...open.map(formatEdge)];
}

/** Whether [from, to] pairs have no directed cycle. */
export function isAcyclic(pairs) {
  const rest = pairs.filter(([, to]) => pairs.some(([from]) => from === to));
  return rest.length === 0 || (rest.length < pairs.length && isAcyclic(rest));
}

/** Every DAG on a few names, as [from, to] pairs. */
export function everyDag(names) {
  let dags = [[]];
  for (const [i, a] of names.entries())
    for (const b of names.slice(0, i))
      dags = dags.flatMap((dag) => [dag, [...dag, [a, b]], [...dag, [b, a]]]).filter(isAcyclic);
  return dags;
}

/** A DAG's score, straight from the local scores. */
export function sumOfLocals(score, pairs) {
  const parentsOf = (name) => pairs.filter(([, to]) => to === name).map(([from]) => from);
  return score.names.reduce((sum, name) => sum + score.local(name, parentsOf(name)), 0);
}
