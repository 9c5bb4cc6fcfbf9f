// DataShop's files about a skill model: its map of steps, and its fitted values.

import { CausalError } from "../../../core/error.ts";
import type { Note } from "../../../core/note.ts";
import type { ProgressOptions } from "../../../core/progress.ts";
import { progressFields, reportProgress, reportRow } from "../../../core/progress.ts";
import { aText, optional, parseOptions, satisfying } from "../../../core/schema.ts";
import { counted, quote } from "../../../core/wording.ts";
import { unguard } from "../../../data/csv/columns.ts";
import { guard } from "../../../data/csv/csv.ts";
import { tidyText } from "../../../data/csv/sheet.ts";
import { readBlocks, splitRecords } from "../../../data/csv/split.ts";
import { LIST_SEPARATOR } from "../../../data/table/cells.ts";
import { relabel } from "../../../data/table/labels.ts";
import { refuseMissing } from "../../../data/table/missing.ts";
import { type DecimalMark, parseWrittenNumber } from "../../../data/table/number-text.ts";
import { readLabels } from "../../../data/table/read.ts";
import type { Data, Table } from "../../../data/table/types.ts";
import {
  categoryOf,
  type ExportFile,
  foldHeader,
  joinSkills,
  openExport,
  skillColumn,
  tableOfPresent,
} from "../export-file.ts";
import { chooseSkillModel, listSkillModels, readSkills, readStepNames } from "./parse.ts";

export interface SkillModelFile {
  readonly kind: "skillModelFile";
  /** One row per step: `item` (as in `parseDataShop`), `skill`, `stepId`, `hierarchy`, `problem` and `step`. */
  readonly map: Table;
  /** The models that assign any skill. */
  readonly skillModels: string[];
  readonly notes: Note[];
}

export interface ToSkillModelOptions extends ProgressOptions {
  /** The new model's name: up to 50 letters, digits, spaces, dashes and underscores. */
  readonly name: string;
  /** The text of any skill-model export of the data set. DataShop knows steps by the ids in it. */
  readonly template: string;
  /** Default: "item". */
  readonly item?: string;
  /** Default: "skill". */
  readonly skill?: string;
}

function openSkillModel(caller: string, text: string, progress?: ProgressOptions): ExportFile {
  const file = openExport(caller, text, { missingValues: [] }, { allowShortRows: true }, progress);
  for (const header of ["Step ID", "Problem Name"]) {
    const blank = file.texts(file.require(header)).codes.indexOf(-1);
    if (blank >= 0) refuseMissing(header, blank, "remove that row");
  }
  return { ...file, texts: (position) => relabel(file.texts(position), unguard) };
}

/**
 * Reads a DataShop skill-model (KC model) export as a map from items to skills.
 *
 * @param options.skillModel - The model to read. Default: the file's only one.
 * @example
 * ```ts
 * const { map } = parseSkillModel(text, { skillModel: "Original" });
 * ```
 */
export function parseSkillModel(
  text: string,
  options: { readonly skillModel?: string } = {},
): SkillModelFile {
  parseOptions("parseSkillModel", options, { skillModel: optional(aText()) });
  const file = openSkillModel("parseSkillModel", text);
  const stepId = file.texts(file.require("Step ID"));
  // An export ends in an empty column for the user to fill in.
  const skillModels = listSkillModels(file).filter((model) => readSkills(file, model).levels.length > 0);
  const model = chooseSkillModel(skillModels, options.skillModel);
  if (model === undefined)
    throw new CausalError("malformed-data", "The file has no KC column that holds a skill.");
  const { hierarchy, problem, step, item } = readStepNames(file);
  const map = tableOfPresent({
    item: categoryOf(item),
    skill: skillColumn(readSkills(file, model)),
    stepId: categoryOf(stepId),
    hierarchy: categoryOf(hierarchy),
    problem: categoryOf(problem),
    step: categoryOf(step),
  });
  return { kind: "skillModelFile", map, skillModels, notes: [...file.notes] };
}

/** Each item's skills. A log may serve as the map, as long as an item's skills never change. */
function collectSkills(map: Data, itemName: string, skillName: string): Map<string, string[]> {
  const items = readLabels(map, itemName);
  const cells = readLabels(map, skillName);
  const lists = cells.levels.map((cell) => joinSkills([cell]).split(LIST_SEPARATOR));
  const keys = lists.map((list) => list.toSorted().join(LIST_SEPARATOR));
  const chosen = new Map<string, number>();
  for (const [row, code] of cells.codes.entries()) {
    if (code < 0 || items.codes[row] < 0) continue;
    const item = items.levels[items.codes[row]];
    const earlier = chosen.get(item) ?? code;
    if (keys[earlier] !== keys[code]) {
      throw new CausalError(
        "invalid-value",
        `Item ${quote(item)} has ${quote(keys[earlier])} in one row and ${quote(keys[code])} in row ${row + 1}, but DataShop gives a step the same skills every time. Put several skills in one cell, as "a~~b".`,
      );
    }
    chosen.set(item, earlier);
  }
  return new Map(Array.from(chosen, ([item, code]) => [item, lists[code]]));
}

/**
 * Writes a map from items to skills as a file that DataShop imports as a new skill model. Steps that the map
 * does not have get no skill. Text that a spreadsheet would run as a formula gets an apostrophe, as in `toCsv`.
 *
 * @remarks
 * A log serves as the map if each item keeps its skills. `parseSkillModel` takes the apostrophes off again.
 *
 * @example
 * ```ts
 * const file = toSkillModel(log, { name: "Revised", template: text });
 * ```
 */
