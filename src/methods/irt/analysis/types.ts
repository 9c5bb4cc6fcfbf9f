// The options and the result of a classical item analysis.

import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import type { ItemLogOptions } from "../../../data/responses/scores.ts";
import type { Flagged } from "../flags.ts";

export interface ItemAnalysisOptions extends ItemLogOptions, ProgressOptions {
  /** A column that puts each student in a group, to test for differential item functioning (DIF). */
  readonly group?: string;
  /** The group that the others are compared with. Default: of two the first in sorted order, of more the largest. */
  readonly reference?: string | number | boolean;
  /** Whether items that show DIF leave the total on which students are matched. Default true. */
  readonly purify?: boolean;
}

export interface ChoiceStatistics {
  readonly choice: string;
  /** Whether it is scored as right. */
  readonly isKey: boolean;
  readonly students: number;
  readonly share: number;
  /** The correlation of choosing it with the score on the other items. Null if all or none chose it. */
  readonly itemRest: number | null;
}

/** For an item of several levels, this is Mantel's test, with Liu and Agresti's odds ratio. */
export interface MantelHaenszel {
  readonly chisq: number;
  readonly pValue: number;
  /** The reference group's odds over the focal group's. Null where it is 0 or infinite. */
  readonly oddsRatio: number | null;
  /** Robins, Breslow and Greenland's. Null for an item of several levels. */
  readonly seLogOdds: number | null;
  /** -2.35 ln(oddsRatio), the ETS scale: negative where the item is harder for the focal group. */
  readonly delta: number | null;
}

/** Drops in deviance as the group, and then group × total, join the total in a logistic regression. */
export interface LogisticDif {
  readonly uniform: number;
  readonly nonUniform: number;
  readonly both: number;
  /** Of `both`, on two degrees of freedom. */
  readonly pValue: number;
  /** The focal group's coefficient without the interaction. Null if it is infinite. */
  readonly logOdds: number | null;
  /** The gain in Nagelkerke's R² over both steps. */
  readonly deltaR2: number;
}

export interface ItemDif {
  /** The focal group. */
  readonly group: string;
  readonly mantelHaenszel: MantelHaenszel;
  /** Null for an item of several levels. */
  readonly logistic: LogisticDif | null;
}

export interface ItemStatistics extends Flagged {
  readonly item: string;
  readonly answers: number;
  /** The mean score: for an item scored 0 or 1, the share who got it right. */
  readonly mean: number;
  /** Discrimination: the correlation with the score on the other items. Null if either never varies. */
  readonly itemRest: number | null;
  readonly alphaWithout: number | null;
  /** Empty unless choices were given. */
  readonly choices: readonly ChoiceStatistics[];
  /** The option that looks right, where the key looks wrong. */
  readonly likelyKey: string | null;
  /** One entry for each group that could be compared with the reference on this item. */
  readonly dif: readonly ItemDif[];
}

export interface GroupComparison {
  readonly group: string;
  readonly reference: string;
  readonly students: number;
  /** The items that purification took out of the matching total. */
  readonly leftOutOfAnchor: readonly string[];
}

export interface ItemAnalysis {
  readonly kind: "itemAnalysis";
  readonly students: number;
  readonly answers: number;
  /** Cronbach's, from pairwise covariances of the items that vary. Null if some pairs share too few students. */
  readonly alpha: number | null;
  readonly standardizedAlpha: number | null;
  /** The standard error of a total over all items, in points. */
  readonly measurementError: number | null;
  readonly items: readonly ItemStatistics[];
  readonly comparisons: readonly GroupComparison[];
  readonly notes: readonly Note[];
}
