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
import type { SemFit } from "./types.ts";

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
