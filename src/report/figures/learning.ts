// Mastery over time, learning curves, and the search over skill models.

import { indexOfName } from "../../core/names.ts";
import { formatNumber, formatPercent } from "../../core/number-format.ts";
import { checkNames, checkOptions, isRecord } from "../../core/options.ts";
import { counted } from "../../core/wording.ts";
import type { LearningCurvePoint } from "../../data/responses/types.ts";
import type { Lfa, LfaNode } from "../../methods/afm/lfa/types.ts";
import type { Afm } from "../../methods/afm/types.ts";
import type { BktDiagnosis } from "../../methods/bkt/diagnose.ts";
import { readMastery } from "../../methods/bkt/mastery.ts";
import type { BktTrace } from "../../methods/bkt/trace.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { BLUE, MUTED, RED } from "../../view/charts/labels.ts";
import type { Panel } from "../../view/charts/xy-chart.ts";
import { drawXyChart } from "../../view/charts/xy-chart.ts";
import { kindOf, readingResult, refuseInput, withKind } from "../../view/input.ts";

export interface PlotMasteryOptions {
  /** The P(known) at which a line is drawn. Default 0.95. */
  readonly mastery?: number;
}

export interface PlotLearningCurvesOptions {
  /** The skills to draw, up to 60. Default: the 24 with the most answers. */
  readonly skills?: readonly string[];
}

const USUAL_PANELS = 24;
const MOST_PANELS = 60;
const MOST_SYMBOLS = 40;
/** A point of a learning curve with fewer answers is mostly noise. */
const FEWEST_ANSWERS = 5;
const MOST_MODELS = 1500;

/** A camelCase or kebab-case code, such as a verdict, as words. */
export const spellOut = (code: string): string => code.replace(/-|(?=[A-Z])/g, " ").toLowerCase();

const cutWords = (shown: number, total: number) =>
  shown < total ? `${shown} of ${total} skills are shown.` : "";

function masteryPanel(
  title: string | undefined,
  known: readonly number[],
  first: number,
  threshold: number,
): Panel {
  const points = known.map((y, index) => ({ x: first + index, y }));
  const level = [0, Math.max(1, first + known.length - 1)].map((x) => ({ x, y: threshold }));
  return {
    title,
    series: [
      { name: `mastery (${formatPercent(threshold)})`, points: level, color: MUTED, line: "dashed" },
      {
        name: "chance that the skill is known",
        points,
        color: BLUE,
        line: "solid",
        symbols: points.length <= MOST_SYMBOLS,
      },
    ],
  };
}

/**
 * Draws one student's P(known) after each answer: for a trace from `traceBkt`, or a panel per skill for a record
 * of traces, or of arrays such as the `knownAfter` of `predictBkt`.
 */
export function plotMastery(
  source: BktTrace | Readonly<Record<string, BktTrace | readonly number[]>>,
  options: PlotMasteryOptions = {},
): Figure {
  checkOptions("plotMastery", options, ["mastery"]);
  const threshold = readMastery(options.mastery);
  const refuse = () =>
    refuseInput(
      "plotMastery",
      "a trace from traceBkt, or a record of traces or of arrays of probabilities",
      source,
    );
  const traces =
    kindOf(source) === "bktTrace"
      ? [[undefined, source] as const]
      : isRecord(source)
        ? Object.entries(source)
        : [];
  if (traces.length === 0) refuse();
  return readingResult("plotMastery", source, () => {
    const courses = traces.slice(0, MOST_PANELS).map(([skill, entry]) => {
      const trace = kindOf(entry) === "bktTrace" ? (entry as BktTrace) : null;
      const known = trace ? [...trace.knownBefore.slice(0, 1), ...trace.knownAfter] : entry;
      const isChances =
        Array.isArray(known) && known.every((value) => typeof value === "number" && value >= 0 && value <= 1);
      return isChances ? { skill, known: known as number[], first: trace ? 0 : 1 } : refuse();
    });
    const readings = courses.map(({ skill = "P(known)", known, first }) =>
      known.length === 0
        ? `${skill}: no answers.`
        : `${skill} goes from ${formatPercent(known[0])} to ${formatPercent(known[known.length - 1])} over ${counted(first + known.length - 1, "answer")}.`,
    );
    return drawXyChart({
      title: "Mastery over time",
      x: { title: "Answers given", whole: true },
      y: { title: "Known", percent: true },
      panels: courses.map(({ skill, known, first }) => masteryPanel(skill, known, first, threshold)),
      reading: readings.join(" "),
      footnote: cutWords(courses.length, traces.length),
    });
  });
}

