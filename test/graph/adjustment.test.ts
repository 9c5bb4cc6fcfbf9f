import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { createGraph } from "../../src/graph/graph.ts";
import {
  adjustmentSets,
  canonicalAdjustmentSet,
  isAdjustmentSet,
  optimalAdjustmentSet,
  possibleParentSets,
} from "../../src/graph/identify/adjustment.ts";
import { findFrontDoor, identifyEffect } from "../../src/graph/identify/identify.ts";
import { findInstruments } from "../../src/graph/identify/instruments.ts";
import { listDags, toCpdag } from "../../src/graph/orient/equivalence.ts";
import { toPag } from "../../src/graph/orient/pag.ts";
import { isDSeparated } from "../../src/graph/separation.ts";
import { deepFreeze, expectPlainData, expectRefusal } from "../support/assertions.ts";

const graphOf = (text, latent = []) => deepFreeze(createGraph({ edges: text.split(", "), latent }));
const XY = { treatment: "x", outcome: "y" };
const subsetsOf = (items) =>
  Array.from({ length: 2 ** items.length }, (_, bits) => items.filter((_, i) => (bits >> i) & 1));
const asText = (sets) => sets.map((set) => [...set].sort().join()).sort();
const minimalOf = (sets) =>
  sets.filter(
    (set) => !sets.some((other) => other.length < set.length && other.every((node) => set.includes(node))),
  );

function randomDag(seed, size, density, hidden = 0) {
  const random = createRandom(seed, "adjustment");
  const order = random.shuffle(Array.from({ length: size }, (_, i) => `v${i}`));
  const edges = order.flatMap((from, i) =>
    order
      .slice(i + 1)
      .filter(() => random.uniform() < density)
      .map((to) => [from, to]),
  );
  const latent = order.slice(0, hidden);
  const [i, j] = random
    .shuffle([...order.keys()].slice(hidden))
    .slice(0, 2)
    .sort((a, b) => (seed % 7 === 0 ? b - a : a - b));
  const query = { treatment: order[i], outcome: order[j] };
  const others = order.filter((node) => ![...latent, order[i], order[j]].includes(node));
  return { dag: createGraph({ nodes: [...order].sort(), edges, latent }), query, others, order, random };
}

function below(dag, starts) {
  const reached = new Set(starts);
  for (const node of reached) for (const { from, to } of dag.edges) if (from === node) reached.add(to);
  return reached;
}

/** The adjustment criterion, straight from its definition. */
function criterion(dag, { treatment, outcome, effect }) {
  const carriers = [...below(dag, [treatment])].filter(
    (node) => node !== treatment && below(dag, [node]).has(outcome),
  );
  const forbidden = below(dag, effect === "direct" ? [outcome] : carriers);
  const ends = effect === "direct" ? [outcome] : carriers;
  const cut = { ...dag, edges: dag.edges.filter(({ from, to }) => from !== treatment || !ends.includes(to)) };
  return {
    cut,
    carriers,
    holds: (set) => !set.some((node) => forbidden.has(node)) && isDSeparated(cut, treatment, outcome, set),
  };
}

function expectValidSets(graph, query, others, valid) {
  const accepted = subsetsOf(others).filter((adjustFor) => isAdjustmentSet(graph, { ...query, adjustFor }));
  const label = JSON.stringify([graph.edges, query]);
  expect(asText(accepted), label).toEqual(asText(valid));
  expect(asText(adjustmentSets(graph, query)), label).toEqual(asText(minimalOf(valid)));
  for (const set of [canonicalAdjustmentSet(graph, query), optimalAdjustmentSet(graph, query)]) {
    if (valid.length === 0) expect(set, label).toBeNull();
    else expect(asText(valid), label).toContain(set.join());
  }
}

