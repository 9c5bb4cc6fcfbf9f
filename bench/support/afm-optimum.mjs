// Simulated logs with many skills, and a check of an AFM fit that shares no code with the library.
import { createRandom } from "./every-draw.mjs";

/** Each student takes steps at random, five answers at a time. A step has its own skill, and up to `most - 1` others. */
export function simulateSkills({ rows = 200_000, skills, students, most = 1 }) {
  const { uniform, normal } = createRandom();
  const below = (count) => Math.floor(uniform() * count);
  const truth = Array.from({ length: skills }, () => [
    (0.7 * normal()) / Math.sqrt(most),
    (0.15 * uniform()) / most,
  ]);
  const log = { student: [], skill: [], correct: [] };
  for (let student = 0; student < students; student++) {
    const [ability, seen] = [normal(), new Map()];
    for (let answer = 0, main = 0; answer < rows / students; answer++) {
      if (answer % 5 === 0) main = below(skills);
      const own = [...new Set([main, ...Array.from({ length: below(most) }, () => below(skills))])];
      const logit = own.reduce((total, k) => total + truth[k][0] + truth[k][1] * (seen.get(k) ?? 0), ability);
      for (const k of own) seen.set(k, (seen.get(k) ?? 0) + 1);
      log.student.push(`s${student}`);
      log.skill.push(own.map((k) => `k${k}`).join("~~"));
      log.correct.push(Number(uniform() < 1 / (1 + Math.exp(-logit))));
    }
  }
  return log;
}

/** Each answer's coefficients and their factors. Skills' pairs come first, and then the students. */
function listTerms({ skills, students }, log) {
  const skillAt = new Map(skills.map(({ skill }, k) => [skill, 2 * k]));
  const studentAt = new Map(students.map(({ student }, s) => [student, 2 * skills.length + s]));
  const [starts, places, factors] = [[0], [], []];
  let seen;
  for (const [row, student] of log.student.entries()) {
    if (student !== log.student[row - 1]) seen = new Map();
    for (const skill of log.skill[row].split("~~")) {
      places.push(skillAt.get(skill), skillAt.get(skill) + 1);
      factors.push(1, seen.get(skill) ?? 0);
      seen.set(skill, factors.at(-1) + 1);
    }
    factors.push(1);
    starts.push(places.push(studentAt.get(student)));
  }
  /** Adds to `out` the sum over the answers of `change(row, logit)` times their factors, to a power. */
  return (vector, change, out, power = 1) => {
    for (let row = 0; row + 1 < starts.length; row++) {
      let logit = 0;
      for (let at = starts[row]; at < starts[row + 1]; at++) logit += factors[at] * vector[places[at]];
      const value = change(row, logit);
      for (let at = starts[row]; at < starts[row + 1]; at++)
        out[places[at]] += value * factors[at] * (power === 2 ? factors[at] : 1);
    }
    return out;
  };
}

const dot = (a, b) => a.reduce((total, value, j) => total + value * b[j], 0);

/** One diagonal entry of an inverse, by conjugate gradients. */
function varianceOf(place, multiply, diagonal) {
  let residual = diagonal.map((_, j) => Number(j === place));
  const scale = () => residual.map((value, j) => value / diagonal[j]);
  let direction = scale();
  let variance = 0;
  for (let norm = dot(residual, direction); norm > 1e-9 * variance; ) {
    const image = multiply(direction);
    const length = norm / dot(direction, image);
    variance += length * norm;
    residual = residual.map((value, j) => value - length * image[j]);
    const [scaled, previous] = [scale(), norm];
    norm = dot(residual, scaled);
    direction = scaled.map((value, j) => value + (norm / previous) * direction[j]);
  }
  return variance;
}

/** Whether no coefficient can gain any more, and an intercept's, a slope's and an ability's errors are right to 1%. */
export function checkOptimum(model, log) {
  const { skills, students } = model;
  const sumOver = listTerms(model, log);
  const isStudent = (j) => j >= 2 * skills.length;
  const estimates = [
    ...skills.flatMap(({ intercept, slope }) => [intercept, slope]),
    ...students.map(({ ability }) => ability),
  ];
  const errors = [
    ...skills.flatMap(({ interceptSe, slopeSe }) => [interceptSe, slopeSe]),
    ...students.map(({ se }) => se),
  ];
  const at = Float64Array.from(estimates);
  const weights = new Float64Array(log.correct.length);
  const residualOf = (row, logit) => {
    const chance = 1 / (1 + Math.exp(-logit));
    weights[row] = chance * (1 - chance);
    return log.correct[row] - chance;
  };
  const gradient = sumOver(
    at,
    residualOf,
    at.map((value, j) => (isStudent(j) ? -value : 0)),
  );
  const isHeld = (j) => !isStudent(j) && j % 2 === 1 && at[j] === 0 && gradient[j] < 0;
  const steepest = gradient.reduce(
    (most, value, j) => (isHeld(j) ? most : Math.max(most, Math.abs(value))),
    0,
  );
  const ridge = at.map((_, j) => (isStudent(j) ? 1 : 1e-12));
  const diagonal = sumOver(at, (row) => weights[row], ridge.slice(), 2);
  const multiply = (vector) =>
    sumOver(
      vector,
      (row, logit) => weights[row] * logit,
      vector.map((value, j) => ridge[j] * value),
    );
  const gaps = [0, 3, at.length - 1].map((j) =>
    Math.abs(errors[j] / Math.sqrt(varianceOf(j, multiply, diagonal)) - 1),
  );
  const worst = Math.max(...gaps);
  return {
    ok: steepest < 1e-3 && worst < 0.01,
    text: `gradient ${steepest.toExponential(0)}, errors within ${(100 * worst).toFixed(2)}%`,
  };
}
