export {
  type AfmValidation,
  type AfmValidationOptions,
  crossValidateAfm,
  type FoldUnit,
} from "./cross-validate.ts";
export { fitAfm } from "./fit.ts";
export { predictAfm, studentAbilities } from "./predict.ts";
export { fitRasch, type Rasch, type RaschItem, type RaschOptions } from "./rasch.ts";
export { type ApplySkillModelOptions, applySkillModel } from "./skill-model.ts";
export type {
  Afm,
  AfmOptions,
  AfmPenalty,
  AfmSkill,
  LearningCurvePoint,
  SkillLogOptions,
  SkillVerdict,
  StudentAbility,
} from "./types.ts";
