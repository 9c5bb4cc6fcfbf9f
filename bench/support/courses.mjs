// Random courses with a known truth, for bench/calibrate.mjs.
import { createRandom } from "../../src/core/random.ts";

const meanOf = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
function standardized(values) {
  const center = meanOf(values);
  const sd = Math.sqrt(meanOf(values.map((value) => (value - center) ** 2)));
  return { sd, scores: values.map((value) => (value - center) / sd) };
}

function drawBackground(draw, { normal, uniform, below }) {
  const gpa = draw(normal);
  const program = draw(() => ["arts", "science", "law"][below(3)]);
  return {
    columns: { gpa, age: draw(() => 18 + Math.floor(-5 * Math.log(1 - uniform()))), program },
    quiz: draw((row) => 0.6 * gpa[row] + 0.8 * normal()),
  };
}

/**
 * Background, a mark and 4 to 8 behaviors that affect each other. Every behavior is linear in its causes, with
 * Gaussian noise or that of a skewed count, so each total effect is known exactly. Up to 12% of cells are missing,
 * more often for students with a low outcome.
 */
export function rosterCourse(seed, { students, isNull = false, hidden = 0 }) {
  const random = createRandom(seed, "roster course");
  const { normal, uniform, below } = random;
  const draw = (make) => Array.from({ length: students }, (_, row) => make(row));
  const signed = (least, most) => (uniform() < 0.8 ? 1 : -1) * (least + (most - least) * uniform());
  const { columns: background, quiz } = drawBackground(draw, random);
  const before = [
    background.gpa,
    background.age,
    background.program.map((name) => Number(name === "law")),
    quiz,
  ].map((values) => standardized(values).scores);
  const motivation = draw(normal);
  const behaviors = [];
  const count = 4 + below(5);
  for (let index = 0; index < count; index++) {
    const fromBefore = before.map(() => (uniform() < 0.35 ? signed(0.2, 0.5) : 0));
    const fromEarlier = behaviors.map(() => (uniform() < 1.2 / count ? signed(0.25, 0.55) : 0));
    const pull = uniform() < 0.5 ? hidden : 0;
    const isCount = uniform() < 0.5;
    const latent = draw(
      (row) =>
        before.reduce((sum, scores, j) => sum + fromBefore[j] * scores[row], 0) +
        behaviors.reduce((sum, { scores }, j) => sum + fromEarlier[j] * scores[row], 0) +
        pull * motivation[row] +
        (isCount ? Math.exp(0.8 * normal()) / 1.3 : normal()),
    );
    const least = Math.min(...latent);
    const values = latent.map((value) => (isCount ? Math.round(6 * (value - least)) : 20 + 6 * value));
    const { sd, scores } = standardized(values);
    const slopes = fromEarlier.map((weight, j) => (6 * weight) / behaviors[j].sd);
    const direct = isNull || uniform() < 0.55 ? 0 : signed(1, 4) / sd;
    behaviors.push({ values, sd, scores, slopes, direct, total: direct });
  }
  for (const { slopes, total } of behaviors.toReversed()) {
    for (const [j, slope] of slopes.entries()) behaviors[j].total += slope * total;
  }
  const weights = before.map(() => signed(0, 3));
  const exam = draw(
    (row) =>
      60 +
      before.reduce((sum, scores, j) => sum + weights[j] * scores[row], 0) +
      behaviors.reduce((sum, { direct, sd, scores }) => sum + direct * sd * scores[row], 0) +
      6 * hidden * motivation[row] +
      7 * normal(),
  );
  const names = random.shuffle(behaviors.map((_, index) => `b${index}`));
  const roster = {
    ...background,
    quiz,
    ...Object.fromEntries(names.map((name, j) => [name, behaviors[j].values])),
  };
  for (const [name, values] of Object.entries(roster)) {
    const rate = uniform() < 0.4 ? 0.12 * uniform() : 0;
    roster[name] = values.map((value, row) =>
      uniform() < rate * (exam[row] < 60 ? 1.3 : 0.7) ? null : value,
    );
  }
  const examSd = standardized(exam).sd;
  const truth = Object.fromEntries(
    behaviors.map(({ total, sd }, j) => [names[j], { effect: total, standardized: (total * sd) / examSd }]),
  );
  const actions = Object.fromEntries(names.map((name) => [name, { direction: "any" }]));
  return {
    students: { ...roster, exam },
    options: {
      outcome: "exam",
      background: Object.keys(background),
      marks: ["quiz"],
      behavior: names,
      goal: 52,
      actions,
    },
    truth,
  };
}

const KINDS = ["view", "post", "quiz", "video", "download"];
const DAYS = 56;

/**
 * A log in which each kind of event has its own skewed rate, raised by GPA. The exam depends on GPA and on the
 * counts of one or two kinds, one of them perhaps only in the first weeks.
 */
export function logCourse(seed, { students, isNull = false }) {
  const random = createRandom(seed, "log course");
  const { normal, uniform, below } = random;
  const draw = (make) => Array.from({ length: students }, (_, row) => make(row));
  const { columns: background } = drawBackground(draw, random);
  const [first, second] = random.shuffle([...KINDS]);
  const causes = isNull
    ? []
    : [
        { kind: first, until: DAYS },
        { kind: second, until: 7 * (2 + below(7)) },
      ];
  const counts = causes.map(() => draw(() => 0));
  const events = { student: [], time: [], type: [] };
  for (let row = 0; row < students; row++) {
    for (const kind of KINDS) {
      const rate = Math.exp(1.7 + 0.2 * background.gpa[row] + 0.6 * normal()) / DAYS;
      const wait = () => -Math.log(1 - uniform()) / rate;
      for (let time = wait(); time < DAYS; time += wait()) {
        events.student.push(row);
        events.time.push(time);
        events.type.push(kind);
        for (const [j, cause] of causes.entries())
          counts[j][row] += Number(kind === cause.kind && time < cause.until);
      }
    }
  }
  const scaled = counts.map((values) => ({ values, ...standardized(values), weight: 2 + 2 * uniform() }));
  const signal = draw((row) => scaled.reduce((sum, { scores, weight }) => sum + weight * scores[row], 0));
  const exam = draw((row) => 60 + 3 * background.gpa[row] + signal[row] + 7 * normal());
  const gpa = background.gpa.map((value) => (uniform() < 0.04 ? null : value));
  const examSd = standardized(exam).sd;
  return {
    students: { student: draw((row) => row), ...background, gpa, exam },
    options: {
      outcome: "exam",
      background: Object.keys(background),
      events,
      timeUnit: "days",
      cutoff: DAYS,
      variables: "search",
    },
    causes: scaled.map(({ values, weight }) => ({ values, standardized: weight / examSd })),
    expectedExam: draw((row) => 3 * background.gpa[row] + signal[row]),
    complete: { ...background },
  };
}
