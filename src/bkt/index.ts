export type { AnswerCodes, LogOptions as TutorLogOptions } from "../responses/types.ts";
export { type BktBehaviorOptions, explainBkt } from "./behavior.ts";
export { fitContextualBkt } from "./contextual.ts";
export type {
  ActionColumns,
  AnyBktModel,
  BktRegression,
  ContextualBktModel,
  ContextualBktOptions,
  ContextualBktSkill,
} from "./contextual-types.ts";
export { type BktValidation, type BktValidationOptions, crossValidateBkt } from "./cross-validate.ts";
export { type BktDetector, type BktDetectorOptions, fitBktDetector, predictBktDetector } from "./detector.ts";
export {
  type BktCurvePoint,
  type BktDiagnosis,
  type BktDiagnosisOptions,
  type BktSkillDiagnosis,
  diagnoseBkt,
} from "./diagnose.ts";
export { fitBkt } from "./fit.ts";
export { type GuessSlipLabels, labelGuessAndSlip } from "./hindsight.ts";
export { type BktAnswer, type BktState, startBkt, updateBkt } from "./live.ts";
export {
  type BktMastery,
  type BktMasteryOptions,
  type BktPractice,
  masteryBkt,
  practiceBkt,
} from "./mastery.ts";
export { createBkt, mergeBkt } from "./model.ts";
export { type BktLogOptions, predictBkt } from "./predict.ts";
export { type BktStudentsOptions, summarizeBktStudents } from "./students.ts";
export { type BktTrace, type BktTraceParams, traceBkt } from "./trace.ts";
export type {
  BktColumns,
  BktFlag,
  BktModel,
  BktOptions,
  BktParamName,
  BktParams,
  BktSkill,
} from "./types.ts";
export type { BktVerdict } from "./verdict.ts";
