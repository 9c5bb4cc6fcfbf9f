import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import {
  checkChoice,
  checkFlag,
  checkNames,
  checkNumber,
  checkOptions,
  checkText,
  isRecord,
} from "../../core/options.ts";
import { PROGRESS_KEYS } from "../../core/progress.ts";
import type { SemEstimator, SemGroupEquality, SemOptions } from "./types.ts";

type Optional = "fixedX" | "group" | "groupLabels" | "cluster" | "bootstrapParts" | "onProgress" | "signal";

/** The options, checked and with their defaults. */
export type Settings = Required<Omit<SemOptions, Optional>> & Pick<SemOptions, Optional>;

const FLAGS = ["growth", "stdLv", "orthogonal", "meanStructure", "modificationIndices", "effects"] as const;
const OTHER_KEYS = [
  "missing",
  "estimator",
  "bootstrap",
  "bootstrapParts",
  "seed",
  "fixedX",
  "ordered",
] as const;
const GROUP_KEYS = ["group", "groupLabels", "groupEqual", "groupPartial", "cluster"] as const;
const ESTIMATORS: readonly SemEstimator[] = ["ml", "mlm", "mlr", "wlsmv"];
const OTHER_ESTIMATORS = [
  "gls",
  "wls",
  "uls",
  "dwls",
  "pml",
  "mlf",
  "mlmv",
  "mlmvs",
  "wlsm",
  "ulsm",
  "ulsmv",
];
const EQUALITIES: readonly SemGroupEquality[] = [
  "loadings",
  "intercepts",
  "means",
  "thresholds",
  "regressions",
  "residuals",
  "residual.covariances",
  "lv.variances",
  "lv.covariances",
];
const MAX_REPLICATES = 100_000;

function refuseCombination(message: string): never {
  throw new CausalError("unsupported", message);
}

function checkCombinations(settings: Settings, isOrdered: boolean): void {
  const { estimator, missing, group, groupEqual, groupPartial, groupLabels } = settings;
  if (isOrdered !== (estimator === "wlsmv")) {
    refuseCombination('The estimator "wlsmv" and the option ordered are supported only together.');
  }
  if (missing === "ml" && estimator === "mlm")
    refuseCombination('"mlm" needs complete rows. With missing: "ml", use "mlr".');
  if (missing === "ml" && isOrdered)
    refuseCombination('Ordered variables need complete rows. Use missing: "drop".');
  if (isOrdered && settings.fixedX === false)
    refuseCombination("With ordered variables, predictors are always fixed.");
  if (group === undefined && (groupEqual.length > 0 || groupPartial.length > 0 || groupLabels)) {
    throw new CausalError(
      "invalid-option",
      "groupEqual, groupPartial and groupLabels need the option group.",
    );
  }
}

function checkEstimator(estimator: SemEstimator): SemEstimator {
  if (typeof estimator === "string" && OTHER_ESTIMATORS.includes(estimator.toLowerCase())) {
    refuseCombination(`The estimator "${estimator}" is not supported. Use "ml", "mlm", "mlr" or "wlsmv".`);
  }
  return checkChoice("estimator", estimator, ESTIMATORS);
}

export function readSettings(caller: string, options: SemOptions): Settings {
  checkOptions(caller, options, [...OTHER_KEYS, ...GROUP_KEYS, ...FLAGS, ...PROGRESS_KEYS]);
  const {
    missing = "error",
    bootstrap = 0,
    seed = 0,
    groupEqual = [],
    groupPartial = [],
    ordered = false,
  } = options;
  const { fixedX, group, groupLabels, cluster, bootstrapParts, onProgress, signal } = options;
  const isOrdered = typeof ordered === "boolean" ? ordered : checkNames("ordered", ordered).length > 0;
  const flag = (name: (typeof FLAGS)[number]) => checkFlag(name, options[name] ?? false);
  if (groupLabels !== undefined) checkDistinct(checkNames("groupLabels", groupLabels), "groupLabels");
  if (
    (onProgress !== undefined && typeof onProgress !== "function") ||
    (signal !== undefined && !isRecord(signal))
  ) {
    throw new CausalError("invalid-option", "onProgress must be a function, and signal an AbortSignal.");
  }
  const settings: Settings = {
    missing: checkChoice("missing", missing, ["error", "drop", "ml"]),
    estimator: checkEstimator(options.estimator ?? (isOrdered ? "wlsmv" : "ml")),
    bootstrap: checkNumber("bootstrap", bootstrap, {
      whole: true,
      atLeast: bootstrap ? 10 : 0,
      atMost: MAX_REPLICATES,
    }),
    seed: typeof seed === "string" ? seed : checkNumber("seed", seed),
    growth: flag("growth"),
    stdLv: flag("stdLv"),
    orthogonal: flag("orthogonal"),
    meanStructure: flag("meanStructure"),
    modificationIndices: flag("modificationIndices"),
    effects: flag("effects"),
    fixedX: fixedX === undefined ? undefined : checkFlag("fixedX", fixedX),
    group: group === undefined ? undefined : checkText("group", group),
    cluster: cluster === undefined ? undefined : checkText("cluster", cluster),
    groupEqual: checkNames("groupEqual", groupEqual).map((kind) =>
      checkChoice("groupEqual", kind as SemGroupEquality, EQUALITIES),
    ),
    groupPartial: checkNames("groupPartial", groupPartial),
    groupLabels,
    ordered,
    bootstrapParts,
    onProgress,
    signal,
  };
  checkCombinations(settings, isOrdered);
  return settings;
}
