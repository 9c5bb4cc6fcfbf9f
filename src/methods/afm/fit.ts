// `fitAfm`: from the estimates to the model that users read and save.

import {
  type ProgressOptions,
  progressFields,
  reportProgress,
  reportRow,
  withPasses,
} from "../../core/progress.ts";
import { parseOptions } from "../../core/schema.ts";
import type { LearningCurvePoint } from "../../data/responses/types.ts";
import { countLevels } from "../../data/table/labels.ts";
import type { Data } from "../../data/table/types.ts";
import { meanAbsoluteError, rootMeanSquaredError } from "../../model/metrics.ts";
import { sigmoid } from "../../numeric/distributions/logit.ts";
import { type Answers, isRepeated, type Practice, predictChances, TYPICAL_CEILING } from "./design.ts";
import {
  type AfmProblem,
  type AfmSettings,
  afmModelFields,
  informationCriteria,
  listAliased,
  poseAfm,
  solveAfm,
  typicalAbility,
} from "./estimate.ts";
import { slopeErrorFromItems } from "./item-order.ts";
import { itemsOnDemand, readSkillResponses, type SkillLog, saveReading, toSkillLog } from "./read.ts";
import type {
  Afm,
  AfmOptions,
  SavedReading,
  SkillEstimates,
  SkillProgress,
  StudentAbility,
} from "./types.ts";
import {
  judgeSkill,
  noteEstimatedErrors,
  noteSkills,
  noteStudents,
  type Target,
  targetField,
} from "./verdict.ts";

/** Observed and predicted success on one skill, by opportunity and overall. */
export function traceProgress(
  practice: Practice,
  correct: Uint8Array,
  predicted: Float64Array,
): SkillProgress {
  const { answers, lengths } = practice;
  let longest = 0;
  for (let run = 0; run < lengths.length; run++) longest = Math.max(longest, lengths[run]);
  // Per opportunity: the answers, the right ones, and the sum of their probabilities.
  const totals = new Float64Array(3 * longest);
  let finalTotal = 0;
  for (let run = 0, at = 0; run < lengths.length; run++) {
    for (let slot = 0; slot < 3 * lengths[run]; slot += 3, at++) {
      totals[slot]++;
      totals[slot + 1] += correct[answers[at]];
      totals[slot + 2] += predicted[answers[at]];
    }
    finalTotal += predicted[answers[at - 1]];
  }
  const curve: LearningCurvePoint[] = [];
  let overallTotal = 0;
  for (let earlier = 0; earlier < longest; earlier++) {
    const count = totals[3 * earlier];
    const total = totals[3 * earlier + 2];
    overallTotal += total;
    curve.push({
      opportunity: earlier + 1,
      answers: count,
      observed: totals[3 * earlier + 1] / count,
      predicted: total / count,
    });
  }
  return {
    answers: answers.length,
    students: lengths.length,
    meanOpportunities: answers.length / lengths.length,
    initialProbability: curve[0].predicted,
    meanProbability: overallTotal / answers.length,
    finalProbability: finalTotal / lengths.length,
    curve,
  };
}

export function nanToNull(value: number): number | null {
  return Number.isNaN(value) ? null : value;
}

/** @param errors - NaN where an ability has no finite estimate. */
export function listAbilities(
  answers: Answers,
  abilities: Float64Array,
  errors: Float64Array,
  reference: number,
) {
  const counts = countLevels(answers.student, abilities.length);
  return answers.studentNames.map(
    (student, s): StudentAbility => ({
      student,
      ability: abilities[s],
      se: s === reference ? 0 : nanToNull(errors[s]),
      answers: counts[s],
    }),
  );
}

/** An exactly flat curve must not rise or fall by rounding error. */
const clearRounding = (slope: number) => (Math.abs(slope) < 1e-10 ? 0 : slope);

/** @param errors - NaN where a coefficient is not identified. */
function readEstimates(
  problem: AfmProblem,
  coefficients: Float64Array,
  errors: Float64Array,
  practices: readonly Practice[],
) {
  const { pinned } = problem.constraints;
  const canSlip = problem.likelihood.arrow.columns > 2 * practices.length;
  return practices.map(
    (practice, k): SkillEstimates => ({
      intercept: pinned[2 * k] ? null : coefficients[2 * k],
      slope: pinned[2 * k + 1] || !isRepeated(practice) ? null : clearRounding(coefficients[2 * k + 1]),
      interceptSe: nanToNull(errors[2 * k]),
      slopeSe: isRepeated(practice) ? nanToNull(errors[2 * k + 1]) : null,
      slip: canSlip ? sigmoid(-TYPICAL_CEILING - coefficients[2 * practices.length + k]) : 0,
    }),
  );
}

const SKILLS_PER_REPORT = 16;

