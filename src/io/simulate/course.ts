// A roster and a forum log with a known causal graph.

import { CausalError } from "../../core/error.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { progressFields, reportProgress } from "../../core/progress.ts";
import { createRandom, type Random, type SeedOptions, seedField } from "../../core/random.ts";
import { aCount, oneOf, optional, parseOptions, satisfying } from "../../core/schema.ts";
import { makeTable } from "../../data/table/build.ts";
import { columnFromCells } from "../../data/table/cells.ts";
import { createTable } from "../../data/table/table.ts";
import type { Table } from "../../data/table/types.ts";
import { DAY, formatIsoTime, parseIsoTime, type Time, timeColumn } from "../../data/time/iso.ts";
import { createGraph, type Graph } from "../../graph/graph.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { gather } from "../../numeric/grouping.ts";
import { sortedOrder } from "../../numeric/order.ts";
import { clamp, mean } from "../../numeric/summary.ts";
import { nameAll } from "./items.ts";
import { drawPoisson } from "./random-data.ts";
import {
  type CourseScenario,
  drawScenario,
  KINDS,
  SCENARIOS,
  type SimulatedQuestion,
  type SimulatedScenario,
} from "./scenarios.ts";

export interface SimulateCourseOptions extends SeedOptions, ProgressOptions {
  /** Up to 100,000. Default 815, who make about 50,000 events. */
  readonly students?: number;
  /** The first day, as an ISO date. Default `"2024-01-08"`. */
  readonly start?: string;
}

export interface SimulateScenarioOptions extends SimulateCourseOptions {
  /** What is wrong with the course. Each student then makes about 180 events. */
  readonly scenario: CourseScenario;
  /** How many of the six kinds of event are causes. Default 2, and in `"everyCause"` always 6. */
  readonly causes?: number;
}

export interface SimulatedCourse {
  readonly kind: "simulatedCourse";
  /** `student`, `gpa`, `age`, `program` and `exam`. */
  readonly students: Table;
  /** Eight weeks of a forum: `student`, `time`, `type` (post or view), `forum` and `content`. */
  readonly events: Table;
  /** Ready for `analyze(course.students, course.options)`. */
  readonly options: SimulatedQuestion;
  readonly truth: {
    readonly graph: Graph;
    /** What one more unit of each behavior adds to the exam. Views rise with the exam, but do nothing for it. */
    readonly effects: Readonly<Record<string, number>>;
  };
}

const DAYS = 56;
const EFFECTS = { activeDays: 0.7, wordsPerPost: 0.25, views: 0, publicShare: 0 };
const VARIABLES = {
  activeDays: "distinct(date())",
  wordsPerPost: 'mean(wordCount(content), type == "post")',
  views: 'count(type == "view")',
  publicShare: 'share(forum == "public")',
};
const EDGES = [
  "gpa --> activeDays",
  "program --> activeDays",
  "age --> wordsPerPost",
  "gpa --> views",
  "activeDays --> views",
  "gpa --> exam",
  "activeDays --> exam",
  "wordsPerPost --> exam",
];
const WORDS =
  "I think the data in this week shows that our model needs a better sample and one more test".split(" ");
const TYPICAL_WORDS = 30;

/** The events so far, column by column. */
interface Events {
  readonly time: number[];
  readonly student: string[];
  readonly type: string[];
  readonly forum: string[];
  readonly content: (string | null)[];
  /** Each text once, by its length and first word. */
  readonly texts: Map<number, string>;
}

function tabulateEvents({ time, texts, ...labels }: Events, progress: ProgressOptions): Table {
  const values = Float64Array.from(time);
  const order = sortedOrder(values);
  const [student, ...others] = Object.entries(labels).map(([name, cells], done, all) => {
    reportProgress(progress, "columns", done, all.length);
    return columnFromCells(
      Array.from(order, (row) => cells[row]),
      name,
    );
  });
  return makeTable(
    ["student", "time", "type", "forum", "content"],
    [student, timeColumn(gather(values, order)), ...others],
  );
}

