// A skill's rates: by level, and pooled for a skill that the model lacks.

import { CausalError } from "../../core/error.ts";
import { lookUp } from "../../core/names.ts";
import { quote } from "../../core/wording.ts";
import { forEveryParam } from "./options.ts";
import type { AnyBktModel, BktParamName, BktSkill, ContextualBktSkill } from "./types.ts";

/** A level that was not fitted, or none, gets the skill's own rate. */
export function rateAt(skill: BktSkill, name: BktParamName, level: string | undefined): number {
  return (level === undefined ? undefined : lookUp(skill.levels?.[name], level)) ?? skill[name];
}

/** A skill added since the fit: the mean of the model's skills, each weighted by its students. */
export function poolSkills({ kind, skills }: AnyBktModel, name: string): BktSkill {
  if (skills.length === 0) {
    throw new CausalError(
      "unknown-name",
      `The model has no skills from which to start ${quote(name)}. Fit some.`,
    );
  }
  const mean = (read: (skill: ContextualBktSkill) => number) => {
    let total = 0;
    let weights = 0;
    for (const skill of skills as readonly ContextualBktSkill[]) {
      // A model that was written by hand has no students.
      const weight = skill.students || 1;
      total += weight * read(skill);
      weights += weight;
    }
    return total / weights;
  };
  const pooled: BktSkill = {
    skill: name,
    prior: mean(({ prior }) => prior),
    learn: mean(({ learn }) => learn),
    guess: mean(({ guess }) => guess),
    slip: mean(({ slip }) => slip),
    forget: mean(({ forget }) => forget),
    students: 0,
    answers: 0,
    rightAnswers: 0,
    logLikelihood: 0,
    parameters: 0,
    se: forEveryParam(null),
    flags: [],
  };
  if (kind === "bkt") return pooled;
  // Context reads a skill's usual success from its counts.
  const answers = mean((skill) => skill.answers);
  const success = mean((skill) => (skill.rightAnswers + 1) / (skill.answers + 2));
  const time = { mean: mean((skill) => skill.time.mean), sd: mean((skill) => skill.time.sd) };
  return { ...pooled, answers, rightAnswers: success * (answers + 2) - 1, time } as ContextualBktSkill;
}
