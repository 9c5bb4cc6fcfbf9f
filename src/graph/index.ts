export {
  type AdjustmentCheckOptions,
  type AdjustmentSetsOptions,
  adjustmentSets,
  canonicalAdjustmentSet,
  type EffectQuery,
  isAdjustmentSet,
  optimalAdjustmentSet,
} from "./adjustment.ts";
export { possibleParentSets } from "./adjustment-parents.ts";
export type { EffectKind } from "./adjustment-readings.ts";
export { toMag, toPag } from "./ancestral.ts";
export { compareGraphs, type GraphComparison } from "./compare.ts";
export {
  type CpdagOptions,
  type DagOptions,
  type ListDagsOptions,
  listDags,
  toCpdag,
  toDag,
} from "./equivalence.ts";
export { type FrontDoor, findFrontDoor } from "./front-door.ts";
export {
  createGraph,
  type Edge,
  type EdgeInput,
  type EdgeType,
  formatEdge,
  type Graph,
  type GraphInput,
} from "./graph.ts";
export { type Identification, type IdentificationStatus, identifyEffect } from "./identify.ts";
export { type Independence, impliedIndependences } from "./implications.ts";
export { findInstruments, type Instrument, type InstrumentSearch } from "./instruments.ts";
export type { Knowledge } from "./knowledge.ts";
export {
  ancestors,
  descendants,
  markovBlanket,
  type NeighborhoodOptions,
  neighborhood,
  topologicalOrder,
} from "./relatives.ts";
export { isDSeparated } from "./separation.ts";
