import type { Note } from "../core/note.ts";
import { logChiSquareTail } from "../numeric/tails.ts";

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

/** A test on indices. Variables are in name order, so that nothing depends on the order of the columns. */
export interface TestEngine {
  readonly method: string;
  readonly names: readonly string[];
  /** The same names, in the user's order. */
  readonly nodes: readonly string[];
  readonly rows: number;
  readonly notes: readonly Note[];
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
  return {
    statistic: Math.max(0, statistic),
    pValue: Math.exp(logPValue),
    logPValue,
    df,
    rows,
    testable: true,
  };
}

/** Whether adding some of `optional` to `chosen` could separate x and y. */
export type Prospect = (
  x: number,
  y: number,
  chosen: readonly number[],
  optional: readonly number[],
) => boolean;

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

export function scannerOf(engine: TestEngine, settings: ScanSettings): Scanner {
  return engine.createScanner?.(settings) ?? plainScanner(engine, settings);
}
