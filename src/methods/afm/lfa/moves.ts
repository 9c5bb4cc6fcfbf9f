// The changes that a search can make to a skill model.

import { type ProgressOptions, reportRow } from "../../../core/progress.ts";
import { createRandom } from "../../../core/random.ts";
import { quote, quoteAll } from "../../../core/wording.ts";
import { splitSkills } from "../../../data/responses/cells.ts";
import { rowNumbers } from "../../../numeric/grouping.ts";
import { sum } from "../../../numeric/summary.ts";
import { type Answers, createPractice, type Practice } from "../design.ts";
import { nameSkill } from "../proposals/proposal.ts";
import type { Factor } from "./factors.ts";

export type LfaOperator = "split" | "add" | "merge";

/** One change to a skill model. `into` names the skill that it creates. */
export type LfaChange = { readonly into: string } & (
  | { readonly op: "split"; readonly skill: string; readonly factor: string; readonly value: string }
  | { readonly op: "add"; readonly factor: string; readonly value: string }
  | { readonly op: "merge"; readonly skills: readonly [string, string, ...string[]] }
);

export type LfaOperation = LfaChange & {
  /** The change in words. */
  readonly description: string;
};

// A skill is known by the answers that it covers, whatever its name and however it was reached. Sets of
// answers, and models, are told apart by sums of random 52-bit tags (Zobrist 1970).

const HALF_TAG = 2 ** 26;
const TAG_RANGE = 2 ** 52;

function addTags(a: number, b: number): number {
  return a + b < TAG_RANGE ? a + b : a + b - TAG_RANGE;
}

function subtractTags(a: number, b: number): number {
  return a >= b ? a - b : a - b + TAG_RANGE;
}

/** The answers of a set that have one value of a factor, and the others. */
interface Division {
  readonly factor: string;
  readonly value: string;
  readonly having: AnswerSet;
  readonly lacking: AnswerSet;
}

/** What is worked out about a set is kept, since most of a model's skills live on in its children. */
export interface AnswerSet {
  readonly tag: number;
  readonly size: number;
  readonly list: () => Int32Array;
  practice?: Practice;
  divisions?: readonly Division[];
  unions?: Map<AnswerSet, AnswerSet>;
}

function uniteSorted(a: Int32Array, b: Int32Array): Int32Array {
  const union = new Int32Array(a.length + b.length);
  let [i, j, size] = [0, 0, 0];
  while (i < a.length && j < b.length) {
    const least = Math.min(a[i], b[j]);
    union[size++] = least;
    if (a[i] === least) i++;
    if (b[j] === least) j++;
  }
  while (i < a.length) union[size++] = a[i++];
  while (j < b.length) union[size++] = b[j++];
  return union.subarray(0, size);
}

/** Hands out one `AnswerSet` per distinct set of answers. */
export class AnswerSets {
  readonly everything: AnswerSet;
  private readonly random = createRandom(0, "answer tags");
  private readonly known = new Map<number, AnswerSet>();
  private readonly answerTags: Float64Array;
  private readonly answers: Answers;
  private readonly factors: readonly Factor[];

  constructor(answers: Answers, factors: readonly Factor[]) {
    this.answers = answers;
    this.factors = factors;
    this.answerTags = new Float64Array(answers.row.length).map(() => this.drawTag());
    this.everything = this.of(() => rowNumbers(answers.row.length));
  }

  private drawTag(): number {
    return this.random.below(HALF_TAG) * HALF_TAG + this.random.below(HALF_TAG);
  }

  private fingerprint(members: Int32Array): number {
    let total = 0;
    for (let at = 0; at < members.length; at++) total = addTags(total, this.answerTags[members[at]]);
    return total;
  }

  private intern(fingerprint: number, size: number, list: () => Int32Array): AnswerSet {
    const set = this.known.get(fingerprint) ?? { tag: this.drawTag(), size, list };
    this.known.set(fingerprint, set);
    return set;
  }

  of(list: () => Int32Array): AnswerSet {
    const members = list();
    return this.intern(this.fingerprint(members), members.length, list);
  }

  practiceOf(set: AnswerSet): Practice {
    set.practice ??= createPractice(this.answers, set.list());
    return set.practice;
  }

  union(a: AnswerSet, b: AnswerSet): AnswerSet {
    a.unions ??= new Map();
    const union =
      a.unions.get(b) ?? this.of(() => uniteSorted(this.practiceOf(a).answers, this.practiceOf(b).answers));
    a.unions.set(b, union);
    return union;
  }

