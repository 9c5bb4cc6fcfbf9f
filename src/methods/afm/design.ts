// Coefficients are laid out as an intercept and a slope per skill, then with slipping one ceiling
// per skill, then the abilities.

import { sigmoid } from "../../numeric/distributions/logit.ts";
import type { SparseRows } from "../../numeric/sparse/rows.ts";

/** First attempts, sorted by student and then in the order answered. An answer is a position in these arrays. */
export interface Answers {
  readonly studentNames: readonly string[];
  readonly student: Int32Array;
  readonly correct: Uint8Array;
  /** Each answer's row in the log. */
  readonly row: Int32Array;
}

/**
 * The answers that exercise one skill, cut into one run per student. An answer's position in its run is
 * its count of earlier opportunities, so making a practice is what recounts them.
 */
export interface Practice {
  /** In rising order. */
  readonly answers: Int32Array;
  /** Per run: its student, its number of answers, and how many were right. */
  readonly students: Int32Array;
  readonly lengths: Int32Array;
  readonly rights: Int32Array;
  /** The sum of earlier opportunities over the right answers. */
  readonly rightOpportunities: number;
}

export function createPractice({ student, correct, studentNames }: Answers, answers: Int32Array): Practice {
  const most = Math.min(answers.length, studentNames.length);
  const store = new Int32Array(3 * most);
  let runs = 0;
  let rightOpportunities = 0;
  for (let at = 0; at < answers.length; runs++) {
    const first = at;
    const current = student[answers[at]];
    let rights = 0;
    for (; at < answers.length && student[answers[at]] === current; at++) {
      rights += correct[answers[at]];
      rightOpportunities += correct[answers[at]] * (at - first);
    }
    store[runs] = current;
    store[most + runs] = at - first;
    store[2 * most + runs] = rights;
  }
  return {
    answers,
    students: store.subarray(0, runs),
    lengths: store.subarray(most, most + runs),
    rights: store.subarray(2 * most, 2 * most + runs),
    rightOpportunities,
  };
}

/** Whether no answer has two skills, given that each has at least one. */
export function hasOneSkillEach(answers: Answers, practices: readonly Practice[]): boolean {
  return practices.reduce((total, practice) => total + practice.answers.length, 0) === answers.row.length;
}

/** Whether any student meets the skill a second time, without which it has no slope. */
export function isRepeated(practice: Practice): boolean {
  return practice.answers.length > practice.students.length;
}

/** The ceiling's logit before any skill adjusts it: a slip of about 5%. */
export const TYPICAL_CEILING = 3;

export function countColumns(skills: number, slip: boolean): number {
  return (slip ? 3 : 2) * skills;
}

/** The additive factors model as a design matrix, for any number of skills per answer. */
export function afmDesign(answers: Answers, practices: readonly Practice[], slip: boolean): SparseRows {
  const count = answers.row.length;
  const width = countColumns(1, slip);
  const starts = new Int32Array(count + 1);
  for (const practice of practices) {
    for (let at = 0; at < practice.answers.length; at++) starts[practice.answers[at] + 1] += width;
  }
  for (let answer = 0; answer < count; answer++) starts[answer + 1] += starts[answer];
  const entryColumns = new Int32Array(starts[count]);
  const entryValues = new Float64Array(starts[count]).fill(1);
  const next = starts.slice();
  for (let skill = 0; skill < practices.length; skill++) {
    const { answers: own, lengths } = practices[skill];
    for (let run = 0, at = 0; run < lengths.length; run++) {
      for (let opportunity = 0; opportunity < lengths[run]; opportunity++, at++) {
        const entry = next[own[at]];
        next[own[at]] += 2;
        entryColumns[entry] = 2 * skill;
        entryColumns[entry + 1] = 2 * skill + 1;
        entryValues[entry + 1] = opportunity;
      }
    }
  }
  const firstColumn = 2 * practices.length;
  for (let skill = 0; slip && skill < practices.length; skill++) {
    for (const answer of practices[skill].answers) entryColumns[next[answer]++] = firstColumn + skill;
  }
  return {
    columns: countColumns(practices.length, slip),
    groups: answers.studentNames.length,
    group: answers.student,
    starts,
    entryColumns,
    entryValues,
    ceiling: slip ? { firstColumn, offset: TYPICAL_CEILING } : null,
  };
}

/** Writes each answer's logit, apart from any ceiling, to `logits`. */
export function sumLogits(
  student: Int32Array,
  practices: readonly Practice[],
  coefficients: Float64Array,
  columns: number,
  logits: Float64Array,
): void {
  for (let answer = 0; answer < logits.length; answer++)
    logits[answer] = coefficients[columns + student[answer]];
  for (let skill = 0; skill < practices.length; skill++) {
    const { answers, lengths } = practices[skill];
    const intercept = coefficients[2 * skill];
    const slope = coefficients[2 * skill + 1];
    for (let run = 0, at = 0; run < lengths.length; run++) {
      for (let earlier = 0; earlier < lengths[run]; earlier++)
        logits[answers[at++]] += intercept + slope * earlier;
    }
  }
}

/** Each answer's probability of being right, without building the design. */
export function predictChances(
  { student }: Answers,
  practices: readonly Practice[],
  coefficients: Float64Array,
  slip: boolean,
): Float64Array {
  const values = new Float64Array(student.length);
  sumLogits(student, practices, coefficients, countColumns(practices.length, slip), values);
  for (let answer = 0; answer < values.length; answer++) values[answer] = sigmoid(values[answer]);
  if (!slip) return values;
  const ceilings = new Float64Array(values.length).fill(TYPICAL_CEILING);
  for (const [skill, { answers }] of practices.entries()) {
    for (const answer of answers) ceilings[answer] += coefficients[2 * practices.length + skill];
  }
  return values.map((value, answer) => value * sigmoid(ceilings[answer]));
}
