import { CausalError } from "../../../core/error.ts";
import { noteIf } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { progressFields, reportProgress } from "../../../core/progress.ts";
import {
  aNameList,
  aNumber,
  arrayOf,
  aText,
  dependingOn,
  isRecord,
  keyedBy,
  oneOf,
  optional,
  optionsWith,
  parseOptions,
} from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
import type { Data } from "../../../data/table/types.ts";
import { extent, standardDeviation } from "../../../numeric/summary.ts";
import { mayShow } from "../../../view/privacy.ts";
import { isRareLevel } from "../columns.ts";
import { labelOf, WEAK_F } from "../conclusion.ts";
import { chooseBandwidth } from "./bandwidth.ts";
import { assessBunching, testDensity } from "./bunching.ts";
import {
  checkAttrition,
  checkBalance,
  checkBunching,
  checkScores,
  checkSize,
  checkUptake,
  type Findings,
} from "./checks.ts";
import { concludeCutoff, directionOf } from "./conclude.ts";
import { createJumps, type JumpEstimator } from "./jump.ts";
import { adjustSides, countInside, type Side } from "./local.ts";
import { describeSide } from "./profile.ts";
import { type CutoffSample, readCutoff } from "./sample.ts";
import type { Bandwidth, Discontinuity, DiscontinuityOptions, Jump, Kernel } from "./types.ts";

type Settings = DiscontinuityOptions & { readonly kernel: Kernel };

/** A smaller first stage, as a share of the treatment's range, is rounding error. */
const LEAST_FIRST_STAGE = 1e-8;

function readOptions(options: DiscontinuityOptions): Settings {
  const aWidth = aNumber({ above: 0 });
  return parseOptions("regressionDiscontinuity", options, {
    outcome: aText(),
    running: aText(),
    cutoff: aNumber(),
    treated: optional(oneOf("atOrAbove", "above", "below", "atOrBelow")),
    treatment: optional(aText()),
    covariates: optional(aNameList()),
    cluster: optional(aText()),
    bandwidth: optional(
      dependingOn((value) => (isRecord(value) ? optionsWith({ h: aWidth, b: aWidth }) : aWidth)),
    ),
    kernel: optional(oneOf("triangular", "uniform", "epanechnikov"), "triangular"),
    densityBandwidth: optional(arrayOf(aWidth, 2)),
    missing: optional(oneOf("drop", "error"), "error"),
    labels: optional(keyedBy(aText())),
    ...progressFields(),
  });
}

function estimateAt(sides: readonly Side[], bandwidth: Bandwidth, settings: Settings) {
  reportProgress(settings, "estimate", 0, 1);
  const jumps = createJumps(sides, bandwidth, settings.kernel, directionOf(settings));
  if (!jumps) return null;
  const adjusted = adjustSides(sides, 1, bandwidth.h, settings.kernel);
  const effect = sides[0].taken ? jumps.ratio(adjusted) : jumps.of(adjusted.map(({ outcome }) => outcome));
  return { jumps, adjusted, effect };
}

function varyBandwidth(sides: readonly Side[], { h, b }: Bandwidth, effect: Jump, settings: Settings) {
  return [0.5, 1, 2].flatMap((factor) => {
    const own = { h: factor * h, b: factor * b };
    if (!sides.every(({ distances }) => mayShow(countInside(distances, own.h, settings.kernel)))) return [];
    const found = factor === 1 ? effect : estimateAt(sides, own, settings)?.effect;
    return found && Number.isFinite(found.seRobust) ? { h: own.h, ...found } : [];
  });
}

function checkFirstStage(
  { estimate, se }: Jump,
  { sides, isSwitch }: CutoffSample,
  { treatment, treated }: Settings,
): void {
  const [least, most] = extent(sides.flatMap(({ taken }) => extent(taken ?? [])));
  if (!(most > least && Math.abs(estimate) > LEAST_FIRST_STAGE * (most - least))) {
    throw new CausalError(
      "not-identified",
      `Column ${quote(treatment)} does not jump at the cutoff, so it has no effect to estimate. Check the cutoff, and use only covariates measured before the placement.`,
    );
  }
  if (!treated || !isSwitch || estimate > -Math.sqrt(WEAK_F) * se) return;
  throw new CausalError(
    "invalid-option",
    `treated is ${quote(treated)}, but ${quote(treatment)} is more common on the other side of the cutoff. Correct one of them.`,
  );
}

/** A level that a handful of students near the cutoff have is left out: its test would not hold. */
function measureBalance(
  { sides, terms, labels }: CutoffSample,
  jumps: JumpEstimator,
  inside: readonly number[],
  progress: ProgressOptions,
): Findings["balance"] {
  if (!inside.every((rows) => mayShow(rows))) return [];
  return terms.flatMap((term, j) => {
    const columns = sides.map(({ covariates }) => covariates[j]);
    reportProgress(progress, "balance", j, terms.length);
    const near = new Float64Array(inside[0] + inside[1]);
    for (const [s, values] of columns.entries()) near.set(values.subarray(0, inside[s]), s * inside[0]);
    const sd = standardDeviation(near);
    if (isRareLevel(near) || !(sd > 0)) return [];
    const jump = jumps.of(columns);
    return { term, label: labels[j], ...jump, standardized: jump.estimate / sd };
  });
}