describe("adjustment sets against trying every subset", () => {
  it("in DAGs with latent variables, for total and direct effects", () => {
    for (let seed = 0; seed < 120; seed++) {
      const { dag, query, others } = randomDag(seed, 8, 0.35, seed % 3);
      const asked = { ...query, effect: seed % 2 ? "direct" : "total" };
      expectValidSets(dag, asked, others, subsetsOf(others).filter(criterion(dag, asked).holds));
    }
  });

  it("in classes, with and without knowledge: valid means valid in every member", () => {
    const tally = { identified: 0, open: 0 };
    for (let seed = 0; seed < 250; seed++) {
      const { dag, query, others, random } = randomDag(seed, 6, 0.45);
      const required = dag.edges
        .filter(() => seed % 2 && random.uniform() < 0.2)
        .map(({ from, to }) => [from, to]);
      const pattern = toCpdag(dag, { knowledge: { required } });
      const members = listDags(pattern);
      const criteria = members.map((member) => criterion(member, query));
      const valid = subsetsOf(others).filter((set) => criteria.every(({ holds }) => holds(set)));
      expectValidSets(pattern, query, others, valid);
      tally[valid.length > 0 ? "identified" : "open"]++;
      const direct = { ...query, effect: "direct" };
      for (const set of adjustmentSets(pattern, direct))
        expect(members.every((member) => criterion(member, direct).holds(set))).toBe(true);
      const parentSets = members.map(({ edges }) =>
        edges.filter(({ to }) => to === query.treatment).map(({ from }) => from),
      );
      expect(asText(possibleParentSets(pattern, query.treatment))).toEqual([...new Set(asText(parentSets))]);
    }
    expect(Math.min(tally.identified, tally.open)).toBeGreaterThan(50);
  });

  it("in PAGs: every set that is accepted is valid in the DAG behind it", () => {
    let identified = 0;
    for (let seed = 0; seed < 400; seed++) {
      const { dag, query: anyPair, order } = randomDag(seed, 9, 0.33, 2);
      const pag = toPag(dag);
      // Few random pairs have an effect that a PAG settles, so half of the questions start at one of its arrows.
      const arrow = seed % 2 && pag.edges.find(({ type }) => type === "-->");
      const query = arrow ? { treatment: arrow.from, outcome: [...below(dag, [arrow.to])].at(-1) } : anyPair;
      const others = order.slice(2).filter((node) => !Object.values(query).includes(node));
      for (const effect of ["total", "direct"]) {
        const { holds, carriers } = criterion(dag, { ...query, effect });
        const asked = { ...query, effect, pag: true };
        const sets = [
          ...adjustmentSets(pag, asked),
          canonicalAdjustmentSet(pag, asked),
          optimalAdjustmentSet(pag, asked),
        ].filter(Boolean);
        for (const set of sets) expect(holds(set), JSON.stringify([dag.edges, asked, set])).toBe(true);
        if (effect === "total" && sets.length > 0 && carriers.length > 0) {
          identified++;
          const accepted = subsetsOf(others).filter((adjustFor) =>
            isAdjustmentSet(pag, { ...asked, adjustFor }),
          );
          expect(accepted.every(holds)).toBe(true);
        }
      }
    }
    expect(identified).toBeGreaterThan(30);
  });
});

describe("adjustment sets", () => {
  it("trusts an arrow of a PAG only if it is visible", () => {
    expect(adjustmentSets(graphOf("a o-> x, x --> y"), XY)).toEqual([[]]);
    expect(adjustmentSets(graphOf("a o-> x, x --> y, a o-> y"), XY)).toEqual([]);
    expect(adjustmentSets(graphOf("x --> y"), { ...XY, pag: true })).toEqual([]);
    expect(adjustmentSets(graphOf("a o-> x, b o-> x, b --> y, x --> y, c o-o b"), XY)).toEqual([["b"]]);
  });

  it("assumes nothing about an undirected edge that the graph could have directed", () => {
    const graph = graphOf("w --> x, x --- z, z --> y, x --> y");
    expect(adjustmentSets(graph, XY)).toEqual([]);
    expect(possibleParentSets(graph, "x")).toEqual([["w"], ["w", "z"]]);
  });

  it("tells the canonical and optimal sets from the minimal one", () => {
    const graph = graphOf("i --> x, c --> x, c --> y, p --> m, x --> m, m --> y");
    expect(adjustmentSets(graph, XY)).toEqual([["c"]]);
    expect(canonicalAdjustmentSet(graph, XY)).toEqual(["c", "i", "p"]);
    expect(optimalAdjustmentSet(graph, XY)).toEqual(["c", "p"]);
  });

  it("lists thousands of sets, and refuses billions unless given a limit", () => {
    const paths = (count) =>
      graphOf(
        [
          "x --> y",
          ...Array.from({ length: count }, (_, i) => `a${i} --> x, a${i} --> b${i}, b${i} --> y`),
        ].join(", "),
      );
    expect(new Set(asText(adjustmentSets(paths(12), XY))).size).toBe(2 ** 12);
    expectRefusal(() => adjustmentSets(paths(49), XY), "limit-exceeded", "limit");
    const some = adjustmentSets(paths(49), { ...XY, limit: 3 });
    expect(some.map((adjustFor) => isAdjustmentSet(paths(49), { ...XY, adjustFor }))).toEqual([
      true,
      true,
      true,
    ]);
  });

  it("refuses bad questions", () => {
    const graph = graphOf("u --> x, x --> y, __proto__ --> x, __proto__ --> y", ["u"]);
    expect(adjustmentSets(graph, XY)).toEqual([["__proto__"]]);
    expectRefusal(() => adjustmentSets(graph, { treatment: "x", outcome: "z" }), "unknown-name", '"z"');
    expectRefusal(() => adjustmentSets(graph, { treatment: "x", outcome: "x" }), "invalid-option");
    expectRefusal(() => adjustmentSets(graph, { treatment: "u", outcome: "y" }), "invalid-option", "latent");
    expectRefusal(() => adjustmentSets(graph, { exposure: "x", outcome: "y" }), "unknown-option");
    expectRefusal(() => isAdjustmentSet(graph, XY), "invalid-option", "adjustFor");
    expectRefusal(() => adjustmentSets(graphOf("x --> y, y --> z, z --> x"), XY), "cyclic-graph");
  });
});

