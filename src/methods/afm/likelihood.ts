// Two quick ways to the likelihood of `afmDesign` without slipping. Both go skill by skill and build no matrix.

import { softplus } from "../../numeric/distributions/logit.ts";
import { type Accumulate, type Arrow, cellOf, createArrow, type Links } from "../../numeric/sparse/arrow.ts";
import { type Answers, type Practice, sumLogits } from "./design.ts";

/** An arrow, and what fills it. */
export interface ArrowSums {
  readonly arrow: Arrow;
  readonly accumulate: Accumulate;
}

// When every answer has one skill, a student's answers on it form a run whose odds grow by a constant
// ratio. A run's sums then need no exponential or logarithm per answer, and no design matrix.

/** Logits within this range keep a running product of (1 + odds) finite. */
const SAFE_LOGIT = 100;
const LARGE_PRODUCT = 1e250;

/** The sums over one skill's answers, at given coefficients. */
export class SkillSums {
  logLikelihood = 0;
  interceptGradient = 0;
  slopeGradient = 0;
  interceptCurvature = 0;
  crossCurvature = 0;
  slopeCurvature = 0;
  /** Per run: the residual, the weight, and the weight times the opportunity. */
  readonly perRun: Float64Array;
  readonly abilities: Float64Array;
  private readonly abilityOdds: Float64Array;

  constructor(students: number) {
    this.perRun = new Float64Array(3 * students);
    this.abilities = new Float64Array(students);
    this.abilityOdds = new Float64Array(students).fill(1);
  }

  setAbilities(abilities: Float64Array): void {
    this.abilities.set(abilities);
    for (let s = 0; s < abilities.length; s++) this.abilityOdds[s] = Math.exp(abilities[s]);
  }

  sum(practice: Practice, intercept: number, slope: number): void {
    const { students, lengths, rights } = practice;
    const { abilities, abilityOdds, perRun } = this;
    const firstOdds = Math.exp(intercept);
    const ratio = Math.exp(slope);
    let logLikelihood = slope * practice.rightOpportunities;
    let product = 1;
    let slopeGradient = practice.rightOpportunities;
    let slopeCurvature = 0;
    for (let run = 0; run < students.length; run++) {
      const length = lengths[run];
      const ability = abilities[students[run]];
      const isSafe = Math.abs(ability) + Math.abs(intercept) + Math.abs(slope) * length < SAFE_LOGIT;
      let odds = firstOdds * abilityOdds[students[run]];
      let residual = rights[run];
      let weight = 0;
      let moment = 0;
      logLikelihood += (ability + intercept) * rights[run];
      for (let opportunity = 0; opportunity < length; opportunity++) {
        if (isSafe) product *= 1 + odds;
        else {
          const logit = ability + intercept + slope * opportunity;
          logLikelihood -= softplus(logit);
          odds = Math.exp(Math.min(logit, SAFE_LOGIT));
        }
        if (product > LARGE_PRODUCT) {
          logLikelihood -= Math.log(product);
          product = 1;
        }
        const wrong = 1 / (1 + odds);
        const right = odds * wrong;
        const variance = right * wrong;
        residual -= right;
        slopeGradient -= right * opportunity;
        weight += variance;
        moment += variance * opportunity;
        slopeCurvature += variance * opportunity * opportunity;
        odds *= ratio;
      }
      perRun[3 * run] = residual;
      perRun[3 * run + 1] = weight;
      perRun[3 * run + 2] = moment;
    }
    this.logLikelihood = logLikelihood - Math.log(product);
    this.slopeGradient = slopeGradient;
    this.slopeCurvature = slopeCurvature;
    this.totalRuns(students.length);
  }

  /** The same sums, but for the log-likelihood, from each answer's residual and weight. */
  gather({ answers, lengths }: Practice, residuals: Float64Array, weights: Float64Array): void {
    const { perRun } = this;
    let slopeGradient = 0;
    let slopeCurvature = 0;
    for (let run = 0, at = 0; run < lengths.length; run++) {
      let residual = 0;
      let weight = 0;
      let moment = 0;
      for (let opportunity = 0, length = lengths[run]; opportunity < length; opportunity++, at++) {
        const answer = answers[at];
        residual += residuals[answer];
        slopeGradient += residuals[answer] * opportunity;
        weight += weights[answer];
        moment += weights[answer] * opportunity;
        slopeCurvature += weights[answer] * opportunity * opportunity;
      }
      perRun[3 * run] = residual;
      perRun[3 * run + 1] = weight;
      perRun[3 * run + 2] = moment;
    }
    this.slopeGradient = slopeGradient;
    this.slopeCurvature = slopeCurvature;
    this.totalRuns(lengths.length);
  }

  private totalRuns(runs: number): void {
    const { perRun } = this;
    let residual = 0;
    let weight = 0;
    let moment = 0;
    for (let run = 0; run < runs; run++) {
      residual += perRun[3 * run];
      weight += perRun[3 * run + 1];
      moment += perRun[3 * run + 2];
    }
    this.interceptGradient = residual;
    this.interceptCurvature = weight;
    this.crossCurvature = moment;
  }
}

