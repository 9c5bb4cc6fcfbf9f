// The model by which skill maps are judged. A student has a general ability and a departure from it on each
// skill (a bifactor model), so a map is right when a student's answers on a skill foretell the others on it.
// Both are learned answer by answer, by assumed-density filtering (Opper 1998).

import { once } from "../../../core/schema.ts";
import { sum } from "../../../numeric/summary.ts";

/** Student s has the answers from `studentStart[s]` up to `studentStart[s + 1]`. */
export interface StudentAnswers {
  readonly studentStart: Int32Array;
  readonly correct: Uint8Array;
}

/** A map as the judge takes it. Answer a has the skills from `skillStart[a]` up to `skillStart[a + 1]`. */
export interface AnswerSkills {
  readonly skillCount: number;
  readonly skillStart: Int32Array;
  readonly skill: Int32Array;
}

/** The variance of ability on a skill, in squared logits, and the share of it that is the skill's own. */
export interface AbilityVariance {
  readonly total: number;
  readonly share: number;
}

export interface JudgeModel {
  readonly skills: AnswerSkills;
  /** Each answer's logit for a typical student. */
  readonly logits: Float64Array;
  readonly variance: AbilityVariance;
}

/** Tabled powers per logit, and the logit past which a chance counts as that of the table's end. */
const STEPS = 128;
const WIDEST = 16;
const tabulateExp = /* @__PURE__ */ once(() =>
  Float64Array.from({ length: 2 * WIDEST * STEPS + 1 }, (_, step) => Math.exp(step / STEPS - WIDEST)),
);

/** eˣ to 14 digits, from the nearest tabled power and a short series. With `Math.exp`, judging takes 40% longer. */
function lookUpExp(powers: Float64Array, x: number): number {
  const within = Math.abs(x) < WIDEST ? x : Math.sign(x) * WIDEST;
  const step = (within * STEPS + (WIDEST * STEPS + 0.5)) | 0;
  const rest = within - (step / STEPS - WIDEST);
  return powers[step] * (1 + rest + rest * rest * (1 / 2 + rest * (1 / 6) + rest * rest * (1 / 24)));
}

/**
 * Each of these students' log-likelihood, with every answer predicted from the student's earlier ones.
 * @param chances - Receives those predictions.
 */
export function predictSequentially(
  { studentStart, correct }: StudentAnswers,
  students: Int32Array,
  { skills: { skillCount, skillStart, skill }, logits, variance }: JudgeModel,
  chances?: Float64Array,
): Float64Array {
  // Given the general ability g, the departure on a skill is normal, with mean `means` + `slopes` × g.
  const [means, slopes, variances] = [0, 1, 2].map(() => new Float64Array(skillCount));
  const powers = tabulateExp();
  return Float64Array.from(students, (student) => {
    const [first, end] = [skillStart[studentStart[student]], skillStart[studentStart[student + 1]]];
    for (let at = 0, isFew = end - first < skillCount; at < Math.min(end - first, skillCount); at++) {
      const own = isFew ? skill[first + at] : at;
      means[own] = 0;
      slopes[own] = 0;
      variances[own] = variance.total * variance.share;
    }
    let general = 0;
    let generalVariance = variance.total * (1 - variance.share);
    let logLikelihood = 0;
    // Many answers share one logarithm.
    let likelihood = 1;
    for (let answer = studentStart[student]; answer < studentStart[student + 1]; answer++) {
      let offset = logits[answer];
      let loading = 1;
      let ownVariance = 0;
      for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++) {
        offset += means[skill[entry]];
        loading += slopes[skill[entry]];
        ownVariance += variances[skill[entry]];
      }
      const covariance = loading * generalVariance;
      const logitVariance = loading * covariance + ownVariance;
      // MacKay's (1992) approximation to the mean of a logistic function of a normal.
      const damping = 1 / Math.sqrt(1 + (Math.PI / 8) * logitVariance);
      const chance = 1 / (1 + lookUpExp(powers, -damping * (offset + loading * general)));
      if (chances) chances[answer] = chance;
      // Without a branch, which answers would mispredict.
      likelihood *= correct[answer] * chance + (1 - correct[answer]) * (1 - chance);
      if (likelihood < 1e-200) {
        logLikelihood += Math.log(likelihood);
        likelihood = 1;
      }

      const score = damping * (correct[answer] - chance);
      const information = damping * damping * chance * (1 - chance);
      for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++) {
        const own = skill[entry];
        const step = variances[own] / (1 - loading * covariance * information);
        means[own] += step * (score + information * loading * general);
        slopes[own] -= step * information * loading;
        variances[own] *= 1 - step * information;
      }
      general += covariance * score;
      generalVariance -= covariance * covariance * information;
    }
    return logLikelihood + Math.log(likelihood);
  });
}

const TOTALS = [0.25, 0.5, 1, 1.5, 2.5, 4];
const SHARES = [0, 0.1, 0.2, 0.35, 0.5, 0.7];
/** Two variances are well known from so many answers. */
const ENOUGH_ANSWERS = 20_000;

/** The variances under which these students' answers are likeliest, among those with at least `leastShare`. */
export function fitAbilityVariance(
  answers: StudentAnswers,
  students: Int32Array,
  model: Omit<JudgeModel, "variance">,
  leastShare = 0,
): AbilityVariance {
  const stride = Math.min(
    Math.ceil(answers.correct.length / ENOUGH_ANSWERS),
    Math.ceil(students.length / 50),
  );
  const sample = students.filter((_, at) => at % stride === 0);
  const likeliest = (trials: AbilityVariance[]) => {
    const fits = trials.map((variance) => sum(predictSequentially(answers, sample, { ...model, variance })));
    return trials[fits.indexOf(Math.max(...fits))];
  };
  const { total } = likeliest(TOTALS.map((total) => ({ total, share: 0.2 })));
  const { share } = likeliest(
    SHARES.filter((share) => share >= leastShare).map((share) => ({ total, share })),
  );
  return likeliest(TOTALS.map((total) => ({ total, share })));
}
