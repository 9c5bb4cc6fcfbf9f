export {
  abduct,
  type CounterfactualDistribution,
  counterfactual,
  counterfactualCohort,
  counterfactualDistribution,
  type DistributionOptions,
  type Distributions,
  type NumberDistribution,
  simulateIntervention,
} from "./counterfactual.ts";
export { type FitScmOptions, fitScm } from "./fit-scm.ts";
export type { Intervention } from "./intervention.ts";
export type { ScmRow, ScmValues } from "./model.ts";
export type { AllowedAction, Bound, RecommendOptions } from "./plans/actions.ts";
export { type Plan, type Recommendation, recommend } from "./plans/recommend.ts";
export type { CostNorm } from "./plans/search.ts";
export type { CategoryEquation, Curve, Equation, Equations, Predictor, Product } from "./scm.ts";
export { type CreateScmInput, createScm, type Scm, type ScmVariable } from "./scm.ts";
export { explainShortfall, type Shortfall, type ShortfallOptions } from "./shortfall.ts";
