// Courses that go wrong as real ones do, with a truth against which a plan can be tried.

import { CausalError } from "../../core/error.ts";
import { recordOf } from "../../core/names.ts";
import type { ProgressOptions } from "../../core/progress.ts";
import { reportProgress } from "../../core/progress.ts";
import type { Random } from "../../core/random.ts";
import { aNumber, checkFields, checkValue, optional, satisfying } from "../../core/schema.ts";
import { quote } from "../../core/wording.ts";
import { labelColumn, makeTable } from "../../data/table/build.ts";
import { createTable } from "../../data/table/table.ts";
import type { Table } from "../../data/table/types.ts";
import { DAY, formatIsoTime, parseIsoTime, type Time, timeColumn } from "../../data/time/iso.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { clamp, mean } from "../../numeric/summary.ts";
import { nameAll } from "./items.ts";
import { drawPoisson } from "./random-data.ts";

/**
 * What is wrong with a course.
 * - `plain`: nothing.
 * - `trait`: unmeasured motivation raises all activity, the marks and the exam.
 * - `dropout`: weak students leave. Their log goes silent, their exam is 0, and the roster does not say so.
 * - `feedback`: a poor mark makes a student use one kind of event more.
 * - `sections`: twelve sections have their own habits and marking.
 * - `everything`: all of these, and good and bad fortnights that move both activity and marks.
 * - `twoTraits`: two correlated traits raise the marks and the exam, and each is behind four kinds of event.
 * - `everyCause`: a trait, and every kind of event is a cause.
 * - `lasting`: a trait, and a unit's activity raises all later marks too.
 */
export type CourseScenario =
  | "plain"
  | "trait"
  | "dropout"
  | "feedback"
  | "sections"
  | "everything"
  | "twoTraits"
  | "everyCause"
  | "lasting";

/** The options of `analyze` that go with a simulated course. */
export interface SimulatedQuestion {
  readonly events: Table;
  readonly outcome: string;
  readonly background: readonly string[];
  readonly variables: Readonly<Record<string, string>>;
  readonly start: string;
  readonly cutoff: string;
  readonly goal: number;
  readonly actions: Readonly<Record<string, { readonly direction: "up" }>>;
  readonly cluster?: string;
}

export interface SimulatedScenario {
  readonly kind: "simulatedScenario";
  readonly scenario: CourseScenario;
  /** `student`, `gpa`, `exam`, and `section` where there are sections. */
  readonly students: Table;
  /** Six units of two weeks: `student`, `time` and `type` (view, video, practice, post, download or search). */
  readonly events: Table;
  /** A mark at the end of each unit that a student finished: `student`, `assessment`, `time` and `mark`. */
  readonly assessments: Table;
  /** Ready for `analyze(course.students, course.options)`, with a count of each kind. The assessments are left out. */
  readonly options: SimulatedQuestion;
  readonly truth: {
    /** The kinds of event that raise the marks and the exam. */
    readonly causes: readonly string[];
    /** A cause adds this times log(1 + its count in a unit) to that unit's mark, and the mean of that to the exam. */
    readonly strength: number;
    /** By student, for those who left: the day, counted from 0. */
    readonly leftOn: Readonly<Record<string, number>>;
    /** By student, for those who stayed: the exam with no activity, and each cause's count in each unit. */
    readonly stayed: Readonly<
      Record<string, { readonly baseline: number; readonly counts: readonly (readonly number[])[] }>
    >;
  };
}

interface Faults {
  readonly traits?: 1 | 2;
  readonly dropout?: boolean;
  readonly feedback?: boolean;
  readonly sections?: number;
  readonly spells?: boolean;
  /** The share of a unit's effect that reaches each later mark. */
  readonly carryover?: number;
}

export const SCENARIOS: Readonly<Record<CourseScenario, Faults>> = {
  plain: {},
  trait: { traits: 1 },
  dropout: { dropout: true },
  feedback: { feedback: true },
  sections: { sections: 12 },
  everything: { traits: 1, dropout: true, feedback: true, sections: 12, spells: true },
  twoTraits: { traits: 2 },
  everyCause: { traits: 1 },
  lasting: { traits: 1, carryover: 0.3 },
};

export const KINDS = ["view", "video", "practice", "post", "download", "search"];
const UNITS = 6;
const UNIT_DAYS = 14;
const STRENGTH = 7;
const TYPICAL_MARK = 60;
const TRAIT_CORRELATION = 0.4;

const toMark = (score: number) => clamp(Math.round(score), 0, 100);

