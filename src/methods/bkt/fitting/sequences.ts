// Each skill's distinct answer sequences, with their counts, gathered in prefix trees.

import { CausalError } from "../../../core/error.ts";
import { compareText } from "../../../core/names.ts";
import { readSkillCells } from "../../../data/responses/cells.ts";
import type { Responses } from "../../../data/responses/types.ts";
import { refuseValue } from "../../../data/table/missing.ts";
import { readLabels, readNumbers } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";

/** Answer sequences end to end: sequence s runs from `starts[s]` to `starts[s + 1]`, and `counts[s]` students gave it. */
export interface Sequences {
  readonly answers: Uint8Array;
  readonly starts: Int32Array;
  readonly counts: Float64Array;
}

/** One prefix tree per skill, whose root is the node with the skill's number. Child 0 means none. */
export interface Forest {
  readonly skills: readonly string[];
  /** The child of node n for answer y is at 2n + y. */
  readonly children: Int32Array;
  /** The students whose sequence ends at each node. */
  readonly endings: Float64Array;
  /** No skill has more answers, or more distinct sequences, than these. */
  readonly mostAnswers: number;
  readonly mostSequences: number;
}

function createForest(skills: readonly string[], mostAnswers: number, mostSequences: number): Forest {
  const nodes = skills.length + mostAnswers;
  return {
    skills,
    children: new Int32Array(2 * nodes),
    endings: new Float64Array(nodes),
    mostAnswers,
    mostSequences,
  };
}

/** An answer with several skills joins the sequence of each. */
export function forestOfLog({ skills, studentStart, skillStart, skill, correct }: Responses): Forest {
  const forest = createForest(skills, skill.length, studentStart.length - 1);
  const { children, endings } = forest;
  const reached = Int32Array.from(skills, (_, root) => root);
  const begun = new Int32Array(skills.length);
  let nodes = skills.length;
  for (let student = 0, entry = 0; student + 1 < studentStart.length; student++) {
    let begunCount = 0;
    for (let answer = studentStart[student]; answer < studentStart[student + 1]; answer++) {
      for (; entry < skillStart[answer + 1]; entry++) {
        const root = skill[entry];
        if (reached[root] === root) begun[begunCount++] = root;
        const branch = 2 * reached[root] + correct[answer];
        if (children[branch] === 0) children[branch] = nodes++;
        reached[root] = children[branch];
      }
    }
    while (begunCount > 0) {
      const root = begun[--begunCount];
      endings[reached[root]]++;
      reached[root] = root;
    }
  }
  return forest;
}

/** Reads rows of skill, answers as text and count. Rows that repeat a sequence add up. */
export function forestOfCounts(data: Data, names: { skill: string; answers: string; count: string }): Forest {
  const { codes, lists } = readSkillCells(readLabels(data, names.skill), names.skill);
  const texts = readLabels(data, names.answers);
  const counts = readNumbers(data, names.count);
  const rows = Array.from(codes, (code, row) => {
    const text = texts.levels[texts.codes[row]];
    if (lists[code]?.length !== 1)
      refuseValue(names.skill, row, lists[code]?.join("~~"), "one skill per row");
    if (!/^[01]+$/.test(text))
      refuseValue(names.answers, row, text, 'text of zeros and ones, such as "0110"');
    if (!Number.isSafeInteger(counts[row]) || counts[row] < 1) {
      refuseValue(names.count, row, counts[row], "whole numbers from 1");
    }
    return { skill: lists[code][0], text, count: counts[row] };
  });
  if (rows.length === 0) throw new CausalError("too-few-rows", "The data has no answer sequence.");
  const skills = [...new Set(rows.map(({ skill }) => skill))].sort(compareText);
  const roots = new Map(skills.map((skill, root) => [skill, root]));
  const digits = rows.reduce((sum, { text }) => sum + text.length, 0);
  const forest = createForest(skills, digits, rows.length);
  let nodes = skills.length;
  for (const { skill, text, count } of rows) {
    let node = roots.get(skill) ?? 0;
    for (const digit of text) {
      const branch = 2 * node + Number(digit);
      forest.children[branch] ||= nodes++;
      node = forest.children[branch];
    }
    forest.endings[node] += count;
  }
  return forest;
}

/** Each skill's distinct sequences in dictionary order, which no order of rows or students can change. */
export function listSequences({
  skills,
  children,
  endings,
  mostAnswers,
  mostSequences,
}: Forest): Sequences[] {
  const answers = new Uint8Array(mostAnswers);
  const path = new Uint8Array(mostAnswers);
  const starts = new Int32Array(mostSequences + 1);
  const counts = new Float64Array(mostSequences);
  // Nodes reached by a right answer that wait their turn, each followed by its depth.
  const waiting: number[] = [];
  return skills.map((_, root) => {
    let listed = 0;
    let length = 0;
    for (let node = root, depth = 0; ; depth++) {
      if (endings[node] > 0) {
        for (let at = 0; at < depth; at++) answers[length++] = path[at];
        counts[listed++] = endings[node];
        starts[listed] = length;
      }
      if (children[2 * node + 1] > 0) waiting.push(children[2 * node + 1], depth);
      node = children[2 * node];
      if (node === 0 && waiting.length === 0) break;
      const answer = node === 0 ? 1 : 0;
      if (node === 0) {
        depth = waiting.pop() ?? 0;
        node = waiting.pop() ?? 0;
      }
      path[depth] = answer;
    }
    return {
      answers: answers.slice(0, length),
      starts: starts.slice(0, listed + 1),
      counts: counts.slice(0, listed),
    };
  });
}

/** The sequences of several skills as if they were of one: of every nth student, if they hold over `most` answers. */
export function poolSequences(parts: readonly Sequences[], most: number): Sequences {
  const length = parts.reduce((sum, part) => sum + part.answers.length, 0);
  const stride = Math.ceil(length / most);
  const answers = new Uint8Array(length);
  const starts = [0];
  const counts: number[] = [];
  let waiting = stride - 1;
  for (const part of parts) {
    part.counts.forEach((count, sequence) => {
      const taken = Math.floor((waiting + count) / stride);
      waiting = (waiting + count) % stride;
      if (taken === 0) return;
      const own = part.answers.subarray(part.starts[sequence], part.starts[sequence + 1]);
      answers.set(own, starts[counts.length]);
      starts.push(starts[counts.length] + own.length);
      counts.push(taken);
    });
  }
  return { answers, starts: Int32Array.from(starts), counts: Float64Array.from(counts) };
}

export interface Tally {
  readonly students: number;
  readonly answers: number;
  readonly rightAnswers: number;
}

export function tallySequences({ answers, starts, counts }: Sequences): Tally {
  let students = 0;
  let total = 0;
  let rightAnswers = 0;
  for (let sequence = 0; sequence < counts.length; sequence++) {
    let right = 0;
    for (let at = starts[sequence]; at < starts[sequence + 1]; at++) right += answers[at];
    students += counts[sequence];
    total += counts[sequence] * (starts[sequence + 1] - starts[sequence]);
    rightAnswers += counts[sequence] * right;
  }
  return { students, answers: total, rightAnswers };
}
