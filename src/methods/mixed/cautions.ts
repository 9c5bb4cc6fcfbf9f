// What to beware of in a fit.

import { type Note, noteIf } from "../../core/note.ts";
import { formatNumber } from "../../core/number-format.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import type { Solution } from "./estimate.ts";
import type { Fit } from "./findings.ts";
import type { RandomTerm } from "./types.ts";

/** With fewer groups a variance is hardly known. Outside linear models, normal intervals need more to hold. */
const FEWEST_GROUPS = { gaussian: 6, binomial: 20, poisson: 20 };
/** With fewer rows per group, Laplace's approximation to a logistic model is rough. */
const FEWEST_LAPLACE_ROWS = 5;

function noteSingular({ group, terms, covariance, singular }: RandomTerm): Note[] {
  const zero = terms.filter((_, j) => covariance[j][j] === 0);
  return noteIf(
    singular,
    "singular-fit",
    zero.length > 0
      ? `The fit is singular: the variance of ${quoteAll(zero)} between groups of ${quote(group)} is estimated as 0, and so is each group's effect. The data show no such differences, which does not prove that there are none.`
      : `The fit is singular: between groups of ${quote(group)}, one of ${quoteAll(terms)} follows exactly from the rest, as at a correlation of ±1. That is a limit of the data and no finding; a model with fewer random slopes may do as well.`,
  );
}

export function noteCautions({ family, rows, groups, random }: Fit, { overdispersion }: Solution): Note[] {
  const named = (holds: (count: number) => boolean) =>
    quoteAll(groups.filter(({ levels }) => holds(levels.length)).map(({ group }) => group));
  const few = named((count) => count < FEWEST_GROUPS[family]);
  const thin = named((count) => family === "binomial" && rows < FEWEST_LAPLACE_ROWS * count);
  return [
    ...noteIf(
      overdispersion > 1,
      "overdispersion",
      `The counts vary ${formatNumber(overdispersion, 2)} times as much as a Poisson model allows, so its intervals are too narrow. Add a column that numbers the rows, and a term (1 | row).`,
    ),
    ...random.flatMap(noteSingular),
    ...noteIf(
      few !== "",
      "few-clusters",
      `With under ${FEWEST_GROUPS[family]} groups of ${few}, their variance is poorly known, and intervals for what differs only between them may be too narrow.`,
    ),
    ...noteIf(
      thin !== "",
      "few-rows",
      `With under ${FEWEST_LAPLACE_ROWS} rows per group of ${thin}, Laplace's approximation can misjudge their variance, most often as too small.`,
    ),
  ];
}
