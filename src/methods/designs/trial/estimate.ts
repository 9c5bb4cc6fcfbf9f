// The effects of a trial's arms, with errors that need only the randomization.

import { attempt, CausalError } from "../../../core/error.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { counted, quote, quoteAll } from "../../../core/wording.ts";
import { countLevels } from "../../../data/table/labels.ts";
import { absorbColumns } from "../../../model/absorb.ts";
import {
  AMPLE_DF,
  createErrors,
  FULL_LEVERAGE,
  leveragesOf,
  rowLoadings,
} from "../../../model/covariance.ts";
import { createCr2 } from "../../../model/cr2.ts";
import { type FittedModel, fitModel } from "../../../model/fitted.ts";
import { MOST_LEVELS } from "../../../model/frame.ts";
import { combineDf, type Estimate, estimateOf } from "../../../model/inference.ts";
import { fitIv } from "../../../model/instruments.ts";
import { dummyColumns } from "../../../model/terms.ts";
import { type Units, unitSums } from "../../../model/units.ts";
import type { Columns } from "../../../numeric/least-squares.ts";
import { addScaled, unitVector } from "../../../numeric/linalg/matrix.ts";
import { dot, extent, mean, standardDeviation, sum } from "../../../numeric/summary.ts";
import type { Layout } from "./layout.ts";
import type { TrialRows } from "./sample.ts";
import type { TrialAnalysis } from "./types.ts";

export interface TrialFit extends Pick<TrialAnalysis, "adjustment" | "blockWeights"> {
  /** Of each arm but the control. */
  readonly effects: readonly Estimate[];
  readonly residuals: Float64Array;
  readonly uptake?: { readonly firstStage: Estimate; readonly effect: Estimate };
  readonly notes?: readonly Note[];
}

/** An arm fits slopes of its own if it has this many students for each, and for its mean. */
const ROWS_PER_SLOPE = 3;
/** The most cells in the blocks' dummies that are written out. */
const MOST_DUMMY_CELLS = 5_000_000;
/** A smaller first stage, in standard deviations of what was taken up, is rounding error. */
const LEAST_FIRST_STAGE = 1e-7;
/** Blocks whose shares of an arm differ by more than this are weighted noticeably unlike their sizes. */
const UNEQUAL_CHANCES = 0.2;

/** Each arm within each block; the arms of one block are neighbors. */
function cellsOf({ arms, blocks }: Layout): Units {
  if (!blocks) return arms;
  return {
    count: arms.count * blocks.count,
    unitOfRow: arms.unitOfRow.map((arm, row) => blocks.unitOfRow[row] * arms.count + arm),
  };
}

/** Each covariate about its overall mean in the rows of one arm, and 0 in the others. */
function columnsByArm(covariates: Columns, { count, unitOfRow }: Units): Float64Array[] {
  return covariates.flatMap((values) => {
    const center = mean(values);
    const columns = Array.from({ length: count }, () => new Float64Array(values.length));
    for (let row = 0; row < values.length; row++) columns[unitOfRow[row]][row] = values[row] - center;
    return columns;
  });
}

/**
 * For students assigned one by one: each block's difference in means, adjusted along `columns` and weighted by the
 * block's size, with the HC2 error. Null if the slopes are not determined, or rest on single rows.
 */
