import { CausalError } from "../../../core/error.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { formatNumber, formatPercent } from "../../../core/number-format.ts";
import type { Parsed } from "../../../core/schema.ts";
import { aCount, aNumber, checkValue, oneOf, optional, parseOptions } from "../../../core/schema.ts";
import { quote } from "../../../core/wording.ts";
import { findRoot } from "../../../numeric/optimize/find-root.ts";
import { chanceToDetect, leastUnits, type Precision } from "./engine.ts";

export interface TrialPowerOptions {
  /** What is randomized: students, whole classes or schools, or students within each of several sites. */
  readonly design: "individual" | "cluster" | "multisite";
  /** In standard deviations of the outcome among all students. Its sign does not matter. */
  readonly effect?: number;
  /** The students, clusters or sites, in both arms together. */
  readonly units?: number;
  /** The students in a cluster or site; with `classes`, in a class. */
  readonly size?: number;
  /** The share of the variance that lies between clusters or sites. Required for clusters; for sites, default 0. */
  readonly icc?: number;
  /** The share of the variance that covariates explain: among students, within any clusters or sites. Default 0. */
  readonly r2?: number;
  /** The share of the variance between clusters that they explain. Default 0. */
  readonly r2Cluster?: number;
  /** The covariates of the `units`, each of which costs a degree of freedom. Default: 1 if they explain anything. */
  readonly covariates?: number;
  /** For clusters that are schools: the classes in each, and the variance between those and its explained share. */
  readonly classes?: number;
  readonly iccClass?: number;
  readonly r2Class?: number;
  /** The variance of the effect between sites, in squared standard deviations. Default 0. */
  readonly effectVariance?: number;
  /** The share that is treated. Default 0.5. */
  readonly share?: number;
  /** The power to reach. Default 0.8. */
  readonly power?: number;
  /** The test's level, and its sides. Default 0.05 and 2. */
  readonly alpha?: number;
  readonly sides?: 1 | 2;
}

export interface TrialPower {
  readonly kind: "trialPower";
  readonly design: TrialPowerOptions["design"];
  /** The chance that `units` show `effect`. Null unless both were given. */
  readonly power: number | null;
  /** The least effect that `units` show with the power to reach, in standard deviations. Null without `units`. */
  readonly detectableEffect: number | null;
  /** The fewest students, clusters or sites that show `effect` with that power. Null without `effect`. */
  readonly unitsNeeded: number | null;
  /** Of the estimate from `units`, in standard deviations, and of its test. */
  readonly se: number | null;
  readonly df: number | null;
  readonly conclusion: readonly string[];
  readonly notes: readonly Note[];
}

const aShare = () => aNumber({ atLeast: 0, below: 1 });

const powerFields = () => ({
  design: oneOf("individual", "cluster", "multisite"),
  effect: optional(aNumber()),
  units: optional(aCount(2, 1e12)),
  size: optional(aNumber({ atLeast: 1 })),
  icc: optional(aShare()),
  r2: optional(aShare(), 0),
  r2Cluster: optional(aShare()),
  covariates: optional(aCount(0, 1e6)),
  classes: optional(aNumber({ atLeast: 1 })),
  iccClass: optional(aShare()),
  r2Class: optional(aShare()),
  effectVariance: optional(aNumber({ atLeast: 0 })),
  share: optional(aNumber({ above: 0, below: 1 }), 0.5),
  power: optional(aNumber({ above: 0, below: 1 }), 0.8),
  alpha: optional(aNumber({ atLeast: 1e-6, below: 0.5 }), 0.05),
  sides: optional(oneOf(1, 2), 2),
});

type Settings = Parsed<TrialPowerOptions, ReturnType<typeof powerFields>>;

const NOUNS = { individual: "students", cluster: "clusters", multisite: "sites" } as const;

const DESIGNS_OF = {
  size: ["cluster", "multisite"],
  icc: ["cluster", "multisite"],
  r2Cluster: ["cluster"],
  classes: ["cluster"],
  iccClass: ["cluster"],
  r2Class: ["cluster"],
  effectVariance: ["multisite"],
};

const FEW_CLUSTERS = 10;

function refuse(message: string): never {
  throw new CausalError("invalid-option", message);
}

function checkDesign(settings: Settings): void {
  const { design, effect, units, size, icc, classes, iccClass, r2Class, power, alpha } = settings;
  for (const [key, designs] of Object.entries(DESIGNS_OF)) {
    if (settings[key as keyof Settings] !== undefined && !designs.includes(design))
      refuse(
        `${key} goes with design: ${designs.map(quote).join(" or ")}. Leave it out, or change the design.`,
      );
  }
  if (effect === undefined && units === undefined)
    refuse("Give effect to learn how many units it needs, units to learn what they can show, or both.");
  if (effect === 0) refuse("No trial can show an effect of 0. Give the smallest effect that would matter.");
  if (design !== "individual" && size === undefined)
    refuse(`size is required: the students in each of the ${NOUNS[design]}.`);
  if (design === "multisite") checkValue("size", size, aNumber({ atLeast: 2 }));
  if (design === "cluster" && icc === undefined)
    refuse(
      "icc is required: the share of the variance between clusters. For test scores, 0.1 to 0.25 is usual.",
    );
  if (classes === undefined ? (iccClass ?? r2Class) !== undefined : iccClass === undefined)
    refuse("classes and iccClass go together, and r2Class needs both.");
  if ((icc ?? 0) + (iccClass ?? 0) >= 1)
    refuse("icc and iccClass are shares of one variance, so their sum must be below 1.");
  checkValue("power", power, aNumber({ above: alpha }));
}

