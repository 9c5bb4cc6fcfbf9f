// Best-first search over skill models.

import { type ProgressOptions, reportProgress } from "../../../core/progress.ts";
import { maximizeLogistic } from "../../../model/sparse-glm.ts";
import type { Maximum } from "../../../numeric/optimize/maximize.ts";
import { type Answers, createPractice, type Practice, predictChances } from "../design.ts";
import {
  type AfmSettings,
  createSkillFitter,
  informationCriteria,
  poseAfm,
  practiceInTraining,
  solveAfm,
  type Training,
} from "../estimate.ts";
import type { SkillLog } from "../read.ts";
import type { FitCriteria } from "../types.ts";
import {
  type AnswerSet,
  type AnswerSets,
  applyMove,
  keyAfterMove,
  type LfaOperator,
  listMoves,
  type Move,
  markUnproven,
  modelKey,
  reportMove,
  type Skill,
} from "./moves.ts";

export type LfaCriterion = "bic" | "aic";
export type StopReason = "exhausted" | "patience" | "maxModels" | "maxChanges";

/** The last step's gain is counted, so the error in a criterion is far below this. */
const TOLERANCE = 1e-4;

export interface ScoredModel {
  readonly skills: readonly Skill[];
  readonly coefficients: Float64Array;
  readonly criteria: FitCriteria;
}

/** Fits the models of a search, each from its parent's estimates, to all the answers or to those of `training`. */
export class ModelScorer {
  readonly start: ScoredModel;
  private readonly answers: Answers;
  private readonly sets: AnswerSets;
  private readonly settings: AfmSettings;
  private readonly fitSkill: ReturnType<typeof createSkillFitter>;
  private readonly startPredictions: Float64Array;
  private readonly training?: Training;
  /** Each set's fit as a lone skill, given the starting model's abilities. */
  private readonly loneFits = new Map<AnswerSet, Maximum>();

  constructor(
    { answers, skillNames, practices }: SkillLog,
    sets: AnswerSets,
    settings: AfmSettings,
    training?: Training,
  ) {
    this.training = training;
    this.answers = answers;
    this.sets = sets;
    this.settings = settings;
    const skills = skillNames.map((name, k) => ({ name, set: sets.of(() => practices[k].answers) }));
    const problem = poseAfm(answers, practices, settings, training);
    const fit = solveAfm(problem);
    const { coefficients } = fit;
    this.start = {
      skills,
      coefficients,
      criteria: informationCriteria(fit, problem.parameters, answers.row.length),
    };
    const abilities = coefficients.subarray(problem.likelihood.arrow.columns);
    this.fitSkill = createSkillFitter(abilities, settings.penalty === "datashop");
    this.startPredictions = predictChances(answers, practices, coefficients, settings.slip);
  }

  /** Most sets that are only screened are never scored, so their answers are not kept. */
  private fitAlone(set: AnswerSet): Maximum {
    const fit = this.loneFits.get(set) ?? this.fitSkill(this.practiceInUse(set));
    this.loneFits.set(set, fit);
    return fit;
  }

  private practiceInUse({ practice, list }: AnswerSet): Practice {
    if (this.training) return practiceInTraining(this.answers, practice?.answers ?? list(), this.training);
    return practice ?? createPractice(this.answers, list());
  }

  /** The score test's gain from one more intercept on these answers, in the starting model. */
  private gainOfIntercept(set: AnswerSet): number {
    let residual = 0;
    let information = 1;
    for (const answer of this.sets.practiceOf(set).answers) {
      const p = this.startPredictions[answer];
      residual += this.answers.correct[answer] - p;
      information += p * (1 - p);
    }
    return residual ** 2 / information / 2;
  }

  /** Roughly the log-likelihood that a move gains, from the changed skills alone. */
  estimateGain({ skills }: ScoredModel, { removed, created }: Move): number {
    if (removed.length === 0) return this.gainOfIntercept(created[0].set);
    const total = (some: readonly Skill[]) =>
      some.reduce((sum, { set }) => sum + this.fitAlone(set).logLikelihood, 0);
    return total(created) - total(removed.map((position) => skills[position]));
  }

