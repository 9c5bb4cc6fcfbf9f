export type { StandardErrorType } from "../../model/covariance.ts";
export type { Inference } from "../../model/inference.ts";
export { drawEffectReplicates, type EffectReplicatesOptions } from "./bootstrap.ts";
export {
  checkEffect,
  type EffectCheckOptions,
  type EffectChecks,
  type PlaceboOutcomeCheck,
  type RerunCheck,
} from "./diagnostics/checks.ts";
export {
  type ConfounderStrength,
  effectSensitivity,
  type Sensitivity,
  type SensitivityBound,
  type SensitivityOptions,
} from "./diagnostics/sensitivity.ts";
export { type EffectContrasts, estimateContrasts, estimateEffect } from "./estimate.ts";
export { type PossibleEffects, type PossibleEffectsOptions, possibleEffects } from "./possible-effects.ts";
export type {
  ArmOverlap,
  CovariateBalance,
  Effect,
  EffectDetails,
  EffectMethod,
  EffectOptions,
  EffectQuestion,
  EffectReplicates,
  InstrumentDiagnostics,
  Overlap,
  SubgroupEffect,
  TreatmentLevel,
} from "./types.ts";
