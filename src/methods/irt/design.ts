// From scores to the levels, blocks and starting values of a model, with the checks on what can be fitted.

import { CausalError } from "../../core/error.ts";
import { counted, quote, quoteAll } from "../../core/wording.ts";
import type { ItemScores, ScoreRange } from "../../data/responses/scores.ts";
import { countLevels } from "../../data/table/labels.ts";
import { linkedSets } from "../../numeric/linked-sets.ts";
import { extent, sum } from "../../numeric/summary.ts";
import { type Block, layOutBlocks } from "./blocks.ts";
import { refuseFewItems } from "./checks.ts";
import { hasSteps, startIntercept } from "./curves.ts";
import type { Design } from "./posteriors.ts";
import type { IrtModelName, IrtOptions } from "./types.ts";

const FEWEST_STUDENTS = 10;
const MOST_SCORE = 100;
const MOST_LEVELS = 25;
/** Fewer students apart from the rest are strays, whose items only get a flag. */
const FEWEST_APART = 5;

export function scoreRangeOf(model: IrtModelName): ScoreRange {
  const binary = `A ${model} model takes 0 and 1: for points, fit model "graded" or "partialCredit"; for other codes, pass answerCodes or key`;
  const points = `Scores run from 0 to ${MOST_SCORE}: leave a missing one empty`;
  const isBinary = model === "2pl" || model === "3pl";
  return { most: isBinary ? 1 : MOST_SCORE, isWhole: isBinary, remedy: isBinary ? binary : points };
}

export interface ItemLevels {
  /** The scores that occur, and beside a lone one a second that it can be compared with. */
  readonly scores: readonly number[];
  readonly counts: readonly number[];
  readonly levels: number;
  readonly answers: number;
  /** The whole scores under its highest that nobody got. */
  readonly unused: readonly number[];
}

/** The scale of marks, and each answer's place on it: the whole numbers up to the top, and any fractions that occur. */
export function placeScores(score: Float64Array) {
  const fractions = new Set<number>();
  for (let at = 0; at < score.length; at++) if (!Number.isInteger(score[at])) fractions.add(score[at]);
  if (fractions.size > MOST_SCORE) {
    const problem = `The scores have ${fractions.size} different fractions, and a model takes ${MOST_SCORE}.`;
    throw new CausalError("limit-exceeded", `${problem} Round them, or use analyzeItems.`);
  }
  const [least, most] = extent(score);
  const wholes = Array.from({ length: Math.floor(most) + 2 }, (_, value) => value);
  const marks = [...wholes, ...fractions].sort((a, b) => a - b);
  const placeOf = new Map(marks.map((mark, place) => [mark, place]));
  const places = fractions.size > 0 ? score.map((mark) => placeOf.get(mark) ?? 0) : score;
  return { marks, places, lowest: most > 1 ? least : 0 };
}

type PlacedScores = ItemScores & ReturnType<typeof placeScores>;

export function countScores({ items, item, marks, places, lowest }: PlacedScores): ItemLevels[] {
  const table = new Int32Array(items.length * marks.length);
  for (let answer = 0; answer < item.length; answer++)
    table[item[answer] * marks.length + (places[answer] | 0)]++;
  return items.map((name, index) => {
    const countOf = (mark: number) => table[index * marks.length + marks.indexOf(mark)];
    const used = marks.filter(countOf);
    const top = used[used.length - 1];
    if (used.length > MOST_LEVELS) {
      const problem = `Item ${quote(name)} has ${used.length} different scores, and a model takes ${MOST_LEVELS}.`;
      throw new CausalError(
        "limit-exceeded",
        `${problem} Group them into bands; if it is a total, leave it out.`,
      );
    }
    const scores = used.length > 1 ? used : [lowest, top > lowest ? top : Math.floor(lowest) + 1];
    const counts = scores.map(countOf);
    // A half mark that nobody got is no gap in the rubric.
    const wholes = marks.filter((mark) => Number.isInteger(mark) && mark >= lowest && mark < top);
    const unused = used.length > 1 ? wholes.filter((mark) => countOf(mark) === 0) : [];
    return { scores, counts, levels: scores.length, answers: sum(counts), unused };
  });
}