/** How each kind of event is used in this course, and what it does. */
function drawHabits(causes: number, faults: Faults, { uniform, shuffle }: Random) {
  const order = shuffle([...KINDS]);
  return KINDS.map((kind) => ({
    kind,
    rate: 2 + 5 * uniform(),
    loading: 0.3 + 0.3 * uniform(),
    effect: order.indexOf(kind) < causes ? STRENGTH : 0,
    reaction: faults.feedback && kind === order.at(-1) ? 0.025 : 0,
  }));
}

/** The motivation behind the marks, and that behind each kind of event. All have variance 1, if there is a trait. */
function drawMotivation({ traits }: Faults, { normal }: Random) {
  const first = traits ? normal() : 0;
  if (traits !== 2) return { motivation: first, byKind: KINDS.map(() => first) };
  const second = TRAIT_CORRELATION * first + Math.sqrt(1 - TRAIT_CORRELATION ** 2) * normal();
  const both = (first + second) / Math.sqrt(2 + 2 * TRAIT_CORRELATION);
  return { motivation: both, byKind: [first, first, both, both, second, second] };
}

interface Section {
  readonly marking: number;
  readonly tastes: readonly number[];
}

function drawTerm(habits: ReturnType<typeof drawHabits>, section: Section, faults: Faults, random: Random) {
  const { normal, uniform } = random;
  const ability = normal();
  const { motivation, byKind } = drawMotivation(faults, random);
  const gpa = Math.round(100 * (3 + 0.3 * ability + 0.1 * motivation + 0.3 * normal())) / 100;
  const tastes = habits.map(
    ({ loading }, j) => loading * byKind[j] + 0.15 * (gpa - 3) + section.tastes[j] + 0.35 * normal(),
  );
  const level = TYPICAL_MARK + 7 * ability + 6 * motivation + section.marking;
  const gain = (counts: number[]) =>
    habits.reduce((sum, { effect }, j) => sum + effect * Math.log1p(counts[j]), 0);
  const typicalGain = gain(habits.map(({ rate }) => rate));
  const units: { days: number; counts: number[] }[] = [];
  const marks: number[] = [];
  let [spell, luck, learned] = [0, 0, 0];
  let leftOn: number | undefined;
  while (units.length < UNITS && leftOn === undefined) {
    const shortfall = TYPICAL_MARK - (marks.at(-1) ?? TYPICAL_MARK);
    if (faults.spells) spell = 0.5 * spell + 0.87 * normal();
    const leaves =
      faults.dropout && uniform() < sigmoid(-3.4 - 0.7 * (motivation + ability) + 0.02 * shortfall);
    const days = leaves ? UNIT_DAYS * uniform() : UNIT_DAYS;
    const counts = habits.map(({ rate, loading, reaction }, j) => {
      const logRatio = tastes[j] + 0.6 * loading * spell + reaction * shortfall + 0.25 * normal();
      return drawPoisson((rate * Math.exp(logRatio) * days) / UNIT_DAYS, random);
    });
    if (leaves) leftOn = Math.floor(units.length * UNIT_DAYS + days);
    else {
      const learnedNow = gain(counts) - typicalGain;
      marks.push(toMark(level + learnedNow + (faults.carryover ?? 0) * learned + 3 * spell + 8 * normal()));
      learned += learnedNow;
      luck += (3 * spell) / UNITS;
    }
    units.push({ days, counts });
  }
  return { gpa, units, marks, leftOn, baseline: level - typicalGain + luck + 6 * normal() };
}

type Term = ReturnType<typeof drawTerm>;

/** The events, by student and then by time. */
function drawLog(
  ids: readonly string[],
  terms: readonly Term[],
  first: number,
  random: Random,
  progress: ProgressOptions,
): Table {
  let rows = 0;
  for (const { units } of terms) for (const { counts } of units) for (const count of counts) rows += count;
  const [students, kinds, values] = [new Int32Array(rows), new Int32Array(rows), new Float64Array(rows)];
  let row = 0;
  for (const [student, { units }] of terms.entries()) {
    reportProgress(progress, "events", row, rows);
    const firstRow = row;
    for (const [unit, { days, counts }] of units.entries()) {
      for (const [kind, count] of counts.entries()) {
        for (let event = 0; event < count; event++) {
          const second = Math.floor(((unit * UNIT_DAYS + days * random.uniform()) * DAY) / 1000);
          // One number holds both, so that a typed array's own sort orders the events.
          values[row++] = second * KINDS.length + kind;
        }
      }
    }
    values.subarray(firstRow, row).sort();
    students.fill(student, firstRow, row);
  }
  for (row = 0; row < rows; row++) {
    kinds[row] = values[row] % KINDS.length;
    values[row] = first + 1000 * Math.floor(values[row] / KINDS.length);
  }
  return makeTable(
    ["student", "time", "type"],
    [labelColumn(students, ids), timeColumn(values), labelColumn(kinds, [...KINDS])],
  );
}