  /** Every way to divide the set by one factor value that leaves neither part empty. */
  divide(set: AnswerSet): readonly Division[] {
    set.divisions ??= this.factors.flatMap((factor) => this.divideBy(this.practiceOf(set).answers, factor));
    return set.divisions;
  }

  private divideBy(members: Int32Array, { name, codes, levels }: Factor): Division[] {
    const { row } = this.answers;
    const sizes = new Int32Array(levels.length);
    const fingerprints = new Float64Array(levels.length);
    for (let at = 0; at < members.length; at++) {
      const code = codes[row[members[at]]];
      if (code < 0) continue;
      sizes[code]++;
      fingerprints[code] = addTags(fingerprints[code], this.answerTags[members[at]]);
    }
    const whole = this.fingerprint(members);
    const select = (code: number, has: boolean) => () =>
      members.filter((answer) => (codes[row[answer]] === code) === has);
    return levels.flatMap((value, code) => {
      if (sizes[code] === 0 || sizes[code] === members.length) return [];
      const having = this.intern(fingerprints[code], sizes[code], select(code, true));
      const lacking = this.intern(
        subtractTags(whole, fingerprints[code]),
        members.length - sizes[code],
        select(code, false),
      );
      return [{ factor: name, value, having, lacking }];
    });
  }
}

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

type Namer = (wanted: string) => string;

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

const MOVES_PER_REPORT = 10_000;

/** Reports now and then on a pass over moves, of which merges grow with the square of the skills. */
export function reportMove(progress: ProgressOptions, done: number, total: number): void {
  reportRow(progress, "listing changes", done, total, MOVES_PER_REPORT);
}

/** For each skill, the earlier ones that at least so many of its students have met. */
function findPartners(practices: readonly Practice[], leastShared: number): number[][] {
  if (leastShared === 0) return practices.map((_, skill) => [...rowNumbers(skill)]);
  const met: number[][] = [];
  const shared = new Int32Array(practices.length);
  return practices.map(({ students }, skill) => {
    const partners: number[] = [];
    shared.fill(0, 0, skill);
    for (const student of students) {
      met[student] ??= [];
      for (const other of met[student]) if (++shared[other] === leastShared) partners.push(other);
      met[student].push(skill);
    }
    return partners.sort((a, b) => a - b);
  });
}

/**
 * A merge makes one skill of two, so that practice on either counts for both. Unproven skills stay apart:
 * merging would refund their parameters, and the search could then shuffle steps between skills for free
 * until chance made some arrangement look better.
 */
function listMerges(
  skills: readonly Skill[],
  sets: AnswerSets,
  nameFor: Namer,
  leastShared: number,
  progress: ProgressOptions,
): Move[] {
  const proven = [...skills.entries()].filter(([, { isUnproven }]) => !isUnproven);
  const partners = findPartners(
    proven.map(([, { set }]) => sets.practiceOf(set)),
    leastShared,
  );
  const total = sum(partners.map(({ length }) => length));
  let done = 0;
  return proven.flatMap(([j, second], place) =>
    partners[place].map((partner): Move => {
      reportMove(progress, ++done, total);
      const [i, first] = proven[partner];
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
 * @param leastShared - How many students must have met both skills of a merge.
 */
export function listMoves(
  skills: readonly Skill[],
  sets: AnswerSets,
  operators: readonly LfaOperator[],
  leastShared = 0,
  progress: ProgressOptions = {},
): Move[] {
  const taken = new Set(skills.map(({ name }) => name));
  const nameFor = (wanted: string) => nameSkill(wanted, taken);
  const positionOf = new Map(skills.map(({ set }, position) => [set, position]));
  const makesTwin = ({ removed, created }: Move) =>
    created.some(({ set }) => {
      const twin = positionOf.get(set);
      return twin !== undefined && !removed.includes(twin);
    });
  return [
    ...(operators.includes("split") ? listSplits(skills, sets, nameFor) : []),
    ...(operators.includes("merge") ? listMerges(skills, sets, nameFor, leastShared, progress) : []),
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

export function wordChange(change: LfaChange): string {
  if (change.op === "merge")
    return `Merge ${quote(change.skills[0])} with ${quoteAll(change.skills.slice(1))}`;
  const steps = `the steps where ${quote(change.factor)} is ${quote(change.value)}`;
  return change.op === "add" ? `Add a skill to ${steps}` : `Split off from ${quote(change.skill)} ${steps}`;
}

export function describeChange(change: LfaChange): LfaOperation {
  return { ...change, description: `${wordChange(change)}, making ${quote(change.into)}` };
}
