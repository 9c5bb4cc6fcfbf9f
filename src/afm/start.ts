import { logit } from "../numeric/logit.ts";
import {
  createRestraints,
  maximizeSparse,
  type SparseFit,
  type SparseLikelihood,
} from "../numeric/sparse-newton.ts";
import { countRights, type Practice } from "./practice.ts";
import { SkillSums } from "./runs.ts";

function smoothedShareRight(practice: Practice): number {
  return (countRights(practice) + 0.5) / (practice.answers.length + 1);
}

/** One Newton step for each ability, from a model that knows only each skill's share of right answers. */
export function guessAbilities(practices: readonly Practice[], studentCount: number): Float64Array {
  const surplus = new Float64Array(studentCount);
  const information = new Float64Array(studentCount).fill(1);
  for (const practice of practices) {
    const { students, lengths, rights } = practice;
    const share = smoothedShareRight(practice);
    for (let run = 0; run < students.length; run++) {
      surplus[students[run]] += rights[run] - share * lengths[run];
      information[students[run]] += share * (1 - share) * lengths[run];
    }
  }
  for (let s = 0; s < studentCount; s++) surplus[s] /= information[s];
  return surplus;
}

/** The likelihood of one skill's intercept and slope, with the abilities in `sums` held fixed. */
function loneLikelihood(sums: SkillSums, practice: Practice): SparseLikelihood {
  const gradient = new Float64Array(2);
  return {
    gradient,
    evaluate(coefficients) {
      sums.sum(practice, coefficients[0], coefficients[1]);
      gradient[0] = sums.interceptGradient;
      gradient[1] = sums.slopeGradient;
      return sums.logLikelihood;
    },
    solve(_ridge, held, ascent, step) {
      const first = sums.interceptCurvature + 1e-14;
      const pull = sums.crossCurvature / first;
      const second = sums.slopeCurvature * (1 + 1e-10) + 1e-14 - pull * sums.crossCurvature;
      step[1] = held[1] ? 0 : (ascent[1] - pull * ascent[0]) / second;
      step[0] = ascent[0] / first - pull * step[1];
    },
  };
}

/**
 * Fits skills one at a time, given the abilities. As a start for the joint fit, this spends the many steps
 * that a skill with no finite optimum needs on that skill's few answers alone.
 */
export function createSkillFitter(
  abilities: Float64Array,
  isBounded: boolean,
): (practice: Practice) => SparseFit {
  const sums = new SkillSums(abilities.length);
  sums.setAbilities(abilities);
  const restraints = createRestraints(2);
  restraints.nonNegative[1] = isBounded ? 1 : 0;
  return (practice) => {
    const start = Float64Array.of(logit(smoothedShareRight(practice)), 0);
    return maximizeSparse(loneLikelihood(sums, practice), restraints, start, 1e-8);
  };
}
