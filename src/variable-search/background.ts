import { type Coding, codeLevels } from "../regression/coding.ts";
import { readNumbers } from "../table/read.ts";
import type { Data } from "../table/types.ts";

/** One column of a model. */
export interface Predictor {
  /** The roster column or formula that it comes from; a category gives one predictor per level. */
  readonly source: string;
  readonly label: string;
  /** NaN is unknown. */
  readonly values: Float64Array;
}

/** Every level gets a column, so that shrinkage pulls levels toward their average and not toward the first. */
export function codeBackground(roster: Data, codings: readonly Coding[]): Predictor[] {
  return codings.flatMap((coding) => {
    const source = coding.name;
    if (coding.type === "number") return [{ source, label: source, values: readNumbers(roster, source) }];
    const codes = codeLevels(roster, source, coding.levels);
    return coding.levels.map((level, index) => ({
      source,
      label: `${source}=${level}`,
      values: Float64Array.from(codes, (code) => (code < 0 ? Number.NaN : Number(code === index))),
    }));
  });
}
