import { CausalError } from "../core/error.ts";
import { checkDistinct, indexOfName } from "../core/names.ts";
import { checkNames, checkOptions, checkRecord, checkText } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { splitSkills } from "../responses/skill-cells.ts";
import { labelColumn, withColumns } from "../table/build.ts";
import { relabel } from "../table/labels.ts";
import { findColumn, hasColumn, readLabels } from "../table/read.ts";
import type { Data, Table } from "../table/types.ts";
import { joinSkills } from "./skill-model.ts";

export interface MergeSkillsOptions {
  /** Each new skill, with the skills that it replaces. Skills listed nowhere stay as they are. */
  readonly into: Readonly<Record<string, readonly string[]>>;
  /** The column of skills. Default "skill". */
  readonly skill?: string;
  /** The name of the new column that keeps the lost distinctions. Default "formerSkill". */
  readonly factor?: string;
}

function mapOldToNew(into: MergeSkillsOptions["into"], known: readonly string[]): Map<string, string> {
  const groups = Object.entries(checkRecord("into", into));
  const pairs = groups.flatMap(([name, members]) =>
    checkNames(`into[${quote(name)}]`, members).map((old) => [old, name] as const),
  );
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
 * const merged = mergeSkills(log, { into: { circle: ["circle-area", "circle-radius"] } });
 * lfa(merged.log, { factors: merged.factors, operators: ["split"] });
 */
export function mergeSkills(
  log: Data,
  options: MergeSkillsOptions,
): { readonly log: Table; readonly factors: string[] } {
  checkOptions("mergeSkills", options, ["into", "skill", "factor"]);
  const skill = checkText("skill", options.skill ?? "skill");
  const factor = checkText("factor", options.factor ?? "formerSkill");
  if (hasColumn(log, factor)) {
    throw new CausalError(
      "duplicate-name",
      `The log already has a column ${quote(factor)}. Pass another name as factor.`,
    );
  }
  const before = readLabels(log, skill);
  const newNames = mapOldToNew(options.into, [...new Set(before.levels.flatMap(splitSkills))]);
  const after = relabel(
    before,
    (cell) => joinSkills([...new Set(splitSkills(cell).map((old) => newNames.get(old) ?? old))]) || null,
  );
  // A row that no merge touches keeps its skill as its value, so the factor has no gaps.
  const former = relabel(before, (cell) => {
    const merged = splitSkills(cell).filter((old) => newNames.has(old));
    return (merged.length > 0 ? merged : splitSkills(cell)).join("+") || null;
  });
  const columns = [after, former].map(({ codes, levels }) => labelColumn(codes, levels));
  return { log: withColumns(log, [findColumn(log, skill) ?? skill, factor], columns), factors: [factor] };
}
