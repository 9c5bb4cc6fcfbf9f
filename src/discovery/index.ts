export { type BdeuScoreOptions, bdeuScore } from "./bdeu-score.ts";
export { type BicScoreOptions, bicScore } from "./bic-score.ts";
export {
  type AdjacencyShare,
  type BootstrapGraphOptions,
  bootstrapGraph,
  type EdgeShare,
  type GraphBootstrap,
  type GraphSearch,
  mergeBootstraps,
} from "./bootstrap.ts";
export { type BossOptions, type BossResult, boss } from "./boss.ts";
export type {
  Absence,
  Conflict,
  ConstraintResult,
  ConstraintSummary,
  Separation,
} from "./constraint-result.ts";
export type { ColliderRule, ConstraintOptions } from "./constraint-search.ts";
export { type FciOptions, type FciResult, fci } from "./fci.ts";
export { type FciLiteOptions, type FciLiteResult, fciLite } from "./fci-lite.ts";
export {
  type GesOptions,
  type GesResult,
  ges,
  type ScoreInput,
  type ScoreSearchOptions,
  type ScoreSearchResult,
} from "./ges.ts";
export { type DirectLingamOptions, type DirectLingamResult, directLingam } from "./lingam.ts";
export { type LocalSearchOptions, type LocalSearchResult, localSearch } from "./local-search.ts";
export { type PcOptions, type PcResult, pc } from "./pc.ts";
export { type DataScore, type Score, scoreGraph } from "./score.ts";
export { type GraphTest, type GraphTestOptions, type TestedIndependence, testGraph } from "./test-graph.ts";
export { whyAbsent } from "./why-absent.ts";
