import { CausalError } from "../../../core/error.ts";
import { checkNumber, checkOptions } from "../../../core/options.ts";
import { withAnswerColumns } from "../../../data/responses/per-answer.ts";
import type { Data, Table } from "../../../data/table/types.ts";
import { quantile } from "../../../numeric/summary.ts";
import { readMastery } from "../mastery.ts";
import { type BktLogOptions, LOG_OPTION_KEYS, readForModel } from "../predict.ts";
import { type ActionLog, predictAnswers } from "../walk.ts";
import { walkWithHindsight } from "./hindsight.ts";
import { durationsBySkill } from "./neutral.ts";
import type { AnyBktModel } from "./types.ts";

export interface BktBehaviorOptions extends BktLogOptions {
  /** An answer given with P(known) at least this is practice after mastery. Default 0.95. */
  readonly mastery?: number;
  /** A hint asked for with P(known) at least this was not needed. Default 0.8. */
  readonly confident?: number;
  /** A shorter `duration` is too quick for thought. Default: a fifth of the skill's median in this log. */
  readonly rapidBelow?: number;
  /** A longer `duration` is an idle spell. Default: ten times the skill's median in this log. */
  readonly idleAbove?: number;
}

export const BEHAVIOR_KEYS = [...LOG_OPTION_KEYS, "mastery", "confident", "rapidBelow", "idleAbove"] as const;

const RAPID_SHARE = 0.2;
const IDLE_MULTIPLE = 10;
/** A quick answer is a guess only if the skill was more likely unknown than known. */
const UNSURE = 0.5;

/** For each answer, the median duration of its slowest skill. */
function usualDurations(actions: ActionLog): Float64Array {
  const { count, skillStart, skill } = actions.responses;
  const medians = durationsBySkill(actions).map((list) => (list.length > 0 ? quantile(list, 0.5) : 0));
  return new Float64Array(count).map((_, answer) =>
    skill
      .subarray(skillStart[answer], skillStart[answer + 1])
      .reduce((most, own) => Math.max(most, medians[own]), 0),
  );
}

function readLimits(
  { rapidBelow, idleAbove, confident = 0.8, mastery }: BktBehaviorOptions,
  actions: ActionLog,
) {
  for (const [name, limit] of Object.entries({ rapidBelow, idleAbove })) {
    if (limit === undefined) continue;
    checkNumber(name, limit, { above: 0 });
    if (!actions.durations)
      throw new CausalError(
        "invalid-option",
        `${name} needs the option duration, a column of response times.`,
      );
  }
  return {
    rapidBelow,
    idleAbove,
    mastery: readMastery(mastery),
    confident: checkNumber("confident", confident, { above: 0, below: 1 }),
  };
}

/** Each behavior as 1 or 0 per answer; NaN where it cannot be judged. Those that the log cannot show are left out. */
function flagBehavior(
  actions: ActionLog,
  known: Float64Array,
  options: BktBehaviorOptions,
): Record<string, Float64Array> {
  const { rapidBelow, idleAbove, mastery, confident } = readLimits(options, actions);
  const { durations, hints } = actions;
  const { rows } = actions.responses;
  const judge = (recorded: Float64Array | null, holds: (answer: number, row: number) => boolean) =>
    known.map((value, answer) => {
      const isJudged = !Number.isNaN(value) && (recorded === null || recorded[rows[answer]] >= 0);
      return isJudged ? Number(holds(answer, rows[answer])) : Number.NaN;
    });
  const flags: Record<string, Float64Array> = {
    afterMastery: judge(null, (answer) => known[answer] >= mastery),
  };
  if (hints) flags.needlessHelp = judge(hints, (answer, row) => hints[row] > 0 && known[answer] >= confident);
  if (!durations) return flags;
  const usual = usualDurations(actions);
  flags.rapidGuess = judge(durations, (answer, row) => {
    const isRapid = durations[row] < (rapidBelow ?? RAPID_SHARE * usual[answer]);
    return isRapid && known[answer] < UNSURE && !(hints && hints[row] > 0);
  });
  flags.idle = judge(
    durations,
    (answer, row) => durations[row] > (idleAbove ?? (IDLE_MULTIPLE * usual[answer] || Infinity)),
  );
  return flags;
}

/** In hindsight, per answer: P(some skill was unknown) if it was right, P(all were known) if it was wrong. */
function judgeLuck(model: AnyBktModel, actions: ActionLog, unknown: "error" | "skip") {
  const { count, correct } = actions.responses;
  const known = new Float64Array(count).fill(Number.NaN);
  walkWithHindsight(model, actions, unknown, ({ answer }, { withOwn }) => {
    known[answer] = Number.isNaN(known[answer]) ? withOwn : Math.min(known[answer], withOwn);
  });
  return {
    pGuess: known.map((value, answer) => correct[answer] * (1 - value)),
    pSlip: known.map((value, answer) => (1 - correct[answer]) * value),
  };
}

/** Everything that the model says about each answer of a log. */
export function judgeAnswers(model: AnyBktModel, log: Data, options: BktBehaviorOptions) {
  const { actions, unknown, columns } = readForModel(model, log, options);
  const traced = predictAnswers(model, actions, unknown);
  const flags = flagBehavior(actions, traced.knownBefore, options);
  return { actions, unknown, columns, traced, luck: judgeLuck(model, actions, unknown), flags };
}

/**
 * Looks back on a log: the columns of `predictBkt`, then `pGuess` and `pSlip`, the probability that the action was
 * a guess or a slip. These two use its own answer and up to two later ones, so they are no predictions.
 * Then come flags of 0 or 1: `afterMastery`; with `hints`, `needlessHelp`; with `duration`, `rapidGuess` and `idle`.
 */
export function explainBkt(model: AnyBktModel, log: Data, options: BktBehaviorOptions = {}): Table {
  checkOptions("explainBkt", options, BEHAVIOR_KEYS);
  const { actions, traced, luck, flags } = judgeAnswers(model, log, options);
  return withAnswerColumns(log, actions.responses, { ...traced, ...luck, ...flags });
}
