// Random-effects meta-analysis: one effect from those of several courses or studies, and how much they differ.

import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { type ProgressOptions, progressFields } from "../../core/progress.ts";
import { aNameList, aText, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { counted, quote } from "../../core/wording.ts";
import { checkNotCopied } from "../../data/table/copies.ts";
import { readValid } from "../../data/table/missing.ts";
import { readLabels, readNumbers } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { checkIndependent, fitModel } from "../../model/fitted.ts";
import { modelFrame } from "../../model/frame.ts";
import { type Estimate, estimateOf } from "../../model/inference.ts";
import { unitsById } from "../../model/units.ts";
import { chiSquareTail, Z_95 } from "../../numeric/distributions/tails.ts";
import { applyMatrix, unitVector } from "../../numeric/linalg/matrix.ts";
import { dot, mean } from "../../numeric/summary.ts";
import {
  dfBetweenClusters,
  estimateHeterogeneity,
  type MetaProblem,
  profileInterval,
  typicalVariance,
  weighEffects,
} from "./heterogeneity.ts";
import { wordPooled } from "./pool-findings.ts";

export interface PoolEffectsOptions extends ProgressOptions {
  /** The columns of each course's or study's estimate, and of its squared standard error. */
  readonly effect: string;
  readonly variance: string;
  /** A column that names the rows in the report. */
  readonly label?: string;
  /** Columns on which the effect may depend. Each gets a coefficient. */
  readonly moderators?: readonly string[];
  /** A column, such as the module of each term, whose rows share a part of their effect. */
  readonly cluster?: string;
  /** How the variance between effects is estimated: `"dl"` is DerSimonian and Laird's. Default `"reml"`. */
  readonly method?: "reml" | "dl";
  /** Default `"knappHartung"`, which allows for that variance being an estimate. */
  readonly test?: "knappHartung" | "z";
  /** Default `"error"`. */
  readonly missing?: "error" | "drop";
}

/** The estimate is the mean effect; with moderators, at their means. */
export interface PooledEffect extends Estimate {
  readonly kind: "pooledEffect";
  /** Where the true effect of a new course lies, 95 times in 100. */
  readonly prediction: readonly [number, number];
  /** The variance of the true effects, beyond moderators and within clusters, and its 95% Q-profile interval. */
  readonly tau2: number;
  readonly tau2Interval: readonly [number, number] | null;
  /** The variance between clusters. */
  readonly tau2Cluster: number | null;
  /** The share, from 0 to 1, of the estimates' variance that is not sampling error. */
  readonly i2: number;
  /** Cochran's test that all true effects are equal, given the moderators. */
  readonly q: { readonly statistic: number; readonly df: number; readonly pValue: number };
  /** The intercept, then the moderators, named as R names them. */
  readonly coefficients: readonly (Estimate & { readonly term: string })[];
  /** The rows that were pooled, with 95% intervals. */
  readonly effects: readonly {
    readonly label: string;
    readonly estimate: number;
    readonly interval: readonly [number, number];
  }[];
  readonly findings: readonly string[];
  readonly notes: readonly Note[];
}

const MOST_EFFECTS = 10_000;
/** With fewer, the variance between effects is little more than a guess. */
const FEW_EFFECTS = 5;

/** `poolEffects` on numbers. It needs more effects than coefficients; `terms` name the moderators' columns. */
export function poolEstimates(
  problem: MetaProblem,
  { method = "reml", test = "knappHartung" }: Pick<PoolEffectsOptions, "method" | "test"> = {},
  terms: readonly string[] = [],
): Omit<PooledEffect, "kind" | "effects" | "findings"> {
  const { effects, moderators = [], clusters } = problem;
  const size = moderators.length + 1;
  const residualDf = effects.length - size;
  const { tau2, tau2Cluster } = estimateHeterogeneity(problem, method);
  const { coefficients, covariance, squares } = weighEffects(problem, tau2, tau2Cluster);
  // Identical effects would otherwise get an interval of no width.
  const scale = test === "z" || squares < 1e-10 ? 1 : squares / residualDf;
  const df = test === "z" ? Infinity : Math.min(residualDf, dfBetweenClusters(problem));
  const combine = (weights: Float64Array, offset = 0) =>
    estimateOf(
      offset + dot(weights, coefficients),
      Math.sqrt(scale * dot(weights, applyMatrix(covariance, weights))),
      df,
    );
  const pooled = combine(unitVector(size, 0), mean(effects));
  const intercept = combine(Float64Array.of(1, ...moderators.map((column) => -mean(column))), mean(effects));
  const between = tau2 + tau2Cluster;
  const statistic = weighEffects(problem, 0).squares;
  return {
    ...pooled,
    prediction: estimateOf(pooled.estimate, Math.sqrt(pooled.se ** 2 + between), df).interval,
    tau2,
    tau2Interval: clusters ? null : profileInterval(problem),
    tau2Cluster: clusters ? tau2Cluster : null,
    i2: between / (between + typicalVariance(problem)),
    q: { statistic, df: residualDf, pValue: chiSquareTail(statistic, residualDf) },
    coefficients: [
      { term: "(Intercept)", ...intercept },
      ...terms.map((term, j) => ({ term, ...combine(unitVector(size, j + 1)) })),
    ],
    notes: [
      ...noteIf(
        pooled.interval[1] - pooled.estimate < Z_95 * Math.sqrt(covariance[0]) && test !== "z",
        "narrow-interval",
        `The effects agree more closely than their errors lead one to expect, so Knapp and Hartung's intervals are narrower than sampling error alone allows. Report the wider ones of test: "z".`,
      ),
      ...noteIf(
        (clusters?.count ?? effects.length) < FEW_EFFECTS,
        "few-rows",
        `With under ${FEW_EFFECTS} ${clusters ? "clusters" : "effects"}, how much they differ is very uncertain, and so is the range for a new course.`,
      ),
    ],
  };
}

/** Knapp and Hartung's result, unless effects that agree by luck make it narrower than the normal one. */
export function poolConservatively(problem: MetaProblem): ReturnType<typeof poolEstimates> {
  const pooled = poolEstimates(problem);
  const isNarrow = pooled.notes.some(({ code }) => code === "narrow-interval");
  return isNarrow ? poolEstimates(problem, { test: "z" }) : pooled;
}

function checkSize(problem: MetaProblem, cluster?: string): void {
  const {
    effects: { length },
    moderators = [],
    clusters,
  } = problem;
  const least = moderators.length + 2;
  if (length < least || length > MOST_EFFECTS) {
    throw new CausalError(
      length < least ? "too-few-rows" : "limit-exceeded",
      `This takes ${least} to ${MOST_EFFECTS} effects, one to a row, and got ${length}.`,
    );
  }
  if (clusters && (clusters.count < 2 || clusters.count === length)) {
    throw new CausalError(
      "not-identified",
      `Column ${quote(cluster)} has ${counted(clusters.count, "cluster")} for ${length} effects, so their variance cannot be told apart. Leave out cluster.`,
    );
  }
  if (dfBetweenClusters(problem) > 0) return;
  throw new CausalError(
    "not-identified",
    `The moderators already give each cluster of ${quote(cluster)} its own effect, which leaves no variance between clusters. Leave out cluster, or those moderators.`,
  );
}

/**
 * Pools the effects that several courses, terms or studies found, allowing for true differences between them.
 *
 * @remarks
 * `interval` is for the mean effect, and `prediction` for the effect in a new course. `tau2` is the variance of the
 * true effects, `i2` its share of all the variance (from 0 to 1), and `q` Cochran's test. With `moderators`,
 * `estimate` is at their means, and `cluster` adds `tau2Cluster`. `test: "z"` is too sure with few effects. It takes 2
 * to 10,000 effects; with under 5, `tau2` and `prediction` are rough, and a note says so.
 *
 * @throws CausalError `too-few-rows` for a single effect.
 * @example
 * ```ts
 * const { estimate, interval, prediction } = poolEffects(courses, { effect: "estimate", variance: "variance" });
 * ```
 * @see Viechtbauer (2010), "Conducting meta-analyses in R with the metafor package", Journal of Statistical Software 36(3).
 */
export function poolEffects(data: Data, given: PoolEffectsOptions): PooledEffect {
  const options = parseOptions("poolEffects", given, {
    effect: aText(),
    variance: aText(),
    label: optional(aText()),
    moderators: optional(aNameList(), []),
    cluster: optional(aText()),
    method: optional(oneOf("reml", "dl")),
    test: optional(oneOf("knappHartung", "z")),
    missing: optional(oneOf("error", "drop")),
    ...progressFields(),
  });
  const { effect, variance, label, moderators, cluster, missing } = options;
  checkDistinct([effect, variance], "effect and variance");
  checkDistinct([effect, ...moderators], "effect and moderators");
  if (cluster !== undefined && options.method === "dl")
    throw new CausalError("invalid-option", 'method: "dl" has no variance between clusters. Use "reml".');
  const others = [effect, variance, label, cluster].filter((name) => name !== undefined);
  const { table, kept, notes, matrixOf, codings } = modelFrame(data, moderators, { others, missing });
  if (cluster === undefined) checkNotCopied(data, table.columns, { takesCluster: true });
  const { columns, sources } = matrixOf();
  const problem = {
    effects: readNumbers(table, effect),
    variances: readValid(table, variance, "a squared standard error, above 0", (value) => value > 0),
    moderators: columns,
    clusters: cluster === undefined ? undefined : unitsById(table, cluster),
    progress: options,
  };
  checkSize(problem, cluster);
  checkIndependent(fitModel(columns, problem.effects).fit.dependencies, sources);
  const terms = codings.flatMap((coding) =>
    coding.type === "category" ? coding.levels.slice(1).map((level) => coding.name + level) : coding.name,
  );
  const pooled = poolEstimates(problem, options, terms);
  const labels = label === undefined ? undefined : readLabels(table, label);
  const effects = Array.from(problem.effects, (estimate, row) => {
    const { interval } = estimateOf(estimate, Math.sqrt(problem.variances[row]), Infinity);
    return { label: labels ? labels.levels[labels.codes[row]] : `row ${kept[row] + 1}`, estimate, interval };
  });
  return {
    kind: "pooledEffect",
    ...pooled,
    effects,
    findings: wordPooled(pooled, effects.length),
    notes: [...notes, ...pooled.notes],
  };
}
