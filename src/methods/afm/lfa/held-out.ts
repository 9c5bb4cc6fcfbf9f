// The default search: splits and merges, each proven on students whom the search did not see.

import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import type { Seed } from "../../../core/random.ts";
import type { Split } from "../../../model/folds.ts";
import { logit } from "../../../numeric/distributions/logit.ts";
import { normalQuantile } from "../../../numeric/distributions/tails.ts";
import { groupRows } from "../../../numeric/grouping.ts";
import { clamp, mean, standardDeviation, sum } from "../../../numeric/summary.ts";
import { countColumns, type Practice, predictChances } from "../design.ts";
import { type AfmSettings, type Training, typicalAbility } from "../estimate.ts";
import {
  type AbilityVariance,
  type AnswerSkills,
  fitAbilityVariance,
  predictSequentially,
  type StudentAnswers,
} from "../proposals/bifactor.ts";
import {
  collectGains,
  FEWEST_JUDGES,
  holdOutStudents,
  isClearGain,
  isLikelyGain,
  proveChanges,
  type Trial,
} from "../proposals/judge.ts";
import type { SkillLog } from "../read.ts";
import {
  type AnswerSet,
  type AnswerSets,
  type LfaChange,
  type LfaOperator,
  listMoves,
  type Move,
  reportMove,
} from "./moves.ts";
import {
  findDistinctMoves,
  type LfaCriterion,
  ModelScorer,
  type ScoredModel,
  type SearchNode,
  type SearchOutcome,
} from "./search.ts";

export interface HeldOutPlan extends AfmSettings, ProgressOptions {
  readonly criterion: LfaCriterion;
  readonly maxChanges: number;
  readonly seed: Seed;
}

/** How many splits, and how many merges, each fold's search puts forward in a round. */
const SHORTLIST = 12;
/** The search ends after so many rounds in a row that prove nothing. */
const PATIENCE = 2;
/** A curve with no finite optimum must not decide the matter by one student's answer. */
const LEAST_CHANCE = 0.005;
/** By chance alone, a parameter gains half a unit of log-likelihood. A fold's search charges four times that. */
const PARAMETER_COST = 2;
/** BIC, unlike AIC, stops nearly every lucky split, so one that it passes needs at most a one-sided test at 5%. */
const MOST_SPLIT_RIVALS = 20;

interface Fold {
  readonly split: Split;
  readonly training: Training;
  readonly scorer: ModelScorer;
  readonly variance: AbilityVariance;
}

/** A fold's fit, and the log-likelihood of its held-out students. */
interface FoldFit {
  readonly model: ScoredModel;
  /** With each answer predicted from the student's earlier ones. */
  readonly sequential: Float64Array;
  /** By the learning curves alone, as in `crossValidateAfm`. */
  readonly byCurves: Float64Array;
}

interface MapState {
  readonly node: SearchNode;
  /** Fitted to all the students. */
  readonly model: ScoredModel;
  readonly fits: readonly FoldFit[];
  /** The changes that may come next, once listed. */
  moves?: Map<string, Move>;
}

function listSkillsOfAnswers(practices: readonly Practice[], answerCount: number): AnswerSkills {
  const entries = sum(practices.map(({ answers }) => answers.length));
  const [answerOf, skillOf] = [new Int32Array(entries), new Int32Array(entries)];
  for (let skill = 0, at = 0; skill < practices.length; at += practices[skill++].answers.length) {
    answerOf.set(practices[skill].answers, at);
    skillOf.fill(skill, at, at + practices[skill].answers.length);
  }
  const { starts, rows } = groupRows(answerOf, answerCount);
  return { skillCount: practices.length, skillStart: starts, skill: rows.map((entry) => skillOf[entry]) };
}

/** The same for a change whatever else has been changed, which may list a merge's skills the other way round. */
const keyOf = (change: LfaChange) =>
  JSON.stringify(change.op === "merge" ? change.skills.toSorted() : { ...change, into: null });

function listChanges({ origin }: SearchNode): LfaChange[] {
  return origin ? [...listChanges(origin.parent), origin.move.change] : [];
}

/**
 * Whether practice on either skill of a merge counts for the other, at the 5% level. Curves that only look alike gain
 * on held-out students too, by the parameters saved. But the log of their likelihood ratio is then about normal, with
 * a mean of minus half its variance, which the students' gains estimate.
 */
function showsTransfer(before: ScoredModel, after: ScoredModel, gains: Float64Array): boolean {
  const se = standardDeviation(gains) * Math.sqrt(gains.length);
  return after.criteria.objective - before.criteria.objective + se ** 2 / 2 > normalQuantile(0.95) * se;
}

class HeldOutSearch {
  readonly start: MapState;
  /** The changes that have been screened. */
  readonly screened = new Set<string>();
  private readonly log: SkillLog;
  private readonly sets: AnswerSets;
  private readonly scorer: ModelScorer;
  private readonly plan: HeldOutPlan;
  private readonly answers: StudentAnswers;
  private readonly folds: readonly Fold[];
  private readonly studentCounts = new Map<AnswerSet, number>();