/** Fits a log that has been read, and describes the result. */
export function fitSkillLog(
  log: SkillLog,
  settings: AfmSettings & ProgressOptions & { target: Target },
  reading: SavedReading,
  itemOfRow: () => Int32Array | undefined,
): Afm {
  const { answers, practices } = log;
  const { penalty, slip, target } = settings;
  reportProgress(settings, "fitting", 0, 1);
  const problem = poseAfm(answers, practices, settings);
  const { likelihood, constraints, reference } = problem;
  const aliased = listAliased(problem, answers, practices, penalty);
  const fit = solveAfm(problem);
  reportProgress(settings, "standard errors", 0, 1);
  const { errors, uncertainty } = likelihood.standardErrors(constraints);
  for (const { column, on } of aliased) for (const member of [column, ...on]) errors[member] = Number.NaN;
  const predicted = predictChances(answers, practices, fit.coefficients, slip);
  const skills = readEstimates(problem, fit.coefficients, errors, practices).map((estimates, k) => {
    reportRow(settings, "skills", k, practices.length, SKILLS_PER_REPORT);
    const progress = traceProgress(practices[k], answers.correct, predicted);
    return {
      skill: log.skillNames[k],
      ...estimates,
      ...judgeSkill(estimates, progress, target, (slope) =>
        slopeErrorFromItems(practices[k], answers, predicted, slope, itemOfRow()),
      ),
      ...progress,
    };
  });
  reportProgress(settings, "skills", practices.length, practices.length);
  const abilities = fit.coefficients.subarray(likelihood.arrow.columns);
  const students = listAbilities(answers, abilities, errors.subarray(likelihood.arrow.columns), reference);
  return {
    kind: "afm",
    version: 1,
    penalty,
    students,
    skills,
    newStudentAbility: typicalAbility(answers, abilities, penalty),
    ...informationCriteria(fit, problem.parameters, predicted.length),
    mad: meanAbsoluteError(answers.correct, predicted),
    rmse: rootMeanSquaredError(answers.correct, predicted),
    rows: predicted.length,
    target: [...target],
    reading,
    notes: [
      ...log.notes,
      ...noteSkills(log, skills, aliased, penalty),
      ...noteStudents(students, reference),
      ...noteEstimatedErrors(uncertainty),
    ],
  };
}

/**
 * Measures how hard each skill is and how fast it is learned, by the additive factors model (AFM): logit P(right) =
 * ability + the sum over the step's skills of (intercept + slope x the student's earlier first attempts on that
 * skill).
 *
 * @remarks
 * | | `penalty: "datashop"` | `penalty: "none"` |
 * |---|---|---|
 * | `objective` | Log-likelihood − Σ ability² / 2 | Log-likelihood |
 * | Zero ability | The penalty's center | The first student, by id, with both right and wrong answers |
 * | A new student gets | Zero | The median ability |
 * | `parameters` | Students + 2 × skills | The rank of the design |
 * | Collinear skills, whose errors are null | Share the total | The later ones are null, and count as zero |
 * | A student who is always right or wrong | A finite ability | `se` is null |
 *
 * AIC and BIC come from `objective`. Standard errors come from the penalized information, and ignore the bound on
 * slopes. Without a penalty, no student is fixed if that would change the fit, which can happen when steps differ in
 * their number of skills. A skill that nobody meets twice has a null `slope`. One that is always right or always
 * wrong has null errors, and large, arbitrary coefficients. Time grows with the cube of the number of skills.
 *
 * With `slip`, the ceiling's logit has a normal prior with mean 3 and standard deviation 2, otherwise unpenalized
 * coefficients get one with standard deviation 10, and `target` applies to the probability apart from slips.
 *
 * `initialProbability`, `meanProbability` and `finalProbability` average the predictions at students' first, all and
 * last opportunities. The first rule that applies gives the verdict:
 *
 * | Rule | `verdict` | `practiceChange` |
 * |---|---|---|
 * | Fewer than 10 students reach a third opportunity | `tooLittleData` | null |
 * | Students start and end above the band of `target` | `overPracticed` | Cuts all but about one opportunity |
 * | The slope is significant (z > 1.96), and students end below the band | `underPracticed` | Opportunities to add to reach it |
 * | The slope is significant, and students pass the band with opportunities to spare | `overPracticed` | Negative: opportunities to cut |
 * | The slope is significant | `good` | 0 |
 * | Over the mean practice, the gain is under 0.25 logits and its 95% interval ends below 0.5 | `noLearning` | null |
 * | Otherwise | `tooLittleData` | null |
 *
 * Where all students meet the items in one order, harder late items can hide learning, so that interval also allows
 * for the spread of the items' difficulties. Without an `item` column, each opportunity counts as one item.
 *
 * Time grows about with the rows, however many the skills. With hundreds of skills and of students, the standard
 * errors may be estimated, usually to within 1%; a `work-limit` note then gives their accuracy.
 *
 * @example
 * ```ts
 * fitAfm(log).skills.filter(({ verdict }) => verdict === "overPracticed");
 * ```
 * @see Cen, Koedinger and Junker (2006), "Learning factors analysis", Intelligent Tutoring Systems, 164–175.
 */
export function fitAfm(log: Data, options: AfmOptions = {}): Afm {
  const settings = withPasses(
    parseOptions("fitAfm", options, { ...afmModelFields(), ...targetField(), ...progressFields() }),
  );
  reportProgress(settings, "reading", 0, 1);
  return fitSkillLog(
    toSkillLog(readSkillResponses(log, options), settings),
    settings,
    saveReading(log, options),
    itemsOnDemand(log, options),
  );
}