function drawStudent(student: string, start: number, random: Random, events: Events) {
  const { normal, uniform, below } = random;
  const ability = clamp(normal(), -2.5, 2.5);
  const age = 18 + Math.floor(20 * uniform() ** 2);
  const program = uniform() < 0.4 ? "part-time" : "full-time";
  const regularity = sigmoid(-0.6 + 0.3 * ability - (program === "part-time" ? 0.5 : 0) + 0.5 * normal());
  const wordiness = TYPICAL_WORDS * Math.exp(0.03 * (age - 25) + 0.3 * normal());
  const browsing = Math.max(0.1, 1.3 + 0.3 * ability + 0.4 * normal());
  const openness = sigmoid(0.7 * normal());
  const lengths: number[] = [];
  let activeDays = 0;
  for (let day = 0; day < DAYS; day++) {
    if (uniform() >= regularity) continue;
    activeDays++;
    let time = start + day * DAY + 1000 * (7 * 3600 + below(13 * 3600));
    const add = (type: string, content: string | null) => {
      time += 1000 * (20 + below(400));
      const forum = uniform() < openness ? "public" : "group";
      events.student.push(student);
      events.time.push(time);
      events.type.push(type);
      events.forum.push(forum);
      events.content.push(content);
    };
    for (let views = 1 + drawPoisson(browsing, random); views > 0; views--) add("view", null);
    for (let posts = drawPoisson(1, random); posts > 0; posts--) {
      const length = Math.ceil(wordiness * (0.5 + uniform()));
      lengths.push(length);
      const first = below(WORDS.length);
      const key = length * WORDS.length + first;
      const text =
        events.texts.get(key) ??
        Array.from({ length }, (_, i) => WORDS[(first + i) % WORDS.length]).join(" ");
      events.texts.set(key, text);
      add("post", text);
    }
  }
  const gpa = Math.round(100 * (3 + 0.4 * ability)) / 100;
  const wordsPerPost = lengths.length > 0 ? mean(lengths) : TYPICAL_WORDS;
  const exam =
    7 + 12 * gpa + EFFECTS.activeDays * activeDays + EFFECTS.wordsPerPost * wordsPerPost + 7 * normal();
  return { student, gpa, age, program, exam: Math.round(10 * clamp(exam, 0, 100)) / 10 };
}

/**
 * Simulates a course that goes wrong as real ones do, so that a study can be checked against the truth. It has a
 * roster, a log of six kinds of event, a mark for each of six units of two weeks, and an exam. Try a plan on it with
 * `simulatePlan`.
 *
 * @remarks
 * Each cause adds 7 × log(1 + its count in a unit) to that unit's mark, and the mean of that to the exam. In
 * `twoTraits` the traits are correlated 0.4, and in `lasting` 30% of a unit's effect reaches every later mark.
 *
 * @example
 * ```ts
 * const course = simulateCourse({ scenario: "trait", students: 400, seed: 1 });
 * analyze(course.students, { ...course.options, assessments: course.assessments });
 * course.truth.causes; // what that study should find
 * ```
 */
export function simulateCourse(options: SimulateScenarioOptions): SimulatedScenario;
/**
 * Simulates a roster and a forum log with a known causal graph. Being active on more days and writing longer posts
 * raise the exam. Views only correlate with it: abler and more regular students view more.
 *
 * @example
 * ```ts
 * const course = simulateCourse({ seed: 1 });
 * analyze(course.students, course.options);
 * ```
 */
export function simulateCourse(options?: SimulateCourseOptions): SimulatedCourse;
export function simulateCourse(
  options: Partial<SimulateScenarioOptions> = {},
): SimulatedCourse | SimulatedScenario {
  const isDate = (text: unknown) => typeof text === "string" && parseIsoTime(text) !== undefined;
  const { seed, students, start, scenario, causes } = parseOptions("simulateCourse", options, {
    students: optional(aCount(1, 100_000), 815),
    start: optional(satisfying('an ISO date such as "2024-01-08"', isDate), "2024-01-08"),
    scenario: optional(oneOf(...Object.keys(SCENARIOS))),
    causes: optional(aCount(0, KINDS.length)),
    ...seedField(),
    ...progressFields(),
  });
  const usualCauses = scenario === "everyCause" ? KINDS.length : 2;
  if ((scenario === undefined || scenario === "everyCause") && (causes ?? usualCauses) !== usualCauses) {
    const remedy = 'Leave out causes, or give a scenario such as "plain" or "trait".';
    throw new CausalError("invalid-option", `This course always has ${usualCauses} causes. ${remedy}`);
  }
  if (scenario !== undefined) {
    return drawScenario(
      scenario,
      { students, start, causes: causes ?? usualCauses },
      createRandom(seed, "scenario"),
      options,
    );
  }
  const first = (parseIsoTime(start) as Time).value;
  const random = createRandom(seed, "course");
  const log: Events = { time: [], student: [], type: [], forum: [], content: [], texts: new Map() };
  const roster = nameAll("s", students).map((student, done) => {
    reportProgress(options, "students", done, students);
    return drawStudent(student, first, random, log);
  });
  const events = tabulateEvents(log, options);
  const nodes = ["gpa", "age", "program", ...Object.keys(VARIABLES), "exam"];
  const up = { direction: "up" } as const;
  return {
    kind: "simulatedCourse",
    students: createTable(roster),
    events,
    options: {
      events,
      outcome: "exam",
      background: ["gpa", "age", "program"],
      variables: { ...VARIABLES },
      start,
      cutoff: formatIsoTime(first + DAYS * DAY),
      goal: 55,
      actions: { activeDays: up, wordsPerPost: up, views: up },
    },
    truth: { graph: createGraph({ nodes, edges: EDGES }), effects: { ...EFFECTS } },
  };
}
