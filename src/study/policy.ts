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

/** The draws that decide a claim (starts, imputations, halves and this share of the resamples) ignore the user's seed. */
export const DECIDING_SEED = 0;
export const DECIDING_SHARE = 0.6;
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

// Wide studies. `node bench/wide-studies.mjs` checks these.

/** Beyond this many variables or columns, regressions follow from one on all of them, and resamples get a quicker search. */
export const WIDE = 40;
/** A logistic slope beyond this z value is fitted anew if the columns that it drops carry this variance of the log-odds. */
export const ROUGH_STEP = { z: 2, variance: 0.05 };
/** A search's steps per variable: past `sparse` (some ten times the usual), hidden factors are tried; at `most`, it ends. */
export const SEARCH_STEPS = { sparse: 60, most: 300 };
/** The numbers of factors that are tried in turn, while each has this many variables and leaves under this share of the edges. */
export const FACTORS = { counts: [0, 1, 2, 4, 8, 16, 32], variables: 5, keptEdges: 0.6 };

// Forecasts. Leave-one-out error decides what it can; the rest are judgments.

/** A group's levels are predictors up to this many or, beyond it, while students x levels² x steps of the fit stay within the work. */
export const FORECAST_LEVELS = { always: 60, work: 1e8, logisticSteps: 8 };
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
/** In standard deviations: how far the most extreme of some hundred values lies beyond the mean of the five most extreme. */
export const RANGE_MARGIN = 0.5;
/** A value is impossible if it is further from the mean than both multiples; a column, if over this share are. */
export const IMPOSSIBLE = { reaches: 5, sds: 8, share: 0.5 };
/**
 * A log is incomplete if a last stretch of days has under `share` of the active students that the study's quietest had,
 * where that would be `expected` or more. It is another term's if it ends `staleDays` before the cutoff.
 */
export const MISSING_LOG = {
  stretches: [2, 4, 7, 14, 28],
  daysBack: 21,
  share: 0.1,
  expected: 10,
  staleDays: 90,
};
/** Work is set if this share of the students pile up at one count, and under `beyond` times as many exceed it. */
export const FULL_SET = { share: 0.2, beyond: 0.5 };
/** Under this AUC, risks hardly tell students apart. */
export const USEFUL_AUC = 0.65;
/** A list rests on background if all else varies the forecasts by under this share of what background does. */
export const LEAST_OWN_VARIANCE = 0.1;
/** A value is no sign of risk within this many standard deviations of the average, nor a gap that over this share had. */
export const ORDINARY = { sds: 0.25, missingShare: 0.5 };
/** A plan that is not enough is still offered if it lowers the risk by this much. */
export const LEAST_HELP = 0.05;
/** The smallest group of which an evaluation says that it is served worse. */
export const FEWEST_FOR_CONCERN = 20;

// The end of a course, and leaving. These are judgments, checked on the public courses.

/** A week is quiet if it has under this share of the students of a busy one (the 90th percentile). */
export const QUIET_SHARE = 0.25;
/** Activity after this many quiet weeks is no longer the course's if it is under the first share of all events. */
export const QUIET_WEEKS = 3;
export const STRAY_SHARE = 0.05;
/** Up to the second share, it may be a resit or the course's last part, and the user is asked. */
export const UNCLEAR_SHARE = 0.25;
/** The user is also asked if the active students drop at once to under this share, for good. */
export const STEP_SHARE = 0.6;
/** Courses whose starts or ends lie this many days apart each get their own. */
export const CALENDAR_DAYS = 14;
/** Where their lengths differ by this many days, a plan ends with the student's own course. */
export const LENGTH_DAYS = 7;
/** Leaving is the outcome if all but this share of those with another result than the stayers' are listed as leavers. */
export const UNDATED_SHARE = 0.05;
/** The shortest silence that counts as leaving: this many days or, in a short log, this share of it. */
export const LEAST_SILENT_DAYS = 7;
export const LEAST_SILENT_SHARE = 0.25;
/** Next term, a student has left after a silence longer than this share of the stayers had. */
export const USUAL_SILENCE_SHARE = 0.99;
/** It must also outlast this quantile of the class's own silences, by this share of that length. */
export const CLASS_SILENCE = { quantile: 0.25, share: 0.5 };
/** The lowest outcome stands apart if this quantile of the others lies above it by this share of the range. */
export const FLOOR_GAP = { quantile: 0.05, share: 0.1 };
/** A silence is leaving from the length on at which it is this much likelier among those who fail. */
export const SILENCE_RATIO = 3;
/** Where leavers go silent, so is any silence longer than this share of those who finished had. */
export const FINISHERS_SILENCE_SHARE = 0.95;
/** How many standard errors the excess of failures among the silent must reach. */
export const SILENCE_Z = 4;

