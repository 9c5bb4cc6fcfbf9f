// Reads a live answer or question: a row of the log, under the fitted names of its columns or those of their roles.

import {
  cellOfRow,
  idOfCell,
  isBlankCell,
  isLaterTry,
  outcomeOfCell,
  skillsOfCell,
  skillsOfRow,
  timeCellOfRow,
} from "../../data/responses/row.ts";
import { readTime } from "../../data/responses/time.ts";
import { findName } from "../../data/table/read.ts";
import { START_SKILL } from "../afm/skill-model.ts";
import type { SavedReading } from "../afm/types.ts";
import type { Step } from "./history.ts";
import { type LogisticTracing, usesItems } from "./model.ts";

type SkillLookup = (row: object) => string[] | undefined;

/** Like a model's weights, its skill model is indexed once. */
const lookups = /* @__PURE__ */ new WeakMap<SavedReading, SkillLookup>();

/** Finds a row's skills by the columns that the saved skill model has besides its skills. */
function indexSkillModel({ skillModel = [], skill = "skill", item = "item" }: SavedReading): SkillLookup {
  const names = Object.keys(skillModel[0] ?? {});
  const listed = findName(skill, names) ?? findName("skill", names) ?? skill;
  const itemKey = findName(item, names) ?? findName("item", names);
  const keys = names.filter((name) => name !== listed);
  const cells = new Map<string, string[]>();
  for (const entry of skillModel) {
    const step = JSON.stringify(keys.map((key) => entry[key]));
    cells.set(step, skillsOfCell([...(cells.get(step) ?? []), ...skillsOfCell(entry[listed])]));
  }
  const cellFor = (row: object, key: string) => {
    if (key === START_SKILL) return skillsOfCell(cellOfRow(row, "skill", skill)).join("~~") || null;
    const cell = key === itemKey ? cellOfRow(row, "item", item) : cellOfRow(row, key);
    return isBlankCell(cell) ? null : String(cell);
  };
  return (row) => cells.get(JSON.stringify(keys.map((key) => cellFor(row, key))))?.slice();
}

function readSkills(reading: SavedReading, row: object): string[] {
  if (reading.skillModel) {
    const lookUp = lookups.get(reading) ?? indexSkillModel(reading);
    lookups.set(reading, lookUp);
    const listed = lookUp(row);
    if (listed) return listed;
  }
  return skillsOfRow(row, reading.skill);
}

/** A cell as a time for `freshChance`; null if it is empty, or the model takes no account of time. */
export function readTracingTime({ forgetting }: LogisticTracing, cell: unknown): number | null {
  return forgetting ? readTime(cell, forgetting.scale) : null;
}

/** What is known of a row before it is answered. It has no skills if their cell is empty. */
export function readTracingStep(model: LogisticTracing, row: object): Step<string> {
  const { reading, forgetting } = model;
  return {
    skills: readSkills(reading, row),
    item: usesItems(model) ? idOfCell("item", cellOfRow(row, "item", reading.item)) : null,
    time: readTracingTime(model, forgetting && timeCellOfRow(row, reading.time)),
  };
}

/** Null for a row that does not count: one with no skill, or that an `attempt` column marks as a later try. */
export function readTracingAnswer(
  model: LogisticTracing,
  row: object,
): { step: Step<string>; isRight: boolean } | null {
  const step = readTracingStep(model, row);
  const { attempt, correct, answerCodes } = model.reading;
  if (step.skills.length === 0 || isLaterTry(row, attempt, model.firstAttempt)) return null;
  return { step, isRight: outcomeOfCell(cellOfRow(row, "correct", correct), answerCodes) };
}
