// The checks of a rollout, and what it shows. bench/design-coverage.mjs measures what the thresholds achieve.

import { formatNumber, formatPercent } from "../../../core/number-format.ts";
import { listWords } from "../../../core/wording.ts";
import { holmAdjust } from "../../../numeric/distributions/tails.ts";
import { formatP } from "../../../view/document.ts";
import { countWords, FEWEST_SHOWN } from "../../../view/privacy.ts";
import {
  checkEnough,
  type DesignCheck,
  type DesignConclusion,
  findUnsteady,
  labelOf,
  verdictOf,
  wordFailures,
  wordRange,
  wordSize,
  wordVerdict,
} from "../conclusion.ts";
import type { Compared } from "./compare.ts";
import type { DifferenceInDifferences, DifferenceInDifferencesOptions as Options } from "./types.ts";

export type Findings = Omit<DifferenceInDifferences, "kind" | "verdict" | "conclusion" | "checks" | "notes">;

export interface RolloutFacts extends Pick<Compared, "possible" | "stranded"> {
  /** The treated units' periods in the estimate, and their mean distance from the base period. */
  readonly used: number;
  readonly elapsed: number;
  /** Whether the estimate, and the earlier trend, rest on enough students to be shown. */
  readonly isShown: boolean;
  readonly isTrendShown: boolean;
}

/** Such tests have little power, and all rests on them, so the level is not the stricter one of the other designs. */
const TREND_LEVEL = 0.05;
const MUCH_MISSED = 0.2;
const MOST_MISSED = 0.5;
const MOST_STRANDED = 0.05;

function checkTrends(
  { earlierTrend, byTimeSince, outcome }: Findings,
  { isTrendShown }: RolloutFacts,
): DesignCheck {
  const name = "earlierTrends";
  if (!earlierTrend) {
    const finding =
      "With one period before the start, nothing shows whether the groups were already moving apart. If they were, that is counted as an effect. Add an earlier period.";
    return { name, passed: false, decisive: false, finding };
  }
  // The steady drift gets half of the level, and the single periods share the rest.
  const single = holmAdjust(byTimeSince.by.flatMap(({ at, pValue }) => (at < 0 ? pValue : [])));
  const pValue = Math.min(1, (single.length > 1 ? 2 : 1) * Math.min(earlierTrend.pValue, ...single));
  const passed = pValue >= TREND_LEVEL;
  const drift = isTrendShown
    ? ` Their gap moved by ${wordSize(earlierTrend.estimate, earlierTrend.interval, outcome)} a period (95% interval ${wordRange(earlierTrend.interval, outcome)}).`
    : "";
  const finding = passed
    ? `Before the start, the groups' trends did not clearly differ (p: ${formatP(pValue)}).${drift}`
    : `Before the start, the groups' trends already differed (p: ${formatP(pValue)}), so the controls do not show what would have happened.${earlierTrend.pValue < TREND_LEVEL ? drift : ""} Find closer controls, or add the covariates on which trends depend.`;
  return { name, passed, decisive: true, finding };
}

function checkMissed({ possible, used }: RolloutFacts): DesignCheck[] {
  const share = 1 - used / possible;
  if (share === 0) return [];
  const passed = share <= MUCH_MISSED;
  const consequence =
    " The result holds only for the rest, and only if missing a period has nothing to do with how the outcome changed.";
  const finding = `Of the treated units' periods with the program, ${formatPercent(share)} lack an outcome, then or just before the start.${passed ? "" : consequence}`;
  return [{ name: "followUp", passed, decisive: share > MOST_MISSED, finding }];
}

function checkOverlap({ stranded, used }: RolloutFacts): DesignCheck {
  const passed = stranded <= MOST_STRANDED * used;
  const finding = passed
    ? "The treated have controls with like covariates."
    : "Some of the treated have no control with like covariates, so the result holds only if trends follow the covariates in a straight line.";
  return { name: "overlap", passed, decisive: false, finding };
}

/** A passed check may still leave room for a drift that would explain the whole effect. */
function wordPower(
  { estimate, earlierTrend, outcome }: Findings,
  { elapsed, isShown }: RolloutFacts,
): string[] {
  const needed = estimate / elapsed;
  if (!earlierTrend || !isShown || needed < earlierTrend.interval[0] || needed > earlierTrend.interval[1])
    return [];
  return [
    `Take it with care: had the groups been drifting apart by ${wordSize(needed, earlierTrend.interval, outcome)} a period, that alone would explain it, and the earlier periods are too noisy to rule that out.`,
  ];
}

function wordPopulation(
  { units, byCohort, byPeriod }: Findings,
  { isShown }: RolloutFacts,
  options: Options,
): string[] {
  const unit = labelOf(options, options.unit);
  const span = ({ by }: Findings["byCohort"]) =>
    by.length > 1 ? `${by[0].at} to ${by[by.length - 1].at}` : `${by[0].at}`;
  const count = (number: number) => (isShown ? formatNumber(number) : countWords(number));
  const covariates = (options.covariates ?? []).map((name) => labelOf(options, name));
  const adjusted = covariates.length > 0 ? `, adjusted for ${listWords(covariates)}` : "";
  const countsTwice = options.controls !== "never" && byCohort.by.length > 1;
  const sharing =
    options.cluster === undefined
      ? "It takes the units to be independent: if they lie in larger groups that started together, pass those as cluster."
      : `Units that share a ${labelOf(options, options.cluster)} are taken to share their luck.`;
  return [
    `The estimate is a mean for the ${count(units.treated)} units (${unit}) that started in ${labelOf(options, options.time)} ${span(byCohort)}, over their time with the program${byPeriod.by.length > 1 ? ` up to ${byPeriod.by.at(-1)?.at}` : ""}. It compares their change with that of ${count(units.controls)} that ${options.controls === "never" ? "never started" : "did not have it at the time"}${adjusted}.${countsTwice ? " A unit that started late can count on both sides." : ""}`,
    `${sharing}${options.repeats === "mean" ? "" : " Standard deviations are those between units, so for whole schools or classes they make an effect look larger than it is for a student."}`,
  ];
}

export function concludeRollout(findings: Findings, facts: RolloutFacts, options: Options): DesignConclusion {
  const { outcome, byTimeSince } = findings;
  const units = options.cluster === undefined ? "units" : "clusters";
  const checks = [
    checkEnough(
      findUnsteady({ ...findings, se: findings.intervalSe }, outcome, units),
      units,
      `It takes more ${units}, both with the program and without.`,
    ),
    checkTrends(findings, facts),
    ...checkMissed(facts),
    ...(options.covariates?.length ? [checkOverlap(facts)] : []),
  ];
  const verdict = verdictOf(findings.interval, checks);
  const program = options.treatment === undefined ? "the program" : labelOf(options, options.treatment);
  const isWithheld = !facts.isShown || byTimeSince.by.some(({ shown }) => !shown);
  return {
    verdict,
    conclusion: [
      wordVerdict(verdict, program, facts.isShown ? findings : null, outcome, {
        premise: "If both groups would otherwise have changed alike",
      }),
      ...wordFailures(checks),
      ...(verdict === "raised" || verdict === "lowered" ? wordPower(findings, facts) : []),
      ...wordPopulation(findings, facts, options),
      ...(isWithheld
        ? [
            `Figures of fewer than ${FEWEST_SHOWN} units are withheld, as those may be students. If each row stands for ${FEWEST_SHOWN} or more, pass aggregated: true.`,
          ]
        : []),
    ],
    checks,
  };
}
