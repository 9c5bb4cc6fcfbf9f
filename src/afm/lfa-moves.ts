import { quote } from "../core/wording.ts";
import { splitSkills } from "../responses/skill-cells.ts";
import { type AnswerSet, type AnswerSets, addTags, subtractTags } from "./lfa-sets.ts";
import type { LfaChange, LfaOperation, LfaOperator } from "./lfa-types.ts";

export interface Skill {
  readonly name: string;
  readonly set: AnswerSet;
  /** Whether it came from a split or an add that made the criterion worse. */
  readonly isUnproven?: boolean;
}

/** An operation on a model: the positions of the skills that it removes, and the skills that it creates. */
export interface Move {
  readonly change: LfaChange;
  readonly removed: readonly number[];
  readonly created: readonly Skill[];
}

const LONGEST_NAME = 80;

/** Turns a name that tells a skill's origin into one that is free and short, and that a cell can hold. */
type Namer = (wanted: string) => string;

function createNamer(skills: readonly Skill[], step: number): Namer {
  const taken = new Set(skills.map(({ name }) => name));
  return (wanted) => {
    let name = wanted.length > LONGEST_NAME ? `new skill ${step}` : wanted.replace(/~(?=~|$)|^~/g, "-");
    while (taken.has(name)) name += "'";
    return name;
  };
}

/** A split moves the answers of one skill that have a factor value to a new skill. */
function listSplits(skills: readonly Skill[], sets: AnswerSets, nameFor: Namer): Move[] {
  return skills.flatMap(({ name, set }, position) =>
    sets.divide(set).map(({ factor, value, having, lacking }): Move => {
      const into = nameFor(`${name}*${factor}=${value}`);
      const created = [
        { name, set: lacking },
        { name: into, set: having },
      ];
      return { change: { op: "split", skill: name, factor, value, into }, removed: [position], created };
    }),
  );
}

/** An add gives every answer that has a factor value one more skill. */
function listAdds(sets: AnswerSets, nameFor: Namer): Move[] {
  return sets.divide(sets.everything).map(({ factor, value, having }) => {
    const into = nameFor(`${factor}=${value}`);
    return {
      change: { op: "add", factor, value, into },
      removed: [],
      created: [{ name: into, set: having }],
    };
  });
}

/**
 * A merge makes one skill of two, so that practice on either counts for both. Unproven skills stay apart:
 * merging would refund their parameters, and the search could then shuffle steps between skills for free
 * until chance made some arrangement look better.
 */
function listMerges(skills: readonly Skill[], sets: AnswerSets, nameFor: Namer): Move[] {
  const proven = [...skills.entries()].filter(([, { isUnproven }]) => !isUnproven);
  return proven.flatMap(([j, second], count) =>
    proven.slice(0, count).map(([i, first]): Move => {
      const into = nameFor(`${first.name}+${second.name}`);
      const created = [{ name: into, set: sets.union(first.set, second.set) }];
      return { change: { op: "merge", skills: [first.name, second.name], into }, removed: [i, j], created };
    }),
  );
}

export function markUnproven(move: Move): Move {
  if (move.change.op === "merge") return move;
  return { ...move, created: move.created.map((skill) => ({ ...skill, isUnproven: true })) };
}

/**
 * Every move from a model, except those that would give it two skills with the same answers.
 * @param step - The move's number on its path from the start.
 */
export function listMoves(
  skills: readonly Skill[],
  sets: AnswerSets,
  operators: readonly LfaOperator[],
  step: number,
): Move[] {
  const nameFor = createNamer(skills, step);
  const positionOf = new Map(skills.map(({ set }, position) => [set, position]));
  const makesTwin = ({ removed, created }: Move) =>
    created.some(({ set }) => {
      const twin = positionOf.get(set);
      return twin !== undefined && !removed.includes(twin);
    });
  return [
    ...(operators.includes("split") ? listSplits(skills, sets, nameFor) : []),
    ...(operators.includes("merge") ? listMerges(skills, sets, nameFor) : []),
    ...(operators.includes("add") ? listAdds(sets, nameFor) : []),
  ].filter((move) => !makesTwin(move));
}

/** The skills after a move: those that it keeps, then those that it creates. */
export function applyMove(skills: readonly Skill[], { removed, created }: Move): Skill[] {
  return [...skills.filter((_, position) => !removed.includes(position)), ...created];
}

/** The same for all models that group the answers in the same way. */
export function modelKey(skills: readonly Skill[]): number {
  return skills.reduce((key, { set }) => addTags(key, set.tag), 0);
}

export function keyAfterMove(key: number, skills: readonly Skill[], { removed, created }: Move): number {
  const kept = removed.reduce((rest, position) => subtractTags(rest, skills[position].set.tag), key);
  return addTags(kept, modelKey(created));
}

/** The skills of one step after some changes, given its cell at the start and its factor values. */
export function replayChanges(
  cell: string,
  changes: readonly LfaChange[],
  valueFor: (factor: string) => string | null,
) {
  const skills = new Set(splitSkills(cell));
  for (const change of skills.size > 0 ? changes : []) {
    if (change.op === "merge") {
      if (change.skills.filter((skill) => skills.delete(skill)).length > 0) skills.add(change.into);
    } else if (
      valueFor(change.factor) === change.value &&
      (change.op === "add" || skills.delete(change.skill))
    ) {
      skills.add(change.into);
    }
  }
  return [...skills].sort();
}

function wordChange(change: LfaChange): string {
  if (change.op === "merge") return `Merge ${quote(change.skills[0])} with ${quote(change.skills[1])}`;
  const steps = `the steps where ${quote(change.factor)} is ${quote(change.value)}`;
  return change.op === "add" ? `Add a skill to ${steps}` : `Split off from ${quote(change.skill)} ${steps}`;
}

export function describeChange(change: LfaChange): LfaOperation {
  return { ...change, description: `${wordChange(change)}, making ${quote(change.into)}` };
}
