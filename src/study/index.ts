export { analyze } from "./analyze.ts";
export {
  type ApplyStudyOptions,
  applyStudy,
  type RiskDriver,
  type StudentForecast,
  type StudyForecast,
} from "./apply.ts";
export { type CompareCutoffsOptions, type CutoffComparison, compareCutoffs } from "./cutoffs.ts";
export { type CrossValidateStudyOptions, type EvaluateTermOptions, evaluateStudy } from "./evaluate.ts";
export type { GroupScores, ScoringOptions, StudyEvaluation } from "./evaluation-result.ts";
export type { StudyModel } from "./model.ts";
export type { TermOptions } from "./next-term.ts";
export type { AnalyzeOptions, SearchLimits } from "./options.ts";
export type { ForecastScores, Measure } from "./scores.ts";
export type { UnseenLevels, VariableShift } from "./shift.ts";
export type {
  Study,
  StudyAdvice,
  StudyEdge,
  StudyEffect,
  StudyPlan,
  StudyRole,
  StudyVariable,
} from "./types.ts";
export { type AnalyzeWeeksOptions, analyzeWeeks, type WeeklyEffect, type WeeklyStudy } from "./weeks.ts";
