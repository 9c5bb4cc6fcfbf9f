// Simulated trials, and courses from which to plan one, with known effects.
import { assignTrial, toRows } from "../../src/index.ts";
import { normalCdf, normalQuantile } from "../../src/numeric/distributions/tails.ts";

/** Of a standardized outcome, the shares of the variance between classes and within them that a pretest explains. */
export const PRETEST_R2 = 0.4;

/**
 * A trial whose outcome has variance 1 without the treatment. `sizes` gives the students in each class; `passRate`
 * cuts the outcome into pass and fail; with `uptake`, the weaker students decline more often.
 */
export function simulateTrial(design, random) {
  const {
    sizes,
    icc = 0.15,
    effect = 0.3,
    passRate,
    uptake = 1,
    spread = 0,
    perBlock = Infinity,
    assign,
  } = design;
  const { normal } = random;
  const [own, shared] = [Math.sqrt(1 - PRETEST_R2), Math.sqrt(PRETEST_R2)];
  const roster = sizes.flatMap((size, room) => {
    const [intake, teaching, experience] = [normal(), normal(), normal()];
    return Array.from({ length: size }, (_, seat) => {
      const pretest = Math.sqrt(icc) * intake + Math.sqrt(1 - icc) * normal();
      const luck = Math.sqrt(icc) * teaching + Math.sqrt(1 - icc) * normal();
      const block = Math.floor(room / perBlock);
      return {
        student: 10_000 * room + seat,
        room,
        block,
        experience,
        pretest,
        base: shared * pretest + own * luck,
      };
    });
  });
  const cut = passRate && -normalQuantile(passRate);
  const rows = toRows(assignTrial(roster, { ...assign, covariates: [], seed: random.below(1e9) }));
  for (const row of rows) {
    const isWilling = uptake === 1 || normalCdf(-0.6 * row.base + 0.8 * normal()) < uptake;
    row.took = Number(row.arm !== "control" && isWilling);
    const score = row.base + row.took * (effect + spread * normal());
    row.outcome = passRate ? Number(score > cut) : score;
  }
  return { rows, truth: passRate ? normalCdf(effect - cut) - passRate : effect };
}

/** A course in sections of about 25, in which hours of practice raise the exam with diminishing returns. */
export function drawStudents(count, { strength, passMark }, random) {
  const { normal, below } = random;
  const students = [];
  for (let section = 0; students.length < count.students || section < count.sections; section++) {
    const marking = 3 * normal();
    for (let left = 15 + below(21); left > 0; left--) {
      const gpa = 3 + 0.4 * normal();
      const hours = Math.exp(1.8 + 0.4 * (gpa - 3) + 0.6 * normal());
      const rest = 15 * gpa + marking + 8 * normal();
      const examWith = (more) => {
        const score = rest + strength * Math.log(3 + hours + more);
        return passMark === undefined ? score : Number(score > passMark);
      };
      students.push({ student: students.length, section: `room${section}`, gpa, hours, examWith });
    }
  }
  return count.sections ? students : students.slice(0, count.students);
}
