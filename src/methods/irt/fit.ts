import { CausalError } from "../../core/error.ts";
import { type Note, noteIf } from "../../core/note.ts";
import { progressFields, reportProgress, reportRow } from "../../core/progress.ts";
import {
  aFlag,
  copyOptions,
  dependingOn,
  isRecord,
  oneOf,
  optional,
  optionsWith,
  parseOptions,
  satisfying,
} from "../../core/schema.ts";
import { quoteAll } from "../../core/wording.ts";
import { type ItemScores, itemLogFields, readItemScores } from "../../data/responses/scores.ts";
import type { Data } from "../../data/table/types.ts";
import { dot, extent, sum, variance } from "../../numeric/summary.ts";
import { arrangeByItem } from "./analysis/classical.ts";
import { judgeItems } from "./analysis/keys.ts";
import { addPriors } from "./blocks.ts";
import { agreementOf, refuseTotal } from "./checks.ts";
import {
  checkEnough,
  countScores,
  createDesign,
  findUnlinked,
  type ItemLevels,
  placeScores,
  scoreRangeOf,
  startBlock,
} from "./design.ts";
import { countParameters, finishFit, PER_REPORT } from "./errors.ts";
import { estimateParameters } from "./estimate.ts";
import { describeItem, type FittedItem, poolItems } from "./items.ts";
import { countsOf, type Posteriors, parametersOf } from "./posteriors.ts";
import { keptFields } from "./reading.ts";
import { aModelName } from "./saved.ts";
import { restoreScale } from "./scale.ts";
import type { IrtModel, IrtModelName, IrtOptions } from "./types.ts";

/** Students below which a model's item parameters are rough, by the usual rules of thumb. */
const AMPLE_STUDENTS = { rasch: 50, "2pl": 200, graded: 200, partialCredit: 200, "3pl": 500 };
/** No real item is this steep: such a slope is on its way to infinity. */
const RUNAWAY_SLOPE = 15;

function somePriors() {
  const pair = satisfying(
    "[mean, sd], with sd above 0",
    (value) => Array.isArray(value) && value.length === 2 && value.every(Number.isFinite) && value[1] > 0,
  );
  const normal = optionsWith({ normal: pair });
  const slope = dependingOn((value) =>
    isRecord(value) && "logNormal" in value ? optionsWith({ logNormal: pair }) : normal,
  );
  const each = optionsWith({ a: optional(slope), d: optional(normal), logitG: optional(normal) });
  return dependingOn((value) => (isRecord(value) ? each : oneOf("none")));
}

function refuseIdlePrior(model: IrtModelName, priors: IrtOptions["priors"]): void {
  if (typeof priors !== "object") return;
  const idle = (model === "rasch" && priors.a && "a") || (model !== "3pl" && priors.logitG && "logitG");
  if (idle)
    throw new CausalError(
      "invalid-option",
      `A ${model} model does not estimate ${idle}. Leave out priors.${idle}.`,
    );
}

function refuseRunaways(items: readonly FittedItem[]): void {
  const names = items
    .filter(({ parameters }) => Math.abs(parameters[0]) > RUNAWAY_SLOPE)
    .map(({ name }) => name);
  if (names.length === 0) return;
  const problem = `Without priors, the slope of ${quoteAll(names)} has no finite estimate.`;
  throw new CausalError("not-converged", `${problem} Keep the default priors, or leave out such items.`);
}

/** The students' posteriors together, on the 61 points of the plain grid. */
function describeDistribution(posteriors: Posteriors): IrtModel["distribution"] {
  const { nodes, blocks, students } = posteriors;
  const counts = countsOf(posteriors, blocks[blocks.length - 1]);
  const every = (nodes.length - 1) / 60;
  const points = Array.from({ length: 61 }, (_, at) => ({ ability: nodes[at * every], share: 0 }));
  for (const [node, count] of counts.entries()) points[Math.round(node / every)].share += count / students;
  return points;
}

/** Free slopes find a trait in any answers. Reversed items hide a real one from the first test, but not the second. */
function noteNoise(fit: Omit<IrtModel, "notes">, scores: ItemScores, levels: readonly ItemLevels[]): Note[] {
  const unrelated = sum(
    levels.map(({ counts, answers }) =>
      sum(counts.map((count) => count && count * Math.log(count / answers))),
    ),
  );
  const slopes = fit.model === "rasch" ? 1 : levels.length;
  const means = fit.items.map(({ mean, flagCodes }) => (flagCodes.includes("wrong-key") ? null : mean));
  return noteIf(
    fit.logLikelihood - unrelated < 2 * slopes && agreementOf(scores, means) < 3,
    "no-evidence",
    "The answers agree little more than those to unrelated items would, so the abilities and their reliability may be noise. Do not rank students by them.",
  );
}

function noteFit({ model, students, converged, errors, items }: Omit<IrtModel, "notes">): Note[] {
  const simpler = model === "rasch" ? "" : " A Rasch model asks less of the data.";
  return [
    ...noteIf(
      students < AMPLE_STUDENTS[model],
      "few-students",
      `With ${students} students the items' parameters are rough, and the reliability may be too high: this model wants ${AMPLE_STUDENTS[model]} or more.${simpler}`,
    ),
    ...noteIf(!converged, "not-converged", `The fit had not settled when it stopped.${simpler}`),
    ...noteIf(
      items.some(({ se }) => !se),
      "no-standard-errors",
      "The data do not determine every parameter, so standard errors are missing. Use priors, or a simpler model.",
    ),
    ...noteIf(
      errors === "byItem",
      "limit-reached",
      "With so many parameters, standard errors come from each item's own information, plus the uncertainty of the scale.",
    ),
  ];
}

