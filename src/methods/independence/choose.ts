// Picks the test that suits the input of a constraint-based search.

import { CausalError } from "../../core/error.ts";
import { isRecord } from "../../core/schema.ts";
import { isMoments, type Moments } from "../../data/moments.ts";
import type { Data } from "../../data/table/types.ts";
import { discreteEngine } from "./discrete.ts";
import { fisherEngine, momentsEngine } from "./fisher-z.ts";
import { mixedEngine } from "./mixed.ts";
import { readSample, refuseUntestable, type TestOptions, type TestSample } from "./sample.ts";
import { type CustomTest, engineOf, isTest, type TestEngine } from "./test.ts";

/** What a constraint-based search reads: data, moments or a test. */
export type TestInput = Data | Moments | CustomTest;

/** The variables of an input, with a way to test any few of them without touching the rest. */
export interface TestSource extends Pick<TestEngine, "names" | "nodes"> {
  /** The test on some of the variables, given as ascending positions in `names`. */
  restrict(variables: readonly number[]): TestEngine;
}

/** Fisher's z for numbers, G² for categories, and otherwise the mixed test. */
function suitableEngine({ columns, names, rows, gaps }: TestSample): (sample: TestSample) => TestEngine {
  // In a small table, ids pass for a category, and would keep an edge to everything.
  const ids = columns.findIndex(
    (column) => "codes" in column && column.levels.length >= rows && new Set(column.codes).size === rows,
  );
  if (ids >= 0) refuseUntestable(names[ids]);
  const has = (type: string) => columns.some((column) => column.type === type);
  if (!has("number") && gaps !== "ml") return (sample) => discreteEngine(sample, "gSquare");
  return has("category") ? mixedEngine : fisherEngine;
}

function checkNotScore(input: unknown): void {
  if (!isRecord(input) || typeof input.local !== "function") return;
  throw new CausalError(
    "invalid-option",
    "Got a score where data, moments or a test is needed. Give a score to ges or boss.",
  );
}

/** The given test, or the one that suits the columns. */
export function chooseEngine(input: TestInput, options: TestOptions): TestEngine {
  if (isTest(input)) {
    const misplaced = (["columns", "missing"] as const).find((key) => options[key] !== undefined);
    if (misplaced === undefined) return engineOf(input);
    throw new CausalError("invalid-option", `With a test, give the option ${misplaced} to the test itself.`);
  }
  if (isMoments(input)) return momentsEngine(input, options);
  checkNotScore(input);
  const sample = readSample(input, options);
  return suitableEngine(sample)(sample);
}

function restrictEngine(engine: TestEngine, variables: readonly number[]): TestEngine {
  const { method, rows, notes, cost } = engine;
  const names = variables.map((variable) => engine.names[variable]);
  const measure: TestEngine["measure"] = (x, y, given) =>
    engine.measure(
      variables[x],
      variables[y],
      given.map((variable) => variables[variable]),
    );
  return { method, rows, notes, cost: Math.max(cost, 1000), names, nodes: names, measure };
}

/** As `chooseEngine`, but data is not reduced to the covariances of all pairs. */
export function chooseSource(input: TestInput, options: TestOptions): TestSource {
  // Full-information moments depend on every column, so they cannot be had piece by piece.
  if (isTest(input) || isMoments(input) || options.missing === "ml") {
    const engine = chooseEngine(input, options);
    const { names, nodes } = engine;
    return { names, nodes, restrict: (variables) => restrictEngine(engine, variables) };
  }
  checkNotScore(input);
  const sample = readSample(input, options);
  const createEngine = suitableEngine(sample);
  return {
    names: sample.names,
    nodes: sample.nodes,
    restrict(variables) {
      const names = variables.map((variable) => sample.names[variable]);
      const columns = variables.map((variable) => sample.columns[variable]);
      return createEngine({ ...sample, names, nodes: names, columns, progress: {} });
    },
  };
}