  /** The parent's estimates, with new skills starting from their lone fits, or from the skills that they replace. */
  private warmStart(parent: ScoredModel, { removed, created }: Move, useLoneFits: boolean): Float64Array {
    const kept = [...parent.skills.keys()].filter((position) => !removed.includes(position));
    const count = kept.length + created.length;
    const abilities = parent.coefficients.subarray(2 * parent.skills.length);
    const start = new Float64Array(2 * count + abilities.length);
    start.set(abilities, 2 * count);
    const inherit = (from: number, to: number) => {
      start[2 * to] = parent.coefficients[2 * from];
      start[2 * to + 1] = parent.coefficients[2 * from + 1];
    };
    kept.forEach(inherit);
    const [largest] = [...removed].sort((a, b) => parent.skills[b].set.size - parent.skills[a].set.size);
    for (const [index, { set }] of created.entries()) {
      if (useLoneFits) start.set(this.fitAlone(set).coefficients, 2 * (kept.length + index));
      else if (removed.length > 0) inherit(largest, kept.length + index);
    }
    return start;
  }

  score(parent: ScoredModel, move: Move): ScoredModel {
    const skills = applyMove(parent.skills, move);
    const problem = poseAfm(
      this.answers,
      skills.map(({ set }) => this.sets.practiceOf(set)),
      this.settings,
      this.training,
    );
    // With slipping the likelihood has several local maxima, and a model must score the same as `fitAfm` gives it.
    const fit = this.settings.slip
      ? solveAfm(problem)
      : maximizeLogistic(problem.likelihood, this.warmStart(parent, move, problem.runs !== null), {
          ...problem.constraints,
          tolerance: TOLERANCE,
        });
    return {
      skills,
      coefficients: fit.coefficients,
      criteria: informationCriteria(fit, problem.parameters, this.answers.row.length),
    };
  }
}

export interface SearchPlan extends ProgressOptions {
  readonly criterion: LfaCriterion;
  readonly operators: readonly LfaOperator[];
  readonly maxModels: number;
  readonly patience: number;
  readonly breadth: number;
  /** What one more skill costs, in units of log-likelihood. */
  readonly skillCost: number;
}

export interface SearchNode {
  readonly id: number;
  readonly origin: { readonly parent: SearchNode; readonly model: ScoredModel; readonly move: Move } | null;
  /** The number of moves from the start. */
  readonly depth: number;
  readonly skills: number;
  readonly criteria: FitCriteria;
  isExpanded: boolean;
}

export interface SearchOutcome {
  readonly nodes: readonly SearchNode[];
  readonly modelsScored: number;
  readonly stoppedBy: StopReason;
  /** Whether some expansion had more children than `breadth`. */
  readonly wasScreened: boolean;
}

const SCREENED_PER_REPORT = 100;

/** The patience of a pass that others will follow. */
const PASS_PATIENCE = 10;

/** What the passes of a search share, so that no model is scored twice. */
interface Search {
  readonly scorer: ModelScorer;
  readonly sets: AnswerSets;
  readonly plan: SearchPlan;
  readonly nodes: SearchNode[];
  readonly nodeOfKey: Map<number, SearchNode>;
  wasScreened: boolean;
}

/** One move for each model that the moves lead to, by that model's key. */
export function findDistinctMoves(
  model: ScoredModel,
  moves: readonly Move[],
  progress: ProgressOptions,
): [number, Move][] {
  const key = modelKey(model.skills);
  const found = new Map<number, Move>();
  for (const [done, move] of moves.entries()) {
    reportMove(progress, done + 1, moves.length);
    const next = keyAfterMove(key, model.skills, move);
    if (!found.has(next)) found.set(next, move);
  }
  return [...found];
}

function mostPromising(moves: [number, Move][], count: number, promiseOf: (move: Move) => number) {
  if (moves.length <= count) return moves;
  return moves
    .map((entry) => ({ entry, promise: promiseOf(entry[1]) }))
    .sort((a, b) => b.promise - a.promise)
    .slice(0, count)
    .map(({ entry }) => entry);
}

function findBest(nodes: Iterable<SearchNode>, criterion: LfaCriterion): SearchNode | undefined {
  let best: SearchNode | undefined;
  for (const node of nodes) if (!best || node.criteria[criterion] < best.criteria[criterion]) best = node;
  return best;
}

/** Few nodes are ever expanded, so estimates are refitted then rather than kept for all. */
function restoreModel(
  scorer: ModelScorer,
  { origin, criteria }: SearchNode,
  criterion: LfaCriterion,
): ScoredModel {
  if (!origin) return scorer.start;
  const hasImproved = criteria[criterion] < origin.parent.criteria[criterion];
  return scorer.score(origin.model, hasImproved ? origin.move : markUnproven(origin.move));
}

