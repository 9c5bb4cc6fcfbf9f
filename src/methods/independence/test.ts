// What a test of independence is to users and to searches, with custom tests and the d-separation oracle.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, compareText } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { aFlag, aNameList, aNumber, aText, checkValue, isRecord } from "../../core/schema.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import { type Graph, nodeFinder } from "../../graph/graph.ts";
import { reachFrom, readAcyclic } from "../../graph/links.ts";
import { areSeparated } from "../../graph/separation.ts";
import { logChiSquareTail } from "../../numeric/distributions/tails.ts";
import type { TestVariables } from "./sample.ts";

/** The outcome of one test of conditional independence. */
export interface TestResult {
  readonly statistic: number;
  readonly pValue: number;
  /** The natural logarithm of the p-value, which stays exact where the p-value underflows to 0. */
  readonly logPValue: number;
  readonly df: number;
  /** The rows that this test used; 0 for a test that uses no data. */
  readonly rows: number;
  /** False when the data leave no degrees of freedom. The p-value is then 1, and is no evidence. */
  readonly testable: boolean;
}

/**
 * Receives each separating set, in an array that is reused, with a score that rises with the p-value among sets
 * of one size. Returns true to stop the scan.
 */
export type Visit = (subset: readonly number[], score: number) => boolean;

/** Runs many tests at one significance level. */
export interface Scanner {
  /** The tests run so far, and how many of them the data could not answer. */
  readonly tally: { tests: number; untestable: number };
  /**
   * Visits the subsets of `candidates` of one size that separate x and y. Returns whether `visit` stopped it.
   * @param leading - Only subsets that hold one of this many first candidates are tried.
   */
  scan(
    x: number,
    y: number,
    candidates: readonly number[],
    size: number,
    leading: number,
    visit: Visit,
  ): boolean;
  /** The p-value behind a score. */
  pValue(score: number, size: number): number;
}

export interface ScanSettings {
  /** A p-value above this separates. */
  readonly alpha: number;
  readonly untestable: "keep" | "independent";
}

/** A test on the positions of its variables. */
export interface TestEngine extends TestVariables {
  readonly method: string;
  /** Roughly the arithmetic steps in one test, from which searches set their default work limit. */
  readonly cost: number;
  measure(x: number, y: number, given: readonly number[]): TestResult;
  /** A faster way than calling `measure` on each subset. */
  createScanner?(settings: ScanSettings): Scanner;
  /** Refuses variables that are exact functions of others, which would mislead a search. */
  checkDependencies?(): void;
}

export function untestable(rows: number): TestResult {
  return { statistic: 0, pValue: 1, logPValue: 0, df: 0, rows, testable: false };
}

export function chiSquareResult(statistic: number, df: number, rows: number): TestResult {
  if (df <= 0) return untestable(rows);
  const logPValue = logChiSquareTail(statistic, df);
  const pValue = Math.exp(logPValue);
  return { statistic: Math.max(0, statistic), pValue, logPValue, df, rows, testable: true };
}

/** Whether adding some of `optional` to `chosen` could separate x and y. */
type Prospect = (x: number, y: number, chosen: readonly number[], optional: readonly number[]) => boolean;

/**
 * The scanner that any test can use: one `measure` for each subset.
 * @param maySeparate - Lets a test that can foresee failure skip whole families of subsets.
 */
export function plainScanner(
  engine: Pick<TestEngine, "measure">,
  settings: ScanSettings,
  maySeparate?: Prospect,
): Scanner {
  const tally = { tests: 0, untestable: 0 };
  const separates = (result: TestResult) => {
    tally.tests++;
    if (result.testable) return result.pValue > settings.alpha;
    tally.untestable++;
    return settings.untestable === "independent";
  };
  return {
    tally,
    pValue: (score) => score,
    scan(x, y, candidates, size, leading, visit) {
      const subset: number[] = [];
      const extend = (start: number, end: number): boolean => {
        if (subset.length === size) {
          const result = engine.measure(x, y, subset);
          return separates(result) && visit(subset, result.pValue);
        }
        const last = Math.min(end, candidates.length - (size - subset.length) + 1);
        for (let i = start; i < last; i++) {
          if (maySeparate?.(x, y, subset, candidates.slice(i)) === false) break;
          subset.push(candidates[i]);
          if (extend(i + 1, candidates.length)) return true;
          subset.pop();
        }
        return false;
      };
      return extend(0, leading);
    },
  };
}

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

// These two run on every call of a test or score, so they build a schema only to word a fault.

