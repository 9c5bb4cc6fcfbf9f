// Which question a student should get next, and why.

import { CausalError } from "../../core/error.ts";
import type { Note } from "../../core/note.ts";
import { aCount, aNumber, once, oneOf, optional, parseOptions } from "../../core/schema.ts";
import { type Seed, type SeedOptions, seedField } from "../../core/seed.ts";
import { gather, rowsWhere } from "../../numeric/grouping.ts";
import { gatherCodes, sortedOrder } from "../../numeric/order.ts";
import type { BktState } from "../bkt/state.ts";
import { type Aim, type AimSettings, createAim, type StopCode } from "./aims.ts";
import type { Engine, Forecast, Verdict } from "./engines/engine.ts";
import { checkCandidates, readJudging, standingFields } from "./live.ts";
import { engineOf, itemOfRow, openLearner } from "./state.ts";
import type { LearnerCandidate, LearnerModel, LearnerState, StandingOptions } from "./types.ts";

export interface ChooseNextOptions extends StandingOptions, SeedOptions {
  /** To reach mastery, to refresh what has faded, or to learn where the student stands. Default "practice". */
  readonly aim?: "practice" | "review" | "measure";
  /**
   * In practice and review, the chance of a right answer that is preferred among a skill's items. By default BKT takes
   * the item that teaches and proves the most, by its rates under `learnBy` and `guessSlipBy`, and other models aim at 0.7,
   * or at the chance on a typical item if that is lower and the student is not stuck.
   */
  readonly target?: number;
  /** In practice, a stuck skill comes last, and is not offered at all once it has had this many answers. Default 30. */
  readonly patience?: number;
  /**
   * In measuring, the standard error at which to stop. Under IRT it is that of ability, by default 0.3 of the students'
   * standard deviation. Otherwise it is √(known (1 - known) / (answers + 1)) on each skill, by default 0.2.
   */
  readonly se?: number;
  /** In measuring, stop in any case once the state holds this many answers. */
  readonly maxAnswers?: number;
}

export interface NextChoice<Candidate = LearnerCandidate> {
  readonly kind: "nextChoice";
  /** One of the candidates, or null if there is nothing to do. */
  readonly choice: Candidate | null;
  /** Why there is no choice; null if there is one. */
  readonly stop: StopCode | null;
  readonly reason: string;
  /** The candidates that serve the aim, best first, by their `index` among those given. */
  readonly ranking: readonly { readonly index: number; readonly pCorrect: number }[];
  /** The candidates' skills on which the student is stuck, and needs something other than more questions. */
  readonly stuck: readonly string[];
  /** The earliest time at which one of the candidates' skills falls, or fell, due. */
  readonly dueAt: number | null;
  readonly notes: readonly Note[];
}

const choiceFields = /* @__PURE__ */ once(() => ({
  ...standingFields(),
  ...seedField(),
  aim: optional(oneOf("practice", "review", "measure"), "practice"),
  target: optional(aNumber({ above: 0, below: 1 })),
  patience: optional(aCount()),
  se: optional(aNumber({ above: 0 })),
  maxAnswers: optional(aCount()),
}));

function refuseIdle(options: ChooseNextOptions, aim: AimSettings["aim"]): void {
  const idle = {
    practice: ["se", "maxAnswers"],
    review: ["se", "maxAnswers", "patience"],
    measure: ["target", "patience"],
  } as const;
  const name = idle[aim].find((option) => options[option] !== undefined);
  if (name)
    throw new CausalError(
      "invalid-option",
      `With the aim "${aim}", the option ${name} has no use. Leave it out.`,
    );
}

/** FNV-1a. Ties are broken by name, not by a stream of draws, so that the order of the candidates does not matter. */
function hashText(text: string, from: number): number {
  let hash = from;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 16777619);
  return hash ^ (hash >>> 15);
}

/** The item just answered comes after all others, even those of a stuck skill. */
const JUST_SEEN = 2;

