// From a study's finding to the size of a trial that would test it.

import { CausalError } from "../core/error.ts";
import { indexOfName, lookUp } from "../core/names.ts";
import { type Note, noteIf } from "../core/note.ts";
import { formatCount, formatNumber, formatPercent, formatSigned } from "../core/number-format.ts";
import { type ProgressOptions, progressFields, reportProgress } from "../core/progress.ts";
import type { Parsed } from "../core/schema.ts";
import {
  aCount,
  aNumber,
  aText,
  checkValue,
  oneOf,
  optional,
  parseOptions,
  satisfying,
} from "../core/schema.ts";
import { quote, quoteAll } from "../core/wording.ts";
import { chanceToDetect, leastUnits, type Precision } from "../methods/designs/power/engine.ts";
import { logit, sigmoid } from "../numeric/distributions/logit.ts";
import { normalCdf, normalDensity, normalQuantile } from "../numeric/distributions/tails.ts";
import { clamp, mean } from "../numeric/summary.ts";
import type { StudyEffect } from "./estimate/effects.ts";
import { FAMILY_LEVEL, MODEL_ERROR } from "./policy.ts";
import type { BehaviorResponse, TrialBasis } from "./trial-basis.ts";
import { outcomeWords, SAME_GAIN, WHY_LESS } from "./words/names.ts";

export interface PlanTrialOptions extends ProgressOptions {
  /** The behavior that the trial's offer is to change, and for a category, the level to which students move. With `gain`, it and `change` may be left out. */
  readonly behavior?: string;
  readonly level?: string;
  /** By how much it changes for a student who takes up the offer, over the whole term. For a category, 1 from the baseline to `level`, or -1 back; other students gain nothing. */
  readonly change?: number;
  /** The share of those offered who take it up. Default 1. */
  readonly uptake?: number;
  /** What taking up the offer adds to the outcome, such as the least that would matter. Default: what the study found. */
  readonly gain?: number;
  /** Whether students are randomized, or whole sections. Default `"individual"`. */
  readonly design?: "individual" | "cluster";
  /** For sections: the students in one, and the intraclass correlation. Default: those of the study's `cluster`. */
  readonly size?: number;
  readonly icc?: number;
  /** The students or sections at hand, for which `power` is then given. */
  readonly units?: number;
  /** The share that gets the offer. Default 0.5. */
  readonly share?: number;
  /** The power to reach, in a two-sided test at 5%. Default 0.8. */
  readonly power?: number;
}

export interface TrialPlan {
  readonly kind: "trialPlan";
  readonly design: "individual" | "cluster";
  /** What the change adds to the outcome of a student who makes it; for pass/fail, to the chance of passing. */
  readonly gain: number;
  /** The expected effect of the offer on all who get it, its standard error, and it in standard deviations. */
  readonly effect: number;
  readonly effectSe: number;
  readonly standardized: number;
  /** The students or sections to enroll, in both arms together, and the students in them. */
  readonly unitsNeeded: number;
  readonly students: number;
  /** What would do if `effect` were known exactly. */
  readonly unitsIfExact: number;
  /** The chance of a significant effect in that direction, with `units` or else with `unitsNeeded`. */
  readonly power: number;
  /** The plan assumes that `analyzeTrial` adjusts for these. */
  readonly covariates: readonly string[];
  readonly conclusion: readonly string[];
  readonly notes: readonly Note[];
}

const planFields = () => ({
  ...progressFields(),
  behavior: optional(aText()),
  level: optional(aText()),
  change: optional(aNumber()),
  uptake: optional(aNumber({ above: 0, atMost: 1 }), 1),
  gain: optional(aNumber()),
  design: optional(oneOf("individual", "cluster"), "individual"),
  size: optional(aNumber({ atLeast: 1 })),
  icc: optional(aNumber({ atLeast: 0, below: 1 })),
  units: optional(aCount(4)),
  share: optional(aNumber({ above: 0, below: 1 }), 0.5),
  power: optional(aNumber({ atLeast: 0.5, below: 1 }), 0.8),
});

