import { CausalError } from "../core/error.ts";
import { checkDistinct } from "../core/names.ts";
import { checkNumber, checkOptions, checkRecord } from "../core/options.ts";
import { quote } from "../core/wording.ts";
import { assembleModel } from "./assemble.ts";
import { byParam } from "./fit-skill.ts";
import { isFlagNote } from "./flags.ts";
import { FORGET, PARAM_NAMES } from "./problem.ts";
import { checkModel } from "./saved.ts";
import { checkParams } from "./settings.ts";
import type { BktModel, BktParams, BktSkill } from "./types.ts";

function createSkill([skill, params]: [string, BktParams]): BktSkill {
  const where = `skills[${quote(skill)}]`;
  checkParams(where, params);
  const rates = byParam(
    PARAM_NAMES.map((name, i) =>
      checkNumber(`${where}.${name}`, i === FORGET ? (params.forget ?? 0) : params[name]),
    ),
  );
  return {
    skill,
    ...rates,
    students: 0,
    answers: 0,
    rightAnswers: 0,
    logLikelihood: 0,
    parameters: 0,
    se: byParam(PARAM_NAMES.map(() => null)),
    flags: rates.guess + rates.slip >= 1 ? ["degenerate"] : [],
  };
}

/**
 * A model from given parameters, for a tutor that has no data yet or that fits elsewhere.
 *
 * @example
 * createBkt({ skills: { fractions: { prior: 0.3, learn: 0.1, guess: 0.2, slip: 0.1 } } });
 */
export function createBkt(options: { readonly skills: Readonly<Record<string, BktParams>> }): BktModel {
  checkOptions("createBkt", options, ["skills"]);
  return assembleModel(Object.entries(checkRecord("skills", options.skills)).map(createSkill), {}, []);
}

/**
 * Joins fits of different skills. Parts that `fitBkt` made from one log with the same options, apart from
 * `skills`, give exactly the model of a single call, in whatever order they come.
 */
export function mergeBkt(parts: readonly BktModel[]): BktModel {
  if (!Array.isArray(parts) || parts.length === 0) {
    throw new CausalError(
      "invalid-option",
      `mergeBkt takes an array of at least one model, got ${quote(parts)}.`,
    );
  }
  const models: readonly BktModel[] = parts;
  for (const part of models) {
    checkModel(part);
    if (part.kind !== "bkt" || part.studentShifts) {
      throw new CausalError(
        "unsupported",
        "Contextual models and priors per student join all skills, so they cannot be merged. Fit them whole.",
      );
    }
    if (JSON.stringify(part.columns) !== JSON.stringify(models[0].columns)) {
      throw new CausalError(
        "invalid-option",
        "The parts read different columns. Fit them all with the same options.",
      );
    }
  }
  const skills = models.flatMap((part) => part.skills);
  checkDistinct(
    skills.map(({ skill }) => skill),
    "the parts to merge",
  );
  const notes = models.flatMap((part) => part.notes).filter((note) => !isFlagNote(note));
  return assembleModel(skills, models[0].columns, [
    ...new Map(notes.map((note) => [note.message, note])).values(),
  ]);
}
