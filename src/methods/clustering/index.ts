export {
  type Autoencoder,
  type AutoencoderLayer,
  type AutoencoderOptions,
  encodePoints,
  fitAutoencoder,
} from "./autoencoder/fit.ts";
export type { AutoencoderVariant } from "./autoencoder/train.ts";
export type { GmmCandidate } from "./gmm/choose.ts";
export type { GmmCovariance } from "./gmm/em.ts";
export { fitGmm, type Gmm, type GmmOptions, type GmmPrediction, predictGmm } from "./gmm/fit.ts";
export type { GmmParameters } from "./gmm/scaling.ts";
export {
  type ClusteredItem,
  type ClusterItemsOptions,
  clusterItems,
  type ItemCluster,
  type ItemClustering,
  type NetworkTrial,
} from "./items/cluster.ts";
export type { ItemEmbedding } from "./items/runs.ts";
export { type ItemVectorOptions, type ItemVectors, itemVectors } from "./items/vectors.ts";
export {
  type CompareWithMapOptions,
  compareWithMap,
  type MapComparison,
  type MapProficiency,
  type MappedCluster,
  type MappedItem,
} from "./map/compare.ts";
export type { LevelAgreement, MapMerge, MapSplit, MisplacedItem } from "./map/findings.ts";
export type { PointData, PointOptions } from "./points.ts";
export { type Silhouette, silhouette } from "./silhouette.ts";