type Settings = Parsed<PlanTrialOptions, ReturnType<typeof planFields>>;

/** What a plan reads of a `Study`. It is spelled out, since `analyze` itself plans a trial. */
interface Planned {
  readonly outcome: string;
  readonly passFail: boolean;
  readonly better: "higher" | "lower";
  readonly labels: Readonly<Record<string, string>>;
  readonly effects: readonly StudyEffect[];
  readonly trialBasis: TrialBasis;
}

const TAIL = 0.025;
/** Smaller arms leave the standard error itself too unsteady. */
const FEWEST_PER_ARM = { individual: 10, cluster: 4 };
/** An intraclass correlation from fewer clusters is rough. */
const FEW_CLUSTERS = 20;
/** Nobody runs a trial that takes more than this many times the students at hand. */
export const MOST_TERMS = 10;

function refuse(message: string): never {
  throw new CausalError("invalid-option", message);
}

/** The change that counts, in units of the first small step: returns diminish, and no value leaves the range seen. */
function effectiveChange({ atBaseline, offset, values, range }: BehaviorResponse, change: number): number {
  // Only those at the baseline can move from it to the level, and only those at the level back.
  if (atBaseline !== null) return change > 0 ? atBaseline : -mean(values);
  const moved = (value: number) => clamp(value + change, ...range) - value;
  if (offset === null) return mean(values.map(moved));
  const bases = values.map((value) => offset + Math.max(0, value));
  return (
    mean(values.map((value, i) => Math.log1p(moved(value) / bases[i]))) / mean(bases.map((base) => 1 / base))
  );
}

/** What the change adds for a student who makes it, with its standard error. */
function expectGain({ trialBasis, passFail, effects }: Planned, { behavior, level, change }: Settings) {
  if (behavior === undefined || change === undefined)
    refuse("Give the behavior and its change or, to test any other idea, the least gain that would matter.");
  const response = trialBasis.responses.find(
    (own) => own.variable === behavior && own.level === (level ?? null),
  );
  if (!response)
    refuse(
      `The study cannot tell which way ${quote(behavior)} works. Set gain to the least that would matter.`,
    );
  const [steps, rate] = [effectiveChange(response, change), trialBasis.stayed.mean];
  const gainAt = (slope: number) =>
    passFail ? sigmoid(logit(rate) + (slope * steps) / (rate * (1 - rate))) - rate : slope * steps;
  // A finding that only just passed the study's test is probably too large, by the mean of a truncated normal.
  const margin = Math.max(
    0,
    Math.abs(response.slope) / response.se + normalQuantile(FAMILY_LEVEL / 2 / effects.length),
  );
  const luck = Math.min(
    0.5,
    (response.se * normalDensity(margin)) / normalCdf(margin) / Math.abs(response.slope),
  );
  const slope = response.slope * (1 - luck);
  const se = Math.hypot(response.se, MODEL_ERROR * slope);
  return { gain: gainAt(slope), se: Math.abs(gainAt(slope + se) - gainAt(slope - se)) / 2 };
}

/** For arms of so many students or sections. `treatedRatio` is the variance with the offer over that without. */
function precisionOf(basis: TrialBasis, settings: Settings, treatedRatio: number, arms: number[]): Precision {
  const { sd, r2, slopes, attrition, clusters } = basis;
  const { design, size = 1 } = settings;
  // Of a given correlation, the background is taken to explain no more than of the rest.
  const icc = design === "cluster" ? (settings.icc ?? clusters?.residualIcc ?? 0) : 0;
  const imbalance = design === "cluster" ? 1 + (clusters?.sizeVariation ?? 0) ** 2 : 1;
  const [own, control] = arms.map((units, arm) => {
    const students = units * size * (1 - attrition);
    // Each arm fits its own slopes.
    const fitting = 1 + (slopes * (1 - units / (arms[0] + arms[1]))) / Math.max(1e-9, students - slopes - 2);
    const variance = ((icc * imbalance) / units + (1 - icc) / students) * (arm === 0 ? treatedRatio : 1);
    const df = design === "cluster" ? (units - 1) / imbalance : students - slopes - 1;
    return { variance: variance * fitting * (1 - r2), df: Math.max(1, df) };
  });
  const total = own.variance + control.variance;
  return {
    se: sd * Math.sqrt(total),
    df: total ** 2 / (own.variance ** 2 / own.df + control.variance ** 2 / control.df),
  };
}

