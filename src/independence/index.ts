export type { TestInput } from "./choose.ts";
export { chiSquare, gSquare } from "./discrete.ts";
export type { TestResult } from "./engine.ts";
export { fisherZ, rankTest } from "./fisher-z.ts";
export { mixedTest } from "./mixed.ts";
export { nonlinearTest } from "./nonlinear.ts";
export { dSeparationOracle } from "./oracle.ts";
export type { TestOptions } from "./sample.ts";
export { type CustomTest, customTest, type IndependenceTest } from "./test.ts";
