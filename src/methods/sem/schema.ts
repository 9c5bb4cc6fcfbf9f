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
import {
  aFlag,
  aNumber,
  arrayOf,
  aText,
  checkSaved,
  keyedBy,
  objectWith,
  oneOf,
  optional,
  refuseDamaged,
} from "../../core/saved.ts";
import { checkSavedPart } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { aCoding } from "../../model/frame.ts";
import type { SemEstimator, SemFit, SemGroupEquality, SemOptions } from "./types.ts";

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

/** Checks the parts of a fit that `factorScores` and `compareSem` read. It may have been through JSON. */
export function checkSavedFit(fit: SemFit): void {
  const size = fit?.observed?.length;
  const moments = objectWith({
    covariance: arrayOf(arrayOf(aNumber, size), size),
    means: optional(arrayOf(aNumber, size)),
  });
  const op = oneOf("=~", "~", "~~", "~1", "|", "~*~", ":=");
  const isConditional = fit?.estimator === "wlsmv";
  const anyMoments = objectWith({ covariance: arrayOf(arrayOf(aNumber)) });
  const group = objectWith({
    label: optional(aText),
    rows: aNumber,
    means: arrayOf(aNumber, size),
    implied: isConditional ? anyMoments : moments,
    residuals: isConditional ? anyMoments : moments,
  });
  const shape = objectWith({
    observed: arrayOf(aText),
    latent: arrayOf(aText),
    ordered: keyedBy(arrayOf(aNumber)),
    codings: arrayOf((value, path) => checkSavedPart(path, value, aCoding())),
    parameters: arrayOf(
      objectWith({ lhs: aText, op, rhs: aText, group: optional(aText), estimate: aNumber, exogenous: aFlag }),
    ),
    fit: objectWith({
      chiSquare: aNumber,
      df: aNumber,
      scaled: optional(objectWith({ expectedChiSquare: aNumber })),
    }),
    group: optional(aText),
    groups: arrayOf(group),
  });
  checkSaved(fit, { kind: "semFit", version: 1, madeBy: "fitSem", shape });
  if (fit.groups.length === 0) refuseDamaged("it has no groups");
  const names = new Set([...fit.observed, ...fit.latent]);
  for (const { lhs, op, rhs } of fit.parameters) {
    const used = op === ":=" ? [] : op === "~1" || op === "|" ? [lhs] : [lhs, rhs];
    const stranger = used.find((name) => !names.has(name));
    if (stranger !== undefined)
      refuseDamaged(`a parameter names ${quote(stranger)}, which is not one of its variables`);
  }
}
