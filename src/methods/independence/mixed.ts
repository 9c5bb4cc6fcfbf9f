import { parseOptions } from "../../core/schema.ts";
import { isMoments, type Moments } from "../../data/moments.ts";
import type { Data } from "../../data/table/types.ts";
import { RANK_TOLERANCE } from "../../numeric/linalg/cholesky.ts";
import {
  type Blocks,
  blockEngine,
  blocksOf,
  blocksOfMoments,
  handleDetermined,
  type PartialCovariances,
} from "./blocks.ts";
import { readSample, type TestOptions, type TestSample, testFields } from "./sample.ts";
import {
  chiSquareResult,
  type IndependenceTest,
  type TestEngine,
  type TestResult,
  testOf,
  untestable,
} from "./test.ts";

function measureBlocks(
  partial: PartialCovariances,
  x: number,
  y: number,
  given: readonly number[],
): TestResult {
  const { blocks, rows, size } = partial;
  const atY = size - blocks.members[y].length;
  const atX = atY - blocks.members[x].length;
  if (rows <= size + 1 || partial.isConstant(atX, atY) || partial.isConstant(atY, size))
    return untestable(rows);
  partial.sweep(0, atX);
  const rankOfY = partial.sweep(atY, size, partial.matrix.slice(0, size * size));
  const beforeX = partial.logDeterminant;
  const rankOfX = partial.sweep(atX, atY);
  const shared = rankOfY - partial.sweep(atY, size);
  if (shared >= Math.min(rankOfX, rankOfY)) return handleDetermined(blocks, rows, x, y, given);
  // A level that x and y have in common is overwhelming evidence, but not infinite.
  const afterX = partial.logDeterminant + shared * Math.log(RANK_TOLERANCE);
  return chiSquareResult(rows * (beforeX - afterX), rankOfX * rankOfY, rows);
}

function likelihoodRatioEngine(blocks: Blocks): TestEngine {
  const typicalSize = (5 * blocks.width) / blocks.names.length;
  const cost = 1000 + typicalSize ** 3 / 3 + (blocks.gapped ? 8 * typicalSize * blocks.rows : 0);
  return blockEngine("mixedTest", blocks, cost, measureBlocks);
}

export function mixedEngine(sample: TestSample): TestEngine {
  return likelihoodRatioEngine(blocksOf(sample));
}

/**
 * Tests independence among numbers and categories together, by the degenerate Gaussian likelihood ratio. A category
 * becomes dummies, and the statistic is rows × ln(|Sx| |Sy| / |Sxy|) on the residual covariances of x, y and both.
 *
 * @example
 * ```ts
 * mixedTest(students, { columns: ["track", "exam", "prior"] }).run("track", "exam", ["prior"]).pValue;
 * ```
 * @see Andrews, Ramsey and Cooper (2019), "Learning high-dimensional directed acyclic graphs with mixed data-types".
 */
export function mixedTest(data: Data | Moments, options: TestOptions = {}): IndependenceTest {
  parseOptions("mixedTest", options, testFields());
  return testOf(
    isMoments(data)
      ? likelihoodRatioEngine(blocksOfMoments(data, options))
      : mixedEngine(readSample(data, options)),
  );
}