/** An empty arrow for these skills, and for each skill the link slots of its runs. */
function linkRuns(practices: readonly Practice[], studentCount: number, cells?: Links) {
  const starts = new Int32Array(studentCount + 1);
  for (const { students } of practices) {
    for (let run = 0; run < students.length; run++) starts[students[run] + 1] += 2;
  }
  for (let s = 0; s < studentCount; s++) starts[s + 1] += starts[s];
  const next = starts.slice();
  const columns = new Int32Array(starts[studentCount]);
  const slots = new Int32Array(columns.length / 2);
  const firstRun: number[] = [];
  for (let skill = 0, at = 0; skill < practices.length; skill++) {
    const { students } = practices[skill];
    firstRun.push(at);
    for (let run = 0; run < students.length; run++) {
      const slot = next[students[run]];
      next[students[run]] += 2;
      slots[at++] = slot;
      columns[slot] = 2 * skill;
      columns[slot + 1] = 2 * skill + 1;
    }
  }
  return { arrow: createArrow(2 * practices.length, { starts, columns }, cells), slots, firstRun };
}

/** Stores one skill's sums: its own derivatives, and its links with the students. */
function storeSkill(
  layout: ReturnType<typeof linkRuns>,
  skill: number,
  runs: number,
  sums: SkillSums,
  gradient: Float64Array,
) {
  const { arrow, slots } = layout;
  const { block, linkValues } = arrow;
  const { perRun } = sums;
  const column = 2 * skill;
  gradient[column] = sums.interceptGradient;
  gradient[column + 1] = sums.slopeGradient;
  block[cellOf(arrow, column, column)] = sums.interceptCurvature;
  block[cellOf(arrow, column + 1, column)] = sums.crossCurvature;
  block[cellOf(arrow, column + 1, column + 1)] = sums.slopeCurvature;
  for (let run = 0, at = layout.firstRun[skill]; run < runs; run++, at++) {
    linkValues[slots[at]] = perRun[3 * run + 1];
    linkValues[slots[at] + 1] = perRun[3 * run + 2];
  }
}

function addToStudents(
  { students }: Practice,
  { perRun }: SkillSums,
  gradient: Float64Array,
  curvature: Float64Array,
) {
  for (let run = 0; run < students.length; run++) {
    const student = students[run];
    gradient[student] += perRun[3 * run];
    curvature[student] += perRun[3 * run + 1];
  }
}

/** The cells of a sparse block for skills that share no answer: three each. */
export function listLoneCells(skills: number): Links {
  return {
    starts: new Int32Array(2 * skills + 1).map((_, row) => row + (row >> 1)),
    columns: new Int32Array(3 * skills).map((_, cell) => 2 * Math.floor(cell / 3) + Number(cell % 3 === 2)),
  };
}

/** For skills that share no answer. */
export function sumRuns(practices: readonly Practice[], studentCount: number, cells?: Links): ArrowSums {
  const layout = linkRuns(practices, studentCount, cells);
  const { columns, groupDiagonal } = layout.arrow;
  const sums = new SkillSums(studentCount);
  const accumulate: Accumulate = (coefficients, gradient) => {
    sums.setAbilities(coefficients.subarray(columns));
    const studentGradient = gradient.subarray(columns);
    let logLikelihood = 0;
    for (let skill = 0; skill < practices.length; skill++) {
      sums.sum(practices[skill], coefficients[2 * skill], coefficients[2 * skill + 1]);
      logLikelihood += sums.logLikelihood;
      storeSkill(layout, skill, practices[skill].students.length, sums, gradient);
      addToStudents(practices[skill], sums, studentGradient, groupDiagonal);
    }
    return logLikelihood;
  };
  return { arrow: layout.arrow, accumulate };
}

/** The fields of an entry: one skill of one answer. */
const ANSWER = 0;
const COLUMN = 1;
const OPPORTUNITY = 2;
const PREVIOUS = 3;
const ENTRY = 4;

/** Chains each answer's entries, latest skill first, and lists those that have an earlier one. */
function chainEntries(practices: readonly Practice[], answerCount: number) {
  const total = practices.reduce((sum, { answers }) => sum + answers.length, 0);
  // Position 0 stays empty, to end the chains.
  const entries = new Int32Array(ENTRY * (total + 1));
  const latest = new Int32Array(answerCount);
  const shared = new Int32Array(total - answerCount);
  for (let skill = 0, entry = ENTRY, found = 0; skill < practices.length; skill++) {
    const { answers, lengths } = practices[skill];
    for (let run = 0, at = 0; run < lengths.length; run++) {
      for (let opportunity = 0; opportunity < lengths[run]; opportunity++, entry += ENTRY) {
        const answer = answers[at++];
        entries[entry + ANSWER] = answer;
        entries[entry + COLUMN] = 2 * skill;
        entries[entry + OPPORTUNITY] = opportunity;
        entries[entry + PREVIOUS] = latest[answer];
        if (latest[answer] > 0) shared[found++] = entry;
        latest[answer] = entry;
      }
    }
  }
  return { entries, shared };
}