  constructor(log: SkillLog, sets: AnswerSets, scorer: ModelScorer, root: SearchNode, plan: HeldOutPlan) {
    const { student, studentNames, correct } = log.answers;
    this.log = log;
    this.sets = sets;
    this.scorer = scorer;
    this.plan = plan;
    this.answers = { studentStart: groupRows(student, studentNames.length).starts, correct };
    const skills = this.skillsOf(scorer.start);
    const splits = holdOutStudents(studentNames.length, correct.length, plan.seed);
    this.folds = splits.map((split, done) => {
      reportProgress(plan, "search folds", done, splits.length);
      const training = { used: Uint8Array.from(student, (s) => split.weights[s]), byStudent: true };
      const own = new ModelScorer(log, sets, plan, training);
      const logits = this.predictLogits(own.start, training);
      const variance = fitAbilityVariance(this.answers, split.train, { skills, logits });
      return { split, training, scorer: own, variance };
    });
    const fits = this.folds.map((fold) => this.scoreFold(fold, fold.scorer.start, skills));
    this.start = { node: root, model: scorer.start, fits };
  }

  private practicesOf({ skills }: ScoredModel): Practice[] {
    return skills.map(({ set }) => this.sets.practiceOf(set));
  }

  private skillsOf(model: ScoredModel): AnswerSkills {
    return listSkillsOfAnswers(this.practicesOf(model), this.answers.correct.length);
  }

  /** Each answer's logit for a typical student. */
  private predictLogits(model: ScoredModel, training: Training): Float64Array {
    const { penalty, slip } = this.plan;
    const coefficients = model.coefficients.slice();
    const abilities = coefficients.subarray(countColumns(model.skills.length, slip));
    abilities.fill(typicalAbility(this.log.answers, abilities, penalty, training.used));
    const chances = predictChances(this.log.answers, this.practicesOf(model), coefficients, slip);
    for (let answer = 0; answer < chances.length; answer++)
      chances[answer] = logit(clamp(chances[answer], LEAST_CHANCE, 1 - LEAST_CHANCE));
    return chances;
  }

  private scoreFold({ split, training, variance }: Fold, model: ScoredModel, skills: AnswerSkills): FoldFit {
    const logits = this.predictLogits(model, training);
    const score = (total: number) =>
      predictSequentially(this.answers, split.test, { skills, logits, variance: { ...variance, total } });
    return { model, sequential: score(variance.total), byCurves: score(0) };
  }

  private countStudents(set: AnswerSet): number {
    const { student } = this.log.answers;
    const count = this.studentCounts.get(set) ?? new Set(set.list().map((answer) => student[answer])).size;
    this.studentCounts.set(set, count);
    return count;
  }

  /** Splits and merges that enough students can judge, and that undo nothing: what a change made is never divided or absorbed. */
  movesFrom(state: MapState): Map<string, Move> {
    if (state.moves) return state.moves;
    const { skills } = state.model;
    const made = new Map(listChanges(state.node).map(({ into, op }) => [into, op]));
    const isOpen = ({ change, removed, created }: Move) => {
      if (change.op !== "merge")
        return (
          !made.has(skills[removed[0]].name) &&
          created.every(({ set }) => this.countStudents(set) >= FEWEST_JUDGES)
        );
      return change.skills.every((name) => made.get(name) !== "split");
    };
    // Of two ways to name one split, the first is kept, so one that moves most of the skill goes last.
    const movesMost = ({ created }: Move) =>
      Number(created.length > 1 && created[1].set.size > 2 * created[0].set.size);
    const moves = listMoves(skills, this.sets, ["split", "merge"], FEWEST_JUDGES, this.plan)
      .filter(isOpen)
      .sort((a, b) => movesMost(a) - movesMost(b));
    const distinct = findDistinctMoves(state.model, moves, this.plan);
    state.moves = new Map(
      distinct.map(([, move], done) => {
        reportMove(this.plan, done + 1, distinct.length);
        return [keyOf(move.change), move];
      }),
    );
    return state.moves;
  }

  /** The log-likelihood that a move must gain on the students whom a search sees. A merge may lose some. */
  private barOf({ removed, created }: Move): number {
    return PARAMETER_COST * countColumns(created.length - removed.length, this.plan.slip);
  }

  private beatsLuck(state: MapState, { change }: Move, gains: Float64Array): boolean {
    const rivals = [...this.movesFrom(state).values()].filter((move) => move.change.op === change.op);
    const most = this.plan.criterion === "bic" ? MOST_SPLIT_RIVALS : Infinity;
    if (change.op !== "merge") return isClearGain(gains, Math.min(rivals.length, most));
    // What a split leaves of a skill has been shaped by these same students.
    if (listChanges(state.node).some((made) => made.op === "split" && change.skills.includes(made.skill)))
      return isClearGain(gains, rivals.length * MOST_SPLIT_RIVALS);
    if (isClearGain(gains, rivals.length)) return true;
    const lookAlike = this.folds.map(
      ({ scorer }, fold) =>
        rivals.filter((move) => scorer.estimateGain(state.fits[fold].model, move) > this.barOf(move)).length,
    );
    return Math.round(mean(lookAlike)) <= 1 && isLikelyGain(gains);
  }

