import { codeOf, type Labels } from "../table/labels.ts";

/** The cells of `upper` and then those of `lower`, compared as text. */
export function stackLabels(upper: Labels, lower: Labels): Labels {
  const dictionary = new Map(upper.levels.map((level, code) => [level, code]));
  const lowerCodes = lower.levels.map((level) => codeOf(dictionary, level));
  const codes = new Int32Array(upper.codes.length + lower.codes.length);
  codes.set(upper.codes);
  codes.set(
    lower.codes.map((code) => (code < 0 ? -1 : lowerCodes[code])),
    upper.codes.length,
  );
  return { codes, levels: [...dictionary.keys()] };
}

export function labelAt({ codes, levels }: Labels, row: number): string | null {
  return codes[row] < 0 ? null : levels[codes[row]];
}
