// A tutor's results in words.

import { counted, listWords } from "../../core/wording.ts";
import {
  type Column,
  type Description,
  facts,
  longTable,
  type Page,
  paragraph,
  spellOut,
  studentSection,
} from "../../view/document.ts";
import { type Audience, shownParts, WITHHELD } from "../../view/privacy.ts";
import type { NextChoice } from "./choose.ts";
import type { LearnerStanding } from "./live.ts";
import type { SkillTable } from "./skill-table.ts";
import type { LearnerState } from "./types.ts";

export type TutorResult = LearnerState | LearnerStanding | NextChoice | SkillTable;

export const STATUSES = ["mastered", "due", "learning", "stuck", "notStarted"] as const;

/** A skill's students by status; null where the count is withheld. */
export function shownCounts(skill: SkillTable["skills"][number], audience: Audience): (number | null)[] {
  const shown = shownParts(
    STATUSES.filter((status) => skill[status]),
    (status) => skill[status],
    audience,
  );
  // Beside a withheld count, zeros would tell which status its few students have.
  const isWhole = STATUSES.every((status) => !skill[status] || shown.includes(status));
  return STATUSES.map((status) => (isWhole || shown.includes(status) ? skill[status] : null));
}

export const describeLearner = ({ answers }: LearnerState): Description => ({
  title: "One student's state",
  content: paragraph(`The state holds ${counted(answers, "answer")}.`),
});

export const describeChoice = ({ reason }: NextChoice): Description => ({
  title: "What comes next",
  content: paragraph(reason),
});

export function describeStanding({ skills, ability, se }: LearnerStanding): Description {
  return {
    title: "What one student knows",
    content: [
      facts({ Ability: ability, "Standard error": se }),
      longTable(skills, [
        ["Skill", ({ skill }) => skill],
        ["Answers", ({ answers }) => answers],
        ["Known", ({ known }) => known],
        ["Mastered", ({ mastered }) => mastered],
        ["Stuck", ({ stuck }) => stuck],
        ["Due", ({ due }) => due],
      ]),
    ],
  };
}

export function describeSkillTable(
  { students, skills, cells }: SkillTable,
  page: Page<"heatMap">,
): Description {
  const rows = skills.map((skill) => ({ ...skill, counts: shownCounts(skill, page) }));
  const stuck = cells.filter((cell) => cell.stuck);
  return {
    title: "Who has mastered what",
    content: [
      paragraph(
        `${counted(students.length, "student")} practiced ${counted(skills.length, "skill")}.`,
        "A student is stuck if at most five of the last ten answers were right, and needs help.",
        rows.some(({ counts }) => counts.includes(null)) && WITHHELD,
      ),
      page.figure("heatMap", { individuals: page.individuals }),
      longTable(rows, [
        ["Skill", ({ skill }) => skill],
        ...STATUSES.map(
          (status, at): Column<(typeof rows)[number]> => [
            status[0].toUpperCase() + spellOut(status).slice(1),
            ({ counts }) => counts[at],
          ],
        ),
      ]),
      studentSection(
        page,
        [...new Set(stuck.map(({ student }) => student))],
        [
          ["Student", (id) => id],
          [
            "Stuck on",
            (id) =>
              listWords(
                stuck.filter(({ student }) => student === id).map(({ skill }) => skill),
                20,
              ),
          ],
        ],
      ),
    ],
  };
}