function compareCells(
  trial: TrialRows,
  columns: Columns,
  progress: ProgressOptions,
): Pick<TrialFit, "effects" | "residuals"> | null {
  const { arms, blocks, outcome } = trial;
  const [cells, rows] = [cellsOf(trial), outcome.length];
  const sizes = countLevels(cells.unitOfRow, cells.count);
  const blockSizes = blocks ? countLevels(blocks.unitOfRow, blocks.count) : [rows];
  const model = fitModel(columns, outcome, { absorb: [cells], progress });
  if (model.fit.dependencies.length > 0 || model.residualDf < 1) return null;
  const freedoms = leveragesOf(model).map((leverage, row) => 1 - leverage - 1 / sizes[cells.unitOfRow[row]]);
  const cellDfs = unitSums(cells, freedoms);
  const center = mean(outcome);
  const centered = outcome.map((value) => value - center);
  const effects: Estimate[] = [];
  for (let arm = 1; arm < arms.count; arm++) {
    const weights = Float64Array.from(sizes, (size, cell) => {
      const sign = Number(cell % arms.count === arm) - Number(cell % arms.count === 0);
      return (sign * blockSizes[Math.floor(cell / arms.count)]) / (rows * size);
    });
    const loadings = outcome.map((_, row) => weights[cells.unitOfRow[row]]);
    addScaled(loadings, rowLoadings(model, { bySlopes: columns.map((values) => dot(loadings, values)) }), -1);
    const negligible = 1e-10 * dot(loadings, loadings);
    const isAlone = (row: number) => freedoms[row] < 1 - FULL_LEVERAGE;
    if (loadings.some((loading, row) => isAlone(row) && loading ** 2 > negligible)) return null;
    const influences = loadings.map((loading, row) =>
      isAlone(row) ? 0 : (loading * model.residuals[row]) / Math.sqrt(freedoms[row]),
    );
    const variances = unitSums(cells, influences, influences);
    // The residuals' degrees of freedom are the custom, but they flatter an estimate that a few rows carry.
    const carried = combineDf(unitSums(cells, loadings, loadings), cellDfs);
    const customary = carried < Math.min(AMPLE_DF, (2 / 3) * model.residualDf) ? carried : model.residualDf;
    const welch = !blocks && columns.length === 0 && combineDf(variances, cellDfs);
    effects.push(
      estimateOf(dot(loadings, centered), Math.sqrt(sum(variances)), Math.max(1, welch || customary)),
    );
  }
  return { effects, residuals: model.residuals };
}

/** Regressions with an intercept for each block. The slopes that are reported come first. */
function createRegression({ arms, blocks, clusters, outcome }: TrialRows, progress: ProgressOptions) {
  // CR2 needs the blocks' dummies. Where those are too many, the blocks themselves serve as clusters.
  const fitsDummies = (count: number) =>
    count <= MOST_LEVELS && (count < AMPLE_DF || count * outcome.length <= MOST_DUMMY_CELLS);
  const absorbed = blocks && !(clusters && fitsDummies(blocks.count)) ? blocks : undefined;
  const dummies = blocks && !absorbed ? dummyColumns(blocks.unitOfRow, blocks.count) : [];
  const within = (columns: Columns) =>
    absorbed ? absorbColumns([absorbed], columns).map(({ residuals }) => residuals) : columns;
  const options = { intercept: !absorbed, progress };

  function inferSlopes(fitted: FittedModel, positions: readonly number[]): Estimate[] {
    const model = { ...fitted, progress, residualDf: fitted.residualDf - (absorbed?.count ?? 0) };
    if (model.residualDf < 1) refuseCrowded();
    const errorOf = clusters
      ? createCr2(model, absorbed ?? clusters).errorOf
      : createErrors(model, { se: "hc2", absorbed });
    return positions.map((position) => {
      const { se, df } = errorOf({ bySlopes: unitVector(model.columns.length, position) }, quote(arms.name));
      return estimateOf(model.fit.slopes[position], se, df);
    });
  }

  const offers = within(dummyColumns(arms.unitOfRow, arms.count));
  return {
    /** Null if the columns depend on each other. */
    ofArms(values: Float64Array, columns: Columns) {
      const model = fitModel([...offers, ...dummies, ...within(columns)], within([values])[0], options);
      if (model.fit.dependencies.length > 0) return null;
      return { effects: inferSlopes(model, [...offers.keys()]), residuals: model.residuals };
    },
    ofTaken(taken: Float64Array, columns: Columns): Estimate {
      const exogenous = [...dummies, ...within(columns)];
      const fit = fitIv(
        { exogenous, endogenous: within([taken]), instruments: offers },
        within([outcome]),
        options,
      );
      if (fit.fits[0].dependencies.length > 0) refuseUnmoved();
      return inferSlopes(fit.modelOf(0), [exogenous.length])[0];
    },
  };
}

function refuseCrowded(): never {
  throw new CausalError(
    "too-few-rows",
    "The trial has too few students for its covariates and blocks. Use fewer of them.",
  );
}

function refuseUnmoved(): never {
  throw new CausalError(
    "not-identified",
    "The arms took up the treatment alike, so taking it up has no effect to estimate. For the effect of the offer, pass the arms as treatment and leave out assigned.",
  );
}

