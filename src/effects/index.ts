export type { StandardErrorType } from "../regression/errors.ts";
export type { Inference } from "../regression/inference.ts";
export { drawEffectReplicates, type EffectReplicatesOptions } from "./bootstrap.ts";
export {
  checkEffect,
  type EffectCheckOptions,
  type EffectChecks,
  type PlaceboOutcomeCheck,
  type RerunCheck,
} from "./checks.ts";
export { type EffectContrasts, estimateContrasts } from "./contrasts.ts";
export { estimateEffect } from "./estimate.ts";
export { type PossibleEffects, type PossibleEffectsOptions, possibleEffects } from "./possible-effects.ts";
export type { ConfounderStrength } from "./robustness.ts";
export {
  effectSensitivity,
  type Sensitivity,
  type SensitivityBound,
  type SensitivityOptions,
} from "./sensitivity.ts";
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
