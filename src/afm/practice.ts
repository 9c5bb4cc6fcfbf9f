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

export function countRights({ rights }: Practice): number {
  let total = 0;
  for (let run = 0; run < rights.length; run++) total += rights[run];
  return total;
}

/** Whether no answer has two skills, given that each has at least one. */
export function hasOneSkillEach(answers: Answers, practices: readonly Practice[]): boolean {
  return practices.reduce((total, practice) => total + practice.answers.length, 0) === answers.row.length;
}

/** Whether any student meets the skill a second time, without which it has no slope. */
export function isRepeated(practice: Practice): boolean {
  return practice.answers.length > practice.students.length;
}
