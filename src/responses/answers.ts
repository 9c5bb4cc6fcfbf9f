import { CausalError } from "../core/error.ts";
import { checkOptions } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { readColumn, readLabels } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import type { AnswerCodes } from "./types.ts";

export const NO_ANSWER = -1;
const UNKNOWN_CODE = -2;
const PLAIN_CODES: AnswerCodes = {
  right: ["1", "true", "TRUE", "True"],
  wrong: ["0", "false", "FALSE", "False"],
};

/** The meaning of each code, as a function from a cell's text to 1, 0 or a negative number for neither. */
export function answerDecoder(codes: AnswerCodes = PLAIN_CODES): (text: string) => number {
  checkOptions("answerCodes", codes, ["right", "wrong"]);
  if (!Array.isArray(codes.right) || !Array.isArray(codes.wrong)) {
    throw new CausalError(
      "invalid-option",
      "answerCodes needs two arrays, as in { right: [2], wrong: [1] }.",
    );
  }
  const right = new Set(codes.right.map(String));
  const wrong = new Set(codes.wrong.map(String));
  const both = [...right].find((code) => wrong.has(code));
  if (both !== undefined) {
    throw new CausalError("invalid-option", `answerCodes lists ${quote(both)} as both right and wrong.`);
  }
  return (text) => (right.has(text) ? 1 : wrong.has(text) ? 0 : UNKNOWN_CODE);
}

function refuseAnswer(name: string, row: number, cell: unknown): never {
  throw new CausalError(
    "invalid-value",
    `Column ${quote(name)} has ${quote(cell)} in row ${row + 1}, which is neither right nor wrong. ` +
      "Use 0/1 or false/true, or list every code in answerCodes: { right: [...], wrong: [...] }.",
  );
}

/** Each row's answer as 1, 0 or `NO_ANSWER`. Rows whose `owner` is negative are not looked at. */
export function readAnswers(
  log: Data,
  name: string,
  codes: AnswerCodes | undefined,
  owner: Int32Array,
): Int8Array {
  const answers = new Int8Array(owner.length);
  const column = codes === undefined ? readColumn(log, name) : readLabels(log, name);
  if ("values" in column) {
    const { values } = column;
    for (let row = 0; row < values.length; row++) {
      const value = values[row];
      answers[row] = value;
      if (value * (value - 1) === 0 || owner[row] < 0) continue;
      answers[row] = Number.isNaN(value) ? NO_ANSWER : refuseAnswer(name, row, value);
    }
    return answers;
  }
  const answerOfLevel = column.levels.map(answerDecoder(codes));
  for (let row = 0; row < answers.length; row++) {
    const code = column.codes[row];
    answers[row] = code < 0 ? NO_ANSWER : answerOfLevel[code];
    if (answers[row] === UNKNOWN_CODE && owner[row] >= 0) refuseAnswer(name, row, column.levels[code]);
  }
  return answers;
}
