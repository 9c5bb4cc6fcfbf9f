export type { LearningCurvePoint } from "../responses/types.ts";
export { compareSkillModels, type SkillComparison, type SkillComparisonOptions } from "./compare.ts";
export {
  type AfmValidation,
  type AfmValidationOptions,
  crossValidateAfm,
} from "./cross-validate.ts";
export { fitAfm } from "./fit.ts";
export type { FoldOptions, FoldUnit } from "./folds.ts";
export { lfa } from "./lfa.ts";
export type {
  Lfa,
  LfaChange,
  LfaCriterion,
  LfaNode,
  LfaOperation,
  LfaOperator,
  LfaOptions,
  LfaRanked,
  SkillModelRow,
} from "./lfa-types.ts";
export { type MergeSkillsOptions, mergeSkills } from "./merge.ts";
export { predictAfm, studentAbilities } from "./predict.ts";
export { fitRasch, type Rasch, type RaschItem, type RaschOptions } from "./rasch.ts";
export { type ApplySkillModelOptions, applySkillModel } from "./skill-model.ts";
export {
  fitLogisticTracing,
  type LogisticTracing,
  type LogisticTracingOptions,
  type TracedItem,
  type TracedSkill,
} from "./tracing.ts";
export type { TracingPreset } from "./tracing-design.ts";
export { predictLogisticTracing } from "./tracing-predict.ts";
export type {
  Afm,
  AfmModelOptions,
  AfmOptions,
  AfmPenalty,
  AfmSkill,
  SkillLogOptions,
  SkillVerdict,
  StudentAbility,
} from "./types.ts";
