import { compareText } from "../core/names.ts";
import { LIST_SEPARATOR } from "../table/cells.ts";
import { readLabels } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import type { Responses } from "./types.ts";

/** The distinct skills that one cell names, sorted. */
export function splitSkills(cell: string): string[] {
  if (!cell.includes(LIST_SEPARATOR)) return cell === "" ? [] : [cell];
  return [...new Set(cell.split(LIST_SEPARATOR))].filter((skill) => skill !== "").sort(compareText);
}

/** A column whose cells each name some skills: row r has `lists[codes[r]]`, or none if the code is -1. */
export interface SkillCells {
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
  const uses = new Int32Array(lists.length);
  const skillStart = new Int32Array(rows.length + 1);
  const sizes = Int32Array.from(lists, (list) => list.length);
  for (let answer = 0, entries = 0; answer < rows.length; answer++) {
    const code = codes[rows[answer]];
    uses[code] = 1;
    entries += sizes[code];
    skillStart[answer + 1] = entries;
  }
  const skills = [...new Set(lists.filter((_, code) => uses[code]).flat())].sort(compareText);
  const indexOfSkill = new Map(skills.map((name, index) => [name, index]));
  const listed = Int32Array.from(lists.flat(), (name) => indexOfSkill.get(name) ?? -1);
  const listStart = new Int32Array(lists.length + 1);
  for (let code = 0; code < lists.length; code++) listStart[code + 1] = listStart[code] + sizes[code];
  const skill = new Int32Array(skillStart[rows.length]);
  for (let answer = 0, entry = 0; answer < rows.length; answer++) {
    const code = codes[rows[answer]];
    for (let at = listStart[code]; at < listStart[code + 1]; at++) skill[entry++] = listed[at];
  }
  return { skills, skillStart, skill };
}