type SkillCurve = (Afm | BktDiagnosis)["skills"][number];

function steadyPart({ curve }: SkillCurve): readonly LearningCurvePoint[] {
  const steady = curve.filter(({ answers }) => answers >= FEWEST_ANSWERS);
  return steady.length > 1 ? steady : curve;
}

function curvePanel(skill: SkillCurve): Panel {
  const curve = steadyPart(skill);
  const points = (field: "observed" | "predicted") =>
    curve.map((point) => ({ x: point.opportunity, y: point[field] }));
  return {
    title: `${skill.skill} (${spellOut(skill.verdict)})`,
    series: [
      { name: "observed", points: points("observed"), color: RED, shape: 1, hollow: true, symbols: true },
      { name: "model", points: points("predicted"), color: BLUE, line: "solid" },
    ],
  };
}

function readCurve(skill: SkillCurve): string {
  const curve = steadyPart(skill);
  const [first, last] = [curve[0], curve.at(-1)];
  if (!last) return `${skill.skill}: no answers.`;
  return `${skill.skill}: ${formatPercent(first.observed)} right at first, and ${formatPercent(last.observed)} at opportunity ${last.opportunity}.`;
}

/** Draws each skill's share of right answers by opportunity, observed and as the model predicts it. */
export function plotLearningCurves(
  result: Afm | BktDiagnosis,
  options: PlotLearningCurvesOptions = {},
): Figure {
  checkOptions("plotLearningCurves", options, ["skills"]);
  return withKind(
    "plotLearningCurves",
    result,
    ["afm", "bktDiagnosis"],
    "the result of fitAfm or diagnoseBkt",
    () => {
      const all: readonly SkillCurve[] = result.skills;
      const names = all.map(({ skill }) => skill);
      const skills = options.skills
        ? checkNames("skills", options.skills)
            .slice(0, MOST_PANELS)
            .map((name) => all[indexOfName(name, names, "skill")])
        : all.toSorted((a, b) => b.answers - a.answers).slice(0, USUAL_PANELS);
      const isCut = skills.some((skill) => steadyPart(skill).length < skill.curve.length);
      return drawXyChart({
        title: "Learning curves",
        x: { title: "Opportunity", whole: true },
        y: { title: "Right answers", percent: true },
        panels: skills.map(curvePanel),
        reading: skills.map(readCurve).join(" "),
        footnote:
          `${isCut ? `Opportunities with fewer than ${FEWEST_ANSWERS} answers are left out. ` : ""}${cutWords(skills.length, all.length)}`.trim(),
      });
    },
  );
}

/** Draws the models that `lfa` scored, by their number of changes and their score, with the path to the best. */
export function plotLfaSearch(search: Lfa): Figure {
  return withKind("plotLfaSearch", search, ["lfa"], "the result of lfa", () => {
    const { tree, criterion, best } = search;
    const byId = new Map(tree.map((node) => [node.id, node]));
    const pathTo = (node: LfaNode | undefined): LfaNode[] =>
      node ? [...pathTo(byId.get(node.parent ?? -1)), node] : [];
    const pointOf = (node: LfaNode) => ({
      x: pathTo(node).length - 1,
      y: node[criterion],
      name: node.operation?.description ?? "start",
    });
    const path = pathTo(byId.get(best.id)).map(pointOf);
    const stride = Math.ceil(tree.length / MOST_MODELS);
    const others = tree.filter((_, index) => index % stride === 0).map(pointOf);
    const name = criterion.toUpperCase();
    const steps = best.operations.map(({ description }, index) => `(${index + 1}) ${description}`).join("; ");
    return drawXyChart({
      title: `Search over ${counted(search.modelsScored, "skill model")}`,
      x: { title: "Changes from the starting model", whole: true },
      y: { title: `${name} (lower is better)` },
      panels: [
        {
          series: [
            {
              name: stride > 1 ? `1 in ${stride} of the models scored` : "model scored",
              points: others,
              color: MUTED,
              hollow: true,
              symbols: true,
            },
            { name: "path to the best", points: path, color: BLUE, shape: 1, line: "solid", symbols: true },
          ],
        },
      ],
      reading: `${name} goes from ${formatNumber(search.start[criterion])} to ${formatNumber(best.model[criterion])}.`,
      footnote: steps ? `Changes: ${steps}` : "No change beats the starting model.",
    });
  });
}
