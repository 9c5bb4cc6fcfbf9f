export type { AnswerCodes, TutorLogOptions } from "../../data/responses/types.ts";
export {
  type BktBehaviorOptions,
  type BktStudentRow,
  type BktStudentsOptions,
  explainBkt,
  summarizeBktStudents,
} from "./behavior.ts";
export {
  type BktDetector,
  type BktDetectorOptions,
  fitBktDetector,
  predictBktDetector,
} from "./contextual/detector.ts";
export { fitContextualBkt } from "./contextual/fit.ts";
export { type GuessSlipLabels, labelGuessAndSlip } from "./contextual/hindsight.ts";
export { type BktValidation, type BktValidationOptions, crossValidateBkt } from "./cross-validate.ts";
export {
  type BktCurvePoint,
  type BktDiagnosis,
  type BktDiagnosisOptions,
  type BktSkillDiagnosis,
  type BktVerdict,
  diagnoseBkt,
} from "./diagnose.ts";
export { fitBkt } from "./fit.ts";
export { startBkt, updateBkt } from "./live.ts";
export {
  type BktMasteryOptions,
  type BktPractice,
  masteryBkt,
  practiceBkt,
} from "./mastery.ts";
export { createBkt, mergeBkt } from "./model.ts";
export type { BktMastery } from "./outlook.ts";
export { type BktLogOptions, predictBkt } from "./predict.ts";
export type { BktAnswer, BktRow } from "./row.ts";
export type { BktState } from "./state.ts";
export { type BktTrace, type BktTraceParams, traceBkt } from "./trace.ts";
export type {
  ActionColumns,
  AnyBktModel,
  BktColumns,
  BktDecay,
  BktFlag,
  BktModel,
  BktOptions,
  BktParamName,
  BktParams,
  BktRegression,
  BktSkill,
  ContextualBktModel,
  ContextualBktOptions,
  ContextualBktSkill,
} from "./types.ts";
