import type { Blocks } from "./blocks.ts";
import { checkBlocks } from "./determined.ts";
import type { TestEngine, TestResult } from "./engine.ts";
import { Residuals } from "./residuals.ts";

/** One test of x and y, from the covariances of the given variables, x and y, loaded in that order. */
type BlockTest = (residuals: Residuals, x: number, y: number, given: readonly number[]) => TestResult;

/** The engine of a test that reads nothing but covariances. */
export function blockEngine(method: string, blocks: Blocks, cost: number, test: BlockTest): TestEngine {
  const { names, nodes, notes, rows } = blocks;
  const residuals = new Residuals(blocks);
  return {
    method,
    names,
    nodes,
    notes,
    rows,
    cost,
    measure(x, y, given) {
      residuals.load([...given, x, y]);
      return test(residuals, x, y, given);
    },
    checkDependencies: () => checkBlocks(blocks),
  };
}
