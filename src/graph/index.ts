export { compareGraphs, type GraphComparison } from "./compare.ts";
export {
  createGraph,
  type Edge,
  type EdgeInput,
  type EdgeType,
  formatEdge,
  type Graph,
  type GraphInput,
} from "./graph.ts";
export {
  type AdjustmentCheckOptions,
  type AdjustmentSetsOptions,
  adjustmentSets,
  canonicalAdjustmentSet,
  type EffectQuery,
  isAdjustmentSet,
  optimalAdjustmentSet,
  possibleParentSets,
} from "./identify/adjustment.ts";
export {
  type FrontDoor,
  findFrontDoor,
  type Identification,
  type IdentificationStatus,
  identifyEffect,
} from "./identify/identify.ts";
export { findInstruments, type Instrument, type InstrumentSearch } from "./identify/instruments.ts";
export type { EffectKind } from "./identify/problem.ts";
export type { Knowledge } from "./knowledge.ts";
export {
  type CpdagOptions,
  type DagOptions,
  type ListDagsOptions,
  listDags,
  toCpdag,
  toDag,
} from "./orient/equivalence.ts";
export { toMag, toPag } from "./orient/pag.ts";
export {
  ancestors,
  descendants,
  markovBlanket,
  type NeighborhoodOptions,
  neighborhood,
  topologicalOrder,
} from "./relatives.ts";
export { type Independence, impliedIndependences, isDSeparated } from "./separation.ts";
