// The teacher's heat map: students by skills, or without `individuals` the skills by the share of students in each status.

import { indexOfName } from "../../core/names.ts";
import { formatCount, formatPercent } from "../../core/number-format.ts";
import { aFlag, arrayOf, optional, parseOptions, satisfying } from "../../core/schema.ts";
import { counted } from "../../core/wording.ts";
import { isId } from "../../data/responses/row.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { drawHeatMap, type HeatCell, type HeatKind } from "../../view/charts/heat-map.ts";
import { BAND, BLUE, COLORS, MUTED, RED } from "../../view/charts/labels.ts";
import { skillsShown } from "../../view/charts/predictions.ts";
import { spellOut } from "../../view/document.ts";
import { withKind } from "../../view/input.ts";
import { withheldWords } from "../../view/privacy.ts";
import type { SkillCell, SkillTable } from "./skill-table.ts";
import { shownCounts, statusesIn } from "./words.ts";

export interface PlotSkillTableOptions {
  /** Whether to name students and show their own cells. Default false. */
  readonly individuals?: boolean;
  /** The skills to draw, in order, up to 60. Default: 40, first where students are stuck, then the most practiced. */
  readonly skills?: readonly (string | number)[];
}

type Skills = SkillTable["skills"];

const USUAL_SKILLS = 40;
const MOST_SHOWN = 60;

const KINDS = {
  mastered: { name: "mastered", color: BLUE, shape: 0 },
  due: { name: "due for review", color: COLORS[4], shape: 1 },
  learning: { name: "learning (bluer: nearer mastery)", color: BLUE, strength: 0.35 },
  stuck: { name: "stuck", color: RED, shape: 5 },
  notStarted: { name: "not started", color: BAND },
} as const satisfies Record<string, HeatKind>;

function pickSkills(
  { skills }: SkillTable,
  { skills: wanted, individuals = false }: PlotSkillTableOptions,
): Skills {
  const names = skills.map(({ skill }) => skill);
  if (wanted)
    return wanted.slice(0, MOST_SHOWN).map((name) => skills[indexOfName(String(name), names, "skill")]);
  // A withheld count must not show through the choice.
  const stuckOn = (skill: Skills[number]) => shownCounts(skill, { individuals }).stuck ?? 0;
  const ranked = skills.toSorted((a, b) => stuckOn(b) - stuckOn(a) || a.notStarted - b.notStarted);
  const chosen = new Set(ranked.slice(0, USUAL_SKILLS));
  return skills.filter((skill) => chosen.has(skill));
}

function drawStatuses(table: SkillTable, skills: Skills): Figure {
  const statuses = statusesIn(table);
  const counts = skills
    .map((skill) => shownCounts(skill, { individuals: false }))
    .map((shown) => statuses.map((status) => shown[status]));
  const cellOf = (count: number | null, at: number): HeatCell => {
    if (count === null)
      return { kind: { name: "withheld", color: BAND }, strength: 1, text: "–", detail: "withheld" };
    const kind = {
      name: spellOut(statuses[at]),
      color: statuses[at] === "notStarted" ? MUTED : KINDS[statuses[at]].color,
    };
    // Pale enough for the count to be read on it.
    return {
      kind,
      strength: 0.03 + (0.57 * count) / table.students.length,
      text: String(count),
      detail: counted(count, "student"),
    };
  };
  return drawHeatMap({
    title: `Where ${counted(table.students.length, "student")} ${table.students.length === 1 ? "stands" : "stand"} on each skill`,
    rows: skills.map(({ skill }) => skill),
    columns: statuses.map(spellOut),
    cells: counts.map((row) => row.map(cellOf)),
    legend: [],
    description: skills
      .map(({ skill }, row) => `${skill}: mastered by ${counts[row][0] ?? "a number that is withheld"}.`)
      .join(" "),
    footnote: `${counts.flat().includes(null) ? `– Withheld. ${withheldWords(0, 1)} ` : ""}${skillsShown(skills.length, table.skills.length)}`,
  });
}

function drawCell(cell: SkillCell | undefined): HeatCell {
  if (!cell) return { kind: KINDS.notStarted, strength: 1, detail: "not started" };
  const { status, known, threshold, answers } = cell;
  return {
    kind: KINDS[status],
    strength: status === "learning" ? 0.15 + 0.4 * Math.min(1, known / threshold) ** 2 : 1,
    detail: `${status}, at ${formatPercent(known)} after ${counted(answers, "answer")}`,
  };
}

function drawStudents(table: SkillTable, skills: Skills): Figure {
  const cells = new Map(table.students.map((student) => [student, new Map<string, SkillCell>()]));
  for (const cell of table.cells) cells.get(cell.student)?.set(cell.skill, cell);
  const rows = [...cells]
    .map(([student, bySkill]) => {
      const own = skills.map(({ skill }) => bySkill.get(skill));
      const [stuck, mastered] = ["stuck", "mastered"].map(
        (status) => own.filter((cell) => cell?.status === status).length,
      );
      return { student, own, stuck, mastered };
    })
    .sort((a, b) => b.stuck - a.stuck || a.mastered - b.mastered)
    .slice(0, MOST_SHOWN);
  const cut =
    rows.length < cells.size
      ? `The first ${rows.length} of ${formatCount(cells.size)} students are shown. `
      : "";
  return drawHeatMap({
    title: "Each student on each skill, the stuck first",
    rows: rows.map(({ student }) => student),
    columns: skills.map(({ skill }) => skill),
    cells: rows.map(({ own }) => own.map(drawCell)),
    legend: statusesIn(table).map((status) => KINDS[status]),
    description: rows
      .map(
        ({ student, stuck, mastered }) =>
          `${student}: ${formatCount(mastered)} mastered, stuck on ${formatCount(stuck)}.`,
      )
      .join(" "),
    footnote: cut + skillsShown(skills.length, table.skills.length),
  });
}

/**
 * Draws a table from `tabulateSkills` as a heat map. With `individuals` it has a row for each student, up to 60, and a
 * column for each skill. Without, it counts each skill's students by status.
 *
 * @example
 * ```ts
 * plotSkillTable(tabulateSkills(fitBkt(log), log), { individuals: true }).svg;
 * ```
 */
export function plotSkillTable(table: SkillTable, options: PlotSkillTableOptions = {}): Figure {
  const { individuals, skills } = parseOptions("plotSkillTable", options, {
    individuals: optional(aFlag(), false),
    skills: optional(arrayOf(satisfying("text or a number", isId))),
  });
  return withKind("plotSkillTable", table, ["skillTable"], "a table from tabulateSkills", () =>
    (individuals ? drawStudents : drawStatuses)(table, pickSkills(table, { skills, individuals })),
  );
}
