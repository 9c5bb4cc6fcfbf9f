export { encodePoints, fitAutoencoder } from "./autoencoder/fit.ts";
export type {
  Autoencoder,
  AutoencoderLayer,
  AutoencoderOptions,
  AutoencoderVariant,
} from "./autoencoder/types.ts";
export { fitGmm, predictGmm } from "./gmm/fit.ts";
export type {
  Gmm,
  GmmCandidate,
  GmmCovariance,
  GmmOptions,
  GmmParameters,
  GmmPrediction,
} from "./gmm/types.ts";
export { clusterItems } from "./items/cluster.ts";
export type {
  ClusteredItem,
  ClusterItemsOptions,
  ItemCluster,
  ItemClustering,
  ItemEmbedding,
  ItemVectorOptions,
  ItemVectors,
  NetworkTrial,
} from "./items/types.ts";
export { itemVectors } from "./items/vectors.ts";
export { compareWithMap } from "./map/compare.ts";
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
} from "./map/types.ts";
export type { PointData, PointOptions } from "./points.ts";
export { type Silhouette, silhouette } from "./silhouette.ts";
