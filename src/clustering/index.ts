export { encodePoints, fitAutoencoder } from "./autoencoder.ts";
export type {
  Autoencoder,
  AutoencoderLayer,
  AutoencoderOptions,
  AutoencoderVariant,
} from "./autoencoder-types.ts";
export { fitGmm } from "./gmm.ts";
export { predictGmm } from "./gmm-predict.ts";
export type {
  Gmm,
  GmmCandidate,
  GmmCovariance,
  GmmOptions,
  GmmParameters,
  GmmPrediction,
} from "./gmm-types.ts";
export { clusterItems } from "./item-clusters.ts";
export type {
  ClusteredItem,
  ClusterItemsOptions,
  ItemCluster,
  ItemClustering,
  ItemEmbedding,
  ItemVectorOptions,
  ItemVectors,
  NetworkTrial,
} from "./item-types.ts";
export { itemVectors } from "./item-vectors.ts";
export { compareWithMap } from "./map-compare.ts";
export type {
  CompareWithMapOptions,
  LevelAgreement,
  MapComparison,
  MapMerge,
  MapProficiency,
  MappedCluster,
  MappedItem,
  MapSplit,
  MisplacedItem,
} from "./map-types.ts";
export type { PointData, PointOptions } from "./points.ts";
export { type Silhouette, silhouette } from "./silhouette.ts";
