// A tutor log from Bayesian knowledge tracing.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress } from "../../core/progress.ts";
import { createRandom, type Random, type SeedOptions, seedField } from "../../core/random.ts";
import {
  aCount,
  aNumber,
  aProbability,
  arrayOf,
  checkValue,
  dependingOn,
  keyedBy,
  optional,
  optionsWith,
  parseOptions,
} from "../../core/schema.ts";
import { labelColumn, makeTable, numberColumn } from "../../data/table/build.ts";
import type { Table } from "../../data/table/types.ts";
import type { BktParams } from "../../methods/bkt/types.ts";
import { logit, sigmoid } from "../../numeric/distributions/logit.ts";

/** The parameters of Bayesian knowledge tracing for one simulated skill. */
export type TutorSkill = BktParams;

export interface TutorOptions extends SeedOptions, ProgressOptions {
  /** Default 200. */
  readonly students?: number;
  /** Parameters by skill name, or a number of skills to draw at random. Default 5. */
  readonly skills?: number | Readonly<Record<string, TutorSkill>>;
  /** Answers per student and skill: a number, or the least and the most. Default [5, 15]. */
  readonly answers?: number | readonly [number, number];
  /** Items per skill. Default 10. */
  readonly items?: number;
  /** Standard deviation, in log-odds, by which items raise guess and lower slip. Default 0. */
  readonly itemSpread?: number;
  /** The same for students, on all of their skills. Default 0. */
  readonly studentSpread?: number;
  /** The share of students who game the tutor: on half of the steps they do not know, they guess at once. Default 0. */
  readonly gaming?: number;
}

export interface SimulatedTutor {
  readonly kind: "simulatedTutor";
  /** Columns student, skill, item, order, correct, duration (seconds) and hints; then the hidden known and gaming. */
  readonly log: Table;
  readonly skills: readonly (Required<TutorSkill> & { readonly skill: string })[];
  readonly notes: readonly Note[];
}

const MOST_ROWS = 20_000_000;
const COLUMNS = ["student", "skill", "item", "order", "correct", "duration", "hints", "known", "gaming"];
const SECONDS = { known: 10, unknown: 20, gaming: 1.5 };
const LOG_SECONDS_SD = 0.5;
/** The share of wrong first attempts that are requests for help. */
const HELP = { known: 0.1, unknown: 0.5 };

function parseTutorOptions(options: TutorOptions) {
  const [rate, sd] = [aProbability(), optional(aNumber({ atLeast: 0 }), 0)];
  const skill = optionsWith({ prior: rate, learn: rate, guess: rate, slip: rate, forget: optional(rate) });
  return parseOptions("simulateTutor", options, {
    students: optional(aCount(1), 200),
    skills: optional(
      dependingOn((value) => (typeof value === "number" ? aCount(1, 100_000) : keyedBy(skill))),
      5,
    ),
    answers: optional(
      dependingOn((value) => (Array.isArray(value) ? arrayOf(aCount(1), 2) : aCount(1))),
      [5, 15],
    ),
    items: optional(aCount(1), 10),
    itemSpread: sd,
    studentSpread: sd,
    gaming: optional(rate, 0),
    ...seedField(),
    ...progressFields(),
  });
}

function readSkills(skills: NonNullable<TutorOptions["skills"]>, random: Random): SimulatedTutor["skills"] {
  if (typeof skills === "number") {
    const between = (least: number, most: number) => least + (most - least) * random.uniform();
    return Array.from({ length: skills }, (_, index) => ({
      skill: `skill${index + 1}`,
      prior: between(0.1, 0.6),
      learn: between(0.05, 0.3),
      guess: between(0.1, 0.3),
      slip: between(0.05, 0.15),
      forget: 0,
    }));
  }
  const entries = Object.entries(skills);
  if (entries.length === 0) throw new CausalError("invalid-option", "skills must name at least one skill.");
  return entries.map(([skill, { forget = 0, ...rates }]) => ({ skill, ...rates, forget }));
}

function planCourse(options: ReturnType<typeof parseTutorOptions>) {
  const { students, answers, items, itemSpread, studentSpread, gaming } = options;
  const random = createRandom(options.seed, "tutor");
  const skills = readSkills(options.skills, random);
  const [least, most] = typeof answers === "number" ? [answers, answers] : answers;
  checkValue("answers[1]", most, aCount(least));
  if (skills.length * Math.max(students * most, 20 * items) > MOST_ROWS) {
    throw new CausalError(
      "limit-exceeded",
      "A simulated log holds at most 20 million answers and a million items. Ask for fewer.",
    );
  }
  const ease = Array.from({ length: skills.length * items }, () => itemSpread * random.normal());
  return { students, skills, least, most, items, ease, studentSpread, gaming };
}

type Course = ReturnType<typeof planCourse>;

/** Adds one student's answers to `columns`. Skills are practiced in a random interleaving. */
function simulateStudent(course: Course, student: number, random: Random, columns: number[][]): void {
  const { skills, least, most, items, ease } = course;
  const ability = course.studentSpread * random.normal();
  const isGamer = random.uniform() < course.gaming;
  const isKnown = skills.map(({ prior }) => random.uniform() < prior);
  const schedule = skills.flatMap((_, skill) =>
    new Array<number>(least + random.below(most - least + 1)).fill(skill),
  );
  random.shuffle(schedule).forEach((skill, position) => {
    const { learn, guess, slip, forget } = skills[skill];
    const known = isKnown[skill];
    const item = skill * items + random.below(items);
    const games = isGamer && !known && random.uniform() < 0.5;
    const right = random.uniform() < sigmoid(logit(known ? 1 - slip : guess) + ease[item] + ability);
    const state = known ? "known" : "unknown";
    const seconds = SECONDS[games ? "gaming" : state] * Math.exp(LOG_SECONDS_SD * random.normal());
    const asksForHelp = !right && !games && random.uniform() < HELP[state];
    const duration = Math.round(10 * seconds) / 10;
    const cells = [student, skill, item, position + 1, right, duration, asksForHelp, known, games];
    for (let column = 0; column < cells.length; column++) columns[column].push(Number(cells[column]));
    isKnown[skill] = known ? random.uniform() >= forget : random.uniform() < learn;
  });
}

/**
 * Simulates a tutor's log from Bayesian knowledge tracing with known parameters.
 * Students who know a skill answer faster and ask for less help.
 *
 * @remarks
 * A log holds at most 20 million answers and a million items.
 *
 * @example
 * ```ts
 * const { log, skills } = simulateTutor({ students: 500, skills: 3, seed: 1 });
 * ```
 */
export function simulateTutor(options: TutorOptions = {}): SimulatedTutor {
  const course = planCourse(parseTutorOptions(options));
  const { skills, items } = course;
  const columns = COLUMNS.map((): number[] => []);
  for (let student = 0; student < course.students; student++) {
    reportProgress(options, "students", student, course.students);
    simulateStudent(course, student, createRandom(options.seed, "tutor", student), columns);
  }
  const levels = [
    Array.from({ length: course.students }, (_, student) => `s${student + 1}`),
    skills.map(({ skill }) => skill),
    course.ease.map((_, item) => `${skills[Math.floor(item / items)].skill}-${(item % items) + 1}`),
  ];
  const typed = columns.map((cells, index) =>
    levels[index] ? labelColumn(Int32Array.from(cells), levels[index]) : numberColumn(cells),
  );
  return { kind: "simulatedTutor", log: makeTable(COLUMNS, typed), skills, notes: [] };
}
