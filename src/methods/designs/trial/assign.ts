import { attempt, CausalError } from "../../../core/error.ts";
import { checkDistinct, compareText } from "../../../core/names.ts";
import { type Note, noteIf } from "../../../core/note.ts";
import { formatSigned } from "../../../core/number-format.ts";
import { createRandom, type Random, type SeedOptions, seedField } from "../../../core/random.ts";
import {
  aNameList,
  aNumber,
  arrayOf,
  aText,
  checkValue,
  optional,
  parseOptions,
  satisfying,
} from "../../../core/schema.ts";
import { counted, listWords, quote } from "../../../core/wording.ts";
import { labelColumn, withColumns } from "../../../data/table/build.ts";
import { aKey, combineLabels, keyColumns, keyName } from "../../../data/table/keys.ts";
import { countLevels, type Labels } from "../../../data/table/labels.ts";
import { checkHasRows, refuseMissing } from "../../../data/table/missing.ts";
import { columnNames, findColumn, hasColumn, readLabels, rowCount } from "../../../data/table/read.ts";
import type { Data, Key, Table } from "../../../data/table/types.ts";
import { codeColumns, learnCodings } from "../../../model/frame.ts";
import { type Units, unitsByValues } from "../../../model/units.ts";
import { groupRows, rowNumbers } from "../../../numeric/grouping.ts";
import { sum } from "../../../numeric/summary.ts";
import { type Factor, levelOfUnits } from "../factor.ts";
import { checkClustersInBlocks, type Layout, measureBalance } from "./layout.ts";
import type { TrialBalance } from "./types.ts";

export interface AssignTrialOptions extends SeedOptions {
  /** A column, such as the school, within each of whose levels the arms are drawn in their shares. */
  readonly block?: string;
  /** A column, such as the class, whose levels are assigned whole. */
  readonly cluster?: string;
  /** The arms' labels, with the control first. Default `["control", "treatment"]`. */
  readonly arms?: readonly string[];
  /** Their relative sizes, such as `[2, 1]`. Default: equal. */
  readonly shares?: readonly number[];
  /** The students' ids, by which the draw goes. Default: a column `student`, or else all of a row's cells. */
  readonly student?: Key;
  /** The columns whose balance is shown. Default: every other one of numbers, or of up to 10 labels. */
  readonly covariates?: readonly string[];
  /** The name of the new column. Default `"arm"`. */
  readonly into?: string;
}

/** The roster with a column of arms. Its `notes` give their sizes and balance in words. */
export interface TrialAssignment extends Table {
  readonly balance: readonly TrialBalance[];
  readonly notes: readonly Note[];
}

const MOST_LEVELS_SHOWN = 10;

function completeFactor(name: string, { codes, levels }: Labels): Factor {
  if (codes.includes(-1)) refuseMissing(name, codes.indexOf(-1), "drop that row");
  return { name, levels, count: levels.length, unitOfRow: codes };
}

function readStudents(roster: Data, key: Key | undefined): Units {
  if (key === undefined)
    return unitsByValues(
      columnNames(roster)
        .toSorted(compareText)
        .map((name) => readLabels(roster, name).codes),
    );
  const ids = completeFactor(
    keyName(key),
    combineLabels(keyColumns(key).map((name) => readLabels(roster, name))),
  );
  if (ids.count === ids.unitOfRow.length) return ids;
  const repeated = ids.levels[countLevels(ids.unitOfRow, ids.count).findIndex((count) => count > 1)];
  throw new CausalError(
    "duplicate-name",
    `The student ${quote(repeated)} is on the roster twice, and could land in both arms. Keep one row, or pass the ids as cluster.`,
  );
}

/**
 * Each unit's arm. The units stand in one shuffled line, block after block, from which each arm takes a systematic
 * sample. So all have the same chances, and a block's odd unit is made up for in the next.
 */
function drawArms(
  blockOfUnit: Int32Array,
  blockCount: number,
  shares: readonly number[],
  random: Random,
): Int32Array {
  const places = random.shuffle(rowNumbers(blockCount));
  const shuffled = random.shuffle(rowNumbers(blockOfUnit.length));
  let line = groupRows(
    blockOfUnit.map((block) => places[block]),
    blockCount,
    shuffled,
  ).rows;
  const armOfUnit = new Int32Array(line.length);
  for (let arm = shares.length - 1; arm > 0; arm--) {
    const [chance, start] = [shares[arm] / sum(shares.slice(0, arm + 1)), random.uniform()];
    for (const [i, unit] of line.entries())
      if (Math.floor(start + (i + 1) * chance) > Math.floor(start + i * chance)) armOfUnit[unit] = arm;
    line = line.filter((unit) => armOfUnit[unit] === 0);
  }
  return armOfUnit;
}

function listComparable(roster: Data, used: readonly (string | undefined)[]): string[] {
  const taken = used.map((name) => name && findColumn(roster, name));
  return columnNames(roster).filter((name) => {
    const codings = !taken.includes(name) && attempt(() => learnCodings(roster, [name]));
    return (
      Array.isArray(codings) &&
      (codings[0].type === "number" || codings[0].levels.length <= MOST_LEVELS_SHOWN)
    );
  });
}

