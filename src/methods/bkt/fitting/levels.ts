// Rates by item, resource or group: expectation maximization from the skill's own fit, toward which each level is shrunk.

import { recordOf } from "../../../core/names.ts";
import { reportProgress } from "../../../core/progress.ts";
import { answerOfEntries, studentOfAnswers } from "../../../data/responses/per-answer.ts";
import { gatherLabels } from "../../../data/responses/read.ts";
import type { Responses } from "../../../data/responses/types.ts";
import type { Labels } from "../../../data/table/labels.ts";
import { readLabels } from "../../../data/table/read.ts";
import type { Data } from "../../../data/table/types.ts";
import { logit, sigmoid } from "../../../numeric/distributions/logit.ts";
import { groupRows } from "../../../numeric/grouping.ts";
import { minimize } from "../../../numeric/optimize/minimize.ts";
import { clamp } from "../../../numeric/summary.ts";
import {
  byParam,
  FORGET,
  findBounds,
  fixedRates,
  forEveryParam,
  GUESS,
  hasStudentPriors,
  LEARN,
  PARAM_NAMES,
  PRIOR,
  type Settings,
  SLIP,
} from "../options.ts";
import type { BktColumns, BktSkill } from "../types.ts";
import { LOAN, logPrior, REPAYABLE, TOO_SMALL } from "./likelihood.ts";
import type { Sequences } from "./sequences.ts";

/** Which value of each parameter applies where. */
interface Levels {
  /** Per sequence. */
  readonly prior: Int32Array;
  /** Per answer; it governs the chance to learn after that answer. */
  readonly learn: Int32Array;
  /** Per answer. */
  readonly guessSlip: Int32Array;
}

/** A two-state chain over some sequences. `rates`, `events` and `trials` are indexed by parameter, then by level. Forgetting is not counted. */
interface Chain {
  readonly sequences: Sequences;
  readonly levels: Levels;
  readonly rates: readonly Float64Array[];
  readonly events: readonly Float64Array[];
  readonly trials: readonly Float64Array[];
  /** Per sequence: the likelihood ratio of its answers for "known from the start". */
  readonly startEvidence: Float64Array;
  /** Per answer: P(known) and P(unknown) given the answers up to it. */
  readonly filtered: Float64Array;
}

function createChain(sequences: Sequences, rates: Float64Array[], levels: Partial<Levels> = {}): Chain {
  const only = new Int32Array(sequences.answers.length);
  return {
    sequences,
    levels: { prior: levels.prior ?? only, learn: levels.learn ?? only, guessSlip: levels.guessSlip ?? only },
    rates,
    events: rates.map(({ length }) => new Float64Array(length)),
    trials: rates.map(({ length }) => new Float64Array(length)),
    startEvidence: new Float64Array(sequences.counts.length),
    filtered: new Float64Array(2 * sequences.answers.length),
  };
}

/** Fills `filtered` for one sequence and returns its log-likelihood. */
function filterForward({ sequences, levels, rates, filtered }: Chain, sequence: number): number {
  const { answers, starts } = sequences;
  const learns = rates[LEARN];
  const guesses = rates[GUESS];
  const slips = rates[SLIP];
  const forget = rates[FORGET][0];
  let known = rates[PRIOR][levels.prior[sequence]];
  let unknown = 1 - known;
  let logLikelihood = 0;
  let product = 1;
  let loans = 0;
  for (let at = starts[sequence]; at < starts[sequence + 1]; at++) {
    const level = levels.guessSlip[at];
    known *= Math.abs(answers[at] - slips[level]);
    unknown *= Math.abs(1 - answers[at] - guesses[level]);
    const likelihood = known + unknown;
    product *= likelihood;
    if (product < TOO_SMALL) {
      logLikelihood += Math.log(product);
      product = 1;
    }
    const knownNow = known / likelihood;
    const unknownNow = unknown / likelihood;
    filtered[2 * at] = knownNow;
    filtered[2 * at + 1] = unknownNow;
    const learn = learns[levels.learn[at]];
    known = knownNow * (1 - forget) + unknownNow * learn;
    unknown = knownNow * forget + unknownNow * (1 - learn);
    if (unknown < TOO_SMALL) {
      unknown *= LOAN;
      loans++;
    } else if (loans > 0 && unknown > REPAYABLE) {
      unknown /= LOAN;
      loans--;
    }
  }
  return logLikelihood + Math.log(product);
}

