// Each group's shrunken estimate, as a table.

import { indexOfName } from "../../core/names.ts";
import { aText, optional, parseOptions } from "../../core/schema.ts";
import { labelColumn, makeTable, numberColumn } from "../../data/table/build.ts";
import type { Table } from "../../data/table/types.ts";
import { Z_95 } from "../../numeric/distributions/tails.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import { checkMixed } from "./saved.ts";
import type { MixedModel } from "./types.ts";

export interface GroupEffectOptions {
  /** One of the model's `groups`. Default: the first in the formula. */
  readonly group?: string;
  /** One of its random terms. Default: the first, which is usually `"(Intercept)"`. */
  readonly term?: string;
}

export type GroupEffect = { level: string } & Record<
  "rows" | "estimate" | "se" | "lower" | "upper" | "conditionalSd",
  number
>;

export const groupEffectFields = () => ({ group: optional(aText()), term: optional(aText()) });

/** The positions of the grouping and of its term. */
export function findEffect({ groups }: MixedModel, { group, term }: GroupEffectOptions): [number, number] {
  const names = groups.map((one) => one.group);
  const g = indexOfName(group ?? names[0], names, "grouping");
  const terms = groups[g].effects.map((effect) => effect.term);
  return [g, indexOfName(term ?? terms[0], terms, "random term")];
}

/**
 * How far each group lies from the average, shrunken toward it by how little is known of the group. `lower` and `upper`
 * bound its 95% interval. `se` allows for the error in the average itself; `conditionalSd`, which lme4 reports, does not.
 *
 * @example
 * ```ts
 * toRows(groupEffects(fitMixed(students, "math ~ ses + (ses | school)"), { term: "ses" }));
 * ```
 */
export function groupEffects(model: MixedModel, options: GroupEffectOptions = {}): Table<GroupEffect> {
  checkMixed(model);
  const [g, a] = findEffect(model, parseOptions("groupEffects", options, groupEffectFields()));
  const { levels, rows, effects } = model.groups[g];
  const { estimates, se } = effects[a];
  const variances = model.equation.groups[g].within.find(({ group }) => group === g)?.covariances[a][a] ?? se;
  const bound = (side: number) => estimates.map((estimate, at) => estimate + side * Z_95 * se[at]);
  const deviations = variances.map((variance) => Math.sqrt(Math.max(0, variance)));
  return makeTable(
    ["level", "rows", "estimate", "se", "lower", "upper", "conditionalSd"],
    [
      labelColumn(rowNumbers(levels.length), levels),
      ...[rows, estimates, se, bound(-1), bound(1), deviations].map(numberColumn),
    ],
  );
}