export function toSkillModel(map: Data, options: ToSkillModelOptions): string {
  const parsed = parseOptions("toSkillModel", options, {
    name: satisfying(
      "up to 50 letters, digits, spaces, dashes and underscores",
      (name) => typeof name === "string" && /^[\w -]{1,50}$/.test(name),
    ),
    template: aText(),
    item: optional(aText(), "item"),
    skill: optional(aText(), "skill"),
    ...progressFields(),
  });
  const file = openSkillModel("toSkillModel", parsed.template, options);
  reportProgress(options, "map", 0, 2);
  const skills = collectSkills(map, parsed.item, parsed.skill);
  reportProgress(options, "map", 1, 2);
  const { item } = readStepNames(file);
  const known = new Set(item.levels);
  const strangers = [...skills.keys()].filter((name) => !known.has(name));
  if (strangers.length > 0) {
    const message = `The template lacks ${counted(strangers.length, "item")} of the map, such as ${quote(strangers[0])}. Export it from the same data set.`;
    throw new CausalError("unknown-name", message);
  }
  const headers = ["Step ID", "Problem Hierarchy", "Problem Name", "Step Name"];
  const columns = headers.map((header) => file.texts(file.require(header)));
  const width = [...skills.values()].reduce((widest, list) => Math.max(widest, list.length), 1);
  // DataShop's files have no quoting.
  const lineOf = (cells: readonly string[]) =>
    `${cells.map((cell) => guard(cell.replace(/[\t\r\n]/g, " "))).join("\t")}\n`;
  const lines = Array.from(item.codes, (code, row) => {
    reportRow(options, "steps", row, file.rows);
    return lineOf([
      ...columns.map(({ codes, levels }) => levels[codes[row]] ?? ""),
      ...Array.from({ length: width }, (_, index) => skills.get(item.levels[code])?.[index] ?? ""),
    ]);
  });
  return lineOf([...headers, ...new Array<string>(width).fill(`KC (${options.name})`)]) + lines.join("");
}

/** DataShop's own fit of an additive factors model. A value that it gives as N/A is null. */
export interface DataShopValues {
  readonly kind: "dataShopValues";
  readonly aic: number | null;
  readonly bic: number | null;
  /** What DataShop labels "Log Likelihood": it includes the penalty on abilities. */
  readonly penalizedLogLikelihood: number | null;
  readonly parameters: number | null;
  readonly rows: number | null;
  readonly skills: { skill: string; intercept: number | null; slope: number | null }[];
  readonly students: { student: string; ability: number | null }[];
  readonly notes: Note[];
}

const isValue = (cell: string, decimal: DecimalMark) =>
  cell === "N/A" || Number.isFinite(parseWrittenNumber(cell, decimal));

/** The rows under the header that starts with `firstHeader`, up to an empty line and the next title or header. */
function readSection(lines: readonly string[][], decimal: DecimalMark, firstHeader: string) {
  const at = lines.findIndex((cells) => foldHeader(cells[0]) === foldHeader(firstHeader));
  if (at < 0) {
    const message = `The text has no table that starts with ${quote(firstHeader)}. Pass DataShop's export of model values.`;
    throw new CausalError("syntax", message);
  }
  const headers = lines[at].map(foldHeader);
  const below = [...lines.keys()].filter((line) => line > at && lines[line][0] !== "");
  const end = below.findIndex(
    (line) => lines[line - 1][0] === "" && !lines[line].some((cell) => isValue(cell, decimal)),
  );
  return below.slice(0, end < 0 ? undefined : end).map((line) => ({
    name: lines[line][0],
    numberAt(header: string): number | null {
      const cell = lines[line][headers.findIndex((name) => name.startsWith(foldHeader(header)))] ?? "";
      const value = parseWrittenNumber(cell, decimal);
      if (Number.isFinite(value) || cell === "N/A") return cell === "N/A" ? null : value;
      throw new CausalError(
        "invalid-value",
        `Line ${line + 1} has ${quote(cell)} for ${quote(header)}, which is no number.`,
      );
    },
  }));
}

/**
 * Reads the "model values" report that DataShop exports for a skill model, to compare it with `fitAfm`.
 *
 * @example
 * ```ts
 * const { aic, skills } = parseDataShopValues(text);
 * ```
 */
export function parseDataShopValues(text: string): DataShopValues {
  const blocks = readBlocks("parseDataShopValues", text);
  // The tables differ in width, so only a header shows the delimiter.
  const delimiter = /AIC\W*?([\t;,])\W*BIC/i.exec(text)?.[1] ?? "\t";
  const lines = [...splitRecords(blocks, delimiter)()].flat().map((cells) => cells.map(tidyText));
  const hasCommas = lines.some((cells) =>
    cells.slice(1).some((cell) => isValue(cell, ",") && !isValue(cell, ".")),
  );
  const section = (firstHeader: string) => readSection(lines, hasCommas ? "," : ".", firstHeader);
  const [fit] = section("AIC");
  if (fit === undefined) throw new CausalError("syntax", "The text has no values under its AIC header.");
  return {
    kind: "dataShopValues",
    aic: fit.numberAt("AIC"),
    bic: fit.numberAt("BIC"),
    penalizedLogLikelihood: fit.numberAt("Log Likelihood"),
    parameters: fit.numberAt("Number of Parameters"),
    rows: fit.numberAt("Number of Observations"),
    skills: section("KC Name").map((row) => ({
      skill: row.name,
      intercept: row.numberAt("Intercept (logit)"),
      slope: row.numberAt("Slope"),
    })),
    students: section("Anon Student Id").map((row) => ({
      student: row.name,
      ability: row.numberAt("Intercept"),
    })),
    notes: [],
  };
}
