export type { DesignCheck, DesignConclusion, DesignVerdict, OutcomeScale } from "./conclusion.ts";
export { type TrialPower, type TrialPowerOptions, trialPower } from "./power/power.ts";
export { analyzeTrial } from "./trial/analyze.ts";
export { type AssignTrialOptions, assignTrial, type TrialAssignment } from "./trial/assign.ts";
export type {
  AnalyzeTrialOptions,
  TrialAnalysis,
  TrialArm,
  TrialBalance,
  TrialContrast,
} from "./trial/types.ts";