/**
 * The effect of a program that a cutoff assigns, on the students at that cutoff. Lines are fitted on each side, within
 * the bandwidth of least mean squared error, and the interval is robust to their bias. Say which side got the program
 * with `treated`; or, if the rule was not always followed, who got it with `treatment`.
 *
 * @remarks
 * `treated` is `"below"`, `"atOrBelow"`, `"above"` or `"atOrAbove"`. With neither it nor `treatment`, the estimate is
 * the jump from below the cutoff to at or above it, and the conclusion also gives the reverse.
 *
 * The interval is robust and bias-corrected, so its middle is `biasCorrected`, and not `estimate`; the conclusion says
 * so where the two lie far apart. Under 30 effective degrees of freedom it uses Student's t. Whole marks will do: a
 * side needs three distinct scores, and five to be trusted.
 *
 * If any of these checks fails, the verdict is `"untrusted"`:
 *
 * | Check | Fails when |
 * |---|---|
 * | `size` | There are under 3.5 degrees of freedom, under 15 rows in a side's bandwidth, or few of the rarer outcome |
 * | `scores` | A side has under five distinct scores |
 * | `bunching` | The density, or the count at the nearest scores, jumps with p < 0.01. With too few scores to test, it only narrows the conclusion |
 * | `balance`, `attrition` | A covariate jumps by 0.1 standard deviations, or missing data by 5 points, with p < 0.01 |
 * | `uptake` | The first stage's F is under 10 |
 *
 * @throws CausalError `too-few-rows` unless each side has three distinct scores, and `not-identified` if `treatment`
 * does not jump.
 * @example
 * ```ts
 * const remedial = regressionDiscontinuity(term, { outcome: "exam", running: "placement", cutoff: 40, treated: "below" });
 * remedial.verdict; // "raised", "lowered", "unclear" or "untrusted"
 * ```
 * @see Cattaneo, Idrobo and Titiunik (2020), "A Practical Introduction to Regression Discontinuity Designs".
 */
export function regressionDiscontinuity(data: Data, options: DiscontinuityOptions): Discontinuity {
  const settings = readOptions(options);
  const { kernel, cutoff, bandwidth: given } = settings;
  const sample = readCutoff(data, settings);
  const { sides, scored, scale } = sample;
  const { isFallback, ...bandwidth } =
    given === undefined
      ? chooseBandwidth(sides, kernel, settings)
      : { isFallback: false, ...(typeof given === "number" ? { h: given, b: given } : given) };
  const fit = estimateAt(sides, bandwidth, settings);
  if (!fit) {
    throw new CausalError(
      "too-few-rows",
      `Within the bandwidth, ${quote(settings.running)} has too few distinct values on one side of the cutoff for a line and its correction. Pass a wider bandwidth.`,
    );
  }
  const { jumps, adjusted, effect } = fit;
  const uptakes = adjusted.flatMap(({ taken }) => (taken ? [taken] : []));
  const firstStage = uptakes.length > 0 ? jumps.of(uptakes) : null;
  if (firstStage) checkFirstStage(firstStage, sample, settings);
  const [below, above] = adjusted.map((side) => describeSide(side, cutoff, bandwidth.h, kernel));
  const findings: Findings = {
    ...effect,
    outcome: scale,
    standardized: effect.estimate / scale.sd,
    running: labelOf(settings, settings.running),
    cutoff,
    bandwidth,
    rows: below.rows + above.rows,
    sides: [below, above],
    intentToTreat: firstStage && jumps.of(adjusted.map(({ outcome }) => outcome)),
    firstStage,
    byBandwidth: varyBandwidth(sides, bandwidth, effect, settings),
    balance: measureBalance(sample, jumps, [below.inside, above.inside], settings),
    densityTest: testDensity(scored ?? sides, settings.densityBandwidth),
  };
  const checks = [
    checkSize(findings, sample),
    ...checkScores(sides, findings.running),
    checkBunching(assessBunching(scored ?? sides, findings.densityTest)),
    ...checkBalance(findings.balance),
    ...checkAttrition(
      scored && createJumps(scored, bandwidth, kernel, 1)?.of(scored.map(({ outcome }) => outcome)),
    ),
    ...(firstStage ? [checkUptake(firstStage)] : []),
  ];
  return {
    kind: "discontinuity",
    ...findings,
    ...concludeCutoff(findings, checks, sample, settings),
    notes: [
      ...sample.notes,
      ...noteIf(
        isFallback,
        "assumed-value",
        "There are too few distinct scores to choose a bandwidth, so it takes in the nearest ten on each side, or all that there are.",
      ),
    ],
  };
}
