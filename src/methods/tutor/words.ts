// A tutor's results in words.

import { formatPercent } from "../../core/number-format.ts";
import { counted } from "../../core/wording.ts";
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
import { type Audience, shownParts, withheldWords } from "../../view/privacy.ts";
import type { NextChoice } from "./choose.ts";
import type { LearnerStanding } from "./live.ts";
import type { SkillTable } from "./skill-table.ts";
import type { LearnerState } from "./types.ts";
import { statusOf } from "./types.ts";

export type TutorResult = LearnerState | LearnerStanding | NextChoice | SkillTable;

const STATUSES = ["mastered", "due", "learning", "stuck", "notStarted"] as const;

export type Status = (typeof STATUSES)[number];
type ShownCounts = { readonly skill: string } & Record<Status, number | null>;

/** Without forgetting or a present, nothing can be due, and a column of zeros would say that nothing has faded. */
export const statusesIn = ({ skills }: SkillTable): Status[] =>
  STATUSES.filter((status) => status !== "due" || skills.some(({ due }) => due));

/** A skill's students by status; null where the count is withheld. */
export function shownCounts(skill: SkillTable["skills"][number], audience: Audience): ShownCounts {
  const held = STATUSES.filter((status) => skill[status]);
  const shown = shownParts(held, (status) => skill[status], audience);
  const counts: ShownCounts = { ...skill };
  // Beside a withheld count, zeros would tell which status its few students have.
  for (const status of STATUSES)
    if (shown.length < held.length && !shown.includes(status)) counts[status] = null;
  return counts;
}

export const describeLearner = ({ answers }: LearnerState): Description => ({
  title: "One student's state",
  content: paragraph(`The student gave ${counted(answers, "answer")}.`),
});

export const describeChoice = ({ reason }: NextChoice): Description => ({
  title: "What comes next",
  content: paragraph(reason),
});

/** Skills not yet practiced are left out: their figures are the model's, and may rest on a few other students. */
export function describeStanding({ skills, ability, se }: LearnerStanding): Description {
  const practiced = skills.filter(({ answers }) => answers);
  return {
    title: "What one student knows",
    content: [
      paragraph(`The student practiced ${counted(practiced.length, "skill")}.`),
      facts({ Ability: ability, "Standard error": se }),
      longTable(practiced, [
        ["Skill", ({ skill }) => skill],
        ["Answers", ({ answers }) => answers],
        ["Known", ({ known }) => formatPercent(known)],
        ["Status", statusOf],
      ]),
    ],
  };
}

export function describeSkillTable(table: SkillTable, page: Page<"heatMap">): Description {
  const { students, skills, cells } = table;
  const rows = skills.map((skill) => shownCounts(skill, page));
  return {
    title: "Who has mastered what",
    content: [
      paragraph(
        `${counted(students.length, "student")} practiced ${counted(skills.length, "skill")}.`,
        "A student is stuck if at most five of the last ten answers were right, never three running.",
        rows.some((row) => Object.values(row).includes(null)) && withheldWords(0, 1),
      ),
      skills.length > 0 && page.figure("heatMap", { individuals: page.individuals }),
      longTable(
        rows.sort((a, b) => Number(b.stuck) - Number(a.stuck)),
        [
          ["Skill", ({ skill }) => skill],
          ...statusesIn(table).map(
            (status): Column<ShownCounts> => [
              status[0].toUpperCase() + spellOut(status).slice(1),
              (row) => row[status],
            ],
          ),
        ],
      ),
      studentSection(
        page,
        cells.filter(({ stuck }) => stuck),
        [
          ["Student", ({ student }) => student],
          ["Stuck on", ({ skill }) => skill],
        ],
      ),
    ],
  };
}