function checkBehavior(effects: Planned["effects"], behavior: string, level: string | null): void {
  indexOfName(behavior, [...new Set(effects.map(({ variable }) => variable))], "behavior");
  const levels = effects.filter(({ variable }) => variable === behavior).map((effect) => effect.level);
  if (!levels.includes(level))
    refuse(`For ${quote(behavior)}, level must be ${levels[0] ? `among ${quoteAll(levels)}` : "left out"}.`);
}

function readSettings(study: Planned, options: PlanTrialOptions): Settings {
  checkValue(
    "study",
    study,
    satisfying("a result of analyze in this release", () => study?.trialBasis !== undefined),
  );
  const settings = parseOptions("planTrial", options, planFields());
  const { behavior, level = null, change, gain, design, icc } = settings;
  const { effects, trialBasis } = study;
  if (behavior !== undefined) checkBehavior(effects, behavior, level);
  else if (level !== null || change !== undefined)
    refuse("level and change go with a behavior. Name it, or give only gain.");
  if (level !== null && change !== undefined) checkValue("change", change, oneOf(1, -1));
  if (change === 0 || gain === 0) refuse("No trial can show a change or gain of 0.");
  if (design === "individual") {
    if ((settings.size ?? icc) !== undefined) refuse('size and icc go with design: "cluster".');
    return settings;
  }
  const size = settings.size ?? trialBasis.clusters?.size;
  if (size === undefined || (icc ?? trialBasis.clusters) === null)
    refuse("The study has no sections. Run it with cluster, or give size and icc.");
  return { ...settings, size };
}

/**
 * How many students or sections a trial of a study's finding needs, from that course's own variances. The power is the
 * mean over all the effects that the study leaves possible, so a vague finding needs a larger trial. Returns diminish
 * as the study found, and students who leave gain nothing.
 *
 * @remarks
 * The variances are in the study's `trialBasis`, so a study read back from JSON will do. The plan expects less than
 * slope × change: no value leaves the range that the course showed, and a finding that only just passed its test is
 * probably too large. Where the study cannot tell which way a behavior works, or to test another idea, give the least `gain` that would matter.
 *
 * @throws CausalError `invalid-option` if the finding's interval includes zero, and no `gain` is given.
 * @example
 * ```ts
 * planTrial(study, { behavior: "activeDays", change: 5, uptake: 0.6 }).unitsNeeded;
 * planTrial(study, { gain: 3 }).unitsNeeded;
 * ```
 */
