// The columns of a tutor log: answers, skills and sort keys.

import { CausalError } from "../../core/error.ts";
import { compareText } from "../../core/names.ts";
import { checkValue } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { rowNumbers } from "../../numeric/grouping.ts";
import { LIST_SEPARATOR, refuseCell } from "../table/cells.ts";
import { checkSpellings } from "../table/ids.ts";
import { type Labels, recode } from "../table/labels.ts";
import { readColumn, readLabels } from "../table/read.ts";
import type { Column, Data } from "../table/types.ts";
import { type AnswerCodes, anAnswerCoding, type Responses } from "./types.ts";

export const NO_ANSWER = -1;
const UNKNOWN_CODE = -2;
const PLAIN_CODES: AnswerCodes = {
  right: ["1", "true", "TRUE", "True"],
  wrong: ["0", "false", "FALSE", "False"],
};

/** The meaning of each code, as a function from a cell's text to 1, 0 or a negative number for neither. */
export function answerDecoder(codes: AnswerCodes = PLAIN_CODES): (text: string) => number {
  checkValue("answerCodes", codes, anAnswerCoding());
  const right = new Set(codes.right.map(String));
  const wrong = new Set(codes.wrong.map(String));
  const both = [...right].find((code) => wrong.has(code));
  if (both !== undefined) {
    throw new CausalError("invalid-option", `answerCodes lists ${quote(both)} as both right and wrong.`);
  }
  const decode = (text: string) => (right.has(text) ? 1 : wrong.has(text) ? 0 : UNKNOWN_CODE);
  // A score written as 1.0 has the code 1.
  return (text) => (decode(text) < 0 && /\.\d*0$/.test(text) ? decode(String(Number(text))) : decode(text));
}

function refuseAnswer(name: string, row: number, cell: unknown): never {
  const remedy = "Use 0/1 or false/true, or list every code in answerCodes: { right: [...], wrong: [...] }";
  refuseCell(name, `row ${row + 1}`, cell, `which is neither right nor wrong. ${remedy}`);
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

/** The distinct skills that one cell names, sorted. */
export function splitSkills(cell: string): string[] {
  if (!cell.includes(LIST_SEPARATOR)) return cell === "" ? [] : [cell];
  return [...new Set(cell.split(LIST_SEPARATOR))].filter((skill) => skill !== "").sort(compareText);
}

/** A column whose cells each name some skills: row r has `lists[codes[r]]`, or none if the code is -1. */
interface SkillCells {
  readonly codes: Int32Array;
  readonly lists: readonly (readonly string[])[];
}

export function readSkillCells({ codes, levels }: Labels, name: string): SkillCells {
  const lists = levels.map(splitSkills);
  checkSpellings([...new Set(lists.flat())], name);
  if (lists.every((list) => list.length > 0)) return { codes, lists };
  return { codes: codes.map((code) => (code >= 0 && lists[code].length > 0 ? code : -1)), lists };
}

/** The skills of `rows`, all of which have at least one, as entries. */
export function gatherSkills(
  { codes, lists }: SkillCells,
  rows: Int32Array,
): Pick<Responses, "skills" | "skillStart" | "skill"> {
  const cells = new Int32Array(rows.length);
  const isUsed = new Uint8Array(lists.length);
  for (let answer = 0; answer < rows.length; answer++) {
    const code = codes[rows[answer]];
    cells[answer] = code;
    isUsed[code] = 1;
  }
  const skills = [...new Set(lists.filter((_, code) => isUsed[code]).flat())].sort(compareText);
  const indexOfSkill = new Map(skills.map((name, index) => [name, index]));
  const numbered = lists.map((list) => list.map((name) => indexOfSkill.get(name) ?? -1));
  if (lists.some((list) => list.length > 1)) return { skills, ...listEntries(cells, numbered) };
  const skill = recode(
    cells,
    Int32Array.from(numbered, (list) => list[0]),
    cells,
  );
  return { skills, skillStart: rowNumbers(rows.length + 1), skill };
}

function listEntries(cells: Int32Array, lists: readonly number[][]): Pick<Responses, "skillStart" | "skill"> {
  const skillStart = new Int32Array(cells.length + 1);
  for (let answer = 0; answer < cells.length; answer++) {
    skillStart[answer + 1] = skillStart[answer] + lists[cells[answer]].length;
  }
  const skill = new Int32Array(skillStart[cells.length]);
  for (let answer = 0, entry = 0; answer < cells.length; answer++) {
    const list = lists[cells[answer]];
    for (let at = 0; at < list.length; at++) skill[entry++] = list[at];
  }
  return { skillStart, skill };
}

/** A column with any text read as times, or as numbers if it is text such as "10". */
export function readKeyColumn(log: Data, name: string): Column {
  const column = readColumn(log, name);
  if (!("levels" in column)) return column;
  return readColumn(log, name, Number.isNaN(Number(column.levels[0])) ? "time" : "number");
}

/** A column of numbers or ISO times as sort keys, NaN where missing. */
export function readSortKeys(log: Data, name: string): Float64Array {
  const column = readKeyColumn(log, name);
  if ("levels" in column || column.type === "boolean") {
    throw new CausalError("wrong-type", `Column ${quote(name)} must hold numbers or ISO times.`);
  }
  const { values } = column;
  if (
    column.type === "time" &&
    column.wallClock?.some((isWall, row) => !isWall && !Number.isNaN(values[row]))
  ) {
    throw new CausalError(
      "ambiguous-data",
      `Column ${quote(name)} mixes times with and without an offset, so their order is unknown. Give all an offset.`,
    );
  }
  return values;
}
