// Checks a saved item response model.

import {
  aNumber,
  andThen,
  arrayOf,
  aText,
  objectWith,
  oneOf,
  type SavedForm,
  satisfying,
} from "../../core/schema.ts";
import type { IrtModel, IrtModelName, ItemCurve } from "./types.ts";

export const aModelName = () => oneOf<IrtModelName>("rasch", "2pl", "3pl", "graded", "partialCredit");

const rises = (values: readonly number[]) => values.every((value, at) => at === 0 || value > values[at - 1]);

function aCurve(model: IrtModelName, others = {}) {
  const numbers = arrayOf(aNumber());
  const fields = { a: aNumber(), d: numbers, scores: numbers, ...(model === "3pl" && { logitG: aNumber() }) };
  const isBinary = model === "2pl" || model === "3pl";
  return andThen<ItemCurve>(objectWith({ ...fields, ...others }), ({ d, scores }) =>
    satisfying(
      "a curve with rising scores and an intercept for each but the first",
      () =>
        (isBinary ? d.length === 1 : d.length > 0) &&
        scores.length === d.length + 1 &&
        rises(scores) &&
        (model !== "graded" || rises(d.toReversed())),
    ),
  );
}

export const savedIrt = (): SavedForm => ({
  kind: "irt",
  version: 1,
  madeBy: "fitIrt",
  schema: () =>
    andThen<IrtModel>(objectWith({ model: aModelName() }), ({ model }) =>
      objectWith({
        items: arrayOf(aCurve(model, { item: aText() })),
        pooled: aCurve(model),
        variance: aNumber({ above: 0 }),
        abilityLimit: aNumber({ above: 0 }),
      }),
    ),
});