/** The two cells, in the later skill's two rows, at which each pair of entries starts, in the order of `addOverlaps`. */
function locateOverlaps({ entries, shared }: ReturnType<typeof chainEntries>, arrow: Arrow): Int32Array {
  let count = 0;
  for (let at = 0; at < shared.length; at++)
    for (let other = entries[shared[at] + PREVIOUS]; other > 0; other = entries[other + PREVIOUS]) count += 2;
  const cells = new Int32Array(count);
  const starts = arrow.cells?.starts;
  for (let at = 0, pair = 0; at < shared.length; at++) {
    const row = entries[shared[at] + COLUMN];
    // A skill's two rows start alike.
    const stride = starts ? starts[row + 1] - starts[row] : arrow.columns;
    for (
      let other = entries[shared[at] + PREVIOUS];
      other > 0;
      other = entries[other + PREVIOUS], pair += 2
    ) {
      cells[pair] = cellOf(arrow, row, entries[other + COLUMN]);
      cells[pair + 1] = cells[pair] + stride;
    }
  }
  return cells;
}

/** Adds the curvature between the skills that share an answer. */
function addOverlaps(
  { entries, shared }: ReturnType<typeof chainEntries>,
  cells: Int32Array,
  weights: Float64Array,
  block: Float64Array,
) {
  for (let at = 0, pair = 0; at < shared.length; at++) {
    const entry = shared[at];
    const weight = weights[entries[entry + ANSWER]];
    const moment = weight * entries[entry + OPPORTUNITY];
    for (let other = entries[entry + PREVIOUS]; other > 0; other = entries[other + PREVIOUS], pair += 2) {
      block[cells[pair]] += weight;
      block[cells[pair] + 1] += weight * entries[other + OPPORTUNITY];
      block[cells[pair + 1]] += moment;
      block[cells[pair + 1] + 1] += moment * entries[other + OPPORTUNITY];
    }
  }
}

/** Overwrites each logit with its residual, writes its weight, and returns the log-likelihood. */
function weighAnswers(
  correct: Uint8Array,
  used: Uint8Array | undefined,
  values: Float64Array,
  weights: Float64Array,
) {
  let logLikelihood = 0;
  let product = 1;
  for (let answer = 0; answer < values.length; answer++) {
    const sign = 2 * correct[answer] - 1;
    const surprise = -sign * values[answer];
    values[answer] = 0;
    if (used && !used[answer]) continue;
    // Past this, log(1 + odds) is the log of the odds to the last bit.
    const capped = Math.min(surprise, 50);
    const oddsAgainst = Math.exp(capped);
    const chance = 1 / (1 + oddsAgainst);
    values[answer] = sign * oddsAgainst * chance;
    weights[answer] = oddsAgainst * chance * chance;
    logLikelihood -= surprise - capped;
    product *= 1 + oddsAgainst;
    if (product < LARGE_PRODUCT) continue;
    logLikelihood -= Math.log(product);
    product = 1;
  }
  return logLikelihood - Math.log(product);
}

function sumByStudent(student: Int32Array, values: Float64Array, totals: Float64Array): void {
  for (let answer = 0; answer < student.length; ) {
    const current = student[answer];
    let total = 0;
    for (; answer < student.length && student[answer] === current; answer++) total += values[answer];
    totals[current] = total;
  }
}

/** For any skills that cover all the answers, over those where `used` is 1 (all by default). */
export function sumOverlaps(
  answers: Answers,
  practices: readonly Practice[],
  used?: Uint8Array,
  cells?: Links,
): ArrowSums {
  const { student, correct, studentNames } = answers;
  const layout = linkRuns(practices, studentNames.length, cells);
  const { columns, groupDiagonal } = layout.arrow;
  const chains = chainEntries(practices, student.length);
  const overlaps = locateOverlaps(chains, layout.arrow);
  const sums = new SkillSums(studentNames.length);
  const residuals = new Float64Array(student.length);
  const weights = new Float64Array(student.length);
  const accumulate: Accumulate = (coefficients, gradient) => {
    sumLogits(student, practices, coefficients, columns, residuals);
    const logLikelihood = weighAnswers(correct, used, residuals, weights);
    sumByStudent(student, residuals, gradient.subarray(columns));
    sumByStudent(student, weights, groupDiagonal);
    for (let skill = 0; skill < practices.length; skill++) {
      sums.gather(practices[skill], residuals, weights);
      storeSkill(layout, skill, practices[skill].students.length, sums, gradient);
    }
    addOverlaps(chains, overlaps, weights, layout.arrow.block);
    return logLikelihood;
  };
  return { arrow: layout.arrow, accumulate };
}
