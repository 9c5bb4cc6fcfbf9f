// Skill models: tables that give each step its skills.

import { CausalError } from "../../core/error.ts";
import { checkDistinct, indexOfName } from "../../core/names.ts";
import { aNameList, aText, keyedBy, optional, parseOptions } from "../../core/schema.ts";
import { counted, listWords, quote } from "../../core/wording.ts";
import { splitSkills } from "../../data/responses/cells.ts";
import { requiredColumn } from "../../data/responses/read.ts";
import type { TutorLogOptions } from "../../data/responses/types.ts";
import { labelColumn, withColumns } from "../../data/table/build.ts";
import { LIST_SEPARATOR } from "../../data/table/cells.ts";
import { codeOf, type Labels, numberCombinations, recode, relabel } from "../../data/table/labels.ts";
import { missingField } from "../../data/table/missing.ts";
import { columnNames, findColumn, hasColumn, readLabels, rowCount } from "../../data/table/read.ts";
import type { Data, Table } from "../../data/table/types.ts";

/** The cells of `upper` and then those of `lower`, compared as text. */
export function stackLabels(upper: Labels, lower: Labels): Labels {
  const dictionary = new Map(upper.levels.map((level, code) => [level, code]));
  const lowerCodes = Int32Array.from(lower.levels, (level) => codeOf(dictionary, level));
  const codes = new Int32Array(upper.codes.length + lower.codes.length);
  codes.set(upper.codes);
  recode(lower.codes, lowerCodes, codes.subarray(upper.codes.length));
  return { codes, levels: [...dictionary.keys()] };
}

export function labelAt({ codes, levels }: Labels, row: number): string | null {
  return codes[row] < 0 ? null : levels[codes[row]];
}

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

export function toSkillCell(skills: readonly string[]): string {
  return skills.join(LIST_SEPARATOR);
}

/** The item alone if the model lists each once; otherwise also the other columns that it shares with the log. */
export function findStepKeys(log: Data, skillModel: Data, options: TutorLogOptions) {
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

/** The skill of a step that neither the model nor the log labels. */
const UNLISTED = "(not in the skill model)";

/** Gives the steps that the model does not list their cells in the log. */
function fillUnlisted(
  log: Data,
  skillName: string,
  assigned: Labels,
  isListed: (row: number) => boolean,
): Labels {
  const size = assigned.codes.length;
  const own = hasColumn(log, skillName)
    ? readLabels(log, skillName)
    : { codes: new Int32Array(size), levels: [UNLISTED] };
  const ownCode = (row: number) => (own.codes[row] < 0 ? -1 : assigned.levels.length + own.codes[row]);
  return {
    codes: assigned.codes.map((code, row) => (isListed(row) ? code : ownCode(row))),
    levels: [...assigned.levels, ...own.levels],
  };
}

/**
 * Each log row's skills under a skill model, as one cell.
 * @param allowsNew - Whether a step that the model does not list keeps the log's skill, rather than being refused.
 */
export function assignSkills(
  log: Data,
  skillModel: Data,
  options: TutorLogOptions,
  allowsNew = false,
): Labels {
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
  const assigned = relabel(
    { codes, levels: skillsOfStep.map(toSkillCell) },
    (cell) => toSkillCell(splitSkills(cell)) || null,
  );
  if (options.missing === "drop") return assigned;
  const skillName = requiredColumn(options, "skill");
  if (allowsNew) return fillUnlisted(log, skillName, assigned, (row) => isListed[codes[row]] === 1);
  refuseUnlisted(log, skillName, keys, codes, isListed);
  return assigned;
}

export type ApplySkillModelOptions = Pick<TutorLogOptions, "item" | "skill" | "missing">;

/**
 * The log with its skill column taken from a skill model, ready for any learner model.
 *
 * @param skillModel - A table with `item` and `skill` columns, such as `lfa(...).best.skillModel`.
 * @throws CausalError `unknown-name` for an item that the model does not list, unless `missing` is "drop".
 * @example
 * ```ts
 * fitBkt(applySkillModel(log, lfa(log, { factors: ["direction"] }).best.skillModel));
 * ```
 */
export function applySkillModel(log: Data, skillModel: Data, options: ApplySkillModelOptions = {}): Table {
  const { skill } = parseOptions("applySkillModel", options, {
    item: optional(aText()),
    skill: optional(aText(), "skill"),
    ...missingField(),
  });
  const { codes, levels } = assignSkills(log, skillModel, options);
  return withColumns(log, [findColumn(log, skill) ?? skill], [labelColumn(codes, levels)]);
}

export interface MergeSkillsOptions {
  /** Each new skill, with the skills that it replaces. Skills listed nowhere stay as they are. */
  readonly into: Readonly<Record<string, readonly string[]>>;
  /** The column of skills. Default "skill". */
  readonly skill?: string;
  /** The name of the new column that keeps the lost distinctions. Default "formerSkill". */
  readonly factor?: string;
}

function mapOldToNew(into: MergeSkillsOptions["into"], known: readonly string[]): Map<string, string> {
  const groups = Object.entries(into);
  const pairs = groups.flatMap(([name, members]) => members.map((old) => [old, name] as const));
  checkDistinct(
    pairs.map(([old]) => old),
    "into",
  );
  for (const [old] of pairs) indexOfName(old, known, "skill");
  const newNames = new Map(pairs);
  for (const [name] of groups) {
    if (splitSkills(name)[0] !== name || (known.includes(name) && !newNames.has(name))) {
      const message = `${quote(name)} cannot name a merged skill: it is empty, holds "~~", or is a skill that stays. Choose another name.`;
      throw new CausalError("invalid-option", message);
    }
  }
  return newNames;
}

/**
 * Merges skills and keeps the distinctions that this removes as a factor, so that `lfa` can show which of
 * them the answers support. The factor holds the skill that a row had before.
 *
 * @example
 * ```ts
 * const merged = mergeSkills(log, { into: { solid: ["radius", "volume"] } });
 * lfa(merged.log, { factors: merged.factors, operators: ["split"] });
 * ```
 */
export function mergeSkills(
  log: Data,
  options: MergeSkillsOptions,
): { readonly log: Table; readonly factors: string[] } {
  const { into, skill, factor } = parseOptions("mergeSkills", options ?? {}, {
    into: keyedBy(aNameList()),
    skill: optional(aText(), "skill"),
    factor: optional(aText(), "formerSkill"),
  });
  if (hasColumn(log, factor)) {
    throw new CausalError(
      "duplicate-name",
      `The log already has a column ${quote(factor)}. Pass another name as factor.`,
    );
  }
  const before = readLabels(log, skill);
  const newNames = mapOldToNew(into, [...new Set(before.levels.flatMap(splitSkills))]);
  const after = relabel(
    before,
    (cell) => toSkillCell([...new Set(splitSkills(cell).map((old) => newNames.get(old) ?? old))]) || null,
  );
  // A row that no merge touches keeps its skill as its value, so the factor has no gaps.
  const former = relabel(before, (cell) => {
    const merged = splitSkills(cell).filter((old) => newNames.has(old));
    return (merged.length > 0 ? merged : splitSkills(cell)).join("+") || null;
  });
  const columns = [after, former].map(({ codes, levels }) => labelColumn(codes, levels));
  return { log: withColumns(log, [findColumn(log, skill) ?? skill, factor], columns), factors: [factor] };
}
