import { logit, sigmoid } from "../numeric/logit.ts";
import { minimize } from "../numeric/minimize.ts";
import { clamp } from "../numeric/summary.ts";
import type { Chain } from "./forward-backward.ts";
import { PRIOR } from "./problem.ts";

/** One skill's chain after its last expectation step, with the student of each sequence. */
interface SkillChain {
  readonly chain: Chain;
  readonly students: Int32Array;
}

/** P(answers) up to a factor, for a sequence with this evidence for "known from the start". */
function startLikelihood(logOdds: number, evidence: number): number {
  return sigmoid(logOdds) * evidence + sigmoid(-logOdds);
}

/** Each student's most probable shift of the priors under a standard normal, with the skills' parameters held. */
export function fitStudentShifts(fits: readonly SkillChain[], studentCount: number) {
  const starts = Array.from(
    { length: studentCount },
    (): { fit: number; logOdds: number; evidence: number }[] => [],
  );
  fits.forEach(({ chain, students }, fit) => {
    const logOdds = logit(chain.rates[PRIOR][0]);
    students.forEach((student, sequence) => {
      starts[student].push({ fit, logOdds, evidence: clamp(chain.startEvidence[sequence], 1e-100, 1e100) });
    });
  });
  const gains = new Float64Array(fits.length);
  const shifts = starts.map((own) => {
    const [shift] = minimize(
      ([trial], gradient) => {
        let value = trial ** 2 / 2;
        gradient[0] = trial;
        for (const { logOdds, evidence } of own) {
          value -= Math.log(startLikelihood(logOdds + trial, evidence));
          gradient[0] -= sigmoid(logOdds + trial + Math.log(evidence)) - sigmoid(logOdds + trial);
        }
        return value;
      },
      [0],
    ).point;
    for (const { fit, logOdds, evidence } of own) {
      gains[fit] += Math.log(startLikelihood(logOdds + shift, evidence) / startLikelihood(logOdds, evidence));
    }
    return shift;
  });
  return { shifts, gains, hasAnswers: starts.map((own) => own.length > 0) };
}
