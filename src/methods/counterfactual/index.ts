export { abduct, counterfactual, counterfactualCohort } from "./counterfactual.ts";
export {
  type CounterfactualDistribution,
  counterfactualDistribution,
  type DistributionOptions,
  type Distributions,
  type NumberDistribution,
  simulateIntervention,
} from "./distribution.ts";
export type { CategoryEquation, Curve, Equation, Equations, Predictor, Product } from "./equations.ts";
export { type FitScmOptions, fitScm } from "./fit-scm.ts";
export type { Intervention } from "./intervention.ts";
export type { ScmRow, ScmValues } from "./model.ts";
export type { AllowedAction, Bound } from "./plans/actions.ts";
export { type Plan, type Recommendation, recommend } from "./plans/recommend.ts";
export type { RecommendOptions } from "./plans/request.ts";
export type { CostNorm } from "./plans/search.ts";
export { type CreateScmInput, createScm, type Scm, type ScmVariable } from "./scm.ts";
export { explainShortfall, type Shortfall, type ShortfallOptions } from "./shortfall.ts";
