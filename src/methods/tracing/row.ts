// Reads a live answer or question: a row of the log, under the fitted names of its columns or those of their roles.

import { CausalError } from "../../core/error.ts";
import {
  cellOfRow,
  idOfCell,
  isBlankCell,
  numberOfCell,
  outcomeOfCell,
  skillsOfCell,
} from "../../data/responses/row.ts";
import { readTime } from "../../data/responses/time.ts";
import { findName } from "../../data/table/read.ts";
import { START_SKILL } from "../afm/skill-model.ts";
import type { SavedReading } from "../afm/types.ts";
import type { Step } from "./history.ts";
import { openTracing, type TracingLearner, updateTracing } from "./live.ts";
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
  const cell = cellOfRow(row, "skill", reading.skill);
  if (cell === undefined)
    throw new CausalError("missing-value", "The row has no skill. Name one, or skip the row.");
  return skillsOfCell(cell);
}

/** A cell as a time for `freshChance`; null if it is empty, or the model takes no account of time. */
export function readTracingTime({ forgetting }: LogisticTracing, cell: unknown): number | null {
  return forgetting && !isBlankCell(cell) ? readTime(cell, forgetting.scale) : null;
}

/** What is known of a row before it is answered. Null for one whose skill is empty, which a log's reader skips too. */
export function readTracingStep(model: LogisticTracing, row: object): Step<string> | null {
  openTracing(model);
  const { reading, forgetting } = model;
  const skills = readSkills(reading, row);
  if (skills.length === 0) return null;
  const time =
    forgetting && (cellOfRow(row, "time", reading.time ?? undefined) ?? cellOfRow(row, "timestamp"));
  return {
    skills,
    item: usesItems(model) ? idOfCell("item", cellOfRow(row, "item", reading.item)) : null,
    time: readTracingTime(model, time),
  };
}

/** Null for a row that does not count: one with no skill, or that an `attempt` column marks as a later try. */
export function readTracingAnswer(
  model: LogisticTracing,
  row: object,
): { step: Step<string>; isRight: boolean } | null {
  const step = readTracingStep(model, row);
  const { attempt, correct, answerCodes } = model.reading;
  const tries = attempt === null ? Number.NaN : numberOfCell("attempt", cellOfRow(row, "attempt", attempt));
  if (!step || tries > (model.firstAttempt ?? 1)) return null;
  return { step, isRight: outcomeOfCell(cellOfRow(row, "correct", correct), answerCodes) };
}

/** The learner after a row of the log, as it is. Fields that the model does not use are ignored. */
export function updateTracingByRow(
  model: LogisticTracing,
  learner: TracingLearner,
  row: object,
): TracingLearner {
  const answer = readTracingAnswer(model, row);
  return answer ? updateTracing(model, learner, answer.step, answer.isRight) : learner;
}