/** The places of the candidates that serve the aim, best first. */
function rank(
  engine: Engine,
  state: LearnerState,
  candidates: readonly LearnerCandidate[],
  forecasts: readonly Forecast[],
  aim: Aim,
  seed: Seed,
): Int32Array {
  const { lastItems, answers } = state;
  const recencies = new Map(lastItems.map((item, at) => [item, lastItems.length - at]));
  const salt = hashText(`${seed} ${answers}`, 0x811c9dc5);
  const [tier, cost, recency, misfit, lot] = Array.from(
    { length: 5 },
    () => new Float64Array(forecasts.length),
  );
  const serving = rowsWhere(forecasts.length, (index) => {
    const forecast = forecasts[index];
    const item = itemOfRow(engine, candidates[index]) ?? "";
    const worth = aim.weigh(forecast, item);
    if (!worth) return false;
    tier[index] = item === lastItems[0] ? JUST_SEEN : Number(worth.isLastResort);
    cost[index] = -worth.value;
    recency[index] = recencies.get(item) ?? 0;
    misfit[index] = aim.misfit(forecast);
    lot[index] = hashText(item || forecast.skills.join(), salt);
    return true;
  });
  // Lower is better. Each sort keeps the order of ties, so the key that counts most comes last.
  return [lot, misfit, recency, cost, tier].reduce(
    (order, key) => gatherCodes(order, sortedOrder(gather(key, order))),
    serving,
  );
}

function latestTime(forecasts: readonly Forecast[]): number | null {
  let latest: number | null = null;
  for (const { time } of forecasts) if (time !== null) latest = Math.max(latest ?? time, time);
  return latest;
}

/**
 * Chooses a student's next question among the candidates, or says that there is nothing to do.
 *
 * - "practice" takes the unmastered skill with the most to gain, and stops when all are mastered or stuck.
 * - "review" takes the skill that has been due the longest. It needs the present: `time`, or the candidates' own.
 * - "measure" takes the most informative question, and stops at a precision. Under IRT this is an adaptive test.
 *
 * Within a skill it takes an item not seen lately, and never the one just answered if another will do.
 *
 * @remarks
 * `seed` breaks ties. To offer a stuck skill again after help, raise `patience`. Practice also gives up on a skill
 * that ten right answers running have not mastered, unless under BKT ten more would. IRT never offers an item twice. Outside IRT, "measure" by
 * default stops after six answers on a skill at most.
 *
 * @example
 * ```ts
 * const model = fitBkt(log);
 * const questions = [{ item: "q8", skill: "fractions" }, { item: "q9", skill: "area" }];
 * const { choice, reason } = chooseNext(model, startLearner(model), questions);
 * ```
 */
export function chooseNext<Candidate extends LearnerCandidate>(
  model: LearnerModel,
  state: LearnerState | BktState,
  candidates: readonly Candidate[],
  options: ChooseNextOptions = {},
): NextChoice<Candidate> {
  const engine = engineOf(model);
  const opened = openLearner(model, state);
  const view = engine.view(opened.memory);
  checkCandidates(candidates);
  const settings = parseOptions("chooseNext", options, choiceFields());
  refuseIdle(options, settings.aim);
  const stated = readJudging(engine, settings);
  const forecasts = candidates.map((candidate) => view.forecast(candidate, stated.time));
  const judging = { ...stated, time: stated.time ?? latestTime(forecasts) };
  if (settings.aim === "review" && engine.forgets && judging.time === null && candidates.length > 0)
    throw new CausalError("missing-value", "What is due depends on the present. Give it as the option time.");
  const verdicts = new Map<string, Verdict>();
  for (const { skills } of forecasts)
    for (const skill of skills) if (!verdicts.has(skill)) verdicts.set(skill, view.judge(skill, judging));
  const situation = {
    verdicts,
    trait: view.trait,
    forgets: engine.forgets,
    hasKnownState: engine.family === "bkt",
    answers: opened.answers,
    inARow: settings.inARow,
  };
  const aim = createAim(situation, settings);
  const order = rank(engine, opened, candidates, forecasts, aim, settings.seed);
  const standings = Array.from(verdicts.values(), ({ standing }) => standing);
  const dueAt = standings.reduce((first, standing) => Math.min(first, standing.dueAt ?? first), Infinity);
  const best = order.at(0);
  return {
    kind: "nextChoice",
    choice: best === undefined ? null : candidates[best],
    ...(best === undefined ? aim.stop() : { stop: null, reason: aim.explain(forecasts[best]) }),
    ranking: Array.from(order, (index) => ({ index, pCorrect: forecasts[index].pCorrect })),
    stuck: standings
      .filter(({ stuck }) => stuck)
      .map(({ skill }) => skill)
      .sort(),
    dueAt: dueAt === Infinity ? null : dueAt,
    notes: [],
  };
}
