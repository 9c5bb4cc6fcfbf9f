import { compareText } from "../core/names.ts";
import { rowNumbers } from "../numeric/grouping.ts";
import { LIST_SEPARATOR } from "../table/cells.ts";
import { recode } from "../table/labels.ts";
import { readLabels } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import type { Responses } from "./types.ts";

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

export function readSkillCells(log: Data, name: string): SkillCells {
  const { codes, levels } = readLabels(log, name);
  const lists = levels.map(splitSkills);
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
  if (lists.some((list) => list.length > 1)) return { skills, ...spreadCells(cells, numbered) };
  const skill = recode(
    cells,
    Int32Array.from(numbered, (list) => list[0]),
  );
  return { skills, skillStart: rowNumbers(rows.length + 1), skill };
}

function spreadCells(cells: Int32Array, lists: readonly number[][]): Pick<Responses, "skillStart" | "skill"> {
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