  /** Per fold, the changes that look best without its students. */
  shortlist(state: MapState, op: LfaOperator, tried: ReadonlySet<string>): Set<string>[] {
    const moves = [...this.movesFrom(state)].filter(
      ([key, { change }]) => change.op === op && !tried.has(key),
    );
    for (const [key] of moves) this.screened.add(key);
    return this.folds.map(({ scorer }, fold) => {
      const promises = moves.map(([key, move], done) => {
        reportProgress(this.plan, "search", fold * moves.length + done, this.folds.length * moves.length);
        return { key, promise: scorer.estimateGain(state.fits[fold].model, move) - this.barOf(move) };
      });
      const best = promises.sort((a, b) => b.promise - a.promise).slice(0, SHORTLIST);
      return new Set(best.map(({ key }) => key));
    });
  }

  attempt(state: MapState, key: string, shortlists: readonly Set<string>[]): Trial<MapState> | null {
    const { criterion, maxChanges } = this.plan;
    const move = this.movesFrom(state).get(key);
    if (!move || state.node.depth >= maxChanges) return null;
    const model = this.scorer.score(state.model, move);
    if (model.criteria[criterion] >= state.model.criteria[criterion]) return null;
    const skills = this.skillsOf(model);
    const fits = this.folds.map((fold, f) =>
      this.scoreFold(fold, fold.scorer.score(state.fits[f].model, move), skills),
    );
    const isFound = (fold: number) =>
      shortlists[fold].has(key) &&
      fits[fold].model.criteria.objective - state.fits[fold].model.criteria.objective > this.barOf(move);
    const splits = this.folds.map(({ split }) => split);
    const gainsIn = (score: "sequential" | "byCurves") =>
      collectGains(splits, (fold) => (isFound(fold) ? [state.fits[fold][score], fits[fold][score]] : null));
    if (sum(gainsIn("byCurves")) <= 0) return null;
    const depth = state.node.depth + 1;
    const origin = { parent: state.node, model: state.model, move };
    const node = {
      id: depth,
      origin,
      depth,
      skills: model.skills.length,
      criteria: model.criteria,
      isExpanded: true,
    };
    const gains = gainsIn("sequential");
    const isSound = move.change.op !== "merge" || showsTransfer(state.model, model, gains);
    return { state: { node, model, fits }, gains, isProven: isSound && this.beatsLuck(state, move, gains) };
  }
}

export interface HeldOutOutcome extends SearchOutcome {
  /** For each node after the start, each student's gain from its change. */
  readonly gains: readonly Float64Array[];
}

/** Its nodes are the start and the model after each proven change. */
export function searchHeldOut(
  log: SkillLog,
  sets: AnswerSets,
  scorer: ModelScorer,
  plan: HeldOutPlan,
): HeldOutOutcome {
  const { skills, criteria } = scorer.start;
  const root = { id: 0, origin: null, depth: 0, skills: skills.length, criteria, isExpanded: true };
  const untried = {
    nodes: [root],
    gains: [],
    modelsScored: 1,
    stoppedBy: "exhausted",
    wasScreened: false,
  } as const;
  if (log.answers.studentNames.length < FEWEST_JUDGES) return untried;
  const search = new HeldOutSearch(log, sets, scorer, root, plan);
  const proven: Trial<MapState>[] = [];
  const tried = new Set<string>();
  const latest = () => proven.at(-1)?.state ?? search.start;
  for (let fruitless = 0; fruitless < PATIENCE && proven.length < plan.maxChanges; ) {
    const provenBefore = proven.length;
    // Splits go first: what one leaves can still be merged, but a merged skill is never split.
    for (const op of ["split", "merge"] as const) {
      const shortlists = search.shortlist(latest(), op, tried);
      const isCommon = (key: string) =>
        2 * shortlists.filter((keys) => keys.has(key)).length >= shortlists.length;
      const keys = [...new Set(shortlists.flatMap((some) => [...some]))].filter(isCommon);
      proven.push(
        ...proveChanges(latest(), keys, (from, key) => search.attempt(from, key, shortlists), plan),
      );
      for (const key of keys) tried.add(key);
    }
    fruitless = proven.length > provenBefore ? 0 : fruitless + 1;
  }
  return {
    ...untried,
    nodes: [root, ...proven.map(({ state }) => state.node)],
    gains: proven.map(({ gains }) => gains),
    modelsScored: 1 + search.screened.size,
    stoppedBy: proven.length < plan.maxChanges ? "exhausted" : "maxChanges",
  };
}
