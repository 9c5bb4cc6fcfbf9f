// A skill is known by the answers that it covers, whatever its name and however it was reached. Sets of
// answers, and models, are told apart by sums of random 52-bit tags (Zobrist 1970).
import { createRandom } from "../core/random.ts";
import { rowNumbers } from "../numeric/grouping.ts";
import type { SparseFit } from "../numeric/sparse-newton.ts";
import type { Factor } from "./lfa-factors.ts";
import { type Answers, createPractice, type Practice } from "./practice.ts";

const HALF_TAG = 2 ** 26;
const TAG_RANGE = 2 ** 52;

export function addTags(a: number, b: number): number {
  return a + b < TAG_RANGE ? a + b : a + b - TAG_RANGE;
}

export function subtractTags(a: number, b: number): number {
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
  /** Its fit as a lone skill, given the starting model's abilities. */
  alone?: SparseFit;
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