/** Adds one sequence's expected events and trials, smoothing backward from its last answer (Rauch's recursion). */
function smoothBackward(chain: Chain, sequence: number): void {
  const { sequences, levels, rates, events, trials, filtered } = chain;
  const { answers, starts, counts } = sequences;
  const forget = rates[FORGET][0];
  const last = starts[sequence + 1] - 1;
  let known = counts[sequence] * filtered[2 * last];
  let unknown = counts[sequence] * filtered[2 * last + 1];
  for (let at = last; ; ) {
    const level = levels.guessSlip[at];
    events[GUESS][level] += answers[at] * unknown;
    trials[GUESS][level] += unknown;
    events[SLIP][level] += (1 - answers[at]) * known;
    trials[SLIP][level] += known;
    if (--at < starts[sequence]) break;
    const resource = levels.learn[at];
    const learn = rates[LEARN][resource];
    const kept = filtered[2 * at] * (1 - forget);
    const gained = filtered[2 * at + 1] * learn;
    const lost = filtered[2 * at] * forget;
    const lacking = filtered[2 * at + 1] * (1 - learn);
    const perKnown = known / (kept + gained + 1e-290);
    const perUnknown = unknown / (lost + lacking + 1e-290);
    known = kept * perKnown + lost * perUnknown;
    unknown = gained * perKnown + lacking * perUnknown;
    events[LEARN][resource] += gained * perKnown;
    trials[LEARN][resource] += unknown;
  }
  const group = levels.prior[sequence];
  events[PRIOR][group] += known;
  trials[PRIOR][group] += counts[sequence];
  chain.startEvidence[sequence] = (known * (1 - rates[PRIOR][group])) / (unknown * rates[PRIOR][group]);
}

/** The expectation step at `chain.rates`: fills `events` and `trials`, and returns the log-likelihood. */
function expectCounts(chain: Chain): number {
  const { counts } = chain.sequences;
  for (const totals of [...chain.events, ...chain.trials]) totals.fill(0);
  let logLikelihood = 0;
  for (let sequence = 0; sequence < counts.length; sequence++) {
    logLikelihood += counts[sequence] * filterForward(chain, sequence);
    smoothBackward(chain, sequence);
  }
  return logLikelihood;
}

/** One skill's chain after its last expectation step, with the student of each sequence. */
interface SkillChain {
  readonly chain: Chain;
  readonly students: Int32Array;
}

/** P(answers) up to a factor, for a sequence with this evidence for "known from the start". */
function startLikelihood(logOdds: number, evidence: number): number {
  return sigmoid(logOdds) * evidence + sigmoid(-logOdds);
}

/** Each student's most probable shift of the priors under a standard normal, with the skills' parameters held. */
function fitStudentShifts(fits: readonly SkillChain[], studentCount: number) {
  const starts = Array.from(
    { length: studentCount },
    (): { fit: number; logOdds: number; evidence: number }[] => [],
  );
  fits.forEach(({ chain, students }, fit) => {
    const logOdds = logit(chain.rates[PRIOR][0]);
    students.forEach((student, sequence) => {
      starts[student].push({ fit, logOdds, evidence: clamp(chain.startEvidence[sequence], 1e-100, 1e100) });
    });
  });
  const gains = new Float64Array(fits.length);
  const shifts = starts.map((own) => {
    const [shift] = minimize(
      ([trial], gradient) => {
        let value = trial ** 2 / 2;
        gradient[0] = trial;
        for (const { logOdds, evidence } of own) {
          value -= Math.log(startLikelihood(logOdds + trial, evidence));
          gradient[0] -= sigmoid(logOdds + trial + Math.log(evidence)) - sigmoid(logOdds + trial);
        }
        return value;
      },
      [0],
    ).point;
    for (const { fit, logOdds, evidence } of own) {
      gains[fit] += Math.log(startLikelihood(logOdds + shift, evidence) / startLikelihood(logOdds, evidence));
    }
    return shift;
  });
  return { shifts, gains, hasAnswers: starts.map((own) => own.length > 0) };
}