/**
 * Puts items and students on one scale, by item response theory (IRT). The fit is by marginal likelihood, with
 * normal abilities. Students may each answer any of the items; of several answers to one item, the first counts. The
 * model holds no student's id: see `scoreIrt`.
 *
 * @remarks
 * An item's levels are the scores that occur on it, up to 25, so half marks and ratings from 1 need no recoding.
 * Compare models of the same answers by `bic`. The summary and the map leave out a difficulty whose standard error
 * is over 3.
 *
 * A note warns where the model does little better than unrelated items. Free slopes give even random answers a
 * `reliability`, which can reach 0.5. Errors `"byItem"` are within 3% of the full ones where items are well linked,
 * and too small where a few items tie booklets together.
 *
 * @throws CausalError `too-few-rows` under 10 students or 3 items; `not-identified` for groups that no item links.
 * @example
 * ```ts
 * const model = fitIrt(log, { model: "2pl" });
 * model.items[0]; // { item, a, d, difficulty, se, flags, ... }
 * ```
 * @see Bock and Aitkin (1981), "Marginal maximum likelihood estimation of item parameters", Psychometrika 46.
 */
export function fitIrt(log: Data, options: IrtOptions = {}): IrtModel {
  const { model, priors, equivalentGroups } = parseOptions("fitIrt", options, {
    ...itemLogFields(),
    ...progressFields(),
    model: optional(aModelName(), "2pl"),
    priors: optional(somePriors()),
    equivalentGroups: optional(aFlag(), false),
  });
  refuseIdlePrior(model, priors);
  reportProgress(options, "reading", 0, 2);
  const read = readItemScores(log, options, scoreRangeOf(model));
  reportProgress(options, "reading", 1, 2);
  refuseTotal(read);
  const scores = { ...read, ...placeScores(read.score) };
  const levels = countScores(scores);
  checkEnough(scores, levels, model, priors);
  const unlinked = findUnlinked(scores, equivalentGroups);
  const design = createDesign(scores, levels, model, priors);
  const { blocks } = design;
  const spread = blocks[levels.length];
  const start = new Float64Array(spread.at + 2);
  for (const [index, { counts }] of levels.entries())
    start.set(startBlock(model, blocks[index], counts), blocks[index].at);

  const { posteriors, parameters, converged } = estimateParameters(design, start, options);
  if (priors === undefined) restoreScale(posteriors, parameters);
  const { logLikelihood, means, sds, errors, covariances } = finishFit(
    posteriors,
    parameters,
    false,
    options,
  );
  // A Rasch model has no slope to turn negative, guessing can absorb a flat one, and no slope names an option.
  const verdicts =
    model === "rasch" || model === "3pl" || scores.choices ? judgeItems(arrangeByItem(scores)) : [];
  const items = scores.items.map((name, index) => ({
    name,
    block: blocks[index],
    levels: levels[index],
    parameters: parametersOf(blocks[index], parameters),
    covariance: covariances[index],
    isUnlinked: unlinked[index],
    verdict: verdicts.at(index),
  }));
  if (priors === "none") refuseRunaways(items);

  const [students, count] = [means.length, countParameters(blocks)];
  const [abilityVariance, errorVariance] = [Math.exp(2 * parameters[spread.at]), dot(sds, sds) / students];
  const logSdVariance = covariances[levels.length]?.(spread.at, spread.at);
  const [, top] = extent(levels.flatMap((own) => own.scores));
  const { student = "student", item = "item", score = "correct" } = options;
  const fit: Omit<IrtModel, "notes"> = {
    kind: "irt",
    version: 1,
    model,
    items: items.map((fitted, index) => {
      reportRow(options, "items", index, items.length, PER_REPORT);
      return describeItem(posteriors, fitted, top, Math.sqrt(abilityVariance));
    }),
    pooled: poolItems(posteriors, items),
    variance: abilityVariance,
    varianceSe: logSdVariance ? 2 * abilityVariance * Math.sqrt(logSdVariance) : null,
    abilityLimit: -posteriors.nodes[0],
    logLikelihood,
    logPrior: sum(
      blocks.map((block) => addPriors(block, parametersOf(block, parameters), new Float64Array(block.size))),
    ),
    parameters: count,
    aic: 2 * count - 2 * logLikelihood,
    bic: count * Math.log(students) - 2 * logLikelihood,
    students,
    answers: scores.count,
    reliability: variance(means) / (variance(means) + errorVariance),
    typicalSe: Math.sqrt(errorVariance),
    distribution: describeDistribution(posteriors),
    errors,
    converged,
    columns: {
      student: typeof student === "string" ? student : [...student],
      item,
      score,
      ...copyOptions(options, keptFields()),
    },
  };
  return { ...fit, notes: [...scores.notes, ...noteNoise(fit, scores, levels), ...noteFit(fit)] };
}
