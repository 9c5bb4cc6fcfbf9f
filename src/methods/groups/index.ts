export { type CompareGroupsOptions, compareGroups, type GroupGaps } from "./compare.ts";
export type { Gap, GroupComparison, GroupLevel } from "./gaps.ts";
export { type PoolEffectsOptions, type PooledEffect, poolEffects } from "./pool.ts";
