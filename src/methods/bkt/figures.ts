// Each skill's rates, and one student's mastery over time.

import { formatPercent } from "../../core/number-format.ts";
import { aFlag, isRecord, optional, parseOptions } from "../../core/schema.ts";
import { counted } from "../../core/wording.ts";
import { masteryField } from "../../model/mastery.ts";
import type { Figure } from "../../view/charts/figure.ts";
import { BLUE, MUTED } from "../../view/charts/labels.ts";
import { MOST_PANELS, skillsShown } from "../../view/charts/predictions.ts";
import { drawRowChart } from "../../view/charts/row-chart.ts";
import { drawXyChart, type Panel } from "../../view/charts/xy-chart.ts";
import { kindOf, readingResult, refuseInput, withKind } from "../../view/input.ts";
import type { BktTrace } from "./trace.ts";
import type { AnyBktModel } from "./types.ts";
import { shownSkills } from "./words.ts";

export interface PlotMasteryOptions {
  /** The P(known) at which a line is drawn. Default 0.95. */
  readonly mastery?: number;
}

export interface PlotSkillRatesOptions {
  /** Whether to draw the skills of fewer than 5 students too. Default false. */
  readonly individuals?: boolean;
}

const MOST_SYMBOLS = 40;

/**
 * Draws each skill's learning rate in a knowledge-tracing model, slowest first, beside how many know it at the start.
 *
 * @example
 * ```ts
 * plotSkillRates(fitBkt(log)).svg;
 * ```
 */
export function plotSkillRates(model: AnyBktModel, options: PlotSkillRatesOptions = {}): Figure {
  const audience = parseOptions("plotSkillRates", options, { individuals: optional(aFlag(), false) });
  return withKind("plotSkillRates", model, ["bkt", "contextualBkt"], "a knowledge-tracing model", () =>
    drawRowChart({
      title: "What students know at first, and how fast they learn",
      axis: { title: "Probability", percent: true },
      rows: shownSkills(model.skills, audience)
        .sort((a, b) => a.learn - b.learn)
        .map(({ skill, learn, prior }) => ({ label: skill, value: learn, other: prior })),
      names: { value: "learned per answer", other: "known at the start" },
    }),
  );
}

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
 *
 * @example
 * ```ts
 * plotMastery(traceBkt({ prior: 0.3, learn: 0.1, guess: 0.2, slip: 0.1 }, [0, 1, 1, 1])).svg;
 * ```
 */
export function plotMastery(
  source: BktTrace | Readonly<Record<string, BktTrace | readonly number[]>>,
  options: PlotMasteryOptions = {},
): Figure {
  const threshold = parseOptions("plotMastery", options, masteryField()).mastery;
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
    const sentences = courses.map(({ skill = "P(known)", known, first }) =>
      known.length === 0
        ? `${skill}: no answers.`
        : `${skill} goes from ${formatPercent(known[0])} to ${formatPercent(known[known.length - 1])} over ${counted(first + known.length - 1, "answer")}.`,
    );
    return drawXyChart({
      title: "Mastery over time",
      x: { title: "Answers given", whole: true },
      y: { title: "Known", percent: true },
      panels: courses.map(({ skill, known, first }) => masteryPanel(skill, known, first, threshold)),
      description: sentences.join(" "),
      footnote: skillsShown(courses.length, traces.length),
    });
  });
}
