import { describe, expect, it } from "vitest";
import { adjustmentSets, createGraph, findFrontDoor, impliedIndependences, toMag } from "../../src/index.ts";
import { expectRefusal } from "../support/assertions.ts";
import { edgeTexts } from "../support/graphs.ts";

const PAIR = { treatment: "x", outcome: "y" };
const steps = Array.from({ length: 3000 }, (_, at) => `n${String(at).padStart(4, "0")}`);
const path = (names) => names.slice(1).map((name, at) => `${names[at]} --> ${name}`);

describe("a path through 3,000 nodes", () => {
  const mediated = createGraph({
    edges: [...path(["x", ...steps, "y"]), "h --> x", "h --> y"],
    latent: ["h"],
  });

  it("needs one of them as a front door", () => {
    expect(findFrontDoor(mediated, PAIR)).toEqual({ mediators: [steps.at(-1)], adjustFor: [] });
  });

  it("is closed by each of them as a back door", () => {
    const graph = createGraph({ edges: [...path([...steps, "y"]), `${steps[0]} --> x`, "x --> y"] });
    expect(adjustmentSets(graph, PAIR)).toEqual(steps.map((name) => [name]));
  });

  it("gains one edge from a hidden cause of its ends", () => {
    expect(edgeTexts(toMag(mediated))).toEqual([...path(["x", ...steps, "y"]), "x --> y"].sort());
  });

  it("has too many independences to list", () => {
    expectRefusal(() => impliedIndependences(mediated), "limit-exceeded", "isDSeparated");
  });
});
