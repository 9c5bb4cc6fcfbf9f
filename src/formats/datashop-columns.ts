import { CausalError } from "../core/error.ts";
import { indexOfName } from "../core/names.ts";
import { checkText } from "../core/options.ts";
import { quoteAll } from "../core/wording.ts";
import type { Labels } from "../table/labels.ts";
import { findName } from "../table/source.ts";
import { combineLabels, type ExportFile, joinSkills } from "./export-file.ts";

/** The name in a header such as `KC (Default)`; the KDD Cup files have no space there. */
const modelOf = (header: string) => /^KC ?\((.*)\)$/i.exec(header)?.[1];

export function listSkillModels({ headers }: ExportFile): string[] {
  return [...new Set(headers.flatMap((header) => modelOf(header) ?? []))];
}

/** The model that the caller chose, by name or by header, or else the only one. */
export function chooseSkillModel(models: readonly string[], chosen: string | undefined): string | undefined {
  if (chosen !== undefined) {
    const name = findName(checkText("skillModel", chosen), models) ?? modelOf(chosen) ?? chosen;
    return findName(name, models) ?? models[indexOfName(name, models, "skill model")];
  }
  if (models.length <= 1) return models[0];
  throw new CausalError(
    "ambiguous-data",
    `The file has ${models.length} skill models. Set the option skillModel to one of ${quoteAll(models, 100)}.`,
  );
}

/** Each row's skills. A model with several skills per step repeats its column, or joins them with `~~`. */
export function readSkills(file: ExportFile, model: string): Labels {
  const columns = file.headers.flatMap((header, position) =>
    modelOf(header) === model ? [file.texts(position)] : [],
  );
  return combineLabels(columns, joinSkills);
}

/** Item names must match across files, so a level's name in capitals, "UNIT Area", becomes "Unit Area". */
function evenLevelNames(hierarchy: string): string {
  return hierarchy.replace(/(?<=(?:^|, )\p{Lu})\p{Lu}+(?= )/gu, (rest) => rest.toLowerCase());
}

/** Where each row's problem is, as in "Unit Area, Section 2", which the three layouts write in three ways. */
function readHierarchy(file: ExportFile): Labels {
  const levels = file.headers.flatMap((header, position) => {
    const name = /^Level ?\((.*)\)$/i.exec(header)?.[1];
    if (name === undefined) return [];
    // DataShop writes "Level", so a header that begins otherwise has lost its letter case.
    return [{ name: header.startsWith("l") ? name.toUpperCase() : name, position }];
  });
  if (levels.length === 0) {
    const written = file.texts(file.find("Problem Hierarchy"));
    return combineLabels([written], ([cell]) =>
      evenLevelNames(cell.replace(/(^|, )\(([^()]*)\) /g, "$1$2 ")),
    );
  }
  return combineLabels(
    levels.map(({ position }) => file.texts(position)),
    (cells) =>
      evenLevelNames(
        cells.flatMap((cell, index) => (cell === "" ? [] : `${levels[index].name} ${cell}`)).join(", "),
      ),
  );
}

/** The columns that tell steps apart, and `item`, which joins them. */
export function readStepNames(file: ExportFile) {
  const hierarchy = readHierarchy(file);
  const problem = file.texts(file.require("Problem Name"));
  const step = file.texts(file.require("Step Name"));
  const item = combineLabels([hierarchy, problem, step], (cells) =>
    cells.filter((cell) => cell !== "").join(" / "),
  );
  return { hierarchy, problem, step, item };
}
