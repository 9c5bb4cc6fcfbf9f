// Settles the items that the runs disagree on, by the likelihood of a model with one ability per cluster.
// Abilities are correlated normals, and each answer's effect on them is approximated by a normal (Laplace).
import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { correlationOf } from "../../../numeric/covariance.ts";
import { choleskyInPlace, choleskyInverse } from "../../../numeric/linalg/cholesky.ts";
import { mean } from "../../../numeric/summary.ts";
import { type Cloud, rowsOf } from "../points.ts";
import {
  type AbilityPosteriors,
  type Curve,
  type ItemTries,
  improveCurve,
  readTries,
  scoreTries,
  startCurve,
} from "./curves.ts";

interface ModelItem extends ItemTries {
  cluster: number;
  curve: Curve;
  /** What each student's tries add to the precision of their ability, and to its mean times its precision. */
  readonly precisions: Float64Array;
  readonly shifts: Float64Array;
}

interface AbilityModel {
  readonly items: readonly ModelItem[];
  readonly students: number;
  readonly clusters: number;
  /** Students × clusters. */
  readonly means: Float64Array;
  /** Students × clusters × clusters. */
  readonly covariances: Float64Array;
  correlations: Float64Array;
}

const FITTING_ROUNDS = 4;
const MOVING_ROUNDS = 3;
const STEPS_PER_TRIAL = 3;
/** Each cluster is tried for each open item, so the work is bounded in students × clusters × items. */
const MOST_WORK = 1e6;

/**
 * The model gains by using retries better than 1 - 1/d does. Without them it gains little on simulated
 * courses, and on real tests it agrees less with the published groups.
 */
function isWorthRefining({ values }: Cloud, clusters: number): boolean {
  return values.length * clusters <= MOST_WORK && values.some((attempts) => attempts > 2);
}

/** Linearizes an item's likelihood at the current abilities. */
function approximateItem({ students, clusters, means }: AbilityModel, item: ModelItem): void {
  const terms = new Float64Array(5);
  const slope = item.curve[1];
  for (let student = 0; student < students; student++) {
    const ability = means[student * clusters + item.cluster];
    scoreTries(item, student, item.curve, ability, terms);
    item.precisions[student] = slope * slope * terms[2];
    item.shifts[student] = slope * terms[0] + item.precisions[student] * ability;
  }
}

function invert(matrix: Float64Array, size: number, into?: Float64Array): Float64Array {
  choleskyInPlace(matrix, size);
  return choleskyInverse(matrix, size, into);
}

function updateAbilities({ items, students, clusters, means, covariances, correlations }: AbilityModel) {
  const prior = invert(correlations.slice(), clusters);
  const [precision, covariance, shift] = [prior.slice(), prior.slice(), new Float64Array(clusters)];
  for (let student = 0; student < students; student++) {
    precision.set(prior);
    shift.fill(0);
    for (const { cluster, precisions, shifts } of items) {
      precision[cluster * (clusters + 1)] += precisions[student];
      shift[cluster] += shifts[student];
    }
    covariances.set(invert(precision, clusters, covariance), student * covariance.length);
    for (let row = 0; row < clusters; row++) {
      let total = 0;
      for (let column = 0; column < clusters; column++)
        total += covariance[row * clusters + column] * shift[column];
      means[student * clusters + row] = total;
    }
  }
}

function updateCorrelations(model: AbilityModel): void {
  const { students, clusters, means, covariances } = model;
  const products = new Float64Array(clusters * clusters);
  for (let student = 0, at = 0; student < students; student++) {
    const own = student * clusters;
    for (let row = 0; row < clusters; row++) {
      for (let column = 0; column < clusters; column++)
        products[row * clusters + column] += covariances[at++] + means[own + row] * means[own + column];
    }
  }
  model.correlations = correlationOf(products, clusters);
}

/** What all the other items say about a cluster's ability, so that an item cannot vouch for itself. */
function posteriorWithout(model: AbilityModel, item: ModelItem, cluster: number): AbilityPosteriors {
  const { students, clusters, covariances } = model;
  const [means, variances] = [new Float64Array(students), new Float64Array(students)];
  for (let student = 0; student < students; student++) {
    const [own, other] = [student * clusters + item.cluster, student * clusters + cluster];
    const precision = item.precisions[student];
    const link = covariances[own * clusters + cluster];
    const leverage = link / (1 - precision * covariances[own * clusters + item.cluster]);
    means[student] = model.means[other] + leverage * (precision * model.means[own] - item.shifts[student]);
    variances[student] = covariances[other * clusters + cluster] + leverage * link * precision;
  }
  return { means, variances };
}

function tryCluster(model: AbilityModel, item: ModelItem, cluster: number, steps: number) {
  const abilities = posteriorWithout(model, item, cluster);
  const typicalSlope = mean(model.items.map(({ curve }) => curve[1]));
  let fit = { logPosterior: 0, curve: item.curve };
  for (let step = 0; step < steps; step++) fit = improveCurve(item, fit.curve, abilities, typicalSlope);
  return { ...fit, cluster };
}

function fitModel(needed: Cloud, labels: Int32Array, clusters: number): AbilityModel {
  const students = needed.size;
  const zeros = (perStudent = 1) => new Float64Array(students * perStudent);
  const items = rowsOf(needed)
    .map(readTries)
    .map((tries, index) => ({
      ...tries,
      cluster: labels[index],
      curve: startCurve(tries),
      precisions: zeros(),
      shifts: zeros(),
    }));
  const correlations = new Float64Array(clusters ** 2).map((_, at) => (at % (clusters + 1) ? 0.5 : 1));
  const [means, covariances] = [zeros(clusters), zeros(clusters ** 2)];
  const model = { items, students, clusters, means, covariances, correlations };
  for (let round = 0; ; round++) {
    for (const item of items) approximateItem(model, item);
    updateAbilities(model);
    if (round === FITTING_ROUNDS) return model;
    for (const item of items) item.curve = tryCluster(model, item, item.cluster, 1).curve;
    updateCorrelations(model);
  }
}

/** Moves an item to the cluster that predicts it best, unless that would empty its own. Returns whether it moved. */
function moveItem(model: AbilityModel, item: ModelItem): boolean {
  if (model.items.every((other) => other === item || other.cluster !== item.cluster)) return false;
  const trials = Array.from({ length: model.clusters }, (_, cluster) =>
    tryCluster(model, item, cluster, STEPS_PER_TRIAL),
  );
  const best = trials.reduce((a, b) => (b.logPosterior > a.logPosterior ? b : a), trials[item.cluster]);
  if (best.cluster === item.cluster) return false;
  item.cluster = best.cluster;
  item.curve = best.curve;
  approximateItem(model, item);
  updateAbilities(model);
  return true;
}

/**
 * @param needed - Items × students: the attempts needed, and 0 for a skip.
 * @param open - The items that may move.
 */
export function refineLabels(
  needed: Cloud,
  labels: Int32Array,
  clusters: number,
  open: readonly number[],
  progress: ProgressOptions = {},
): Int32Array {
  if (clusters < 2 || open.length === 0 || !isWorthRefining(needed, clusters)) return labels;
  const model = fitModel(needed, labels, clusters);
  for (let round = 0; round < MOVING_ROUNDS; round++) {
    const moved = open.filter((index, done) => {
      reportProgress(progress, "refining", round * open.length + done, MOVING_ROUNDS * open.length);
      return moveItem(model, model.items[index]);
    });
    if (moved.length === 0) break;
  }
  return Int32Array.from(model.items, ({ cluster }) => cluster);
}
