export {
  type AdjacencyShare,
  type BootstrapGraphOptions,
  bootstrapGraph,
  type EdgeShare,
  type GraphBootstrap,
  type GraphSearch,
  mergeBootstraps,
} from "./bootstrap.ts";
export { type FciOptions, type FciResult, fci } from "./constraint/fci.ts";
export { type FciLiteOptions, type FciLiteResult, fciLite } from "./constraint/fci-lite.ts";
export { type LocalSearchOptions, type LocalSearchResult, localSearch } from "./constraint/local-search.ts";
export { type PcOptions, type PcResult, pc } from "./constraint/pc.ts";
export type {
  Absence,
  Conflict,
  ConstraintResult,
  ConstraintSummary,
  Separation,
} from "./constraint/result.ts";
export { whyAbsent } from "./constraint/result.ts";
export type { ColliderRule, ConstraintOptions } from "./constraint/search.ts";
export { type DirectLingamOptions, type DirectLingamResult, directLingam } from "./lingam.ts";
export {
  type BossOptions,
  type BossResult,
  boss,
  type GesOptions,
  type GesResult,
  ges,
  type ScoreSearchOptions,
  type ScoreSearchResult,
} from "./score-search.ts";
export { type BdeuScoreOptions, bdeuScore } from "./scores/bdeu.ts";
export { type BicScoreOptions, bicScore } from "./scores/bic.ts";
export type { ScoreInput } from "./scores/choose.ts";
export { type DataScore, type Score, scoreGraph } from "./scores/score.ts";
export { type GraphTest, type GraphTestOptions, type TestedIndependence, testGraph } from "./test-graph.ts";
