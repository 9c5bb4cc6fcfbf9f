import { createRandom } from "../../src/core/random.ts";

export const KINDS = ["view", "video", "post", "reply", "quiz"];
export const TERM = { timeUnit: "days", start: 0, cutoff: 56 };

/**
 * A log of bursts of work over ten weeks, in course days. Students differ in volume, timing, taste and wordiness.
 * `byStudent` holds each one's events before the cutoff, from which tests compute true variables by hand.
 */
export function simulateActivity({ seed, students = 500, eventsEach = 50 }) {
  const random = createRandom(seed, "activity");
  const events = [];
  const roster = Array.from({ length: students }, (_, s) => ({
    student: `s${s}`,
    gpa: 3 + 0.4 * random.normal(),
  }));
  const byStudent = roster.map(({ student }) => {
    const own = [];
    const [lateness, wordiness] = [Math.exp(0.5 * random.normal()), 3.5 + 0.5 * random.normal()];
    const tastes = KINDS.map(() => Math.exp(0.5 * random.normal()));
    const total = tastes.reduce((a, b) => a + b);
    for (let left = eventsEach * Math.exp(0.5 * random.normal()), time = 0; left > 0; left--) {
      time =
        own.length === 0 || random.uniform() < 0.3
          ? 70 * random.uniform() ** lateness
          : time + random.uniform() / 100;
      let draw = random.uniform() * total;
      const type = KINDS.find((_, k) => {
        draw -= tastes[k];
        return draw <= 0;
      });
      const length = Math.ceil(Math.exp((type === "post" ? wordiness : 3) + 0.5 * random.normal()));
      own.push({
        student,
        time,
        type,
        resource: `r${random.below(30)}`,
        value: type === "view" || type === "video" ? null : length,
      });
    }
    events.push(...own);
    return own.filter(({ time }) => time < TERM.cutoff).sort((a, b) => a.time - b.time);
  });
  return { events, roster, byStudent, random };
}

/** Mean 0 and variance 1, with an undefined value at 0. */
export function standardized(values) {
  const known = values.filter(Number.isFinite);
  const mean = known.reduce((a, b) => a + b) / known.length;
  const sd = Math.sqrt(known.reduce((total, value) => total + (value - mean) ** 2, 0) / known.length);
  return values.map((value) => (Number.isFinite(value) ? (value - mean) / sd : 0));
}

export function correlation(a, b) {
  const [x, y] = [standardized(a), standardized(b)];
  const dot = (u, v) => u.reduce((total, value, i) => total + value * v[i], 0);
  return dot(x, y) / Math.sqrt(dot(x, x) * dot(y, y));
}

/** A course whose exam depends on GPA and on each of `causes`, a function of one student's events. */
export function plantCourse(settings, ...causes) {
  const { events, roster, byStudent, random } = simulateActivity(settings);
  const truths = causes.map((cause) => standardized(byStudent.map(cause)));
  const examOf = (gpa, s) =>
    40 + 10 * gpa + truths.reduce((total, truth) => total + 4 * truth[s], 0) + 7 * random.normal();
  return { events, truths, random, roster: roster.map((row, s) => ({ ...row, exam: examOf(row.gpa, s) })) };
}

export const ofType = (events, type) => events.filter((event) => event.type === type);
export const during = (events, from, to) => events.filter(({ time }) => time >= from && time < to);
export function meanValue(events) {
  return events.reduce((total, { value }) => total + value, 0) / events.length;
}
