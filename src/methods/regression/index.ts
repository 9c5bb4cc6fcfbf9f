export type { Family } from "../../model/glm.ts";
export type { Estimate, JointTest } from "../../model/inference.ts";
export { fitRegression } from "./fit.ts";
export {
  predictRegression,
  type RegressionEffect,
  type RegressionEffectOptions,
  regressionEffect,
} from "./predict.ts";
export type { Coefficient, Regression, RegressionErrorType, RegressionOptions } from "./types.ts";
