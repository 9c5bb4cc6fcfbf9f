// A proposed change to a skill map, and the map that a choice of them makes.

import { CausalError } from "../../../core/error.ts";
import { indexOfName } from "../../../core/names.ts";
import {
  aCount,
  aNameList,
  andThen,
  anObject,
  arrayOf,
  aText,
  checkSavedPart,
  isRecord,
  objectWith,
  oneOf,
  optional,
  orNull,
  parseOptions,
} from "../../../core/schema.ts";
import { splitSkills } from "../../../data/responses/cells.ts";
import type { LearningCurvePoint } from "../../../data/responses/types.ts";
import type { Estimate } from "../../../model/inference.ts";
import { toSkillCell } from "../skill-model.ts";

/** A step's skills, as "a~~b" if there are several, beside the columns that identify the step. */
export type SkillModelRow = Readonly<Record<string, string | null>>;

export interface SkillCurve {
  readonly skill: string;
  readonly curve: readonly LearningCurvePoint[];
}

/** On these rows of the present map, one skill replaces another. */
export interface MapEdit {
  readonly from: string;
  readonly into: string;
  readonly rows: readonly number[];
}

/**
 * A change that predicted held-out students better. Any choice of a result's proposals can be applied together.
 *
 * @remarks
 * The students are dealt into 10 folds, or 5 above 30,000 answers. The search runs without each fold in turn, and
 * for `compareWithMap` that includes clustering the items again. A fold's students score a change only if the search
 * found it without them. A `gain` is beyond that of the changes proven before it, and where its interval reaches
 * zero the summary says "likely but not certain".
 *
 * Held-out answers are predicted one by one, each from the student's earlier ones, by a model with a general ability
 * and a departure from it on each skill. So merging two skills that different students are good at loses, however
 * alike their curves. `lfa` takes each answer's difficulty from AFM, and `compareWithMap` fits one per item and try.
 *
 * | Change | The gain must exceed | The total gain must reach |
 * |---|---|---|
 * | From `compareWithMap` | 0.97 standard errors | 2.9 |
 * | A split by `lfa`, among m splits (at least 6; under BIC, at most 20) | The normal quantile of 1 − 1/m | ln 3m |
 * | A merge by `lfa`, among m pairs (at least 6) | The same | The same |
 * | A merge by `lfa` of the only two curves that look alike | 0.43 standard errors | – |
 *
 * A change by `lfa` must also lower the `criterion` on all the students, and gain under AFM's curves alone. A merge
 * must show, at the 5% level, that practice on one skill counts for the other. Splits are tried before merges. Each
 * part of a split needs 10 students, and a merge 10 who met both skills. What a change has made is never split, nor
 * is a split-off part merged. A merge with the rest of a split skill counts 20 times the pairs.
 *
 * `compareWithMap` gives `curves` if `clusterItems` got a log with an order or time column, or `{ order: null }` for
 * rows that are in order.
 */
export interface MapProposal {
  /** Unique within its result. */
  readonly name: string;
  readonly op: "split" | "merge" | "move";
  readonly description: string;
  /** The items that it relabels. Empty if the log has none. */
  readonly items: readonly string[];
  /** The log-likelihood gained per held-out student, with a 95% interval. */
  readonly gain: Estimate;
  /** The learning curves of the skills that it touches. Null where there is no practice, or its order is unknown. */
  readonly curves: { readonly before: readonly SkillCurve[]; readonly after: readonly SkillCurve[] } | null;
  readonly edits: readonly MapEdit[];
}

/** The map before any change, and the name of its column of skills. */
export interface PresentMap {
  readonly rows: readonly SkillModelRow[];
  readonly skill: string;
}

export type MapChange = Pick<MapProposal, "op" | "edits">;

/** Moves come first and merges last, so that an item follows its new skill through a split or a merge. */
export function editMap({ rows, skill }: PresentMap, changes: readonly MapChange[]): SkillModelRow[] {
  const skills = rows.map((row) => new Set(splitSkills(row[skill] ?? "")));
  const ordered = ["move", "split", "merge"].flatMap((op) => changes.filter((change) => change.op === op));
  for (const { from, into, rows: edited } of ordered.flatMap(({ edits }) => edits)) {
    for (const row of edited) if (skills[row].delete(from)) skills[row].add(into);
  }
  return rows.map((row, at) => ({ ...row, [skill]: toSkillCell([...skills[at]].sort()) || null }));
}

export const bestFirst = (proposals: readonly MapProposal[]) =>
  proposals.toSorted((a, b) => b.gain.estimate - a.gain.estimate);

const LONGEST_NAME = 80;

/** Turns a name that tells a skill's origin into one that is free and short, and that a cell can hold. */
export function nameSkill(wanted: string, taken: ReadonlySet<string>): string {
  // The end is kept, since it holds the factor.
  const letters = wanted.length > LONGEST_NAME ? [...wanted] : [];
  const short =
    letters.length > LONGEST_NAME
      ? `${letters.slice(0, 30).join("")}…${letters.slice(-49).join("")}`
      : wanted;
  let name = short.replace(/~(?=~|$)|^~/g, "-");
  while (taken.has(name)) name += "'";
  return name;
}

export interface ProposedChanges {
  readonly proposals: readonly MapProposal[] | null;
  readonly presentMap: PresentMap | null;
}

export interface ApplyProposalsOptions {
  /** The names of the proposals to apply. Default: all. */
  readonly only?: readonly string[];
}

function aProposedChanges() {
  const presentMap = objectWith({ rows: arrayOf(anObject()), skill: aText() });
  return andThen<{ presentMap: PresentMap }>(
    objectWith({ presentMap }),
    ({ presentMap: { rows, skill } }) => {
      const edit = objectWith({ from: aText(), into: aText(), rows: arrayOf(aCount(0, rows.length - 1)) });
      const proposal = objectWith({
        name: aText(),
        op: oneOf("split", "merge", "move"),
        edits: arrayOf(edit),
      });
      const row = objectWith({ [skill]: orNull(aText()) });
      return objectWith({ proposals: arrayOf(proposal), presentMap: objectWith({ rows: arrayOf(row) }) });
    },
  );
}

/**
 * The skill map with the chosen proposals made: a table for `skillModel`, `applySkillModel`, `toCsv` or
 * `toSkillModel`.
 *
 * @remarks
 * DataShop's import gives an item the same skills every time, so `toSkillModel` refuses a split by a factor that
 * varies within an item.
 *
 * @param result - From `lfa` or `compareWithMap`.
 * @throws CausalError `unknown-name` for a name that no proposal has.
 * @example
 * ```ts
 * const found = lfa(log, { factors: ["direction"] });
 * toCsv(applyProposals(found, { only: ["area*direction=backward"] }));
 * ```
 */
export function applyProposals(
  result: ProposedChanges,
  options: ApplyProposalsOptions = {},
): SkillModelRow[] {
  const { only } = parseOptions("applyProposals", options, { only: optional(aNameList()) });
  if (!isRecord(result) || !result.proposals || !result.presentMap) {
    throw new CausalError(
      "invalid-model",
      "applyProposals takes the result of compareWithMap or lfa. The exhaustive search makes no proposals: use its best.skillModel.",
    );
  }
  checkSavedPart("result", result, aProposedChanges());
  const { proposals, presentMap } = result;
  const names = proposals.map(({ name }) => name);
  const chosen = only?.map((name) => proposals[indexOfName(name, names, "proposal")]);
  return editMap(presentMap, chosen ?? proposals);
}
