import { noteIf } from "../../../core/note.ts";
import { progressFields, reportProgress } from "../../../core/progress.ts";
import {
  aFlag,
  aNameList,
  aNumber,
  aText,
  either,
  keyedBy,
  oneOf,
  optional,
  parseOptions,
} from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
import { countLevels } from "../../../data/table/labels.ts";
import type { Data } from "../../../data/table/types.ts";
import { isZeroOne } from "../../../model/frame.ts";
import { unitSums } from "../../../model/units.ts";
import { holmAdjust } from "../../../numeric/distributions/tails.ts";
import { labelColumns, labelOf } from "../conclusion.ts";
import { levelOfUnits, pooledDeviation } from "../factor.ts";
import { assessAttrition } from "./attrition.ts";
import { concludeTrial } from "./conclude.ts";
import { estimateTrial } from "./estimate.ts";
import { measureBalance } from "./layout.ts";
import { countUnits, readTrial, type TrialSample } from "./sample.ts";
import type { AnalyzeTrialOptions, TrialAnalysis, TrialArm } from "./types.ts";

function describeArms({ assigned, analyzed }: TrialSample): TrialArm[] {
  const { arms, clusters, outcome, taken } = analyzed;
  const [before, after] = [assigned.arms, arms].map(({ unitOfRow }) => countLevels(unitOfRow, arms.count));
  const [units, totals, uptakes] = [
    countUnits(analyzed),
    unitSums(arms, outcome),
    taken && unitSums(arms, taken),
  ];
  const largest = new Int32Array(arms.count);
  if (clusters) {
    const sizes = countLevels(clusters.unitOfRow, clusters.count);
    for (const [cluster, arm] of levelOfUnits(clusters, arms).entries())
      largest[arm] = Math.max(largest[arm], sizes[cluster]);
  }
  return arms.levels.map((arm, a) => ({
    arm,
    assigned: before[a],
    rows: after[a],
    clusters: clusters ? units[a] : null,
    largestCluster: clusters ? largest[a] / after[a] : null,
    attrition: 1 - after[a] / before[a],
    mean: totals[a] / after[a],
    uptake: uptakes ? uptakes[a] / after[a] : null,
  }));
}

/**
 * What a randomized trial shows: each arm's effect against the control, and whether it can be trusted. Covariates are
 * adjusted for as by Lin (2013), and errors are HC2 or, with clusters, CR2. With `assigned`, it also gives the effect
 * of taking up the offer, by two-stage least squares. Pass everyone who was assigned, with or without an outcome.
 *
 * @remarks
 * No check changes the numbers, so read `verdict` first. `conclusion` holds the sentences that `summary` prints.
 *
 * | Check | Fails when | The conclusion then |
 * |---|---|---|
 * | `size` | An arm has under 5 students, or expects under 5 passes or fails; there are under 3.5 degrees of freedom; or a cluster is over 40% of its arm and 3 times its mean size | Is `"untrusted"` |
 * | `balance` | A covariate differs by over 0.1 standard deviations, with p < 0.01 after Holm's correction | Is `"untrusted"` |
 * | `attrition` | The arms' losses differ by over 5 points, or with p < 0.05 | Rests on Lee's bounds, which assume that the arm moves staying only one way |
 * | `followUp` | Over 20% have no outcome | Holds only for the rest; past 50%, is `"untrusted"` |
 * | `uptake` | The first stage's F is under 10 | Speaks only of the offer |
 *
 * | Assigned | Estimate | Error |
 * |---|---|---|
 * | Students | The difference in means, with each arm's own slopes on the covariates (Lin) | HC2; Welch's without covariates |
 * | Students, in blocks of two or more an arm | The same within blocks, weighted by their sizes | HC2 |
 * | Clusters | Lin's, with every student counting equally | CR2, on its own degrees of freedom |
 * | Smaller blocks, or blocks of clusters | A fixed effect for each block, and common slopes | HC2 or CR2. Blocks serve as the clusters from 501 blocks on, or from 30 if blocks × rows exceeds 5 million |
 * | An offer, with `assigned` | Two-stage least squares, with common slopes and any blocks' fixed effects | HC2 or CR2 |
 *
 * Arms also share their slopes where one has too few students or levels for its own. Standard deviations are pooled
 * within the arms, and a 0/1 outcome is worded in percentage points. Words and figures give no effect or balance for
 * an arm of under five students. A loss of one to four students reads "fewer than 5", and the arms' pass rates are
 * withheld if so few passed or failed in one; with `individuals`, the table of `renderReport` has both. Rows that lack
 * a covariate are dropped and count as lost, unless `missing` is `"impute"`.
 *
 * @throws CausalError `too-few-rows` for an arm of one student or cluster, and `invalid-value` if the arm varies
 * within a cluster.
 * @example
 * ```ts
 * const trial = analyzeTrial(term, { outcome: "exam", treatment: "arm", covariates: ["gpa"], cluster: "section" });
 * trial.verdict; // "raised", "lowered", "unclear" or "untrusted"
 * ```
 */
export function analyzeTrial(data: Data, options: AnalyzeTrialOptions): TrialAnalysis {
  const settings = parseOptions("analyzeTrial", options, {
    outcome: aText(),
    treatment: aText(),
    assigned: optional(aText()),
    control: optional(either("a label, a number, true or false", aText(), aNumber(), aFlag())),
    covariates: optional(aNameList()),
    block: optional(aText()),
    cluster: optional(aText()),
    missing: optional(oneOf("drop", "impute", "error"), "drop"),
    labels: optional(keyedBy(aText())),
    ...progressFields(),
  });
  const report = (done: number) => reportProgress(settings, "trial", done, 2);
  report(0);
  const sample = readTrial(data, settings);
  const { assigned, analyzed } = sample;
  const {
    effects,
    residuals,
    uptake,
    adjustment,
    blockWeights,
    notes = [],
  } = estimateTrial(analyzed, settings);
  report(1);
  const arms = describeArms(sample);
  const outcome = {
    label: labelOf(settings, settings.outcome),
    passFail: isZeroOne(analyzed.outcome),
    sd: pooledDeviation(analyzed.outcome, analyzed.arms),
  };
  const standardize = (estimate: number) => (outcome.sd > 0 ? estimate / outcome.sd : null);
  const corrected = holmAdjust(effects.map(({ pValue }) => pValue));
  const contrasts = effects.map((effect, index) => ({
    arm: arms[index + 1].arm,
    ...effect,
    standardized: standardize(effect.estimate),
    adjustedPValue: corrected[index],
    ...assessAttrition(sample, index + 1, effect, residuals),
  }));
  const balance = measureBalance(assigned.covariates, assigned, labelColumns(settings, assigned.covariates));
  report(2);
  const headline = uptake?.effect ?? effects[0];
  return {
    kind: "trial",
    ...headline,
    standardized: standardize(headline.estimate),
    ...concludeTrial({ outcome, arms, contrasts, balance, uptake }, sample, settings),
    outcome,
    rows: analyzed.outcome.length,
    arms,
    intentToTreat: uptake ? effects[0] : null,
    firstStage: uptake?.firstStage ?? null,
    balance,
    adjustment,
    blockWeights,
    errors: analyzed.clusters ? "cr2" : "hc2",
    notes: [
      ...sample.notes,
      ...notes,
      ...noteIf(
        arms.length > 2,
        "several-arms",
        `The result's own estimate and verdict are those of ${quote(arms[1].arm)}; contrasts has every arm's. To compare two arms with each other, set control to one of them.`,
      ),
    ],
  };
}