function tabulateMarks(ids: readonly string[], terms: readonly Term[], first: number): Table {
  const units = Int32Array.from(terms.flatMap(({ marks }) => marks.map((_, unit) => unit)));
  return makeTable(
    ["student", "assessment", "time", "mark"],
    [
      labelColumn(Int32Array.from(terms.flatMap(({ marks }, student) => marks.map(() => student))), ids),
      labelColumn(units, nameAll("unit", UNITS)),
      timeColumn(Float64Array.from(units, (unit) => first + (unit + 1) * UNIT_DAYS * DAY)),
      { type: "number", values: Float64Array.from(terms.flatMap(({ marks }) => marks)) },
    ],
  );
}

type Changes = Readonly<Record<string, number>>;

function examWith(truth: SimulatedScenario["truth"], student: string, changes: Changes): number {
  if (Object.hasOwn(truth.leftOn, student)) return 0;
  const { baseline, counts } = truth.stayed[student];
  const gains = truth.causes.map((kind, j) =>
    mean(counts[j].map((count) => Math.log1p(Math.max(0, count + (changes[kind] ?? 0) / UNITS)))),
  );
  return toMark(gains.reduce((sum, gain) => sum + truth.strength * gain, baseline));
}

export function drawScenario(
  scenario: CourseScenario,
  { students, causes, start }: { students: number; causes: number; start: string },
  random: Random,
  progress: ProgressOptions,
): SimulatedScenario {
  const faults = SCENARIOS[scenario];
  const first = (parseIsoTime(start) as Time).value;
  const habits = drawHabits(causes, faults, random);
  const rooms = nameAll("room", faults.sections ?? 1);
  const variation = faults.sections ? random.normal : () => 0;
  const sections = rooms.map(() => ({
    marking: 4 * variation(),
    tastes: KINDS.map(() => 0.3 * variation()),
  }));
  const ids = nameAll("s", students);
  const terms = ids.map((_, i) => {
    reportProgress(progress, "students", i, students);
    return drawTerm(habits, sections[i % rooms.length], faults, random);
  });
  const causal = habits.flatMap(({ effect }, j) => (effect > 0 ? [j] : []));
  const leftOn: Record<string, number> = {};
  const stayed: Record<string, { baseline: number; counts: number[][] }> = {};
  for (const [i, { leftOn: day, baseline, units }] of terms.entries()) {
    if (day !== undefined) leftOn[ids[i]] = day;
    else stayed[ids[i]] = { baseline, counts: causal.map((j) => units.map(({ counts }) => counts[j])) };
  }
  const truth = { causes: causal.map((j) => KINDS[j]), strength: STRENGTH, leftOn, stayed };
  const events = drawLog(ids, terms, first, random, progress);
  return {
    kind: "simulatedScenario",
    scenario,
    students: createTable({
      student: ids,
      gpa: terms.map(({ gpa }) => gpa),
      ...(faults.sections && { section: ids.map((_, i) => rooms[i % rooms.length]) }),
      exam: ids.map((student) => examWith(truth, student, {})),
    }),
    events,
    assessments: tabulateMarks(ids, terms, first),
    options: {
      events,
      outcome: "exam",
      background: ["gpa"],
      variables: recordOf(KINDS, (kind) => `count(type == "${kind}")`),
      start,
      cutoff: formatIsoTime(first + UNITS * UNIT_DAYS * DAY),
      goal: 55,
      actions: recordOf(KINDS, () => ({ direction: "up" as const })),
      ...(faults.sections && { cluster: "section" }),
    },
    truth,
  };
}

/**
 * Gives the exam that a student of a simulated scenario would have had with more or fewer events, spread evenly over
 * the term. All else stays as it was: the student's luck, their other activity, and whether they left, with an exam
 * of 0.
 *
 * @param changes - Further events by kind. No unit's count goes below 0.
 * @example
 * ```ts
 * simulatePlan(simulateCourse({ scenario: "trait" }), "s001", { practice: 12 });
 * ```
 */
export function simulatePlan(
  course: Pick<SimulatedScenario, "truth">,
  student: string,
  changes: Changes,
): number {
  const hasTruth = () => course?.truth?.stayed !== undefined;
  checkValue("course", course, satisfying("from simulateCourse with a scenario", hasTruth));
  checkFields(
    "The last argument of simulatePlan",
    changes,
    recordOf(KINDS, () => optional(aNumber())),
  );
  const { truth } = course;
  if (!Object.hasOwn(truth.stayed, student) && !Object.hasOwn(truth.leftOn, student)) {
    const remedy = 'Give an id from the column "student" of course.students.';
    throw new CausalError("invalid-option", `The course has no student ${quote(student)}. ${remedy}`);
  }
  return examWith(truth, student, changes);
}
