import { createRandom } from "../../src/core/random.ts";

export const WEEKS = 10;
export const TRUTH = { gpa: -0.4, idle: 0.9 };

/** A course in days. The hazard in a week depends on grades, and on whether the student posted in the week before. */
export function simulateLeaving(count, seed = 0) {
  const random = createRandom(seed, "leaving");
  const events = [];
  const roster = Array.from({ length: count }, (_, at) => {
    const [student, gpa, habit] = [`pupil-${at}`, random.normal(), 0.2 + 0.7 * random.uniform()];
    let left = null;
    for (let week = 0, isIdle = true; week < WEEKS && left === null; week++) {
      const hazard = (week === 2 ? 0.05 : 0.02) * Math.exp(TRUTH.gpa * gpa + TRUTH.idle * Number(isIdle));
      const wait = -Math.log(1 - random.uniform()) / hazard;
      if (wait < 1) left = Math.floor(7 * (week + wait));
      const time = 7 * week + random.below(7);
      isIdle = random.uniform() > habit;
      if (!isIdle && time <= (left ?? time)) events.push({ student, time, words: 1 + random.below(50) });
    }
    return { student, gpa, track: "ab"[at % 2], left };
  });
  const options = {
    roster,
    left: "left",
    timeUnit: "days",
    cutoff: 7 * WEEKS,
    variables: { idle: "count() == 0" },
    soFar: { posts: "count()" },
  };
  return { events, roster, options };
}
