// The schemas of SEM's options, and of the results that come back in.

import { CausalError } from "../../core/error.ts";
import { checkDistinct } from "../../core/names.ts";
import { progressFields } from "../../core/progress.ts";
import { seedField } from "../../core/random.ts";
import {
  aCount,
  aFlag,
  aNameList,
  aNumber,
  arrayOf,
  aText,
  checkSaved,
  dependingOn,
  either,
  keyedBy,
  objectWith,
  once,
  oneOf,
  optional,
  orNothing,
  type Parsed,
  parseOptions,
  refuseDamaged,
  satisfying,
} from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { missingField } from "../../data/table/missing.ts";
import { aCoding } from "../../model/frame.ts";
import type { SemEstimator, SemFit, SemGroupEquality, SemOptions } from "./types.ts";

const LAVAAN_ONLY_ESTIMATORS = /^(gls|d?wls|wlsm|uls|ulsmv?|pml|mlf|mlmvs?)$/i;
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

function refuseUnsupported(message: string): never {
  throw new CausalError("unsupported", message);
}

function anEstimator(value: unknown) {
  if (typeof value === "string" && LAVAAN_ONLY_ESTIMATORS.test(value))
    refuseUnsupported(`The estimator "${value}" is not supported. Use "ml", "mlm", "mlr" or "wlsmv".`);
  return oneOf("ml", "mlm", "mlr", "wlsmv");
}

export const aReplicateCount = () => aCount(10, 100_000);

export const semFields = () => ({
  ...missingField("ml"),
  estimator: optional(dependingOn(anEstimator)),
  bootstrap: optional(
    dependingOn((count) => (count === 0 ? aCount() : aReplicateCount())),
    0,
  ),
  bootstrapParts: optional(satisfying("an array of results of bootstrapSemPart", Array.isArray)),
  ...seedField(),
  growth: optional(aFlag(), false),
  defaults: optional(aFlag(), true),
  stdLv: optional(aFlag(), false),
  orthogonal: optional(aFlag(), false),
  fixedX: optional(aFlag()),
  meanStructure: optional(aFlag()),
  group: optional(aText()),
  groupLabels: optional(aNameList()),
  groupEqual: optional(arrayOf(oneOf(...EQUALITIES)), []),
  groupPartial: optional(aNameList(), []),
  ordered: optional(either("true, false or an array of names", aFlag(), aNameList()), false),
  cluster: optional(aText()),
  modificationIndices: optional(aFlag(), false),
  effects: optional(aFlag(), false),
  ...progressFields(),
});

const cachedFields = /* @__PURE__ */ once(semFields);

/** The schemas are built once: they would be a tenth of a small model's time. */
export function parseSemOptions(options: SemOptions): Settings {
  return resolveSettings(parseOptions("fitSem", options, cachedFields()));
}

type ParsedOptions = Parsed<SemOptions, ReturnType<typeof semFields>>;
export type Settings = ParsedOptions & { readonly estimator: SemEstimator };

/** Adds the estimator to parsed options, and refuses those that do not go together. */
export function resolveSettings(options: ParsedOptions): Settings {
  const { missing, ordered, fixedX, group, groupEqual, groupPartial, groupLabels } = options;
  const isOrdered = typeof ordered === "boolean" ? ordered : ordered.length > 0;
  const { estimator = isOrdered ? "wlsmv" : "ml" } = options;
  if (groupLabels) checkDistinct(groupLabels, "groupLabels");
  if (isOrdered !== (estimator === "wlsmv"))
    refuseUnsupported('The estimator "wlsmv" and the option ordered are supported only together.');
  if (missing === "ml" && estimator === "mlm")
    refuseUnsupported('"mlm" needs complete rows. With missing: "ml", use "mlr".');
  if (missing === "ml" && isOrdered)
    refuseUnsupported('Ordered variables need complete rows. Use missing: "drop".');
  if (isOrdered && fixedX === false)
    refuseUnsupported("With ordered variables, predictors are always fixed.");
  if (isOrdered && groupEqual.includes("residuals")) {
    refuseUnsupported(
      'Ordered variables have no residual variances to hold equal (the theta parameterization). Remove "residuals" from groupEqual.',
    );
  }
  if (!options.defaults && (isOrdered || options.growth))
    refuseUnsupported("growth and ordered add defaults of their own. Remove them, or defaults: false.");
  if (options.bootstrapParts && options.bootstrap === 0)
    throw new CausalError("invalid-option", "bootstrapParts needs bootstrap, the number of all replicates.");
  if (group === undefined && (groupEqual.length > 0 || groupPartial.length > 0 || groupLabels)) {
    const message = "groupEqual, groupPartial and groupLabels need the option group.";
    throw new CausalError("invalid-option", message);
  }
  return Object.assign(options, { estimator });
}

export function checkSavedBootstrapPart(part: unknown): void {
  const numbers = arrayOf(aNumber());
  const fields = { seed: aText(), first: aNumber(), estimates: numbers, draws: arrayOf(orNothing(numbers)) };
  const schema = () => objectWith(fields);
  checkSaved(part, { kind: "semBootstrapPart", version: 1, madeBy: "bootstrapSemPart", schema });
}

function aSavedFit({ observed, estimator }: SemFit) {
  const perVariable = arrayOf(aNumber(), observed?.length);
  // The moments of an ordered fit leave out the predictors.
  const moments =
    estimator === "wlsmv"
      ? objectWith({ covariance: arrayOf(arrayOf(aNumber())) })
      : objectWith({ covariance: arrayOf(perVariable, observed?.length), means: orNothing(perVariable) });
  const label = orNothing(aText());
  const op = oneOf("=~", "~", "~~", "~1", "|", "~*~", ":=");
  const parameter = { lhs: aText(), op, rhs: aText(), group: label, estimate: aNumber(), exogenous: aFlag() };
  const group = { label, rows: aNumber(), means: perVariable, implied: moments, residuals: moments };
  const scaled = orNothing(objectWith({ expectedChiSquare: aNumber() }));
  return objectWith({
    observed: aNameList(),
    latent: aNameList(),
    ordered: keyedBy(arrayOf(aNumber())),
    codings: arrayOf(aCoding()),
    parameters: arrayOf(objectWith(parameter)),
    fit: objectWith({ chiSquare: aNumber(), df: aNumber(), scaled }),
    group: label,
    groups: arrayOf(objectWith(group)),
  });
}

/** Checks the parts of a fit that `factorScores` and `compareSem` read. It may have been through JSON. */
export function checkSavedFit(fit: SemFit): void {
  checkSaved(fit, { kind: "semFit", version: 1, madeBy: "fitSem", schema: () => aSavedFit(fit) });
  if (fit.groups.length === 0) refuseDamaged("it has no groups");
  const names = new Set([...fit.observed, ...fit.latent]);
  for (const { lhs, op, rhs } of fit.parameters) {
    const used = op === ":=" ? [] : op === "~1" || op === "|" ? [lhs] : [lhs, rhs];
    const stranger = used.find((name) => !names.has(name));
    if (stranger !== undefined)
      refuseDamaged(`a parameter names ${quote(stranger)}, which is not one of its variables`);
  }
}
