export type { TestInput } from "./choose.ts";
export { chiSquare, gSquare } from "./discrete.ts";
export { fisherZ, rankTest } from "./fisher-z.ts";
export { mixedTest } from "./mixed.ts";
export { nonlinearTest } from "./nonlinear.ts";
export type { TestOptions } from "./sample.ts";
export {
  type CustomTest,
  customTest,
  dSeparationOracle,
  type IndependenceTest,
  type TestResult,
} from "./test.ts";