function describeAssignment(
  { arms, blocks, clusters }: Layout,
  units: Units,
  balance: readonly TrialBalance[],
): Note[] {
  const [rows, drawn] = [arms.unitOfRow, levelOfUnits(units, arms)].map((codes) =>
    countLevels(codes, arms.count),
  );
  const sizes = arms.levels.map(
    (arm, a) =>
      `${counted(rows[a], "student")}${clusters ? ` in ${drawn[a]} clusters` : ""} to ${quote(arm)}`,
  );
  const passed = Object.entries({ block: blocks, cluster: clusters }).flatMap(([option, factor]) =>
    factor ? `${option}: ${quote(factor.name)}` : [],
  );
  const thin = blocks
    ? countLevels(levelOfUnits(units, blocks), blocks.count).filter((count) => count < arms.count).length
    : 0;
  return [
    {
      code: "arms-drawn",
      message: `Assigned ${listWords(sizes)}.${passed.length > 0 ? ` Pass ${listWords(passed)} to analyzeTrial too.` : ""}`,
    },
    ...arms.levels.slice(1).flatMap((arm) => {
      const gaps = balance
        .filter((entry) => entry.arm === arm)
        .sort((a, b) => Math.abs(b.standardized) - Math.abs(a.standardized))
        .map(({ term, standardized }) => `${formatSigned(Number(standardized.toFixed(2)))} in ${term}`);
      return noteIf(
        gaps.length > 0,
        "balance",
        `In standard deviations, ${quote(arm)} differs from ${quote(arms.levels[0])} by ${listWords(gaps)}. That is chance: adjust for it in the analysis, and do not draw again.`,
      );
    }),
    ...noteIf(
      thin > 0,
      "blocks-left-out",
      `Too small to hold every arm: ${counted(thin, "block")}. Merge such blocks with similar ones.`,
    ),
  ];
}

/**
 * Assigns students, or whole clusters, to arms at random. The same seed gives each the same arm in any order of rows.
 * Arms keep their shares as nearly as whole numbers allow, in every block and in all.
 *
 * @throws CausalError `too-few-rows` unless every arm can get two students or clusters.
 * @example
 * ```ts
 * const assigned = assignTrial(roster, { block: "school", cluster: "class", seed: 2025 });
 * summary(assigned); // the arms' sizes and balance
 * ```
 */
export function assignTrial(roster: Data, options: AssignTrialOptions = {}): TrialAssignment {
  const settings = parseOptions("assignTrial", options, {
    block: optional(aText()),
    cluster: optional(aText()),
    arms: optional(aNameList(), ["control", "treatment"]),
    shares: optional(arrayOf(aNumber({ above: 0 }))),
    student: optional(aKey()),
    covariates: optional(aNameList()),
    into: optional(aText(), "arm"),
    ...seedField(),
  });
  const { block, cluster, arms: labels, shares = labels.map(() => 1), into } = settings;
  const areLabels = () => labels.length >= 2 && labels.every((label) => label.trim() !== "");
  checkValue("arms", labels, satisfying("two or more labels, none blank", areLabels));
  checkDistinct(labels, "arms");
  checkValue("shares", shares, arrayOf(aNumber(), labels.length));
  checkHasRows(rowCount(roster));
  if (hasColumn(roster, into))
    throw new CausalError(
      "duplicate-name",
      `The roster already has a column ${quote(into)}. Name the new one with into.`,
    );
  const [blocks, clusters] = [block, cluster].map((name) =>
    name === undefined ? undefined : completeFactor(name, readLabels(roster, name)),
  );
  checkClustersInBlocks({ blocks, clusters });
  const student = settings.student ?? findColumn(roster, "student");
  const units = clusters ?? readStudents(roster, student);
  const needed = Math.ceil((2 * sum(shares)) / Math.min(...shares) - 1e-9);
  const noun = clusters ? "cluster" : "student";
  if (units.count < needed) {
    throw new CausalError(
      "too-few-rows",
      `Every arm needs at least two ${noun}s, which takes ${needed}, and the roster has ${units.count}. Add ${noun}s, or use fewer or more equal arms.`,
    );
  }
  if (blocks?.count === units.count) {
    throw new CausalError(
      "invalid-option",
      `Each block of ${quote(block)} holds one ${noun}, so none can hold both arms. Use larger blocks, or leave out block.`,
    );
  }
  const random = createRandom(settings.seed, "assignTrial");
  const armOfUnit = drawArms(levelOfUnits(units, blocks), blocks?.count ?? 1, shares, random);
  const codes = units.unitOfRow.map((unit) => armOfUnit[unit]);
  const layout = {
    arms: { name: into, levels: [...labels], count: labels.length, unitOfRow: codes },
    blocks,
    clusters,
  };
  const covariates =
    settings.covariates ?? listComparable(roster, [block, cluster, ...keyColumns(student ?? [])]);
  const balance = measureBalance(
    codeColumns(roster, learnCodings(roster, covariates.toSorted(compareText))),
    layout,
  );
  return {
    ...withColumns(roster, [into], [labelColumn(codes, layout.arms.levels)]),
    balance,
    notes: describeAssignment(layout, units, balance),
  };
}
