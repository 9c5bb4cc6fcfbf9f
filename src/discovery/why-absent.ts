import { CausalError } from "../core/error.ts";
import { compareText, indexOfName } from "../core/names.ts";
import { isRecord } from "../core/options.ts";
import { quote, quoteAll } from "../core/wording.ts";
import { formatEdge } from "../graph/graph.ts";
import type { Absence, ConstraintResult } from "./constraint-result.ts";
import { trianglePlace } from "./constraint-skeleton.ts";

function checkApart(result: ConstraintResult, x: string, y: string): void {
  if (x === y) throw new CausalError("invalid-option", `x and y are both ${quote(x)}. Name two variables.`);
  const edge = result.graph.edges.find(
    ({ from, to }) => (from === x && to === y) || (from === y && to === x),
  );
  if (edge === undefined) return;
  throw new CausalError(
    "invalid-option",
    `The graph has ${quote(formatEdge(edge))}. Name a pair without an edge.`,
  );
}

/**
 * Says why a result of `pc` or `fci` has no edge between two variables. It also reads a result parsed from JSON.
 * @example
 * whyAbsent(pc(students), "logins", "exam"); // { given: ["prior"], pValue: 0.62, ... }
 */
export function whyAbsent(result: ConstraintResult, x: string, y: string): Absence {
  if (!isRecord(result) || !Array.isArray(result.separations) || !Array.isArray(result.marginalPValues)) {
    throw new CausalError(
      "invalid-option",
      `whyAbsent takes a whole result of pc or fci, got ${quote(result)}.`,
    );
  }
  const names = [...result.graph.nodes].sort(compareText);
  const [a, b] = [x, y].map((name) => indexOfName(name, names, "variable"));
  checkApart(result, x, y);
  const [first, second] = a < b ? [x, y] : [y, x];
  const { given, pValue } = result.separations.find((found) => found.x === first && found.y === second) ?? {
    given: [],
    pValue: result.marginalPValues[trianglePlace(a, b)],
  };
  const pair = quoteAll([x, y]);
  if (pValue === 0) {
    const message = `The knowledge rules out an edge between ${pair} in either direction.`;
    return { kind: "absence", x, y, reason: "forbidden", given: null, pValue: null, message, notes: [] };
  }
  const condition = given.length > 0 ? ` given ${quoteAll(given)}` : "";
  const message = `${pair} look independent${condition} (p = ${pValue.toPrecision(2)}). A weak effect could still be there.`;
  return { kind: "absence", x, y, reason: "independent", given, pValue, message, notes: [] };
}
