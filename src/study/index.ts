export type { StudyAdvice } from "./advise/advice.ts";
export type { StudyPlan } from "./advise/plans.ts";
export { analyze, type Study } from "./analyze.ts";
export type { Doubt, Evidence, StudyEffect } from "./estimate/effects.ts";
export type { EffectAcrossCourses, EffectByGroup } from "./estimate/subgroups.ts";
export type { JointAssociation } from "./estimate/together.ts";
export {
  type ApplyStudyOptions,
  applyStudy,
  type StudentForecast,
  type StudyForecast,
  type UnlistedStudent,
} from "./forecast/apply.ts";
export type { UnseenLevels, VariableShift } from "./forecast/drift.ts";
export type { RiskDriver } from "./forecast/drivers.ts";
export {
  type CompareCutoffsOptions,
  type CrossValidateStudyOptions,
  type CutoffComparison,
  compareCutoffs,
  type EvaluateTermOptions,
  evaluateStudy,
} from "./forecast/evaluate.ts";
export { adviserList } from "./forecast/list.ts";
export type { StudyModel } from "./forecast/model.ts";
export type {
  ForecastScores,
  GroupScores,
  Measure,
  ScoringOptions,
  StudyEvaluation,
} from "./forecast/scores.ts";
export type { TermOptions } from "./forecast/term.ts";
export type { StudyRole, StudyVariable } from "./measure/variables.ts";
export type { StudyOverview } from "./overview/overview.ts";
export type { EffectStep } from "./overview/steps.ts";
export type { AnalyzeOptions, SearchLimits } from "./spec.ts";
export type { StudyEdge } from "./stability.ts";
export { type PlanTrialOptions, planTrial, type TrialPlan } from "./trial.ts";
export type { BehaviorResponse, TrialBasis } from "./trial-basis.ts";
export {
  type AnalyzeWeeksOptions,
  analyzeWeeks,
  type WeeklyEffect,
  type WeeklyStudy,
} from "./weeks/weeks.ts";
