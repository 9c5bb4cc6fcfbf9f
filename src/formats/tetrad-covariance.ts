import { CausalError } from "../core/error.ts";
import { counted, quote } from "../core/wording.ts";
import { checkColumnCount } from "../table/limits.ts";
import { createMoments, type Moments, readMoments } from "../table/moments.ts";
import { parseWrittenNumber } from "../table/number-text.ts";
import type { Data } from "../table/types.ts";
import {
  createSpeller,
  joinLines,
  type Line,
  type NamingOptions,
  quoteWord,
  readLines,
  refuseLine,
  splitWords,
} from "./words.ts";

function readRow(line: Line, length: number): number[] {
  const values = splitWords(line).map(({ text }) => {
    const value = parseWrittenNumber(text, ".");
    return Number.isFinite(value) ? value : refuseLine(line, `${quote(text)} is no number`);
  });
  if (values.length === length) return values;
  return refuseLine(line, `expected ${counted(length, "number")} with decimal points, got ${values.length}`);
}

/** Reads a Tetrad covariance file: the sample size, the names, and the lower triangle or the whole matrix. */
export function parseTetradCovariance(text: string): Moments {
  const lines = readLines("parseTetradCovariance", text).filter((line) => !/^\/covariance$/i.test(line.text));
  if (lines.length < 3) {
    throw new CausalError(
      "syntax",
      "A covariance file has the sample size, a line of names, and a line for each name.",
    );
  }
  const [sizeLine, nameLine, ...matrixLines] = lines;
  const [rows] = readRow(sizeLine, 1);
  const names = splitWords(nameLine).map((word) => word.text);
  checkColumnCount(names.length);
  if (matrixLines.length !== names.length) {
    refuseLine(
      nameLine,
      `it has ${counted(names.length, "name")}, but the matrix has ${counted(matrixLines.length, "line")}`,
    );
  }
  const isSquare = splitWords(matrixLines[0]).length === names.length;
  const given = matrixLines.map((line, index) => readRow(line, isSquare ? names.length : index + 1));
  return createMoments({
    names,
    rows,
    covariance: names.map((_, i) => names.map((_, j) => given[i][j] ?? given[j][i])),
  });
}

/** Writes moments, or those of complete numeric data, as a Tetrad covariance file. It holds no means. */
export function toTetradCovariance(data: Moments | Data, options: NamingOptions = {}): string {
  const { names, rows, covariance } = readMoments(data);
  const spell = createSpeller("toTetradCovariance", options, names, quoteWord);
  const triangle = names.map((_, i) =>
    covariance.subarray(i * names.length, i * names.length + i + 1).join("\t"),
  );
  return joinLines([String(rows), names.map(spell).join("\t"), ...triangle]);
}
