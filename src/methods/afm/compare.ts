import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { progressFields, reportProgress, withPasses } from "../../core/progress.ts";
import { anInput, keyedBy, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { counted } from "../../core/wording.ts";
import { splitSkills } from "../../data/responses/cells.ts";
import { readResponses } from "../../data/responses/read.ts";
import type { Labels } from "../../data/table/labels.ts";
import type { Data } from "../../data/table/types.ts";
import {
  type AfmValidation,
  type FoldOptions,
  foldFields,
  planFolds,
  validateSkillLog,
} from "./cross-validate.ts";
import { afmModelFields } from "./estimate.ts";
import { fitSkillLog } from "./fit.ts";
import type { LfaCriterion } from "./lfa/search.ts";
import { itemsOnDemand, readSkillColumn, saveReading, toSkillLog } from "./read.ts";
import type { Afm, AfmOptions } from "./types.ts";
import { targetField } from "./verdict.ts";

export interface SkillComparisonOptions extends Omit<AfmOptions, "skillModel">, FoldOptions {
  /** The skill models by name. Each is a column of the log, or a table with `item` and `skill` columns. */
  readonly models: Readonly<Record<string, string | Data>>;
  /** Default "bic". */
  readonly criterion?: LfaCriterion;
}

export interface SkillComparison {
  readonly kind: "skillComparison";
  readonly criterion: LfaCriterion;
  /** Best first. */
  readonly models: readonly {
    readonly name: string;
    readonly model: Afm;
    /** On the same folds for every model. */
    readonly crossValidation: readonly AfmValidation[];
  }[];
  /** The answers that every model was fitted to. */
  readonly rows: number;
  readonly notes: readonly Note[];
}

/** Blanks every column in the rows where any has no skill, since criteria compare only on the same rows. */
function keepCommonRows(columns: readonly Labels[]): { common: Labels[]; notes: Note[] } {
  const coverage = new Int32Array(columns[0].codes.length);
  for (const { codes, levels } of columns) {
    const hasSkill = levels.map((cell) => splitSkills(cell).length > 0);
    for (let row = 0; row < codes.length; row++) if (codes[row] >= 0 && hasSkill[codes[row]]) coverage[row]++;
  }
  const common = columns.map(({ codes, levels }) => ({
    codes: codes.map((code, row) => (coverage[row] === columns.length ? code : -1)),
    levels,
  }));
  const partial = coverage.filter((models) => models > 0 && models < columns.length).length;
  const message = `Left out ${counted(partial, "row")} to which only some of the models give a skill.`;
  return { common, notes: partial > 0 ? [{ code: "rows-not-shared", message }] : [] };
}

/**
 * Fits several skill models to the rows that all of them cover, and ranks them.
 *
 * @example
 * ```ts
 * const skillModel = lfa(log, { factors: ["direction"] }).best.skillModel;
 * compareSkillModels(log, { models: { present: "skill", revised: skillModel } }).models[0].name;
 * ```
 */
export function compareSkillModels(log: Data, options: SkillComparisonOptions): SkillComparison {
  const { skillModel: _skillModel, ...fields } = {
    ...afmModelFields(),
    ...targetField(),
    ...foldFields(),
    ...progressFields(),
    models: keyedBy(anInput()),
    criterion: optional(oneOf("bic", "aic"), "bic"),
  };
  const settings = withPasses(parseOptions("compareSkillModels", options ?? {}, fields));
  const { criterion } = settings;
  const given = Object.entries(settings.models);
  if (given.length === 0) throw new CausalError("invalid-option", "models needs at least one skill model.");
  const sources = given.map(([, model]) => ({
    ...options,
    ...(typeof model === "string" ? { skill: model } : { skillModel: model }),
  }));
  const { common, notes } = keepCommonRows(sources.map((source) => readSkillColumn(log, source)));
  const logs = common.map((skills, m) => {
    reportProgress(settings, "reading", m, common.length);
    return toSkillLog(readResponses(log, sources[m], { skills }));
  });
  const { foldings, notes: foldNotes } = planFolds(log, logs[0].answers, options);
  const models = logs.map((skillLog, m) => {
    reportProgress(settings, "skill models", m, logs.length);
    return {
      name: given[m][0],
      model: fitSkillLog(skillLog, settings, saveReading(log, sources[m]), itemsOnDemand(log, options)),
      crossValidation: foldings.map((folding) => validateSkillLog(skillLog, settings, folding)),
    };
  });
  models.sort((a, b) => a.model[criterion] - b.model[criterion]);
  return {
    kind: "skillComparison",
    criterion,
    models,
    rows: models[0].model.rows,
    notes: [...notes, ...foldNotes],
  };
}