const MAX_ROUNDS = 2000;
/** The gain per round and answer at which the fit has converged. */
const TOLERANCE = 1e-7;
/** A skill's rate may lie at an edge, from where no level could move. Levels start at, and shrink toward, a point this far in. */
const INSET = 0.02;

/** The level of each input row in the columns `priorBy`, `learnBy` and `guessSlipBy`. */
export interface LevelLabels {
  readonly group?: Labels;
  readonly resource?: Labels;
  readonly item?: Labels;
}

export const levelAt = (labels: Labels | undefined, row: number) => labels?.levels[labels.codes[row]];

export function readLevelLabels(log: Data, columns: BktColumns): LevelLabels {
  const read = (name: string | undefined) => (name === undefined ? undefined : readLabels(log, name));
  return { group: read(columns.priorBy), resource: read(columns.learnBy), item: read(columns.guessSlipBy) };
}

/** A function from a skill's number to its sequences, one per student, with the number and input row of every answer. */
export function sequencesBySkill(responses: Responses) {
  const groups = groupRows(responses.skill, responses.skills.length);
  const studentOf = studentOfAnswers(responses);
  const answerOf = answerOfEntries(responses);
  return (skill: number) => {
    const answers = groups.rows
      .subarray(groups.starts[skill], groups.starts[skill + 1])
      .map((entry) => answerOf[entry]);
    const firsts = answers
      .map((_, at) => at)
      .filter((at) => studentOf[answers[at]] !== studentOf[answers[at - 1]]);
    const rows = answers.map((answer) => responses.rows[answer]);
    const sequences = {
      answers: Uint8Array.from(answers, (answer) => responses.correct[answer]),
      starts: Int32Array.from([...firsts, answers.length]),
      counts: new Float64Array(firsts.length).fill(1),
    };
    return {
      sequences,
      answers,
      rows,
      firstRows: firsts.map((at) => rows[at]),
      students: firsts.map((at) => studentOf[answers[at]]),
    };
  };
}

interface RateConstraints {
  readonly lower: Float64Array;
  readonly upper: Float64Array;
  readonly centers: readonly number[];
  readonly strengths: readonly number[];
}

/** Moves every rate to its share of expected events, the prior's included, and returns the log-prior. */
function maximizeRates(
  { rates, events, trials }: Chain,
  { lower, upper, centers, strengths }: RateConstraints,
): number {
  let density = 0;
  rates.forEach((values, i) => {
    const shrinkage = { center: centers, strength: strengths[i] };
    for (let level = 0; level < values.length; level++) {
      const chances = trials[i][level] + shrinkage.strength;
      if (chances > 0)
        values[level] = clamp(
          (events[i][level] + shrinkage.strength * centers[i]) / chances,
          lower[i],
          upper[i],
        );
      density += logPrior(shrinkage, i, values[level]);
    }
  });
  return density;
}

function iterateEm(
  chain: Chain,
  constraints: RateConstraints,
): { logLikelihood: number; converged: boolean } {
  let logLikelihood = expectCounts(chain);
  let value = -Infinity;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const density = maximizeRates(chain, constraints);
    logLikelihood = expectCounts(chain);
    const gain = logLikelihood + density - value;
    if (gain < TOLERANCE * chain.sequences.answers.length) return { logLikelihood, converged: true };
    value = logLikelihood + density;
  }
  return { logLikelihood, converged: false };
}

