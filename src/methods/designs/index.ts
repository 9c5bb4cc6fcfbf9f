export type { DesignCheck, DesignConclusion, DesignVerdict, OutcomeScale } from "./conclusion.ts";
export { regressionDiscontinuity } from "./cutoff/discontinuity.ts";
export type {
  Bandwidth,
  CutoffSide,
  DensityTest,
  Discontinuity,
  DiscontinuityOptions,
  Jump,
  ScoreBin,
} from "./cutoff/types.ts";
export { matchRows } from "./match/match.ts";
export type { MatchBalance, MatchedRows, MatchRowsOptions, TermBalance } from "./match/types.ts";
export { type TrialPower, type TrialPowerOptions, trialPower } from "./power/power.ts";
export { differenceInDifferences } from "./rollout/rollout.ts";
export type {
  DifferenceInDifferences,
  DifferenceInDifferencesOptions,
  RolloutCell,
  RolloutEffect,
  RolloutSummary,
} from "./rollout/types.ts";
export { analyzeTrial } from "./trial/analyze.ts";
export { type AssignTrialOptions, assignTrial, type TrialAssignment } from "./trial/assign.ts";
export type {
  AnalyzeTrialOptions,
  TrialAnalysis,
  TrialArm,
  TrialBalance,
  TrialContrast,
} from "./trial/types.ts";
