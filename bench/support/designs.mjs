// Simulated programs that were not randomized, with known effects.
// Plain Node runs this file, so it imports nothing from src.
import jStat from "jstat";

const sigmoid = (x) => 1 / (1 + Math.exp(-x));

/**
 * Schools over some years, with lasting differences and shocks that linger. `cohorts` gives each school's first year,
 * or 0. `drift` is what the adopters gain each year without the program, and `slope` what a unit of `poverty` does.
 * With `students`, each school follows so many, who are the units.
 */
export function simulateRollout(design, { normal, uniform }) {
  const {
    cohorts,
    years,
    effect = 0.5,
    growth = 0,
    drift = 0,
    slope = 0,
    missed = 0,
    noise = 1,
    students,
  } = design;
  const [rows, effects] = [[], []];
  for (const [school, cohort] of cohorts.entries()) {
    const poverty = normal() + (cohort > 0 ? 0.5 : 0);
    const pupils = Array.from({ length: students?.[school] ?? 1 }, () => normal() + poverty);
    let shock = normal();
    for (let year = 1; year <= years; year++) {
      shock = 0.5 * shock + Math.sqrt(0.75) * normal();
      const gain = cohort > 0 && year >= cohort ? effect + growth * (year - cohort) : null;
      const trend = year * (0.2 + slope * poverty + (cohort > 0 ? drift : 0));
      for (const [seat, level] of pupils.entries()) {
        if (gain !== null) effects.push(gain);
        if (uniform() < missed) continue;
        const luck = 0.3 * shock * (cohort > 0 ? noise : 1) + (students ? normal() : 0);
        rows.push({
          unit: 1000 * school + seat,
          school,
          year,
          cohort,
          poverty,
          score: level + trend + luck + (gain ?? 0),
        });
      }
    }
  }
  return { rows, truth: effects.reduce((a, b) => a + b) / effects.length };
}

/**
 * A placement test with a mean of 50 and a standard deviation of 10, and a course for those below 45. `followed` is the
 * share who keep to the rule, `step` rounds the scores, and `lifted` is the share of near misses that are marked up.
 */
export function simulatePlacement(design, { normal, uniform }) {
  const {
    students,
    effect = 4,
    bend = 0,
    followed = 1,
    step = 0,
    lifted = 0,
    schools = 1,
    passMark,
  } = design;
  const teaching = Array.from({ length: schools }, () => (schools > 1 ? 3 * normal() : 0));
  const rows = Array.from({ length: students }, (_, student) => {
    const [raw, gpa, grit] = [Math.max(0, 50 + 10 * normal()), normal(), normal()];
    const earned = step > 0 ? step * Math.round(raw / step) : raw;
    const mark =
      earned < 45 && earned >= 42 && uniform() < lifted ? 45 + (step > 0 ? 0 : 2 * uniform()) : earned;
    const keeps = uniform() < followed;
    const course = Number(keeps ? mark < 45 : grit < 0);
    const trend = 60 + 0.6 * (earned - 45) + bend * 10 * Math.tanh((earned - 50) / 8);
    const school = student % schools;
    const exam = trend + effect * course + 4.8 * gpa + 6.4 * grit + teaching[school];
    return {
      student,
      school,
      mark,
      gpa,
      course,
      exam: passMark === undefined ? exam : Number(exam > passMark),
    };
  });
  const passing = (gain) => jStat.normal.cdf(60 + gain, passMark, 8);
  return { rows, truth: passMark === undefined ? effect : passing(effect) - passing(0) };
}

/** Tutoring that weaker students seek more, by `selection`. With `classes`, whole classes get it. */
export function simulateTutoring(design, { normal, uniform }) {
  const { students, effect = 0.3, selection = 0.6, bend = 0, classes } = design;
  const teaching = Array.from({ length: classes ?? 0 }, () => 0.3 * normal());
  const rows = Array.from({ length: students }, (_, student) => {
    const [pretest, gpa, works] = [normal(), normal(), Number(uniform() < 0.3)];
    const room = student % (classes ?? 1);
    const tutored = Number(
      classes ? room % 2 === 0 : uniform() < sigmoid(-1.2 - selection * (pretest + 0.5 * gpa - 0.5 * works)),
    );
    const expected = 0.6 * pretest + 0.3 * gpa - 0.2 * works + bend * pretest ** 2 + (teaching[room] ?? 0);
    return {
      student,
      room,
      pretest,
      gpa,
      works,
      tutored,
      exam: expected + effect * tutored + 0.7 * normal(),
    };
  });
  return { rows, truth: effect };
}
