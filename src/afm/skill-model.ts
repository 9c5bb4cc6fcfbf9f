import { CausalError } from "../core/error.ts";
import { checkOptions } from "../core/options.ts";
import { counted, listWords, quote } from "../core/wording.ts";
import { requiredColumn } from "../responses/read.ts";
import { splitSkills } from "../responses/skill-cells.ts";
import type { LogOptions } from "../responses/types.ts";
import { labelColumn, withColumns } from "../table/build.ts";
import { LIST_SEPARATOR } from "../table/cells.ts";
import { numberCombinations } from "../table/combinations.ts";
import { type Labels, relabel } from "../table/labels.ts";
import { columnNames, findColumn, hasColumn, readLabels, rowCount } from "../table/read.ts";
import type { Data, Table } from "../table/types.ts";
import { labelAt, stackLabels } from "./keys.ts";

/** The column of a skill model that is matched with the log's own skill column. */
export const START_SKILL = "startSkill";

/** A column of the log, and the column of a skill model that must agree with it. */
interface StepKey {
  readonly inLog: string;
  readonly inModel: string;
}

/** A side table's column for a role: it has the log's name for that role, or else the default name. */
export function findRole(table: Data, logName: string, role: string): string | undefined {
  return findColumn(table, logName) ?? findColumn(table, role);
}

export function joinSkills(skills: readonly string[]): string {
  return skills.join(LIST_SEPARATOR);
}

/** The item alone if the model lists each once; otherwise also the other columns that it shares with the log. */
export function findStepKeys(log: Data, skillModel: Data, options: LogOptions) {
  const names = { skill: requiredColumn(options, "skill"), item: requiredColumn(options, "item") };
  const skill = findRole(skillModel, names.skill, "skill");
  const item = findRole(skillModel, names.item, "item");
  const keys: StepKey[] = item === undefined ? [] : [{ inLog: names.item, inModel: item }];
  if (item === undefined || readLabels(skillModel, item).levels.length < rowCount(skillModel)) {
    for (const name of columnNames(skillModel)) {
      if (name === START_SKILL) keys.push({ inLog: names.skill, inModel: name });
      else if (name !== skill && name !== item && hasColumn(log, name))
        keys.push({ inLog: name, inModel: name });
    }
  }
  if (skill !== undefined && keys.length > 0) return { skill, keys };
  const lacking = skill === undefined ? names.skill : names.item;
  throw new CausalError(
    "unknown-column",
    `The skill model has no column ${quote(lacking)}. Give it one row per item, as in [{ item, skill }].`,
  );
}

/** Refuses steps that the model does not list, unless the log itself gives them no skill. */
function refuseUnlisted(
  log: Data,
  skillName: string,
  keys: StepKey[],
  stepKeys: Int32Array,
  isListed: Uint8Array,
) {
  if (!isListed.includes(0)) return;
  const own = hasColumn(log, skillName) ? readLabels(log, skillName).codes : null;
  const unlisted = (key: number, row: number) => !isListed[key] && own?.[row] !== -1;
  const row = stepKeys.findIndex(unlisted);
  if (row < 0) return;
  const cells = keys.map(({ inLog }) => `${inLog} ${quote(labelAt(readLabels(log, inLog), row))}`);
  throw new CausalError(
    "unknown-name",
    `The skill model leaves out ${counted(new Set(stepKeys.filter(unlisted)).size, "step")} of the log, such as ` +
      `${listWords(cells)} in row ${row + 1}. List them, with no skill to skip them, or pass { missing: "drop" }.`,
  );
}

/** Each log row's skills under a skill model, as one cell. */
export function assignSkills(log: Data, skillModel: Data, options: LogOptions): Labels {
  const { skill, keys } = findStepKeys(log, skillModel, options);
  const listed = readLabels(skillModel, skill);
  const size = listed.codes.length;
  const stacked = keys.map((key) =>
    stackLabels(readLabels(skillModel, key.inModel), readLabels(log, key.inLog)),
  );
  const steps = numberCombinations(stacked, size + rowCount(log));
  const skillsOfStep = Array.from({ length: steps.count }, (): string[] => []);
  const isListed = new Uint8Array(steps.count);
  for (let row = 0; row < size; row++) {
    skillsOfStep[steps.keys[row]].push(labelAt(listed, row) ?? "");
    isListed[steps.keys[row]] = 1;
  }
  const codes = steps.keys.subarray(size);
  if (options.missing !== "drop")
    refuseUnlisted(log, requiredColumn(options, "skill"), keys, codes, isListed);
  return relabel(
    { codes, levels: skillsOfStep.map(joinSkills) },
    (cell) => joinSkills(splitSkills(cell)) || null,
  );
}

export type ApplySkillModelOptions = Pick<LogOptions, "item" | "skill" | "missing">;

/**
 * The log with its skill column taken from a skill model, ready for any learner model.
 *
 * @param skillModel - A table with `item` and `skill` columns, such as `lfa(...).best.skillModel`.
 * @throws CausalError `unknown-name` for an item that the model does not list, unless `missing` is "drop".
 * @example
 * fitBkt(applySkillModel(log, lfa(log, { factors: ["direction"] }).best.skillModel));
 */
export function applySkillModel(log: Data, skillModel: Data, options: ApplySkillModelOptions = {}): Table {
  checkOptions("applySkillModel", options, ["item", "skill", "missing"]);
  const skill = requiredColumn(options, "skill");
  const { codes, levels } = assignSkills(log, skillModel, options);
  return withColumns(log, [findColumn(log, skill) ?? skill], [labelColumn(codes, levels)]);
}
