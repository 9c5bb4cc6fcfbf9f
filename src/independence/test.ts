import { CausalError } from "../core/error.ts";
import { checkDistinct, compareText } from "../core/names.ts";
import type { Note } from "../core/note.ts";
import { checkFlag, checkNames, checkNumber, checkText, isRecord } from "../core/options.ts";
import { quote, quoteAll } from "../core/wording.ts";
import { nodeFinder } from "../graph/graph.ts";
import { type TestEngine, type TestResult, untestable } from "./engine.ts";

/** A test of conditional independence, bound to its data. Searches take one in place of data. */
export interface IndependenceTest {
  readonly kind: "independenceTest";
  /** The function that made it, such as `"fisherZ"`. */
  readonly method: string;
  /** The variables that it can test. */
  readonly names: readonly string[];
  readonly notes: readonly Note[];
  /** Tests whether `x` and `y` are independent once `given` is known. The order of the names has no effect. */
  run(x: string, y: string, given?: readonly string[]): TestResult;
}

/** A user's own test. */
export interface CustomTest {
  readonly names: readonly string[];
  /** Returns a p-value, or an object with one. Set `testable: false` where the data cannot tell. */
  run(x: string, y: string, given: string[]): number | (Partial<TestResult> & { readonly pValue: number });
}

/** The engine rides on `run`, so that a test whose `run` a user has wrapped is called through the wrapper. */
type EngineRun = IndependenceTest["run"] & { readonly engine?: TestEngine };

/** Stands for the logarithm of a p-value of exactly 0, since results hold no Infinity. */
const LOG_OF_ZERO = -745;

/** Wraps an engine in the checks of names that `run` needs. */
export function testOf(engine: TestEngine): IndependenceTest {
  const find = nodeFinder(engine.names, "variable", "unknown-column");
  const run = (x: string, y: string, given: readonly string[] = []): TestResult => {
    const ends = [checkText("x", x), checkText("y", y)].map(find);
    const conditions = [...new Set(checkNames("given", given))].map(find).sort((a, b) => a - b);
    const repeated = x === y ? x : [x, y].find((name) => given.includes(name));
    if (repeated !== undefined) {
      const message = `${quote(repeated)} has two roles in one test. x, y and the given variables must differ.`;
      throw new CausalError("invalid-option", message);
    }
    return engine.measure(Math.min(...ends), Math.max(...ends), conditions);
  };
  const { method, nodes, notes } = engine;
  return { kind: "independenceTest", method, names: [...nodes], notes, run: Object.assign(run, { engine }) };
}

export function isTest(value: unknown): value is CustomTest {
  return isRecord(value) && typeof value.run === "function";
}

/** The result of a test that gives nothing but a p-value. */
export function resultOfPValue(pValue: number): TestResult {
  const logPValue = Math.max(LOG_OF_ZERO, Math.log(pValue));
  return { statistic: 0, pValue, logPValue, df: 0, rows: 0, testable: true };
}

function readAnswer(answer: unknown, describe: () => string): TestResult {
  const fields = isRecord(answer) ? answer : { pValue: answer };
  const rows = checkNumber("The test's rows", fields.rows ?? 0);
  if (!checkFlag("The test's testable", fields.testable ?? true)) return untestable(rows);
  const { pValue } = fields;
  if (typeof pValue !== "number" || !(pValue >= 0 && pValue <= 1)) {
    throw new CausalError(
      "invalid-value",
      `The test of ${describe()} gave the p-value ${quote(pValue)}. Return a number from 0 to 1, or testable: false.`,
    );
  }
  const finite = (value: unknown, otherwise: number) => (Number.isFinite(value) ? Number(value) : otherwise);
  const logPValue = finite(fields.logPValue, resultOfPValue(pValue).logPValue);
  return {
    statistic: finite(fields.statistic, 0),
    pValue,
    logPValue,
    df: finite(fields.df, 0),
    rows,
    testable: true,
  };
}

/** The engine of a built-in test, or one that calls a user's `run` and checks each answer. */
export function engineOf(test: CustomTest): TestEngine {
  if (!isTest(test)) {
    throw new CausalError("invalid-option", `A test needs names and a run function, got ${quote(test)}.`);
  }
  const nodes = [...checkNames("The test's names", test.names)];
  checkDistinct(nodes, "the test's names");
  const names = [...nodes].sort(compareText);
  const { engine } = test.run as EngineRun;
  if (engine?.names.length === names.length && engine.names.every((name, i) => name === names[i]))
    return { ...engine, nodes };
  return {
    method: "customTest",
    names,
    nodes,
    rows: 0,
    notes: [],
    cost: 5000,
    measure(x, y, given) {
      const conditions = given.map((node) => names[node]).sort(compareText);
      const describe = () => `${quoteAll([names[x], names[y]])} given ${quoteAll(conditions) || "nothing"}`;
      return readAnswer(test.run(names[x], names[y], conditions), describe);
    },
  };
}

/**
 * Makes a test from your own function, with checks of its arguments and answers.
 * @example
 * pc(customTest({ names, run: (x, y, given) => myPValue(x, y, given) }));
 */
export function customTest(test: CustomTest): IndependenceTest {
  return testOf(engineOf(test));
}
