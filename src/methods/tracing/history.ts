// What logistic tracing remembers of one student, and the one step that adds an answer to it.

/** How much of its weight an answer keeps after each later one: short, medium and long memory. */
export const DECAYS = [0.5, 0.8, 0.95] as const;

// The slots of one tally. After them come, per decay, a weight, a balance of right over wrong, and a surprise.
export const ATTEMPTS = 0;
export const SUCCESSES = 1;
/** The length of the current run of right answers, or minus that of wrong ones. */
export const STREAK = 2;
/** The sum of each answer less its chance for a typical student. */
export const SURPRISE = 3;
export const FIRST_DECAYED = 4;
export const TALLY_SIZE = 13;

/** Each of the last three answers is a digit in this base: 0 for none, else 1, plus 1 if right, plus 2 if a retry. */
export const ANSWER_KINDS = 5;
export const PATTERNS = 125;

/** A fit keys skills and items by number, and a live tutor by name. It is plain JSON, and holds no weight. */
export interface History<Key> {
  overall: number[];
  skills: Key[];
  /** One for each of `skills`, like `skillTimes`. */
  tallies: number[][];
  skillTimes: (number | null)[];
  /** The items met lately, oldest first. */
  items: Key[];
  /** Attempts, then successes, for each of `items`. */
  itemCounts: number[];
  lastSkills: readonly Key[];
  lastItem: Key | null;
  /** The answers running on `lastItem`. */
  run: number;
  /** The last three answers, the latest in the lowest digit. */
  pattern: number;
  /** The latest time of an answer. */
  time: number | null;
}

/** A question, answered or still to come. With no time, none has passed since the last answer. */
export interface Step<Key> {
  readonly skills: readonly Key[];
  readonly item: Key | null;
  readonly time: number | null;
}

export function emptyTally(): number[] {
  return new Array(TALLY_SIZE).fill(0);
}

export function emptyHistory<Key>(): History<Key> {
  const counts = {
    overall: emptyTally(),
    skills: [],
    tallies: [],
    skillTimes: [],
    items: [],
    itemCounts: [],
  };
  return { ...counts, lastSkills: [], lastItem: null, run: 0, pattern: 0, time: null };
}

/** Whether the step is another try at the item that the student has just answered. */
export function isRetry<Key>({ lastItem }: History<Key>, { item }: Step<Key>): boolean {
  return item !== null && item === lastItem;
}

export function wasRight({ overall }: History<unknown>): boolean {
  return overall[STREAK] > 0;
}

function addToTally(tally: number[], correct: number, surprise: number): void {
  const sign = 2 * correct - 1;
  tally[ATTEMPTS]++;
  tally[SUCCESSES] += correct;
  tally[STREAK] = tally[STREAK] * sign > 0 ? tally[STREAK] + sign : sign;
  tally[SURPRISE] += surprise;
  for (let d = 0, slot = FIRST_DECAYED; d < DECAYS.length; d++, slot += 3) {
    tally[slot] = DECAYS[d] * tally[slot] + 1;
    tally[slot + 1] = DECAYS[d] * tally[slot + 1] + sign;
    tally[slot + 2] = DECAYS[d] * tally[slot + 2] + surprise;
  }
}

function addToItem<Key>(
  { items, itemCounts }: History<Key>,
  item: Key,
  correct: number,
  memory: number,
): void {
  const at = items.indexOf(item);
  if (at >= 0) {
    itemCounts[2 * at]++;
    itemCounts[2 * at + 1] += correct;
    return;
  }
  items.push(item);
  itemCounts.push(1, correct);
  while (items.length > memory) {
    items.shift();
    itemCounts.shift();
    itemCounts.shift();
  }
}

/**
 * Adds an answer to the history, in place.
 * @param expected - The chance that a typical student gets this item right.
 * @param itemMemory - How many items to keep counts for.
 */
export function recordStep<Key>(
  history: History<Key>,
  step: Step<Key>,
  correct: number,
  expected: number,
  itemMemory: number,
): void {
  const retry = isRetry(history, step);
  if (step.time !== null) history.time = Math.max(history.time ?? step.time, step.time);
  addToTally(history.overall, correct, correct - expected);
  for (const skill of step.skills) {
    let at = history.skills.indexOf(skill);
    if (at < 0) {
      at = history.skills.push(skill) - 1;
      history.tallies.push(emptyTally());
    }
    addToTally(history.tallies[at], correct, correct - expected);
    history.skillTimes[at] = history.time;
  }
  if (step.item !== null) addToItem(history, step.item, correct, itemMemory);
  history.lastSkills = step.skills;
  history.lastItem = step.item;
  history.run = retry ? history.run + 1 : 1;
  history.pattern = (ANSWER_KINDS * history.pattern + (retry ? 3 : 1) + correct) % PATTERNS;
}

/** A copy in which `recordStep` may record this step. It shares the tallies of other skills. */
export function copyForStep<Key, Kept extends History<Key>>(history: Kept, { skills }: Step<Key>): Kept {
  const tallies = history.tallies.slice();
  for (const skill of skills) {
    const at = history.skills.indexOf(skill);
    if (at >= 0) tallies[at] = tallies[at].slice();
  }
  return {
    ...history,
    overall: history.overall.slice(),
    skills: history.skills.slice(),
    tallies,
    skillTimes: history.skillTimes.slice(),
    items: history.items.slice(),
    itemCounts: history.itemCounts.slice(),
  };
}