export const isConstant = ({ counts }: ItemLevels) => counts.includes(0);

export function checkEnough(
  scores: ItemScores,
  levels: readonly ItemLevels[],
  model: IrtModelName,
  priors: IrtOptions["priors"],
) {
  const { students, items, count } = scores;
  if (students.length < FEWEST_STUDENTS) {
    const problem = `An item response model needs at least ${FEWEST_STUDENTS} students, got ${students.length}.`;
    throw new CausalError("too-few-rows", `${problem} Wait for more, or use analyzeItems.`);
  }
  const constant = items.filter((_, index) => isConstant(levels[index]));
  refuseFewItems(`A ${model} model`, model === "rasch" ? 2 : 3, items.length - constant.length);
  if (count === students.length) {
    const problem = "No student answered two items, so ability cannot be told from chance.";
    throw new CausalError("not-identified", `${problem} Check the student column.`);
  }
  if (priors === "none" && constant.length > 0) {
    const problem = `Everybody has the same score on ${quoteAll(constant)}, so there is no finite estimate.`;
    throw new CausalError("not-identified", `${problem} Keep the default priors, or leave out such items.`);
  }
}

/** Whether each item is outside the largest linked set of students. Refuses more than a few such students. */
export function findUnlinked({ studentStart, item, items }: ItemScores, areEquivalent: boolean): boolean[] {
  const setOf = linkedSets(studentStart, item, items.length);
  const sizes = countLevels(
    studentStart.subarray(1).map((end) => setOf[item[end - 1]]),
    items.length,
  );
  const main = sizes.indexOf(extent(sizes)[1]);
  const [second, size] = sizes.reduce(
    (best, students, set) => (set !== main && students > best[1] ? [set, students] : best),
    [0, 0],
  );
  if (size >= FEWEST_APART && !areEquivalent) {
    throw new CausalError(
      "not-identified",
      `No item links the ${counted(sizes[main], "student")} around ${quote(items[main])} to the ${size} around ${quote(items[second])}, so a harder test cannot be told from a weaker group. ` +
        "Fit each group apart, or give them some common items; if the groups were formed at random, pass equivalentGroups: true.",
    );
  }
  return Array.from(setOf, (set) => set !== main && !areEquivalent);
}

export function createDesign(
  { item, studentStart, marks, places }: PlacedScores,
  levels: readonly ItemLevels[],
  model: IrtModelName,
  priors: IrtOptions["priors"],
): Design {
  const blocks = layOutBlocks(model, priors, levels);
  const rowOf = new Int32Array(levels.length * marks.length);
  levels.forEach((own, index) => {
    for (const [level, value] of own.scores.entries())
      rowOf[index * marks.length + marks.indexOf(value)] = blocks[index].row + level;
  });
  const rows = new Int32Array(item.length);
  for (let answer = 0; answer < rows.length; answer++)
    rows[answer] = rowOf[item[answer] * marks.length + (places[answer] | 0)];
  return { model, blocks, studentStart, rows };
}

/** Averaging over abilities flattens a curve of slope 1 by about this much. */
const FLATTENING = 1.2;

/** Slopes of 1, and the intercepts that then give each item's shares. */
export function startBlock(model: IrtModelName, { priors }: Block, counts: readonly number[]): number[] {
  const answers = sum(counts);
  const intercepts = counts
    .slice(1)
    .map((count, step) =>
      hasSteps(model)
        ? startIntercept(count, count + counts[0])
        : startIntercept(sum(counts.slice(step + 1)), answers),
    );
  const scaled = intercepts.map((intercept) => FLATTENING * intercept);
  return model === "3pl" ? [1, scaled[0] - 0.5, priors[2]?.mean ?? -1.4] : [1, ...scaled];
}
