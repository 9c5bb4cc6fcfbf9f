import { CausalError } from "../core/error.ts";
import { suggestName } from "../core/names.ts";
import { arrayOf, aText, objectWith, oneOf, type Shape } from "../core/saved.ts";
import { quote } from "../core/wording.ts";
import { readColumn, readLabels, readNumbers } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";

/** How one named column enters a model. A category's first level is its baseline. */
export type Coding =
  | { readonly name: string; readonly type: "number" }
  | { readonly name: string; readonly type: "category"; readonly levels: readonly string[] };

export interface CodedColumns {
  /** A number keeps its name; a dummy is `name=level`. These are labels, and need not be distinct. */
  readonly names: string[];
  /** The column of the data that each comes from. */
  readonly sources: string[];
  /** Never write to these: a number column may be the caller's own. A missing cell is NaN. */
  readonly columns: Float64Array[];
}

const MOST_LEVELS = 500;

/** The saved form of one coding. */
export const aCoding: Shape = (value, path) => {
  objectWith({ name: aText, type: oneOf("number", "category") })(value, path);
  if ((value as Coding).type === "category") objectWith({ levels: arrayOf(aText) })(value, path);
};

function learnCoding(data: Data, name: string): Coding {
  const { type } = readColumn(data, name);
  if (type === "number" || type === "boolean") return { name, type: "number" };
  if (type === "time") {
    throw new CausalError(
      "wrong-type",
      `Column ${quote(name)} holds times, which a model cannot use. Turn it into a number, such as days since the start.`,
    );
  }
  const { levels } = readLabels(data, name);
  if (levels.length > MOST_LEVELS) {
    throw new CausalError(
      "limit-exceeded",
      `Column ${quote(name)} has ${levels.length} levels, and a model takes at most ${MOST_LEVELS}. Merge levels, or leave it out if it is an id.`,
    );
  }
  return { name, type: "category", levels: [...levels] };
}

/** Numbers and booleans stay as they are; labels become categories with the levels that occur. */
export function learnCodings(data: Data, names: readonly string[]): Coding[] {
  return names.map((name) => learnCoding(data, name));
}

/** Each row's position among the fitted `levels`, or -1 for a missing cell. Refuses an unseen level. */
export function codeLevels(data: Data, name: string, levels: readonly string[]): Int32Array {
  const labels = readLabels(data, name);
  const positions = new Map(levels.map((level, position) => [level, position]));
  const recoded = labels.levels.map((level) => {
    const position = positions.get(level);
    if (position !== undefined) return position;
    throw new CausalError(
      "unknown-level",
      `Column ${quote(name)} has the level ${quote(level)}, which the model has not seen. ${suggestName(level, levels)}`,
    );
  });
  return labels.codes.map((code) => (code < 0 ? -1 : recoded[code]));
}

/** One 0/1 column for each of the codes 1 to `count - 1`. A code of -1 is NaN in all of them. */
export function dummyColumns(codes: Int32Array, count: number): Float64Array[] {
  const dummies = Array.from({ length: Math.max(0, count - 1) }, () => new Float64Array(codes.length));
  for (let row = 0; row < codes.length; row++) {
    if (codes[row] > 0) dummies[codes[row] - 1][row] = 1;
    else if (codes[row] < 0) for (const dummy of dummies) dummy[row] = Number.NaN;
  }
  return dummies;
}

/** The names of the model columns that a coding makes. */
export function codedNames(coding: Coding): string[] {
  if (coding.type === "number") return [coding.name];
  return coding.levels.slice(1).map((level) => `${coding.name}=${level}`);
}

/** The model matrix, without an intercept. */
export function codeColumns(data: Data, codings: readonly Coding[]): CodedColumns {
  return {
    names: codings.flatMap(codedNames),
    sources: codings.flatMap((coding) => codedNames(coding).map(() => coding.name)),
    columns: codings.flatMap((coding) =>
      coding.type === "number"
        ? [readNumbers(data, coding.name)]
        : dummyColumns(codeLevels(data, coding.name, coding.levels), coding.levels.length),
    ),
  };
}
