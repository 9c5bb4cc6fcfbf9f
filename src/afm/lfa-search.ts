import { type ProgressOptions, reportProgress } from "../core/progress.ts";
import { keyAfterMove, listMoves, type Move, markUnproven, modelKey } from "./lfa-moves.ts";
import type { ModelScorer, ScoredModel } from "./lfa-score.ts";
import type { AnswerSets } from "./lfa-sets.ts";
import type { Lfa, LfaCriterion, LfaOperator } from "./lfa-types.ts";
import type { FitCriteria } from "./types.ts";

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
  readonly stoppedBy: Lfa["stoppedBy"];
  /** Whether some expansion had more children than `breadth`. */
  readonly wasScreened: boolean;
}

/** The moves that lead to models not yet scored, one for each such model, by its key. */
function findNewMoves(
  model: ScoredModel,
  moves: readonly Move[],
  scored: ReadonlySet<number>,
): [number, Move][] {
  const key = modelKey(model.skills);
  const found = new Map<number, Move>();
  for (const move of moves) {
    const next = keyAfterMove(key, model.skills, move);
    if (!scored.has(next) && !found.has(next)) found.set(next, move);
  }
  return [...found];
}

function mostPromising(
  moves: [number, Move][],
  count: number,
  promiseOf: (move: Move) => number,
): [number, Move][] {
  if (moves.length <= count) return moves;
  return moves
    .map((entry) => ({ entry, promise: promiseOf(entry[1]) }))
    .sort((a, b) => b.promise - a.promise)
    .slice(0, count)
    .map(({ entry }) => entry);
}

function bestUnexpanded(nodes: readonly SearchNode[], criterion: LfaCriterion): SearchNode | undefined {
  let best: SearchNode | undefined;
  for (const node of nodes) {
    if (!node.isExpanded && (!best || node.criteria[criterion] < best.criteria[criterion])) best = node;
  }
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

/** Best-first search: scores the children of the best model not yet expanded, again and again. */
export function searchModels(scorer: ModelScorer, sets: AnswerSets, plan: SearchPlan): SearchOutcome {
  const { criterion, maxModels, breadth } = plan;
  const { start } = scorer;
  const nodes: SearchNode[] = [
    {
      id: 0,
      origin: null,
      depth: 0,
      skills: start.skills.length,
      criteria: start.criteria,
      isExpanded: false,
    },
  ];
  const scored = new Set([modelKey(start.skills)]);
  let lowest = start.criteria[criterion];
  let wasScreened = false;
  for (let fruitless = 0; ; fruitless++) {
    const parent = bestUnexpanded(nodes, criterion);
    if (!parent) return { nodes, stoppedBy: "exhausted", wasScreened };
    if (fruitless >= plan.patience) return { nodes, stoppedBy: "patience", wasScreened };
    if (nodes.length >= maxModels) return { nodes, stoppedBy: "maxModels", wasScreened };
    parent.isExpanded = true;
    const model = restoreModel(scorer, parent, criterion);
    const depth = parent.depth + 1;
    const moves = findNewMoves(model, listMoves(model.skills, sets, plan.operators, depth), scored);
    wasScreened ||= moves.length > breadth;
    const promiseOf = (move: Move) => {
      reportProgress({ signal: plan.signal }, "search", nodes.length, maxModels);
      return scorer.estimateGain(model, move) - plan.skillCost * (move.created.length - move.removed.length);
    };
    for (const [key, move] of mostPromising(moves, Math.min(breadth, maxModels - nodes.length), promiseOf)) {
      reportProgress(plan, "search", nodes.length, maxModels);
      const { skills, criteria } = scorer.score(model, move);
      nodes.push({
        id: nodes.length,
        origin: { parent, model, move },
        depth,
        skills: skills.length,
        criteria,
        isExpanded: false,
      });
      scored.add(key);
      if (criteria[criterion] < lowest) [lowest, fruitless] = [criteria[criterion], -1];
    }
  }
}
