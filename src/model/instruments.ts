// Two-stage least squares.

import { invertScatter, scatterOf } from "../numeric/covariance.ts";
import { type CenteredFit, type Columns, predictInto, residualsOf } from "../numeric/least-squares.ts";
import { designProducts } from "../numeric/linalg/design-products.ts";
import { applyMatrix } from "../numeric/linalg/matrix.ts";
import { multiply, multiplyTransposed } from "../numeric/linalg/product.ts";
import { dot } from "../numeric/summary.ts";
import type { FittedModel } from "./fitted.ts";
import type { GlmOptions } from "./glm.ts";

export interface IvColumns {
  /** Regressors that are their own instruments. Their slopes come first. */
  readonly exogenous?: Columns;
  readonly endogenous: Columns;
  readonly instruments: Columns;
}

export interface IvFit {
  /** One per outcome. Regressors that the instruments cannot tell apart are among the `dependencies`. */
  readonly fits: readonly CenteredFit[];
  /** The regressors' own sums of products. */
  readonly scatter: Float64Array;
  /** An outcome's second stage, with the residuals of the regressors as they were, not as predicted. */
  modelOf(outcome: number): FittedModel;
}

export function fitIv(
  { exogenous = [], endogenous, instruments }: IvColumns,
  outcomes: Columns,
  { weights, intercept = true }: Pick<GlmOptions, "weights" | "intercept"> = {},
): IvFit {
  const all = [...instruments, ...exogenous, ...endogenous, ...outcomes];
  const { scatter, means, totalWeight } = intercept
    ? scatterOf(all, weights)
    : {
        scatter: designProducts(all, undefined, weights),
        means: new Float64Array(all.length),
        totalWeight: Infinity,
      };
  const block = (top: number, rows: number, left: number, width: number) =>
    Float64Array.from(
      { length: rows * width },
      (_, at) => scatter[(top + Math.floor(at / width)) * all.length + left + (at % width)],
    );
  const regressors = [...exogenous, ...endogenous];
  const [first, size, width] = [instruments.length, regressors.length, instruments.length + exogenous.length];
  const cross = block(first, size, 0, width);
  // Row j holds regressor j's slopes on the instruments.
  const firstStage = multiply(
    cross,
    invertScatter(block(0, width, 0, width), width).inverse,
    size,
    width,
    width,
  );
  const stageOf = (j: number) => firstStage.subarray(j * width, (j + 1) * width);
  const { inverse, dependencies } = invertScatter(
    multiplyTransposed(firstStage, cross, size, size, width),
    size,
  );
  const centers = means.slice(first, first + size);
  const fits = outcomes.map((_, index) => {
    const reduced = block(first + size + index, 1, 0, width);
    const slopes = applyMatrix(
      inverse,
      regressors.map((_, j) => dot(stageOf(j), reduced)),
    );
    const level = means[first + size + index];
    return {
      slopes,
      means: centers,
      level,
      intercept: level - dot(slopes, centers),
      dependencies,
      inverse,
      totalWeight,
    };
  });
  const rows = all[0].length;
  const predict = (j: number) =>
    predictInto(
      { slopes: stageOf(j), means: means.subarray(0, width), level: centers[j] },
      all.slice(0, width),
      new Float64Array(rows),
    );
  let columns: Columns | undefined;
  return {
    fits,
    scatter: block(first, size, first, size),
    modelOf(outcome) {
      columns ??= regressors.map((values, j) => (j < exogenous.length ? values : predict(j)));
      const residuals = residualsOf(fits[outcome], regressors, outcomes[outcome]);
      return {
        columns,
        fit: { ...fits[outcome], family: "gaussian" },
        rows,
        workingWeights: weights,
        residuals: weights ? residuals.map((residual, row) => residual * weights[row]) : residuals,
        residualDf: rows - size - Number(intercept),
      };
    },
  };
}
