// From a trial's estimates and checks to what it shows.

import { formatNumber, formatPercent, formatSigned } from "../../../core/number-format.ts";
import { listWords, quote } from "../../../core/wording.ts";
import { isZeroOne } from "../../../model/frame.ts";
import { countWords, isRareShare, mayShow } from "../../../view/privacy.ts";
import {
  type DesignCheck,
  type DesignConclusion,
  labelOf,
  verdictOf,
  wordEffect,
  wordFailures,
  wordVerdict,
} from "../conclusion.ts";
import { checkAttrition, checkBalance, checkFollowUp, checkSize, checkUptake } from "./checks.ts";
import type { TrialFit } from "./estimate.ts";
import { hasRareLoss } from "./privacy.ts";
import type { TrialSample } from "./sample.ts";
import type { AnalyzeTrialOptions, TrialAnalysis, TrialArm, TrialContrast } from "./types.ts";

export interface Findings extends Pick<TrialAnalysis, "outcome" | "arms" | "balance"> {
  readonly contrasts: readonly Omit<TrialContrast, "verdict">[];
  readonly uptake: TrialFit["uptake"];
}

const LEVEL = 0.05;

/** Each arm as a group of students, as where they were put, and as something done to them. */
function nameArms({ arms }: Findings, options: AnalyzeTrialOptions) {
  const column = labelOf(options, options.assigned ?? options.treatment);
  const isSwitch = ["0,1", "false,true"].includes(arms.map(({ arm }) => arm).join());
  const names = arms.map(({ arm }) =>
    /^(?:true|false|yes|no|[-\d.]+)$/i.test(arm) ? `${column} = ${arm}` : quote(arm),
  );
  const programs = names.map((name) =>
    options.assigned ? "the offer" : `assignment to ${isSwitch ? column : name}`,
  );
  return {
    groups: isSwitch ? ["the control", `those assigned to ${column}`] : names,
    places: isSwitch
      ? ["in the control", `assigned to ${column}`]
      : names.map((name) => `assigned to ${name}`),
    programs,
  };
}

function wordUptake(
  { arms, outcome, uptake }: Findings,
  taken: Float64Array,
  options: AnalyzeTrialOptions,
  isTrusted: boolean,
): string[] {
  if (!uptake || !arms.every(({ rows }) => mayShow(rows))) return [];
  const [label, isSwitch] = [labelOf(options, options.treatment), isZeroOne(taken)];
  const [without, offered] = arms.map(({ uptake: share, rows }) => {
    if (!isSwitch) return formatNumber(share ?? 0);
    return isRareShare(share ?? 0, rows)
      ? countWords(Math.round((share ?? 0) * rows), rows)
      : formatPercent(share ?? 0);
  });
  const moved = isSwitch
    ? `Of those offered, ${offered} took up ${label}, against ${without} of the others.`
    : `The offer changed ${label} by ${formatSigned(uptake.firstStage.estimate, 3)} on average, from ${without} without it.`;
  if (!isTrusted)
    return [`${moved} After the failed check, nothing can be said of the effect of taking it up.`];
  return [
    `${moved} For the students whom the offer moved, the effect of ${isSwitch ? "taking it up" : "each further unit"} is estimated at ${wordEffect(uptake.effect, outcome)}. That holds only if the offer worked through ${label} alone, and put nobody off it.`,
  ];
}

function wordPopulation(
  { analyzed }: TrialSample,
  arms: readonly TrialArm[],
  places: readonly string[],
  options: AnalyzeTrialOptions,
): string {
  const { blocks, clusters, covariates } = analyzed;
  // Those assigned less those compared would count the few who were lost.
  const hidesLosses = arms.some(hasRareLoss);
  const [control, ...others] = arms.map(
    ({ assigned, rows }, a) =>
      `${countWords(hidesLosses ? assigned : rows)}${a === 1 ? " students" : ""} ${places[a]}`,
  );
  const count = (number: number, noun: string, name: string) =>
    `${formatNumber(number)} ${noun} (${labelOf(options, name)})`;
  const adjusted = [...new Set(covariates.sources)].map((name) => labelOf(options, name));
  return [
    `This compares ${listWords(others)} with ${control}`,
    hidesLosses && ", less those who were lost",
    adjusted.length > 0 && `, adjusted for ${listWords(adjusted)}`,
    `. It takes ${clusters ? count(clusters.count, "whole clusters", clusters.name) : "them"} to have been assigned at random`,
    !clusters && ", one by one",
    blocks && `, within ${count(blocks.count, "blocks", blocks.name)}`,
    ". Other students, or another term, may respond differently.",
  ]
    .filter(Boolean)
    .join("");
}

/** Of the checks that say the same thing, one; and none that passed for one arm and failed for another. */
function mergeChecks(checks: readonly DesignCheck[]): DesignCheck[] {
  const distinct = [...new Map(checks.map((check) => [check.finding, check])).values()];
  return distinct.filter(
    ({ name, passed }) => !passed || distinct.every((other) => other.name !== name || other.passed),
  );
}

export function concludeTrial(
  findings: Findings,
  sample: TrialSample,
  options: AnalyzeTrialOptions,
): DesignConclusion & Pick<TrialAnalysis, "contrasts"> {
  const { arms, outcome, balance, uptake } = findings;
  const { groups, places, programs } = nameArms(findings, options);
  const { outcome: recorded, taken } = sample.assigned;
  const unmeasured = recorded.reduce(
    (count, value, row) => count + Number(Number.isNaN(value + (taken?.[row] ?? 0))),
    0,
  );
  const share = unmeasured / recorded.length;
  const firstStage = uptake ? [checkUptake(uptake.firstStage)] : [];
  const common = [
    ...checkBalance(balance),
    ...checkFollowUp(share, arms.some(hasRareLoss) || isRareShare(share, recorded.length)),
    ...firstStage,
  ];
  const judged = findings.contrasts.map((contrast, index) => {
    const pair = [arms[0], arms[index + 1]];
    const size = checkSize(pair, contrast, outcome);
    const isTrusted = verdictOf(contrast.interval, [size, ...common]) !== "untrusted";
    const checks = [size, checkAttrition(pair, [groups[0], groups[index + 1]], contrast, outcome, isTrusted)];
    const alone = verdictOf((contrast.bounds ?? contrast).interval, [...checks, ...common]);
    const isLuck = (alone === "raised" || alone === "lowered") && contrast.adjustedPValue >= LEVEL;
    const verdict = isLuck ? "unclear" : alone;
    const doubt = isLuck ? `one of ${arms.length - 1} comparisons may look this clear by chance` : undefined;
    const shown = pair.every(({ rows }) => mayShow(rows)) ? contrast : null;
    const sentence = wordVerdict(verdict, programs[index + 1], shown, outcome, { doubt });
    return { contrast: { ...contrast, verdict }, checks, sentence };
  });
  const checks = mergeChecks([...judged.flatMap((own) => own.checks), ...common]);
  const { verdict, bounds } = judged[0].contrast;
  const isUptakeTrusted =
    verdict !== "untrusted" && bounds === null && firstStage.every(({ passed }) => passed);
  return {
    verdict,
    contrasts: judged.map(({ contrast }) => contrast),
    conclusion: [
      ...judged.map(({ sentence }) => sentence),
      ...wordFailures(checks),
      ...(sample.analyzed.taken ? wordUptake(findings, sample.analyzed.taken, options, isUptakeTrusted) : []),
      wordPopulation(sample, arms, places, options),
    ],
    checks,
  };
}
