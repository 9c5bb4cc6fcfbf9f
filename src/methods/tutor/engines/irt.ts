// An item response model in a tutor. It knows no skills, so a skill that the rows name is scored as a test of its own.

import { CausalError } from "../../../core/error.ts";
import {
  aNumber,
  andThen,
  checkSavedPart,
  objectWith,
  once,
  optional,
  satisfying,
} from "../../../core/schema.ts";
import {
  cellOfRow,
  idOfCell,
  isBlankCell,
  outcomeOfCell,
  skillsOfCell,
} from "../../../data/responses/row.ts";
import { foldChoice, rightOptions } from "../../../data/responses/scores.ts";
import {
  type AbilityPosterior,
  addAnswer,
  curveOf,
  expectedInformation,
  type FirstAnswers,
  followPosterior,
  type ItemBank,
  openBank,
  posteriorOf,
  predictItem,
} from "../../irt/ability.ts";
import { checkColumns } from "../../irt/reading.ts";
import type { IrtModel } from "../../irt/types.ts";
import type { IrtMemory, SkillRecord } from "../types.ts";
import {
  defaultThreshold,
  judgeChance,
  keepChances,
  PROOF,
  recordChances,
  recordOfSkill,
  someSkillRecords,
} from "./chance.ts";
import { type Engine, refuseBktOptions, type View } from "./engine.ts";

const NO_IRT_ANSWERS: IrtMemory = { items: [], scores: [], itemSkills: [], skills: [] };

/** No real item has this name, so it gets the pooled curve. */
const TYPICAL_ITEM = "";

const isNames = (list: unknown) => Array.isArray(list) && list.every((name) => typeof name === "string");

const aMemory = /* @__PURE__ */ once(() => {
  const parts = objectWith({
    // These grow with every answer, and `arrayOf` would take most of an update's time.
    items: satisfying("an array of names", isNames),
    scores: satisfying("an array of numbers", (list) => Array.isArray(list) && list.every(Number.isFinite)),
    itemSkills: satisfying(
      "an array of arrays of names",
      (list) => Array.isArray(list) && list.every(isNames),
    ),
    skills: someSkillRecords(),
    prior: optional(objectWith({ ability: aNumber(), se: aNumber({ above: 0 }) })),
  });
  const matched = satisfying("a score and skills for each item", (memory) => {
    const { items, scores, itemSkills } = memory as IrtMemory;
    return scores.length === items.length && itemSkills.length === items.length;
  });
  return andThen(parts, () => matched);
});

const chanceOf = (bank: ItemBank, answers: FirstAnswers) =>
  predictItem(bank, posteriorOf(bank, answers), TYPICAL_ITEM);

/** Gives each skill's chance, from the answers on it alone. */
function chancesBySkill(
  bank: ItemBank,
  { items, scores, itemSkills, prior }: IrtMemory,
): (skill: string) => number {
  const answersOf = new Map<string, number[]>();
  for (let at = 0; at < items.length; at++) {
    for (const skill of itemSkills[at]) {
      if (!answersOf.has(skill)) answersOf.set(skill, []);
      answersOf.get(skill)?.push(at);
    }
  }
  return (skill) => {
    const own = answersOf.get(skill) ?? [];
    return chanceOf(bank, { items: own.map((at) => items[at]), scores: own.map((at) => scores[at]), prior });
  };
}

function chanceAfterProof(bank: ItemBank): number {
  return chanceOf(bank, { items: Array(PROOF).fill(TYPICAL_ITEM), scores: Array(PROOF).fill(bank.top) });
}

/** On an item of several levels, only full marks count as right. */
const isFullMarks = (bank: ItemBank, item: string, score: number) =>
  score >= Math.max(...curveOf(bank, item).scores);

/** Null for a later answer to the same item. */
function addIrtAnswer(
  bank: ItemBank,
  memory: IrtMemory,
  item: string,
  score: number,
  skills: readonly string[],
): IrtMemory | null {
  const answers = addAnswer(bank, memory, item, score);
  if (answers === memory) return null;
  const next = { ...memory, ...answers, itemSkills: [...memory.itemSkills, skills] };
  return {
    ...next,
    skills: recordChances(memory.skills, skills, isFullMarks(bank, item, score), {
      own: chancesBySkill(bank, next),
      proven: () => chanceAfterProof(bank),
    }),
  };
}