function addNode(
  { nodes, nodeOfKey }: Search,
  origin: SearchNode["origin"],
  { skills, criteria }: ScoredModel,
): SearchNode {
  const depth = origin ? origin.parent.depth + 1 : 0;
  const node = { id: nodes.length, origin, depth, skills: skills.length, criteria, isExpanded: false };
  nodes.push(node);
  nodeOfKey.set(modelKey(skills), node);
  return node;
}

/** A node's children. Those that are new get scored, as far as `breadth` and `maxModels` allow. */
function expand(search: Search, parent: SearchNode, operators: readonly LfaOperator[]): SearchNode[] {
  const { scorer, sets, plan, nodes, nodeOfKey } = search;
  const { maxModels, breadth } = plan;
  parent.isExpanded = true;
  const model = restoreModel(scorer, parent, plan.criterion);
  const moves = findDistinctMoves(model, listMoves(model.skills, sets, operators, 0, plan), plan);
  const newMoves = moves.filter(([key]) => !nodeOfKey.has(key));
  search.wasScreened ||= newMoves.length > breadth;
  let screened = 0;
  const promiseOf = (move: Move) => {
    const isDue = ++screened % SCREENED_PER_REPORT === 0;
    reportProgress(isDue ? plan : { signal: plan.signal }, "search", nodes.length, maxModels);
    return scorer.estimateGain(model, move) - plan.skillCost * (move.created.length - move.removed.length);
  };
  for (const [, move] of mostPromising(newMoves, Math.min(breadth, maxModels - nodes.length), promiseOf)) {
    reportProgress(plan, "search", nodes.length, maxModels);
    addNode(search, { parent, model, move }, scorer.score(model, move));
  }
  return moves.flatMap(([key]) => nodeOfKey.get(key) ?? []);
}

/** Best-first search: expands the best model that this pass has reached and not yet expanded, again and again. */
function explore(
  search: Search,
  seeds: readonly SearchNode[],
  operators: readonly LfaOperator[],
  patience: number,
): StopReason {
  const { criterion, maxModels } = search.plan;
  const reached = new Set(seeds);
  const open = new Set(seeds);
  let lowest = Infinity;
  for (let fruitless = 0; ; fruitless++) {
    const parent = findBest(open, criterion);
    if (!parent) return "exhausted";
    if (parent.criteria[criterion] < lowest) [lowest, fruitless] = [parent.criteria[criterion], 0];
    if (fruitless >= patience) return "patience";
    if (search.nodes.length >= maxModels) return "maxModels";
    open.delete(parent);
    for (const child of expand(search, parent, operators)) {
      if (!reached.has(child)) open.add(child);
      reached.add(child);
    }
  }
}

/**
 * An add that gains most at first can bar the way to better splits and merges. So a search that followed one
 * starts over without adds, and then goes on from the best of both.
 */
function exploreWithAndWithoutAdds(search: Search, root: SearchNode): StopReason {
  const { nodes, plan } = search;
  const { operators, criterion, patience } = plan;
  const others = operators.filter((operator) => operator !== "add");
  const brief = Math.min(patience, PASS_PATIENCE);
  const stoppedBy = explore(search, [root], operators, brief);
  if (stoppedBy !== "patience") return stoppedBy;
  const leader = findBest(nodes, criterion);
  const hasAdded = nodes.some(({ origin, isExpanded }) => isExpanded && origin?.move.change.op === "add");
  if (hasAdded && explore(search, [root], others, brief) === "maxModels") return "maxModels";
  const best = findBest(nodes, criterion);
  if (best === leader && patience === brief) return stoppedBy;
  const seeds = nodes.filter((node) => !node.isExpanded || node === best);
  return explore(search, seeds, operators, patience);
}

export function searchModels(scorer: ModelScorer, sets: AnswerSets, plan: SearchPlan): SearchOutcome {
  const search: Search = { scorer, sets, plan, nodes: [], nodeOfKey: new Map(), wasScreened: false };
  const root = addNode(search, null, scorer.start);
  const { operators, patience } = plan;
  const stoppedBy =
    operators.includes("add") && operators.length > 1
      ? exploreWithAndWithoutAdds(search, root)
      : explore(search, [root], operators, patience);
  return {
    nodes: search.nodes,
    modelsScored: search.nodes.length,
    stoppedBy,
    wasScreened: search.wasScreened,
  };
}
