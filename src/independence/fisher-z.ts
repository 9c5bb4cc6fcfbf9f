import { checkOptions } from "../core/options.ts";
import { normalScoresOf } from "../numeric/normal-scores.ts";
import { logChiSquareTail } from "../numeric/tails.ts";
import { isMoments, type Moments } from "../table/moments.ts";
import { numbersOf } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import { blockEngine } from "./block-engine.ts";
import { type Blocks, blocksOf, blocksOfMoments } from "./blocks.ts";
import { handleDetermined } from "./determined.ts";
import { type TestEngine, type TestResult, untestable } from "./engine.ts";
import { GaussianScanner } from "./gaussian-scan.ts";
import type { Residuals } from "./residuals.ts";
import { readSample, type Sample, TEST_KEYS, type TestOptions } from "./sample.ts";
import { type IndependenceTest, testOf } from "./test.ts";

function measurePartial(residuals: Residuals, x: number, y: number, given: readonly number[]): TestResult {
  const { blocks, rows, size, matrix, floors } = residuals;
  const [atX, atY] = [size - 2, size - 1];
  const effectiveRows = rows - given.length - 3;
  if (effectiveRows <= 0 || floors[atX] === 0 || floors[atY] === 0) return untestable(rows);
  residuals.sweep(0, given.length);
  const xx = matrix[atX * size + atX];
  const yy = matrix[atY * size + atY];
  const r = matrix[atY * size + atX] / Math.sqrt(xx) / Math.sqrt(yy);
  if (!(xx * (1 - r * r) > floors[atX] && yy * (1 - r * r) > floors[atY]))
    return handleDetermined(blocks, rows, x, y, given);
  const statistic = Math.atanh(r) * Math.sqrt(effectiveRows);
  const logPValue = logChiSquareTail(statistic * statistic, 1);
  return { statistic, pValue: Math.exp(logPValue), logPValue, df: 1, rows, testable: true };
}

function partialCorrelationEngine(method: string, blocks: Blocks): TestEngine {
  const { rows, correlation, gapped } = blocks;
  const engine = blockEngine(method, blocks, gapped ? 2000 + 40 * rows : 50, measurePartial);
  if (gapped || !correlation) return engine;
  return { ...engine, createScanner: (settings) => new GaussianScanner(correlation, engine, settings) };
}

export function fisherEngine(sample: Sample): TestEngine {
  return partialCorrelationEngine(
    "fisherZ",
    blocksOf(sample, (column, name) => [numbersOf(column, name)]),
  );
}

export function momentsEngine(moments: Moments, options: TestOptions): TestEngine {
  return partialCorrelationEngine("fisherZ", blocksOfMoments(moments, options));
}

/**
 * Tests whether a partial correlation is zero, for numbers that are related linearly.
 * The statistic is atanh(r) √(rows - given - 3), with its sign; the p-value is two-sided.
 *
 * @example
 * fisherZ(students).run("posts", "exam", ["prior"]).pValue;
 * @see Fisher (1924), "The distribution of the partial correlation coefficient", Metron 3, 329–332.
 */
export function fisherZ(data: Data | Moments, options: TestOptions = {}): IndependenceTest {
  checkOptions("fisherZ", options, TEST_KEYS);
  return testOf(isMoments(data) ? momentsEngine(data, options) : fisherEngine(readSample(data, options)));
}

/**
 * Fisher's z on normal scores, for skewed counts and outliers. No increasing change of a column's scale,
 * such as a logarithm, alters it.
 *
 * @see Liu, Lafferty and Wasserman (2009), "The nonparanormal".
 */
export function rankTest(data: Data, options: TestOptions = {}): IndependenceTest {
  checkOptions("rankTest", options, TEST_KEYS);
  const blocks = blocksOf(readSample(data, options), (column, name) =>
    normalScoresOf([numbersOf(column, name)]),
  );
  return testOf(partialCorrelationEngine("rankTest", blocks));
}