describe("instruments", () => {
  it("agree with trying every subset", () => {
    let found = 0;
    for (let seed = 0; seed < 150; seed++) {
      const { dag, query, others } = randomDag(seed, 9, 0.33, 1);
      const { cut, carriers } = criterion(dag, query);
      const upstream =
        carriers.length > 0 ? others.filter((node) => !below(dag, [query.treatment]).has(node)) : [];
      const works = (node) => (set) =>
        !isDSeparated(dag, node, query.treatment, set) && isDSeparated(cut, node, query.outcome, set);
      const expected = [...upstream]
        .sort()
        .map((node) => [
          node,
          asText(minimalOf(subsetsOf(upstream.filter((other) => other !== node)).filter(works(node)))),
        ])
        .filter(([, sets]) => sets.length > 0);
      expect(
        findInstruments(dag, query).instruments.map(({ instrument, minimalGiven }) => [
          instrument,
          asText(minimalGiven),
        ]),
      ).toEqual(expected);
      found += expected.length;
    }
    expect(found).toBeGreaterThan(30);
  });

  it("says when the work limit cut a large search short", () => {
    const { dag, order } = randomDag(1, 100, 0.05);
    const { from: treatment, to: outcome } = dag.edges.find(({ from }) => order.indexOf(from) > 70);
    const { complete, notes } = findInstruments(dag, { treatment, outcome });
    expect([complete, notes[0].code]).toEqual([false, "limit-reached"]);
  });
});

describe("the front door", () => {
  it("needs mediators that carry everything and are unconfounded", () => {
    const classic = "x <-> y, x --> m, m --> y";
    expect(findFrontDoor(graphOf(classic), XY)).toEqual({ mediators: ["m"], adjustFor: [] });
    expect(findFrontDoor(graphOf(`${classic}, x --> n, n --> y`), XY).mediators).toEqual(["m", "n"]);
    expect(findFrontDoor(graphOf(`${classic}, c --> m, c --> y`), XY)).toEqual({
      mediators: ["m"],
      adjustFor: ["c"],
    });
    expect(findFrontDoor(graphOf("x <-> y, x --> m, m --> n, n --> y"), XY).mediators).toHaveLength(1);
    for (const flaw of ["x --> y", "m <-> y", "x <-> m"])
      expect(findFrontDoor(graphOf(`${classic}, ${flaw}`), XY)).toBeNull();
    expect(findFrontDoor(graphOf(classic, ["m"]), XY)).toBeNull();
  });
});

describe("identifyEffect", () => {
  it.each([
    ["x --> y", "noAdjustmentNeeded"],
    ["y --> x", "noEffect"],
    ["c --> x, c --> y, x --> y", "adjustment"],
    ["x <-> y, x --> m, m --> y", "frontDoor"],
    ["x <-> y, x --> y, z --> x", "instrument"],
    ["x <-> y, x --> y", "notIdentified"],
    ["x --- y", "uncertainEdge"],
    ["x o-> y", "uncertainEdge"],
  ])("reads %s as %s", (edges, status) => {
    const result = identifyEffect(graphOf(edges), XY);
    expect(result.status).toBe(status);
    expectPlainData(result);
  });
});
