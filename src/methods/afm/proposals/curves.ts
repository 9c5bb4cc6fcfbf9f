// The learning curves of the skills that a proposal touches.

import { groupRows } from "../../../numeric/grouping.ts";
import { type Answers, createPractice, predictChances } from "../design.ts";
import { poseAfm, solveAfm } from "../estimate.ts";
import { traceProgress } from "../fit.ts";
import type { MapProposal, SkillCurve } from "./proposal.ts";

/**
 * Fits AFM with its defaults, and gives the curve of each skill that has answers.
 * @param skillOfAnswer - Positions in `skills`.
 */
export function fitCurves(
  answers: Answers,
  skillOfAnswer: Int32Array,
  skills: readonly string[],
): SkillCurve[] {
  const { starts, rows } = groupRows(skillOfAnswer, skills.length);
  const met = [...skills.keys()].filter((k) => starts[k + 1] > starts[k]);
  const practices = met.map((k) => createPractice(answers, rows.subarray(starts[k], starts[k + 1])));
  const { coefficients } = solveAfm(poseAfm(answers, practices, { penalty: "datashop", slip: false }));
  const predicted = predictChances(answers, practices, coefficients, false);
  return met.map((k, at) => ({
    skill: skills[k],
    curve: traceProgress(practices[at], answers.correct, predicted).curve,
  }));
}

/** Null unless some student met one of the skills twice. */
export function ifPracticed(curves: NonNullable<MapProposal["curves"]>): MapProposal["curves"] {
  return [...curves.before, ...curves.after].some(({ curve }) => curve.length > 1) ? curves : null;
}
