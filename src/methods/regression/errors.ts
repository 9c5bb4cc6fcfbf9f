// Choosing a regression's kind of standard error, and the fit that it needs.

import { CausalError } from "../../core/error.ts";
import { quote } from "../../core/wording.ts";
import { type Contrast, createErrors, type ErrorEstimator } from "../../model/covariance.ts";
import { createCr2 } from "../../model/cr2.ts";
import { type FittedModel, fitModel } from "../../model/fitted.ts";
import { MOST_LEVELS } from "../../model/frame.ts";
import type { GlmFit, GlmOptions } from "../../model/glm.ts";
import { type JointTest, waldTest } from "../../model/inference.ts";
import { dummyColumns } from "../../model/terms.ts";
import type { Units } from "../../model/units.ts";
import type { Columns } from "../../numeric/least-squares.ts";
import { crossProducts } from "../../numeric/linalg/product.ts";
import { sum } from "../../numeric/summary.ts";
import type { RegressionErrorType } from "./types.ts";

export interface RegressionProblem extends GlmOptions {
  readonly columns: Columns;
  readonly outcome: Float64Array;
  readonly absorb: readonly Units[];
  readonly clusters: Units | undefined;
}

export interface RegressionErrors {
  readonly type: RegressionErrorType;
  readonly errorOf: ErrorEstimator;
  testJointly(estimates: Float64Array, contrasts: readonly Contrast[]): JointTest | null;
}

/** The most cells in the dummies of absorbed factors that a default may write out. */
const MOST_DUMMY_CELLS = 20_000_000;

function isNested({ count, unitOfRow }: Units, clusters: Units): boolean {
  const homes = new Int32Array(count).fill(-1);
  for (let row = 0; row < unitOfRow.length; row++) {
    const level = unitOfRow[row];
    if (homes[level] < 0) homes[level] = clusters.unitOfRow[row];
    else if (homes[level] !== clusters.unitOfRow[row]) return false;
  }
  return true;
}

const dummyCount = (factors: readonly Units[]) => sum(factors.map(({ count }) => count - 1));

export function checkErrorType(se: RegressionErrorType | undefined, cluster: string | undefined): void {
  if (se === undefined || se.startsWith("cr") === (cluster !== undefined)) return;
  throw new CausalError(
    "invalid-option",
    cluster === undefined
      ? `se: ${quote(se)} needs the column of clusters. Pass it as cluster.`
      : `se: ${quote(se)} would ignore the clusters. Use "cr1" or "cr2", or remove cluster.`,
  );
}

/** Leverages count every absorbed level, so the factors that an estimator cannot handle itself become dummies. */
function refitWithDummies(
  problem: RegressionProblem,
  model: FittedModel<GlmFit>,
  kept: readonly Units[],
  type: RegressionErrorType,
): FittedModel<GlmFit> {
  const written = problem.absorb.filter((factor) => !kept.includes(factor));
  if (written.length === 0) return model;
  if (dummyCount(written) > MOST_LEVELS) {
    throw new CausalError(
      "limit-exceeded",
      `se: ${quote(type)} can allow for ${MOST_LEVELS} levels of crossed absorbed columns, and there are ${dummyCount(written)}. Use ${type === "cr2" ? '"cr1"' : '"hc1"'}.`,
    );
  }
  // They come first, so that the same columns are aliased as when they are absorbed.
  const dummies = written.flatMap(({ unitOfRow, count }) => dummyColumns(unitOfRow, count));
  return fitModel([...dummies, ...problem.columns], problem.outcome, { ...problem, absorb: kept });
}

export function createRegressionErrors(
  problem: RegressionProblem,
  fitted: FittedModel<GlmFit>,
  asked: RegressionErrorType | undefined,
): RegressionErrors {
  const { absorb, clusters, family, outcome } = problem;
  const nested = clusters ? absorb.filter((factor) => isNested(factor, clusters)) : [];
  const crossed = dummyCount(absorb) - dummyCount(nested);
  const allowsCr2 = crossed <= MOST_LEVELS && crossed * outcome.length <= MOST_DUMMY_CELLS;
  const type = asked ?? (clusters ? (allowsCr2 ? "cr2" : "cr1") : absorb.length > 0 ? "hc1" : "hc3");
  const largest = absorb.toSorted((a, b) => b.count - a.count).slice(0, 1);
  const kept = type === "cr2" ? nested : type === "hc2" || type === "hc3" ? largest : absorb;
  const model = refitWithDummies(problem, fitted, kept, type);
  const padding = new Array<number>(model.columns.length - fitted.columns.length).fill(0);
  const widen = ({ bySlopes, byLevel }: Contrast) => ({
    bySlopes: [...padding, ...Array.from(bySlopes)],
    byLevel,
  });

  const ampleDf = clusters ? clusters.count - 1 : family === "gaussian" ? model.residualDf : Infinity;
  const cr2 = clusters && type === "cr2" ? createCr2(model, clusters) : undefined;
  // Levels inside a cluster cost it no degrees of freedom.
  const estimator =
    cr2?.errorOf ??
    createErrors(
      { ...model, residualDf: model.residualDf + dummyCount(nested) },
      { se: type === "cr1" || type === "cr2" ? "hc1" : type, clusters, absorbed: largest[0], ampleDf },
    );
  const errorOf: ErrorEstimator = (contrast, subject) => {
    const error = estimator(widen(contrast), subject);
    if (asked === "cr1") return { ...error, df: ampleDf };
    if (!(error.intervalSe > error.se)) return error;
    // A default must also hold where few clusters carry the estimate, so there CR1 takes Young's correction.
    const scale = error.intervalSe / error.se;
    return {
      ...error,
      se: error.intervalSe,
      influences: error.influences.map((influence) => influence * scale),
    };
  };

  function testJointly(estimates: Float64Array, contrasts: readonly Contrast[]): JointTest | null {
    const errors = contrasts.map((contrast) => errorOf(contrast, "a coefficient in joint"));
    const covariance = crossProducts(errors.map(({ influences }) => influences));
    if (!cr2) return waldTest(estimates, covariance, Math.min(...errors.map(({ df }) => df)));
    // Hotelling's T², which allows for the noise in the covariance.
    const wishartDf = cr2.hotellingDf(contrasts.map(widen));
    const df = wishartDf - contrasts.length + 1;
    return waldTest(estimates, covariance, df, df / wishartDf);
  }
  return { type, errorOf, testJointly };
}