export const checkName = (argument: string, value: unknown): string =>
  typeof value === "string" ? value : checkValue(argument, value, aText());

export const checkNames = (argument: string, value: unknown): readonly string[] =>
  Array.isArray(value) && value.every((name) => typeof name === "string")
    ? value
    : checkValue(argument, value, aNameList());

/** Wraps an engine in the checks of names that `run` needs. */
export function testOf(engine: TestEngine): IndependenceTest {
  const find = nodeFinder(engine.names, "variable", "unknown-column");
  const run = (x: string, y: string, given: readonly string[] = []): TestResult => {
    const ends = [checkName("x", x), checkName("y", y)].map(find);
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

const logOfPValue = (pValue: number) => Math.max(LOG_OF_ZERO, Math.log(pValue));

/** The result of a test that gives nothing but a p-value. */
function resultOfPValue(pValue: number): TestResult {
  return { statistic: 0, pValue, logPValue: logOfPValue(pValue), df: 0, rows: 0, testable: true };
}

function readAnswer(answer: unknown, describe: () => string): TestResult {
  const fields = isRecord(answer) ? answer : { pValue: answer };
  const { pValue } = fields;
  const rows = (fields.rows ?? 0) as number;
  const testable = fields.testable ?? true;
  if (!Number.isFinite(rows)) checkValue("The test's rows", rows, aNumber());
  if (testable !== true && !checkValue("The test's testable", testable, aFlag())) return untestable(rows);
  if (typeof pValue !== "number" || !(pValue >= 0 && pValue <= 1)) {
    throw new CausalError(
      "invalid-value",
      `The test of ${describe()} gave the p-value ${quote(pValue)}. Return a number from 0 to 1, or testable: false.`,
    );
  }
  const finite = (value: unknown, otherwise: number) => (Number.isFinite(value) ? Number(value) : otherwise);
  const logPValue = finite(fields.logPValue, logOfPValue(pValue));
  const [statistic, df] = [finite(fields.statistic, 0), finite(fields.df, 0)];
  return { statistic, pValue, logPValue, df, rows, testable: true };
}

/** The engine of a built-in test, or one that calls a user's `run` and checks each answer. */
export function engineOf(test: CustomTest): TestEngine {
  if (!isTest(test)) {
    throw new CausalError("invalid-option", `A test needs names and a run function, got ${quote(test)}.`);
  }
  const nodes = [...checkValue("The test's names", test.names, aNameList())];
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
 *
 * @example
 * ```ts
 * const gaussian = fisherZ(data);
 * const own = customTest({ names: gaussian.names, run: (x, y, given) => gaussian.run(x, y, given).pValue });
 * pc(own).graph;
 * ```
 */
export function customTest(test: CustomTest): IndependenceTest {
  return testOf(engineOf(test));
}

/**
 * A perfect test, read off a DAG: the p-value is 1 where d-separation holds and 0 elsewhere. It knows only the
 * measured nodes, and takes `<->` as a hidden common cause. Use it to see what a search could find at best.
 *
 * @example
 * ```ts
 * pc(dSeparationOracle(dag)).graph; // the same as toCpdag(dag), if nothing is hidden
 * ```
 */
export function dSeparationOracle(dag: Graph): IndependenceTest {
  const links = readAcyclic(dag, "dSeparationOracle", ["-->", "<->"]);
  const { graph, find } = links;
  const nodes = graph.nodes.filter((name) => !graph.latent.includes(name));
  const names = [...nodes].sort(compareText);
  const places = names.map(find);
  const inDag = (variables: readonly number[]) => variables.map((variable) => places[variable]);
  const separates = (x: number, y: number, given: readonly number[]) =>
    areSeparated(links, [places[x]], [places[y]], inDag(given));
  // If any allowed set separates, the one of all allowed ancestors does (Tian, Paz and Pearl 1998).
  const maySeparate: Prospect = (x, y, chosen, optional) => {
    const isAncestor = reachFrom(links.parents, inDag([x, y, ...chosen]));
    return separates(x, y, [...chosen, ...optional.filter((node) => isAncestor[places[node]])]);
  };
  const engine: TestEngine = {
    method: "dSeparationOracle",
    names,
    nodes,
    rows: 0,
    notes: [],
    cost: 200,
    measure: (x, y, given) => resultOfPValue(separates(x, y, given) ? 1 : 0),
    createScanner: (settings) => plainScanner(engine, settings, maySeparate),
  };
  return testOf(engine);
}
