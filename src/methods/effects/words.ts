// Estimated effects and the checks on them, in words.

import { formatInterval, formatNumber, formatPercent, formatSigned } from "../../core/number-format.ts";
import { counted, listWords } from "../../core/wording.ts";
import {
  type Content,
  type Description,
  facts,
  formatP,
  list,
  namesOrNone,
  type Page,
  paragraph,
  section,
  spellOut,
  table,
} from "../../view/document.ts";
import { type Audience, mayShow, WITHHELD } from "../../view/privacy.ts";
import { describeBootstrapPart, ESTIMATE_COLUMNS } from "../../view/sections.ts";
import type { EffectChecks } from "./diagnostics/checks.ts";
import { LARGE_IMBALANCE } from "./diagnostics/overlap.ts";
import type { Sensitivity } from "./diagnostics/sensitivity.ts";
import type { EffectContrasts } from "./estimate.ts";
import type { PossibleEffects } from "./possible-effects.ts";
import type { Effect, EffectReplicates } from "./types.ts";

export type EffectResult =
  Effect | EffectContrasts | PossibleEffects | Sensitivity | EffectChecks | EffectReplicates;

export function contrastWords({ treatment, from, to }: Effect): string {
  return from === undefined ? `one more unit of ${treatment}` : `${treatment} at ${to} instead of ${from}`;
}

function stateEffect(effect: Effect): string {
  const { estimate, interval, outcome, target } = effect;
  const change = `moves ${outcome} by ${formatSigned(estimate, 3)}${target === "treated" ? " among the treated" : ""} (95% interval ${formatInterval(interval)})`;
  const cause =
    effect.from === undefined
      ? contrastWords(effect)
      : `a change in ${effect.treatment} from ${effect.from} to ${effect.to}`;
  const doubt =
    interval[0] <= 0 && interval[1] >= 0
      ? " The interval includes zero, so the data are consistent with no effect."
      : "";
  return `By this estimate, ${cause} ${change}.${doubt}`;
}

function stateAssumption({ instrument, mediators, treatment, outcome, adjustedFor }: Effect): string {
  const beyond = adjustedFor.length > 0 ? " beyond what was adjusted for" : "";
  if (instrument)
    return `This assumes that the only way from ${listWords(instrument.names)} to ${outcome} is through ${treatment}, and that ${outcome} shares no cause with ${listWords(instrument.names)}${beyond}. The data cannot show either. Where the effect varies, this is the effect on those whose ${treatment} depends on ${listWords(instrument.names)}.`;
  if (mediators)
    return `This assumes that the whole effect passes through ${listWords(mediators)}, which must share no unmeasured cause with ${treatment} or ${outcome}.`;
  return `This assumes that ${treatment} and ${outcome} have no common cause${beyond}, which the data cannot show.`;
}

function describeBalance({ balance = [], method }: Effect): Content {
  const isWeighted = method !== "regression" && method !== "standardization";
  const apart = balance.filter(({ after }) => Math.abs(after) > LARGE_IMBALANCE).map(({ name }) => name);
  // Methods without a model of the outcome have a note instead.
  const isModeled = !isWeighted || method === "doublyRobust";
  return section(
    "Balance, in standard deviations",
    table(balance, [
      ["Covariate", ({ name }) => name],
      ["Before", ({ before }) => before],
      [isWeighted ? "After" : "If weighted", ({ after }) => after],
    ]),
    paragraph(
      isModeled &&
        apart.length > 0 &&
        `Even weighted, the groups are over ${LARGE_IMBALANCE} standard deviations apart in ${listWords(apart)}, so the estimate leans on the model of the outcome. See whether method "matching" with target "treated" agrees.`,
    ),
  );
}

function describeDiagnostics(effect: Effect): Content {
  const { overlap, instrument, treatment, from, to } = effect;
  return [
    overlap !== undefined &&
      section(
        "Overlap",
        facts({
          "Range of propensities": overlap.propensityRange,
          [`Effective rows, ${treatment} at ${from}`]: overlap.from.effectiveRows,
          [`Effective rows, ${treatment} at ${to}`]: overlap.to.effectiveRows,
          "Rows trimmed": overlap.trimmed,
        }),
      ),
    describeBalance(effect),
    instrument !== undefined &&
      section(
        "Instruments",
        facts({
          "First-stage F (under 10 is weak)": instrument.firstStageF,
          "Wu-Hausman p": instrument.wuHausman && formatP(instrument.wuHausman.pValue),
          "Sargan p": instrument.sargan && formatP(instrument.sargan.pValue),
          "Anderson-Rubin interval": instrument.andersonRubin,
        }),
      ),
  ];
}

export const shownSubgroups = ({ subgroups = [] }: Effect, audience?: Audience) =>
  subgroups.filter(({ rows }) => mayShow(rows, audience));

