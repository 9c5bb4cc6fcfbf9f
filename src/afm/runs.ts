// When every answer has one skill, a student's answers on it form a run whose odds grow by a constant
// ratio. A run's sums then need no exponential or logarithm per answer, and no design matrix.
import { softplus } from "../numeric/logit.ts";
import type { Practice } from "./practice.ts";

/** Logits within this range keep a running product of (1 + odds) finite. */
const SAFE_LOGIT = 100;
export const LARGE_PRODUCT = 1e250;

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
