import type { Coding } from "../../../model/frame.ts";
import { termsOfCodings } from "../../../model/frame.ts";
import { termLabel } from "../../../model/terms.ts";
import { gather } from "../../../numeric/grouping.ts";
import { mean, quantile } from "../../../numeric/summary.ts";
import type { BktModel } from "../types.ts";
import type { ActionLog } from "../walk.ts";
import { nameTerms } from "./history.ts";
import type { ContextualBktModel, TimeScale } from "./types.ts";

/** A skill's time scale starts from this many answers' worth of the whole log's. */
const POOLED_ANSWERS = 5;
/** Log times that spread less than this differ only by rounding. */
const LEAST_SPREAD = 1e-6;

/** The recorded durations of each skill of the log. */
export function durationsBySkill({ responses, durations }: ActionLog): number[][] {
  const { skills, skillStart, skill, rows } = responses;
  const lists = skills.map((): number[] => []);
  for (let answer = 0; durations && answer < rows.length; answer++) {
    const duration = durations[rows[answer]];
    if (!(duration >= 0)) continue;
    for (let entry = skillStart[answer]; entry < skillStart[answer + 1]; entry++)
      lists[skill[entry]].push(duration);
  }
  return lists;
}

function findTimeScale(logTimes: readonly number[], pooled: TimeScale, weight: number): TimeScale {
  const count = logTimes.length + weight;
  if (count === 0) return pooled;
  const center = logTimes.reduce((sum, time) => sum + time, weight * pooled.mean) / count;
  const sd = Math.sqrt(
    logTimes.reduce((sum, time) => sum + (time - center) ** 2, weight * pooled.sd ** 2) / count,
  );
  return { mean: center, sd: sd > LEAST_SPREAD ? sd : 0 };
}

/** A standard model in contextual form: it keeps histories and scales times, but no term has any effect yet. */
export function withNeutralContext(
  model: BktModel,
  actions: ActionLog,
  codings: readonly Coding[],
): ContextualBktModel {
  const durations = durationsBySkill(actions);
  const positive = durations.flat().filter((duration) => duration > 0);
  const timeOffset = positive.length > 0 ? quantile(positive, 0.5) / 10 : 1;
  const logTimes = durations.map((list) => list.map((duration) => Math.log(duration + timeOffset)));
  const pooled = findTimeScale(logTimes.flat(), { mean: 0, sd: 0 }, 0);
  const timesOf = new Map(actions.responses.skills.map((skill, index) => [skill, logTimes[index]]));
  const { terms, actionTerms } = nameTerms(termsOfCodings(codings).map(termLabel));
  // The first two terms are the log-odds of the skill's own guess and slip.
  const copying = (source: number) => ({
    intercept: 0,
    slopes: terms.map((_, term) => Number(term === source)),
  });
  const noEvidence = { intercept: 0, slopes: actionTerms.map(() => 0) };
  return {
    kind: "contextualBkt",
    version: 1,
    skills: model.skills.map((skill) => ({
      ...skill,
      time: findTimeScale(timesOf.get(skill.skill) ?? [], pooled, POOLED_ANSWERS),
    })),
    logLikelihood: model.logLikelihood,
    standardLogLikelihood: model.logLikelihood,
    rows: model.rows,
    columns: model.columns,
    form: "weighted",
    ...(model.studentShifts && { studentShifts: model.studentShifts }),
    codings,
    featureMeans: actions.features.map((column) => mean(gather(column, actions.responses.rows))),
    timeOffset,
    limits: { guess: 1, slip: 1, sum: 2 },
    terms,
    guess: copying(0),
    slip: copying(1),
    actionTerms,
    ifRight: noEvidence,
    ifWrong: noEvidence,
    notes: model.notes,
  };
}
