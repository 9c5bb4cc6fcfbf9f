import { CausalError } from "../../core/error.ts";
import { checkDistinct, indexOfName } from "../../core/names.ts";
import type { Note } from "../../core/note.ts";
import { checkNames, checkOptions, checkText } from "../../core/options.ts";
import { reportProgress } from "../../core/progress.ts";
import { readResponses } from "../../data/responses/read.ts";
import type { Responses } from "../../data/responses/types.ts";
import { hasColumn } from "../../data/table/read.ts";
import type { Data } from "../../data/table/types.ts";
import { createClimber } from "./fitting/climb.ts";
import { fitLevels } from "./fitting/levels.ts";
import { type Forest, forestOfCounts, forestOfLog, listSequences } from "./fitting/sequences.ts";
import { findPull, fitSkill } from "./fitting/skill.ts";
import { assembleModel } from "./flags.ts";
import {
  COLUMN_KEYS,
  FIT_KEYS,
  hasStudentPriors,
  levelColumns,
  pickColumns,
  readSettings,
  type Settings,
} from "./settings.ts";
import type { BktModel, BktOptions, BktSkill } from "./types.ts";

const LEVELS_NOTE: Note = {
  code: "no-standard-errors",
  message:
    "A fit by level has no standard errors, and its AIC and BIC count each shrunken value as a whole parameter.",
};

/** The numbers of the skills to fit. */
function chooseSkills(names: readonly string[], options: BktOptions): number[] {
  if (options.skills === undefined) return [...names.keys()];
  checkDistinct(checkNames("skills", options.skills), "the option skills");
  if (hasStudentPriors(options)) {
    throw new CausalError(
      "unsupported",
      "Priors per student join all skills, so leave out the option skills.",
    );
  }
  return options.skills.map((skill) => indexOfName(skill, names, "skill"));
}

function fitForest(forest: Forest, options: BktOptions, settings: Settings): BktSkill[] {
  const sequences = listSequences(forest);
  // The training students of a fold may never meet some skill.
  const chosen = chooseSkills(forest.skills, options).filter((skill) => sequences[skill].counts.length > 0);
  const climber = createClimber();
  const pull = findPull(sequences, settings, climber);
  const skills = chosen.map((skill, done) => {
    reportProgress(options, "skills", done, chosen.length);
    return fitSkill(forest.skills[skill], sequences[skill], settings, pull, climber);
  });
  reportProgress(options, "skills", chosen.length, chosen.length);
  return skills;
}

/** `fitBkt` for answers that have been read from `log`, whose other columns give any levels. */
export function fitResponses(responses: Responses, log: Data, options: BktOptions): BktModel {
  const settings = readSettings(options, responses.skills);
  const bases = fitForest(forestOfLog(responses), options, settings);
  const columns = pickColumns(options, COLUMN_KEYS);
  if (levelColumns(options).length === 0) return assembleModel(bases, columns, responses.notes);
  const onSkill = (done: number) => reportProgress(options, "levels", done, bases.length);
  const { skills, studentShifts } = fitLevels(bases, responses, log, columns, settings, onSkill);
  return assembleModel(skills, columns, [...responses.notes, LEVELS_NOTE], studentShifts);
}

function fitCounts(data: Data, options: BktOptions): BktModel {
  if (levelColumns(options).length > 0) {
    throw new CausalError(
      "unsupported",
      "priorBy, learnBy and guessSlipBy need a log of single answers, not sequences with counts.",
    );
  }
  const name = (role: "skill" | "answers" | "count") => checkText(role, options[role] ?? role);
  const forest = forestOfCounts(data, {
    skill: name("skill"),
    answers: name("answers"),
    count: name("count"),
  });
  const skills = fitForest(forest, options, readSettings(options, forest.skills));
  return assembleModel(skills, pickColumns(options, COLUMN_KEYS), []);
}

/**
 * Fits Bayesian knowledge tracing to every skill of a log, by bounded maximum likelihood from several starts.
 * An answer with several skills counts in full for each. A skill with unusable data is fitted and flagged.
 *
 * @param log - One row per answer; or one row per distinct sequence, with columns skill, answers and count.
 * @example
 * fitBkt(log, { student: "user_id", order: "order_id" }).skills; // [{ skill, prior, learn, guess, slip, ... }]
 */
export function fitBkt(log: Data, options: BktOptions = {}): BktModel {
  checkOptions("fitBkt", options, [...FIT_KEYS, "skills", "answers", "count"]);
  const looksCounted =
    options.correct === undefined && !hasColumn(log, "correct") && hasColumn(log, "answers");
  if (looksCounted || options.answers !== undefined || options.count !== undefined)
    return fitCounts(log, options);
  return fitResponses(readResponses(log, options, { complete: levelColumns(options) }), log, options);
}
