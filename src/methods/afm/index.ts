export type { LearningCurvePoint } from "../../data/responses/types.ts";
export type { TracingPreset } from "../tracing/design.ts";
export {
  fitLogisticTracing,
  type LogisticTracing,
  type LogisticTracingOptions,
  predictLogisticTracing,
  type TracedItem,
  type TracedSkill,
} from "../tracing/fit.ts";
export { compareSkillModels, type SkillComparison, type SkillComparisonOptions } from "./compare.ts";
export type { FoldOptions, FoldUnit } from "./cross-validate.ts";
export {
  type AfmValidation,
  type AfmValidationOptions,
  crossValidateAfm,
} from "./cross-validate.ts";
export { fitAfm } from "./fit.ts";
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
} from "./lfa/lfa.ts";
export { lfa } from "./lfa/lfa.ts";
export { predictAfm, studentAbilities } from "./predict.ts";
export { fitRasch, type Rasch, type RaschItem, type RaschOptions } from "./rasch.ts";
export {
  type ApplySkillModelOptions,
  applySkillModel,
  type MergeSkillsOptions,
  mergeSkills,
} from "./skill-model.ts";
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