// Groups.

/** The other columns of a key name courses if those have this many students on average. */
export const FEWEST_PER_COURSE = 5;
/** Clusters of this many students on average each get an estimate of their own, as the courses of a key do. */
export const FEWEST_IN_COURSE = 100;
/** A category with more levels than this, or than one per this many students, is absorbed and is no node of the graph. */
export const MOST_NODE_LEVELS = 30;
export const FEWEST_PER_NODE_LEVEL = 4;
/** Whole numbers count as labels if their levels beat a parabola at this significance. */
export const LEVELS_ALPHA = 0.001;
/** A behavior is compared within groups if they leave it this share of its variance. */
export const LEAST_WITHIN_SHARE = 0.05;

// Hidden traits. `npm run trust` checks these.

/** The kinds of event that may show a trait: the commonest, if this share of the students use them. */
export const MOST_KINDS = 12;
export const LEAST_USED_SHARE = 0.2;
/** The z value at which two measures are clearly correlated, also given any third. */
export const CLEAR_CORRELATION_Z = 2.5;
/** The root mean square residual correlation, beyond sampling error, up to which one factor fits. */
export const MOST_MISFIT = 0.05;
/** A slope that is this many errors from zero counts as one cause, however large it is. */
export const CAUSE_Z = 2.7;
/** A trait's strength is plausible if it leaves the sum of capped squared z values within this of the least. */
export const PLAUSIBLE_EXCESS = 2;
/** One factor is only a model, so the part of a slope that it explains is uncertain by this share at any sample size. */
export const TRAIT_MODEL_ERROR = 0.1;
/** A behavior goes with a trait, or with another behavior, from this correlation on. */
export const TRAIT_CORRELATION = 0.2;
export const TOGETHER_CORRELATION = 0.4;

// Within a student, and fragility.

export const FEWEST_UNITS = 3;
export const MOST_UNITS = 60;
/** An assessment that shares this much of the outcome's variance is the outcome, rounded or rescaled. */
export const SAME_MARK = 0.99;
/** The comparison within students is used unless its error is over this many times that between them. */
export const MOST_WITHIN_ERROR_RATIO = 1.5;
/** The z value at which something clearly goes with the outcome, or marks change what students do next or fail to carry over. */
export const CLEAR_Z = 3;
/** A claim must keep this z value without the students who favor it most: up to 5, and one in 25. */
export const ROBUST_Z = 1.645;
export const HANDFUL = 5;
export const HANDFUL_SHARE = 0.04;
/** Without marks to show its units, returns to an amount of activity are taken to diminish within this many days. */
export const PERIOD_DAYS = 14;
/** A candidate curve is ln(offset + x), with the offset at these multiples of the mean; then a straight line. */
export const CURVE_OFFSETS = [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2];
/** A graph and a curve are only models, so the gain that they give one student is uncertain by this share. */
export const MODEL_ERROR = 0.06;
/** The prior chance of a straight line: for a skewed amount of activity in a log, and for any other behavior. */
export const LINE_PRIOR = { amount: 0.15, other: 0.9 };
