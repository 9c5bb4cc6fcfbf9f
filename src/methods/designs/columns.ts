// The columns of a design, each in one role.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, compareText } from "../../core/names.ts";
import { quote, quoteAll } from "../../core/wording.ts";
import { labelColumn, mapColumns } from "../../data/table/build.ts";
import { checkMeanRows } from "../../data/table/mean-rows.ts";
import { findColumn, readColumn, readLabels, readNumbers } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { isZeroOne, type ModelFrame, modelFrame } from "../../model/frame.ts";
import { indicatorOf } from "../../model/terms.ts";
import { sum } from "../../numeric/summary.ts";
import { mayShow } from "../../view/privacy.ts";

export const UNTREATED = /^(?:control|comparison|untreated|usual|placebo|none|no)$/i;

type Names = readonly (string | undefined)[];

const given = (names: Names) => names.filter((name) => name !== undefined);

export function checkRoles(data: Data, names: Names): void {
  checkDistinct(
    given(names).map((name) => findColumn(data, name) ?? name),
    "the options. Give each column one role",
  );
}

/** Who got the program, or how much of it. Of two labels, `control` or one such as "no" counts as 0. */
export function readTreatment(data: Data, name: string, control?: string): Float64Array {
  if (!("codes" in readColumn(data, name))) return readNumbers(data, name);
  const { codes, levels } = readLabels(data, name);
  const none = levels.findIndex((level) => level === control || UNTREATED.test(level));
  if (levels.length === 2 && none >= 0) return indicatorOf(codes, 1 - none);
  throw new CausalError(
    "wrong-type",
    `Column ${quote(name)} must say who took up the program, but it has the labels ${quoteAll(levels)}. Code it as 0 and 1.`,
  );
}

/** A treatment that is on or off. A missing cell is NaN. */
export function readSwitch(data: Data, name: string): Float64Array {
  const values = readTreatment(data, name);
  const other = isZeroOne(values) ? undefined : values.find((value) => Math.abs(value * (1 - value)) > 0);
  if (other === undefined) return values;
  throw new CausalError(
    "wrong-type",
    `Column ${quote(name)} must say who got the program, but it has ${other}. Code it as 0 and 1.`,
  );
}

/** Whether a column marks a level that under five students have, or lack. Its balance would point to them. */
export function isRareLevel(values: Float64Array): boolean {
  return isZeroOne(values) && !mayShow(Math.min(sum(values), values.length - sum(values)));
}

interface Roles {
  readonly values: Names;
  /** Read as ids, so that no number among them is taken for a code for "missing". */
  readonly ids: Names;
  readonly covariates?: readonly string[];
  readonly missing: "drop" | "error";
}

/** The complete rows. The covariates are sorted, so that their order changes nothing. */
export function designFrame(data: Data, { values, ids, covariates = [], missing }: Roles): ModelFrame {
  const others = given([...values, ...ids]);
  checkRoles(data, [...others, ...covariates]);
  checkMeanRows(data, [...given(values), ...covariates]);
  const table = mapColumns([...others, ...covariates], (name) => {
    if (!ids.includes(name)) return readColumn(data, name);
    const { codes, levels } = readLabels(data, name);
    return labelColumn(codes, levels);
  });
  return modelFrame(table, covariates.toSorted(compareText), { others, missing });
}
