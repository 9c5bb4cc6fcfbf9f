// Fits the effect of the time between answers by maximum likelihood, with the skills' rates held.

import { shortestBreak } from "../../../data/responses/breaks.ts";
import type { AnswerTimes, Responses } from "../../../data/responses/types.ts";
import { minimize, type Objective } from "../../../numeric/optimize/minimize.ts";
import { lapseOf, scaleOdds } from "../decay.ts";
import { rateAt } from "../rates.ts";
import type { BktDecay, BktSkill } from "../types.ts";
import { type LevelLabels, levelAt, sequencesBySkill } from "./levels.ts";

/** Four numbers need no more answers than this. */
const AMPLE_ANSWERS = 100_000;
/** The curve ends where this many gaps are left, or a hundredth of them: it says nothing of longer ones. */
const FEWEST_LONG_GAPS = 30;
/** Gaps are rounded to this many steps of their logarithm, so that a pass takes no logarithms or powers. */
const BINS = 200;
/** The chi-square of the score test, on one degree of freedom, that shows answers to get worse with the gap. */
const CLEAR_EVIDENCE = 10;
const STEP = 1e-6;

/** One answer on one skill. A student's first has a `prior`; `gap` is NaN there, and wherever a time is missing. */
interface Answer {
  readonly prior: number;
  readonly gap: number;
  bin: number;
  /** The chance of the answer that was given, if the skill is known and if it is not. */
  readonly ifKnown: number;
  readonly ifUnknown: number;
  readonly right: number;
  readonly learn: number;
  readonly forget: number;
}

function sampleAnswers(
  skills: readonly BktSkill[],
  responses: Responses,
  times: Float64Array,
  { group, item, resource }: LevelLabels,
): Answer[] {
  const stride = Math.ceil(responses.skill.length / AMPLE_ANSWERS);
  const dataOf = sequencesBySkill(responses);
  const sample: Answer[] = [];
  for (const skill of skills) {
    const { sequences, answers, rows, students } = dataOf(responses.skills.indexOf(skill.skill));
    students.forEach((student, sequence) => {
      const first = sequences.starts[sequence];
      for (let at = first; student % stride === 0 && at < sequences.starts[sequence + 1]; at++) {
        const right = sequences.answers[at];
        sample.push({
          prior: at === first ? rateAt(skill, "prior", levelAt(group, rows[at])) : -1,
          gap: at === first ? Number.NaN : times[answers[at]] - times[answers[at - 1]],
          bin: 0,
          ifKnown: Math.abs(right - rateAt(skill, "slip", levelAt(item, rows[at]))),
          ifUnknown: Math.abs(1 - right - rateAt(skill, "guess", levelAt(item, rows[at]))),
          right,
          learn: rateAt(skill, "learn", levelAt(resource, rows[at])),
          forget: skill.forget,
        });
      }
    });
  }
  return sample;
}

/** The negated log-likelihood, where bin b has the lapse `lapses[b]`. An unknown gap is in no bin. */
function lossOf(
  sample: readonly Answer[],
  lapses: Float64Array,
  { forgetting, warmth, rust }: BktDecay,
): number {
  const kept = lapses.map((lapse) => Math.exp(-forgetting * lapse)).with(0, 1);
  const factors = [-1, 1].map((sign) =>
    lapses.map((lapse) => Math.exp(sign * (warmth - rust * lapse))).with(0, 1),
  );
  let known = 0;
  let loss = 0;
  let product = 1;
  for (const { prior, bin, ifKnown, ifUnknown, right, learn, forget } of sample) {
    known = prior < 0 ? known * kept[bin] : prior;
    const viaKnown = known * scaleOdds(ifKnown, factors[right][bin]);
    const viaUnknown = (1 - known) * scaleOdds(ifUnknown, factors[right][bin]);
    known = (viaKnown * (1 - forget) + viaUnknown * learn) / (viaKnown + viaUnknown);
    product *= viaKnown + viaUnknown;
    if (product > 1e-200) continue;
    loss -= Math.log(product);
    product = 1;
  }
  return loss - Math.log(product);
}

/** Undefined if the log has no breaks or, unless `isForced`, if answers are not clearly worse after the longer ones. */
export function fitDecay(
  skills: readonly BktSkill[],
  responses: Responses,
  times: AnswerTimes,
  labels: LevelLabels,
  isForced: boolean,
): BktDecay | undefined {
  const sample = sampleAnswers(skills, responses, times.values, labels);
  const timed = sample.filter(({ gap }) => gap >= 0);
  const gaps = Float64Array.from(timed, ({ gap }) => gap).sort();
  const longest = gaps[Math.max(gaps.length - FEWEST_LONG_GAPS, Math.floor(0.99 * gaps.length))];
  const grace = shortestBreak(times.scale, gaps[gaps.length >> 1], longest);
  // The least scale: the grace itself, unless that is 0, as where times are whole days.
  const unit = grace || (gaps.find((gap) => gap > 0) ?? 0) / 10;
  const finest = { grace, scale: unit, longest };
  const range = lapseOf(finest, longest);
  if (!(range > 0 && gaps[0] < longest)) return undefined;
  let meanBin = 0;
  for (const answer of sample) {
    answer.bin = 1 + Math.round((BINS * lapseOf(finest, answer.gap)) / range) || 0;
    meanBin += Math.max(0, answer.bin - 1) / timed.length;
  }
  // Forgetting and rust are sought as their totals at the longest gap, which depend little on the scale.
  const decayAt = ([logScale, forgetting, warmth, rust]: ArrayLike<number> & Iterable<number>): BktDecay => {
    const scale = unit * Math.exp(logScale);
    const most = lapseOf({ grace, scale, longest }, longest);
    return {
      times: times.scale,
      grace,
      scale,
      longest,
      forgetting: forgetting / most,
      warmth,
      rust: rust / most,
    };
  };
  const lossAt = (point: Float64Array | number[]) => {
    const decay = decayAt(point);
    const gapOfBin = (bin: number) => grace + unit * Math.expm1((range * (bin - 1)) / BINS);
    const lapses = new Float64Array(BINS + 2).map((_, bin) => lapseOf(decay, gapOfBin(bin)));
    return lossOf(sample, lapses, decay);
  };
  const [less, none, more] = [-0.1, 0, 0.1].map((rust) => lossAt([0, 0, (rust * meanBin) / BINS, rust]));
  const evidence = (less - more) ** 2 / 4 / (less + more - 2 * none);
  if (!isForced && !(more < less && evidence > CLEAR_EVIDENCE)) return undefined;
  const objective: Objective = (point, gradient) => {
    const loss = lossAt(point);
    gradient.set(point.map((value, i) => (lossAt(point.with(i, value + STEP)) - loss) / STEP));
    return loss;
  };
  const { point } = minimize(objective, [range / 2, 0.1, 0, 0.3], {
    lower: [0, 0, 0, 0],
    upper: [range + 2, 50, 3, 10],
    curvature: [0.002, 0.5, 0.15, 0.01].map((perAnswer) => perAnswer * timed.length),
    tolerance: 2e-6,
  });
  return decayAt(point);
}
