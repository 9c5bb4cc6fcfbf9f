// What a fit says of each skill and student: verdicts on practice, and notes.

import { type Note, type NoteCode, noteIf } from "../../core/note.ts";
import { aNumber, andThen, arrayOf, optional, satisfying } from "../../core/schema.ts";
import { counted, quoteAll } from "../../core/wording.ts";
import { logit } from "../../numeric/distributions/logit.ts";
import { Z_95 } from "../../numeric/distributions/tails.ts";
import type { Dependency } from "../../numeric/linalg/cholesky.ts";
import { isRepeated } from "./design.ts";
import type { SkillLog } from "./read.ts";
import type {
  AfmPenalty,
  AfmSkill,
  SkillAdvice,
  SkillEstimates,
  SkillProgress,
  StudentAbility,
} from "./types.ts";

export type Target = readonly [enough: number, mastered: number];

/** A curve is read only if this many students reach this opportunity. */
const FEWEST_STUDENTS = 10;
const FEWEST_OPPORTUNITIES = 3;
/** Over the practice that students get, "no learning" means a gain in logits below the first, and surely below the second. */
const SLIGHT_GAIN = 0.25;
const NOTABLE_GAIN = 0.5;

export function targetField() {
  const aBand = andThen<Target>(arrayOf(aNumber({ above: 0, below: 1 }), 2), ([enough, mastered]) =>
    satisfying("two probabilities in rising order, as in [0.8, 0.9]", () => enough <= mastered),
  );
  return { target: optional(aBand, [0.8, 0.9]) };
}

/** The advice for a skill that students demonstrably learn, from where its slope leaves them. */
function weighPractice(final: number, slope: number, spare: number, [enough, mastered]: Target): SkillAdvice {
  if (final < enough) {
    return { verdict: "underPracticed", practiceChange: Math.ceil((logit(enough) - logit(final)) / slope) };
  }
  const surplus = Math.min(spare, Math.floor((logit(final) - logit(mastered)) / slope));
  return surplus >= 1
    ? { verdict: "overPracticed", practiceChange: -surplus }
    : { verdict: "good", practiceChange: 0 };
}

/**
 * Whether a skill gets too much practice or too little (Cen, Koedinger and Junker 2006).
 *
 * @param errorFromItems - What the order of the items adds to the standard error of a slope.
 */
export function judgeSkill(
  estimates: SkillEstimates,
  progress: SkillProgress,
  target: Target,
  errorFromItems: (slope: number) => number,
): SkillAdvice {
  const { slope, slopeSe, slip } = estimates;
  const unreadable: SkillAdvice = { verdict: "tooLittleData", practiceChange: null };
  if ((progress.curve[FEWEST_OPPORTUNITIES - 1]?.answers ?? 0) < FEWEST_STUDENTS) return unreadable;
  // Practice cannot remove slips, so the targets apply to the probability apart from them.
  const initial = progress.initialProbability / (1 - slip);
  const final = Math.min(1, progress.finalProbability / (1 - slip));
  const spare = Math.floor(progress.meanOpportunities - 1);
  if (Math.min(initial, final) >= target[1]) {
    return spare >= 1
      ? { verdict: "overPracticed", practiceChange: -spare }
      : { verdict: "good", practiceChange: 0 };
  }
  if (slope === null || slopeSe === null) return unreadable;
  if (slope > Z_95 * slopeSe) return weighPractice(final, slope, spare, target);
  const repeats = progress.meanOpportunities - 1;
  const rulesOutGain = (error: number) => (Math.max(0, slope) + Z_95 * error) * repeats < NOTABLE_GAIN;
  if (slope * repeats >= SLIGHT_GAIN || !rulesOutGain(slopeSe)) return unreadable;
  const isFlat = rulesOutGain(Math.hypot(slopeSe, errorFromItems(slope)));
  return isFlat ? { verdict: "noLearning", practiceChange: null } : unreadable;
}

