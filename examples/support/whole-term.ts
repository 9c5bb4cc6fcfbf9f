// One simulated term, for five-methods.ts: a roster, a tutor log, a forum log and the designers' map.
//
// The map merges two skills that students master apart, and misses that "backward" algebra items are a skill of their
// own. Practice and longer forum posts raise the exam; forum views only follow GPA.
import { simulateCourse, toRows } from "@ilp/causal";
import { normal, uniform } from "./random.ts";

const TOPICS = ["algebra", "geometry", "statistics"];

export function simulateTerm(students: number) {
  const course = simulateCourse({ seed: 4, students });
  const items = Array.from({ length: 36 }, (_, index) => ({
    item: `q${index + 1}`,
    topic: TOPICS[index % 3],
    direction: index % 6 < 3 ? "forward" : "backward",
  }));
  const tutorLog: { student: unknown; item: string; direction: string; correct: boolean }[] = [];
  const roster = toRows(course.students).map((row) => {
    const ability = 2 * (Number(row.gpa) - 3);
    const talents = TOPICS.map(() => ability + 1.3 * normal());
    const diligence = Math.min(1, Math.max(0.4, 0.75 + 0.05 * ability + 0.2 * normal()));
    const practiced = new Map<string, number>();
    const chosen = items
      .map((item) => ({ ...item, position: uniform() }))
      .filter(() => uniform() < diligence)
      .sort((a, b) => a.position - b.position);
    for (const { item, topic, direction } of chosen) {
      const isBackwardAlgebra = topic === "algebra" && direction === "backward";
      const skill = isBackwardAlgebra ? "backward algebra" : topic;
      const count = practiced.get(skill) ?? 0;
      const logOdds =
        talents[TOPICS.indexOf(topic)] + (isBackwardAlgebra ? -1.5 + 0.4 * count : -0.3 + 0.12 * count);
      tutorLog.push({
        student: row.student,
        item,
        direction,
        correct: uniform() < 1 / (1 + Math.exp(-logOdds)),
      });
      practiced.set(skill, count + 1);
    }
    return { ...row, exam: Number(row.exam) + 0.6 * (chosen.length - 27) };
  });
  const map = items.map(({ item, topic }) => ({
    item,
    objective: topic === "algebra" ? "algebra" : "shapes and data",
  }));
  return {
    roster,
    tutorLog,
    forumLog: course.events,
    map,
    start: course.options.start,
    cutoff: course.options.cutoff,
  };
}