/** What `addIrtAnswer` makes of a new student's first answers, in time that grows with their number alone. */
export function rebuildIrtMemory(bank: ItemBank, answers: Omit<IrtMemory, "skills" | "prior">): IrtMemory {
  const records = new Map<string, SkillRecord>();
  const tests = new Map<string, { items: string[]; scores: number[]; posterior: () => AbilityPosterior }>();
  const testOf = (skill: string) => {
    let test = tests.get(skill);
    if (!test) {
      const own = { items: [], scores: [] };
      test = { ...own, posterior: followPosterior(bank, own) };
      tests.set(skill, test);
    }
    return test;
  };
  const chances = {
    own: (skill: string) => predictItem(bank, testOf(skill).posterior(), TYPICAL_ITEM),
    proven: once(() => chanceAfterProof(bank)),
  };
  for (const [at, item] of answers.items.entries()) {
    const [score, skills] = [answers.scores[at], answers.itemSkills[at]];
    for (const test of skills.map(testOf)) {
      test.items.push(item);
      test.scores.push(score);
    }
    keepChances(records, skills, isFullMarks(bank, item, score), chances);
  }
  return { ...answers, skills: [...records.values()] };
}

function readItem({ columns }: IrtModel, row: object): string {
  const item = idOfCell("item", cellOfRow(row, "item", columns.item));
  if (item !== null) return item;
  throw new CausalError(
    "missing-value",
    "The row has no item, which an IRT model needs. Name one, or skip the row.",
  );
}

/** As in the fit, the model's key outranks the row's own score. */
function readScore({ columns }: IrtModel, row: object, item: string): number {
  const right = rightOptions(columns.key, item);
  const choice = cellOfRow(row, "choice", columns.choice);
  if (right && choice !== undefined) {
    if (!isBlankCell(choice)) return Number(right.includes(foldChoice(String(choice))));
    if (columns.blanks) return 0;
    throw new CausalError("missing-value", "The row's choice is empty. Name one, or skip the row.");
  }
  const own = cellOfRow(row, "correct", columns.score);
  const cell = own ?? cellOfRow(row, "score");
  if (columns.blanks && isBlankCell(cell) && (own !== undefined || cell !== undefined)) return 0;
  const isPoints = typeof cell === "number" || (typeof cell === "string" && /^\d+(?:\.0*)?$/.test(cell));
  return Number(isPoints && !columns.answerCodes ? cell : outcomeOfCell(cell, columns.answerCodes));
}

const readSkills = (row: object) => skillsOfCell((row as { skill?: unknown }).skill);

function viewIrt(bank: ItemBank, memory: IrtMemory, threshold: number): View {
  const posterior = posteriorOf(bank, memory);
  const chanceOn = once(() => chancesBySkill(bank, memory));
  return {
    skills: memory.skills.map(({ skill }) => skill),
    trait: {
      ability: posterior.ability,
      se: posterior.se,
      sd: Math.sqrt(bank.model.variance),
      asked: memory.items,
    },
    forecast(row) {
      const item = readItem(bank.model, row);
      const pCorrect = predictItem(bank, posterior, item);
      return {
        skills: readSkills(row),
        time: null,
        pCorrect,
        information: expectedInformation(bank, posterior, item),
      };
    },
    judge: (skill, { mastery = threshold, inARow }) =>
      judgeChance(recordOfSkill(memory.skills, skill), chanceOn()(skill), { mastery, inARow }),
  };
}

export function openIrtEngine(model: IrtModel): Engine<IrtMemory> {
  const bank = openBank(model);
  checkColumns(model);
  const threshold = defaultThreshold(chanceAfterProof(bank));
  return {
    family: "irt",
    skills: [],
    itemColumn: model.columns.item,
    forgets: false,
    readTime: () => null,
    start(options) {
      refuseBktOptions(options);
      const { ability = null, se } = options.placement ?? {};
      return {
        ...NO_IRT_ANSWERS,
        ...(ability !== null && { prior: { ability, se: se ?? Math.sqrt(model.variance) } }),
      };
    },
    update(memory, row) {
      checkSavedPart("state.memory", memory, aMemory());
      const item = readItem(model, row);
      return addIrtAnswer(bank, memory, item, readScore(model, row, item), readSkills(row));
    },
    view(memory) {
      checkSavedPart("state.memory", memory, aMemory());
      return viewIrt(bank, memory, threshold);
    },
  };
}
