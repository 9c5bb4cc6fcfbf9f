// Every threshold of statistical policy in a study, with its origin. docs/trust.md measures what they achieve.

// Who and what is studied. These are judgments of the least that can carry an estimate.

export const FEWEST_STUDENTS = 20;
/** Students beyond one per column. */
export const SPARE_STUDENTS = 10;
export const FEWEST_VALUES = 10;
/** The students who must differ from the rest in a variable, or share a behavior's level. */
export const FEWEST_DIFFERENT = 3;
/** Above this share of missing outcomes, dropping them silently would study only the survivors. */
export const MOST_MISSING_OUTCOMES = 0.1;
/** The share of a variable's variance that others may leave unexplained and still determine it: rounding error. */
export const DEPENDENCE_TOLERANCE = 1e-7;
/** The squared correlation with the outcome that is worth a note. */
export const NEAR_OUTCOME = 0.94;
/** Students who share a pattern are a block if there are this many, and this share of all. */
export const FEWEST_IN_BLOCK = 5;
export const LEAST_BLOCK_SHARE = 0.03;

// Claims. The simulated courses of `npm run calibrate` check these.

/** The chance of any false claim. Half the usual 5%, since the graph comes from the same students. */
export const FAMILY_LEVEL = 0.025;
/** An arrow is settled when this share of the resamples that have its edge agree on it. */
export const SETTLED_SHARE = 0.6;
/** A covariate's nonlinear term is added when its t value exceeds this, with this many degrees of freedom to spare. */
export const NONLINEAR_T = 2.5;
export const FEWEST_DF_FOR_NONLINEAR = 30;
/** From this skewness on, the nonlinear term is a logarithm and not a square. */
export const SKEWED = 1;
/**
 * An effect that only just passed the test is probably overestimated, and plans lean on the largest estimates. So an
 * error grows by this over the squared z value: by a half at z = 3, and hardly at all for a clear effect.
 */
export const SELECTION_ALLOWANCE = 4.5;

// Forecasts. Leave-one-out error decides what it can; the rest are judgments.

export const RIDGES = [0.1, 1, 3, 10, 30, 100, 300];
/** The left-out log-likelihood that a change of slope must add, and the students that it needs on each side. */
export const LEAST_HINGE_GAIN = 1;
export const FEWEST_PER_SIDE = 30;
/** The students who must lack a value for that to be a predictor. */
export const FEWEST_FLAGGED = 5;
/** The 1% point of the Jarque-Bera statistic, past which errors keep their own shape. */
export const NOT_GAUSSIAN = 9.21;
/** An outcome comes in steps if it has at most this many different values per student. */
export const REPEATING = 0.5;
/** A highest value is a ceiling if this many students, and this share of them, have it. */
export const FEWEST_AT_CEILING = 5;
export const SHARE_AT_CEILING = 0.02;
/** A new term has shifted if a mean moved by this many standard deviations and standard errors. */
export const LEAST_SHIFT = 0.25;
export const LEAST_SHIFT_Z = 3.5;
/** Or if a standard deviation changed by this factor, among this many students. */
export const LEAST_SD_RATIO = 1.6;
export const FEWEST_FOR_SD = 100;
/** The smallest group of which an evaluation says that it is served worse. */
export const FEWEST_FOR_CONCERN = 20;