export function planTrial(study: Planned, options: PlanTrialOptions): TrialPlan {
  const settings = readSettings(study, options);
  reportProgress(options, "power", 0, 1);
  const { behavior, level, change, uptake, design, share, size = 1, power: target } = settings;
  const { trialBasis: basis, passFail } = study;
  const { sd, covariates, clusters } = basis;
  const { gain, se } =
    settings.gain === undefined ? expectGain(study, settings) : { gain: settings.gain, se: 0 };
  const reached = uptake * basis.stayed.share;
  const [effect, effectSe] = [gain * reached, se * reached];
  const rate = basis.mean + effect;
  if (passFail && !(rate >= 0 && rate <= 1))
    refuse("gain takes the pass rate out of 0 to 1. Give it as a share, such as 0.05.");
  // Only some gain, and only among those who stay, who were ahead already.
  const widening = effect * (gain - effect + 2 * (basis.stayed.mean - basis.mean));
  const treatedRatio = passFail
    ? (rate * (1 - rate)) / sd ** 2
    : Math.max(0.5, 1 + widening / (sd ** 2 * (1 - basis.r2)));
  const powerOf = (units: number, doubt = effectSe) => {
    const offered = clamp(Math.round(units * share), 2, units - 2);
    const precision = precisionOf(basis, settings, treatedRatio, [offered, units - offered]);
    return chanceToDetect(Math.abs(effect), precision, TAIL, doubt);
  };
  const [unitsNeeded, unitsIfExact] = [effectSe, 0].map(
    (doubt) =>
      leastUnits(
        Math.ceil(FEWEST_PER_ARM[design] / Math.min(share, 1 - share)),
        (units) => powerOf(units, doubt) >= target,
      ) ??
      refuse("The gain is too small or unsure for any trial to reach that power. Lower power, or set gain."),
  );

  const label = (name: string) => lookUp(study.labels, name) ?? name;
  const inUnits = (value: number) =>
    passFail ? `${formatSigned(100 * value)} percentage points` : formatSigned(value);
  const count = (units: number) =>
    `${formatNumber(units)} ${design === "cluster" ? `sections of ${Math.round(size)}` : "students"}`;
  const atHand = settings.units ?? Math.max(4, Math.round(basis.students / size));
  const terms = Math.ceil(unitsNeeded / atHand);
  const finding = study.effects.find((own) => own.variable === behavior && own.level === (level ?? null));
  const atFaceValue = se > 0 ? (finding?.estimate ?? 0) * (change ?? 0) * uptake : 0;
  const takeUp =
    behavior === undefined || change === undefined
      ? "take it up"
      : `change ${label(behavior)} ${level ? `${change < 0 ? "from" : "to"} ${level}` : `by ${formatSigned(change, 3)}`}`;
  return {
    kind: "trialPlan",
    design,
    gain,
    effect,
    effectSe,
    standardized: effect / sd,
    unitsNeeded,
    students: Math.round(unitsNeeded * size),
    unitsIfExact,
    power: powerOf(settings.units ?? unitsNeeded),
    covariates,
    conclusion: [
      `Enroll ${count(unitsNeeded)}, and make the offer to ${formatPercent(share)} of them, chosen at random. That shows the effect ${formatPercent(powerOf(unitsNeeded))} of the time.`,
      `If ${formatPercent(uptake)} of those offered ${takeUp}, the offer should change ${outcomeWords(study)} by ${inUnits(effect)} on average (${formatNumber(Math.abs(effect) / sd, 2)} standard deviations). Half that uptake needs about four times the students.`,
      effect > 0 === (study.better === "lower") && "That is a change for the worse, so check its sign.",
      Math.abs(effect) < SAME_GAIN * Math.abs(atFaceValue) &&
        `The plan expects less than the finding implies, since ${WHY_LESS}.`,
      `${settings.units ? "With" : "With a term like this one,"} ${count(atHand)}, the chance is ${formatPercent(powerOf(atHand))}.`,
      terms > MOST_TERMS &&
        `The trial takes ${formatCount(terms)} times that many. Aim at a larger gain or uptake, or join with other courses.`,
      covariates.length > 0 &&
        `Adjust the result for ${quoteAll(covariates, 20)}, imputing missing cells: the plan counts on it.`,
    ].filter((sentence) => sentence !== false),
    notes: [
      ...noteIf(
        !finding?.supported && se > 0,
        "action-unsupported",
        "The study does not support this effect. The plan takes the association at face value, so the true effect may be smaller, or nothing.",
      ),
      ...noteIf(
        design === "cluster" && settings.icc === undefined && (clusters?.count ?? 0) < FEW_CLUSTERS,
        "few-clusters",
        `How much sections differ is judged from only ${clusters?.count}, so the number is rough. Try a higher icc too.`,
      ),
    ],
  };
}
