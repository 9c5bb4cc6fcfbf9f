export type { LearningCurvePoint } from "../../data/responses/types.ts";
export type { SkillVerdict } from "../../model/mastery.ts";
export type { TracingPreset } from "../tracing/features.ts";
export { fitLogisticTracing, type LogisticTracingOptions } from "../tracing/fit.ts";
export type { LogisticTracing, TracedItem, TracedSkill } from "../tracing/model.ts";
export { predictLogisticTracing } from "../tracing/predict.ts";
export { compareSkillModels, type SkillComparison, type SkillComparisonOptions } from "./compare.ts";
export {
  type AfmValidation,
  type AfmValidationOptions,
  crossValidateAfm,
  type FoldOptions,
  type FoldUnit,
} from "./cross-validate.ts";
export { fitAfm } from "./fit.ts";
export {
  type Lfa,
  type LfaNode,
  type LfaOptions,
  type LfaRanked,
  lfa,
} from "./lfa/lfa.ts";
export type { LfaChange, LfaOperation, LfaOperator } from "./lfa/moves.ts";
export type { LfaCriterion } from "./lfa/search.ts";
export { predictAfm, predictRasch, studentAbilities } from "./predict.ts";
export {
  type ApplyProposalsOptions,
  applyProposals,
  type MapEdit,
  type MapProposal,
  type PresentMap,
  type ProposedChanges,
  type SkillCurve,
  type SkillModelRow,
} from "./proposals/proposal.ts";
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
  StudentAbility,
} from "./types.ts";
export { withoutStudents } from "./without-students.ts";
