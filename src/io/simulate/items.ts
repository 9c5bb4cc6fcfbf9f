// Attempts at items, with a knowledge map that may be wrong.

import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress } from "../../core/progress.ts";
import { createRandom, type Random, type SeedOptions, seedField } from "../../core/random.ts";
import { aCount, aNumber, aProbability, checkValue, optional, parseOptions } from "../../core/schema.ts";
import { labelColumn, makeTable, numberColumn } from "../../data/table/build.ts";
import type { Table } from "../../data/table/types.ts";

export interface SimulateItemsOptions extends SeedOptions, ProgressOptions {
  /** Default 1,000. */
  readonly students?: number;
  /** Default 40. */
  readonly items?: number;
  /** Each is one skill, with an equal share of the items. Default 4. */
  readonly objectives?: number;
  /** Between a student's skills; 1 makes them a single skill. Default 0.3. */
  readonly skillCorrelation?: number;
  /** The standard deviation of item difficulty, in logits. Default 1. */
  readonly difficultySd?: number;
  /** The chance that a student skips an item. Default 0.05. */
  readonly skip?: number;
  /** The share of students who stop at a random item. Default 0. */
  readonly dropout?: number;
  /** The share of items that the map lists under a wrong objective. Default 0. */
  readonly misplaced?: number;
}

export interface SimulatedItems {
  readonly kind: "simulatedItems";
  /** Every attempt, with columns `student`, `item`, `attempt` and `correct`. */
  readonly log: Table;
  /** The designers' map. Sub-objectives divide an objective without being skills, and verbs follow difficulty. */
  readonly map: { item: string; objective: string; subObjective: string; verb: string }[];
  /** The objective that each item really needs. */
  readonly truth: { item: string; objective: string; difficulty: number; misplaced: boolean }[];
  readonly notes: readonly Note[];
}

interface ItemTraits {
  readonly skill: number;
  readonly difficulty: number;
  readonly discrimination: number;
}

/** What each retry adds to the log odds of success. */
const RETRY_GAIN = 0.5;
const MOST_PAIRS = 5e6;

function resolveSettings(options: SimulateItemsOptions) {
  const parsed = parseOptions("simulateItems", options, {
    students: optional(aCount(1), 1000),
    items: optional(aCount(1, 10_000), 40),
    objectives: optional(aCount(1)),
    skillCorrelation: optional(aProbability(), 0.3),
    difficultySd: optional(aNumber({ atLeast: 0, atMost: 5 }), 1),
    skip: optional(aProbability(), 0.05),
    dropout: optional(aProbability(), 0),
    misplaced: optional(aProbability(), 0),
    ...seedField(),
    ...progressFields(),
  });
  const { students, items, objectives = Math.min(4, items), misplaced } = parsed;
  checkValue("objectives", objectives, aCount(1, items));
  checkValue("students", students, aCount(1, Math.floor(MOST_PAIRS / items)));
  if (objectives === 1) checkValue("misplaced", misplaced, aNumber({ atMost: 0 }));
  return { ...parsed, objectives };
}

/** Numbered names, padded so that they sort in order. */
export const nameAll = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => prefix + String(index + 1).padStart(String(count).length, "0"));

function drawLog(
  traits: readonly ItemTraits[],
  names: string[],
  settings: ReturnType<typeof resolveSettings>,
  random: Random,
): Table {
  const [students, items, attempts, answers]: number[][] = [[], [], [], []];
  const [shared, own] = [settings.skillCorrelation, 1 - settings.skillCorrelation].map(Math.sqrt);
  for (let student = 0; student < settings.students; student++) {
    reportProgress(settings, "students", student, settings.students);
    const general = shared * random.normal();
    const skills = Array.from({ length: settings.objectives }, () => general + own * random.normal());
    const reached = random.uniform() < settings.dropout ? random.below(traits.length) : traits.length;
    for (const [item, { skill, difficulty, discrimination }] of traits.slice(0, reached).entries()) {
      let isDone = random.uniform() < settings.skip;
      for (let retries = 0; !isDone; retries++) {
        const oddsAgainst = Math.exp(difficulty - discrimination * skills[skill] - RETRY_GAIN * retries);
        isDone = random.uniform() * (1 + oddsAgainst) < 1;
        students.push(student);
        items.push(item);
        attempts.push(retries + 1);
        answers.push(Number(isDone));
      }
    }
  }
  const columns = [
    labelColumn(Int32Array.from(students), nameAll("s", settings.students)),
    labelColumn(Int32Array.from(items), names),
    numberColumn(attempts),
    numberColumn(answers),
  ];
  return makeTable(["student", "item", "attempt", "correct"], columns);
}

/**
 * Simulates a course in which each item needs one skill and students retry until they are right, with a knowledge
 * map that may be wrong.
 *
 * @example
 * ```ts
 * const { log, map, truth } = simulateItems({ misplaced: 0.1 });
 * ```
 */
export function simulateItems(options: SimulateItemsOptions = {}): SimulatedItems {
  const settings = resolveSettings(options);
  const { items, objectives } = settings;
  const random = createRandom(options.seed, "items");
  const names = nameAll("item", items);
  const traits = random.shuffle(names.map((_, index) => index % objectives)).map((skill) => ({
    skill,
    difficulty: settings.difficultySd * random.normal() - 0.5,
    discrimination: 0.8 + 0.8 * random.uniform(),
  }));
  const log = drawLog(traits, names, settings, random);
  const moved = new Set(random.shuffle([...names.keys()]).slice(0, Math.round(settings.misplaced * items)));
  const titles = nameAll("objective ", objectives);
  const map = traits.map(({ skill, difficulty }, index) => {
    const objective =
      titles[moved.has(index) ? (skill + 1 + random.below(objectives - 1)) % objectives : skill];
    const verb = difficulty < -1 ? "remember" : difficulty < 0 ? "apply" : "analyze";
    return { item: names[index], objective, subObjective: objective + "ab"[random.below(2)], verb };
  });
  const truth = traits.map(({ skill, difficulty }, index) => ({
    item: names[index],
    objective: titles[skill],
    difficulty,
    misplaced: moved.has(index),
  }));
  return { kind: "simulatedItems", log, map, truth, notes: [] };
}