/** One note that names its subjects, or none if there are no subjects. */
export function noteOn(code: NoteCode, names: readonly string[], word: (listed: string) => string): Note[] {
  return names.length > 0 ? [{ code, message: word(quoteAll(names, 20)) }] : [];
}

/** Sets of skills whose coefficients stand in for each other, or for the abilities of their students. */
function findConfounded({ practices }: SkillLog, aliased: readonly Dependency[]): number[][] {
  const isEmptySlope = (column: number) => column % 2 === 1 && !isRepeated(practices[column >> 1]);
  const sets = aliased
    .filter(({ column }) => !isEmptySlope(column))
    .map(({ column, on }) => [...new Set([...on, column].map((member) => member >> 1))]);
  return [...new Map(sets.map((set) => [set.join(), set])).values()];
}

function noteConfounded({ skillNames, practices }: SkillLog, set: readonly number[]): Note {
  const [first, ...others] = set.map((skill) => practices[skill].answers);
  const listed = quoteAll(
    set.map((skill) => skillNames[skill]),
    20,
  );
  const isSame = (answers: Int32Array) =>
    answers.length === first.length && answers.every((a, i) => a === first[i]);
  if (others.length > 0 && others.every(isSame)) {
    const message = `Skills ${listed} always occur together, so only the sums of their coefficients are identified. Merge them.`;
    return { code: "skills-always-together", message };
  }
  const message = `The coefficients of ${listed} are not identified: other values, with other abilities if need be, fit as well. Add steps or students that tell them apart.`;
  return { code: "skills-not-identified", message };
}

export function noteSkills(
  log: SkillLog,
  skills: readonly AfmSkill[],
  aliased: readonly Dependency[],
  penalty: AfmPenalty,
) {
  const confounded = findConfounded(log, aliased);
  const isConfounded = new Set(confounded.flat());
  const named = (holds: (skill: AfmSkill, index: number) => boolean) =>
    skills.filter(holds).map(({ skill }) => skill);
  const lacksError = (skill: AfmSkill) =>
    skill.interceptSe === null || (skill.slope !== null && skill.slopeSe === null);
  return [
    ...confounded.map((set) => noteConfounded(log, set)),
    ...noteOn(
      "no-slope",
      named((_, index) => !isRepeated(log.practices[index])),
      (listed) => `No student meets ${listed} twice, so there is no slope.`,
    ),
    ...noteOn(
      "skills-separated",
      named((skill, index) => lacksError(skill) && !isConfounded.has(index)),
      (listed) =>
        `The answers on ${listed} are all right, all wrong, or divided exactly by opportunity, so the coefficients have no finite estimate. Those shown are where the fit stopped gaining.`,
    ),
    ...noteOn(
      penalty === "datashop" ? "slopes-at-zero" : "negative-slopes",
      named(({ slope }) => slope !== null && slope <= 0),
      (listed) =>
        `Success on ${listed} does not rise with practice. ` +
        (penalty === "datashop"
          ? 'The slope is held at zero; penalty: "none" lets it fall.'
          : "The slope is reported as fitted."),
    ),
  ];
}

/** @param uncertainty - The largest standard deviation of any standard error, as a share of itself. */
export function noteEstimatedErrors(uncertainty: number): Note[] {
  const message = `With so many skills and students the standard errors are estimated, nearly all to within ${Math.ceil(300 * uncertainty)}% of their exact values. The coefficients are exact.`;
  return noteIf(uncertainty > 0, "work-limit", message);
}

export function noteStudents(students: readonly StudentAbility[], reference: number): Note[] {
  const separated = students.filter(({ se }) => se === null).map(({ student }) => student);
  const notes: Required<Note>[] = [
    {
      code: "reference-student",
      message: "Abilities are measured from one student's, fixed at zero.",
      students: reference < 0 ? [] : [students[reference].student],
    },
    {
      code: "students-separated",
      message: `There is no finite, unique estimate of ability for ${counted(separated.length, "student")}, as when a student is always right or shares no skill with the others. Those shown are where the fit stopped gaining; the default penalty avoids this.`,
      students: separated,
    },
  ];
  return notes.filter((note) => note.students.length > 0);
}
