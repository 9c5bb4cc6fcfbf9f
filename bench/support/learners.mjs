// Simulated students who answer whatever they are asked, and whose true mastery can be read off.
import { createRandom } from "../../src/core/random.ts";

export const SKILLS = 6;
export const ITEMS_PER_SKILL = 40;
const ANSWERS_PER_DAY = 12;
/** A gradual learner has mastered a skill at this chance on a typical item. */
const GRADUAL_MASTERY = 0.8;

/** On an open question, and on one of multiple choice. Their mean is that of the skills' own guesses. */
const GUESSES = [0.05, 0.4];

const sigmoid = (x) => 1 / (1 + Math.exp(-x));
const shift = (chance, logits) => sigmoid(Math.log(chance / (1 - chance)) + logits);

/** Skills differ as in real tutors: some are multiple choice, and some invite slips. */
export function drawCourse(seed) {
  const random = createRandom(seed, "course");
  const between = (low, high) => low + (high - low) * random.uniform();
  return Array.from({ length: SKILLS }, (_, k) => ({
    skill: `k${k}`,
    prior: between(0.1, 0.7),
    learn: between(0.08, 0.3),
    guess: between(0.05, 0.4),
    slip: between(0.03, 0.2),
    intercept: between(-1.5, 1),
    slope: between(0.12, 0.35),
    items: Array.from({ length: ITEMS_PER_SKILL }, (_, at) => ({
      item: `k${k}-${at}`,
      ease: 0.5 * random.normal(),
      isChoice: at % 2 === 0,
    })),
  }));
}

/** Knows the skill or does not. `spread` is that of ability, and `forgetting` the chance of losing the skill in a day. */
const allOrNone =
  ({ spread = 0, forgetting = 0, moreSlips = 0, hasFormats = false }) =>
  ({ prior, learn, guess, slip }, ability, random) => {
    let known = random.uniform() < shift(prior, spread * ability);
    return {
      answer({ ease, isChoice }) {
        const luck = hasFormats ? GUESSES[Number(isChoice)] : guess;
        const correct =
          random.uniform() < shift(known ? 1 - slip - moreSlips : luck, ease + 0.4 * spread * ability);
        known = random.uniform() < shift(learn, 0.5 * spread * ability) || known;
        return correct;
      },
      sleep() {
        if (forgetting > 0 && random.uniform() < forgetting) known = false;
      },
      isMastered: () => known,
    };
  };

/** The additive factors model: each answer adds a little. */
function gradual({ intercept, slope }, ability, random) {
  let logit = intercept + 0.8 * ability;
  return {
    answer({ ease }) {
      const correct = random.uniform() < sigmoid(logit + ease);
      logit += slope;
      return correct;
    },
    sleep() {},
    isMastered: () => sigmoid(logit) >= GRADUAL_MASTERY,
  };
}

export const WORLDS = {
  "All or none": allOrNone({}),
  // On the real logs, a fifth or more of the answers that follow mastery are wrong.
  "Frequent slips": allOrNone({ moreSlips: 0.12 }),
  "Differing abilities": allOrNone({ spread: 1 }),
  "Mixed formats": allOrNone({ hasFormats: true }),
  Forgetting: allOrNone({ forgetting: 0.03 }),
  Gradual: gradual,
};

/** Each skill has its own draws, so the same student meets every policy with the same luck. Time is in days. */
export function createStudent(world, course, seed, student) {
  const ability = createRandom(seed, student).normal();
  const skills = course.map((skill) => {
    const order = createRandom(seed, student, skill.skill, "items").shuffle(skill.items.slice());
    return {
      name: skill.skill,
      left: order,
      mind: world(skill, ability, createRandom(seed, student, skill.skill)),
    };
  });
  let answers = 0;
  let needed = 0;
  const share = () => skills.filter(({ mind }) => mind.isMastered()).length / SKILLS;
  const now = () => Math.floor(answers / ANSWERS_PER_DAY) + (answers % ANSWERS_PER_DAY) / 1440;
  return {
    now,
    /** The next items of a skill that the student has not met. */
    offer: (k, count) => skills[k].left.slice(0, count).map(({ item }) => ({ item, skill: skills[k].name })),
    answer({ item, skill }) {
      const { left, mind } = skills.find(({ name }) => name === skill);
      const [asked] = left.splice(
        left.findIndex((own) => own.item === item),
        1,
      );
      if (needed === answers && share() < 1) needed++;
      const row = { student, item, skill, correct: Number(mind.answer(asked)), time: now() };
      if (++answers % ANSWERS_PER_DAY === 0) for (const own of skills) own.mind.sleep();
      return row;
    },
    /** `needed` counts the answers until every skill was truly mastered, or all of them if that never came. */
    outcome: () => ({ answers, needed, share: share() }),
  };
}

/** Last term's log: every student gave 16 answers on each skill, in runs of four. */
export function simulateTerm(world, course, seed, students) {
  return Array.from({ length: students }, (_, at) => {
    const student = createStudent(world, course, seed, `past ${at}`);
    const random = createRandom(seed, "runs", at);
    const runs = random.shuffle(Array.from({ length: 4 * SKILLS }, (_, run) => run % SKILLS));
    return runs.flatMap((k) => student.offer(k, 4).map(student.answer));
  }).flat();
}