/** The variance of the estimate, times the number of units (Dong and Maynard 2013). */
function varianceOf(settings: Settings): number {
  const { design, share, r2, size = 1, icc = 0, r2Cluster = 0, effectVariance = 0 } = settings;
  const { classes = 1, iccClass = 0, r2Class = 0 } = settings;
  const within = (iccClass * (1 - r2Class) + ((1 - icc - iccClass) * (1 - r2)) / size) / classes;
  const between = design === "cluster" ? icc * (1 - r2Cluster) : 0;
  return effectVariance + (between + within) / (share * (1 - share));
}

function conclude(
  { design, effect = 0, units = 0, size = 1, classes = 1, power: target }: Settings,
  { power, detectableEffect, unitsNeeded }: Pick<TrialPower, "power" | "detectableEffect" | "unitsNeeded">,
): string[] {
  const count = (number: number) =>
    `${formatNumber(number)} ${NOUNS[design]}${design === "individual" ? "" : ` (${formatNumber(Math.round(number * size * classes))} students)`}`;
  const wanted = `an effect of ${formatNumber(Math.abs(effect))} standard deviations`;
  const often = `${formatPercent(target)} of the time`;
  return [
    unitsNeeded !== null &&
      `To show ${wanted} ${often}, a trial needs ${count(unitsNeeded)}, in both arms together.`,
    power !== null && `With ${count(units)}, it would show that effect ${formatPercent(power)} of the time.`,
    detectableEffect !== null &&
      `The smallest effect that ${count(units)} show ${often} is ${formatNumber(detectableEffect, 2)} standard deviations.`,
  ].filter((sentence) => sentence !== false);
}

/**
 * How large a two-arm trial must be, and what one of a given size can show. Powers are exact, from the noncentral t.
 *
 * @remarks
 * A multisite plan is for the effect at sites in general. `analyzeTrial` estimates it at the sites of the trial, which
 * takes slightly fewer.
 *
 * @example
 * ```ts
 * trialPower({ design: "individual", effect: 0.25 }).unitsNeeded; // 505
 * trialPower({ design: "cluster", units: 40, size: 60, icc: 0.2 }).detectableEffect; // 0.42
 * ```
 * @see Dong and Maynard (2013), "PowerUp!", Journal of Research on Educational Effectiveness 6, 24-67.
 */
export function trialPower(options: TrialPowerOptions): TrialPower {
  const settings = parseOptions("trialPower", options, powerFields());
  checkDesign(settings);
  const { design, effect, units, alpha, sides, power: target } = settings;
  const explained = design === "individual" ? settings.r2 : settings.r2Cluster;
  const spent = (settings.covariates ?? (explained ? 1 : 0)) + (design === "multisite" ? 1 : 2);
  if (units !== undefined && units <= spent) {
    throw new CausalError(
      "too-few-rows",
      `${units} ${NOUNS[design]} leave no degrees of freedom for a test. Use at least ${spent + 1}, or fewer covariates.`,
    );
  }
  const variance = varianceOf(settings);
  const precisionOf = (count: number): Precision => ({ se: Math.sqrt(variance / count), df: count - spent });
  const powerOf = (size: number, precision: Precision) =>
    chanceToDetect(Math.abs(size), precision, alpha / sides) +
    (sides === 2 ? chanceToDetect(-Math.abs(size), precision, alpha / sides) : 0);
  const given = units === undefined ? null : precisionOf(units);
  const unitsNeeded =
    effect === undefined
      ? null
      : (leastUnits(spent + 1, (count) => powerOf(effect, precisionOf(count)) >= target) ??
        refuse(
          `No trial is large enough for an effect of ${effect}. Give it in standard deviations, such as 0.2.`,
        ));
  const answers = {
    power: given && effect !== undefined ? Math.min(1, powerOf(effect, given)) : null,
    detectableEffect:
      given &&
      given.se *
        findRoot((z) => powerOf(z * given.se, given) - target, 0, Infinity, { start: 3, tolerance: 1e-9 }),
    unitsNeeded,
  };
  return {
    kind: "trialPower",
    design,
    ...answers,
    se: given?.se ?? null,
    df: given?.df ?? null,
    conclusion: conclude(settings, answers),
    notes: [
      ...noteIf(
        design === "cluster" && (units ?? unitsNeeded ?? 0) < FEW_CLUSTERS,
        "few-clusters",
        `With under ${FEW_CLUSTERS} clusters, the loss of one, or unequal sizes, cost much of the power. Add some to spare.`,
      ),
      ...noteIf(
        design === "multisite" && settings.effectVariance === undefined,
        "assumed-value",
        "The effect is taken to be the same at every site. If it varies, more sites are needed: set effectVariance.",
      ),
    ],
  };
}
