// Rates by item, resource or group: expectation maximization from the skill's own fit, toward which each level is pulled.
import { recordOf } from "../core/names.ts";
import { groupRows } from "../numeric/grouping.ts";
import { clamp } from "../numeric/summary.ts";
import { studentOfAnswers } from "../responses/per-answer.ts";
import { gatherLabels } from "../responses/read.ts";
import type { Responses } from "../responses/types.ts";
import { type Labels, readLabels } from "../table/read.ts";
import type { Data } from "../table/types.ts";
import { byParam } from "./fit-skill.ts";
import { type Chain, createChain, expectCounts } from "./forward-backward.ts";
import { FORGET, LEARN, PARAM_NAMES, pullAt } from "./problem.ts";
import { findBounds, hasStudentPriors, type Settings } from "./settings.ts";
import { fitStudentShifts } from "./student-priors.ts";
import type { BktColumns, BktSkill } from "./types.ts";

const MAX_ROUNDS = 2000;
/** The gain per round and answer at which the fit has settled. */
const SETTLED_GAIN = 1e-7;
/** A skill's rate may lie at an edge, from where no level could move. Levels start, and are pulled, from this far in. */
const INSET = 0.02;

/** The level of each input row in the columns `priorBy`, `learnBy` and `guessSlipBy`. */
export interface LevelLabels {
  readonly group?: Labels;
  readonly resource?: Labels;
  readonly item?: Labels;
}

export function readLevelLabels(log: Data, columns: BktColumns): LevelLabels {
  const read = (name: string | undefined) => (name === undefined ? undefined : readLabels(log, name));
  return { group: read(columns.priorBy), resource: read(columns.learnBy), item: read(columns.guessSlipBy) };
}

/** A function from a skill's number to its sequences, one per student, with the input row of every answer. */
function sequencesBySkill(responses: Responses) {
  const groups = groupRows(responses.skill, responses.skills.length);
  const studentOf = studentOfAnswers(responses);
  const answerOf = new Int32Array(responses.skill.length);
  for (let answer = 0; answer < responses.count; answer++) {
    answerOf.fill(answer, responses.skillStart[answer], responses.skillStart[answer + 1]);
  }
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
      rows,
      firstRows: firsts.map((at) => rows[at]),
      students: firsts.map((at) => studentOf[answers[at]]),
    };
  };
}

interface Search {
  readonly lower: Float64Array;
  readonly upper: Float64Array;
  readonly centers: readonly number[];
  readonly strengths: readonly number[];
}

/** Moves every rate to its share of expected events, the pull's included, and returns the pull's log-density. */
function maximizeRates(
  { rates, events, trials }: Chain,
  { lower, upper, centers, strengths }: Search,
): number {
  let density = 0;
  rates.forEach((values, i) => {
    const pull = { center: centers, strength: strengths[i] };
    for (let level = 0; level < values.length; level++) {
      const chances = trials[i][level] + pull.strength;
      if (chances > 0)
        values[level] = clamp((events[i][level] + pull.strength * centers[i]) / chances, lower[i], upper[i]);
      density += pullAt(pull, i, values[level]);
    }
  });
  return density;
}

function settle(chain: Chain, search: Search): { logLikelihood: number; converged: boolean } {
  let logLikelihood = expectCounts(chain);
  let value = -Infinity;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const density = maximizeRates(chain, search);
    logLikelihood = expectCounts(chain);
    const gain = logLikelihood + density - value;
    if (gain < SETTLED_GAIN * chain.sequences.answers.length) return { logLikelihood, converged: true };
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
  const fixed = settings.fixedFor(base.skill);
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
  const { logLikelihood, converged } = settle(chain, { lower, upper, centers, strengths });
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
    se: byParam(PARAM_NAMES.map(() => null)),
    flags: converged ? flags : [...flags, "not-converged"],
    levels: Object.fromEntries(levels),
  };
  return { skill, chain, students: data.students };
}

/** Refines the fitted skills with the rates by level that `columns` asks for. */
export function fitLevels(
  bases: readonly BktSkill[],
  responses: Responses,
  log: Data,
  columns: BktColumns,
  settings: Settings,
  onSkill: (done: number) => void,
): { skills: BktSkill[]; studentShifts?: Record<string, number> } {
  const isByStudent = hasStudentPriors(columns);
  const labels = readLevelLabels(log, isByStudent ? { ...columns, priorBy: undefined } : columns);
  const dataOf = sequencesBySkill(responses);
  const fits = bases.map((base, done) => {
    onSkill(done);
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
