// From forecasts beside outcomes to an evaluation, overall and by group.
import { CausalError } from "../core/error.ts";
import type { Note } from "../core/note.ts";
import { checkNames, checkNumber } from "../core/options.ts";
import type { Seed } from "../core/random.ts";
import { listWords, quote } from "../core/wording.ts";
import { readLabels } from "../data/table/read.ts";
import type { Data } from "../data/table/types.ts";
import type { Forecasts } from "./forecaster.ts";
import type { Population } from "./population.ts";
import { type ForecastScores, type Measure, scoreForecasts, type Verdict } from "./scores.ts";

export interface ScoringOptions {
  /** Roster columns, such as gender or disability, for each of whose levels the scores are repeated. Default none. */
  readonly groups?: readonly string[];
  /** How many students staff can contact: those at the highest risk. Default: a tenth. */
  readonly contact?: number;
  /** Default 0. */
  readonly seed?: Seed;
}

export interface GroupScores extends ForecastScores {
  readonly variable: string;
  /** Null for the students who have no value. */
  readonly level: string | null;
  /** The ways in which the forecasts clearly serve this group worse, in words. */
  readonly concerns: readonly string[];
}

export interface StudyEvaluation {
  readonly kind: "studyEvaluation";
  readonly method: "newTerm" | "crossValidation";
  readonly outcome: string;
  readonly passFail: boolean;
  readonly goal: number | null;
  readonly overall: ForecastScores;
  readonly groups: readonly GroupScores[];
  readonly notes: readonly Note[];
}

export interface Evaluated {
  readonly method: StudyEvaluation["method"];
  readonly outcome: string;
  readonly goal: number | null;
  readonly table: Data;
  readonly population: Population;
  /** The forecasts to use for a roster row. */
  readonly forecastsOf: (row: number) => Forecasts;
  readonly notes: readonly Note[];
}

const MOST_GROUP_LEVELS = 50;
const FEWEST_FOR_CONCERN = 20;

function judge({ population, goal, forecastsOf }: Evaluated, contact: number): Verdict[] {
  const verdicts = Array.from(population.rows, (row) => {
    const { predicted, risks, intervalOf } = forecastsOf(row);
    const [low, high] = intervalOf(row);
    const outcome = population.outcome[row];
    return {
      outcome,
      predicted: predicted[row],
      isCovered: low <= outcome && outcome <= high,
      risk: risks?.[row] ?? null,
      hasMissed: outcome < (goal ?? -Infinity),
    };
  });
  const contacted = new Set(verdicts.toSorted((a, b) => (b.risk ?? 0) - (a.risk ?? 0)).slice(0, contact));
  return verdicts.map((verdict) => ({ ...verdict, isContacted: contacted.has(verdict) }));
}

function findConcerns(group: ForecastScores, overall: ForecastScores): string[] {
  if (group.rows < FEWEST_FOR_CONCERN) return [];
  const isBelow = (own: Measure | null, standard: number | null | undefined) =>
    own !== null && own.interval[1] < (standard ?? -Infinity);
  const concerns: [boolean, string][] = [
    [group.missed !== null && group.missed.interval[0] > (group.meanRisk ?? 1), "risk is understated"],
    [isBelow(group.missed, group.meanRisk), "risk is overstated"],
    [isBelow(group.auc, overall.auc?.estimate), "students are ranked less well"],
    [isBelow(group.recall, overall.recall?.estimate), "fewer of those who miss the goal are contacted"],
    [isBelow(group.coverage, 0.9), "intervals are too narrow"],
  ];
  return concerns.filter(([holds]) => holds).map(([, text]) => text);
}

function splitByLevel({ table, population }: Evaluated, verdicts: readonly Verdict[], variable: string) {
  const { codes, levels } = readLabels(table, variable);
  if (levels.length > MOST_GROUP_LEVELS) {
    throw new CausalError(
      "limit-exceeded",
      `The group column ${quote(variable)} has ${levels.length} levels, and at most ${MOST_GROUP_LEVELS} are allowed. Put its values into bands.`,
    );
  }
  return [...levels.keys(), -1]
    .map((code) => ({
      variable,
      level: levels[code] ?? null,
      members: verdicts.filter((_, i) => codes[population.rows[i]] === code),
    }))
    .filter(({ members }) => members.length > 0);
}

export function describeEvaluation(
  evaluated: Evaluated,
  { groups: columns = [], contact, seed }: ScoringOptions,
): StudyEvaluation {
  const { method, outcome, goal, population } = evaluated;
  const { passFail, rows } = population;
  const verdicts = judge(
    evaluated,
    checkNumber("contact", contact ?? Math.ceil(rows.length / 10), { atLeast: 1, whole: true }),
  );
  const overall = scoreForecasts(verdicts, passFail, seed);
  const groups = checkNames("groups", columns)
    .flatMap((variable) => splitByLevel(evaluated, verdicts, variable))
    .map(({ variable, level, members }) => {
      const scores = scoreForecasts(members, passFail, seed);
      return { variable, level, ...scores, concerns: findConcerns(scores, overall) };
    });
  const notes = groups
    .filter(({ concerns }) => concerns.length > 0)
    .map(({ variable, level, concerns }) => ({
      code: "group-concern",
      message: `Where ${quote(variable)} is ${level === null ? "missing" : quote(level)}, ${listWords(concerns)}.`,
    }));
  const noGoal = {
    code: "no-goal",
    message: "There is no goal, so the scores of risk and contact are null.",
  };
  return {
    kind: "studyEvaluation",
    method,
    outcome,
    passFail,
    goal,
    overall,
    groups,
    notes: [...notes, ...(goal === null ? [noGoal] : []), ...evaluated.notes],
  };
}
