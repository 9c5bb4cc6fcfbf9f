import type { Note } from "../core/note.ts";
import { quoteAll } from "../core/wording.ts";
import type { Dependency } from "../numeric/cholesky.ts";
import { isRepeated } from "./practice.ts";
import type { SkillLog } from "./read.ts";
import type { AfmPenalty, AfmSkill, StudentAbility } from "./types.ts";

/** One note that names its subjects, or none if there are no subjects. */
export function noteOn(code: string, names: readonly string[], word: (listed: string) => string): Note[] {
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

export function noteStudents(students: readonly StudentAbility[], reference: number): Note[] {
  return [
    ...noteOn(
      "reference-student",
      reference < 0 ? [] : [students[reference].student],
      (listed) => `Abilities are measured from student ${listed}, fixed at zero.`,
    ),
    ...noteOn(
      "students-separated",
      students.filter(({ se }) => se === null).map(({ student }) => student),
      (listed) =>
        `The abilities of ${listed} have no finite, unique estimate, as when a student is always right or shares no skill with the others. Those shown are where the fit stopped gaining; the default penalty avoids this.`,
    ),
  ];
}