/** The covariates that add something to the blocks and to each other. None may give away the arm. */
function screenCovariates(
  { arms, blocks, outcome, covariates }: TrialRows,
  progress: ProgressOptions,
): {
  columns: Columns;
  notes: Note[];
} {
  const { columns, names, sources } = covariates;
  if (!blocks && columns.length === 0) return { columns, notes: [] };
  const offers = dummyColumns(arms.unitOfRow, arms.count);
  const { dependencies } = fitModel([...columns, ...offers], outcome, {
    absorb: blocks ? [blocks] : [],
    progress,
  }).fit;
  const confounded = dependencies.find(({ column }) => column >= columns.length);
  if (confounded) {
    const culprits = [...new Set(confounded.on.flatMap((j) => sources[j] ?? []))];
    throw new CausalError(
      "not-identified",
      culprits.length > 0
        ? `The arm in ${quote(arms.name)} follows exactly from ${quoteAll(culprits)}. Use fewer covariates, and only those measured before the assignment.`
        : `The blocks of ${quote(blocks?.name)} do not hold both the control and each other arm. If they were assigned whole, pass that column as cluster.`,
    );
  }
  const aliased = dependencies.map(({ column }) => column);
  return {
    columns: columns.filter((_, j) => !aliased.includes(j)),
    notes: noteIf(
      aliased.length > 0,
      "aliased-terms",
      `Left out, as constant or determined by the ${blocks ? "blocks and " : ""}other covariates: ${quoteAll(aliased.map((j) => names[j]))}.`,
    ),
  };
}

/** What a reader must know of blocks that count by their precision. */
function noteBlocks({ arms, blocks }: Layout, sizes: Int32Array): Note[] {
  if (!blocks) return [];
  const shares = blocks.levels.map(
    (_, block) =>
      sizes[block * arms.count] / sum(sizes.subarray(block * arms.count, (block + 1) * arms.count)),
  );
  const mixed = shares.filter((share) => share > 0 && share < 1);
  const [least, most] = extent(mixed);
  return [
    ...noteIf(
      mixed.length < blocks.count,
      "blocks-left-out",
      `The effect says nothing of ${counted(blocks.count - mixed.length, "block")} of ${quote(blocks.name)} in which no arm can be compared with the control.`,
    ),
    ...noteIf(
      most - least > UNEQUAL_CHANCES,
      "unequal-chances",
      `The arms' shares differ between the blocks of ${quote(blocks.name)}. Blocks that are split more evenly count for more in the average effect.`,
    ),
  ];
}

/**
 * Each arm has its own slopes on the centered covariates, so that adjusting cannot cost precision in a large trial.
 * Fixed effects for blocks, and an instrument, go with slopes that the arms share.
 * @see Lin (2013), "Agnostic notes on regression adjustments to experimental data", Annals of Applied Statistics 7.
 */
export function estimateTrial(trial: TrialRows, progress: ProgressOptions): TrialFit {
  const { arms, blocks, clusters, outcome, taken } = trial;
  const { columns, notes } = screenCovariates(trial, progress);
  const cells = cellsOf(trial);
  const sizes = countLevels(cells.unitOfRow, cells.count);
  const isByCell = !clusters && !taken && sizes.every((size) => size >= 2);
  const regression = isByCell ? undefined : createRegression(trial, progress);
  const fitWith = (adjusted: Columns) =>
    regression ? regression.ofArms(outcome, adjusted) : compareCells(trial, adjusted, progress);

  const wantsLin = columns.length > 0 && !taken && (isByCell || !blocks);
  const hasRoom = countLevels(arms.unitOfRow, arms.count).every(
    (size) => size >= ROWS_PER_SLOPE * (columns.length + 1),
  );
  const tried = wantsLin && hasRoom ? attempt(() => fitWith(columnsByArm(columns, arms))) : null;
  const lin = tried instanceof CausalError ? null : tried;
  const fit: TrialFit = {
    ...(lin ?? fitWith(columns) ?? refuseCrowded()),
    adjustment: lin ? "lin" : columns.length > 0 ? "common" : "none",
    blockWeights: blocks ? (isByCell ? "size" : "precision") : null,
    notes: [
      ...notes,
      ...(isByCell ? [] : noteBlocks(trial, sizes)),
      ...noteIf(
        wantsLin && !lin,
        "covariates-pooled",
        "An arm has too few students, clusters or levels for slopes of its own, so the arms share their slopes on the covariates.",
      ),
    ],
  };
  if (!taken || !regression) return fit;
  const [firstStage] = (regression.ofArms(taken, columns) ?? refuseCrowded()).effects;
  if (!(Math.abs(firstStage.estimate) > LEAST_FIRST_STAGE * standardDeviation(taken))) refuseUnmoved();
  return { ...fit, uptake: { firstStage, effect: regression.ofTaken(taken, columns) } };
}