type SkillData = ReturnType<ReturnType<typeof sequencesBySkill>>;

function fitLevelsOfSkill(base: BktSkill, data: SkillData, labels: LevelLabels, settings: Settings) {
  const prior = labels.group && gatherLabels(labels.group, data.firstRows);
  const learn = labels.resource && gatherLabels(labels.resource, data.rows);
  const guessSlip = labels.item && gatherLabels(labels.item, data.rows);
  const names = [prior, learn, guessSlip, guessSlip, undefined].map((level) => level?.levels);
  const fixed = fixedRates(settings, base.skill);
  // Forgetting stays as fitted, which turns the limit on learn + forget into a plain bound.
  fixed[FORGET] = base.forget;
  if (base.flags.includes("one-answer-each")) fixed[LEARN] = base.learn;
  const { lower, upper } = findBounds(settings, fixed);
  // Even a trace of forgetting would change what a long run of right answers means.
  lower[FORGET] = base.forget;
  upper[FORGET] = base.forget;
  const centers = PARAM_NAMES.map((name, i) =>
    clamp(clamp(base[name], INSET, 1 - INSET), lower[i], upper[i]),
  );
  const strengths = names.map((levels, i) =>
    fixed[i] !== undefined ? 0 : levels ? settings.levelShrinkage : settings.shrinkage,
  );
  const rates = centers.map((center, i) => new Float64Array(names[i]?.length ?? 1).fill(center));
  const chain = createChain(data.sequences, rates, {
    prior: prior?.codes,
    learn: learn?.codes,
    guessSlip: guessSlip?.codes,
  });
  const { logLikelihood, converged } = iterateEm(chain, { lower, upper, centers, strengths });
  const levels = PARAM_NAMES.flatMap((name, i) =>
    names[i] && fixed[i] === undefined
      ? [[name, recordOf(names[i], (_, level) => rates[i][level])] as const]
      : [],
  );
  const flags = base.flags.filter((flag) => flag !== "at-bound" && flag !== "not-converged");
  const skill: BktSkill = {
    ...base,
    ...byParam(rates.map((values, i) => fixed[i] ?? (names[i] ? centers[i] : values[0]))),
    logLikelihood,
    parameters: levels.reduce((sum, [, values]) => sum + Object.keys(values).length - 1, base.parameters),
    se: forEveryParam(null),
    flags: converged ? flags : [...flags, "not-converged"],
    levels: Object.fromEntries(levels),
  };
  return { skill, chain, students: data.students };
}

/** Refines the fitted skills with the rates by level that `settings` asks for. */
export function fitLevels(
  bases: readonly BktSkill[],
  responses: Responses,
  log: Data,
  settings: Settings,
): { skills: BktSkill[]; studentShifts?: Record<string, number> } {
  const isByStudent = hasStudentPriors(settings);
  const labels = readLevelLabels(log, isByStudent ? { ...settings, priorBy: undefined } : settings);
  const dataOf = sequencesBySkill(responses);
  const fits = bases.map((base, done) => {
    reportProgress(settings, "levels", done, bases.length);
    return fitLevelsOfSkill(base, dataOf(responses.skills.indexOf(base.skill)), labels, settings);
  });
  if (!isByStudent) return { skills: fits.map(({ skill }) => skill) };
  const { shifts, gains, hasAnswers } = fitStudentShifts(fits, responses.students.length);
  const entries = responses.students.map((student, index) => [student, shifts[index]] as const);
  return {
    skills: fits.map(({ skill }, fit) => ({ ...skill, logLikelihood: skill.logLikelihood + gains[fit] })),
    studentShifts: Object.fromEntries(entries.filter((_, student) => hasAnswers[student])),
  };
}
