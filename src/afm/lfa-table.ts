import { recordOf } from "../core/names.ts";
import { requiredColumn } from "../responses/read.ts";
import { firstRows, numberCombinations } from "../table/combinations.ts";
import { type Labels, relabel } from "../table/labels.ts";
import { findColumn, hasColumn, readLabels } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import { labelAt } from "./keys.ts";
import type { Factor } from "./lfa-factors.ts";
import { replayChanges } from "./lfa-moves.ts";
import type { LfaChange, SkillModelRow } from "./lfa-types.ts";
import { readSkillColumn } from "./read.ts";
import { findStepKeys, joinSkills, START_SKILL } from "./skill-model.ts";
import type { SkillLogOptions } from "./types.ts";

/** Every log row's skills after the changes, retries included. */
function replayOnRows(start: Labels, factors: readonly Factor[], changes: readonly LfaChange[]): Labels {
  const { keys, count } = numberCombinations([start, ...factors], start.codes.length);
  const byName = new Map(factors.map((factor) => [factor.name, factor]));
  const cells = Array.from(firstRows(keys, count), (row) => {
    const valueFor = (name: string) => labelAt(byName.get(name) ?? start, row);
    return joinSkills(replayChanges(labelAt(start, row) ?? "", changes, valueFor));
  });
  return relabel({ codes: keys, levels: cells }, (cell) => cell || null);
}

/** Ever longer lists of the log's columns that might identify a step's skills. The last always does. */
function listKeyChoices(log: Data, factors: readonly Factor[], options: SkillLogOptions): string[][] {
  const item = requiredColumn(options, "item");
  const skill = requiredColumn(options, "skill");
  const { skillModel } = options;
  const items = hasColumn(log, item) ? [item] : [];
  const withFactors = [...items, ...factors.filter(({ isInLog }) => isInLog).map(({ name }) => name)];
  const startKeys = skillModel
    ? findStepKeys(log, skillModel, options).keys.map(({ inLog }) => inLog)
    : [skill];
  const spell = (names: string[]) => [...new Set(names.map((name) => findColumn(log, name) ?? name))];
  return [...(items.length > 0 ? [items, withFactors] : []), [...withFactors, ...startKeys]].map(spell);
}

/** One row for each combination of the columns `names`, and whether all rows of one have the same skills. */
function findSteps(log: Data, names: readonly string[], skills: Labels) {
  const columns = names.map((name) => readLabels(log, name));
  const { keys, count } = numberCombinations(columns, skills.codes.length);
  const rows = firstRows(keys, count);
  return {
    columns,
    rows,
    isSettled: keys.every((key, row) => skills.codes[row] === skills.codes[rows[key]]),
  };
}

/**
 * The step-to-skill table after some changes. A step is an item where that settles its skills; otherwise
 * it also has the factors that the changes use, and if need be the skill that it started with.
 */
export function tabulateSkills(
  log: Data,
  allFactors: readonly Factor[],
  changes: readonly LfaChange[],
  options: SkillLogOptions,
): SkillModelRow[] {
  const skill = requiredColumn(options, "skill");
  const factors = allFactors.filter(({ name }) =>
    changes.some((change) => change.op !== "merge" && change.factor === name),
  );
  const skills = replayOnRows(readSkillColumn(log, options), factors, changes);
  const choices = listKeyChoices(log, factors, options);
  const names =
    choices.find((choice) => findSteps(log, choice, skills).isSettled) ?? choices[choices.length - 1];
  const { columns, rows } = findSteps(log, names, skills);
  const headers = [...names.map((name) => (name === findColumn(log, skill) ? START_SKILL : name)), skill];
  const cells = [...columns, skills];
  const byKey = (a: number, b: number) =>
    columns.reduce((order, { codes }) => order || codes[a] - codes[b], 0);
  return Array.from(rows.sort(byKey), (row) => recordOf(headers, (_, j) => labelAt(cells[j], row)));
}