export function describeEffect(effect: Effect, page: Page<"effects">): Description {
  const shown = shownSubgroups(effect, page);
  return {
    title: `Effect of ${effect.treatment} on ${effect.outcome}`,
    content: [
      list([stateEffect(effect)], "findings"),
      paragraph(`It is adjusted for ${namesOrNone(effect.adjustedFor)}.`, stateAssumption(effect)),
      page.figure("effects"),
      facts({
        Method: spellOut(effect.method),
        Unadjusted: effect.unadjusted,
        "Standard error": effect.se,
        p: formatP(effect.pValue),
        Rows: effect.rows,
        Clusters: effect.clusters,
        "Bootstrap replicates": effect.bootstrap?.replicates,
        "Failed replicates": effect.bootstrap?.failed,
      }),
      section(
        "Subgroups",
        table(shown, [
          ["Level", ({ level }) => String(level)],
          ["Rows", ({ rows }) => rows],
          ...ESTIMATE_COLUMNS,
        ]),
        paragraph(shown.length < (effect.subgroups?.length ?? 0) && WITHHELD),
        effect.subgroupPValue !== undefined &&
          paragraph(`The p-value for one effect in all subgroups is ${formatP(effect.subgroupPValue)}.`),
      ),
      describeDiagnostics(effect),
    ],
  };
}

export function describeContrasts(result: EffectContrasts, page: Page<"effects">): Description {
  const [first] = result.contrasts;
  return {
    title: `Effects of ${first.treatment} on ${first.outcome}`,
    content: [
      paragraph(
        `Each level is compared with ${first.from}, adjusting for ${namesOrNone(first.adjustedFor)}.`,
        "The intervals are not corrected for their number.",
        stateAssumption(first),
      ),
      page.figure("effects"),
      table(result.contrasts, [
        ["Level", ({ to }) => String(to)],
        ...ESTIMATE_COLUMNS,
        ["Unadjusted", ({ unadjusted }) => unadjusted],
      ]),
    ],
  };
}

export function describePossibleEffects(result: PossibleEffects, page: Page<"effects">): Description {
  const { treatment, outcome, range, interval, effects } = result;
  return {
    title: `Possible effects of ${treatment} on ${outcome}`,
    content: [
      paragraph(
        `The graph allows ${counted(effects.length, "set")} of causes of ${treatment}, with estimates from ${formatInterval(range)}.`,
        `Whichever is true, the 95% interval lies within ${formatInterval(interval)}.`,
      ),
      page.figure("effects"),
      table(effects, [["If caused by", ({ parents }) => namesOrNone(parents)], ...ESTIMATE_COLUMNS]),
    ],
  };
}

export function describeSensitivity(result: Sensitivity, page: Page<"effects">): Description {
  const { treatment, outcome, estimate, robustnessValue, robustnessValueAlpha, bounds } = result;
  return {
    title: `How a hidden cause could change the effect of ${treatment} on ${outcome}`,
    content: [
      paragraph(
        `To erase the estimate of ${formatNumber(estimate)}, a hidden common cause would have to explain ${formatPercent(robustnessValue)} of what is left unexplained in both variables.`,
        robustnessValueAlpha > 0
          ? `To make it insignificant, ${formatPercent(robustnessValueAlpha)} would do.`
          : "It is insignificant even without one.",
      ),
      bounds.length > 0 && page.figure("effects"),
      table(bounds, [
        ["As strong as", ({ multiple, benchmark }) => `${multiple} × ${benchmark}`],
        ["R² of treatment", ({ r2Treatment }) => r2Treatment],
        ["R² of outcome", ({ r2Outcome }) => r2Outcome],
        ["Estimate", (bound) => bound.estimate],
        ["95% interval", ({ interval }) => interval],
      ]),
    ],
  };
}

export function describeChecks(result: EffectChecks, page: Page<"effects">): Description {
  const { effect, placebo, subset, placeboOutcomes, passed } = result;
  const checks = [
    { name: "Shuffled treatment", estimate: placebo.mean, ...placebo },
    { name: "Random subsets", estimate: subset.mean, ...subset },
    ...placeboOutcomes.map((check) => ({ name: `Placebo outcome ${check.outcome}`, ...check })),
  ];
  return {
    title: `Checks on the effect of ${effect.treatment} on ${effect.outcome}`,
    content: [
      passed
        ? paragraph("Every check passed. That does not rule out a hidden common cause.")
        : list(["A check failed, so do not rely on this estimate."], "cautions"),
      paragraph(stateEffect(effect)),
      page.figure("effects"),
      table(checks, [
        ["Check", ({ name }) => name],
        ["Estimate", ({ estimate }) => estimate],
        ["95% interval", ({ interval }) => interval],
        ["Passed", (check) => check.passed],
      ]),
    ],
  };
}

export const describeReplicates = ({ first, estimates }: EffectReplicates): Description =>
  describeBootstrapPart(first, estimates);
