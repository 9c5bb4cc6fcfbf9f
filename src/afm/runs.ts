// When every answer has one skill, a student's answers on it form a run whose odds grow by a constant
// ratio. A run's sums then need no exponential or logarithm per answer, and no design matrix.
import { softplus } from "../numeric/logit.ts";
import { type Arrow, type ArrowLikelihood, arrowLikelihood, createArrow } from "../numeric/sparse-arrow.ts";
import type { Practice } from "./practice.ts";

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

  private totalRuns(runs: number): void {
    let residual = 0;
    let weight = 0;
    let moment = 0;
    for (let run = 0; run < runs; run++) {
      residual += this.perRun[3 * run];
      weight += this.perRun[3 * run + 1];
      moment += this.perRun[3 * run + 2];
    }
    this.interceptGradient = residual;
    this.interceptCurvature = weight;
    this.crossCurvature = moment;
  }
}

/** An empty arrow for these skills, and the link slot of each run, taken skill by skill. */
function linkRuns(practices: readonly Practice[], studentCount: number): { arrow: Arrow; slots: Int32Array } {
  const starts = new Int32Array(studentCount + 1);
  for (const { students } of practices)
    for (let run = 0; run < students.length; run++) starts[students[run] + 1] += 2;
  for (let s = 0; s < studentCount; s++) starts[s + 1] += starts[s];
  const next = starts.slice();
  const columns = new Int32Array(starts[studentCount]);
  const slots = new Int32Array(columns.length / 2);
  let at = 0;
  for (let skill = 0; skill < practices.length; skill++) {
    const { students } = practices[skill];
    for (let run = 0; run < students.length; run++) {
      const slot = next[students[run]];
      next[students[run]] += 2;
      slots[at++] = slot;
      columns[slot] = 2 * skill;
      columns[slot + 1] = 2 * skill + 1;
    }
  }
  return { arrow: createArrow(2 * practices.length, { starts, columns }), slots };
}

/** The additive factors likelihood of skills that share no answer. It equals that of `afmDesign`. */
export function runLikelihood(practices: readonly Practice[], studentCount: number): ArrowLikelihood {
  const { arrow, slots } = linkRuns(practices, studentCount);
  const { columns, block, groupDiagonal, linkValues } = arrow;
  const sums = new SkillSums(studentCount);
  return arrowLikelihood(arrow, (coefficients, gradient) => {
    sums.setAbilities(coefficients.subarray(columns));
    let logLikelihood = 0;
    let at = 0;
    for (let column = 0; column < columns; column += 2) {
      const practice = practices[column / 2];
      sums.sum(practice, coefficients[column], coefficients[column + 1]);
      logLikelihood += sums.logLikelihood;
      gradient[column] = sums.interceptGradient;
      gradient[column + 1] = sums.slopeGradient;
      block[column * columns + column] = sums.interceptCurvature;
      block[(column + 1) * columns + column] = sums.crossCurvature;
      block[(column + 1) * columns + column + 1] = sums.slopeCurvature;
      for (let run = 0; run < practice.students.length; run++, at++) {
        gradient[columns + practice.students[run]] += sums.perRun[3 * run];
        groupDiagonal[practice.students[run]] += sums.perRun[3 * run + 1];
        linkValues[slots[at]] = sums.perRun[3 * run + 1];
        linkValues[slots[at] + 1] = sums.perRun[3 * run + 2];
      }
    }
    return logLikelihood;
  });
}
