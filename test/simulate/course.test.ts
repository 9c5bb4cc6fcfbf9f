import { describe, expect, it } from "vitest";
import {
  type CourseScenario,
  column,
  fitRegression,
  type SimulatedScenario,
  simulateCourse,
  simulatePlan,
  toRows,
} from "../../src/index.ts";

const KINDS = ["view", "video", "practice", "post", "download", "search"];
const make = (scenario: CourseScenario, causes?: number) =>
  simulateCourse({ scenario, causes, students: 600, seed: 3 });
const numbers = (course: SimulatedScenario, name: string) => column(course.students, name) as number[];
const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

function correlation(x: number[], y: number[]): number {
  const covariance = (a: number[], b: number[]) =>
    mean(a.map((value, i) => value * b[i])) - mean(a) * mean(b);
  return covariance(x, y) / Math.sqrt(covariance(x, x) * covariance(y, y));
}

/** log(1 + count) by kind, unit and student, from the log alone. */
function activity({ events, students, options }: SimulatedScenario): number[][][] {
  const counts = KINDS.map(() => Array.from({ length: 6 }, () => new Array(students.rows).fill(0)));
  for (const { student, time, type } of toRows(events)) {
    const unit = Math.floor((Date.parse(String(time)) - Date.parse(options.start)) / (14 * 864e5));
    counts[KINDS.indexOf(String(type))][unit][Number(String(student).slice(1)) - 1]++;
  }
  return counts.map((units) => units.map((cells) => cells.map(Math.log1p)));
}

const overTerm = (units: number[][]) => units[0].map((_, i) => mean(units.map((cells) => cells[i])));
const marksOf = ({ assessments }: SimulatedScenario, unit: number) =>
  toRows(assessments).flatMap(({ assessment, mark }) =>
    assessment === `unit${unit + 1}` ? [Number(mark)] : [],
  );
const slopes = (y: number[], xs: number[][]) =>
  fitRegression(
    { y, ...Object.fromEntries(xs.map((x, j) => [`x${j}`, x])) },
    `y ~ ${xs.map((_, j) => `x${j}`).join(" + ")}`,
  ).coefficients.slice(1);

describe("simulateCourse with a scenario", () => {
  it("plants the causes that it states", () => {
    const course = make("plain");
    const found = slopes(numbers(course, "exam"), [
      ...activity(course).map(overTerm),
      numbers(course, "gpa"),
    ]);
    expect(course.truth.causes).toHaveLength(2);
    for (const [j, kind] of KINDS.entries()) {
      const truth = course.truth.causes.includes(kind) ? course.truth.strength : 0;
      expect(Math.abs(found[j].estimate - truth)).toBeLessThan(3 * found[j].se);
    }
    expect(make("everyCause").truth.causes).toEqual(KINDS);
  });

  it("hides one trait behind all activity, or two behind its halves", () => {
    const course = make("trait", 0);
    for (const units of activity(course))
      expect(correlation(overTerm(units), numbers(course, "exam"))).toBeGreaterThan(0.2);
    const [a, b, , , c, d] = activity(make("twoTraits", 0)).map(overTerm);
    // One factor would make these two products equal.
    expect(correlation(a, b) * correlation(c, d)).toBeGreaterThan(3 * correlation(a, c) * correlation(b, d));
  });

  it("carries activity over to later marks only where effects last", () => {
    const earlierSlope = (scenario: CourseScenario) => {
      const course = make(scenario);
      const logs = activity(course).filter((_, j) => course.truth.causes.includes(KINDS[j]));
      const total = (unit: number) => logs[0][unit].map((value, i) => value + logs[1][unit][i]);
      const [before, after] = [marksOf(course, 0), marksOf(course, 1)];
      const [first, second] = slopes(
        after.map((mark, i) => mark - before[i]),
        [total(0), total(1)],
      );
      return first.estimate + second.estimate;
    };
    expect(Math.abs(earlierSlope("trait"))).toBeLessThan(1);
    expect(Math.abs(earlierSlope("lasting") - 0.3 * 7)).toBeLessThan(1);
  });

  it("silences leavers, and gives them an exam of 0", () => {
    const { truth, events, assessments, students, options } = make("everything");
    const isLate = ({ student, time }: Record<string, unknown>) =>
      Math.floor((Date.parse(String(time)) - Date.parse(options.start)) / 864e5) >
      truth.leftOn[String(student)];
    expect([...toRows(events), ...toRows(assessments)].filter(isLate)).toEqual([]);
    const leavers = toRows(students).filter(({ student }) => String(student) in truth.leftOn);
    expect(leavers.length).toBeGreaterThan(60);
    expect(leavers.every(({ exam }) => exam === 0)).toBe(true);
    expect(new Set(column(students, options.cluster ?? "")).size).toBe(12);
  });

  it("refuses a number of causes that cannot act", () => {
    expect(() => make("everyCause", 2)).toThrow(/always has 6 causes/);
    expect(() => simulateCourse({ causes: 3 } as never)).toThrow(/give a scenario/);
  });
});

describe("simulatePlan", () => {
  const course = make("trait");
  const saved = { truth: JSON.parse(JSON.stringify(course.truth)) };

  it("replays the exam from the saved truth, with diminishing returns on causes alone", () => {
    const [cause] = course.truth.causes;
    const idle = KINDS.find((kind) => !course.truth.causes.includes(kind)) as string;
    const logs = activity(course)[KINDS.indexOf(cause)];
    for (const [i, { student, exam }] of toRows(course.students).entries()) {
      expect(simulatePlan(saved, String(student), { [idle]: 50 })).toBe(exam);
      const gain = 7 * mean(logs.map((cells) => Math.log(Math.exp(cells[i]) + 2) - cells[i]));
      const expected = Math.min(100, Number(exam) + gain);
      expect(Math.abs(simulatePlan(saved, String(student), { [cause]: 12 }) - expected)).toBeLessThanOrEqual(
        1,
      );
    }
  });

  it("refuses an unknown student, kind or course", () => {
    expect(() => simulatePlan(course, "nobody", {})).toThrow(/no student "nobody"/);
    expect(() => simulatePlan(course, "s001", { veiw: 1 })).toThrow(/view/);
    expect(() => simulatePlan(simulateCourse({ students: 5 }) as never, "s1", {})).toThrow(/with a scenario/);
  });
});
