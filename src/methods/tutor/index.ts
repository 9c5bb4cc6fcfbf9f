export type { StopCode } from "./aims.ts";
export { type ChooseNextOptions, chooseNext, type NextChoice } from "./choose.ts";
export { assessLearner, type LearnerStanding, predictNext, startLearner, updateLearner } from "./live.ts";
export { type RebuildOptions, rebuildLearners } from "./rebuild.ts";
export {
  type SkillCell,
  type SkillTable,
  type SkillTableOptions,
  tabulateSkills,
} from "./skill-table.ts";
export type {
  LearnerAnswer,
  LearnerCandidate,
  LearnerModel,
  LearnerState,
  SkillStanding,
  SkillStatus,
  StandingOptions,
  StartLearnerOptions,
} from "./types.ts";
