export type {
  Autoencoder,
  AutoencoderLayer,
  AutoencoderOptions,
  AutoencoderVariant,
} from "./autoencoder-types.ts";
export type {
  Gmm,
  GmmCandidate,
  GmmCovariance,
  GmmOptions,
  GmmParameters,
  GmmPrediction,
} from "./gmm-types.ts";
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
